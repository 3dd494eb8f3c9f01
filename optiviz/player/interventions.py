"""Conditions and changes for a script, as people type them, and the snapshots that they can go back to."""

import re

from optiviz.errors import InputError
from optiviz.formula.typed import read_number
from optiviz.record.controls import Controls, Snapshot
from optiviz.record.figures import MARKS, is_group_rate
from optiviz.record.history import History
from optiviz.recorder.steering.changes import NO_LIMIT, Changes
from optiviz.recorder.steering.conditions import FIGURES, NOT_FINITE, Condition

_COMPARED = re.compile(r"(?P<figure>[^<>=!≤≥]+?)\s*(?P<test>[<>]=?|==?|≤|≥)\s*(?P<bound>[^<>=]+)")
_NOT_FINITE = re.compile(r"(?P<figure>.+?)(\s+is\s+|\s*==?\s*|\s+)(not\s+finite|nan|inf)", re.IGNORECASE)
_SPELLINGS = {"==": "=", "≤": "<=", "≥": ">="}
_OTHER_NAMES = {"lr": "rate", "grad_norm": "gradient_norm", "gradient norm": "gradient_norm"}
_NOT_JUDGED = ("weight_norm", "time", *MARKS)  # the recorder's, which a script does not log
_NO_CLIPPING = ("off", "none", "no", "inf")
_FACTOR_SIGNS = "×x*"
_SNAPSHOTS_OFFERED = 6
_LATER_SNAPSHOTS_OFFERED = 2


def _figure_named(name: str, history: History) -> str:
    if name in _NOT_JUDGED or is_group_rate(name):
        raise InputError(f"{name} cannot stop the script; {', '.join(FIGURES)} and logged figures can")
    usual = _OTHER_NAMES.get(name.lower(), name.lower())
    return usual if usual in FIGURES and name not in history else name


def read_condition(text: str, history: History) -> Condition:
    if found := _NOT_FINITE.fullmatch(text.strip()):
        test = NOT_FINITE
        bound = 0.0
    elif found := _COMPARED.fullmatch(text.strip()):
        test = _SPELLINGS.get(found["test"], found["test"])
        bound = float(read_number(found["bound"]))
    else:
        raise InputError("give a figure and a test, as in: loss > 5, step = 900, or loss not finite")
    figure = _figure_named(found["figure"], history)
    if figure == "step" and (test == NOT_FINITE or not bound.is_integer()):
        raise InputError("a step is a whole number, as in: step = 900")
    condition = Condition(figure, test, bound, is_logged=figure not in FIGURES)
    if _is_past(condition, 0):
        raise InputError("the first update is step 1")
    return condition


def _is_past(condition: Condition, last: int) -> bool:
    """Whether it is about the step, and can hold at none after this one."""
    if condition.figure != "step" or condition.test in (">", ">="):
        return False
    latest = condition.bound - 1 if condition.test == "<" else condition.bound
    return latest <= last


def check_it_is_not_past(condition: Condition, history: History) -> None:
    if history.outcome is None and _is_past(condition, history.last):
        raise InputError(f"that is past: the script is at step {history.last}")


def read_change(setting: str, text: str) -> float | None:
    """`setting` is a field of Changes. None gives it back to the script."""
    if not text:
        return None
    if setting == "clip" and text.lower() in _NO_CLIPPING:
        return NO_LIMIT
    value = float(read_number(text.lstrip(_FACTOR_SIGNS) if setting == "rate" else text))
    if fault := Changes(**{setting: value}).fault():
        raise InputError(fault)
    return None if setting == "rate" and value == 1 else value


def snapshots_to_offer(controls: Controls, cursor: int) -> list[Snapshot]:
    """The default comes first: the latest at or before the cursor, or before the finding that paused the script."""
    snapshots = controls.snapshots()
    is_at_the_end = cursor >= controls.history.last
    reached = [each for each in snapshots if is_at_the_end or each.step <= cursor]
    if not reached:
        raise InputError(f"the earliest snapshot is of step {snapshots[0].step}; move the cursor there, or further")
    finding = controls.paused_for if is_at_the_end else None
    limit = finding.step if finding else controls.history.last
    before = [each for each in reached if each.step < limit and not each.is_present]
    since = reached[len(before) :]
    return [*reversed(before[-_SNAPSHOTS_OFFERED:]), *since[-_LATER_SNAPSHOTS_OFFERED:]]
