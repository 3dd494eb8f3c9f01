"""How large an input may be. Each limit is checked before the work it guards begins."""

from optiviz.errors import InputError
from optiviz.recorder import format

LIMITS = {
    "steps or epochs": 2_000_000,
    "runs": 48,
    "changes in a run": 200,
    "rules": 48,
    "notes": 200,
    "seeds": 1_000,
    "steps x runs x seeds": 10_000_000,
    "hidden layers": 32,
    "parameters": 5_000_000,
    "parameters x runs x seeds": 100_000_000,
    "rows": 2_000_000,
    "rows x columns": 120_000_000,
    "rows x units": 200_000_000,
    "grid cells": 1_000_000,
    "grid cells x steps": 10_000_000_000,
    "grid cells on a network or on torch": 2_500,
    "trials": 100_000,
    "characters in a formula": 2_000,
    "levels of nesting in a formula": 50,
    "equations in a rule": 100,
    "bytes in a scenario file": 1_000_000,
    "bytes in a data file": 1_000_000_000,
    "bytes in a recording or a log": format.MOST_BYTES,
    "figures in a recording or a log": format.MOST_FIGURES,
    "runs in a recording": 500,
}


def check_limit(what: str, amount: int) -> None:
    if amount > LIMITS[what]:
        raise InputError(f"too many {what}: {amount:,} is past the limit of {LIMITS[what]:,}")
