"""Mistakes in the rules that a scenario defines."""

import re
from typing import NamedTuple

from pydantic import ValidationError

from optiviz.errors import InputError
from optiviz.optimizers import catalogue
from optiviz.optimizers.rule import Rule
from optiviz.scenario.checks.faults import Fault
from optiviz.scenario.raw import Raw, table_in
from optiviz.scenario.runs import rule_from_json
from optiviz.scenario.tables import RuleTable, RunTable

_RULE_NAME = re.compile(r"[a-z][a-z0-9_-]*")


class OwnRules(NamedTuple):
    by_name: dict[str, Rule | None]  # None for one that cannot be read
    faults: list[Fault]


def read_rules(raw: Raw) -> OwnRules:
    by_name: dict[str, Rule | None] = {}
    faults = []
    for name, content in table_in(raw, "rule").items():
        by_name[name] = None
        if name in catalogue.NAMES or not _RULE_NAME.fullmatch(name):
            faults.append(Fault(("rule", name), "needs a lower-case name that no built-in optimizer has"))
        try:
            rule = rule_from_json(RuleTable.model_validate(content).model_dump_json())
        except InputError as error:
            faults.append(Fault(("rule", name), str(error)))
        except ValidationError:
            continue  # reported with the other wrong types
        else:
            by_name[name] = rule
            faults += _taken_name_faults(name, rule)
    return OwnRules(by_name, faults)


def _taken_name_faults(name: str, rule: Rule) -> list[Fault]:
    taken = rule.settings.keys() & {"at", *RunTable.model_fields}
    place = ("rule", name, "settings")
    return [Fault(place, f"'{setting}' is already a key of every run; pick another name") for setting in taken]
