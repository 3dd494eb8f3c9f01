"""How the player is arranged. None of this changes a result."""

from dataclasses import dataclass, field

from optiviz.analysis.events import Breakpoint
from optiviz.arrays import Window
from optiviz.scenario.scenario import Scenario


@dataclass
class View:
    panels: list[str]
    selected: int = 0
    is_maximised: bool = False
    is_split: bool = False
    log_loss: bool | None = None  # None: log, unless some loss is negative
    by_evaluations: bool = False
    hidden: set[int] = field(default_factory=set)  # styles
    knob: str = "lr"
    window: Window | None = None  # None: the scenario's own
    angles: tuple[float, float] | None = None  # the turn and the tilt, in 3-D
    follows: bool = False
    arrows_move: str = ""  # "start" or "view"; otherwise the arrows step and pick runs
    equation: int | None = None  # in slow mode, the last one shown
    update: int = -1  # within an epoch
    scroll: int = 0
    breakpoint: Breakpoint = field(default_factory=Breakpoint)
    stops_at_events: bool = False

    @classmethod
    def for_scenario(cls, scenario: Scenario) -> "View":
        usual = ["loss", "predictions", "norms"] if scenario.is_network else ["paths", "loss", "norms"]
        usual += ["rate"] * any(phase.schedule for run in scenario.runs for phase in run.phases)
        return cls(list(dict.fromkeys(scenario.table.panels)) or usual, log_loss=scenario.log_loss)
