"""Finds every mistake in a scenario's content at once.

Types and ranges are pydantic's work. The checks here read the raw content, so that they still run
when some other key has the wrong type.
"""

import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from optiviz.errors import InputError, unknown
from optiviz.files import check_readable
from optiviz.optimizers import catalogue
from optiviz.optimizers.rule import Rule
from optiviz.optimizers.schedules import KINDS
from optiviz.problems.datasets import BUNDLED
from optiviz.problems.named_surfaces import SURFACES
from optiviz.problems.surface import parse_surface, surface_for
from optiviz.scenario import tables
from optiviz.scenario.faults import Fault, Place, pydantic_faults, report
from optiviz.scenario.runs import NETWORK_ONLY, rule_from_json
from optiviz.scenario.tables import tidy_name, typed_number
from optiviz.text import point

Raw = dict[str, Any]


def checked(raw: Raw, source: str, text: str) -> tables.ScenarioTable:
    if isinstance(raw.get("format"), int) and raw["format"] > tables.FORMAT:
        raise InputError(f"{source} is in format {raw['format']}, from a later optiviz; upgrade to open it")
    faults: list[Fault] = []
    try:
        table = tables.ScenarioTable.model_validate(raw)
    except ValidationError as error:
        faults += pydantic_faults(error)
    rules: dict[str, Rule | None] = {}
    faults += [*_problem_faults(raw), *_rule_faults(raw, rules), *_run_faults(raw, rules)]
    if faults:
        raise InputError(report(faults, source, text))
    return table


def _table(raw: Raw, key: str) -> Raw:
    return value if isinstance(value := raw.get(key), dict) else {}


def _items(raw: Raw, key: str) -> list[tuple[int, Any]]:
    return list(enumerate(value)) if isinstance(value := raw.get(key), list) else []


def _problem_faults(raw: Raw) -> Iterator[Fault]:
    if ("surface" in raw) == ("data" in raw):
        yield (), "a scenario needs either [surface] (--formula, --surface) or [data] (--data), and not both"
        return
    is_network = "data" in raw
    kind, other_keys = ("network", ["steps"]) if is_network else ("surface", ["epochs", "network", "batch_size"])
    for key in other_keys:
        if key in raw:
            yield (key,), f"does not apply to a {kind}, which counts {'epochs' if is_network else 'steps'}"
    if is_network and _table(raw, "stop").get("gradient_below"):
        yield ("stop", "gradient_below"), "does not apply to a network; a run's patience stops it early"
    panels = tables.NETWORK_PANELS if is_network else tables.SURFACE_PANELS
    for index, panel in _items(raw, "panels"):
        if isinstance(panel, str) and tidy_name(panel) not in panels:
            yield ("panels", index), unknown(f"{kind} panel", panel, panels)
    if isinstance(raw.get("data" if is_network else "surface"), dict):
        yield from _data_faults(raw["data"]) if is_network else _surface_faults(raw["surface"])


def _surface_faults(surface: Raw) -> Iterator[Fault]:
    name, formula = tidy_name(surface.get("name")), surface.get("formula")
    if (name is None) == (formula is None):
        yield ("surface",), "needs either a formula or a name, and not both"
    if isinstance(name, str) and name not in SURFACES:
        yield ("surface", "name"), unknown("surface", name, SURFACES)
    named = SURFACES.get(name) if isinstance(name, str) else None
    formula = named.formula if named else formula
    if not isinstance(formula, str):
        return
    try:
        _, needed = parse_surface(formula)
        table = tables.SurfaceTable.model_validate(surface)
    except InputError as error:
        yield ("surface", "formula"), str(error)
        return
    except ValidationError:
        return
    start = table.start if table.start is not None else list(named.start if named else [1.0] * needed)
    if not needed <= len(start) <= 2:
        yield ("surface", "start"), f"needs {('1 coordinate', '2 coordinates')[needed - 1]}, not {len(start)}"
    elif not math.isfinite(surface_for(formula, len(start)).loss(*start)):
        yield ("surface", "start"), f"the formula has no finite value at {point(start)}; start somewhere else"
    spans_fit = all(len(span) == 2 and 0 < span[1] - span[0] < math.inf for span in table.view or ())
    if table.view and (len(table.view) != len(start) or not spans_fit):
        yield ("surface", "view"), "needs one [low, high] pair for each coordinate"


def _data_faults(data: Raw) -> Iterator[Fault]:
    name, file = tidy_name(data.get("name")), data.get("file")
    if sum(key in data for key in ("name", "file", "arrays")) != 1:
        yield ("data",), "needs either a name, or a file and a target"
    if isinstance(name, str) and name not in BUNDLED:
        yield ("data", "name"), unknown("data set", name, BUNDLED)
    elif not (isinstance(name, str) and BUNDLED[name].generate):
        yield from ((("data", key), "applies only to generated data") for key in ("samples", "noise") if key in data)
    if file is None:
        yield from ((("data", key), "applies only to a data file") for key in ("target", "decimal") if key in data)
    elif isinstance(file, str):
        if "target" not in data:
            yield ("data", "target"), "is missing: name the column to predict (--target)"
        try:
            check_readable(Path(file), "bytes in a data file")
        except InputError as error:
            yield ("data", "file"), str(error)


def _rule_faults(raw: Raw, rules: dict[str, Rule | None]) -> Iterator[Fault]:
    for name, content in _table(raw, "rule").items():
        rules[name] = None
        if name in catalogue.NAMES or not re.fullmatch(r"[a-z][a-z0-9_-]*", name):
            yield ("rule", name), "needs a lower-case name that no built-in optimizer has"
        try:
            rules[name] = rule = rule_from_json(tables.RuleTable.model_validate(content).model_dump_json())
        except InputError as error:
            yield ("rule", name), str(error)
        except ValidationError:
            continue
        else:
            for setting in rule.settings.keys() & {"at", *tables.RunTable.model_fields}:
                yield ("rule", name, "settings"), f"'{setting}' is already a key of every run; pick another name"


def _run_faults(raw: Raw, rules: dict[str, Rule | None]) -> Iterator[Fault]:
    names = []
    for index, run in _items(raw, "run"):
        if not isinstance(run, dict):
            continue
        place: Place = ("run", index)
        if run.get("name") and run["name"] in names:
            yield (*place, "name"), f"two runs are named '{run['name']}'"
        names.append(run.get("name"))
        if "patience" in run and _table(raw, "data").get("validation") == 0:
            yield (*place, "patience"), "needs validation data, and [data] validation is 0"
        optimizer, rule = run.get("optimizer"), None
        if isinstance(optimizer, str) and not re.fullmatch(r"\s*torch\.optim\.[A-Z]\w*\s*", optimizer):
            name = tidy_name(optimizer)
            rule = catalogue.built_in(name) if name in catalogue.NAMES else rules.get(name)
            if ":" in name:
                yield (*place, "optimizer"), f'a scenario file cannot run Python; give it as --opt "{optimizer}"'
            elif name not in (*catalogue.NAMES, *rules):
                yield (
                    (*place, "optimizer"),
                    unknown("optimizer", optimizer, [*catalogue.NAMES, *rules, "torch.optim.LBFGS"]),
                )
        elif optimizer is not None and tidy_name(raw.get("engine")) == "numpy":
            yield (*place, "optimizer"), f"{optimizer} runs only on the torch engine"
        settings: Raw = dict(rule.settings) if rule else {}
        changes = [((*place, "change", i), change) for i, change in _items(run, "change") if isinstance(change, dict)]
        for where, stage in [(place, run), *changes]:
            fields = (tables.RunTable if stage is run else tables.ChangeTable).model_fields
            yield from _option_faults(where, stage, "data" in raw)
            yield from _setting_faults(where, stage, list(fields), rule, settings)
            if rule and tidy_name(optimizer) in catalogue.NAMES:
                yield from (
                    ((*where, key), fault) for key, fault in catalogue.range_faults(settings).items() if key in stage
                )
    if _table(raw, "network").get("model") and tidy_name(raw.get("engine")) == "numpy":
        yield ("engine",), "a model of your own runs only on the torch engine"


def _option_faults(place: Place, stage: Raw, is_network: bool) -> Iterator[Fault]:
    if not is_network:
        yield from (((*place, key), "applies only to networks") for key in NETWORK_ONLY if key in stage)
    schedule = {"kind": stage["schedule"]} if isinstance(stage.get("schedule"), str) else _table(stage, "schedule")
    kind = tidy_name(schedule.get("kind", "constant"))
    if isinstance(kind, str) and kind not in KINDS:
        yield (*place, "schedule"), unknown("schedule", kind, KINDS)
    elif isinstance(kind, str):
        for key in schedule.keys() & tables.ScheduleTable.model_fields.keys() - {"kind", "warmup", *KINDS[kind]}:
            yield (*place, "schedule", key), f"a {kind} schedule takes only {', '.join([*KINDS[kind], 'warmup'])}"


def _is_plain(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return all(map(_is_plain, value))
    return math.isfinite(value) if isinstance(value, float) else value is None or isinstance(value, int | str)


def _setting_faults(place: Place, stage: Raw, fields: list[str], rule: Rule | None, settings: Raw) -> Iterator[Fault]:
    """Checks the optimizer's own settings, and adds the good ones to `settings`."""
    for key, value in stage.items():
        if key in fields:
            continue
        if rule and key not in rule.settings:
            yield (*place, key), unknown("setting", key, [*rule.settings, *fields])
        elif not _is_plain(value):
            yield (*place, key), "must be a finite number" + ", a word or a list of them" * (rule is None)
        elif rule and isinstance(rule.settings[key], bool) != isinstance(value, bool):
            yield (*place, key), "must be a number" if isinstance(value, bool) else "must be true or false"
        elif rule:
            try:
                settings[key] = float(typed_number(value))
            except (InputError, TypeError, OverflowError) as error:
                yield (*place, key), str(error) if isinstance(error, InputError) else "must be a number"
