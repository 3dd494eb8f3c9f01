"""Formulas from code, print and LaTeX are read as their writers meant them, or refused."""

import random
from contextlib import suppress

import numpy as np
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy import cos, e, exp, log, pi, sin, sqrt

from optiviz.errors import InputError
from optiviz.formula.reading import on_one_line, read_formula
from optiviz.formula.tokens import FormulaError
from optiviz.formula.typed import read_number
from optiviz.problems.surface.function import surface_for
from tests.test_formula import sympys_derivatives, up_to_second_derivatives

POINTS = np.array([[0.7, 1.9, 2.6], [1.3, 0.4, 2.2]])


def assert_reads(text, expected, points=POINTS):
    np.testing.assert_allclose(surface_for(text, 2).loss(*points), expected(*points), rtol=1e-12)


ROSENBROCKS = [
    ("100*(x[1]-x[0]**2)**2+(1-x[0])**2", "x[0] x[1]"),
    ("100*(x(2)-x(1)^2)^2+(1-x(1))^2", "x(1) x(2)"),
    ("100*(x[2]-x[1]^2)^2+(1-x[1])^2", "x[1] x[2]"),
    ("100*(X[:, 1]-X[:, 0]**2)**2+(1-X[:, 0])**2", "x[0] x[1]"),
    ("100*(w[..., 1]-w[..., 0]**2)**2+(1-w[..., 0])**2", "w[0] w[1]"),
    ("f = @(xx) 100*(xx(:,2)-xx(:,1).^2).^2 + (1-xx(:,1)).^2;", "xx(1) xx(2)"),
    ("100(x2-x1^2)^2+(1-x1)^2", "x1 x2"),
    ("100(x₂ − x₁²)² + (1 − x₁)²", "x₁ x₂"),
    ("100(x_2-x_1x_1)^2+(1-x_{1})^2", "x_1 x_2"),
    ("100(v-u^2)^2+(1-u)^2", "u v"),
    ("100(β-α^2)^2+(1-alpha)^2", "α β"),
    ("(1-w)^2+100(b-w^2)^2", "w b"),
    ("(1-slope)^2+100*(intercept-slope^2)^2", "slope intercept"),
    ("f(b, a) = 100(a-b^2)^2+(1-b)^2", "b a"),
    ("f(y, x) = 100(x-y^2)^2+(1-y)^2", "y x"),
    ("f(X, x) = 100(x-X^2)^2+(1-X)^2", "X x"),
    ("f(d, e) = 100(e-d^2)^2+(1-d)^2", "d e"),
    ("F(X, Y) = 100(y-X^2)^2+(1-x)^2", "x y"),
    (r"$L(\theta_1, \theta_2) = 100(\theta_2-\theta^2_1)^2+(1-\theta_{1})^2$", "θ_1 θ_2"),
    (r"\[ f(\mathbf{x}) = 100\left(x_{2}-x_{1}^{2}\right)^{2}+\left(1-x_{1}\right)^{2}. \]", "x_1 x_2"),
    ("lambda q, p: 100*(p-q**2)**2+(1-q)**2", "q p"),
    ("(a, b) => 100*Math.pow(b-a*a, 2) + Math.pow(1-a, 2)", "a b"),
    ("return 100*np.square(y-x**2) + torch.pow(1-x, 2)  # the banana", "x y"),
    ("100*(y-x.pow(2)).square() + (1-x)**2", "x y"),
    ("z <- 100*(y-x^2)^2 + (1-x)^2", "x y"),
    ("a = 1; b = 100; (a-x)^2 + b(y-x^2)^2", "x y"),
    ("a, b = 1, 100\n(a-x)^2  # valley\n + b*(y-x^2)^2", "x y"),
    ("100*(y-x**2)**2 \\\r\n    + (1-x)**2\r\n", "x y"),
    ("def f(x, a=1, b=100):\n    '''Banana.'''\n    return (a-x[0])**2 + b*(x[1]-x[0]**2)**2", "x[0] x[1]"),
    ("import numpy as np\ndef f(p: np.ndarray) -> float:\n  u, s = p\n  r = s-u*u\n  return 100*r*r + (1-u)**2", "u s"),
    ("def f(x):\n  x, y = x[0], x[1]\n  x = x - 1\n  return (100*(y-(x+1)**2)**2\n   + x**2)", "x[0] x[1]"),
    ("def f(x, y):\n  z = y\n  z -= x*x\n  z **= 2\n  z *= 150 + 50\n  z /= 2\n  z += (1-x)**2\n  return z", "x y"),
    ("function f = rosen(x)\n% It's $1\nf = 100*(x(2)-x(1)^2)^2 + ... % wall\n  (1-x(1))^2; % floor\nend", "x(1) x(2)"),
    ("function [y] = f(x)\r\n x1 = x(1); x2 = x(2);\r\n y = (1-x1)^2\r\n y = y + 100*(x2-x1^2)^2", "x(1) x(2)"),
    ("function z = f(v, u) z = 100*(u-v^2)^2 + (1-v)^2 end", "v u"),
    ("%{\nx = 3;\n%}\n100*(y-x.^2).^2...\n + (1-x).^2 % a banana", "x y"),
    ("a=1, b=100; (a-x)^2 + b(y-x^2)^2", "x y"),
    ("a=1, b=100, f(x, y) = (a-x)^2 + b(y-x^2)^2", "x y"),
    ("a=1, b=100, z = (a-x)^2 + b(y-x^2)^2", "x y"),
    ("z = (a-x)^2 + b(y-x^2)^2, a=1, b=100", "x y"),
    ("(a-x)^2 + b(y-x^2)^2, where a=1, b=100", "x y"),
    ("f(x, y) = (a-x)^2 + b*r^2\nwhere a = 1, b = 100, and r = y - x^2", "x y"),
    (r"f(x,y) = (a-x)^2 + b(y-x^2)^2 \quad \text{ with } a=1,\ b=100 \qquad (2)", "x y"),
    ("lambda x, y, a=1, b=100: (a-x)**2 + b*(y-x**2)**2", "x y"),
    (r"\min_{v,u} 100(u-v^2)^2 + (1-v)^2", "v u"),
    (r"\min_x f(x) = 100(x_2-x_1^2)^2 + (1-x_1)^2", "x_1 x_2"),
    (r"\min_\theta 100(\theta_2-\theta_1^2)^2 + (1-\theta_1)^2", "θ_1 θ_2"),
]


@pytest.mark.parametrize(("text", "names"), ROSENBROCKS)
def test_rosenbrock_however_it_is_written(text, names):
    assert read_formula(text).names == tuple(names.split())
    surface = surface_for(text, 2)
    assert surface.loss(-1.2, 1) == pytest.approx(24.2)
    assert surface.gradient(-1.2, 1) == pytest.approx([-215.6, -88])
    assert on_one_line(text).isprintable()
    assert read_formula(on_one_line(text)) == read_formula(text)


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("θ^2", "θ"), ("x[0]^2", "x[0]"), ("@(x) x(1)^2", "x(1)"), ("Y^2", "x y"), ("f(y) = y^2", "y"),
        ("z^2 + x", "x z"), ("(ab - 1)^2", "a b"), ("p(1 - p)", "p"), ("f(a, b) = a^2", "a b"), ("f(x) = x + y", "x y"),
        ("θ₁² + θ₀", "θ₀ θ₁"), ("mu^2 + sigma^2", "mu sigma"), ("t^2", "t"), ("f(x, t) = xt", "x t"),
    ],
)  # fmt: skip
def test_the_variables_and_their_order(text, names):
    assert read_formula(text).names == tuple(names.split())


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("0.1*x1**2+2*x2**2", lambda x, y: 0.1 * x**2 + 2 * y**2),
        ("(2w+b-3)^2", lambda w, b: (2 * w + b - 3) ** 2),
        ("a^2 + 3ab + b^2", lambda a, b: a**2 + 3 * a * b + b**2),
        ("x1x2^2 + x1sin(x2)", lambda x, y: x * y**2 + x * sin(y)),
        ("np.sin(x) + torch.exp(y)*math.pi + pow(x,2) + x.^2./y", lambda x, y: sin(x) + exp(y) * pi + x**2 + x**2 / y),
        ("tf.math.log(x) + math.log(y, 3) + sp.Rational(1, 4)", lambda x, y: log(x) + log(y) / log(3) + 0.25),
        ("np.maximum(x, 1) + min(x, y, 1)", lambda x, y: np.maximum(x, 1) + np.min([x, y, 1 + 0 * x], axis=0)),
        ("F.relu(x - 1) + np.clip(y, 1, 2)", lambda x, y: np.maximum(x - 1, 0) + y.clip(1, 2)),
        ("x**2 if x > 1 else -y", lambda x, y: np.where(x > 1, x**2, -y)),
        ("r = x^2 + y^2\n-exp(-r)", lambda x, y: -exp(-(x**2) - y**2)),
        ("f = (x + 1)\n(y + 2)", lambda x, y: (x + 1) * (y + 2)),
        ("2[x] + x(x+1) + 10yy", lambda x, y: 2 * x + x * (x + 1) + 10 * y * y),
        ("1e-3x + 2e-y", lambda x, y: 0.001 * x + 2 * e - y),
        ("|x||y| + ||x|-1| + ||x|-|y||", lambda x, y: x * y + abs(x - 1) + abs(x - y)),
        ("√2*x + ylog2e", lambda x, y: sqrt(2) * x + y / log(2)),
        ("x^{2} + y^10", lambda x, y: x**2 + y**10),
        (r"\frac{x^{2}}{2}+\left(y-1\right)^{2}", lambda x, y: x**2 / 2 + (y - 1) ** 2),
        (r"\frac12x + \dfrac xy + \frac{y}3\cdot x", lambda x, y: x / 2 + x / y + y / 3 * x),
        (r"\sqrt[3]{-x} + \sqrt2y + \sqrt[4]x", lambda x, y: -np.cbrt(x) + sqrt(2) * y + x**0.25),
        (r"\log_2 x + \log_{3}(y) + \ln x^2 \times 3", lambda x, y: np.log2(x) + log(y) / log(3) + 6 * log(x)),
        (r"\mathrm{e}^x\sin y\,\operatorname{atan}(x)", lambda x, y: exp(x) * sin(y) * np.arctan(x)),
        (r"$$e^{-x^2} + \bigl|x-y\bigr| \lfloor y \rfloor$$", lambda x, y: exp(-(x**2)) + abs(x - y) * np.floor(y)),
    ],
)  # fmt: skip
def test_values(text, expected):
    assert_reads(text, expected)


@pytest.mark.parametrize(
    ("text", "plain"),
    [
        ("a = 2; a + np.arccos(x) + math.asin(y) + 2x", "2 + acos(x) + asin(y) + 2x"),
        ("a = 2; a*atan(x)", "2atan(x)"), ("a = 2; (x-a)**2 + asin(x)", "(x-2)^2 + asin(x)"),
        ("lambda a, b: a + atan(b)", "x + atan(y)"), ("@(a, b) a + atan(b)", "x + atan(y)"),
        ("A = 2; 3A + acos(x)", "3*2 + acos(x)"), ("Acos(x)", "acos(x)"), ("a = 2; aexp(x)", "2exp(x)"),
        (r"a = 2; a\operatorname{atan}(x) + a\cos x", "2atan(x) + 2cos(x)"),
        ("h = 2; p = 3; h sinh(x) + tanh x + p exp(x)", "2sinh(x) + tanh(x) + 3exp(x)"),
        (r"x^2+y \qquad (2.14)", "x^2+y"), (r"x^2+y \quad (3)", "x^2+y"), (r"x^2+y \qquad \text{(3)}", "x^2+y"),
        (r"$$x^2+y, \quad (A.1)$$", "x^2+y"), (r"{\displaystyle f(x,y) = x^2+y.\qquad \left(3a\right)}", "x^2+y"),
        (r"x + \quad (3)", "x + 3"), ("x + sqrt   (3)", "x + sqrt(3)"), ("x^2 (3)", "x^2*3"), ("x *\n  (3)", "x*3"),
        ("(x+1)   (3) + y", "(x+1)*3 + y"), ("x^2   (2y)", "x^2*(2y)"),
        ("@(x, y) (x.^2).^3 + 2^(-y^2) - y^2", "(x^2)^3 + 2^(-y^2) - y^2"), ("2^-x^2", "2^(-(x^2))"),
        ("2.**x**2", "2^(x^2)"),
        ("torch.clamp(x, min=1)", "max(x, 1)"), ("np.clip(x, None, 0.5)", "min(x, 0.5)"),
        ("np.clip(x, a_max=2, a_min=y)", "clip(x, y, 2)"), ("x.clamp(max=y.clip(0, None))", "min(x, max(y, 0))"),
        ("def f(x):\n\tau = 2*x\n\treturn au", "2x"),
    ],
)  # fmt: skip
def test_means_the_same_as_its_plain_spelling(text, plain):
    assert read_formula(text).tree is read_formula(plain).tree


TEST_FUNCTIONS = {
    "ackley": (
        r"-20\exp \left[-0.2{\sqrt {0.5\left(x^{2}+y^{2}\right)}}\right]"
        r"-\exp \left[0.5\left(\cos 2\pi x+\cos 2\pi y\right)\right]+e+20",
        lambda x, y: 20 + e - 20 * exp(-0.2 * sqrt((x*x + y*y) / 2)) - exp((cos(2*pi*x) + cos(2*pi*y)) / 2),
    ),
    "beale": (
        r"\left(1.5-x+xy\right)^{2}+\left(2.25-x+xy^{2}\right)^{2}+\left(2.625-x+xy^{3}\right)^{2}",
        lambda x, y: (1.5 - x + x * y) ** 2 + (2.25 - x + x * y**2) ** 2 + (2.625 - x + x * y**3) ** 2,
    ),
    "goldstein-price": (
        r"\begin{aligned}&\left[1+\left(x+y+1\right)^{2}\left(19-14x+3x^{2}-14y+6xy+3y^{2}\right)\right]\\"
        r"&\left[30+\left(2x-3y\right)^{2}\left(18-32x+12x^{2}+48y-36xy+27y^{2}\right)\right]\end{aligned}",
        lambda x, y: (1 + (x + y + 1) ** 2 * (19 - 14 * x + 3 * x * x - 14 * y + 6 * x * y + 3 * y * y))
        * (30 + (2 * x - 3 * y) ** 2 * (18 - 32 * x + 12 * x * x + 48 * y - 36 * x * y + 27 * y * y)),
    ),
    "bukin": (
        r"100{\sqrt {\left|y-0.01x^{2}\right|}}+0.01\left|x+10\right|.\quad ",
        lambda x, y: 100 * sqrt(abs(y - 0.01 * x * x)) + 0.01 * abs(x + 10),
    ),
    "levi": (
        r"\sin ^{2}3\pi x+\left(x-1\right)^{2}\left(1+\sin ^{2}3\pi y\right)"
        r"+\left(y-1\right)^{2}\left(1+\sin ^{2}2\pi y\right)",
        lambda x, y: sin(3 * pi * x) ** 2
        + (x - 1) ** 2 * (1 + sin(3 * pi * y) ** 2)
        + (y - 1) ** 2 * (1 + sin(2 * pi * y) ** 2),
    ),
    "three-hump camel": (
        r"2x^{2}-1.05x^{4}+{\frac {x^{6}}{6}}+xy+y^{2}",
        lambda x, y: 2 * x**2 - 1.05 * x**4 + x**6 / 6 + x * y + y**2,
    ),
    "easom": (
        r"-\cos \left(x\right)\cos \left(y\right)"
        r"\exp \left(-\left(\left(x-\pi \right)^{2}+\left(y-\pi \right)^{2}\right)\right)",
        lambda x, y: -cos(x) * cos(y) * exp(-((x - pi) ** 2) - (y - pi) ** 2),
    ),
    "cross-in-tray": (
        r"-0.0001\left[\left|\sin x\sin y\exp \left(\left|100-{\frac {\sqrt {x^{2}+y^{2}}}{\pi }}\right|\right)\right|"
        r"+1\right]^{0.1}",
        lambda x, y: -0.0001 * (abs(sin(x) * sin(y) * exp(abs(100 - np.hypot(x, y) / pi))) + 1) ** 0.1,
    ),
    "eggholder": (
        r"-\left(y+47\right)\sin {\sqrt {\left|{\frac {x}{2}}+\left(y+47\right)\right|}}"
        r"-x\sin {\sqrt {\left|x-\left(y+47\right)\right|}}",
        lambda x, y: -(y + 47) * sin(sqrt(abs(x / 2 + y + 47))) - x * sin(sqrt(abs(x - y - 47))),
    ),
    "mccormick": (
        r"\sin \left(x+y\right)+\left(x-y\right)^{2}-1.5x+2.5y+1",
        lambda x, y: sin(x + y) + (x - y) ** 2 - 1.5 * x + 2.5 * y + 1,
    ),
    "schaffer": (
        r"0.5+{\frac {\cos ^{2}\left[\sin \left(\left|x^{2}-y^{2}\right|\right)\right]-0.5}"
        r"{\left[1+0.001\left(x^{2}+y^{2}\right)\right]^{2}}}",
        lambda x, y: 0.5 + (cos(sin(abs(x * x - y * y))) ** 2 - 0.5) / (1 + 0.001 * (x * x + y * y)) ** 2,
    ),
    "mishra's bird": (
        r"\sin(y)e^{\left[(1-\cos x)^{2}\right]}+\cos(x)e^{\left[(1-\sin y)^{2}\right]}+(x-y)^{2}",
        lambda x, y: sin(y) * exp((1 - cos(x)) ** 2) + cos(x) * exp((1 - sin(y)) ** 2) + (x - y) ** 2,
    ),
    "townsend": (
        r"-[\cos((x-0.1)y)]^{2}-x\sin(3x+y)",
        lambda x, y: -cos((x - 0.1) * y) ** 2 - x * sin(3 * x + y),
    ),
}  # fmt: skip


@pytest.mark.parametrize("name", TEST_FUNCTIONS)
def test_the_usual_test_functions_in_wikipedias_latex(name):
    latex, expected = TEST_FUNCTIONS[name]
    assert_reads(rf"{{\displaystyle f(x,y)={latex}}}", expected)


# The ¦ stands before the character that the error points at.
@pytest.mark.parametrize(
    ("marked", "cause"),
    [
        ("¦x(1)", "unclear"), ("¦x[1]^2", "unclear"), ("¦x[0] + x[2]", "unclear"), ("x + ¦x[0]", "beside 'x'"),
        ("x¦[-1]", "vector"), ("x¦[1:]", "vector"), ("x¦[i]^2", "vector"), ("¦x_i^2", "vector"), ("¦x(t)^2", "x*("),
        ("¦x[0][1]", "not a function"), ("x + ¦x2", "x^2"), ("¦x2 + y2", "x^2"), ("¦x4 - x2", "x^4"),
        ("x + y + ¦z", "(x, y, z)"), ("x[0] + x[1] + ¦x[2]", "3 variables"), ("f(a, b, ¦c) = a", "3 variables"),
        ("¦sine(x)", "'sin'"), ("¦sqr(w)", "'sqrt'"), ("¦foo(x)", "unknown"), ("x^2 + ¦pie", "'pi'"),
        ("x^2 + ¦eps", "unknown"), ("¦σ(x)", "not a function"), ("¦ax^2", "a*x"), ("w ¦squared", "unknown"),
        ("wieght^2 + ¦weight", "'wieght'"), ("¦rosenbrok", "unknown"), ("0.5¦f*x", "heading"), ("x + 2¦i", "heading"),
        ("2¦sinuv", "unknown"), ("2¦xsine", "unknown"), ("x + ¦π1", "constant"),
        ("x + sin(¦t)", "heading"), ("R^2 - ¦r^2", "heading"), ("f(x) = ¦a*x", "a = 2"), ("¦х^2 + x", "no meaning"),
        ("¦np.sum(x**2)", "x[0]^2"), ("¦norm(x)", "x[0]^2"), ("¦||x||", "x[0]^2"), ("¦‖x‖", "x[0]^2"),
        ("(x**2)¦.sum()", "x[0]^2"), ("x ¦@ x", "x[0]^2"), ("x^¦T x", "transpose"), (r"¦\sum_i x_i^2", "x[0]^2"),
        ("¦log(x, 2)", "log(base)"), ("¦np.log(x, 2)", "1 argument"), ("¦np.max(x, 0)", "np.maximum"),
        ("¦torch.max(x, 0)", "dimension"), ("¦np.sinc(x)", "unknown function"), ("x ¦% 2", "floor"),
        ("x ¦// 2", "floor"), ("x¦'", "no meaning"), ("1¦,5x", "point"), ("1 ¦000x", "operator"),
        ("|2|x¦|-1|", "two ways"), ("¦cos 2*pi*x", "brackets"), ("x^2 + y^2 ¦= 1", "equation"),
        ("$x^¦23$", "^{23}"), (r"¦\sin^{-1} x", "asin"), (r"¦\sin x y", "brackets"), (r"¦\ln 2\,x", "brackets"),
        (r"¦\sin{\frac{\pi}{2}}x", "brackets"), (r"2¦\frac12 x", "added"), (r"\frac{¦d}{dx}x^2", "derivative"),
        (r"\frac{1}{2}¦\hat{x}", r"\hat"), (r"¦\begin{cases}x\end{cases}", "where("), (r"\alpha + 1\,¦000", "operator"),
        ("x + ¦\frac{x}{2}", "single quotes"), ("¦\theta^2", "single quotes"),
        ("x^2\n¦y^2", "ended"), ("f(x) = a*x^2; ¦a = 2", "ended"), ("¦f = x^2; g = y^2", "never used"),
        ("x = 3; f(¦x, y) = x + y", "already"), ("z = a*x; ¦a = 2; z + a", "both sides"),
        ("x = 3\ndef f(p):\n  ¦x, y = p\n  return x + y", "already"), ("g = x^2; ¦g(y)", "not a function"),
        ("A = 10; 2A + x^2 - ¦Acos(2πx) + y^2 - Acos(2πy)", "A*cos(...) or arccos"),
        ("A = 10; 2*A - ¦Acos(2*pi*x)", "A*cos"), ("a = 2; (x-a)^2 + ¦asin(x)", "a*sin"), ("a^2 + ¦atan(b)", "a*tan"),
        ("f(a, x) = x¦acosx", "a*cos"), ("a = 2; 2a*x + ¦asinh(x)", "a*sinh"), ("r = 2; r + ¦rsqrt(x)", "r*sqrt"),
        ("a = 2; ¦acot(x)", "inverse"), ("h = 2; h + ¦sinhx", "sin(h*"), ("a^2 + ¦asin(x), where a = 2", "a*sin"),
        ("f(x,y) = x^2 + y^2 - 4x + 5    ¦(3)", "equation's number"), ("x^2 + y\t¦(2.1.4)", "equation's number"),
        (r"x^2 \;\; ¦(3)", "equation's number"), ("a = 2   ¦(1)\na*x", "equation's number"),
        (r"x^2 \quad ¦(x > 0)", "remark"), ("2^-x¦^2 + ...\n y", "MATLAB"), (r"\sin{¦) x", "not expected"),
        ("@(x) x(1).^2.¦^3 + x(2)", "MATLAB"), ("@(x,y) 2^-x¦^2+y", "MATLAB"), ("x^2.¦^3", "MATLAB"),
        ("x(1)^2¦^3 + x(2)", "MATLAB"), ("function y = f(x)\ny = 2^x¦^2;\nend", "MATLAB"),
        ("function ¦[f, g] = r(x)\nf = x^2;\ng = 2*x;\nend", "one result"), ("function ¦y = f(x)\nend", "never given"),
        ("function y = f(x)\ny = 0;\n¦for i = 1:2\ny = y + x(i);\nend\nend", "'for' blocks"),
        ("def f(x):\n  ¦if x > 0:\n    return x\n  return -x", "where("), ("def f(x):\n  ¦z += x\n  return z", "value"),
        ("x^2 ¦% bowl", "comment"), ("x.^2 ¦% 2", "remainder"), ("(x\n¦% 2\n)", "remainder"),
        ("x + x^2 + ¦...\n + x^9", "every term"), ("x + ¦...\n", "every term"),
        ("a*x where a = 2; ¦y", "only values"), ("a = 1¦,5; a*x", "point"), ("x + ¦None", "no meaning"),
        ("F.softplus(x, ¦beta=2)", "named argument"), ("x.clamp(0, ¦min=1)", "twice"),
        ("¦np.clip(x, None, None)", "bound"), (r"¦\max_{x,y} xy", "negate"), (r"\min_{¦x>0} x", "variables"),
        ("1¦,000x^2+y^2", "write 1000 or 1.000"), ("¦sin(1,000,000x)", "write 1000000"), ("0¦,125x", "point"),
        ("¦\tau^2 + (\rho-1)^2", "single quotes"), ("x + ¦\rho", "single quotes"), ("¦\tan^2 x", "single quotes"),
    ],
)  # fmt: skip
def test_refusals_point_at_what_was_typed(marked, cause):
    with pytest.raises(FormulaError) as caught:
        read_formula(marked.replace("¦", ""))
    assert cause in caught.value.cause
    assert caught.value.position == marked.index("¦")


def test_an_equations_number_is_no_factor_on_one_line_either():
    with pytest.raises(FormulaError, match="equation's number"):
        read_formula(on_one_line("x^2 + y^2\n(3)"))


@pytest.mark.parametrize("text", ["0.1 # rate", "0.1;", "$5$", r"\frac12", "a = 2", "θ", "1 000", "return 1"])
def test_a_typed_number_is_only_arithmetic(text):
    with pytest.raises(InputError):
        read_number(text)


@pytest.mark.parametrize(
    ("text", "exact"),
    [
        ("np.arctan2(y, x)", "atan2(y, x)"), ("np.hypot(x, y)", "sqrt(x**2 + y**2)"), ("log1p(xy)", "log(1 + x*y)"),
        ("expm1(xy)", "exp(x*y) - 1"), ("cbrt(xy)", "(x*y)**(1/3)"), ("sigmoid(x - y)", "1/(1 + exp(y - x))"),
        ("softplus(xy)", "log(1 + exp(x*y))"), ("np.logaddexp(x, y)", "log(exp(x) + exp(y))"),
        ("arcsinh(x) arccosh(y) + arctanh(x)", "asinh(x)*acosh(y) + atanh(x)"),
        ("sec x csc y + cot(xy)", "sec(x)*csc(y) + cot(x*y)"), ("sech(x) coth(y)", "sech(x)*coth(y)"),
        ("rsqrt(x) exp2(y)", "2**y/sqrt(x)"), ("subtract(add(x, y), divide(x, multiply(y, y)))", "x + y - x/y**2"),
    ],
)  # fmt: skip
def test_library_functions_have_sympys_derivatives(text, exact):
    at = (0.7, 1.3)
    ours = up_to_second_derivatives(surface_for(text, 2), at)
    assert ours == pytest.approx(sympys_derivatives(exact, at), rel=1e-11)


def test_activations_keep_their_slopes_at_the_extremes():
    assert surface_for("sigmoid(x) + softplus(y)", 2).gradient(-1000.0, 1000.0) == pytest.approx([0, 1])
    assert surface_for("relu(x)", 1).gradient(0.0) == [0]


def random_expression(rng, leaves, depth):
    if not depth:
        return rng.choice([*leaves, *leaves, sympy.Rational(rng.randint(1, 30), rng.randint(1, 4)), sympy.pi])
    a = random_expression(rng, leaves, depth - 1)
    b = random_expression(rng, leaves, rng.randrange(depth))
    forms = [a + b, a - b, a * b, a / (2 + b**2), a**2, a**3, sympy.sin(a) ** 2, sympy.cos(a) * b, sympy.atan(a)]
    forms += [sympy.exp(-(a**2)), sympy.log(1 + a**2), sympy.sqrt(1 + a**2), sympy.Abs(a, evaluate=False)]
    return rng.choice(forms)


def as_numpy(expression):
    return sympy.printing.numpy.NumPyPrinter().doprint(expression)


# Each prints with sympy's own printer, for variables with these names.
DIALECTS = {
    "sympy": (str, "u v"),
    "python": (sympy.pycode, "theta1 theta2"),
    "numpy": (as_numpy, "x[0] x[1]"),
    "matlab": (sympy.octave_code, "x(1) x(2)"),
    "javascript": (sympy.jscode, "x y"),
    "latex": (sympy.latex, "x_1 x_2"),
    "greek latex": (lambda expression: sympy.latex(expression, mul_symbol="dot", ln_notation=True), "alpha beta"),
}


@pytest.mark.parametrize("dialect", DIALECTS)
def test_random_expressions_read_back_from_each_dialect(dialect):
    printer, names = DIALECTS[dialect]
    symbols = [sympy.Symbol(name) for name in names.split()]
    first, second = symbols
    rng = random.Random(dialect)
    for _ in range(12):
        expression = random_expression(rng, symbols, 3) + first * second**5
        expected = float(expression.evalf(30, subs={first: 0.7, second: -1.3}))
        assert surface_for(printer(expression), 2).loss(0.7, -1.3) == pytest.approx(expected, rel=1e-9)


PARTS = [
    *"xywθ012 \n;,=:()[]{}|^_*-.$@₁²", "def f(", "return ", "lambda ", "np.", "max", "sin", ".pow(", "if ", "else ",
    r"\frac", r"\sqrt", r"\left", r"\right", r"\sin", r"\begin", r"\mathrm", r"\log", r"\\", "x[0]", "a = ", "f(x) = ",
    "function y = f(x)", "end", "%", "...", "+=", " where ", "clip(", "None", "min=", r"\min_", r"\quad", "(3)",
]  # fmt: skip


@settings(max_examples=1000, derandomize=True)
@given(st.lists(st.sampled_from(PARTS), max_size=12).map("".join))
def test_any_text_is_refused_or_means_the_same_on_one_line(text):
    one_line = on_one_line(text)
    with suppress(InputError):
        formula = read_formula(text)
        assert 1 <= len(formula.names) <= 2
        assert read_formula(one_line) == formula
