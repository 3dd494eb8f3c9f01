"""A column once it has been read, and its place for messages."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from optiviz.arrays import Array
from optiviz.errors import InputError
from optiviz.text import one_line

FEW_VALUES = 20  # a column of codes with no more than these is a category
_LONGEST_CELL_SHOWN = 60


@dataclass(frozen=True)
class Column:
    values: Array  # floats with NaN for empty cells, or else keys of words with "" for them
    reading: str = ""  # how the cells were read, if that needs saying
    doubt: str = ""  # why it should not be an input, if its cells show that
    is_time: bool = False
    examples: str = ""  # of the spellings that the reading is about

    @property
    def has_words(self) -> bool:
        return bool(self.values.dtype == object)

    def named(self, label: str) -> str:
        return f"{label} ({self.examples})" if self.examples else label

    @property
    def is_empty(self) -> Array:
        return self.values == "" if self.has_words else np.isnan(self.values)


@dataclass(frozen=True)
class Place:
    """Where a column is, for messages."""

    label: str
    row_noun: str
    advice: str

    def error(self, series: Any, is_bad: Array, problem: str) -> InputError:
        first = int(is_bad.argmax())
        cell = one_line(str(series.iloc[first]))[:_LONGEST_CELL_SHOWN]
        column = self.label if self.label.startswith("column ") else f"column '{self.label}'"
        return InputError(f"{self.row_noun} {series.index[first]}, {column}: '{cell}' {problem}; {self.advice}")
