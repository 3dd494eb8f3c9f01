"""Saves and restores the state of a run on torch, with the global generators."""

from typing import Any, NamedTuple

from optiviz.engine.stepper import Snapshot
from optiviz.optimizers.torch.copying import bytes_in, exact_copy
from optiviz.optimizers.torch.side_effects import GlobalRandomness

_BYTES_OF_PYTHON_OBJECTS = 40_000


class _Content(NamedTuple):
    state: Any
    generators: Any


def checkpoint(state: Any) -> Snapshot | None:
    try:
        copied = exact_copy(state)
    except Exception:  # users' objects may hold files, locks or generators
        return None
    return Snapshot(_Content(copied, GlobalRandomness.read()), _BYTES_OF_PYTHON_OBJECTS + bytes_in(copied))


def restored(snapshot: Snapshot, randomness: GlobalRandomness) -> Any:
    """A fresh copy of the state, so that the snapshot can be used again. Sets the run's generators back too."""
    randomness.states = snapshot.content.generators
    return exact_copy(snapshot.content.state)
