"""Decides at which updates a run measures its gradient, and at which it measures every layer."""

from __future__ import annotations

import math

_GRADIENT_SHARE = 0.01  # of the script's own time
_LEAST_GRADIENT_SECONDS = 60e-6  # for each update, however quick
_FIRST_GRADIENTS = 100  # are measured whatever they cost
_LAYER_SHARE = 0.004
_LEAST_LAYER_SECONDS = 15e-6
_FIRST_SAMPLES = 10
_STARTING_SECONDS = 0.02  # which buy a small model some hundreds more
_MOST_SAVED_SECONDS = 0.02  # or one sample, if that is more: a long pause does not buy a slow stretch
_STEPS_FOR_EACH_GAP = 200  # samples lie step / 200 apart at least, so that a million steps have about 2,000
_BURST = 6  # samples in a row, from an unusual update on
_MOST_BURSTS_OWED = 3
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
        self._seconds = _STARTING_SECONDS  # that samples may still take; below 0 after a burst
        self._update_seconds = 0.0
        self._sample_seconds = 0.0
        self._gradient_seconds = math.inf
        self._next_gradient = 0
        self._next_sample = 0
        self._next_burst = 0
        self._burst_end = _FIRST_SAMPLES
        self._loss = _Usual()
        self._gradient = _Usual()

    def earn(self, update_seconds: float) -> None:
        self._update_seconds = update_seconds
        earned = max(_LAYER_SHARE * update_seconds, _LEAST_LAYER_SECONDS)
        self._seconds = min(self._seconds + earned, max(_MOST_SAVED_SECONDS, self._sample_seconds))

    def wants_gradient(self, step: int) -> bool:
        return step >= self._next_gradient

    def pay_for_gradient(self, step: int, seconds: float) -> None:
        """Goes by the least cost lately, since a busy machine makes some measurements look dear."""
        self._gradient_seconds = min(seconds, self._gradient_seconds / _MEMORY)
        allowed = max(_GRADIENT_SHARE * self._update_seconds, _LEAST_GRADIENT_SECONDS)
        if step >= _FIRST_GRADIENTS:
            self._next_gradient = step + math.ceil(self._gradient_seconds / allowed)

    def wants_sample(self, step: int) -> bool:
        return step <= self._burst_end or (step >= self._next_sample and self._seconds >= self._sample_seconds)

    def pay_for_sample(self, step: int, seconds: float) -> None:
        self._sample_seconds = seconds
        self._next_sample = step + 1 + step // _STEPS_FOR_EACH_GAP
        if step > _FIRST_SAMPLES:
            self._seconds -= seconds

    def notice(self, step: int, loss: float | None, gradient_norm: float | None) -> None:
        """A spike in either starts a burst of samples, on credit."""
        loss_is_unusual = loss is not None and self._loss.is_surprised_by(loss)
        gradient_is_unusual = gradient_norm is not None and self._gradient.is_surprised_by(gradient_norm)
        if not (loss_is_unusual or gradient_is_unusual) or step < self._next_burst:
            return
        if self._seconds > -_MOST_BURSTS_OWED * _BURST * self._sample_seconds:
            self._burst_end = max(self._burst_end, step + _BURST - 1)
            self._next_burst = step + _BURST + step // _STEPS_FOR_EACH_GAP_BETWEEN_BURSTS
