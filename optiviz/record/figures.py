"""The figures that optiviz knows by name. A log may have any others."""

import re
from collections.abc import Iterable

MARKS = ("clipped", "skipped")  # these have a value, 1, only at the steps where they happened
_KNOWN = {"loss", "val_loss", "train_accuracy", "val_accuracy", "rate", "gradient_norm", "weight_norm", "time", *MARKS}
_GROUP_RATE = re.compile(r"rate_\d+")  # of the parameter groups after the first
_PANEL_PREFIX = "figure:"


def is_group_rate(name: str) -> bool:
    return bool(_GROUP_RATE.fullmatch(name))


def others_among(names: Iterable[str]) -> list[str]:
    """Those with no panel of their own, each once."""
    return [name for name in dict.fromkeys(names) if name not in _KNOWN and not is_group_rate(name)]


def panel_for(figure: str) -> str:
    return _PANEL_PREFIX + figure


def figure_in(panel: str) -> str | None:
    return panel.removeprefix(_PANEL_PREFIX) if panel.startswith(_PANEL_PREFIX) else None
