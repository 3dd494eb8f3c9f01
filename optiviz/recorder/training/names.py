"""Finds the names that a script's parameters have in its models, and its optimizers, among the live objects."""

from __future__ import annotations

import gc
import sys
import weakref
from collections.abc import Sequence
from itertools import chain, compress, starmap
from typing import Any, NamedTuple

import torch

_WRAPPERS = {"_orig_mod", "_fsdp_wrapped_module", "_checkpoint_wrapped_module", "_forward_module"}
_PARALLEL_WRAPPER = "module."


class Naming(NamedTuple):
    names: dict[int, str]  # by the parameter's id, in the model's order
    model: str
    holders: Sequence[weakref.ref[torch.nn.Module]] = ()  # the outermost modules


def _with_subclasses(kind: type) -> set[type]:
    return {kind}.union(*map(_with_subclasses, type.__subclasses__(kind)))


def live(kind: type) -> list[Any]:
    """By exact types, since `isinstance` would wake every lazy proxy in the process.

    It is all one call into C, so that no other thread runs while this holds objects that it is still building.
    """
    kinds = _with_subclasses(kind)
    everything: list[Any] = []
    fill = map(everything.extend, starmap(gc.get_objects, [()]))
    found = compress(everything, map(kinds.__contains__, map(type, everything)))
    empty = starmap(everything.clear, [()])  # it holds itself, and would keep all the rest alive
    return list(chain(filter(None, fill), found, filter(None, empty)))


def outermost_modules() -> list[torch.nn.Module]:
    modules = [module for module in live(torch.nn.Module) if "_modules" in vars(module)]
    children = {id(child) for module in modules for child in module._modules.values()}
    return [module for module in modules if id(module) not in children]


def plain_name(name: str) -> str:
    return ".".join(part for part in name.split(".") if part not in _WRAPPERS)


def _names_in(model: torch.nn.Module, wanted: set[int]) -> dict[int, str]:
    names = {}
    for name, parameter in torch.nn.Module.named_parameters(model):
        if id(parameter) in wanted:
            names[id(parameter)] = plain_name(name)
    if all(name.startswith(_PARALLEL_WRAPPER) for name in names.values()):
        return {key: name.removeprefix(_PARALLEL_WRAPPER) for key, name in names.items()}
    return names


def _variables() -> dict[int, str]:
    """The script's global names, by the id of what they hold."""
    return {id(value): name for name, value in reversed(vars(sys.modules["__main__"]).items()) if name[:1] != "_"}


def _models_holding(wanted: set[int], variables: dict[int, str]) -> list[Naming]:
    """As few as hold them all. A compiler's graphs share parameters with the real model, and come last."""

    def remoteness(model: torch.nn.Module) -> tuple[bool, int]:
        return isinstance(model, torch.fx.GraphModule), -len(held[id(model)])

    models = outermost_modules()
    held = {id(model): _names_in(model, wanted) for model in models}
    namings = []
    left = set(wanted)
    for model in sorted(models, key=remoteness):
        names = {key: name for key, name in held[id(model)].items() if key in left}
        if names:
            namings.append(Naming(names, variables.get(id(model), type(model).__name__), [weakref.ref(model)]))
            left -= names.keys()
    return namings


def name_parameters(parameters: Sequence[torch.Tensor]) -> Naming:
    """It takes tens of milliseconds. Parameters of several models get their model's name in front."""
    variables = _variables()
    models = _models_holding(set(map(id, parameters)), variables)
    found = {}
    for model in models:
        prefix = f"{model.model}." if len(models) > 1 else ""
        found.update({key: prefix + name for key, name in model.names.items()})
    for place, parameter in enumerate(parameters, 1):
        found.setdefault(id(parameter), variables.get(id(parameter), f"tensor {place}"))
    holders = [holder for model in models for holder in model.holders]
    return Naming(_made_unique(found), _name_of_whole(models[0]) if len(models) == 1 else "", holders)


def _name_of_whole(model: Naming) -> str:
    """The submodule that holds all the parameters, such as a GAN's generator, or else the model."""
    first_parts = {name.partition(".")[0] for name in model.names.values()}
    is_in_one_part = len(first_parts) == 1 and all("." in name for name in model.names.values())
    return first_parts.pop() if is_in_one_part else model.model


def _made_unique(names: dict[int, str]) -> dict[int, str]:
    counts: dict[str, int] = {}
    unique = {}
    for key, name in names.items():
        counts[name] = counts.get(name, 0) + 1
        unique[key] = name if counts[name] == 1 else f"{name} #{counts[name]}"
    return unique
