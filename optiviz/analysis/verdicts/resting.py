"""What kind of place a run has come to rest in."""

import numpy as np

from optiviz.analysis.verdicts.descent import Descent
from optiviz.analysis.verdicts.lower_ground import as_place, lower_ground
from optiviz.arrays import Array
from optiviz.problems.surface.newton import newton_step
from optiviz.record.verdict import Kind, Verdict

_CLEAR_BEND = 1e-7  # of the steepest curvature; a direction that bends less needs a look round
_BEND_BY_SLOPE = 100  # times the slope that is left, over the run's length; a clear bend is more than this too
_CLOSE = 1e-6  # of the run's length; further from the stationary point, the curvature may not be that point's
_LOOK_RADIUS = 1e-2  # of the run's length
_DIRECTIONS = 64
_LEVEL = 1e-12  # of the largest rise in sight
_PLATEAU = 1e-9  # of the run's change of height
_LONG_WAY = 0.1  # of the run's length
_VALLEY_REACHES = (50, 1)  # in the run's lengths
_CLEAR_FALL = 100  # times what is left to fall across the valley
_LEAST_MOVE = 1e6  # last digits, for a run to have left its start


def resting_place(descent: Descent) -> Verdict:
    has_gradient = np.isfinite(descent.last_gradient).all()
    kind = _shape(descent) if has_gradient else Kind.MINIMUM
    if kind in (Kind.SADDLE, Kind.MAXIMUM):
        return Verdict(kind, curvature=_downward_curvature(descent))
    further = _further_down_the_valley(descent) if has_gradient else None
    if further:
        return Verdict(Kind.FLAT_GROUND, lower_ground=further)
    if kind is Kind.MINIMUM and descent.surface.is_quadratic:
        return Verdict(Kind.MINIMUM)
    lower = lower_ground(descent)
    if kind is Kind.FLAT_GROUND:
        is_floor = lower is None and descent.distance_left < _LOOK_RADIUS * _length(descent)
        return Verdict(Kind.MINIMUM if is_floor else kind, lower_ground=lower)
    return Verdict(Kind.LOCAL_MINIMUM if lower else Kind.MINIMUM, lower_ground=lower)


def _downward_curvature(descent: Descent) -> float | None:
    lowest = float(descent.last_curvatures.min())
    is_clear = lowest < -_CLEAR_BEND * np.abs(descent.last_curvatures).max()
    return lowest if is_clear else None


def _further_down_the_valley(descent: Descent) -> list[float] | None:
    """A valley's floor can slope too gently for the tolerance, and still lead a long way down."""
    bends = np.abs(descent.last_curvatures)
    length = _length(descent)
    is_valley = bends.min() < _CLEAR_BEND * bends.max()
    if not (is_valley and descent.distance_left > _LONG_WAY * length):
        return None
    fall_across = np.sum(descent.last_gradient**2) / bends.max()
    level = descent.last_height - max(_CLEAR_FALL * fall_across, descent.height_rounding)
    (step,) = newton_step(descent.surface, descent.end[None])
    for reach in _VALLEY_REACHES:
        point = descent.end - step * min(1.0, reach * length / descent.distance_left)
        if descent.surface.loss(*point) < level:
            return as_place(point)
    return None


def _length(descent: Descent) -> float:
    """A run that never left its start gives no length to go by."""
    has_moved = descent.displacement > _LEAST_MOVE * descent.last_digit
    return descent.displacement if has_moved else 1.0


def _shape(descent: Descent) -> Kind:
    length = _length(descent)
    slope = np.linalg.norm(descent.last_gradient)
    bends = np.abs(descent.last_curvatures)
    # Beside the floor of a curved valley, the slope that is left shows as a slight bend along it.
    is_clear = bends.min() > max(_CLEAR_BEND * bends.max(), _BEND_BY_SLOPE * slope / length)
    if is_clear and descent.distance_left <= _CLOSE * length:
        return _kind_by_signs(descent.last_curvatures, noise=0)
    radius = _LOOK_RADIUS * length
    rises = _rises_around(descent, radius)
    largest = np.abs(rises).max(initial=0)
    is_level = largest <= _PLATEAU * descent.height_change
    slopes_on_past_the_circle = slope > radius * bends.max() > 0
    if is_level or slopes_on_past_the_circle:
        return Kind.FLAT_GROUND
    unclear_bend = 0 if is_clear else np.nan_to_num(bends.min()) * radius**2
    return _kind_by_signs(rises, noise=_LEVEL * largest + unclear_bend)


def _kind_by_signs(rises: Array, noise: float) -> Kind:
    if not (rises < -noise).any():
        return Kind.MINIMUM
    return Kind.SADDLE if (rises > noise).any() else Kind.MAXIMUM


def _rises_around(descent: Descent, radius: float) -> Array:
    """How far the ground on a circle lies above the tangent plane. This sees x^4, which has no curvature at 0."""
    surface = descent.surface
    end = descent.end
    if len(end) == 1:
        directions = np.array([[1.0, -1.0]])
    else:
        angles = np.linspace(0, 2 * np.pi, _DIRECTIONS, endpoint=False)
        _, principal = np.linalg.eigh(np.nan_to_num(surface.hessian(*end), posinf=0, neginf=0))
        directions = principal @ np.array([np.cos(angles), np.sin(angles)])
    points = end[:, None] + radius * directions
    rises_of_the_plane = descent.last_gradient @ (points - end[:, None])
    rises = surface.loss(*points) - descent.last_height - rises_of_the_plane
    rises[np.abs(rises) <= descent.height_rounding] = 0
    return rises[np.isfinite(rises)]
