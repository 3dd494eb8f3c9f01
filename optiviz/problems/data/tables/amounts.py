"""Reads a column of amounts, such as $1,200, 70 kg or 45%, and tells it from words that hold digits."""

import unicodedata

import numpy as np

from optiviz.arrays import Array
from optiviz.problems.data.tables.column import FEW_VALUES, Column, Place
from optiviz.problems.data.tables.distinct_cells import DELIBERATE_COUNT, DistinctCells
from optiviz.problems.data.tables.names import Hint
from optiviz.problems.data.tables.numbers import Amount, amount_in_cell, decimal_evidence
from optiviz.problems.data.tables.words import as_words
from optiviz.text import one_line

_MOST_GRADES = 10  # as in 2, 3, 4, 5more
_MOST_UNITS = 4
_LONGEST_UNIT_SYMBOL = 2
_SMALL_SHARE = 0.1  # among percentages below this, 0.5 is more likely 0.5% than a half
_MULTIPLIERS = {"k", "m", "b", "bn", "mn", "mio", "thousand", "million", "billion"}


def as_amounts_or_words(cells: DistinctCells, place: Place, hint: Hint, table_mark: str) -> Column:
    amounts = _amounts_in(cells, table_mark)
    currencies = sorted({amount.currency for amount in amounts if amount and amount.currency})
    if len(currencies) > 1:
        return _mixed_amounts(cells, currencies)
    units = _usual_units(cells, amounts)
    if len(units) > 1:
        return _mixed_amounts(cells, units)
    unit = units[0] if units else ""
    # 70 among 68 kg is in kg, but 900 among 1.2k is not in thousands.
    if unit in _MULTIPLIERS and any(map(_is_bare, amounts)):
        return _mixed_amounts(cells, [unit, "none"])
    values = np.array([_value(amount, unit) for amount in amounts])
    if cells.unread(values).any():
        column = _numbers_and_words(cells, place, hint, values)
    else:
        column = Column(cells.by_row(values), _remark_on_unit(amounts))
    if not column.has_words:
        _refuse_lost_per_cent(cells, place, values)
    return column


def _amounts_in(cells: DistinctCells, table_mark: str) -> list[Amount | None]:
    evidence = decimal_evidence(cell for cell in cells.originals if isinstance(cell, str))
    return [amount_in_cell(cell, evidence.mark or table_mark) for cell in cells.originals]


def _unit_key(unit: str) -> str:
    """1 year and 2 years have one unit, but 1 m and 2 ms do not."""
    return unit.lower().removesuffix("s") if len(unit) > _LONGEST_UNIT_SYMBOL else unit.lower()


def _usual_units(cells: DistinctCells, amounts: list[Amount | None]) -> list[str]:
    """Empty unless most cells have a unit."""
    if not cells.are_most(bool(amount and amount.unit) for amount in amounts):
        return []
    return sorted({_unit_key(amount.unit) for amount in amounts if amount and amount.unit})


def _is_bare(amount: Amount | None) -> bool:
    """A zero needs no unit."""
    return amount is not None and amount.value != 0 and not amount.unit


def _value(amount: Amount | None, unit: str) -> float:
    return amount.value if amount and _unit_key(amount.unit) in ("", unit) else np.nan


def _remark_on_unit(amounts: list[Amount | None]) -> str:
    spelled = next((amount.unit for amount in amounts if amount and amount.unit), "")
    return f"numbers in {spelled}" if spelled else ""


def _mixed_amounts(cells: DistinctCells, units: list[str]) -> Column:
    """A few values, such as 1st, 2nd and 3rd, are a category. So are those with many endings, such as seats."""
    are_amounts = cells.value_count > FEW_VALUES and len(units) <= _MOST_UNITS
    return as_words(cells, doubt=f"mixed units: {', '.join(units)}" if are_amounts else "")


def _refuse_lost_per_cent(cells: DistinctCells, place: Place, values: Array) -> None:
    """Among 10% and 49%, 0.45 is a share, but 45 has probably lost its sign."""
    has_sign = np.array(["%" in unicodedata.normalize("NFKC", text) for text in cells.texts])
    has_sign &= ~np.isnan(values)
    if not has_sign.any():
        return
    sizes = np.abs(np.nan_to_num(values))
    largest = sizes[has_sign].max()
    is_share = (sizes <= min(largest, 1)) | ((sizes < 1) & (largest >= _SMALL_SHARE))
    is_odd = ~has_sign & ~is_share
    if cells.share(is_odd) > cells.share(has_sign):
        cells.refuse(place, has_sign, "has a % sign, unlike the others")
    cells.refuse(place, is_odd, "has no % sign, unlike the others")


def _has_digits(word: str) -> bool:
    return any(map(str.isdigit, word))


def _is_code(word: str) -> bool:
    return _has_digits(word) and any(map(str.isalpha, word))


def _numbers_and_words(cells: DistinctCells, place: Place, hint: Hint, values: Array) -> Column:
    """Tells words, grades, codes and a word for "no value" from numbers with a mistake among them."""
    numbers = values[~np.isnan(values)]
    is_word = cells.unread(values)
    words = cells.where(is_word)
    is_deliberate = cells.are_deliberate(is_word)
    is_one_plain_word = len(words) == 1 and not _has_digits(words[0])
    if is_deliberate and is_one_plain_word and len(numbers) > _MOST_GRADES:
        return Column(cells.by_row(values), f"'{one_line(words[0])}' as an empty cell")
    are_grades = is_deliberate and cells.value_count <= _MOST_GRADES and cells.counts[is_word].min() > 1
    if are_grades or cells.are_most(is_word):
        return as_words(cells)
    are_whole = bool((numbers == np.round(numbers)).all())
    are_codes = is_deliberate and sum(map(_is_code, words)) >= DELIBERATE_COUNT
    if are_whole and (are_codes or hint in (Hint.CODE, Hint.NUMBERING)):
        return as_words(cells, doubt="codes" if cells.value_count > FEW_VALUES else "")
    raise cells.error(place, is_word, "is not a number")
