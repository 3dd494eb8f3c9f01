"""A formula's own names for its variables are shown, and can be swept."""

import pytest
from textual.geometry import Size

import optiviz
from optiviz.charts.palette import choose_palette
from optiviz.player.editor import edit_scenario
from optiviz.tui.panels.paths import PathsPanel
from tests.support import cli, cli_json, one, write

LINE_FIT = ["--formula", "(2w+b-3)^2", "--start", "2,1"]


def test_indexed_code_runs_like_the_named_surface():
    pasted = one("sgd lr=0.001", formula="100*(x[1]-x[0]**2)**2+(1-x[0])**2", start=(-1.2, 1), steps=20)
    named = one("sgd lr=0.001", surface="rosenbrock", steps=20)
    assert pasted.history["loss"][0] == pytest.approx(24.2)
    assert pasted.history["loss"] == pytest.approx(named.history["loss"])


def test_explain_names_the_variables():
    lines = [line.split() for line in cli("explain", *LINE_FIT, "--opt", "sgd lr=0.1").splitlines()]
    assert ["w", "b"] in lines
    assert ["gradient", "8", "4"] in lines
    assert ["b:", "1", "-", "0.1*4", "=", "0.6"] in lines


def test_check_names_the_variable():
    from optiviz.analysis.parting import compare

    scenario = optiviz.build(formula="f(a, θ) = θ^2", runs=["sgd lr=0.1", "sgd lr=0.2"], steps=3)
    assert compare(scenario, 1e-6) == (False, "they part at step 1, in θ: yours 0.8, reference 0.6")


@pytest.mark.parametrize(
    ("formula", "axis", "losses"),
    [
        ("w + 10b", "start.w", [12, 13]), ("w + 10b", "start.B", [21, 31]), ("w + 10b", "start.y", [21, 31]),
        ("θ + 10φ", "start.theta", [12, 13]), ("x[0] + 10x[1]", "start.x[1]", [21, 31]),
        ("x₁ + 10x₂", "start.x2", [21, 31]), ("f(y, x) = y + 10x", "start.x", [21, 31]),
        ("f(x, X) = x + 10X", "start.X", [21, 31]), ("x + 10y", "START.X", [12, 13]),
    ],
)  # fmt: skip
def test_a_start_is_swept_by_its_name(formula, axis, losses):
    found = cli_json("sweep", "--formula", formula, "--opt", "sgd lr=1e-12", "--steps", "1", "--x", f"{axis}=2:3:2")
    assert found["loss"][0] == pytest.approx(losses)


@pytest.mark.parametrize(
    ("formula", "axes", "cause"),
    [
        ("f(a, x) = ax", ["--x", "start.y=0:1:2"], "start.a and start.x"),
        ("w + 10b", ["--x", "start.w=0:1:2", "--y", "start.x=0:1:2"], "both axes are start.w"),
    ],
)
def test_unclear_axes_are_refused(formula, axes, cause):
    with pytest.raises(optiviz.InputError, match=cause):
        cli("sweep", "--formula", formula, *axes)


def test_a_printed_map_names_the_variables():
    text = cli("sweep", *LINE_FIT, "--steps", "5", "--x", "start.x=0:1:4", "--y", "start.b=0:1:4")
    assert "start.w across, start.b up" in text


@pytest.mark.parametrize(("formula", "across", "up"), [("(2w+b-3)^2", " w → ", " ↑ b "), ("θ^2", " θ → ", "")])
def test_the_paths_panel_names_its_axes(formula, across, up):
    session = edit_scenario(optiviz.build(formula=formula))
    panel = PathsPanel(session, choose_palette("dark", "truecolor"))
    bottom_edge = panel.draw(Size(41, 15), session.visible).line(13)
    assert bottom_edge.endswith(f"{across}┘")
    assert f"└{up}" in bottom_edge


def test_errors_use_the_names():
    with pytest.raises(optiviz.InputError, match="no finite value at θ = -1"):
        optiviz.build(formula="log(θ)", start=[-1])
    with pytest.raises(optiviz.InputError, match="--surface"):
        optiviz.build(formula="rosenbrock")


def test_a_function_of_several_lines_is_saved_and_opened():
    code = "def f(p):\n    a, b = p  # unpack\n    return a**2 + 10*b**2\n"
    optiviz.save(optiviz.build(write("code.toml", f"[surface]\nformula = '''{code}'''")), "saved.toml")
    assert optiviz.build("saved.toml").surface.names == ("a", "b")
