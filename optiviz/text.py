"""Numbers and users' text, as they are shown."""

import math
import re
from collections.abc import Iterable
from datetime import timedelta
from typing import Any

_SMALLEST_IN_DECIMALS = 0.001
_SECONDS_IN_A_CENTURY = 3e9
_CONTROLS = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def _with_short_exponent(digits: str) -> str:
    """1e8 for 1e+08."""
    return re.sub(r"e\+?(-?)0*(?=\d)", r"e\1", digits)


def rounded(value: float, digits: int) -> float:
    """To this many significant digits, so that what is printed is the value itself."""
    return float(f"{value:.{digits}g}")


def number(value: float, digits: int = 4) -> str:
    """A short spelling, such as 0.05, 1e-8 or 2.404e-17."""
    without_negative_zero = value + 0.0
    return _with_short_exponent(f"{without_negative_zero:.{digits}g}")


def exact(value: object) -> str:
    """A setting's value, spelled so that typing it back gives the same value."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return _with_short_exponent(repr(value).removesuffix(".0"))
    if isinstance(value, list | tuple):
        return "(" + ",".join(map(exact, value)) + ")"
    return str(value)


def point(coordinates: Iterable[float], digits: int = 4) -> str:
    texts = [number(value, digits) for value in coordinates]
    return f"x = {texts[0]}" if len(texts) == 1 else f"({', '.join(texts)})"


def percent(share: float) -> str:
    return f"{share:.1%}" if math.isfinite(share) else ""


def counted(count: int, noun: str) -> str:
    ending = "" if count == 1 else "s"
    return f"{count:,} {noun}{ending}"


def printable(text: str) -> str:
    """The text without control characters, which a terminal would obey."""
    return _CONTROLS.sub(" ", text)


def one_line(text: str) -> str:
    return " ".join(printable(text).split())


def layer_value(value: float) -> str:
    """For a table in which NaN is no value, and infinity any value that is not finite."""
    if math.isnan(value):
        return ""
    if math.isinf(value):
        return "inf/nan"
    is_long_in_decimals = 0 < abs(value) < _SMALLEST_IN_DECIMALS
    return _with_short_exponent(f"{value:.2e}") if is_long_in_decimals else number(value, 3)


def duration(seconds: float) -> str:
    if not abs(seconds) < _SECONDS_IN_A_CENTURY:
        return "?"
    if seconds < 1:
        return f"{number(1000 * seconds, 3)} ms"
    if seconds < 60:
        return f"{number(seconds, 3)} s"
    return str(timedelta(seconds=round(seconds)))


def strict(value: Any) -> Any:
    """The value with None for every number that is not finite, as strict JSON needs."""
    if isinstance(value, dict):
        return {key: strict(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [strict(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
