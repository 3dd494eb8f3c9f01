"""Mistakes in a scenario's [data]."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from optiviz.errors import InputError, naming, unknown
from optiviz.files import check_readable
from optiviz.problems.data.datasets import BUNDLED
from optiviz.problems.data.tables.selection import select
from optiviz.problems.data.tables.sheet import Sheet
from optiviz.scenario import tables
from optiviz.scenario.checks.faults import Fault
from optiviz.scenario.code import Attached
from optiviz.scenario.raw import Raw
from optiviz.scenario.tables import tidy_name

_BYTES_CHECKED_AT_ONCE = 2_000_000  # a larger file is left to the worker that reads it


def sheet_in(arrays: object) -> Sheet | None:
    """The DataFrame that the data was given as, if it was."""
    return arrays.value if isinstance(arrays, Attached) and isinstance(arrays.value, Sheet) else None


def data_faults(data: Raw) -> Iterator[Fault]:
    if len(data.keys() & {"name", "file", "arrays"}) != 1:
        yield Fault(("data",), "needs either a name, or a file and a target")
    yield from _bundled_faults(data)
    yield from _column_faults(data)
    if isinstance(data.get("file"), str):
        try:
            check_readable(Path(data["file"]), "bytes in a data file")
        except InputError as error:
            yield Fault(("data", "file"), str(error))


def _stray_keys(data: Raw, keys: Sequence[str], message: str) -> list[Fault]:
    return [Fault(("data", key), message) for key in keys if key in data]


def _bundled_faults(data: Raw) -> list[Fault]:
    name = tidy_name(data.get("name"))
    is_named = isinstance(name, str)
    if is_named and name not in BUNDLED:
        return [Fault(("data", "name"), unknown("data set", name, BUNDLED))]
    if is_named and BUNDLED[name].generate:
        return []
    return _stray_keys(data, tables.GENERATOR_KEYS, "applies only to generated data")


def _column_faults(data: Raw) -> list[Fault]:
    sheet = sheet_in(data.get("arrays"))
    if data.get("file") is None and sheet is None:
        return _stray_keys(data, tables.COLUMN_KEYS, "applies only to a data file or a DataFrame")
    if sheet and sheet.target:
        return _stray_keys(data, ["target"], "cannot be named, since the data is a pair of inputs and targets")
    if "target" not in data:
        option = "target=" if sheet else "--target"
        return [Fault(("data", "target"), f"is missing: name the column to predict ({option})")]
    return []


def check_data_file(data: tables.DataTable) -> None:
    """Refuses a wrong column name at once."""
    if sheet := sheet_in(data.arrays):
        select(sheet.header, data.target or sheet.target, data.drop, data.keep)
    elif data.file and Path(data.file).stat().st_size < _BYTES_CHECKED_AT_ONCE:
        from optiviz.problems.data.table_file import read_top

        header = read_top(Path(data.file), data.target or "").header
        with naming(data.file):
            select(header, data.target or "", data.drop, data.keep)
