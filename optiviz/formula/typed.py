"""Numbers as people type them outside a formula."""

import math
import re

from optiviz.errors import InputError
from optiviz.formula.tokens import FormulaError, plain

_THOUSANDS = re.compile(r"[-+]?[1-9][0-9]{0,2}(,[0-9]{3})+")


def comma_advice(number: str) -> str:
    """How to write a number that was typed with a comma."""
    if not _THOUSANDS.fullmatch(number):
        return "write decimals with a point, as in 0.5"
    whole = number.replace(",", "")
    return f"write {whole} or {number.replace(',', '.')}" if number.count(",") == 1 else f"write {whole}"


def read_number(text: str) -> int | float:
    """Reads 5, 0.05, 0,05, 1e-3 and arithmetic such as 1/9."""
    spelled = plain(text).lower().strip()
    if _THOUSANDS.fullmatch(spelled):
        raise InputError(f"'{text}' is unclear; {comma_advice(spelled)}")
    if re.fullmatch(r"[-+]?[0-9]*,[0-9]+(e[-+]?[0-9]+)?", spelled):
        spelled = spelled.replace(",", ".")
    if re.fullmatch(r"[-+]?[0-9]{1,18}", spelled):
        return int(spelled)
    from optiviz.formula.compiler import evaluate
    from optiviz.formula.parser import parse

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
    return [read_number(part) for part in (inside.split(",") if "," in inside else inside.split())]
