"""Reads a column as words, each of which is a category."""

from collections import Counter
from collections.abc import Iterable

import numpy as np

from optiviz.problems.data.tables.categories import find_categories
from optiviz.problems.data.tables.column import Column
from optiviz.problems.data.tables.distinct_cells import DistinctCells
from optiviz.problems.data.tables.spelling import MISSING


def _is_na_a_code(texts: Iterable[str]) -> bool:
    """NA is North America among EU and AS, and missing among yes and no."""
    others = set(texts) - MISSING
    is_as_long_as_another = any(len(text) == len("NA") for text in others)
    return all(map(str.isupper, others)) and is_as_long_as_another and "YES" not in others


def as_words(cells: DistinctCells, doubt: str = "") -> Column:
    missing = MISSING - {"NA"} if _is_na_a_code(cells.texts) else MISSING
    counts: Counter[str] = Counter()
    for text, count in zip(cells.texts, cells.counts.tolist()):
        if text not in missing:
            counts[text] += count
    categories = find_categories(counts)
    values = np.array([categories.keys.get(text, "") for text in cells.texts], object)
    return Column(cells.by_row(values), categories.heading, doubt, examples=categories.examples)
