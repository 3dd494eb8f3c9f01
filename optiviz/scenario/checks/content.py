"""Finds every mistake in a scenario's content at once.

Types and ranges are pydantic's work. The other checks read the raw content, so that they still run
when some other key has the wrong type.
"""

from pydantic import ValidationError

from optiviz.errors import InputError
from optiviz.limits import check_limit
from optiviz.optimizers.rule import Rule
from optiviz.scenario import tables
from optiviz.scenario.checks.faults import Fault, pydantic_faults, report
from optiviz.scenario.checks.idle_settings import idle_setting_faults
from optiviz.scenario.checks.problem import problem_faults
from optiviz.scenario.checks.runs import rule_faults, run_faults
from optiviz.scenario.raw import Raw, items_in, table_in


def checked(raw: Raw, source: str, text: str) -> tables.ScenarioTable:
    if isinstance(raw.get("format"), int) and raw["format"] > tables.FORMAT:
        raise InputError(f"{source} is in format {raw['format']}, from a later optiviz; upgrade to open it")
    for what, key in (("runs", "run"), ("notes", "note")):
        check_limit(what, len(items_in(raw, key)))
    check_limit("rules", len(table_in(raw, "rule")))
    faults: list[Fault] = []
    try:
        table = tables.ScenarioTable.model_validate(raw)
    except ValidationError as error:
        faults += pydantic_faults(error)
    rules: dict[str, Rule | None] = {}
    faults += [*problem_faults(raw), *rule_faults(raw, rules), *run_faults(raw, rules)]
    # A saved file states its format, and goes on running as it did when it was saved.
    if not faults and "format" not in raw:
        faults += idle_setting_faults(table)
    if faults:
        raise InputError(report(faults, source, text))
    return table


def check_no_new_idle_settings(before: tables.ScenarioTable, after: tables.ScenarioTable) -> None:
    """A saved file may keep the settings with no effect that it has, but an edit may not add any."""
    already = {place[-1] for place, _ in idle_setting_faults(before)}
    if faults := [(place, message) for place, message in idle_setting_faults(after) if place[-1] not in already]:
        raise InputError(report(faults, "", ""))
