"""The settings of a run that keys can turn, and by how much a key turns each."""

from typing import Any

from optiviz.optimizers.catalogue import FRACTIONS
from optiviz.scenario.scenario import Scenario
from optiviz.text import rounded

_WHOLE = ("batch_size", "patience", "schedule.warmup", "schedule.every", "schedule.length", "schedule.growth")
_SHARES = (*FRACTIONS, "schedule.factor", "schedule.rise")
_FINE_FACTOR = 1.1
_COARSE_FACTOR = 2
_FINE_SHARE = 0.02
_COARSE_SHARE = 0.1
_NEAR_ONE = 0.9  # above this, what matters of a share is its distance to 1
_LEAST_DISTANCE_TO_ONE = 1e-9
_FIRST_AMOUNT = 0.001  # for a setting that was off


def knobs(scenario: Scenario, index: int, first_rate: float) -> dict[str, Any]:
    """A run's settings as they stand after its last change. A foreign optimizer's default rate shows only in use."""
    run = scenario.runs[index]
    phase = run.phases[-1]
    found: dict[str, Any] = {}
    if "lr" not in phase.settings and first_rate > 0:
        found["lr"] = first_rate
    found |= {name: value for name, value in phase.settings.items() if isinstance(value, int | float)}
    found |= {name: getattr(phase, name) for name in scenario.options}
    if phase.schedule:
        numbers = {name: value for name, value in phase.schedule.items() if isinstance(value, int | float)}
        found |= {f"schedule.{name}": value for name, value in numbers.items()}
    if run.patience and len(run.phases) == 1:
        found["patience"] = run.patience
    return found


def turned(name: str, value: Any, direction: int, is_coarse: bool) -> Any:
    if isinstance(value, bool):
        return not value
    factor = (_COARSE_FACTOR if is_coarse else _FINE_FACTOR) ** direction
    if name in _WHOLE or isinstance(value, int):
        moved = round(value * factor)
        if moved == value:
            moved += direction
        least = 0 if name == "schedule.warmup" else 1
        return max(least, moved)
    if name in _SHARES:
        return _turned_share(value, direction, factor, _COARSE_SHARE if is_coarse else _FINE_SHARE)
    if value == 0:
        return _FIRST_AMOUNT if direction > 0 else 0.0
    return rounded(value * factor, 3)


def _turned_share(value: float, direction: int, factor: float, stride: float) -> float:
    is_near_one = value >= _NEAR_ONE if direction > 0 else value > _NEAR_ONE
    if is_near_one:
        distance = max(1 - value, _LEAST_DISTANCE_TO_ONE) / factor
        return max(_NEAR_ONE, round(1 - rounded(distance, 2), 12))
    return round(min(max(value + direction * stride, 0), _NEAR_ONE), 6)
