"""Mistakes in a scenario's runs."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from optiviz.errors import unknown
from optiviz.limits import check_limit
from optiviz.optimizers import catalogue
from optiviz.optimizers.rule import Rule
from optiviz.scenario.checks.faults import Fault
from optiviz.scenario.checks.settings import SettingsCheck
from optiviz.scenario.raw import Raw, list_in, table_in
from optiviz.scenario.saving.toml_pieces import Place
from optiviz.scenario.tables import ChangeTable, RunTable, tidy_name

_TORCH_CLASS = re.compile(r"\s*torch\.optim\.[A-Z]\w*\s*")


def run_faults(raw: Raw, own_rules: Mapping[str, Rule | None]) -> Iterator[Fault]:
    is_on_numpy = tidy_name(raw.get("engine")) == "numpy"
    names = []
    for index, run in enumerate(list_in(raw, "run")):
        if not isinstance(run, dict):
            continue
        place = ("run", index)
        check_limit("changes in a run", len(list_in(run, "change")))
        if run.get("name") and run["name"] in names:
            yield Fault((*place, "name"), f"two runs are named '{run['name']}'")
        names.append(run.get("name"))
        if "patience" in run and table_in(raw, "data").get("validation") == 0:
            yield Fault((*place, "patience"), "needs validation data, and [data] validation is 0")
        yield from _optimizer_faults((*place, "optimizer"), run.get("optimizer"), own_rules, is_on_numpy)
        yield from _stage_faults(place, run, own_rules, is_network="data" in raw)
    if is_on_numpy and table_in(raw, "network").get("model"):
        yield Fault(("engine",), "a model of your own runs only on the torch engine")


def _rule_name(optimizer: Any) -> str | None:
    """None if the optimizer is a class."""
    if isinstance(optimizer, str) and not _TORCH_CLASS.fullmatch(optimizer):
        return tidy_name(optimizer)
    return None


def _optimizer_faults(
    place: Place, optimizer: Any, own_rules: Mapping[str, Rule | None], is_on_numpy: bool
) -> Iterator[Fault]:
    name = _rule_name(optimizer)
    known = [*catalogue.NAMES, *own_rules]
    if name is None:
        if optimizer is not None and is_on_numpy:
            yield Fault(place, f"{optimizer} runs only on the torch engine")
    elif ":" in name:
        yield Fault(place, f'a scenario file cannot run Python; give it as --opt "{optimizer}"')
    elif name not in known:
        yield Fault(place, unknown("optimizer", optimizer, [*known, "torch.optim.LBFGS"]))


def _rule_named(name: str, own_rules: Mapping[str, Rule | None]) -> Rule | None:
    return catalogue.built_in(name) if name in catalogue.NAMES else own_rules.get(name)


def _stage_faults(place: Place, run: Raw, own_rules: Mapping[str, Rule | None], is_network: bool) -> Iterator[Fault]:
    name = _rule_name(run.get("optimizer"))
    rule = None if name is None else _rule_named(name, own_rules)
    check = SettingsCheck(rule, has_ranges=name in catalogue.NAMES, is_network=is_network)
    yield from check.faults(place, run, RunTable.model_fields)
    for index, change in enumerate(list_in(run, "change")):
        if isinstance(change, dict):
            yield from check.faults((*place, "change", index), change, ChangeTable.model_fields)
