"""What several seeds say together: how many broke, and whether they agree that one run beats another."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from optiviz.record.history import COORDINATES, History
from optiviz.record.outcome import OUT_OF_STEPS

_SIGNIFICANCE = 0.05
_TIE = 1e-5  # relative; closer figures differ only by rounding


class Measure(NamedTuple):
    figure: str
    name: str
    short_name: str
    higher_is_better: bool = False


_LOSS = Measure("loss", "loss", "loss")
_VALIDATION_LOSS = Measure("val_loss", "validation loss", "loss")
_VALIDATION_ACCURACY = Measure("val_accuracy", "validation accuracy", "accuracy", higher_is_better=True)
_WEIGHT_NORM = Measure("weight_norm", "weight norm", "norm")


class Comparison(NamedTuple):
    """One run against another, seed for seed."""

    measure: Measure
    wins: int
    losses: int
    ties: int

    @property
    def is_significant(self) -> bool:
        """By a two-sided sign test."""
        decided = self.wins + self.losses
        as_lopsided = sum(math.comb(decided, count) for count in range(max(self.wins, self.losses), decided + 1))
        return 2 * as_lopsided / 2**decided <= _SIGNIFICANCE

    def text(self, is_short: bool = False) -> str:
        what = self.measure.short_name if is_short else self.measure.name
        better, worse = ("higher", "lower") if self.measure.higher_is_better else ("lower", "higher")
        pairs = self.wins + self.losses + self.ties
        if self.ties == pairs:
            return f"the same {what} in {pairs} of {pairs}"
        if not self.is_significant:
            return f"{what} within the noise ({better} in {self.wins} of {pairs})"
        direction = better if self.wins > self.losses else worse
        ties = f" ({self.ties} tied)" if self.ties else ""
        return f"{direction} {what} in {max(self.wins, self.losses)} of {pairs}{ties}"


def breakages(seeds: Sequence[History]) -> dict[str, int]:
    """How many of a run's seeds diverged, and how many failed, where any did."""
    statuses = [seed.outcome.status for seed in seeds if seed.outcome and seed.outcome.is_broken]
    return dict(Counter(sorted(statuses)))


def breakages_text(counts: Mapping[str, int], seeds: int) -> str:
    """Such as "3 of 12 diverged"; nothing for a single seed, whose status says it."""
    if seeds <= 1:
        return ""
    return ", ".join(f"{count} of {seeds} {status}" for status, count in counts.items())


def seeds_worse(seeds: Sequence[History]) -> int:
    """How many seeds ran to their end, and finished above their first loss."""
    ended = [seed for seed in seeds if seed.outcome and seed.outcome.code == OUT_OF_STEPS]
    return sum(seed.value("loss", seed.last) > seed.value("loss", 0) for seed in ended)


def seeds_in(runs: Sequence[Sequence[History]]) -> int:
    """How many seeds every run has finished."""
    return min(sum(seed.outcome is not None for seed in seeds) for seeds in runs)


def _score(seed: History, measure: Measure) -> float:
    """Lower is better, and a run that broke is worst."""
    value = seed.value(measure.figure, seed.last)
    if math.isnan(value) or (seed.outcome and seed.outcome.is_broken):
        return math.inf
    return -value if measure.higher_is_better else value


def _compare(pairs: Sequence[tuple[History, History]], measure: Measure) -> Comparison:
    scores = [(_score(ours, measure), _score(theirs, measure)) for ours, theirs in pairs]
    decided = [(ours, theirs) for ours, theirs in scores if not math.isclose(ours, theirs, rel_tol=_TIE)]
    wins = sum(ours < theirs for ours, theirs in decided)
    return Comparison(measure, wins, losses=len(decided) - wins, ties=len(scores) - len(decided))


def _measures(history: History) -> list[Measure]:
    measures = [_VALIDATION_LOSS if "val_loss" in history else _LOSS]
    if "val_accuracy" in history:
        measures.append(_VALIDATION_ACCURACY)
    has_a_position = any(name in history for name in COORDINATES)
    if "weight_norm" in history and not has_a_position:
        measures.append(_WEIGHT_NORM)
    return measures


def comparisons(runs: Sequence[Sequence[History]], index: int) -> list[Comparison]:
    """A run against the first run, on the seeds that both have finished. The loss comes first."""
    seeds = runs[index]
    pairs = [(ours, theirs) for ours, theirs in zip(seeds, runs[0]) if ours.outcome and theirs.outcome]
    if index == 0 or len(seeds) == 1 or not pairs:
        return []
    return [_compare(pairs, measure) for measure in _measures(seeds[0])]


def agreement(runs: Sequence[Sequence[History]], index: int) -> list[str]:
    return [comparison.text() for comparison in comparisons(runs, index)]
