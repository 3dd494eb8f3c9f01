"""The settings of a run that keys can turn, and by how much a key turns each."""

from typing import Any

from optiviz.optimizers.catalogue import FRACTIONS
from optiviz.player.session import Session

_WHOLE = ("batch_size", "patience", "schedule.warmup", "schedule.every", "schedule.length", "schedule.growth")


def knobs(session: Session) -> dict[str, Any]:
    """The focused run's settings as they stand after its last change."""
    run, trace = session.scenario.runs[session.focus], session.traces[session.focus]
    phase = run.phases[-1]
    found = {"lr": trace.value("rate", 1)} if "lr" not in phase.settings and trace.value("rate", 1) > 0 else {}
    found |= {name: value for name, value in phase.settings.items() if isinstance(value, int | float)}
    found |= {name: getattr(phase, name) for name in session.scenario.options}
    found |= {f"schedule.{name}": value for name, value in (phase.schedule or {}).items() if name != "kind"}
    return found | ({"patience": run.patience} if run.patience and len(run.phases) == 1 else {})


def marked_knob(session: Session) -> tuple[str, Any]:
    """The name and value of the marked setting, or of the first if this run lacks that one."""
    values = knobs(session)
    name = session.view.knob if session.view.knob in values else next(iter(values))
    return name, values[name]


def turned(name: str, value: Any, direction: int, is_coarse: bool) -> Any:
    if isinstance(value, bool):
        return not value
    factor = (2 if is_coarse else 1.1) ** direction
    if name in _WHOLE or isinstance(value, int):
        moved = round(value * factor)
        return max(0 if name == "schedule.warmup" else 1, value + direction if moved == value else moved)
    if name in (*FRACTIONS, "schedule.factor", "schedule.rise"):
        if value + 0.001 * direction > 0.9:  # what matters up here is the distance to 1
            return max(0.9, round(1 - float(f"{max(1 - value, 1e-9) / factor:.2g}"), 12))
        return round(min(max(value + direction * (0.1 if is_coarse else 0.02), 0), 0.9), 6)
    if value == 0:
        return 0.001 if direction > 0 else 0.0
    return float(f"{value * factor:.3g}")
