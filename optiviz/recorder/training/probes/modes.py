"""Dropout and batch norm that are trained in eval mode, other than on purpose."""

from __future__ import annotations

from collections.abc import Iterator, Sequence, Set

from torch import nn

from ..names import plain_name


def _owns_any(module: nn.Module, trained: Set[int], recurse: bool) -> bool:
    return any(id(parameter) in trained for parameter in nn.Module.parameters(module, recurse))


def trained_modules(models: Sequence[nn.Module], trained: Set[int]) -> Iterator[nn.Module]:
    """`trained` has the ids of the parameters that have gradients."""
    return (module for model in models for module in model.modules() if _owns_any(module, trained, recurse=False))


def _drops_out(module: nn.Module) -> bool:
    """Attention and recurrent layers have the rate as an attribute."""
    rate = module.p if isinstance(module, nn.modules.dropout._DropoutNd) else vars(module).get("dropout")
    return isinstance(rate, float) and rate > 0


def _surroundings(model: nn.Module, name: str) -> nn.Module:
    """The smallest module that holds this one and has parameters."""
    module = model.get_submodule(name)
    while name and next(nn.Module.parameters(module), None) is None:
        name, _, _ = name.rpartition(".")
        module = model.get_submodule(name)
    return module


def left_in_eval(models: Sequence[nn.Module], trained: Set[int]) -> Iterator[tuple[str, str]]:
    """Names and classes. Batch norm is often frozen by itself, so it counts only if all that is trained is in eval."""
    is_all_in_eval = not any(module.training for module in trained_modules(models, trained))
    for model in models:
        for name, module in model.named_modules():
            if module.training:
                continue
            if isinstance(module, nn.modules.batchnorm._BatchNorm):
                counts = is_all_in_eval and module.track_running_stats
            else:
                counts = _drops_out(module)
            around = _surroundings(model, name) if counts else None
            if around is not None and not around.training and _owns_any(around, trained, recurse=True):
                yield plain_name(name), type(module).__name__
