"""Fetches and prepares the data that a [data] table names."""

from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from optiviz.problems.data.datasets import Dataset, Table, bundled_table, prepare
from optiviz.scenario.checks.data import sheet_in
from optiviz.scenario.tables import DataTable


def _fetch(data: DataTable) -> Table:
    if data.file:
        from optiviz.problems.data.table_file import read_table

        return read_table(Path(data.file), data.target or "", data.decimal, data.drop, data.keep)
    sheet = sheet_in(data.arrays)
    if sheet:
        from optiviz.problems.data.tables.encoding import encode

        return encode(replace(sheet, decimal=data.decimal), data.target or sheet.target, data.drop, data.keep)
    if data.arrays:
        return Table(*data.arrays.resolve())
    return bundled_table(data.name or "", data.samples, data.noise, data.seed)


@lru_cache(maxsize=2)
def prepared_data(data: DataTable, version: int, dtype: str) -> Dataset:
    """`version` only keeps a changed file out of the cache."""
    table = _fetch(data)
    if data.task:
        table.has_classes = data.task == "classification"
    return prepare(table, data.validation, data.stratify, data.standardise, data.seed, dtype)
