"""Numbers with a comma, which may be a decimal mark or may group thousands."""

import re

THOUSANDS = re.compile(r"[-+]?[1-9][0-9]{0,2}(,[0-9]{3})+")


def comma_advice(number: str) -> str:
    """How to write a number that was typed with a comma."""
    if not THOUSANDS.fullmatch(number):
        return "write decimals with a point, as in 0.5"
    whole = number.replace(",", "")
    if number.count(",") > 1:
        return f"write {whole}"
    return f"write {whole} or {number.replace(',', '.')}"
