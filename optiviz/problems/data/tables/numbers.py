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
_UNIT = re.compile(rf"(?<=\d)\s*(?P<unit>°|°?{_LETTERS}(?:[/. ]{_LETTERS})?[23]?)\.?$")


def _grammar(mark: str, group: str) -> re.Pattern[str]:
    """Of numbers with this decimal mark, and this mark between groups of digits. India's groups have two."""
    return re.compile(
        rf"[-+]?(?:(?:[0-9]+|[1-9][0-9]{{0,2}}(?:(?:[{group}][0-9]{{2}})*[{group}\s'’][0-9]{{3}})+)(?:[{mark}][0-9]*)?"
        rf"|[{mark}][0-9]+)(?:[eE][-+]?[0-9]{{1,3}})?"
    )


_GRAMMARS = {".": _grammar(mark=".", group=","), ",": _grammar(mark=",", group=".")}
_ACCOUNTANTS_NEGATIVE = re.compile(r"\((?P<bracketed>.*)\)|(?P<before_minus>.*[0-9])-")
_MONTH_AND_YEAR = re.compile(r"(?:0[1-9]|1[0-2])\.(?:19|20)\d\d")  # its point is no decimal mark
_LONGEST_NUMBER = 100  # characters


class Amount(NamedTuple):
    value: float
    currency: str = ""
    unit: str = ""


class Evidence(NamedTuple):
    mark: str | None  # the decimal mark that most cells prove, if any does
    unclear: list[str]  # the cells that read differently with each mark


def _read_number(text: str, mark: str) -> float | None:
    text = re.sub(r"^-\s+", "-", text.replace("−", "-").strip())
    if negative := _ACCOUNTANTS_NEGATIVE.fullmatch(text):
        text = "-" + (negative["bracketed"] or negative["before_minus"] or "").strip()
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
    found = _CURRENCY.search(text)
    currency = found[0] if found else ""
    text = _CURRENCY.sub("", text, count=1).strip()
    value = _read_number(text, mark)
    if value is not None:
        return Amount(value, currency)
    ending = _UNIT.search(text)
    if ending is None:
        return None
    value = _read_number(text[: ending.start()], mark)
    return None if value is None else Amount(value, currency, ending["unit"])


def amount_in_cell(cell: object, mark: str) -> Amount | None:
    """A spreadsheet's or a DataFrame's own numbers always print with a point."""
    return read_amount(str(cell).strip(), mark if isinstance(cell, str) else ".")


def decimal_evidence(cells: Iterable[str]) -> Evidence:
    for_point = 0
    for_comma = 0
    unclear = []
    for cell in cells:
        if "." not in cell and "," not in cell:
            continue
        by_point = read_amount(cell, ".")
        by_comma = read_amount(cell, ",")
        if by_point and not by_comma:
            for_point += 1
        elif by_comma and not by_point:
            for_comma += 1
        elif by_point != by_comma:
            unclear.append(cell)
    if not for_point and not for_comma:
        return Evidence(None, unclear)
    return Evidence("," if for_comma > for_point else ".", unclear)


def decimal_mark(sample: Iterable[str], points_may_group: bool = False) -> str:
    """The mark of a whole table, for the columns that do not prove one of their own."""
    mark, unclear = decimal_evidence(cell for cell in sample if not _MONTH_AND_YEAR.fullmatch(cell))
    doubtful = [cell for cell in unclear if "," in cell or points_may_group]
    if mark is None and doubtful:
        raise InputError(
            f"'{doubtful[0]}' may hold a decimal mark or a thousands mark; say which with --decimal . or ,"
        )
    return mark or "."
