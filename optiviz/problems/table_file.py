"""Reads a CSV or TSV file into numbers, and says what it did."""

import io
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from optiviz.arrays import Array
from optiviz.errors import InputError, naming
from optiviz.files import read_text
from optiviz.limits import check_limit
from optiviz.problems.cells import decimal_evidence, read_cell
from optiviz.problems.datasets import MOST_CLASSES, Table
from optiviz.problems.table_header import Layout, cell_key, find_layout
from optiviz.text import counted, one_line

_EMPTY = ["", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "#N/A"]
_PLACEHOLDERS = ("", "?", "-", "–", "—")  # empty among numbers, but words among words


def _decimal_mark(layout: Layout) -> str:
    mark, unclear = decimal_evidence(layout.sample)
    doubtful = [cell for cell in unclear if "," in cell or layout.delimiter == ";"]
    if mark is None and doubtful:
        raise InputError(
            f"'{doubtful[0]}' may hold a decimal mark or a thousands mark; say which with --decimal . or ,"
        )
    return mark or "."


def _read_frame(text: str, layout: Layout, mark: str) -> Any:
    """The data, indexed by line number."""
    width = len(layout.names)
    body = "\n" * layout.lines_above + "".join(text.split("\n", layout.lines_above)[layout.lines_above :])
    try:
        frame = pd.read_csv(
            io.BytesIO(body.encode()),
            sep=layout.delimiter,
            names=range(width + 1),
            decimal="." if mark == layout.delimiter else mark,
            skip_blank_lines=False,
            skipinitialspace=True,
            keep_default_na=False,
            na_values=_EMPTY,
            low_memory=False,
        )
    except pd.errors.ParserError as error:
        raise InputError(
            f"a row does not fit the header's {width} columns: {str(error).split(': ')[-1].strip()}"
        ) from None
    frame.index += 1
    if too_long := frame.index[frame[width].notna()].tolist():
        raise InputError(f"line {too_long[0]} has more cells than the header's {width}")
    return frame.drop(columns=width).dropna(how="all")


def _read_column(column: Any, name: str, mark: str) -> Array:
    """Floats with NaN for empty cells, or else lower-case words with "" for them."""
    if column.dtype.kind in "fiu":
        values = column.to_numpy(float)
    else:
        codes, distinct = pd.factorize(column)
        cells = ["" if str(cell).strip() in _EMPTY else str(cell).strip() for cell in distinct] + [""]
        mark = decimal_evidence(cells)[0] or mark
        numbers = [np.nan if cell in _PLACEHOLDERS else read_cell(cell, mark) for cell in cells]
        is_word = np.array([value is None for value in numbers])[codes]
        is_filled = np.array([cell not in _PLACEHOLDERS for cell in cells])[codes]
        if 2 * is_word.sum() > is_filled.sum():
            return np.array([cell_key(cell) for cell in cells], object)[codes]
        if is_word.any():
            line = column.index[is_word.argmax()]
            raise InputError(f"line {line}, column '{name}': '{one_line(str(column[line]))}' is not a number")
        values = np.array(numbers, float)[codes]
    if np.isinf(values).any():
        raise InputError(f"line {column.index[np.isinf(values).argmax()]}, column '{name}': the number is infinite")
    return values


def _is_empty(values: Array) -> Array:
    return values == "" if values.dtype == object else np.isnan(values)


def _encode_inputs(columns: list[tuple[str, Array]], remarks: list[str]) -> Array:
    encoded: list[Array] = []
    categories, left_out = [], []
    for name, values in columns:
        if _is_empty(values).all():
            left_out += [f"{name} (empty)"] * bool(name)
        elif not name:
            left_out.append("a column with no name")
        elif values.dtype != object:
            encoded.append(values[:, None])
        else:
            codes, distinct = pd.factorize(values)
            if len(distinct) > min(MOST_CLASSES, max(2, len(values) // 2)):
                left_out.append(f"{name} (text with {len(distinct):,} different values)")
                continue
            check_limit("rows x columns", len(values) * (len(distinct) + sum(part.shape[1] for part in encoded)))
            encoded.append(codes[:, None] == np.arange(len(distinct)))
            categories.append(name + " (empty cells are a category)" * ("" in distinct))
    remarks += [
        f"{what}: {', '.join(names)}" for what, names in (("one-hot", categories), ("left out", left_out)) if names
    ]
    if not encoded:
        raise InputError("; ".join(["no column is left to use as an input", *remarks]))
    return np.hstack(encoded, dtype=float)


def _read(text: str, target: str, decimal: str | None) -> Table:
    layout = find_layout(text, target)
    check_limit("rows", text.count("\n") - layout.lines_above)
    check_limit("rows x columns", text.count("\n") * len(layout.names))
    names = [one_line(name) for name in layout.names]
    places = [index for index, name in enumerate(names) if name == one_line(target)]
    places = places or [index for index, name in enumerate(names) if cell_key(name) == cell_key(target)]
    if len(places) > 1:
        raise InputError(f"line {layout.lines_above} has {len(places)} columns named '{target}'")
    mark = decimal or _decimal_mark(layout)
    frame, remarks = _read_frame(text, layout, mark), []
    if frame.empty:
        raise InputError("there are no rows below the header")
    if cell_key(str(frame.iloc[-1].dropna().iloc[0])).rstrip(":") in ("total", "totals", "grand total", "sum"):
        raise InputError(f"line {frame.index[-1]} looks like a row of totals; delete it")
    targets = _read_column(frame[places[0]], target, mark)
    if (missing := _is_empty(targets)).any():
        remarks.append(f"{counted(int(missing.sum()), 'row')} with no target left out")
        frame, targets = frame[~missing], targets[~missing]
    columns = [(name, _read_column(frame[index], name, mark)) for index, name in enumerate(names) if index != places[0]]
    return Table(_encode_inputs(columns, remarks), targets, remarks=remarks)


def read_table(path: Path, target: str, decimal: str | None = None) -> Table:
    text = read_text(path, "bytes in a data file")
    with naming(path):
        return _read(text, target, decimal)
