"""Breakpoints that the script judges by itself, so that it stops at the very update."""

from __future__ import annotations

import math
import operator
from typing import NamedTuple

FIGURES = ("loss", "gradient_norm", "rate", "step")
NOT_FINITE = "not finite"
COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "=": operator.eq}


class Condition(NamedTuple):
    figure: str
    test: str  # one of the comparisons, or NOT_FINITE
    bound: float = 0.0
    is_logged: bool = False  # by the script, rather than measured by the recorder
    run: int | None = None  # None for any

    def holds_for(self, value: float) -> bool:
        if self.test == NOT_FINITE:
            return not math.isfinite(value)
        return bool(COMPARISONS[self.test](value, self.bound))

    @property
    def text(self) -> str:
        if self.test == NOT_FINITE:
            return f"{self.figure} {NOT_FINITE}"
        return f"{self.figure} {self.test} {self.bound:.12g}"

    def reason(self, value: float) -> str:
        return self.text if self.figure == "step" else f"{self.text} (it is {value:.4g})"
