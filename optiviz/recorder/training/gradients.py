"""An update's gradient as it was before any clipping or scaling, worked out from what is left of it."""

from __future__ import annotations

import math
import time
from collections.abc import Sequence
from typing import Any

import torch

from .fetcher import Fetcher
from .norms import fetch_norms

_CLIP_EPSILON = 1e-6  # as in clip_grad_norm_


def with_gradients(parameters: Sequence[torch.Tensor]) -> dict[int, torch.Tensor]:
    """The gradients, by their parameter's id."""
    gradients = {}
    for parameter in parameters:
        gradient = parameter.grad
        if gradient is not None:
            gradients[id(parameter)] = gradient
    return gradients


class Clip:
    """One whose effect is not known, so that the gradient before it is not known either."""

    def __init__(self, parameters: Sequence[torch.Tensor]) -> None:
        self.keys = set(with_gradients(parameters))

    def before(self, key: int, after: float) -> float | None:
        """A parameter's gradient norm before this clip."""
        return None

    def has_cut(self, after: dict[int, float]) -> bool:
        return False


class NormClip(Clip):
    def __init__(self, parameters: Sequence[torch.Tensor], limit: Any, norm: torch.Tensor, fetcher: Fetcher) -> None:
        super().__init__(parameters)
        self._limit_and_norm = fetcher.fetch([limit, norm])
        self._norm_tensor = norm
        self.is_euclidean = False

    def is_by(self, norm: torch.Tensor) -> bool:
        return norm is self._norm_tensor

    @property
    def norm(self) -> float:
        _, norm = self._limit_and_norm
        return norm

    @property
    def _factor(self) -> float:
        limit, norm = self._limit_and_norm
        return min(1.0, limit / (norm + _CLIP_EPSILON))

    def before(self, key: int, after: float) -> float | None:
        """An infinite norm wipes out the gradients that were finite, and a NaN spreads to them all."""
        if not math.isfinite(after):
            return after
        return after / self._factor if self._factor else None

    def has_cut(self, after: dict[int, float]) -> bool:
        return self._factor < 1


class ValueClip(Clip):
    """Made before the clipping, which cannot be undone by arithmetic."""

    def __init__(self, parameters: Sequence[torch.Tensor], fetcher: Fetcher) -> None:
        gradients = with_gradients(parameters)
        self.keys = set(gradients)
        self._places = {key: place for place, key in enumerate(gradients)}
        self._norms = fetch_norms(fetcher, list(gradients.values()))

    def before(self, key: int, after: float) -> float | None:
        return self._norms[self._places[key]]

    def has_cut(self, after: dict[int, float]) -> bool:
        return any(after[key] < self._norms[place] for key, place in self._places.items() if key in after)


class Gradient:
    """Read it once the fetcher has delivered."""

    def __init__(self, parameters: Sequence[torch.Tensor], clips: Sequence[Clip], scale: list[float]) -> None:
        """`clips` are in the order of the calls. `scale` holds a scaler's factor, if that is still in the gradients."""
        self._parameters = parameters
        self._gradients = with_gradients(parameters) if clips else {}
        self._keys = list(self._gradients)
        self.clips = [clip for clip in clips if not clip.keys.isdisjoint(self._keys)] if clips else ()
        self._scale = scale
        self._norms: list[float] | None = None
        self._whole_clip: NormClip | None = None

    @property
    def is_measured(self) -> bool:
        return self._norms is not None

    def trust_the_clip(self) -> bool:
        """Takes the norm that the script has already computed, if that is of just these gradients."""
        clip = self.clips[0] if len(self.clips) == 1 else None
        if isinstance(clip, NormClip) and clip.is_euclidean and clip.keys == self._gradients.keys():
            self._whole_clip = clip
        return self._whole_clip is not None

    def measure(self, fetcher: Fetcher) -> float:
        """Returns the seconds that it took."""
        started = time.perf_counter()
        gradients = self._gradients or with_gradients(self._parameters)
        self._keys = list(gradients)
        self._norms = fetch_norms(fetcher, list(gradients.values()))
        return time.perf_counter() - started

    def let_go(self) -> None:
        """Of the tensors, whose memory the script is about to free."""
        self._parameters = ()
        self._gradients = {}

    def by_parameter(self) -> dict[int, float]:
        found = {}
        for key, norm in zip(self._keys, self._norms or ()):
            before: float | None = norm
            for clip in reversed(self.clips):
                if key in clip.keys and before is not None:
                    before = clip.before(key, before)
            if before is not None:
                found[key] = before / self._scale[0] if self._scale else before
        return found

    def norm(self) -> float | None:
        if self._whole_clip:
            return self._whole_clip.norm
        if not self._norms:
            return None
        if not (self.clips or self._scale):
            return math.hypot(*self._norms)
        for clip in self.clips:
            if isinstance(clip, NormClip) and not math.isfinite(clip.norm):
                return clip.norm
        known = self.by_parameter()
        return math.hypot(*known.values()) if len(known) == len(self._keys) else None

    def was_clipped(self, later_clips: Sequence[Clip]) -> bool:
        after = dict(zip(self._keys, self._norms or ()))
        return any(clip.has_cut(after) for clip in (*self.clips, *later_clips))
