"""The player on recordings and logs, with the numbers read back from the screen."""

import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

import optiviz
from optiviz.charts.heat import peaks
from optiviz.charts.smoothing import smoothed
from optiviz.player.layer_rows import fitted_rows
from optiviz.record.series import Series
from optiviz.sources.opening import open_logged
from optiviz.tui.panels.registry import panels_for
from optiviz.watching import recent
from tests.pilot import opened
from tests.recordings import awkward_recording, event, points, printed, write_recording
from tests.support import network, write

STEPS = np.arange(1, 1001)
SAMPLED = np.array([1, 250, 500, 501, 900])
PARTS = [f"{module}.{kind}" for module in ("attn.qkv", "attn.out", "mlp.up", "mlp.down") for kind in ("weight", "bias")]
LAYERS = ["embed.weight", *(f"blocks.{block}.{part}" for block in range(37) for part in PARTS), "head.weight"]
RNG = np.random.default_rng(0)
VALUES = {
    name: {layer: RNG.uniform(1, 2, len(SAMPLED)) * size for layer in LAYERS}
    for name, size in {"weight_norm": 10, "gradient_norm": 1, "update_norm": 0.01, "effective_rate": 3}.items()
}
VALUES["gradient_norm"]["blocks.20.mlp.up.weight"][2] = 1e4
LOSS = np.where(STEPS == 500, 50, 2 + STEPS % 2)


def big(name="big.optiviz", **options):
    figures = {
        "loss": (STEPS, LOSS),
        "rate": (STEPS, STEPS / 1e6),
        "rate_1": (STEPS, STEPS / 2e6),
        "gradient_norm": (STEPS, 1 + STEPS / 1000),
        "time": (STEPS, STEPS / 4),
        "clipped": ([*range(1, 200), 500], np.ones(200)),
        "skipped": ([750], [1]),
        "weight_norm": (SAMPLED, SAMPLED + 100),
        ("tokens", None): ([100, 600], [3200, 19200]),
    }
    figures |= {(name, layer): (SAMPLED, values) for name in VALUES for layer, values in VALUES[name].items()}
    console = [(step / 4 + 0.1, f"reached {step}\n") for step in range(10, 1001, 10)]
    return open_logged([write_recording(name, {"AdamW": figures}, console=console, **options)])


def joint(name, pattern, sample):
    return np.linalg.norm([VALUES[name][layer][sample] for layer in LAYERS if re.search(pattern, layer)])


def map_rows(user):
    return {label: float(value) for label, value in re.findall(r"^│ *([\w.–]+)[▸ ] .* ([\d.e-]+)│$", user.text, re.M)}


async def go_to(user, step):
    await user.press("g", *str(step), "enter")
    await user.settle()


async def test_the_map_groups_300_tensors_and_opens_down_to_one():
    async with opened(big()) as user:
        await go_to(user, 700)
        await user.press("L")
        rows = map_rows(user)
        assert [*rows][:2] == ["embed.weight", "blocks.0–2"] and [*rows][-1] == "head.weight" and "at 501" in user.text
        assert rows["blocks.0–2"] == approx(joint("gradient_norm", r"s\.[012]\.", 3), rel=5e-3)

        brightest = np.argwhere(user.cells.bg[2:16] == 0xFDE725)
        ((row, column),) = brightest
        line = user.text.splitlines()[2 + row]
        assert "blocks.18–21" in line and (column - line.index("▸")) / (70 - line.index("▸")) == approx(0.5, abs=0.03)

        await go_to(user, 500)
        await user.press(*["down"] * row, "enter")
        assert map_rows(user)["blocks.20.mlp"] == 10_000
        await user.press(*["down"] * [*map_rows(user)].index("blocks.20.mlp"), "enter")
        assert map_rows(user)["up.weight"] == 10_000 and "blocks.20.mlp " in user.text
        await user.press("escape", "escape")
        assert [*map_rows(user)] == [*rows]
        await user.press("escape")
        assert "Loss" in user.text


async def test_the_filter_and_the_other_figures():
    async with opened(big()) as user:
        await go_to(user, 250)
        await user.press("L", "/")
        await user.answer("conv")
        assert "no layer matches" in user.screen_text
        await user.answer("S.7. attn -bias")
        assert map_rows(user) == {
            name: approx(VALUES["gradient_norm"][f"blocks.7.attn.{name}"][1], rel=5e-3)
            for name in ("qkv.weight", "out.weight")
        }
        await user.press("/")
        await user.answer("mlp")
        pattern = r"s\.[01]\.mlp"
        await user.press("y", *"update /", "enter")
        ratio = joint("update_norm", pattern, 1) / joint("weight_norm", pattern, 1)
        assert map_rows(user)["blocks.0–1"] == approx(ratio, rel=5e-3)
        await user.press("y", *"effective", "enter")
        rates = [values[1] for layer, values in VALUES["effective_rate"].items() if re.search(pattern, layer)]
        assert map_rows(user)["blocks.0–1"] == approx(np.mean(rates), rel=5e-3)


async def test_the_inspector_the_bars_and_the_console_are_of_the_cursors_step():
    async with opened(big(), (160, 48)) as user:
        await go_to(user, 500)
        embed = {name: values["embed.weight"][2] for name, values in VALUES.items()}
        assert float(re.search(r"embed.weight +● [█▌]+ ([\d.]+)", user.text)[1]) == approx(embed["weight_norm"], 1e-3)
        assert "reached 500" in user.text and "reached 510" not in user.text and "total 600" in user.text
        await user.press("k")
        assert "│reached 500" not in user.text and "│reached 470" in user.text
        await user.press("i")
        for text in ("step 500 · clipped · 0:02:05 in · took 250 ms", "loss 50 ", "rate_1 0.00025", "3200 (step 100)"):
            assert text in user.text
        shown = re.search(r"│embed.weight((?: +[\d.e-]+){5})", user.text)[1].split()
        weight, gradient, update, rate = embed.values()
        assert list(map(float, shown)) == approx([weight, gradient, update / weight, rate, update], rel=5e-3)
        await user.press("right", "right")
        assert "at step 501" in user.text and "· clipped" not in user.text


async def show_alone(user, panel):
    user.session.view.panels[:] = [panel]
    await user.settle()


def marked_steps(user, glyph, last):
    edge = next(line for line in user.text.splitlines() if "└" in line)
    left = edge.index("└") + 1
    return [(match.start() - left + 0.5) / (edge.index("┘") - left) * last for match in re.finditer(glyph, edge)]


async def test_clipped_and_skipped_steps_are_marked_as_far_as_the_cursor():
    async with opened(big()) as user:
        await show_alone(user, "gradient")
        await go_to(user, 400)
        assert marked_steps(user, "▴", 1000)[-1] == approx(199, abs=14) and not marked_steps(user, "×", 1000)
        await user.press("end")
        assert marked_steps(user, "▴", 1000)[-2:] == approx([199, 500], abs=14)
        assert marked_steps(user, "×", 1000) == approx([750], abs=14)


async def test_smoothing_keeps_the_spike_in_sight():
    async with opened(big()) as user:
        await show_alone(user, "loss")
        await user.press("end", "s", "s")
        await user.settle()
        is_line = user.cells.glyph >> 8 == 0x28
        is_strong = user.cells.fg == user.player.palette.run(0)
        assert "mean of 50" in user.text and is_line[2].any() and not (is_line & is_strong)[:12].any()
        trend = user.player.board.panel("loss").curves(0)[-1]
        assert trend.values[[400, 520]] == approx([2.5, LOSS[471:521].mean()])


def test_a_mean_forgets_a_huge_spike_and_passes_over_nan():
    values = np.ones(100_000)
    values[[10, 20]] = 1e300, np.nan
    trend = smoothed(Series(values), 1000)
    assert trend.steps[-1] == 99_999 and trend.values[0] > 1e297 and (trend.values[10:] == 1).all()


def test_a_cell_has_its_peak_or_what_still_holds():
    series = Series(np.array([1.0, 9, 2, 3]), np.array([12, 14, 20, 41]))
    assert peaks(series, np.arange(0, 51, 10)).tolist()[1:] == [9, 2, 2, 3]


NAMES = st.lists(st.sampled_from(["a", "b", "0", "1", ""]), min_size=1, max_size=4).map(".".join)


@given(st.lists(NAMES, min_size=1, max_size=60, unique=True), st.integers(1, 30))
def test_every_layer_is_in_one_row_and_the_rows_fit(layers, room):
    rows = fitted_rows(tuple(layers), room)
    assert sorted(layer for row in rows for layer in row.layers) == sorted(layers) and len(rows) <= room
    assert len(rows) == len(layers) or room < len(layers)


def append(*frames):
    with Path("live.optiviz").open("ab") as file:
        file.write(b"".join(frames))


async def test_it_follows_a_recording_from_before_its_first_step_until_told_to_stay():
    source = open_logged([write_recording("live.optiviz", {}, console=[(0, "loading\n")], ends=False)])
    async with opened(source) as user:
        await user.press("end")
        assert "loading" in user.text and "waiting for the first update" in user.text
        append(event("run", id=0, optimizer="Adam"), event("figure", id=0, run=0, name="loss"))
        append(points((0, 1, 4.0), (0, 2, 3.5)))
        await user.until(lambda: re.search(r"● live  step 2.*Adam +3.5 +running", user.text, re.S))
        await user.press("left")
        append(points((0, 3, 2.5)))
        await user.until("step 1 / 3")
        await user.press("space")
        await user.until("● live  step 3")
        append(points((0, 4, 1.25)), printed(9, "bye\n"), event("end", ends_the_command=True, error="OSError: full"))
        await user.until(lambda: re.search(r"step 4 / 4.*Adam +1.25 +failed at 4.*OSError: full", user.text, re.S))
        Path("live.optiviz").unlink()
        await user.press("home")
        await user.until("no longer followed")


async def test_side_by_side_with_the_settings_that_differ():
    for name, beta, width in (("a", 0.9, "64"), ("b", 0.99, "128")):
        Path(name).mkdir()
        settings = {"lr": 0.01, "betas": [0.9, beta], "eps": 1e-8}
        figures = {"loss": ([1, 2], [3, beta])}
        write_recording(f"{name}/run.optiviz", {"Adam": figures}, ["train.py", "--width", width, "-v"], settings)
    async with opened(open_logged(["a/run.optiviz", "b/run.optiviz"]), (160, 48)) as user:
        await user.press("end", "c")
        assert re.search(r"a/run.optiviz +betas=\(0.9,0.9\) width=64 +0.9 ", user.text)
        assert re.search(r"b/run.optiviz +betas=\(0.9,0.99\) width=128 +0.99 ", user.text)
        assert re.search(r"● a/run.optiviz.*■ b/run.optiviz", user.text.splitlines()[1])


async def test_a_logs_own_figures_get_panels_and_huge_steps_are_no_burden():
    log = write("metrics.csv", "step,train/loss,kl\n0,4,\n1000000000000,2,0.5\n3000000000000,3,0.125\n")
    source = open_logged([log])
    assert list(panels_for(source)) == ["loss", "inspector", "findings", "figure:kl"]
    async with opened(source) as user:
        await user.press("B", "down", "enter")
        assert "step 3000000000000: the loss" in user.text and "┌ kl " in user.text
        await user.press("i", "left")
        assert "kl 0.5" in user.text
        await user.press("X")
        await user.answer("out.csv")
        await user.until("wrote out.csv")
    assert Path("out.csv").read_text().splitlines()[-1].endswith(",3000000000000,3.0,,,0.125")


async def test_the_picker_lists_recent_recordings():
    for name, loss in (("old", 1), ("gone", 2), ("new", 0.375)):
        recent.remember(Path(write_recording(f"{name}.optiviz", {"SGD": {"loss": ([7], [loss])}})).resolve())
    Path("gone.optiviz").unlink()
    async with opened(None) as user:
        assert re.findall(r"◉ (\w+)", user.screen_text) == ["new", "old"]
        await user.press("enter")
        await user.until(lambda: re.search(r"step 7 / 7.*SGD +lr=0.1 +0.375", user.text, re.S))
        await user.press("escape", *"momentum", "enter")
        await user.until("tuned")


@pytest.mark.parametrize("size", [(80, 24), (160, 48), (30, 9)])
async def test_every_panel_takes_awkward_values(size):
    source = open_logged([awkward_recording()])
    async with opened(source, size) as user:
        assert {"layers", "norms", "console", "step-time", "figure:[b]学"} <= set(panels_for(source))
        for panel in panels_for(source):
            await show_alone(user, panel)
            await user.press("end", "s", "c", "down", "c", "down", "pageup")
            assert "/ 49" in user.text.splitlines()[0]


async def test_a_built_in_network_shows_the_peak_inside_an_epoch():
    scenario = optiviz.build(network(epochs=3), runs=["sgd lr=0.5 batch_size=4 schedule=cosine schedule.unit=update"])
    updates = optiviz.run(scenario)[0].updates
    async with opened(scenario) as user:
        await user.press("end")
        for panel, figure in {"gradient": "gradient_norm", "batch-loss": "loss", "rate": "rate"}.items():
            await show_alone(user, panel)
            (curve,) = user.player.board.panel(panel).curves(0)
            assert curve.values.tolist() == updates[figure].tolist()
            assert curve.steps.tolist() == approx(updates["epoch"])
            assert user.player.board.panel(panel).vertical().scale.high > updates[figure].max()
        await user.press("L")
        assert map_rows_of_a_network(user) == approx(
            [updates[f"gradient_norm of layer {layer}"][-1] for layer in (1, 2, 3)], rel=5e-3
        )


def map_rows_of_a_network(user):
    return [float(value) for value in re.findall(r"^│layer \d .* ([\d.e-]+)│$", user.text, re.M)]
