"""Where a recorded run is not what its name and settings say."""

import math

from optiviz.record.figures import is_group_rate
from optiviz.record.history import History
from optiviz.record.source import Caveat
from optiviz.sources.recording.events import Rates
from optiviz.sources.recording.history import RecordedHistory
from optiviz.text import number

_NEAR_ENOUGH = 0.05  # as a share of the rate; a schedule may turn just short of its peak


def of_interventions(history: History) -> Caveat | None:
    if not (isinstance(history, RecordedHistory) and history.interventions):
        return None
    return Caveat("changed by hand", f"changed by hand from step {history.interventions[0].step + 1}")


def of_peak_rate(history: History, rates: Rates) -> Caveat | None:
    """Unless some group has peaked at the trial's named rate, or is still warming up to it."""
    groups = [history.series(name) for name in history.names if name == "rate" or is_group_rate(name)]
    nearest = min(filter(len, groups), key=lambda each: abs(each.values.max() - rates.trials), default=None)
    if nearest is None:
        return None
    place = int(nearest.values.argmax())
    peak = float(nearest.values[place])
    is_live = history.outcome is None
    is_warming_up = is_live and peak < rates.trials and nearest.steps_of(place) >= history.last
    if is_warming_up or math.isclose(peak, rates.trials, rel_tol=_NEAR_ENOUGH):
        return None
    peaked = f"its rate peaked at {number(peak)}" + (" so far" if is_live else "")
    cause = f"lr={number(rates.trials)} stands for the script's {number(rates.scripts)}"
    return Caveat(f"peak lr {number(peak)}", f"{peaked}: {cause}")
