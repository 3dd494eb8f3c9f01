"""Why a run on a surface was not there yet when its steps ran out."""

import numpy as np

from optiviz.analysis.rates import equations_of, linear_rule
from optiviz.analysis.verdicts.descent import ROUNDING_DIGITS, Descent
from optiviz.analysis.verdicts.divergence import instability
from optiviz.analysis.verdicts.lower_ground import lower_minima
from optiviz.analysis.verdicts.resting import resting_place
from optiviz.arrays import Array
from optiviz.optimizers.behaviour import behaviour_of
from optiviz.problems.surface.newton import newton_step
from optiviz.record.verdict import Kind, Verdict

_TAIL = 60  # the last steps, in which a pattern is looked for
_FEWEST_STEPS = 10  # that can show a pattern
_STEPS_SAMPLED = 5000
_LAST_DIGITS = 1e4  # a distance of fewer of these is rounding
_ALL_BUT_THERE = 1e-6  # of the way, and of the largest gradient
_SHORTEST_CYCLE = 2
_CYCLES_IN_THE_TAIL = 3  # a longer cycle is not looked for
_REPEATS_WITHIN = 1e-6  # of a cycle's size
_SHORT_WAY = 0.05  # of the distance to a minimum, even had the rate stayed at its peak
_TIMID_STEP = 0.05  # of the step that the steepest curvature would allow
_COLLAPSED_RATE = 1e-3  # of the peak
_WASTED_SCHEDULE = 0.25  # a mean rate below this share of the peak; a full cosine has half
_AT_REST = 1e-4  # the tail's length, as a share of the weights' norm
_CLEAR_GRADIENT = 1e-3  # of the largest
_GOING_NOWHERE = 0.2  # the tail's displacement, as a share of its length
_SHRINKING = 0.7  # the last swings of the tail over its first
_SLOW_GRADIENT = 1e-2  # of the largest
_NEAR_SADDLE = 0.1  # of the way, and of the gradient
_CLEAR_FALL = 0.5  # of the deviation of the tail's losses
_ALIGNED = 0.95  # the cosine between the tail and the flattest direction
_NARROW = 9.9  # a valley's condition number; the bowl's is 10


def _oscillation(path: Array, steps_compared: int) -> Verdict | None:
    steps = np.linalg.norm(np.diff(path), axis=0)
    displacement = np.linalg.norm(path[:, -1] - path[:, 0])
    if not displacement < _GOING_NOWHERE * steps.sum():
        return None
    swings_shrink = steps[-steps_compared:].max() < _SHRINKING * steps[:steps_compared].max()
    return Verdict(Kind.OSCILLATING, swings_shrink=bool(swings_shrink))


def _fall(heights: Array) -> float:
    """From the mean of the first half to that of the second."""
    middle = len(heights) // 2
    return heights[:middle].mean() - heights[middle:].mean()


def _falls_clearly(heights: Array) -> bool:
    return _fall(heights) > _CLEAR_FALL * heights.std()


class Unfinished:
    def __init__(self, descent: Descent) -> None:
        self.descent = descent
        self.trace = descent.trace
        self.budget = descent.plan.budget
        self.tail = descent.path[:, -_TAIL:]
        self.heights = descent.last_heights(_TAIL)
        self.tail_length = np.linalg.norm(np.diff(self.tail), axis=0).sum()
        self.tail_move = self.tail[:, -1] - self.tail[:, 0]
        self.rounding = _LAST_DIGITS * descent.last_digit
        gradient_norm = self.trace["gradient_norm"]
        self.gradient_share = gradient_norm[-1] / gradient_norm.max()

    def verdict(self) -> Verdict:
        """The first explanation that holds."""
        explanations = [self.all_but_there, self.cycling, self.unstable]
        if self.trace.last >= _FEWEST_STEPS:
            explanations += [
                self.rate_too_low,
                self.schedule_collapsed,
                self.held_by_decay,
                self.noisy,
                self.oscillating,
                self.oscillating_slowly,
                self.near_a_saddle,
                self.crawling,
                self.descending,
            ]
        for explain in explanations:
            if verdict := explain():
                return verdict
        return Verdict(Kind.BUDGET_SPENT, steps=self.budget)

    def all_but_there(self) -> Verdict | None:
        descent = self.descent
        is_close = descent.distance_left <= max(_ALL_BUT_THERE * descent.displacement, self.rounding)
        is_held_by_rounding = self.gradient_share <= _CLEAR_GRADIENT and descent.distance_left <= self.rounding
        is_level = self.gradient_share <= _ALL_BUT_THERE or is_held_by_rounding
        last_slope = self.trace["gradient_norm"][-1]
        is_corner = np.isnan(last_slope)  # with no gradient anywhere else, it would have diverged
        has_arrived = (is_close and is_level) or last_slope == 0 or is_corner
        return resting_place(descent).with_values(steps=self.budget) if has_arrived else None

    def _instability(self) -> Verdict | None:
        """Only on a quadratic does one step's curvature hold for the next."""
        descent = self.descent
        return instability(descent, self.trace.last - 1) if descent.surface.is_quadratic else None

    def cycling(self) -> Verdict | None:
        period = self._period()
        if period is None:
            return None
        cycling = Verdict(Kind.CYCLING, period=period)
        cause = self._instability()
        return cycling.with_values(**cause.values) if cause else cycling

    def _period(self) -> int | None:
        """Of the shortest cycle with which the run ends."""
        _, count = self.tail.shape
        for period in range(_SHORTEST_CYCLE, count // _CYCLES_IN_THE_TAIL):
            cycle = self.tail[:, -period:]
            cycle_before = self.tail[:, -2 * period : -period]
            size = np.ptp(cycle, axis=1).max()
            drift = np.abs(cycle - cycle_before).max()
            allowed = max(_REPEATS_WITHIN * size, ROUNDING_DIGITS * self.descent.last_digit)
            if size > self.rounding and drift < allowed:
                return period
        return None

    def unstable(self) -> Verdict | None:
        is_rising = self.heights[-1] >= self.heights[len(self.heights) // 2]
        return self._instability() if is_rising else None

    def _rate_share(self) -> float:
        """The mean rate over the peak."""
        rate = self.trace["rate"][1:]
        peak = rate.max()
        return float(rate.mean() / peak) if peak > 0 else 1.0

    def rate_too_low(self) -> Verdict | None:
        descent = self.descent
        every = max(1, self.trace.last // _STEPS_SAMPLED)
        steps = np.linalg.norm(descent.path[:, 1::every] - descent.path[:, :-1:every], axis=0)
        effective_rates = steps / self.trace["gradient_norm"][:-1:every]
        steepest = np.abs(descent.last_curvatures).max()
        if not effective_rates.max() * steepest < _TIMID_STEP:
            return None
        share = float(every * steps.sum() / self._way_to_a_minimum())
        is_short = share / self._rate_share() < _SHORT_WAY
        return Verdict(Kind.RATE_TOO_LOW, share_of_the_way=share) if is_short else None

    def _way_to_a_minimum(self) -> float:
        """From the start to the nearest one that is lower than the end; NaN if none is known."""
        descent = self.descent
        if descent.surface.is_quadratic:
            curvatures = descent.last_curvatures
            is_bowl = curvatures.min() >= 0 and curvatures.max() > 0
            return float(np.linalg.norm(newton_step(descent.surface, descent.start[None]))) if is_bowl else np.nan
        distances = np.linalg.norm(lower_minima(descent) - descent.start, axis=1)
        return distances.min() if len(distances) else np.nan

    def schedule_collapsed(self) -> Verdict | None:
        if not self.descent.phase.schedule:
            return None
        rate = self.trace["rate"][1:]
        has_collapsed = rate[-1] < _COLLAPSED_RATE * rate.max() and self._rate_share() < _WASTED_SCHEDULE
        return Verdict(Kind.SCHEDULE_COLLAPSED, rate=float(rate[-1])) if has_collapsed else None

    def held_by_decay(self) -> Verdict | None:
        descent = self.descent
        is_at_rest = self.tail_length < _AT_REST * min(float(np.linalg.norm(descent.end)), descent.displacement)
        is_pulled_outwards = descent.last_gradient @ descent.end < 0
        if not (is_at_rest and is_pulled_outwards and self.gradient_share > _ALL_BUT_THERE):
            return None
        equations = equations_of(descent.plan.run, descent.phase)
        decays = behaviour_of(*equations).decays if equations else descent.phase.settings.get("weight_decay")
        return Verdict(Kind.HELD_BY_DECAY, position=descent.end.tolist()) if decays else None

    def noisy(self) -> Verdict | None:
        return Verdict(Kind.NOISY, steps=self.budget) if self.descent.phase.noise else None

    def oscillating(self) -> Verdict | None:
        return _oscillation(self.tail, _FEWEST_STEPS)

    def oscillating_slowly(self) -> Verdict | None:
        """With swings too long for the tail to show."""
        half_way = self.trace.last // 2
        heights = self.descent.heights_from(half_way)
        if _falls_clearly(heights):
            return None
        return _oscillation(self.descent.path[:, half_way:], steps_compared=len(heights) // 2)

    def near_a_saddle(self) -> Verdict | None:
        descent = self.descent
        curvatures = descent.last_curvatures
        bends_both_ways = curvatures.min() < 0 < curvatures.max()
        is_near = descent.distance_left < _NEAR_SADDLE * descent.displacement and self.gradient_share < _SLOW_GRADIENT
        if not (bends_both_ways and is_near):
            return None
        # In a curved valley the surface can bend down too, but there Newton's step does not end the slope.
        gradient = descent.last_gradient
        saddle = descent.end - np.linalg.solve(descent.surface.hessian(*descent.end), gradient)
        if not np.linalg.norm(descent.surface.gradient(*saddle)) < _NEAR_SADDLE * np.linalg.norm(gradient):
            return None
        return Verdict(Kind.SADDLE, curvature=float(curvatures.min()), steps=self.budget)

    def crawling(self) -> Verdict | None:
        descent = self.descent
        hessian = descent.surface.hessian(*descent.end)
        if not (self.descending() and np.isfinite(hessian).all()):
            return None
        curvatures, directions = np.linalg.eigh(hessian)
        along = float(curvatures.min())
        across = float(curvatures.max())
        flattest_direction = directions[:, curvatures.argmin()]
        is_aligned = abs(flattest_direction @ self.tail_move) > _ALIGNED * np.linalg.norm(self.tail_move)
        is_narrow = along >= 0 and across > _NARROW * along
        # Only a linear rule's speed is set by the curvature.
        if not (is_aligned and is_narrow and linear_rule(descent.plan.run, descent.phase)):
            return None
        return Verdict(Kind.CRAWLING, curvature_along=along, curvature_across=across)

    def descending(self) -> Verdict | None:
        heights = self.heights
        is_steady = (np.diff(heights) <= 0).all() or _falls_clearly(heights)
        return Verdict(Kind.DESCENDING, steps=self.budget) if _fall(heights) > 0 and is_steady else None
