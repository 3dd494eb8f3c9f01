"""Numbers as people type them outside a formula."""

import math
import re

from optiviz.errors import InputError
from optiviz.formula.commas import THOUSANDS, comma_advice
from optiviz.formula.compiler import evaluate
from optiviz.formula.parser import parse
from optiviz.formula.tokens import FormulaError, plain

_WITH_DECIMAL_COMMA = re.compile(r"[-+]?[0-9]*,[0-9]+(e[-+]?[0-9]+)?")
_WHOLE = re.compile(r"[-+]?[0-9]{1,18}")  # as many digits as an int64 always holds


def read_number(text: str) -> int | float:
    """Reads 5, 0.05, 0,05, 1e-3 and arithmetic such as 1/9."""
    spelled = plain(text).lower().strip()
    if THOUSANDS.fullmatch(spelled):
        raise InputError(f"'{text}' is unclear; {comma_advice(spelled)}")
    if _WITH_DECIMAL_COMMA.fullmatch(spelled):
        spelled = spelled.replace(",", ".")
    if _WHOLE.fullmatch(spelled):
        return int(spelled)
    try:
        value = float(evaluate(parse(spelled, ()), {}))
    except FormulaError:
        raise InputError(f"'{text}' is not a number") from None
    if not math.isfinite(value):
        raise InputError(f"'{text}' is not a finite number")
    return value


def read_numbers(text: str) -> list[int | float]:
    """Reads a list such as 8,1 or (8, 1). Here a comma always separates."""
    inside = text.strip()
    if inside[:1] + inside[-1:] in ("()", "[]"):
        inside = inside[1:-1]
    parts = inside.split(",") if "," in inside else inside.split()
    return [read_number(part) for part in parts]
