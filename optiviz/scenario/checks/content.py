"""Finds every mistake in a scenario's content at once.

Types and ranges are pydantic's work. The other checks read the raw content, so that they still run
when some other key has the wrong type.
"""

from pydantic import ValidationError

from optiviz.errors import InputError
from optiviz.limits import check_limit
from optiviz.scenario import tables
from optiviz.scenario.checks.faults import Fault, report
from optiviz.scenario.checks.idle_settings import idle_setting_faults
from optiviz.scenario.checks.problem import problem_faults
from optiviz.scenario.checks.rules import read_rules
from optiviz.scenario.checks.runs import run_faults
from optiviz.scenario.checks.validation import pydantic_faults
from optiviz.scenario.raw import Raw, list_in, table_in


def checked(raw: Raw, file_name: str, text: str) -> tables.ScenarioTable:
    if isinstance(raw.get("format"), int) and raw["format"] > tables.FORMAT:
        raise InputError(f"{file_name} is in format {raw['format']}, from a later optiviz; upgrade to open it")
    check_limit("runs", len(list_in(raw, "run")))
    check_limit("notes", len(list_in(raw, "note")))
    check_limit("rules", len(table_in(raw, "rule")))
    faults: list[Fault] = []
    try:
        table = tables.ScenarioTable.model_validate(raw)
    except ValidationError as error:
        faults += pydantic_faults(error)
    faults += problem_faults(raw)
    rules = read_rules(raw)
    faults += rules.faults
    faults += run_faults(raw, rules.by_name)
    # A saved file states its format, and goes on running as it did when it was saved.
    if not faults and "format" not in raw:
        faults += idle_setting_faults(table)
    if faults:
        raise InputError(report(faults, file_name, text))
    return table


def check_no_new_idle_settings(before: tables.ScenarioTable, after: tables.ScenarioTable) -> None:
    """A saved file may keep the settings with no effect that it has, but an edit may not add any."""
    already = {fault.key for fault in idle_setting_faults(before)}
    if faults := [fault for fault in idle_setting_faults(after) if fault.key not in already]:
        raise InputError(report(faults))
