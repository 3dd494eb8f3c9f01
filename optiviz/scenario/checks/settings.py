"""Mistakes in the settings of a run and of its changes."""

import math
from collections.abc import Collection, Iterator
from typing import Any

from optiviz.errors import InputError, unknown
from optiviz.optimizers import catalogue
from optiviz.optimizers.rule import Rule
from optiviz.optimizers.schedules import KINDS
from optiviz.scenario.checks.faults import Fault
from optiviz.scenario.checks.validation import misplaced_key
from optiviz.scenario.raw import Raw
from optiviz.scenario.runs import NETWORK_ONLY
from optiviz.scenario.saving.toml_pieces import Place
from optiviz.scenario.tables import ScheduleTable, schedule_table, tidy_name, typed_number


class SettingsCheck:
    """Checks one run's stages in order, since a change builds on the settings before it."""

    def __init__(self, rule: Rule | None, has_ranges: bool, is_network: bool) -> None:
        self.rule = rule
        self.has_ranges = has_ranges
        self.is_network = is_network
        self.settings: Raw = dict(rule.settings) if rule else {}

    def faults(self, place: Place, written: Raw, fields: Collection[str]) -> Iterator[Fault]:
        """`fields` are the keys that are not the optimizer's own."""
        stage = catalogue.with_pairs_split(written, self.rule.settings if self.rule else ())
        for key in NETWORK_ONLY:
            if key in stage and not self.is_network:
                yield Fault((*place, key), "applies only to networks")
        yield from _schedule_faults((*place, "schedule"), schedule_table(stage.get("schedule")))
        for key, value in stage.items():
            if key not in fields:
                yield from self._own_setting_faults((*place, key), key, value, fields)
        if self.has_ranges:
            for key, message in catalogue.range_faults(self.settings).items():
                if key in stage:
                    yield Fault((*place, key), message)

    def _own_setting_faults(self, place: Place, key: str, value: Any, fields: Collection[str]) -> Iterator[Fault]:
        if self.rule is None:
            if not _is_plain(value):
                yield Fault(place, "must be a finite number, a word or a list of them")
        elif key not in self.rule.settings:
            yield Fault(place, _why_unknown(key, self.rule, fields))
        else:
            try:
                self.settings[key] = _as_number(value, default=self.rule.settings[key])
            except InputError as error:
                yield Fault(place, str(error))


def _schedule_faults(place: Place, schedule: Any) -> Iterator[Fault]:
    """Wrong types are left to pydantic."""
    if not isinstance(schedule, dict):
        return
    kind = tidy_name(schedule.get("kind", "constant"))
    if not isinstance(kind, str):
        return
    if kind not in KINDS:
        yield Fault(place, unknown("schedule", kind, KINDS))
        return
    taken = [*KINDS[kind], "warmup", "unit"]
    of_other_kinds = ScheduleTable.model_fields.keys() - {"kind", *taken}
    for key in schedule.keys() & of_other_kinds:
        yield Fault((*place, key), f"a {kind} schedule takes only {', '.join(taken)}")


def _is_plain(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return all(map(_is_plain, value))
    if isinstance(value, float):
        return math.isfinite(value)
    return value is None or isinstance(value, int | str)


def _why_unknown(key: str, rule: Rule, fields: Collection[str]) -> str:
    if members := [name for name in catalogue.PAIRS.get(key, ()) if name in rule.settings]:
        return f"must be a list of {len(members)} numbers: {' and '.join(members)}"
    return misplaced_key(key) or unknown("setting", key, [*rule.settings, *fields])


def _as_number(value: Any, default: Any) -> float:
    if not _is_plain(value):
        raise InputError("must be a finite number")
    if isinstance(default, bool) != isinstance(value, bool):
        raise InputError("must be true or false" if isinstance(default, bool) else "must be a number")
    try:
        return float(typed_number(value))
    except (TypeError, OverflowError):
        raise InputError("must be a number") from None
