"""Sorts rows by the run, and the part of it, that their labels name."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from optiviz.arrays import Array
from optiviz.sources.logs.delimited.cells import Block
from optiviz.sources.logs.delimited.columns import Columns
from optiviz.text import one_line

_ESCAPED_FORMULAS = ("'=", "'+", "'-", "'@")


class Label(NamedTuple):
    run: str = ""
    part: str = ""


class Labels(NamedTuple):
    distinct: list[Label]
    of_rows: Array  # indices into those


def _label(run: str, seed: str, part: str) -> Label:
    name = run.removeprefix("'") if run.startswith(_ESCAPED_FORMULAS) else run
    words = [name, f"seed {seed}" if seed else ""]
    return Label(", ".join(filter(None, words)), part)


def labels_in(block: Block, columns: Columns) -> Labels:
    count = len(block.lines)
    positions = (columns.run, columns.seed, columns.part)
    if all(position is None for position in positions):
        return Labels([Label()], np.zeros(count, np.int64))
    cells: list[Sequence[str]] = [[""] * count if at is None else block.columns[at] for at in positions]
    keys = list(zip(*cells))
    label_of_key = {key: _label(*map(one_line, key)) for key in dict.fromkeys(keys)}
    indices = {label: index for index, label in enumerate(dict.fromkeys(label_of_key.values()))}
    index_of_key = {key: indices[label] for key, label in label_of_key.items()}
    return Labels(list(indices), np.fromiter(map(index_of_key.get, keys), np.int64, count))
