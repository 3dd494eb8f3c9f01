"""Decides at which updates a run measures its gradient, and at which it measures every layer."""

from __future__ import annotations

import math

_SHARE = 0.010  # of the script's own time, for both
_FIXED_SECONDS = 110e-6  # of that, which the loss and the rates take for each backward pass
_LEAST_SECONDS = 32e-6  # for each update, however quick
# A script with quick steps is soon over, and the usual share would not buy it the gradient at each.
_QUICK_SECONDS = 0.005
_SHARE_WHEN_QUICK = 0.05
_MOST_FOR_GRADIENTS = 0.8  # of an update's allowance; samples get the rest
_SHARE_FOR_BURSTS = 0.3  # of what samples get, while a burst is owed for
_FIRST_GRADIENTS = 100  # are measured whatever they cost
_FIRST_SAMPLES = 10
_SAVED_SECONDS = 0.008  # to begin with, and at most
_STEPS_FOR_EACH_GAP = 200  # samples lie step / 200 apart at least, so that a million steps have about 2,000
_BURST = 4  # samples in a row, from an unusual update on
_MOST_BURSTS_OWED = 2
_STEPS_FOR_EACH_GAP_BETWEEN_BURSTS = 100
_MEMORY = 0.95  # of the running means
_SPIKE = 6  # mean deviations above the mean
_SETTLING_VALUES = 8


class _Usual:
    """What a figure has lately been."""

    def __init__(self) -> None:
        self._count = 0
        self._mean = 0.0
        self._deviation = 0.0
        self._was_finite = True

    def is_surprised_by(self, value: float) -> bool:
        was_finite = self._was_finite
        self._was_finite = math.isfinite(value)
        if not self._was_finite:
            return was_finite
        self._count += 1
        rise = value - self._mean
        is_spike = self._count > _SETTLING_VALUES and rise > _SPIKE * self._deviation
        weight = max(1 - _MEMORY, 1 / self._count)
        self._mean += weight * rise
        if self._count > 1:
            self._deviation += weight * (abs(rise) - self._deviation)
        return is_spike


class Budget:
    def __init__(self) -> None:
        self.step_looked_at = 0  # is sampled whatever that costs, so that findings do not depend on the machine
        self._seconds = _SAVED_SECONDS  # that samples may still take
        self._update_seconds = 0.0
        self._owed_seconds = 0.0  # for bursts
        self._allowance = _LEAST_SECONDS  # of the last update
        self._spent_on_gradient = 0.0  # since then
        self._sample_seconds = 0.0
        self._gradient_seconds = math.inf
        self._next_gradient = 0
        self._next_sample = 0
        self._next_burst = 0
        self._burst_end = _FIRST_SAMPLES
        self._loss = _Usual()
        self._gradient = _Usual()

    def earn(self, update_seconds: float, passes: int = 1) -> None:
        usual_seconds = min(update_seconds, self._update_seconds)  # a pause, as for validation, earns nothing
        self._update_seconds = update_seconds
        is_quick = usual_seconds < _QUICK_SECONDS
        share = _SHARE_WHEN_QUICK * usual_seconds if is_quick else _SHARE * usual_seconds - _FIXED_SECONDS * passes
        self._allowance = max(share, _LEAST_SECONDS)
        earned = self._allowance - self._spent_on_gradient
        self._spent_on_gradient = 0.0
        repaid = min(self._owed_seconds, _SHARE_FOR_BURSTS * max(0.0, earned))
        self._owed_seconds -= repaid
        self._seconds = min(self._seconds + earned - repaid, _SAVED_SECONDS + self._sample_seconds)

    def wants_gradient(self, step: int) -> bool:
        return step >= self._next_gradient

    def pay_for_gradient(self, step: int, seconds: float) -> None:
        """Goes by the least cost lately, since a busy machine makes some measurements look dear."""
        self._gradient_seconds = min(seconds, self._gradient_seconds / _MEMORY)
        if step >= _FIRST_GRADIENTS:
            self._spent_on_gradient = min(seconds, 2 * self._gradient_seconds)
            self._next_gradient = step + math.ceil(self._gradient_seconds / (_MOST_FOR_GRADIENTS * self._allowance))

    def wants_sample(self, step: int) -> bool:
        if step <= self._burst_end or step == self.step_looked_at:
            return True
        return step >= self._next_sample and self._seconds >= self._sample_seconds

    def pay_for_sample(self, step: int, seconds: float) -> None:
        self._sample_seconds = seconds
        self._next_sample = step + 1 + step // _STEPS_FOR_EACH_GAP
        if step > self._burst_end:
            self._seconds -= seconds
        elif step > _FIRST_SAMPLES:
            self._owed_seconds += seconds

    def pay_for_look(self, step: int, seconds: float) -> None:
        if step > _FIRST_SAMPLES:
            self._seconds -= seconds

    def starts_a_burst(self, step: int, loss: float | None, gradient_norm: float | None) -> bool:
        """A spike in either starts a burst of samples, on credit."""
        loss_is_unusual = loss is not None and self._loss.is_surprised_by(loss)
        gradient_is_unusual = gradient_norm is not None and self._gradient.is_surprised_by(gradient_norm)
        if not (loss_is_unusual or gradient_is_unusual) or step < self._next_burst:
            return False
        if self._owed_seconds > _MOST_BURSTS_OWED * _BURST * self._sample_seconds:
            return False
        self._burst_end = max(self._burst_end, step + _BURST - 1)
        self._next_burst = step + _BURST + step // _STEPS_FOR_EACH_GAP_BETWEEN_BURSTS
        return True
