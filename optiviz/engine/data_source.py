"""Fetches and prepares the data that a [data] table names."""

from functools import lru_cache
from pathlib import Path

from optiviz.problems.datasets import Dataset, Table, bundled_table, prepare
from optiviz.scenario.tables import DataTable


@lru_cache(maxsize=2)
def prepared_data(data: DataTable, version: int, dtype: str) -> Dataset:
    if data.arrays:
        table = Table(*data.arrays.resolve())
    elif data.file:
        from optiviz.problems.table_file import read_table

        table = read_table(Path(data.file), data.target or "", data.decimal)
    else:
        table = bundled_table(data.name or "", data.samples, data.noise, data.seed)
    if data.task:
        table.has_classes = data.task == "classification"
    return prepare(table, data.validation, data.stratify, data.standardise, data.seed, dtype)
