"""Mistakes in a scenario's rules and runs."""

import math
import re
from collections.abc import Iterator
from typing import Any

from pydantic import ValidationError

from optiviz.errors import InputError, unknown
from optiviz.limits import check_limit
from optiviz.optimizers import catalogue
from optiviz.optimizers.rule import Rule
from optiviz.optimizers.schedules import KINDS
from optiviz.scenario import tables
from optiviz.scenario.checks.faults import Fault, Place, misplaced_key
from optiviz.scenario.raw import Raw, items_in, table_in
from optiviz.scenario.runs import NETWORK_ONLY, rule_from_json
from optiviz.scenario.tables import tidy_name, typed_number


def rule_faults(raw: Raw, rules: dict[str, Rule | None]) -> Iterator[Fault]:
    for name, content in table_in(raw, "rule").items():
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


def run_faults(raw: Raw, rules: dict[str, Rule | None]) -> Iterator[Fault]:
    names = []
    for index, run in items_in(raw, "run"):
        if not isinstance(run, dict):
            continue
        place: Place = ("run", index)
        check_limit("changes in a run", len(items_in(run, "change")))
        if run.get("name") and run["name"] in names:
            yield (*place, "name"), f"two runs are named '{run['name']}'"
        names.append(run.get("name"))
        if "patience" in run and table_in(raw, "data").get("validation") == 0:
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
        changes = [((*place, "change", i), change) for i, change in items_in(run, "change") if isinstance(change, dict)]
        for where, written in [(place, run), *changes]:
            fields = (tables.RunTable if written is run else tables.ChangeTable).model_fields
            stage = catalogue.with_pairs_split(written, rule.settings if rule else ())
            yield from _option_faults(where, stage, "data" in raw)
            yield from _setting_faults(where, stage, list(fields), rule, settings)
            if rule and tidy_name(optimizer) in catalogue.NAMES:
                yield from (
                    ((*where, key), fault) for key, fault in catalogue.range_faults(settings).items() if key in stage
                )
    if table_in(raw, "network").get("model") and tidy_name(raw.get("engine")) == "numpy":
        yield ("engine",), "a model of your own runs only on the torch engine"


def _option_faults(place: Place, stage: Raw, is_network: bool) -> Iterator[Fault]:
    if not is_network:
        yield from (((*place, key), "applies only to networks") for key in NETWORK_ONLY if key in stage)
    schedule = {"kind": stage["schedule"]} if isinstance(stage.get("schedule"), str) else table_in(stage, "schedule")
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
        members = [name for name in catalogue.PAIRS.get(key, ()) if rule and name in rule.settings]
        if rule and members and key not in rule.settings:
            yield (*place, key), f"must be a list of {len(members)} numbers: {' and '.join(members)}"
        elif rule and key not in rule.settings:
            yield (*place, key), misplaced_key(key) or unknown("setting", key, [*rule.settings, *fields])
        elif not _is_plain(value):
            yield (
                (*place, key),
                "must be a finite number" if rule else "must be a finite number, a word or a list of them",
            )
        elif rule and isinstance(rule.settings[key], bool) != isinstance(value, bool):
            yield (*place, key), "must be a number" if isinstance(value, bool) else "must be true or false"
        elif rule:
            try:
                settings[key] = float(typed_number(value))
            except (InputError, TypeError, OverflowError) as error:
                yield (*place, key), str(error) if isinstance(error, InputError) else "must be a number"
