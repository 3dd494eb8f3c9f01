"""The surfaces that have names."""

from typing import NamedTuple

from optiviz.arrays import Window


class Named(NamedTuple):
    formula: str
    start: tuple[float, ...]
    view: Window


SURFACES = {
    "bowl": Named("x^2 + 10y^2", (8, 1), ((-5.6, 9), (-1.6, 1.5))),
    "rosenbrock": Named("(1 - x)^2 + 100(y - x^2)^2", (-1.2, 1), ((-2, 2), (-1, 3))),
    "beale": Named("(1.5 - x + xy)^2 + (2.25 - x + xy^2)^2 + (2.625 - x + xy^3)^2", (1, 1), ((-1, 4.5), (-1.5, 2))),
    "booth": Named("(x + 2y - 7)^2 + (2x + y - 5)^2", (-8, -8), ((-10, 10), (-10, 10))),
    "himmelblau": Named("(x^2 + y - 11)^2 + (x + y^2 - 7)^2", (0, 0), ((-5, 5), (-5, 5))),
    "six-hump-camel": Named("(4 - 2.1x^2 + x^4/3)x^2 + xy + (4y^2 - 4)y^2", (1, 1), ((-2.2, 2.2), (-1.3, 1.3))),
    "rastrigin": Named("20 + x^2 - 10cos(2pi x) + y^2 - 10cos(2pi y)", (3.3, 2.6), ((-4.5, 4.5), (-4.5, 4.5))),
    "ackley": Named(
        "20 + e - 20exp(-0.2sqrt(0.5(x^2 + y^2))) - exp(0.5(cos(2pi x) + cos(2pi y)))",
        (2.6, 3.3),
        ((-4.5, 4.5), (-4.5, 4.5)),
    ),
    "saddle": Named("x^2 + 0.25(y^2 - 1)^2", (1.5, 0.001), ((-1.2, 1.8), (-1.6, 1.6))),
    "plateau": Named("1 - exp(-x^2 - 2y^2)", (2, 1), ((-2.5, 2.5), (-1.8, 1.8))),
    "parabola": Named("x^2", (2,), ((-2.5, 2.5),)),
    "double-well": Named("(x^2 - 1)^2 + 0.3x", (1.8,), ((-1.9, 1.9),)),
    "ripples": Named("0.15x^2 + 1 - cos(2x)", (7.2,), ((-7.5, 8.2),)),
}
