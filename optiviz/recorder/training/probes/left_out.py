"""Parameters that are given gradients, and that nothing updates."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import torch

from ..fetcher import Fetcher
from ..names import live, name_parameters
from ..norms import fetch_norms

_LOOKS_UNCHANGED = 3  # the script may update them by hand


def _in_eval_mode(parameters: Sequence[torch.Tensor]) -> set[int]:
    """The ids of those whose module is."""
    wanted = set(map(id, parameters))
    idle = (vars(module) for module in live(torch.nn.Module) if vars(module).get("training") is False)
    return wanted & {id(each) for attributes in idle for each in attributes.get("_parameters", {}).values()}


class LeftOut:
    def __init__(self, fetcher: Fetcher, report: Callable[[int, list[str]], None]) -> None:
        """`report` is given the step since which they have not changed, and their names."""
        self._fetcher = fetcher
        self._report = report
        self._is_settled = False
        self._since = 0
        self._names: dict[int, str] = {}
        self._first_norms: dict[int, float] = {}
        self._looks = 0

    def look(
        self, step: int, unheld: Sequence[torch.Tensor], held: Sequence[torch.Tensor], trains_in_eval: bool
    ) -> None:
        """A model that is put in eval mode beside one that is not, such as a teacher, is meant to stay as it is."""
        if self._is_settled or not unheld:
            return
        if not self._since:
            self._since = step
            excused = set() if trains_in_eval else _in_eval_mode(unheld)
            names = name_parameters([*held, *unheld]).names  # together, so that two models' names differ
            wanted = set(map(id, unheld)) - excused
            self._names = {key: name for key, name in names.items() if key in wanted}
        suspects = [parameter for parameter in unheld if id(parameter) in self._names]
        norms = fetch_norms(self._fetcher, [parameter.detach() for parameter in suspects])
        self._fetcher.then(self._compare, list(map(id, suspects)), norms)

    def _compare(self, keys: list[int], norms: list[float]) -> None:
        unchanged = {key for key, norm in zip(keys, norms) if self._first_norms.setdefault(key, norm) == norm}
        self._names = {key: name for key, name in self._names.items() if key in unchanged}
        self._looks += 1
        if self._names and self._looks == _LOOKS_UNCHANGED:
            self._report(self._since, list(self._names.values()))
        self._is_settled = not self._names or self._looks >= _LOOKS_UNCHANGED
