"""Mistakes in a scenario's [data]."""

from collections.abc import Iterator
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
    name, file = tidy_name(data.get("name")), data.get("file")
    if sum(key in data for key in ("name", "file", "arrays")) != 1:
        yield ("data",), "needs either a name, or a file and a target"
    if isinstance(name, str) and name not in BUNDLED:
        yield ("data", "name"), unknown("data set", name, BUNDLED)
    elif not (isinstance(name, str) and BUNDLED[name].generate):
        yield from ((("data", key), "applies only to generated data") for key in ("samples", "noise") if key in data)
    sheet = sheet_in(data.get("arrays"))
    if file is None and sheet is None:
        for key in ("target", "decimal", "drop", "keep"):
            if key in data:
                yield ("data", key), "applies only to a data file or a DataFrame"
    elif "target" not in data and not (sheet and sheet.target):
        yield ("data", "target"), f"is missing: name the column to predict ({'target=' if sheet else '--target'})"
    elif "target" in data and sheet and sheet.target:
        yield ("data", "target"), "cannot be named, since the data is a pair of inputs and targets"
    if isinstance(file, str):
        try:
            check_readable(Path(file), "bytes in a data file")
        except InputError as error:
            yield ("data", "file"), str(error)


def check_data_file(data: tables.DataTable) -> None:
    """Refuses a wrong column name at once."""
    if sheet := sheet_in(data.arrays):
        select(sheet.header, data.target or sheet.target, data.drop, data.keep)
    elif data.file and Path(data.file).stat().st_size < _BYTES_CHECKED_AT_ONCE:
        from optiviz.problems.data.table_file import read_top

        header = read_top(Path(data.file), data.target or "").header
        with naming(data.file):
            select(header, data.target or "", data.drop, data.keep)
