"""The fixed list of functions and constants that formulas may use."""

import math
from typing import NamedTuple


class Function(NamedTuple):
    numpy_name: str
    slopes: tuple[str, ...]  # the derivative by each argument, as formulas in a and b


FUNCTIONS = {
    "sin": Function("sin", ("cos(a)",)),
    "cos": Function("cos", ("-sin(a)",)),
    "tan": Function("tan", ("1 / cos(a)^2",)),
    "asin": Function("arcsin", ("1 / sqrt(1 - a^2)",)),
    "acos": Function("arccos", ("-1 / sqrt(1 - a^2)",)),
    "atan": Function("arctan", ("1 / (1 + a^2)",)),
    "sinh": Function("sinh", ("cosh(a)",)),
    "cosh": Function("cosh", ("sinh(a)",)),
    "tanh": Function("tanh", ("1 / cosh(a)^2",)),
    "exp": Function("exp", ("exp(a)",)),
    "log": Function("log", ("1 / a",)),
    "log2": Function("log2", ("1 / (a*log(2))",)),
    "log10": Function("log10", ("1 / (a*log(10))",)),
    "sqrt": Function("sqrt", ("0.5 / sqrt(a)",)),
    "abs": Function("abs", ("sign(a)",)),
    "sign": Function("sign", ("0",)),
    "floor": Function("floor", ("0",)),
    "ceil": Function("ceil", ("0",)),
    # At a tie each argument takes half, as in torch.
    "min": Function("minimum", ("0.5 + 0.5*sign(b - a)", "0.5 + 0.5*sign(a - b)")),
    "max": Function("maximum", ("0.5 + 0.5*sign(a - b)", "0.5 + 0.5*sign(b - a)")),
    "where": Function("where", ("", "", "")),  # differentiated piece by piece
}
ALIASES = {"ln": "log", "arcsin": "asin", "arccos": "acos", "arctan": "atan", "sgn": "sign"}
CONSTANTS = {"pi": math.pi, "e": math.e}
RESERVED = frozenset({*FUNCTIONS, *ALIASES, *CONSTANTS})
