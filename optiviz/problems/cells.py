"""Numbers as spreadsheets write them: with either decimal mark, grouped digits, currency or per cent."""

import re
from collections.abc import Iterable
from decimal import Decimal

_DRESSING = re.compile(r"^'|[$€£¥]|^[A-Z]{3}\s|\s[A-Z]{3}$")
_GRAMMARS = {
    mark: re.compile(
        rf"[-+]?(?:(?:[0-9]+|[1-9][0-9]{{0,2}}(?:(?:[{group}][0-9]{{2}})*[{group}\s'’][0-9]{{3}})+)(?:[{mark}][0-9]*)?"
        rf"|[{mark}][0-9]+)(?:[eE][-+]?[0-9]{{1,3}})?"
    )
    for mark, group in (".,", ",.")
}


def read_cell(cell: str, mark: str) -> float | None:
    """The cell's number if `mark` is the decimal mark, or None if it is no number that way."""
    text = re.sub(r"^-\s+", "-", _DRESSING.sub("", cell.strip()).replace("−", "-").strip())
    if negative := re.fullmatch(r"\((.*)\)|(.*[0-9])-", text):
        text = "-" + (negative[1] or negative[2] or "").strip()
    in_per_cent, text = text.endswith("%"), text.removesuffix("%").strip()
    if len(text) > 100 or not _GRAMMARS[mark].fullmatch(text):
        return None
    digits = re.sub(rf"[^-+0-9eE{mark}]", "", text).replace(",", ".")
    return float(Decimal(digits).scaleb(-2) if in_per_cent else digits)


def decimal_evidence(cells: Iterable[str]) -> tuple[str | None, list[str]]:
    """The mark that most cells prove, if any does, and the cells that read differently with each."""
    votes, unclear = {".": 0, ",": 0}, []
    for cell in cells:
        if "." in cell or "," in cell:
            by_point, by_comma = read_cell(cell, "."), read_cell(cell, ",")
            if (by_point is None) != (by_comma is None):
                votes["," if by_point is None else "."] += 1
            elif by_point != by_comma:
                unclear.append(cell)
    return (max(votes, key=votes.__getitem__) if any(votes.values()) else None), unclear
