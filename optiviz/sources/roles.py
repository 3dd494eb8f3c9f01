"""Which of optiviz's figures a logged name means."""

import re
from collections.abc import Collection, Iterable
from functools import lru_cache
from typing import NamedTuple

from optiviz.limits import LIMITS

ACCURACIES = ("train_accuracy", "val_accuracy")


class _Roles(NamedTuple):
    in_training: str
    in_validation: str | None = None


# Each pattern must match all the words that are left once the qualifiers below are taken out.
_QUANTITIES = {
    r"(losses |loss )?loss": _Roles("loss", "val_loss"),
    r"(top 1 |binary |multiclass |(sparse )?categorical )?(acc|accuracy)( top 1| 1)?": _Roles(*ACCURACIES),
    r"rate|(lr|learning rate|learningrate)( (pg |group |param group )?\d+)*": _Roles("rate"),
    r"(grad|grads|gradient|gradients) ?(2 0 |l 2 )?norm": _Roles("gradient_norm"),
    r"(weight|weights|param|params|parameter|parameters) ?(l 2 )?norm": _Roles("weight_norm"),
}
_LIGHTNINGS_RATE = re.compile(r"lr-[A-Z]\w*(-\d+)?(/[\w.]+)?")  # lr-AdamW/pg1, but not lr-AdamW-momentum

_TRAINING = {"train", "training", "trn", "tr"}
_TEST = {"test", "testing"}
_VALIDATION = {"val", "valid", "validation", "eval", "evaluation", "dev"} | _TEST
_EACH_STEP = {"step", "batch", "minibatch", "iter", "iteration"}
_EACH_EPOCH = {"epoch"}
_FILLERS = {
    "total", "global", "mean", "avg", "average", "running", "per", "metric", "metrics", "charts", "scalars", "optim",
    "optimizer", "trainer",
}  # fmt: skip
_QUALIFIERS = _TRAINING | _VALIDATION | _EACH_STEP | _EACH_EPOCH | _FILLERS


class _Rank(NamedTuple):
    """The lowest takes the role. What matters most comes first."""

    is_another_name: bool
    is_on_test_data: bool
    has_worse_pace: bool
    lacks_better_pace: bool
    word_count: int  # the Trainer logs train/loss as it goes, and its average as train/train_loss
    length_after_slash: int


def _words_in(name: str) -> list[str]:
    without_camel_case = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return re.findall(r"[^\W\d_]+|\d+", without_camel_case.casefold())


@lru_cache(maxsize=LIMITS["figures in a recording or a log"])
def role_of(name: str) -> str | None:
    if _LIGHTNINGS_RATE.fullmatch(name):
        return "rate"
    words = _words_in(name)
    quantity = " ".join(word for word in words if word not in _QUALIFIERS)
    for pattern, roles in _QUANTITIES.items():
        if re.fullmatch(pattern, quantity):
            return roles.in_validation if _VALIDATION.intersection(words) else roles.in_training
    return None


def _rank(name: str) -> _Rank:
    words = _words_in(name)
    is_validation = not _VALIDATION.isdisjoint(words)
    # Lightning logs val_loss_step against a count of validation batches, which is not the step.
    better_pace = _EACH_EPOCH if is_validation else _EACH_STEP
    worse_pace = _EACH_STEP if is_validation else _EACH_EPOCH
    return _Rank(
        is_another_name=name != role_of(name),
        is_on_test_data=not _TEST.isdisjoint(words),
        has_worse_pace=not worse_pace.isdisjoint(words),
        lacks_better_pace=better_pace.isdisjoint(words),
        word_count=len(words),
        length_after_slash=len(name.rpartition("/")[-1]),
    )


def names_by_role(names: Iterable[str], above_one: Collection[str] = ()) -> dict[str, str]:
    """The best name for each role, or the first of equals. `above_one` has the names with any value above 1.

    Accuracies are shown as shares of 1, so one that was logged from 0 to 100 takes no role.
    """
    chosen: dict[str, str] = {}
    for name in sorted(filter(role_of, names), key=_rank):
        role = role_of(name)
        if role and not (role in ACCURACIES and name in above_one):
            chosen.setdefault(role, name)
    return chosen


def figure_of(name: str, chosen: dict[str, str]) -> str:
    """What a logged name is shown as, given the result of `names_by_role`."""
    for role, taker in chosen.items():
        if taker == name:
            return role
    return f"{name} (%)" if name in ACCURACIES else name


def describe_roles(chosen: dict[str, str]) -> list[str]:
    """A paragraph, or none if every name is optiviz's own."""
    renamed = [f"'{name}' as {role}" for role, name in chosen.items() if name != role]
    return [f"Shows {', '.join(renamed)}."] if renamed else []
