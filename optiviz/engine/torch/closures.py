"""Calls an optimizer's `step` as its own loop would."""

import inspect
import traceback
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Literal

import torch
from torch.overrides import TorchFunctionMode

from optiviz.optimizers.torch.state import GlobalRandomness

Evaluate = Callable[[], torch.Tensor]
# The loops that people write. Which of those with a closure an optimizer needs shows in its first update.
Loop = Literal[
    "backward, step()",
    "backward, step(loss)",
    "backward, step(closure)",
    "backward, step(closure if moved)",  # its own loop passes none, so a call at the same point costs no pass
    "step(closure)",
]
_READS_NO_VALUES = {
    *("__get__", "__set__", "detach", "detach_", "requires_grad_"),
    *("zero_", "_foreach_zero_", "zeros_like"),
}
_NO_GRAPH = ("does not require grad", "doesn't require grad", "backward through the graph a second time")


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
            self.has_read = any(_address(t) in self.addresses for t in _tensors_in([*args, *kwargs.values()]))
        return func(*args, **kwargs)

    def conclude(self) -> bool:
        """Whether a gradient was expected. Looking for one only to clear it does not count."""
        self.addresses = set()
        if self.has_read or not self.has_looked:
            return self.has_read
        return any(weights.grad is not None and weights.grad.to_dense().any() for weights in self.params)


def fingerprint(params: Sequence[torch.Tensor]) -> list[bytes | None]:
    tensors = [*params, *(weights.grad for weights in params)]
    return [None if tensor is None else tensor.detach().to_dense().numpy().tobytes() for tensor in tensors]


def reusing(
    loss: torch.Tensor, params: Sequence[torch.Tensor], evaluate: Callable[[], torch.Tensor]
) -> Callable[[], torch.Tensor]:
    """A closure whose first call gives the loss at hand, if the weights and gradients are still as they are now."""
    unspent = [fingerprint(params)]
    return lambda: loss if unspent and unspent.pop() == fingerprint(params) else evaluate()


class StepCaller:
    def __init__(self, optimizer: Any, is_rule: bool) -> None:
        self.loop: Loop | None = None
        self.keyword = ""  # under which `step` takes its argument, unless that is its first
        # A scheduler's patch of `step` shows `self` in the signature.
        arguments = [each for each in inspect.signature(optimizer.step).parameters.values() if each.name != "self"]
        first = arguments[0] if arguments else None
        named = next((each for each in arguments if "closure" in each.name), None)
        self.is_optional = named is not None and named.default is not named.empty
        if is_rule or first is None:
            self.loop = "backward, step()"
        elif named:
            self.keyword = "" if named is first and named.kind is not named.KEYWORD_ONLY else named.name
        elif first.name == "loss":
            self.loop = "backward, step(loss)"
        elif first.kind is first.VAR_KEYWORD or not _may_be_a_closure(first):
            self.loop = "backward, step()"
        else:
            self.is_optional = first.kind is first.VAR_POSITIONAL or first.default is not first.empty

    def step(self, optimizer: Any, params: Sequence[torch.Tensor], evaluate: Evaluate) -> None:
        """`evaluate` sets the gradients afresh and returns the loss."""
        try:
            if self.loop == "step(closure)":
                self._pass(optimizer, evaluate)
                return
            loss = evaluate()
            if self.loop is None:
                self._first_step(optimizer, params, evaluate, loss)
            elif self.loop == "backward, step()":
                optimizer.step()
            elif self.loop == "backward, step(loss)":
                self._pass(optimizer, loss)
            elif self.loop == "backward, step(closure)":
                self._pass(optimizer, evaluate)
            else:
                self._pass(optimizer, reusing(loss, params, evaluate))
        except RuntimeError as error:
            if any(words in str(error) for words in _NO_GRAPH) and not _was_raised_in(evaluate, error):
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

    def _first_step(
        self, optimizer: Any, params: Sequence[torch.Tensor], evaluate: Evaluate, loss: torch.Tensor
    ) -> None:
        """With a gradient ready, sees what the optimizer does before it calls the closure."""
        as_evaluated = fingerprint(params)
        generators = GlobalRandomness.fingerprint()
        use = _GradientUse(params)

        def closure() -> torch.Tensor:
            if self.loop:
                return evaluate()
            expected_a_gradient = use.conclude()
            is_unmoved = fingerprint(params) == as_evaluated
            if not expected_a_gradient:
                self.loop = "step(closure)"
                if not is_unmoved or GlobalRandomness.fingerprint() != generators:
                    raise StartOver
                return loss
            if is_unmoved and self.is_optional:
                self.loop = "backward, step(closure if moved)"
                return loss
            self.loop = "backward, step(closure)"
            return evaluate()

        with use:
            self._pass(optimizer, closure)
        self.loop = self.loop or "backward, step(closure)"


def _may_be_a_closure(argument: inspect.Parameter) -> bool:
    """Not so for an optional argument such as `epoch=None`."""
    return argument.default is argument.empty or argument.name.endswith(("f", "fn", "func", "function"))


def _was_raised_in(function: Evaluate, error: BaseException) -> bool:
    return any(frame.f_code is function.__code__ for frame, _ in traceback.walk_tb(error.__traceback__))
