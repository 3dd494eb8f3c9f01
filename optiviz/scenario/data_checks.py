"""Mistakes in a scenario's [data]."""

from collections.abc import Iterator
from pathlib import Path

from optiviz.errors import InputError, unknown
from optiviz.files import check_readable
from optiviz.problems.datasets import BUNDLED
from optiviz.problems.table_header import check_target
from optiviz.scenario import tables
from optiviz.scenario.faults import Fault
from optiviz.scenario.raw import Raw
from optiviz.scenario.tables import tidy_name


def data_faults(data: Raw) -> Iterator[Fault]:
    name, file = tidy_name(data.get("name")), data.get("file")
    if sum(key in data for key in ("name", "file", "arrays")) != 1:
        yield ("data",), "needs either a name, or a file and a target"
    if isinstance(name, str) and name not in BUNDLED:
        yield ("data", "name"), unknown("data set", name, BUNDLED)
    elif not (isinstance(name, str) and BUNDLED[name].generate):
        yield from ((("data", key), "applies only to generated data") for key in ("samples", "noise") if key in data)
    if file is None:
        yield from ((("data", key), "applies only to a data file") for key in ("target", "decimal") if key in data)
    elif isinstance(file, str):
        if "target" not in data:
            yield ("data", "target"), "is missing: name the column to predict (--target)"
        try:
            check_readable(Path(file), "bytes in a data file")
        except InputError as error:
            yield ("data", "file"), str(error)


def check_data_file(data: tables.DataTable) -> None:
    if data.file:
        check_target(Path(data.file), data.target or "")
