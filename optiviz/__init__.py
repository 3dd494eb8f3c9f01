"""A debugger for optimizers. The names here are the Python API; they load on first use."""

from typing import TYPE_CHECKING, Any

from optiviz.errors import InputError

if TYPE_CHECKING:
    from optiviz.api.functions import (
        Results,
        RunResult,
        Scenario,
        build,
        explain,
        optimizer,
        play,
        run,
        save,
        sweep,
        tune,
    )

__all__ = [
    "InputError", "Results", "RunResult", "Scenario",
    "build", "explain", "optimizer", "play", "run", "save", "sweep", "tune",
]  # fmt: skip


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'optiviz' has no attribute '{name}'")
    from importlib import import_module

    return getattr(import_module("optiviz.api.functions"), name)
