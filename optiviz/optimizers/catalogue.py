"""The built-in rules, and the values that their settings may take."""

import tomllib
from collections.abc import Collection, Mapping
from functools import cache
from pathlib import Path
from typing import Any

from optiviz.optimizers.rule import Rule

_TABLES = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
NAMES = tuple(_TABLES)
# Settings that say how much of the past is kept. They lie between 0 and 1, and are tuned on that scale.
MOMENTUM_SETTINGS = ("beta", "beta1", "momentum")
FRACTIONS = (*MOMENTUM_SETTINGS, "beta2", "alpha", "rho", "dampening", "eta_minus", "dropout")
# torch's tuples, and our names for their members. Some optimizers have a third beta, or more.
PAIRS = {
    "betas": tuple(f"beta{place}" for place in range(1, 10)),
    "etas": ("eta_minus", "eta_plus"),
    "step_sizes": ("step_min", "step_max"),
}


def with_pairs_split(settings: Mapping[str, Any], known: Collection[str]) -> dict[str, Any]:
    """Tuples as their members, where `known` has just those. A member that is given by name wins."""
    split = dict(settings)
    for pair, names in PAIRS.items():
        members = [name for name in names if name in known]
        values = settings.get(pair)
        if pair in known or not isinstance(values, list | tuple):
            continue
        if members and len(values) == len(members):
            del split[pair]
            split |= {name: value for name, value in zip(members, values) if name not in settings}
    return split


def table(name: str) -> dict[str, Any]:
    """A rule that is `like` another takes from it whatever it does not give itself."""
    own = dict(_TABLES[name])
    base = _TABLES[own.pop("like")] if "like" in own else {}
    settings = base.get("settings", {}) | own["settings"]
    return {"state": {}, **base, **own, "settings": settings}


@cache
def built_in(name: str) -> Rule:
    return Rule(**table(name))


def range_faults(settings: Mapping[str, Any]) -> dict[str, str]:
    """What is out of range among a built-in rule's settings, by setting."""
    faults = {name: "must not be negative" for name, value in settings.items() if value < 0}
    faults |= {name: "must be below 1" for name in ("beta1", "beta2", "eta_minus") if settings.get(name, 0) >= 1}
    faults |= {name: "must be at most 1" for name in ("rho", "alpha") if settings.get(name, 0) > 1}
    if settings.get("eta_minus") == 0:
        faults["eta_minus"] = "must be above 0"
    if "eta_plus" in settings and settings["eta_plus"] <= 1:
        faults["eta_plus"] = "must be above 1"
    if settings.get("nesterov") and (not settings["momentum"] or settings["dampening"]):
        faults["nesterov"] = "needs momentum above 0 and no dampening"
    return faults
