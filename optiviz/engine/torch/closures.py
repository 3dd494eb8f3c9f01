"""Finds out which loop an optimizer was written for, and calls its `step` as that loop would."""

import inspect
import traceback
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import torch
from torch.overrides import TorchFunctionMode

from optiviz.engine.torch import loops
from optiviz.engine.torch.loops import Evaluate, Loop, fingerprint, step_of
from optiviz.optimizers.torch.side_effects import GlobalRandomness

_HANDLES_A_TENSOR = {"__get__", "__set__", "detach", "detach_", "requires_grad_"}
_MAKES_ZEROS = {"zero_", "_foreach_zero_", "zeros_like"}
_READS_NO_VALUES = _HANDLES_A_TENSOR | _MAKES_ZEROS
_NO_GRAPH = ("does not require grad", "doesn't require grad", "backward through the graph a second time")
_ENDINGS_OF_FUNCTION_NAMES = ("f", "fn", "func", "function")


class StartOver(BaseException):
    """The first update computed a gradient that the optimizer's own loop would not have."""


def _tensors_in(values: Sequence[Any]) -> Iterator[torch.Tensor]:
    for value in values:
        if isinstance(value, torch.Tensor):
            yield value
        elif isinstance(value, list | tuple):
            yield from _tensors_in(value)


def _address(tensor: torch.Tensor) -> int:
    values = tensor._values() if tensor.is_sparse else tensor
    return values.data_ptr()


class _GradientUse(TorchFunctionMode):
    """Notices whether torch code looks for the parameters' gradients, and whether it reads their values."""

    def __init__(self, params: Sequence[torch.Tensor]) -> None:
        super().__init__()
        self.params = params
        self.gradients = [weights.grad for weights in params if weights.grad is not None]  # kept, for their addresses
        self.addresses = set(map(_address, self.gradients))
        self.has_looked = False
        self.has_read = False

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        if getattr(func, "__self__", None) is torch.Tensor.grad:
            self.has_looked = True
        elif self.addresses and not self.has_read and getattr(func, "__name__", "") not in _READS_NO_VALUES:
            tensors = _tensors_in([*args, *kwargs.values()])
            self.has_read = any(_address(tensor) in self.addresses for tensor in tensors)
        return func(*args, **kwargs)

    def conclude(self) -> bool:
        """Whether a gradient was expected. Looking for one only to clear it does not count."""
        self.addresses = set()
        if self.has_read:
            return True
        if not self.has_looked:
            return False
        return any(weights.grad is not None and weights.grad.to_dense().any() for weights in self.params)


def _may_be_a_closure(argument: inspect.Parameter) -> bool:
    """Not so for an optional argument such as `epoch=None`."""
    return argument.default is argument.empty or argument.name.endswith(_ENDINGS_OF_FUNCTION_NAMES)


def _was_raised_in(function: Evaluate, error: BaseException) -> bool:
    return any(frame.f_code is function.__code__ for frame, _ in traceback.walk_tb(error.__traceback__))


def _arguments_of_step(optimizer: Any) -> list[inspect.Parameter]:
    """A scheduler's patch of `step` shows `self` in the signature."""
    return [each for each in inspect.signature(optimizer.step).parameters.values() if each.name != "self"]


class StepCaller:
    def __init__(self, optimizer: Any, is_rule: bool) -> None:
        self.loop: Loop | None = None  # which of those with a closure it needs shows in the first update
        self.keyword = ""  # under which `step` takes its argument, unless that is its first
        self._closure_is_optional = False
        arguments = _arguments_of_step(optimizer)
        if is_rule or not arguments:
            self.loop = loops.backward_then_step
        else:
            self._read_signature(arguments)

    def _read_signature(self, arguments: Sequence[inspect.Parameter]) -> None:
        first = arguments[0]
        closure = next((each for each in arguments if "closure" in each.name), None)
        if closure:
            self._closure_is_optional = closure.default is not closure.empty
            if closure is not first or closure.kind is closure.KEYWORD_ONLY:
                self.keyword = closure.name
        elif first.name == "loss":
            self.loop = loops.backward_then_loss
        elif first.kind is first.VAR_KEYWORD or not _may_be_a_closure(first):
            self.loop = loops.backward_then_step
        else:
            self._closure_is_optional = first.kind is first.VAR_POSITIONAL or first.default is not first.empty

    def step(self, optimizer: Any, params: Sequence[torch.Tensor], evaluate: Evaluate) -> None:
        loop = self.loop or self._first_step
        try:
            loop(step_of(optimizer, self.keyword), params, evaluate)
        except RuntimeError as error:
            wanted_the_graph = any(words in str(error) for words in _NO_GRAPH)
            if wanted_the_graph and not _was_raised_in(evaluate, error):
                raise NotImplementedError(
                    f"{type(optimizer).__name__} needs the autograd graph (create_graph=True, or a backward of its "
                    "own), and optiviz gives it only the gradient"
                ) from error
            raise

    def _first_step(self, step: Callable[..., Any], params: Sequence[torch.Tensor], evaluate: Evaluate) -> None:
        """With a gradient ready, sees what the optimizer does before it calls the closure."""
        loss = evaluate()
        as_evaluated = fingerprint(params)
        generators = GlobalRandomness.fingerprint()
        use = _GradientUse(params)

        def closure() -> torch.Tensor:
            if self.loop:
                return evaluate()
            expected_a_gradient = use.conclude()
            is_unmoved = fingerprint(params) == as_evaluated
            if not expected_a_gradient:
                self.loop = loops.closure_alone
                if not is_unmoved or GlobalRandomness.fingerprint() != generators:
                    raise StartOver
                return loss
            if is_unmoved and self._closure_is_optional:
                self.loop = loops.backward_then_closure_if_moved
                return loss
            self.loop = loops.backward_then_closure
            return evaluate()

        with use:
            step(closure)
        if self.loop is None:
            self.loop = loops.backward_then_closure
