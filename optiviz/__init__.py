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
    from optiviz.api.reading import diagnose, read
    from optiviz.api.recording import recording
    from optiviz.recorder.recorder import log

__all__ = [
    "InputError", "Results", "RunResult", "Scenario",
    "build", "diagnose", "explain", "log", "optimizer", "play", "read", "recording", "run", "save", "sweep", "tune",
]  # fmt: skip
# A training script that uses these must not have to wait for the rest.
_HOMES = {"log": "recorder.recorder", "recording": "api.recording", "read": "api.reading", "diagnose": "api.reading"}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'optiviz' has no attribute '{name}'")
    from importlib import import_module

    globals()[name] = getattr(import_module(f"optiviz.{_HOMES.get(name, 'api.functions')}"), name)
    return globals()[name]
