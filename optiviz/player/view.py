"""How the player is arranged. None of this changes a result."""

from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from optiviz.analysis.events import Breakpoint
from optiviz.arrays import Window
from optiviz.player.layer_rows import LayerView
from optiviz.record.finding import Fault
from optiviz.record.replay import LAST_UPDATE


class Arrows(Enum):
    """What the arrow keys move."""

    CURSOR = auto()
    START = auto()
    VIEW = auto()
    LAYERS = auto()  # up and down choose a row of their map


class Angles(NamedTuple):
    """In degrees."""

    turn: float = -30
    tilt: float = 35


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
    window: Window | None = None  # None: the terrain's own
    angles: Angles | None = None  # None: from above
    follows: bool = False
    arrows: Arrows = Arrows.CURSOR
    equation: int | None = None  # in slow mode, the last one shown
    update: int = LAST_UPDATE  # within an epoch
    scrolled: dict[str, int] = field(default_factory=dict)  # lines, by the panel's title
    smoothing: float = 0.0  # the share of a figure's values that each mean takes in
    layers: LayerView = field(default_factory=LayerView)
    breakpoint: Breakpoint = field(default_factory=Breakpoint)
    stops_at_events: bool = False
    finding: Fault | None = None  # whose evidence was last shown

    @property
    def is_slow(self) -> bool:
        return self.equation is not None
