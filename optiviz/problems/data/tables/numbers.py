"""Numbers as spreadsheets write them: with either decimal mark, grouped digits, a currency, a unit or per cent."""

import re
import unicodedata
from collections.abc import Iterable
from decimal import Decimal
from typing import NamedTuple

from optiviz.errors import InputError

_CURRENCY_CODES = (
    "AED|ARS|AUD|BRL|CAD|CHF|CLP|CNY|COP|CZK|DKK|EGP|EUR|GBP|HKD|HUF|IDR|ILS|INR|JPY|KES|KRW|MXN|MYR|NGN|NOK|NZD|PHP|"
    "PKR|PLN|RMB|RON|RUB|SAR|SEK|SGD|THB|TRY|TWD|UAH|USD|VND|ZAR"
)
_CURRENCY = re.compile(rf"[$€£¥₹₩₽]|^(?:{_CURRENCY_CODES}|R\$|US\$|Rs\.?)(?=[\s\d])|(?<=[\s\d])(?:{_CURRENCY_CODES})$")
_LETTERS = r"[^\W\d_]+"
_UNIT = re.compile(rf"(?<=\d)\s*(°|°?{_LETTERS}(?:[/. ]{_LETTERS})?[23]?)\.?$")
_GRAMMARS = {
    mark: re.compile(
        rf"[-+]?(?:(?:[0-9]+|[1-9][0-9]{{0,2}}(?:(?:[{group}][0-9]{{2}})*[{group}\s'’][0-9]{{3}})+)(?:[{mark}][0-9]*)?"
        rf"|[{mark}][0-9]+)(?:[eE][-+]?[0-9]{{1,3}})?"
    )
    for mark, group in (".,", ",.")
}
_MONTH_AND_YEAR = re.compile(r"(?:0[1-9]|1[0-2])\.(?:19|20)\d\d")  # its point is no decimal mark
_LONGEST_NUMBER = 100  # characters


class Amount(NamedTuple):
    value: float
    currency: str = ""
    unit: str = ""


def _read_number(text: str, mark: str) -> float | None:
    text = re.sub(r"^-\s+", "-", text.replace("−", "-").strip())
    if negative := re.fullmatch(r"\((.*)\)|(.*[0-9])-", text):
        text = "-" + (negative[1] or negative[2] or "").strip()
    in_per_cent = text.endswith("%")
    text = text.removesuffix("%").strip()
    if not _GRAMMARS[mark].fullmatch(text):
        return None
    digits = re.sub(rf"[^-+0-9eE{mark}]", "", text).replace(",", ".")
    return float(Decimal(digits).scaleb(-2) if in_per_cent else digits)


def read_amount(cell: str, mark: str) -> Amount | None:
    """The cell's number if `mark` is the decimal mark, or None if it is no number that way."""
    if len(cell) > _LONGEST_NUMBER or not re.search(r"\d", cell):
        return None
    text = cell.strip().removeprefix("'")
    if not re.search(r"\d[⁰¹²³⁴-⁹]", text):  # 10² is not 102
        text = unicodedata.normalize("NFKC", text)
    currency = _CURRENCY.search(text)
    text = _CURRENCY.sub("", text, count=1).strip()
    if (value := _read_number(text, mark)) is not None:
        return Amount(value, currency[0] if currency else "")
    unit = _UNIT.search(text)
    if unit and (value := _read_number(text[: unit.start()], mark)) is not None:
        return Amount(value, currency[0] if currency else "", unit[1])
    return None


def decimal_evidence(cells: Iterable[str]) -> tuple[str | None, list[str]]:
    """The mark that most cells prove, if any does, and the cells that read differently with each."""
    votes = {".": 0, ",": 0}
    unclear = []
    for cell in cells:
        if "." in cell or "," in cell:
            by_point = read_amount(cell, ".")
            by_comma = read_amount(cell, ",")
            if (by_point is None) != (by_comma is None):
                votes["," if by_point is None else "."] += 1
            elif by_point != by_comma:
                unclear.append(cell)
    return (max(votes, key=votes.__getitem__) if any(votes.values()) else None), unclear


def decimal_mark(sample: Iterable[str], points_may_group: bool = False) -> str:
    """The mark of a whole table, for the columns that do not prove one of their own."""
    mark, unclear = decimal_evidence(cell for cell in sample if not _MONTH_AND_YEAR.fullmatch(cell))
    doubtful = [cell for cell in unclear if "," in cell or points_may_group]
    if mark is None and doubtful:
        raise InputError(
            f"'{doubtful[0]}' may hold a decimal mark or a thousands mark; say which with --decimal . or ,"
        )
    return mark or "."
