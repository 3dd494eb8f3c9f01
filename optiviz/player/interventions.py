"""Conditions and changes for a script, as people type them."""

import re

from optiviz.errors import InputError
from optiviz.formula.typed import read_number
from optiviz.record.history import History
from optiviz.recorder.steering.changes import NO_LIMIT, Changes
from optiviz.recorder.steering.conditions import FIGURES, NOT_FINITE, Condition

_COMPARED = re.compile(r"(?P<figure>[^<>=!≤≥]+?)\s*(?P<test>[<>]=?|==?|≤|≥)\s*(?P<bound>[^<>=]+)")
_NOT_FINITE = re.compile(r"(?P<figure>.+?)(\s+is\s+|\s*==?\s*|\s+)(not\s+finite|nan|inf)", re.IGNORECASE)
_SPELLINGS = {"==": "=", "≤": "<=", "≥": ">="}
_OTHER_NAMES = {"lr": "rate", "grad_norm": "gradient_norm", "gradient norm": "gradient_norm"}
_NOT_JUDGED = ("weight_norm", "time", "clipped", "skipped")  # the recorder's, which a script does not log
_RATE_OF_A_GROUP = re.compile(r"rate_\d+")
_NO_CLIPPING = ("off", "none", "no", "inf")
_FACTOR_SIGNS = "×x*"


def _figure_named(name: str, history: History) -> str:
    if name in _NOT_JUDGED or _RATE_OF_A_GROUP.fullmatch(name):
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
    return Condition(figure, test, bound, is_logged=figure not in FIGURES)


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
