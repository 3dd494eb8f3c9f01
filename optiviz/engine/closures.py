"""Calls an optimizer's `step` as its own loop would."""

import inspect
import traceback
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Literal

import torch
from torch.overrides import TorchFunctionMode

from optiviz.optimizers.torch_state import GlobalRandomness

Evaluate = Callable[[], torch.Tensor]
# The loops that people write. Which of the last two an optimizer needs shows in its first update.
Loop = Literal["backward, step()", "backward, step(loss)", "backward, step(closure)", "step(closure)"]
_READS_NO_VALUES = {
    "__get__",
    "__set__",
    "detach",
    "detach_",
    "requires_grad_",
    "zero_",
    "_foreach_zero_",
    "zeros_like",
}
_NO_GRAPH = ("does not require grad", "backward through the graph a second time", "doesn't require grad")


class StartOver(BaseException):
    """The first update computed a gradient that the optimizer's own loop would not have."""


def _tensors_in(values: Sequence[Any]) -> Iterator[torch.Tensor]:
    for value in values:
        if isinstance(value, torch.Tensor):
            yield value
        elif isinstance(value, list | tuple):
            yield from _tensors_in(value)


def _address(tensor: torch.Tensor) -> int:
    return (tensor._values() if tensor.is_sparse else tensor).data_ptr()


class _GradientUse(TorchFunctionMode):
    """Notices the first torch function that reads one of these gradients."""

    def __init__(self, params: Sequence[torch.Tensor]) -> None:
        super().__init__()
        self.addresses = {_address(weights.grad) for weights in params if weights.grad is not None}
        self.is_seen = False

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        if self.addresses and not self.is_seen and getattr(func, "__name__", "") not in _READS_NO_VALUES:
            self.is_seen = any(_address(t) in self.addresses for t in _tensors_in([*args, *kwargs.values()]))
        return func(*args, **kwargs)


def _fingerprint(params: Sequence[torch.Tensor]) -> list[bytes | None]:
    tensors = [*params, *(weights.grad for weights in params)]
    values = [None if tensor is None else tensor.detach().to_dense().numpy().tobytes() for tensor in tensors]
    return [*values, GlobalRandomness.fingerprint()]


class StepCaller:
    def __init__(self, optimizer: Any, is_rule: bool) -> None:
        self.loop: Loop | None = None
        self.keyword = ""  # under which `step` takes its argument, unless that is its first
        # A scheduler's patch of `step` shows `self` in the signature.
        arguments = [each for each in inspect.signature(optimizer.step).parameters.values() if each.name != "self"]
        first = arguments[0] if arguments else None
        named = next((each for each in arguments if "closure" in each.name), None)
        if is_rule or first is None:
            self.loop = "backward, step()"
        elif named:
            self.keyword = "" if named is first and named.kind is not named.KEYWORD_ONLY else named.name
        elif first.name == "loss":
            self.loop = "backward, step(loss)"
        elif first.kind is first.VAR_KEYWORD or not _may_be_a_closure(first):
            self.loop = "backward, step()"

    def step(self, optimizer: Any, params: Sequence[torch.Tensor], evaluate: Evaluate) -> None:
        """`evaluate` sets the gradients afresh and returns the loss."""
        try:
            if self.loop is None:
                self._first_step(optimizer, params, evaluate)
                return
            loss = None if self.loop == "step(closure)" else evaluate()
            if self.loop == "backward, step()":
                optimizer.step()
            else:
                self._pass(optimizer, loss if self.loop == "backward, step(loss)" else evaluate)
        except RuntimeError as error:
            if any(words in str(error) for words in _NO_GRAPH) and _came_from_the_optimizer(error, evaluate):
                raise NotImplementedError(
                    f"{type(optimizer).__name__} needs the autograd graph (create_graph=True, or a backward of its "
                    "own), and optiviz gives it only the gradient"
                ) from error
            raise

    def _pass(self, optimizer: Any, argument: Any) -> None:
        if self.keyword:
            optimizer.step(**{self.keyword: argument})
        else:
            optimizer.step(argument)

    def _first_step(self, optimizer: Any, params: Sequence[torch.Tensor], evaluate: Evaluate) -> None:
        """Has a gradient ready, and sees whether the optimizer uses that before it calls the closure."""
        loss = evaluate()
        as_evaluated = _fingerprint(params)
        use = _GradientUse(params)

        def closure() -> torch.Tensor:
            if self.loop is None and not use.is_seen:
                use.addresses = set()
                self.loop = "step(closure)"
                if _fingerprint(params) != as_evaluated:
                    raise StartOver
                return loss
            self.loop = self.loop or "backward, step(closure)"
            return evaluate()

        with use:
            self._pass(optimizer, closure)
        self.loop = self.loop or "backward, step(closure)"


def _may_be_a_closure(argument: inspect.Parameter) -> bool:
    """Not so for an optional argument such as `epoch=None`."""
    return argument.default is argument.empty or argument.name.endswith(("f", "fn", "func", "function"))


def _came_from_the_optimizer(error: BaseException, evaluate: Evaluate) -> bool:
    return all(frame.f_code is not evaluate.__code__ for frame, _ in traceback.walk_tb(error.__traceback__))
