"""What the player shows: runs that are being computed, or that were recorded.

A source gives a `title` and its `runs`. Everything else has a default that suits a finished log.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from optiviz.record.answer import Answer
from optiviz.record.console import Console
from optiviz.record.controls import Controls, Report
from optiviz.record.finding import Finding
from optiviz.record.history import History
from optiviz.record.replay import Replay
from optiviz.record.seeds import reported
from optiviz.record.terrain import Terrain
from optiviz.record.verdict import Verdict


class Capability(Enum):
    SURFACE = auto()  # runs move over a function, which `terrain` describes
    LAYERS = auto()  # the weights are in named layers
    REPLAY = auto()  # `replay` can look inside any step
    PREDICTIONS = auto()  # and can show what a model predicts there
    EDITING = auto()  # it comes from a scenario, which can be changed, searched and saved
    INSPECTION = auto()  # there is something to say of any one step
    LOGGED = auto()  # it is real training, with whatever figures were kept of it
    CONSOLE = auto()  # and with what its command printed
    STEERING = auto()  # the script of the run in focus is live, so it has `controls`
    PAUSED = auto()  # and those have paused it


Need = Capability | str  # of a panel or an action: a capability, or the name of a figure


@dataclass(frozen=True)
class RunRecord:
    name: str
    seeds: Sequence[History]  # the same number for every run
    settings: Mapping[str, object] = field(default_factory=dict)
    optimizer: str = ""
    short_name: str = ""  # for use beside the settings, if the name repeats them
    changes: Sequence[int] = ()  # the steps at which its settings change

    @property
    def history(self) -> History:
        """The first seed's."""
        return self.seeds[0]

    @property
    def longest(self) -> History:
        """Of the seeds that count so far."""
        return max(reported(self.seeds), key=lambda seed: seed.last)


class Note(NamedTuple):
    at: int
    text: str


class Presentation(NamedTuple):
    """How a source would like to be shown at first."""

    panels: tuple[str, ...] = ("loss",)
    log_loss: bool | None = None  # None: log, unless some loss is negative
    speed: float | None = None  # None: one that suits the length
    smoothing: float = 0.0


class Caveat(NamedTuple):
    """A way in which a run is not what its name says."""

    brief: str
    text: str


class LiveTrial(NamedTuple):
    """The latest to begin, in a race that is not over."""

    place: int  # from 1
    among: int
    run: int  # the index of its first


class Activity(NamedTuple):
    label: str
    progress: float = 0.0  # from 0 to 1; 0 if it is not known


class Source:
    unit = "step"
    capabilities: frozenset[Capability] = frozenset()
    presentation = Presentation()
    may_grow = False  # whether `work` can find news even when there is nothing to wait for
    notes: Sequence[Note] = ()
    listing: Sequence[str] = ()  # of a script to show, with each line after "  ", "- " or "+ "
    conditions: Sequence[str] = ()  # what a viewer must know to read the curves, such as "noise on"

    def __init__(self, title: str, runs: Sequence[RunRecord]) -> None:
        """There is at least one run. Others may be added as the source grows."""
        self.title = title
        self.runs = runs

    @property
    def figures(self) -> set[str]:
        """Those that some run has for its whole model."""
        return {name for run in self.runs for name in run.history.names}

    def offers(self, needs: Iterable[Need]) -> bool:
        return all(need in (self.figures if isinstance(need, str) else self.capabilities) for need in needs)

    @property
    def layer_count(self) -> int:
        return max(len(run.history.layers("weight_norm")) for run in self.runs)

    @property
    def last(self) -> int:
        """The end of the timeline."""
        return max(seed.last for run in self.runs for seed in run.seeds)

    @property
    def newest(self) -> int:
        """The furthest step that can be shown yet."""
        return self.last

    @property
    def version(self) -> int:
        """Changes whenever a history does."""
        return 0

    @property
    def is_live(self) -> bool:
        """Whether something else is still adding to it, so that its end is not known."""
        return False

    @property
    def activity(self) -> Activity | None:
        """What the histories are waiting for; None once they are complete."""
        return None

    @property
    def is_busy(self) -> bool:
        """Whether `work` has anything to do."""
        return self.activity is not None

    def work(self, seconds: float) -> None:
        """Computes or reads, for about this long at most."""

    def close(self) -> None:
        """Ends any processes that it has started."""

    def verdict(self, index: int) -> Verdict | None:
        """Why a run ended as it did, if that is known."""
        return None

    def findings(self, index: int) -> Sequence[Finding]:
        """What has gone wrong in a network's run so far, the cause first. It never waits."""
        return ()

    def reveal_answer(self) -> bool:
        """In a lesson that holds its findings back. Returns whether there was anything left to reveal."""
        return False

    def advice(self, index: int) -> Answer[dict[str, object]] | None:
        """What to try instead. It may take more runs, so ask again until it is final."""
        return None

    def facts(self, index: int) -> Sequence[str]:
        """Short remarks on a run, the most telling first."""
        return self.runs[index].history.about.remarks

    def caveats(self, index: int) -> Sequence[Caveat]:
        """They are among its facts too."""
        return ()

    @property
    def live_trial(self) -> LiveTrial | None:
        return None

    def description(self, index: int) -> Sequence[str]:
        """Paragraphs on how a run was set up."""
        return ()

    def console(self, index: int) -> Console | None:
        return None

    def controls(self, index: int) -> Controls | None:
        """None unless the run's script is live."""
        return None

    def take_reports(self) -> list[Report]:
        """What the scripts have answered since the last call."""
        return []

    def by_update(self, index: int) -> Answer[History] | None:
        """Where a step has several updates, a run's figures at each, with fractions for steps. It never waits."""
        return None

    def rate_may_change_within_a_step(self, index: int) -> bool:
        return False

    @property
    def terrain(self) -> Terrain:
        raise NotImplementedError("only a source with Capability.SURFACE has a terrain")

    @property
    def replay(self) -> Replay:
        raise NotImplementedError("only a source with Capability.REPLAY can replay")
