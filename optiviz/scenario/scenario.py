"""A checked scenario, and the way to make an edited copy of one."""

import copy
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from optiviz.arrays import Window
from optiviz.errors import InputError, unknown
from optiviz.problems.surface.function import Surface, surface_for
from optiviz.scenario.checks.content import check_no_new_idle_settings, checked
from optiviz.scenario.checks.sizes import check_sizes
from optiviz.scenario.code import Attached, Code
from optiviz.scenario.file_text import FileText
from optiviz.scenario.raw import Raw
from optiviz.scenario.runs import NETWORK_ONLY, OPTIONS, budget_of, resolve_run, run_names, unit_of
from optiviz.scenario.surface import formula_of, start_of, view_of
from optiviz.scenario.tables import NoteTable

DEFAULT_RUNS: list[Raw] = [
    {"optimizer": "sgd", "lr": 0.01},
    {"optimizer": "momentum"},
    {"optimizer": "adam", "lr": 0.01},
]


class Scenario:
    """Immutable. `raw` is the content as a file would hold it, and `table` the same once checked."""

    def __init__(
        self, raw: Raw, name: str = "custom", path: Path | None = None, file_text: FileText | None = None
    ) -> None:
        file_text = file_text or FileText()
        self.raw: Raw = raw if raw.get("run") else raw | {"run": copy.deepcopy(DEFAULT_RUNS)}
        self.name = name
        self.path = path
        table = checked(self.raw, str(path or ""), file_text.text)
        self.table = table
        has_written_runs = bool(file_text.text and raw.get("run"))
        origins = tuple(index if has_written_runs else None for index in range(len(table.run)))
        self.file_text = replace(file_text, run_origins=origins)
        self.is_network = table.data is not None
        self.unit = unit_of(table)
        self.budget = budget_of(table)
        self.runs = [resolve_run(run, table) for run in table.run]
        self.names = run_names(table.run, self.runs)
        self.formula = formula_of(table.surface) if table.surface else ""
        self.start = start_of(table.surface) if table.surface else ()
        check_sizes(table, self.budget)

    @property
    def title(self) -> str:
        table = self.table
        if table.title:
            return table.title
        if table.data:
            return table.data.name or Path(table.data.file or "arrays").name
        if table.surface and table.surface.name:
            return table.surface.name
        return " ".join(self.formula.split())

    @property
    def notes(self) -> list[NoteTable]:
        """Those to show. An edit may have made a bundled lesson's untrue; a user's own are theirs to judge."""
        if self.file_text.is_lesson and not self.table.order:
            return []
        return sorted(self.table.note, key=lambda note: note.at)

    @property
    def options(self) -> list[str]:
        """The numbers that any run of this problem may set, beside its optimizer's own."""
        return [name for name in OPTIONS if self.is_network or name not in NETWORK_ONLY]

    @property
    def log_loss(self) -> bool | None:
        """None if the losses are to decide."""
        return self.table.loss_axis == "log" if self.table.loss_axis else None

    @property
    def surface(self) -> Surface:
        return surface_for(self.formula, len(self.start))

    @cached_property
    def view(self) -> Window:
        assert self.table.surface is not None
        return view_of(self.table.surface)

    @property
    def python(self) -> list[Code | Attached]:
        """Everything from outside that a file cannot hold."""
        arrays = self.table.data.arrays if self.table.data else None
        optimizers = [run.optimizer for run in self.runs]
        parts = [self.table.network.model, arrays, *optimizers]
        return [part for part in parts if isinstance(part, Code | Attached)]

    def run_index(self, name: str | None) -> int:
        """The run with this name; or else the one with this optimizer, or this number. None means the first."""
        if name is None:
            return 0
        if name in self.names:
            return self.names.index(name)
        wanted = name.strip().casefold()
        labels = [run.label for run in self.runs]
        numbers = [str(index + 1) for index in range(len(self.runs))]
        for spellings in (self.names, labels, numbers):
            matches = [index for index, spelling in enumerate(spellings) if spelling.casefold() == wanted]
            if len(matches) > 1:
                listed = ", ".join(f"'{self.names[index]}'" for index in matches)
                raise InputError(f"'{name}' fits several runs: {listed}")
            if matches:
                return matches[0]
        raise InputError(unknown("run", name, self.names))

    def with_only(self, index: int) -> "Scenario":
        """One run of the scenario, with one seed."""
        return self.edited(lambda raw: raw.update(run=[raw["run"][index]], seeds=1))

    def edited(self, edit: Callable[[Raw], object]) -> "Scenario":
        """A new scenario, after `edit` has changed a copy of the content in place."""
        raw = copy.deepcopy(self.raw)
        runs_before = list(raw["run"])
        edit(raw)
        edited = Scenario(raw, self.name)
        if "format" in raw:
            check_no_new_idle_settings(self.table, edited.table)
        edited.path = self.path
        edited.file_text = self.file_text.after_edit(runs_before, edited.raw["run"])
        return edited
