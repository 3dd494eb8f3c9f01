"""The tables of a scenario file, with the type and range of each key."""

import csv
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, PlainValidator

from optiviz.errors import InputError
from optiviz.formula.typed import read_number
from optiviz.scenario.code import Attached, Code
from optiviz.text import one_line

FORMAT = 1
SURFACE_PANELS = ("paths", "loss", "norms", "inspector", "rate", "gradient", "norm-curve", "difference", "sharpness")
NETWORK_PANELS = (
    "loss", "norms", "predictions", "inspector", "accuracy", "norm-curve", "rate", "histogram",
    "layer-gradients", "update-ratio", "pulls", "landscape", "sharpness", "difference",
    "gradient", "batch-loss", "layers",
)  # fmt: skip
# The keys of [data] that apply only to generated data, and only to a table with named columns.
GENERATOR_KEYS = ("samples", "noise")
COLUMN_KEYS = ("target", "decimal", "drop", "keep")
_SEED_LIMIT = 2**32  # NumPy and scikit-learn take no larger seed, and no count comes near it
_LONGEST_WAIT = 1e6  # seconds


def tidy_name(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


def typed_number(value: Any) -> Any:
    return read_number(value) if isinstance(value, str) else value


def schedule_table(value: Any) -> Any:
    """A schedule may be written as just its kind."""
    return {"kind": value} if isinstance(value, str) else value


def _singular(value: Any) -> Any:
    name = tidy_name(value)
    return name.removesuffix("s") if name in ("epochs", "updates") else name


def _line(value: Any) -> Any:
    return one_line(value) if isinstance(value, str) else value


def _joined_lines(value: Any) -> Any:
    return "\n".join(map(str, value)) if isinstance(value, list) else value


def _whole(value: Any) -> Any:
    value = typed_number(value)
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _python_object(value: Any) -> Code | Attached:
    if not isinstance(value, Code | Attached):
        raise ValueError("a scenario file cannot bring in Python; use the command line or the Python API")
    return value


def _optimizer(value: Any) -> str | Code | Attached:
    if isinstance(value, Code | Attached):
        return value
    if not isinstance(value, str):
        raise ValueError("must be an optimizer's name, in quotes")
    return value.strip() if "." in value or ":" in value else tidy_name(value)


def _column_name(value: Any) -> Any:
    return str(value) if type(value) is int else value


def column_names(value: Any) -> tuple[str, ...]:
    """From a list of names and numbers, or from one text with commas."""
    if isinstance(value, str):
        value = filter(None, next(csv.reader([one_line(value)], skipinitialspace=True)))
    elif not isinstance(value, list | tuple):
        value = [value]
    names = tuple(map(_column_name, value))
    if not all(isinstance(name, str) for name in names):
        raise InputError("must be a list of columns' names or numbers")
    return names


Named = BeforeValidator(tidy_name)
Real = Annotated[float, Field(allow_inf_nan=False), BeforeValidator(typed_number)]
Whole = Annotated[int, Field(ge=0, lt=_SEED_LIMIT), BeforeValidator(_whole)]
Count = Annotated[Whole, Field(ge=1)]
Amount = Annotated[Real, Field(ge=0)]
Share = Annotated[Real, Field(ge=0, lt=1)]
Line = Annotated[str, BeforeValidator(_line)]
ColumnNames = Annotated[tuple[str, ...], BeforeValidator(column_names)]
PythonObject = Annotated[Any, PlainValidator(_python_object)]


class Table(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid", frozen=True, defer_build=True)


class SurfaceTable(Table):
    formula: str | None = None
    name: Annotated[str, Named] | None = None
    start: list[Real] | None = None
    view: list[list[Real]] | None = None


class StopTable(Table):
    gradient_below: Amount | None = None  # None: one that suits the surface
    diverged_above: Amount | None = None
    hung_after: Annotated[Amount, Field(le=_LONGEST_WAIT)] = 10.0


class NetworkTable(Table):
    hidden: list[Count] = [32]
    activation: Annotated[Literal["tanh", "relu", "sigmoid", "gelu"], Named] = "relu"
    dropout: Share = 0.0
    loss: Annotated[Literal["mse", "half_mse"], Named] = "mse"
    init: Annotated[Literal["numpy", "torch", "after_data"], Named] = "numpy"
    dtype: Annotated[Literal["float32", "float64"], Named] = "float64"
    model: PythonObject = None


class DataTable(Table):
    name: Annotated[str, Named] | None = None
    file: str | None = None
    target: Annotated[str, BeforeValidator(_column_name)] | None = None
    drop: ColumnNames = ()
    keep: ColumnNames = ()
    arrays: PythonObject = None
    task: Annotated[Literal["classification", "regression"], Named] | None = None
    decimal: Literal[".", ","] | None = None
    samples: Annotated[Whole, Field(ge=2)] | None = None
    noise: Amount | None = None
    validation: Share = 0.25
    stratify: bool = True
    standardise: bool = True
    seed: Whole = 0


class ScheduleTable(Table):
    kind: Annotated[str, Named] = "constant"
    unit: Annotated[Literal["epoch", "update"], BeforeValidator(_singular)] = "epoch"  # on a surface, both mean steps
    warmup: Whole = 0
    every: Count | None = None
    factor: Annotated[Real, Field(gt=0, le=1)] | None = None
    length: Count | None = None
    min_lr: Amount | None = None
    growth: Count | None = None
    rise: Annotated[Share, Field(gt=0)] | None = None


class Options(Table):
    """What a run may set beside its optimizer's own settings, which are the extra keys."""

    model_config = ConfigDict(extra="allow")

    schedule: Annotated[ScheduleTable, BeforeValidator(schedule_table)] | None = None
    batch_size: Count | None = None
    dropout: Share | None = None
    l2: Amount = 0.0
    clip: Amount = 0.0
    noise: Amount = 0.0


class ChangeTable(Options):
    at: Whole


class RunTable(Options):
    name: Line | None = None
    optimizer: Annotated[Any, PlainValidator(_optimizer)]
    patience: Count | None = None
    change: list[ChangeTable] = []


class RuleTable(Table):
    settings: dict[str, bool | Real] = {}
    state: dict[str, float | str] = {}
    equations: Annotated[str, BeforeValidator(_joined_lines)]
    summary: Line = ""
    citation: Line = ""
    momentum_state: str = ""
    effective_rate: str = ""


class NoteTable(Table):
    at: Whole
    text: Line


class ScenarioTable(Table):
    format: Whole = FORMAT
    title: Line = ""
    summary: Line = ""
    order: int = 0
    steps: Count | None = None
    epochs: Count | None = None
    engine: Annotated[Literal["numpy", "torch"], Named] | None = None
    seed: Whole = 0
    batch_seed: Whole | None = None
    seeds: Count = 1
    batch_size: Count = 32
    panels: list[Annotated[str, Named]] = []
    loss_axis: Annotated[Literal["log", "linear"], Named] | None = None
    speed: Annotated[Real, Field(gt=0)] | None = None
    surface: SurfaceTable | None = None
    stop: StopTable = Field(default_factory=StopTable)
    network: NetworkTable = Field(default_factory=NetworkTable)
    data: DataTable | None = None
    rule: dict[str, RuleTable] = {}
    run: list[RunTable] = []
    note: list[NoteTable] = []
