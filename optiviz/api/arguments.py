"""Turns the Python API's arguments into plain values, or refuses them with an InputError. None stays None."""

import inspect
import os
from collections.abc import Callable, Iterable, Mapping
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from optiviz.errors import InputError, naming, unknown
from optiviz.formula.typed import read_number, read_numbers
from optiviz.problems.data.given import given_data, is_torch
from optiviz.scenario.code import Attached, Code
from optiviz.scenario.raw import Raw
from optiviz.scenario.run_text import read_optimizer
from optiviz.scenario.scenario import Scenario
from optiviz.text import counted

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")


def takes_known_arguments(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    signature = inspect.signature(function)
    takes_any_name = any(part.kind is part.VAR_KEYWORD for part in signature.parameters.values())

    @wraps(function)
    def checked(*args: Parameters.args, **kwargs: Parameters.kwargs) -> Result:
        with naming(function.__name__):
            for name in kwargs:
                if name not in signature.parameters and not takes_any_name:
                    raise InputError(unknown("argument", name, signature.parameters))
            try:
                signature.bind(*args, **kwargs)
            except TypeError as error:
                raise InputError(str(error)) from None
        return function(*args, **kwargs)

    return checked


def _refusal(name: str, wanted: str, value: Any) -> InputError:
    shown = repr(value) if isinstance(value, str | int | float) else f"a {type(value).__name__}"
    return InputError(f"{name} must be {wanted}, not {shown}")


def _plain(value: Any) -> Any:
    """Python's own numbers and lists in place of NumPy's, pandas' and torch's, at any depth."""
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | range):
        items = [_plain(item) for item in value]
        return tuple(items) if isinstance(value, tuple) else items
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    is_array = hasattr(value, "tolist") and not isinstance(value, type)
    return value.tolist() if is_array else value


def _attach(value: Any) -> Attached:
    return Attached(value, getattr(value, "__name__", type(value).__name__))


def given(name: str, value: Result | None) -> Result:
    if value is None:
        raise InputError(f"{name} cannot be None")
    return value


def text(name: str, value: Any) -> str | None:
    if not isinstance(value, str | None):
        raise _refusal(name, "a string", value)
    return value


def flag(name: str, value: Any) -> bool:
    if not isinstance(_plain(value), int | None):
        raise _refusal(name, "True or False", value)
    return bool(value)


def number(name: str, value: Any) -> int | float | None:
    value = _plain(value)
    if isinstance(value, str):
        with naming(name):
            return read_number(value)
    if isinstance(value, bool) or not isinstance(value, int | float | None):
        raise _refusal(name, "a number", value)
    return value


def whole(name: str, value: Any) -> int | None:
    value = number(name, value)
    if isinstance(value, float) and not value.is_integer():
        raise _refusal(name, "a whole number", value)
    return None if value is None else int(value)


def within(name: str, value: Any, most: int) -> int:
    found = given(name, whole(name, value))
    if not 0 <= found <= most:
        raise _refusal(name, f"from 0 to {most}", found)
    return found


def numbers(name: str, value: Any) -> list[Any] | None:
    """From one number, from lists or arrays of them, or from text as on the command line."""
    value = _plain(value)
    if isinstance(value, str):
        with naming(name):
            return read_numbers(value)
    if isinstance(value, list | tuple):
        found = []
        for item in value:
            found += given(f"a number in {name}", numbers(name, item))
        return found
    return None if value is None else [number(name, value)]


def path(name: str, value: Any, wanted: str = "a path") -> str:
    spelled = _plain(value)
    if not isinstance(spelled, str) or "\0" in spelled:
        raise _refusal(name, wanted, value)
    return spelled


def column(name: str, value: Any) -> str | None:
    value = _plain(value)
    if isinstance(value, bool) or not isinstance(value, str | int | None):
        raise _refusal(name, "a column's name or number", value)
    return None if value is None else str(value)


def columns(name: str, value: Any) -> str | list[str] | None:
    if isinstance(value, str | None):
        return value
    value = _plain(value)
    items = value if isinstance(value, Iterable) else [value]
    return [given(name, column(name, item)) for item in items]


def data(value: Any, has_target: bool) -> str | Attached | None:
    if isinstance(value, str | os.PathLike):
        return path("data", value)
    return None if value is None else Attached(given_data(value, has_target), "arrays")


def model(value: Any) -> str | Attached | None:
    if isinstance(value, str | None):
        return value
    if not callable(value):
        raise _refusal("model", "an nn.Module, a function that returns one, or 'FILE.py:name'", value)
    return _attach(value)


def _optimizer(which: Any) -> str | Code | Attached:
    if isinstance(which, Code | Attached):
        return which
    if isinstance(which, str):
        return read_optimizer(which)
    if hasattr(which, "param_groups") and not isinstance(which, type):
        name = type(which).__name__
        raise InputError(
            f"this {name} is tied to parameters of its own, and each run makes new ones; "
            f"pass the class and its settings, as in optiviz.optimizer({name}, lr=0.01)"
        )
    if not callable(which) or is_torch(which, "nn.Module"):
        raise _refusal("an optimizer", "a name, a class, or a function that takes the parameters", which)
    if isinstance(which, type) and which.__module__.startswith("torch.optim."):
        return f"torch.optim.{which.__name__}"
    return _attach(which)


def run_table(which: Any, settings: Mapping[str, Any]) -> Raw:
    return {"optimizer": _optimizer(which)} | _plain(settings)


def _run(value: Any) -> str | Raw:
    if isinstance(value, str):
        return value
    if not isinstance(value, Mapping):
        return run_table(value, {})
    if "optimizer" not in value:
        raise InputError('a run that is a dict needs the key "optimizer"; optiviz.optimizer makes one')
    settings = dict(value)
    which = settings.pop("optimizer")
    return run_table(which, settings)


def _as_several(value: Any) -> Iterable[Any]:
    """The runs in a list or an array of them, or else the one run."""
    if isinstance(value, str | Mapping) or callable(value):
        return [value]
    several = _plain(value) if hasattr(value, "tolist") else value
    return several if isinstance(several, Iterable) else [value]


def runs(value: Any) -> list[str | Raw] | None:
    if value is None:
        return None
    return [_run(run) for run in _as_several(value)] or None


def content(value: Mapping[str, Any]) -> Raw:
    """A copy of a dict with a scenario file's content."""
    return _plain(value)


def run_index(scenario: Scenario, run: Any) -> int:
    """From a run's name, or its position. None is the first."""
    run = _plain(run)
    if isinstance(run, str | None):
        return scenario.run_index(run)
    if not isinstance(run, int):
        raise _refusal("a run", "a name or a position", run)
    count = len(scenario.runs)
    if not -count <= run < count:
        raise InputError(f"there is no run {run}: positions count from 0, and there are {counted(count, 'run')}")
    return run % count
