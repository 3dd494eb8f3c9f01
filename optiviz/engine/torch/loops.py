"""The loops that people write around an optimizer's `step`, one update of each."""

from collections.abc import Callable, Sequence
from typing import Any

import torch

Evaluate = Callable[[], torch.Tensor]  # sets the gradients afresh and returns the loss
Step = Callable[..., Any]
Loop = Callable[[Step, Sequence[torch.Tensor], Evaluate], None]


def step_of(optimizer: Any, keyword: str) -> Step:
    """With a `keyword`, the argument is passed under that name."""
    if keyword:
        return lambda argument: optimizer.step(**{keyword: argument})
    return optimizer.step


def shared_out(rate: float, shares: Sequence[float]) -> list[dict[str, Any]]:
    """What a scheduled rate changes in each parameter group."""
    return [{"lr": rate * share} for share in shares]


def fingerprint(params: Sequence[torch.Tensor]) -> list[bytes | None]:
    tensors = [*params, *(weights.grad for weights in params)]
    return [None if tensor is None else tensor.detach().to_dense().numpy().tobytes() for tensor in tensors]


def closure_alone(step: Step, params: Sequence[torch.Tensor], evaluate: Evaluate) -> None:
    step(evaluate)


def backward_then_step(step: Step, params: Sequence[torch.Tensor], evaluate: Evaluate) -> None:
    evaluate()
    step()


def backward_then_loss(step: Step, params: Sequence[torch.Tensor], evaluate: Evaluate) -> None:
    step(evaluate())


def backward_then_closure(step: Step, params: Sequence[torch.Tensor], evaluate: Evaluate) -> None:
    evaluate()
    step(evaluate)


def backward_then_closure_if_moved(step: Step, params: Sequence[torch.Tensor], evaluate: Evaluate) -> None:
    """The optimizer's own loop passes no closure, so a first call at the same point costs no pass."""
    loss = evaluate()
    as_evaluated = fingerprint(params)
    is_first_call = True

    def closure() -> torch.Tensor:
        nonlocal is_first_call
        is_at_hand = is_first_call and fingerprint(params) == as_evaluated
        is_first_call = False
        return loss if is_at_hand else evaluate()

    step(closure)
