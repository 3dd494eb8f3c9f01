"""The fixed list of functions and constants that formulas may use."""

import math
from typing import NamedTuple

ARGUMENT_NAMES = ("a", "b", "c")  # in the formulas below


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
    "asinh": Function("arcsinh", ("1 / sqrt(a^2 + 1)",)),
    "acosh": Function("arccosh", ("1 / sqrt(a^2 - 1)",)),
    "atanh": Function("arctanh", ("1 / (1 - a^2)",)),
    "atan2": Function("arctan2", ("b / (a^2 + b^2)", "-a / (a^2 + b^2)")),
    "hypot": Function("hypot", ("a / hypot(a, b)", "b / hypot(a, b)")),
    "exp": Function("exp", ("exp(a)",)),
    "log": Function("log", ("1 / a",)),
    "log2": Function("log2", ("1 / (a*log(2))",)),
    "log10": Function("log10", ("1 / (a*log(10))",)),
    "log1p": Function("log1p", ("1 / (1 + a)",)),
    "expm1": Function("expm1", ("exp(a)",)),
    "logaddexp": Function("logaddexp", ("sigmoid(a - b)", "sigmoid(b - a)")),
    "sqrt": Function("sqrt", ("0.5 / sqrt(a)",)),
    "cbrt": Function("cbrt", ("1 / (3*cbrt(a)^2)",)),
    "abs": Function("abs", ("sign(a)",)),
    "sign": Function("sign", ("0",)),
    "floor": Function("floor", ("0",)),
    "ceil": Function("ceil", ("0",)),
    # At a tie each argument takes half, as in torch.
    "min": Function("minimum", ("0.5 + 0.5*sign(b - a)", "0.5 + 0.5*sign(a - b)")),
    "max": Function("maximum", ("0.5 + 0.5*sign(a - b)", "0.5 + 0.5*sign(b - a)")),
    "where": Function("where", ("", "", "")),  # differentiated piece by piece
}
# Functions that stand for a formula in a, b and c.
SHORTHANDS = {
    "pow": "a^b",
    "square": "a^2",
    "rsqrt": "1 / sqrt(a)",
    "exp2": "2^a",
    "sec": "1 / cos(a)",
    "csc": "1 / sin(a)",
    "cot": "cos(a) / sin(a)",
    "sech": "1 / cosh(a)",
    "coth": "1 / tanh(a)",
    "relu": "where(a <= 0, 0, a)",  # flat at 0, as in torch
    "softplus": "logaddexp(0, a)",
    "sigmoid": "exp(-softplus(-a))",  # unlike 1/(1 + exp(-a)), it has a slope where exp overflows
    "clip": "min(max(a, b), c)",
    "clamp_min": "max(a, b)",
    "clamp_max": "min(a, b)",
    "add": "a + b",
    "subtract": "a - b",
    "multiply": "a*b",
    "divide": "a / b",
    "tensor": "a",
}
ALIASES = {
    "ln": "log", "sgn": "sign", "arcsin": "asin", "arccos": "acos", "arctan": "atan", "arctan2": "atan2",
    "arcsinh": "asinh", "arccosh": "acosh", "arctanh": "atanh", "fabs": "abs", "absolute": "abs", "ceiling": "ceil",
    "minimum": "min", "maximum": "max", "power": "pow", "expit": "sigmoid", "clamp": "clip", "rational": "divide",
}  # fmt: skip
CONSTANTS = {"pi": math.pi, "e": math.e}
BUILT_IN = (*CONSTANTS, *FUNCTIONS, *SHORTHANDS, *ALIASES)
# Functions of a whole vector, which get a message of their own.
OF_VECTORS = ("sum", "prod", "mean", "norm", "dot", "inner", "matmul", "array", "reduce_sum", "reduce_mean")
# The words that a rule cannot use as names of its own. It may take any other, such as `power`, and its meaning wins.
RESERVED = frozenset({
    "sin", "cos", "tan", "asin", "acos", "atan", "arcsin", "arccos", "arctan", "sinh", "cosh", "tanh", "exp", "log",
    "ln", "log2", "log10", "sqrt", "abs", "sign", "sgn", "floor", "ceil", "min", "max", "where", "pi", "e",
})  # fmt: skip
