"""Reads the trainer_state.json of Hugging Face's Trainer, which is written whole every time."""

import json
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np

from optiviz.errors import InputError, naming
from optiviz.files import read_text
from optiviz.sources.feed import is_live
from optiviz.sources.logs.reader import Reader
from optiviz.sources.logs.tail import BYTES_LIMIT, Stamp, stamp_of
from optiviz.sources.logs.track import Points, Track

_SETTINGS = ("train_batch_size", "num_train_epochs", "max_steps", "logging_steps", "eval_steps", "save_steps")
_LATEST_FILES = 3  # the final state, the newest checkpoint's, and the one before in case that is half written

State = dict[str, Any]


class _NotJson(InputError):
    """It may be half written."""


def _state_in(path: Path) -> State:
    try:
        content = json.loads(read_text(path, BYTES_LIMIT))
    except json.JSONDecodeError as error:
        raise _NotJson(f"{path}: line {error.lineno}, column {error.colno} is not JSON: {error.msg}") from None
    except InputError:
        raise
    except (RecursionError, ValueError):
        raise InputError(f"{path} is nested too deeply, or has too long a number") from None
    state = {"log_history": content} if isinstance(content, list) else content
    if not isinstance(state, dict) or not isinstance(state.get("log_history"), list):
        raise InputError(f"{path} has no 'log_history' list, as a Trainer's trainer_state.json has")
    return state


def _number(value: object) -> float | None:
    """Some writers put numbers in quotes, since JSON has no NaN."""
    if isinstance(value, bool) or not isinstance(value, int | float | str):
        return None
    try:
        return float(value)
    except (ValueError, OverflowError):
        return None


def _step_of(entry: object, place: int) -> float:
    step = _number(entry.get("step")) if isinstance(entry, dict) else None
    if step is None or not step.is_integer():
        raise InputError(f"entry {place + 1} of the log has no whole number as its 'step'")
    return step


class TrainerStateReader(Reader):
    def __init__(self) -> None:
        super().__init__()
        self._stamps: dict[Path, Stamp] = {}
        self._is_waiting = False

    def read(self, paths: list[Path]) -> bool:
        stamps = {path: stamp for path in paths[-_LATEST_FILES:] if (stamp := stamp_of(path))}
        has_waited_enough = self._is_waiting and not is_live(self.changed_at)
        if not stamps or (stamps == self._stamps and not has_waited_enough):
            return False
        self._stamps = stamps
        self.changed_at = max(stamp.changed_at for stamp in stamps.values())
        states, errors = self._states()
        self._is_waiting = bool(errors) and not states and is_live(self.changed_at)
        if states:
            latest = max(reversed(states), key=lambda path: _number(states[path].get("global_step")) or 0)
            with naming(latest):
                self._take(states[latest])
        elif errors and not self._is_waiting:
            raise errors[-1]
        if errors:
            self.remarks["not JSON"] = f"passed over until it is whole: {errors[-1]}"
        return True

    def _states(self) -> tuple[dict[Path, State], list[_NotJson]]:
        states = {}
        errors = []
        for path in self._stamps:
            try:
                states[path] = _state_in(path)
            except _NotJson as error:
                errors.append(error)
            except InputError:
                if path.exists():  # the Trainer deletes old checkpoints
                    raise
        return states, errors

    def _take(self, state: State) -> None:
        entries = state["log_history"]
        self.remarks.clear()
        steps = self.checked_steps(np.array([_step_of(entry, place) for place, entry in enumerate(entries)]))
        figures: defaultdict[str, dict[int, float]] = defaultdict(dict)
        for place, entry in enumerate(entries):
            for name, logged in entry.items():
                value = _number(logged)
                if value is not None:
                    figures[name][place] = value
                elif logged is not None:
                    self.leave_out(name)
        figures.pop("step", None)
        track = Track()
        for name, values in figures.items():
            places = np.array(list(values))
            track.add(name, Points(places, steps[places], np.array(list(values.values()))))
        self.tracks[""] = track
        self.settings = {name: state[name] for name in _SETTINGS if isinstance(state.get(name), int | float)}
