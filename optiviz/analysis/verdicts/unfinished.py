"""Why a run on a surface was not there yet when its steps ran out."""

import numpy as np

from optiviz.analysis.rates import equations_of, linear_rule
from optiviz.analysis.verdicts.descent import Descent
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
    if not np.linalg.norm(path[:, -1] - path[:, 0]) < _GOING_NOWHERE * steps.sum():
        return None
    swings_shrink = steps[-steps_compared:].max() < _SHRINKING * steps[:steps_compared].max()
    return Verdict(Kind.OSCILLATING, swings_shrink=bool(swings_shrink))


class Unfinished:
    def __init__(self, descent: Descent) -> None:
        self.descent = descent
        self.trace = descent.trace
        self.budget = descent.plan.budget
        self.tail = descent.path[:, -_TAIL:]
        self.heights = descent.heights(slice(-_TAIL, None))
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
        found = (explain() for explain in explanations)
        return next(filter(None, found), Verdict(Kind.BUDGET_SPENT, steps=self.budget))

    def all_but_there(self) -> Verdict | None:
        descent = self.descent
        is_close = descent.distance_left <= max(_ALL_BUT_THERE * descent.displacement, self.rounding)
        is_level = self.gradient_share <= _ALL_BUT_THERE or (
            self.gradient_share <= _CLEAR_GRADIENT and descent.distance_left <= self.rounding
        )
        last_gradient = self.trace["gradient_norm"][-1]
        is_corner = np.isnan(last_gradient)  # with no gradient anywhere else, it would have diverged
        has_arrived = (is_close and is_level) or last_gradient == 0 or is_corner
        return resting_place(descent).with_values(steps=self.budget) if has_arrived else None

    def _instability(self) -> Verdict | None:
        """Only on a quadratic does one step's curvature hold for the next."""
        descent = self.descent
        return instability(descent, self.trace.last - 1) if descent.surface.is_quadratic else None

    def cycling(self) -> Verdict | None:
        tail = self.tail
        for period in range(2, tail.shape[1] // 3):
            size = np.ptp(tail[:, -period:], axis=1).max()
            drift = np.abs(tail[:, -period:] - tail[:, -2 * period : -period]).max()
            if size > self.rounding and drift < max(_REPEATS_WITHIN * size, 8 * self.descent.last_digit):
                unstable = self._instability()
                return Verdict(Kind.CYCLING, period=period, **unstable.values if unstable else {})
        return None

    def unstable(self) -> Verdict | None:
        is_rising = self.heights[-1] >= self.heights[len(self.heights) // 2]
        return self._instability() if is_rising else None

    def _rate_share(self) -> float:
        """The mean rate over the peak."""
        rate = self.trace["rate"][1:]
        return float(rate.mean() / rate.max()) if rate.max() > 0 else 1.0

    def rate_too_low(self) -> Verdict | None:
        descent = self.descent
        every = max(1, self.trace.last // _STEPS_SAMPLED)
        steps = np.linalg.norm(descent.path[:, 1::every] - descent.path[:, :-1:every], axis=0)
        steepest = np.abs(descent.surface.curvatures(*descent.end)).max()
        if not (steps / self.trace["gradient_norm"][:-1:every]).max() * steepest < _TIMID_STEP:
            return None
        if descent.surface.is_quadratic:
            is_bowl = descent.surface.curvatures(*descent.start)[0] >= 0 and steepest > 0
            way = np.linalg.norm(newton_step(descent.surface, descent.start[None])) if is_bowl else np.nan
        else:
            distances = np.linalg.norm(lower_minima(descent) - descent.start, axis=1)
            way = distances.min() if len(distances) else np.nan
        share = float(every * steps.sum() / way)
        is_short = share / self._rate_share() < _SHORT_WAY
        return Verdict(Kind.RATE_TOO_LOW, share_of_the_way=share) if is_short else None

    def schedule_collapsed(self) -> Verdict | None:
        rate = self.trace["rate"][1:]
        has_collapsed = rate[-1] < _COLLAPSED_RATE * rate.max() and self._rate_share() < _WASTED_SCHEDULE
        if not (self.descent.phase.schedule and has_collapsed):
            return None
        return Verdict(Kind.SCHEDULE_COLLAPSED, rate=float(rate[-1]))

    def held_by_decay(self) -> Verdict | None:
        descent = self.descent
        is_at_rest = self.tail_length < _AT_REST * min(float(np.linalg.norm(descent.end)), descent.displacement)
        is_pulled_outwards = descent.surface.gradient(*descent.end) @ descent.end < 0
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
        second_half = self.descent.path[:, self.trace.last // 2 :]
        heights = self.descent.heights(slice(self.trace.last // 2, None))
        middle = len(heights) // 2
        fall = heights[:middle].mean() - heights[middle:].mean()
        return None if fall > _CLEAR_FALL * heights.std() else _oscillation(second_half, middle)

    def near_a_saddle(self) -> Verdict | None:
        descent = self.descent
        curvatures = descent.surface.curvatures(*descent.end)
        is_near = descent.distance_left < _NEAR_SADDLE * descent.displacement and self.gradient_share < _SLOW_GRADIENT
        if not (curvatures[0] < 0 < curvatures[-1] and is_near):
            return None
        # In a curved valley the surface can bend down too, but there Newton's step does not end the slope.
        gradient = descent.surface.gradient(*descent.end)
        saddle = descent.end - np.linalg.solve(descent.surface.hessian(*descent.end), gradient)
        if not np.linalg.norm(descent.surface.gradient(*saddle)) < _NEAR_SADDLE * np.linalg.norm(gradient):
            return None
        return Verdict(Kind.SADDLE, curvature=float(curvatures[0]), steps=self.budget)

    def crawling(self) -> Verdict | None:
        descent = self.descent
        hessian = descent.surface.hessian(*descent.end)
        if not (self.descending() and np.isfinite(hessian).all() and linear_rule(descent.plan.run, descent.phase)):
            return None
        curvatures, directions = np.linalg.eigh(hessian)
        along, across = float(curvatures[0]), float(curvatures[-1])
        is_aligned = abs(directions[:, 0] @ self.tail_move) > _ALIGNED * np.linalg.norm(self.tail_move)
        if not (is_aligned and along >= 0 and across > _NARROW * along):
            return None
        return Verdict(Kind.CRAWLING, curvature_along=along, curvature_across=across)

    def descending(self) -> Verdict | None:
        middle = len(self.heights) // 2
        fall = self.heights[:middle].mean() - self.heights[middle:].mean()
        is_steady = (np.diff(self.heights) <= 0).all() or fall > _CLEAR_FALL * self.heights.std()
        return Verdict(Kind.DESCENDING, steps=self.budget) if fall > 0 and is_steady else None
