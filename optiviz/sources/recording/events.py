"""The events of a recording, checked."""

from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, Field, TypeAdapter

from optiviz.recorder.format import MOST_RUNS
from optiviz.text import one_line, printable

_LONGEST_LINE = 500
_END_OF_TIME = 2**33  # seconds since 1970
_MOST_PROCESSES = 2**31
_MOST_STEPS = 2**32

Line = Annotated[str, AfterValidator(lambda text: one_line(text[:_LONGEST_LINE]))]
Setting = bool | int | float | Line | list[bool | int | float | Line]


class Command(BaseModel):
    event: Literal["command"]
    words: list[Line]
    folder: Line
    started: float = Field(ge=0, lt=_END_OF_TIME)


class Process(BaseModel):
    event: Literal["process"]
    host: Line
    pid: int = Field(gt=0, lt=_MOST_PROCESSES)


class Group(BaseModel):
    tensors: int
    settings: dict[Line, Setting]


class RunBegins(BaseModel):
    event: Literal["run"]
    id: int
    optimizer: Line
    model: Line = ""
    groups: list[Group] = []


class FigureBegins(BaseModel):
    event: Literal["figure"]
    id: int
    run: int
    name: Line
    layer: Line = ""
    is_logged: bool = False


class Notice(BaseModel):
    event: Literal["notice"]
    text: Line


class Marked(BaseModel):
    event: Literal["mark"]
    run: int
    step: int = Field(ge=0, lt=_MOST_STEPS)
    text: Line
    kind: Line = ""  # "change" or "restore" if it alters the training


class Observed(BaseModel):
    event: Literal["observation"]
    run: int
    step: int = Field(ge=0, lt=_MOST_STEPS)
    kind: Line
    where: Line = ""
    details: dict[Line, Setting] = {}


class Listens(BaseModel):
    """Where the script's process can be reached, on its own machine."""

    event: Literal["control"]
    host: Line
    address: Line


class Race(BaseModel):
    """The command is run as trials."""

    event: Literal["race"]
    steps: Annotated[int, Field(gt=0, lt=_MOST_STEPS)] | None = None
    is_range_test: bool = False
    trials: int = Field(0, ge=0, le=MOST_RUNS)  # 0 if it is not known


class TrialBegins(BaseModel):
    event: Literal["trial"]
    name: Line = ""


class Replaced(BaseModel):
    """One of the script's optimizers, and the attributes that it has lost."""

    event: Literal["replaced"]
    optimizer: Line
    lost: list[Line]


class Rates(BaseModel):
    """The trial's named rate, and the script's that it stands for."""

    event: Literal["rates"]
    trials: float
    scripts: float


class Refusal(BaseModel):
    """Why the script cannot be run as the trial asks."""

    event: Literal["refusal"]
    text: Line


class TrialEnds(BaseModel):
    event: Literal["trial_end"]
    status: int
    error: Line = ""


class End(BaseModel):
    event: Literal["end"]
    ends_the_command: bool
    status: int | None = None  # below 0 for a signal
    error: Line = ""
    traceback: Annotated[str, AfterValidator(printable)] = ""


OfTrials = Race | TrialBegins | Replaced | Rates | Refusal | TrialEnds
Event = Command | Process | RunBegins | FigureBegins | Notice | Marked | Observed | Listens | OfTrials | End
EVENT: TypeAdapter[Event] = TypeAdapter(Annotated[Event, Field(discriminator="event")])
