"""What each column of a log is for."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from optiviz.errors import InputError
from optiviz.problems.data.tables.header import Top
from optiviz.problems.data.tables.layout import Layout, find_layout
from optiviz.problems.data.tables.shape import Cells
from optiviz.sources.logs.names import distinct, listed
from optiviz.sources.roles import role_of

_EPOCH = r"epochs?"
# The best first. Each may follow a section, as in trainer/global_step.
_STEP_NAMES = (
    r"global[ _-]?steps?",
    r"step",
    r"_step|steps|(train|training|total|num|optimizer)[ _-]?steps?|step[ _-]?(num|number|no|id)",
    r"(training[ _-])?iter(ation)?s?|itr|it|(num[ _-])?updates?|(total[ _-])?time[ _-]?steps?",
    _EPOCH,
    r"batch([ _-]?idx)?",
)
_RUN = r"run([ _-]?(name|id))?"
_SEED = r"seed"
_TAG = r"tag|metric|name|key"
_PHASE = r"phase|split|stage|mode"
_VALUE = "value"
_WANDB_SEPARATOR = " - "
_TAG_IN_FILE_NAME = re.compile(r"run[-_].*[-_]tag[-_](?P<tag>.+)")


class FigureColumn(NamedTuple):
    position: int
    name: str
    run: str = ""


class Columns(NamedTuple):
    step: FigureColumn
    counts_epochs: bool
    run: int | None
    seed: int | None
    part: int | None  # its cells say which figures a row's numbers belong to
    figures: list[FigureColumn]


def _named(pattern: str, names: list[str]) -> int | None:
    """A name with no section is preferred. NumPy writes a header as a comment."""
    for section in ("", r"\w+/"):
        for index, name in enumerate(names):
            if re.fullmatch(rf"[#\ufeff ]*{section}(?:{pattern})", name, re.IGNORECASE):
                return index
    return None


def _step_column(names: list[str]) -> int | None:
    return next((index for pattern in _STEP_NAMES if (index := _named(pattern, names)) is not None), None)


def layout_of(head: str) -> Layout:
    """A word that may name the step column helps to tell the header from a title."""
    words = re.findall(r"[\w/]+", head)
    likely_step = _step_column(words)
    layout = find_layout(head, "" if likely_step is None else words[likely_step])
    header = layout.top.header
    if _step_column(header.names) is None:
        found = f"among {listed(filter(None, header.names))}" if header.is_present else "as there is no header"
        raise InputError(
            f"no step column (step, global_step, iteration or epoch) {found}; "
            "to train on a table, give it with --data and --target"
        )
    return layout


def _as_wandb_names_them(figures: list[FigureColumn]) -> list[FigureColumn]:
    """A chart's download has columns such as 'bright-sun-3 - loss'."""
    parted = [(figure.position, *figure.name.rpartition(_WANDB_SEPARATOR)) for figure in figures]
    return [FigureColumn(index, name, run) for index, run, _, name in parted]


def _tag_of_download(path: Path) -> str | None:
    """TensorBoard's download calls its figure Value, and may have the tag in the file's name."""
    if found := _TAG_IN_FILE_NAME.fullmatch(path.stem):
        return found["tag"]
    return path.stem if role_of(path.stem) else None


def _part_column(names: list[str], sample: Sequence[Cells]) -> int | None:
    """A column of tags beside one of values, or a column of words such as train and val."""
    tag = _named(_TAG, names)
    if tag is not None and _named(_VALUE, names) is not None:
        return tag
    phase = _named(_PHASE, names)
    if phase is None:
        return None
    cells = {row[phase] for row in sample if phase < len(row) and row[phase]}
    return phase if not cells or any(role_of(f"{cell}/loss") for cell in cells) else None


def columns_of(top: Top, path: Path) -> Columns:
    header = top.header
    names = [header.label(index) for index in range(header.width)]
    step = _step_column(names)
    assert step is not None  # layout_of has seen to it
    run = _named(_RUN, names)
    seed = _named(_SEED, names)
    part = _part_column(names, top.sample)
    if part is None and (tag := _tag_of_download(path)):
        names = [tag if name.casefold() == _VALUE else name for name in names]
    names = distinct(names)
    figures = [FigureColumn(index, name) for index, name in enumerate(names) if index not in (step, run, seed, part)]
    if all(_WANDB_SEPARATOR in figure.name for figure in figures if header.names[figure.position]):
        figures = _as_wandb_names_them(figures)
    counts_epochs = _named(_EPOCH, [names[step]]) is not None
    return Columns(FigureColumn(step, names[step]), counts_epochs, run, seed, part, figures)


def figure_name(column: FigureColumn, part: str) -> str:
    if not part:
        return column.name
    return part if column.name.casefold() == _VALUE else f"{part}/{column.name}"
