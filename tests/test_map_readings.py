"""What the settings map and the basin map show, read from the screen and held to a loop written here."""

import re
from typing import NamedTuple

import numpy as np
import pytest

from optiviz.search.axis import Axis
from tests.pilot import opened
from tests.reading import COLOURS, NUMBER, Chart, frames, half_cells, hue_among, numbers_after, places_of, printed, tint

BUDGET = 300
TOLERANCE = 1e-3
LIMITS = {"steps": BUDGET, "stop": {"gradient_below": TOLERANCE}}
BOWL = LIMITS | {"surface": {"formula": "x^2 + 10y^2", "start": [8, 1]}}
WELLS = LIMITS | {"surface": {"formula": "(x^2 - 1)^2 + (y - x/2)^2", "start": [1.5, -1], "view": [[-2, 2], [-2, 2]]}}


class Ending(NamedTuple):
    steps: int
    position: np.ndarray


def heavy_ball(gradient, start, lr, beta):
    position = np.array(start, float)
    velocity = 0
    for step in range(BUDGET):
        if np.linalg.norm(gradient(*position)) < TOLERANCE:
            return Ending(step, position)
        velocity = beta * velocity - lr * gradient(*position)
        position = position + velocity
    return Ending(BUDGET, position)


def on_the_bowl(lr, beta):
    return heavy_ball(lambda x, y: np.array([2 * x, 20 * y]), [8, 1], lr, beta)


def on_the_wells(start, lr, beta):
    return heavy_ball(lambda x, y: np.array([4 * x * (x**2 - 1) - (y - x / 2), 2 * (y - x / 2)]), start, lr, beta)


async def finish_map(user):
    await user.settle()
    assert user.app.screen.sweep.done


def without_the_preview(cells):
    right, _ = places_of("┐", cells)[0].astype(int)
    return cells.part(0, 0, right + 1, cells.height)


async def test_the_settings_map():
    async with opened(BOWL, size=(120, 40), runs=["momentum lr=0.055 beta=0.3"]) as user:
        await user.press("M")
        user.app.screen.use_axes(Axis.parse("lr=0.025:0.205:7"), Axis.parse("beta=0:0.8:9"))
        await user.press("right", "up", "up")
        await finish_map(user)
        cells = user.cells

    ending = on_the_bowl(0.085, 0.5)
    x, y = ending.position
    assert f"lr=0.085 beta=0.5: converged after {ending.steps} steps" in str(cells)
    assert numbers_after("steps, loss", cells) == [printed(x**2 + 10 * y**2)]
    chart = Chart(without_the_preview(cells))
    assert chart.mark("+") == chart.about(0.085, 0.5)
    root = np.sqrt(10)  # of the condition number
    assert chart.mark("★") == chart.about(2 / (1 + root) ** 2, ((root - 1) / (root + 1)) ** 2)

    steps = []
    lightness = []
    for lr in np.linspace(0.025, 0.205, 7):
        for beta in np.linspace(0, 0.8, 9):
            ((column, row),) = chart.places(lr, beta).astype(int)
            around = chart.inside.part(column - 1, row, 3, 1)  # a line or a mark may cross the middle
            is_stable = 20 * lr < 2 * (1 + beta)
            assert ("╱" in str(around)) != is_stable, (lr, beta)
            if is_stable:
                steps.append(on_the_bowl(lr, beta).steps)
                _, green, _ = tint(chart.inside.bg[row, column])
                lightness.append(green)
    assert np.corrcoef(np.log(steps), lightness)[0, 1] < -0.99
    ramp = re.search(r"steps to converge: (\d+) █+ (\d+)", str(cells))
    assert [int(text) for text in ramp.groups()] == [min(steps), max(steps)]


async def test_the_settings_map_along_one_setting():
    async with opened(BOWL, size=(120, 40), runs=["sgd lr=0.05", "momentum lr=0.05 beta=0.3"]) as user:
        await user.press("M")
        user.app.screen.use_axes(Axis.parse("lr=0.02:0.09:8"), None)
        await finish_map(user)
        cells = user.cells

    chart = Chart(without_the_preview(cells), is_log=True)
    rates = np.linspace(0.02, 0.09, 8)
    for colour, name, beta in [(COLOURS[0], "sgd", 0), (COLOURS[1], "momentum", 0.3)]:
        assert numbers_after(f"{name} lr=0.05: converged after", cells) == [on_the_bowl(0.05, beta).steps]
        chart.assert_lines(colour, (rates, [on_the_bowl(lr, beta).steps for lr in rates]))


async def test_the_basin_map():
    runs = {"●": {"lr": 0.04, "beta": 0}, "■": {"lr": 0.04, "beta": 0.8}}
    async with opened(WELLS, size=(100, 30), runs=["sgd lr=0.04", "momentum lr=0.04 beta=0.8"]) as user:
        await user.press("A", "right", "up")
        await finish_map(user)
        cells = user.cells
        start = list(user.app.screen.values.values())

    key = re.findall(rf"█ ([AB]) \(({NUMBER}), ({NUMBER})\)", str(cells))
    minima = np.array([[float(x), float(y)] for _, x, y in key])
    key_colours = [cells.fg[row, column] for column, row in places_of("█", cells).astype(int)[: len(key)]]
    assert sorted(minima.tolist()) == [[-1, -0.5], [1, 0.5]]
    shown_start = re.search(rf"from \(({NUMBER}), ({NUMBER})\)", str(cells))
    assert [float(text) for text in shown_start.groups()] == printed(start, 3)

    def basin(ending):
        return np.linalg.norm(minima - ending.position, axis=1).argmin()

    reached = set()
    for pane, (marker, settings) in zip(frames(cells), runs.items(), strict=True):
        ending = on_the_wells(start, **settings)
        letter = "AB"[basin(ending)]
        reached.add(letter)
        assert f"{marker} {letter} in {ending.steps} " in str(cells)

        chart = Chart(pane)
        assert chart.mark("+") == chart.about(*start)
        other = 1 - basin(ending)  # the path from the cursor covers its own minimum's letter
        assert chart.mark("AB"[other]) == chart.about(*minima[other])
        some = np.s_[::5, ::3]
        ground = half_cells(chart.inside)[some]
        starts = np.stack(chart.grid(), axis=-1)[some][ground >= 0]
        expected = [basin(on_the_wells(each, **settings)) for each in starts]
        assert np.mean(hue_among(ground[ground >= 0], key_colours) == expected) == pytest.approx(1, abs=0.1)
    assert reached == {"A", "B"}
