"""Gives a scenario another surface or other data, and keeps every setting that can still apply."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from optiviz.errors import InputError, unknown
from optiviz.files import is_word_but_no_file
from optiviz.problems.data.datasets import BUNDLED
from optiviz.problems.data.given import Arrays
from optiviz.scenario.checks.data import sheet_in
from optiviz.scenario.code import Attached
from optiviz.scenario.library import lessons
from optiviz.scenario.raw import Raw
from optiviz.scenario.runs import NETWORK_ONLY
from optiviz.scenario.tables import COLUMN_KEYS, GENERATOR_KEYS, NETWORK_PANELS, SURFACE_PANELS, tidy_name

_FOR_ANY_DATA = ("validation", "stratify", "standardise", "seed")
_FOR_THE_SAME_COLUMNS = (*COLUMN_KEYS, "task")


def _remove(table: Raw, keys: Iterable[str]) -> None:
    for key in keys:
        table.pop(key, None)


def _is_from_a_lesson(raw: Raw) -> bool:
    """By the title, which outlasts edits."""
    return "title" in raw and any(lesson.title == raw["title"] for lesson in lessons())


def _leave_old_problem(raw: Raw, new_kind: str) -> None:
    """A lesson's title, axis and runs were chosen for its own problem. What users wrote is theirs to keep."""
    is_lesson = _is_from_a_lesson(raw)
    if is_lesson:
        _remove(raw, ["title", "loss_axis"])
    if new_kind in raw:
        return
    _remove(raw, ["surface", "steps", "data", "network", "epochs", "batch_size", "speed"])
    _remove(raw.get("stop", {}), ["gradient_below"])
    if is_lesson:
        _remove(raw, ["run", "panels", "stop", "seeds", "engine"])
    possible_panels = NETWORK_PANELS if new_kind == "data" else SURFACE_PANELS
    if any(tidy_name(panel) not in possible_panels for panel in raw.get("panels", [])):
        del raw["panels"]
    if new_kind == "surface":
        for run in raw.get("run", []):
            for stage in (run, *run.get("change", [])):
                _remove(stage, NETWORK_ONLY)


def replace_surface(raw: Raw, surface: Raw, start: Sequence[float] | None) -> None:
    view = None if _is_from_a_lesson(raw) else raw.get("surface", {}).get("view")
    _leave_old_problem(raw, "surface")
    raw["surface"] = surface
    if view and start and len(view) == len(start):
        surface["view"] = view


def gives_tokens_to_a_model(raw: Raw) -> bool:
    """Integers must reach a user's model as they are, since they may be the rows of an embedding."""
    arrays = raw.get("data", {}).get("arrays")
    are_integers = arrays and isinstance(arrays.value, Arrays) and arrays.value.may_be_tokens
    return bool(are_integers and raw.get("network", {}).get("model"))


def _data_table(data: str | Path | Attached, has_target: bool) -> Raw:
    """With only the key that says where the data is."""
    if isinstance(data, Attached):
        return {"arrays": data}
    if str(data).lower() in BUNDLED and not (has_target and Path(data).exists()):
        return {"name": str(data)}
    if is_word_but_no_file(str(data)):
        raise InputError("no such file, and " + unknown("data set", str(data), BUNDLED))
    return {"file": str(Path(data).expanduser())}


def _keys_that_still_apply(raw: Raw, new: Raw, target: str | None) -> list[str]:
    old = raw.get("data", {})
    keys = list(_FOR_ANY_DATA)
    if gives_tokens_to_a_model(raw) and not old.get("standardise"):
        keys.remove("standardise")  # that was for the tokens
    if "name" in new and BUNDLED[new["name"].lower()].generate:
        keys += GENERATOR_KEYS
    sheet = sheet_in(new.get("arrays"))
    needs_target = "file" in new or (sheet and not sheet.target)
    has_same_target = "target" in old and (not target or tidy_name(target) == tidy_name(str(old["target"])))
    if needs_target and has_same_target:
        keys += _FOR_THE_SAME_COLUMNS
    return keys


def replace_data(raw: Raw, data: str | Path | Attached, target: str | None) -> None:
    new = _data_table(data, has_target=bool(target))
    kept_keys = _keys_that_still_apply(raw, new, target)
    kept = {key: value for key, value in raw.get("data", {}).items() if key in kept_keys}
    _leave_old_problem(raw, "data")
    raw["data"] = new | kept
    if "name" not in new and tidy_name(raw.get("network", {}).get("init")) == "after_data":
        del raw["network"]["init"]
