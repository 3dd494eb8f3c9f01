import math
import random
from contextlib import suppress

import numpy as np
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

from optiviz.errors import InputError
from optiviz.formula.compiler import evaluate, for_floats
from optiviz.formula.parser import parse
from optiviz.formula.printer import show
from optiviz.formula.reading import read_formula
from optiviz.formula.tokens import FormulaError
from optiviz.formula.typed import read_number, read_numbers
from optiviz.problems.surface.function import surface_for
from optiviz.problems.surface.minima import find_minima
from optiviz.problems.surface.named import SURFACES


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("5^1+1", 6), ("-3^2", -9), ("x^2+10y^2", 74), ("2e-3", 0.002), ("2^3^2", 512), ("2**-1", 0.5),
        ("x²+10y²", 74), ("x⁻¹", 0.125), ("x − 2 × y", 6), ("2·π", 2 * math.pi), ("X^2 + SIN(0Y)", 64),
        ("xy", 8), ("2xy^2", 16), ("x^2y", 64), ("(x+1)(y+1)", 18), ("x(y+1)", 16), ("½x", 4), ("√(x+1)", 3),
        ("|y - x|", 7), ("2|y - x| + |x|", 22), ("sin²(x) + cos^2(x)", 1), ("sin x cos y", math.sin(8) * math.cos(1)),
        ("ln(e)", 1), ("log10(100)", 2), ("2e", 2 * math.e), ("x/2*y", 4), ("𝑥\u00a0+\u200b𝑦", 9), ("eʸ", math.e),
        ("where(x < 1, 2, 3)", 3), ("where(0 ≤ y < 2, 5, 6)", 5), ("(x > 0) + (y > 0)", 2), ("max(x,2)", 8),
        ("2[x + {y}]", 18), ("9**9**9", math.inf),
    ],
)  # fmt: skip
def test_reads_maths_as_people_write_it(text, expected):
    assert evaluate(parse(text, "xy"), {"x": 8.0, "y": 1.0}) == pytest.approx(expected, rel=1e-15)


@pytest.mark.parametrize(
    ("text", "position", "cause"),
    [
        ("0,05x", 1, "point"), ("max(x, 0,5)", 0, "takes 2"), ("1/2x", 3, "brackets"), ("e^2x", 3, "brackets"),
        ("x2", 0, "x^2"), ("x 2", 2, "operator"), ("sin 2x", 0, "brackets"), ("sin^-1(x)", 0, "power"),
        ("x + sqr(y)", 4, "did you mean 'sqrt'"), ("(x + 1", 6, "')' is missing"), ("x +", 3, "ends too soon"),
        ("x!", 1, "no meaning"), ("y = x + y", 2, "both sides"), ("1.2.3x", 3, "operator"), ("1e999x", 0, "large"),
        ("__import__('os')", 0, "unknown name"), ("x.real", 1, "no meaning"), ("(" * 60 + "x" + ")" * 60, 50, "nested"),
    ],
)  # fmt: skip
def test_refuses_what_is_unclear_and_points_at_it(text, position, cause):
    with pytest.raises(FormulaError) as caught:
        read_formula(text)
    assert caught.value.position == position
    assert cause in caught.value.cause


@pytest.mark.parametrize(("text", "dimensions"), [("f(x,y) = x^2", 2), ("F(x)=x^2", 1), ("y = x^2", 1), ("z = y", 2)])
def test_a_heading_is_understood(text, dimensions):
    assert len(read_formula(text).names) == dimensions


def test_typed_numbers():
    assert [read_number(text) for text in ("0,05", "1e-3", "1/8", "−2", "1,5e-2")] == [0.05, 0.001, 0.125, -2, 0.015]
    assert read_numbers("8,1") == read_numbers("(8, 1)") == [8, 1]
    for text in ("1,000", "nan", "1/0", "fast", ""):
        with pytest.raises(InputError):
            read_number(text)


def up_to_second_derivatives(surface, at):
    return [surface.loss(*at), *surface.gradient(*at), *surface.hessian(*at).ravel()]


def sympys_derivatives(text, at):
    """The value, the gradient and the Hessian, in one list."""
    symbols = sympy.symbols("x y")
    exact = sympy.sympify(text)
    gradient = [exact.diff(symbol) for symbol in symbols]
    hessian = [slope.diff(symbol) for slope in gradient for symbol in symbols]
    values = dict(zip(symbols, at))
    return [float(each.subs(values)) for each in (exact, *gradient, *hessian)]


def random_formula(rng, depth):
    if not depth:
        return rng.choice(["x", "y", "x", "y", "2", "0.5", "pi"])
    a = random_formula(rng, depth - 1)
    b = random_formula(rng, rng.randrange(depth))
    forms = ["({a} + {b})", "({a} - {b})", "({a})*({b})", "({a})/(2 + ({b})**2)", "({a})**2", "({a})**3", "-({a})"]
    forms += ["(1.5 + sin({a}))**cos({b})", "log(1 + ({a})**2)", "sqrt(1 + ({a})**2)", "asin(sin({a})/2)"]
    forms += [f"{name}(cos({{a}})/2)" for name in ("exp", "tan", "atan", "acos", "sinh", "cosh", "tanh")]
    return rng.choice(forms).format(a=a, b=b)


@pytest.mark.parametrize("seed", range(40))
def test_values_and_derivatives_agree_with_sympy(seed):
    rng = random.Random(seed)
    text = random_formula(rng, 3) + " + x*y"
    at = (rng.uniform(-1, 1), rng.uniform(-1, 1))
    surface = surface_for(text, 2)
    assert up_to_second_derivatives(surface, at) == pytest.approx(sympys_derivatives(text, at), rel=1e-9, abs=1e-11)
    assert parse(show(surface.tree), "xy") is surface.tree
    (as_float,) = for_floats("xy", [surface.tree])(*at)
    long_enough_for_simd = [np.full(17, value) for value in at]
    assert (surface.loss(*long_enough_for_simd) == as_float).all()


def test_pieces_have_the_slope_of_the_piece_in_force():
    surface = surface_for("where(x > 0, sqrt(x), x^2) + abs(y) + max(x, y) + log2(y^2)", 2)
    assert surface.gradient(-1.0, -2.0) == pytest.approx([-2 + 1, -1 - 1 / math.log(2)])


@settings(max_examples=600)
@given(
    st.lists(st.sampled_from([*"xye0129.,+-*/^()|<= ²⁻√π½[]İ", "sin", "where", "max", "1e9"]), max_size=14).map("".join)
    | st.text(max_size=8)
)
def test_any_text_is_either_refused_or_usable(text):
    with suppress(InputError), np.errstate(all="ignore"):
        surface = surface_for(text, 2)
        as_floats = for_floats("xy", [surface.tree, *surface.gradient_trees])(0.0, -1.5)
        np.testing.assert_array_equal(as_floats, [surface.loss(0.0, -1.5), *surface.gradient(0.0, -1.5)])


def test_the_longest_formula_has_second_derivatives():
    surface = surface_for("*".join(["x"] * 999), 1)
    assert surface.hessian(1.0) == 999 * 998
    with pytest.raises(InputError, match="characters in a formula"):
        surface_for("x+" * 1000 + "x", 1)


@pytest.mark.parametrize(
    ("name", "lowest", "count"),
    [
        ("bowl", (0, 0), 1), ("rosenbrock", (1, 1), 1), ("beale", (3, 0.5), 1), ("booth", (1, 3), 1),
        ("himmelblau", (3, 2), 4), ("six-hump-camel", (0.089842, -0.712656), 2), ("ackley", (0, 0), 1),
        ("rastrigin", (0, 0), 1), ("saddle", (0, 1), 2), ("plateau", (0, 0), 1), ("ripples", (0,), 1),
    ],
)  # fmt: skip
def test_finds_the_known_minima(name, lowest, count):
    surface = surface_for(SURFACES[name].formula, len(lowest))
    minima = find_minima(surface, SURFACES[name].view)
    best = minima[np.isclose(surface.loss(*minima.T), surface.loss(*lowest), atol=1e-5)]
    assert len(best) == count
    assert np.abs(best - lowest).max(axis=1).min() < 1e-5
    if name == "six-hump-camel":
        assert surface.loss(*minima[0]) == pytest.approx(-1.0316284535, abs=1e-10)
