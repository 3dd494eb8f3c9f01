"""How exported scripts are put together, and the short loop for rules on a surface."""

import importlib
import os
import re
import sys
import zipfile
from pathlib import Path

import pytest

import optiviz
from optiviz.export.script import linker
from optiviz.optimizers import catalogue
from optiviz.optimizers.schedules import KINDS
from tests.scripts import SCRIPT, assert_prints_the_results_of, assert_script_agrees, exported, python
from tests.support import ROOT, network, write

SURFACE_LESSONS = sorted(path.stem for path in (ROOT / "scenarios").glob("*.toml") if "[data]" not in path.read_text())
# A point with no gradient, where a run can only be judged by the general loop.
CONE = {"formula": "sqrt(x^2+y^2)", "start": [1, 0]}
REACHES_THE_TIP = "sgd lr=0.25"

HEAVY_BALL = """
name = 'momentum'
lr = 0.05
beta = 0.9

w = np.array(START, float)
v = np.zeros_like(w)
for t in count(1):
    g = gradient(*w)
    if status := ending(t - 1, w, g):
        break
    v = beta*v - lr*g
    w = w + v
print("""


def is_short(source):
    return "class " not in source


def on_the_bowl(*runs, **options):
    return optiviz.build(surface="bowl", runs=runs, **options)


def test_one_rule_is_the_loop_of_a_textbook():
    source = assert_script_agrees(on_the_bowl("momentum lr=0.05"))
    assert HEAVY_BALL in source
    assert len([line for line in source.splitlines() if line]) <= 35


def test_the_short_loop_gives_the_closed_form():
    exported(optiviz.build(formula="x^2", start=[8], runs=["sgd lr=0.25"], steps=5))
    x = 8 * 0.5**5
    assert python(SCRIPT).splitlines()[1] == f"sgd: out_of_steps, steps 5, loss {x * x}, position [{x}]"


@pytest.mark.parametrize("lesson", SURFACE_LESSONS)
def test_every_lesson_on_a_surface_gets_the_short_loop(lesson):
    assert is_short(assert_script_agrees(optiviz.build(lesson, seeds=1)))


@pytest.mark.parametrize("name", catalogue.NAMES)
def test_every_rule_gets_the_short_loop(name):
    scenario = optiviz.build(surface="rosenbrock", runs=[f"{name} lr=0.001"], steps=200)
    assert is_short(assert_script_agrees(scenario))


@pytest.mark.parametrize(("lr", "status"), [(0.02, "converged"), (1e-5, "out_of_steps"), (0.3, "diverged")])
def test_a_student_can_edit_the_rate(lr, status):
    source = exported(on_the_bowl("momentum lr=0.05"))
    SCRIPT.write_text(source.replace("lr = 0.05", f"lr = {lr}"))
    assert f": {status}," in python(SCRIPT)
    assert_prints_the_results_of(on_the_bowl(f"momentum lr={lr}"))


def test_runs_of_one_rule_share_a_function():
    source = exported(optiviz.build("momentum"))
    assert re.findall(r"def (\w+)\(name", source) == ["sgd", "momentum"]
    assert "momentum('tuned', lr=0.115, beta=0.3)" in source


def test_branches_that_the_settings_decide_are_gone():
    runs = ["sgd lr=0.01 momentum=0.9 nesterov=true", "rmsprop centered=true", "adamw amsgrad=true", "sgd momentum=0.5"]
    source = assert_script_agrees(on_the_bowl(*runs, steps=50))
    assert "w = w - lr*(g + momentum*b)" in source
    assert not re.search("where|started|dampening|nesterov=True", source)


@pytest.mark.parametrize(
    ("option", "word"),
    [
        ("l2=0.1", "l2"),
        ("noise=0.1", "noise"),
        ("clip=1", "clip"),
        ("schedule=cosine", "schedule"),
        ("@9 lr=0.02", "=="),
    ],
)
def test_an_option_has_lines_only_where_it_is_used(option, word):
    def loop(source):
        return source[source.index("for t in") :]

    assert word in loop(assert_script_agrees(on_the_bowl(f"sgd lr=0.05 {option}")))
    assert word not in loop(exported(on_the_bowl("sgd lr=0.05")))


OPTIONS = [
    *(f"sgd lr=0.01 schedule={kind} schedule.warmup={warmup}" for kind in KINDS for warmup in (0, 7)),
    "adam lr=0.1 l2=0.1 noise=0.3 clip=0.5",
    "sgd lr=0.01 schedule=cosine @10 lr=0.02 @20 schedule=constant",
    "sgd lr=0.01 @5 momentum=0.9 dampening=0.5 clip=1 @10 momentum=0 noise=0.1 @15 clip=0 schedule=exponential",
    "rprop lr=0.02 @5 eta_plus=1.5",
    "adam lr=0.1 @5 amsgrad=true @500 lr=1",
]


def test_options_and_changes_in_the_short_loop():
    assert is_short(assert_script_agrees(optiviz.build({"surface": CONE, "seed": 3}, runs=OPTIONS, steps=30)))


def test_options_and_changes_in_the_general_loop():
    runs = [*OPTIONS, REACHES_THE_TIP, "sgd lr=0.01 l2=0.5 @9 l2=0"]
    source = assert_script_agrees(optiviz.build({"surface": CONE, "seed": 3}, runs=runs, steps=30))
    assert not is_short(source)
    assert "import torch" not in source


@pytest.mark.parametrize(
    ("surface", "stop", "spec"),
    [
        (CONE, {}, REACHES_THE_TIP),
        ({"formula": "1e20 + sqrt(x^2+y^2)", "start": [1, 0]}, {}, REACHES_THE_TIP),
        ({"formula": "(x-10000000)^2", "start": [0]}, {}, "sgd lr=0.1"),
        ({"formula": "x^2", "start": [8]}, {"diverged_above": 5}, "sgd lr=0.3"),
        ({"formula": "x^2", "start": [8]}, {}, "sgd lr=0.3 @9 l2=0.1"),
    ],
)
def test_rare_endings_get_the_general_loop(surface, stop, spec):
    assert not is_short(assert_script_agrees(optiviz.build({"surface": surface, "stop": stop}, runs=[spec])))


@pytest.mark.parametrize(("start", "stop"), [([0], {}), ([3], {"diverged_above": 5}), ([3], {"gradient_below": 7})])
def test_the_short_loop_has_the_scenarios_own_limits(start, stop):
    content = {"surface": {"formula": "x^2", "start": start}, "stop": stop}
    assert is_short(assert_script_agrees(optiviz.build(content, runs=["sgd lr=1.1"])))


@pytest.mark.parametrize("others", [[], ["sgd"], ["sgd l2=0.1 @3 l2=0"]], ids=["flat", "function", "general"])
def test_a_rule_may_use_the_scripts_own_names(others):
    rule = {
        "settings": {"base_lr": 0.5, "count": 2, "inf": 1},
        "state": {"status": 1, "loss": 0},
        "equations": "gradient = g*base_lr\nname = 2*status\nloss = loss + gradient\ncosine = loss / count\n"
        "print = cosine*name*inf\nunused = 2*g\nw = w - lr*print",
    }
    content = {"surface": {"formula": "x^2"}, "rule": {"ending": rule}}
    assert_script_agrees(optiviz.build(content, runs=["ending schedule=cosine clip=1 noise=0.1", *others], steps=9))


@pytest.mark.parametrize(
    ("spec", "short"), [("radam beta2=0.6", True), ("guarded", True), ("capped", True), ("unguarded", False)]
)
def test_a_division_by_zero_ends_as_in_optiviz(spec, short):
    rules = {
        "guarded": {"equations": "w = w - g*where(t > 1, lr/(t - 1), lr)"},
        "capped": {"equations": "w = w - lr*g*min(1/(t - 1), 1)"},
        "unguarded": {"equations": "w = w - g*(lr/(t - 3))"},
    }
    scenario = optiviz.build({"surface": {"formula": "x^2"}, "rule": rules}, runs=[spec], steps=9)
    assert is_short(assert_script_agrees(scenario)) == short


def test_torch_optimizers_on_a_surface_meet_the_same_penalty_noise_and_clipping():
    runs = ["torch.optim.Adam lr=0.1 l2=0.3 noise=0.2 clip=2", "torch.optim.LBFGS lr=0.1 max_iter=3 l2=0.3"]
    assert_script_agrees(on_the_bowl(*runs, steps=9))


def test_a_plain_network_has_none_of_the_optional_pieces():
    source = exported(optiviz.build(network(), runs=["adam"]))
    optional = "Patience|UsersNetwork|ByRule|Partner|load|write_groups|set_gradients|make_dense|cosine|moons"
    assert not re.search(rf"^(class|def) ({optional})\b", source, re.MULTILINE)


@pytest.mark.parametrize(
    "content",
    [
        {"data": {"name": "diabetes"}, "network": {"hidden": [4], "init": "after_data", "loss": "half_mse"}},
        {"data": {"name": "iris", "validation": 0}, "network": {"hidden": [4], "init": "torch"}, "seed": 3},
    ],
)
def test_networks_start_from_the_same_data_and_weights(content):
    assert_script_agrees(optiviz.build(content, epochs=3, runs=["adam lr=0.01", "momentum clip=0.1 @2 noise=0.1"]))


def test_a_wheel_writes_the_same_scripts():
    python("-m", "hatchling", "build", "--target", "wheel", "--directory", Path("dist").resolve(), cwd=ROOT)
    (wheel,) = Path("dist").glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall("installed")
    lessons = ["schedules", "early-stopping"]
    export = f"import optiviz\nfor name in {lessons}: optiviz.save(optiviz.build(name), name + '.py')"
    used = python("-c", f"{export}\nprint(optiviz.__file__)", env=os.environ | {"PYTHONPATH": "installed"})
    assert Path(used.strip()).resolve().is_relative_to(Path("installed").resolve())
    for name in lessons:
        assert Path(f"{name}.py").read_text() == exported(optiviz.build(name))


LIBRARY = '''"""A library."""

import math
import os
from decimal import Decimal
from functools import cache

# In radians.
TURN = 2 * math.pi


def unused() -> str:
    return os.sep


@cache
def arc(
    radius: Decimal,
    share: float = 0.5,
) -> Decimal:
    return radius * TURN * share  # kept
'''
LINKED = """import math
from functools import cache


# In radians.
TURN = 2 * math.pi


@cache
def arc(radius, share=0.5):
    return radius * TURN * share  # kept


print(arc(1))
"""


@pytest.fixture
def library(monkeypatch):
    write("arcs.py", LIBRARY)
    monkeypatch.syspath_prepend(Path.cwd())
    yield importlib.import_module("arcs")
    del sys.modules["arcs"]


def test_the_linker_copies_what_is_used_and_nothing_else(library):
    assert linker.linked("", "print(arc(1))", [library]) == LINKED


def test_a_head_stands_in_for_a_definition(library):
    write("script.py", linker.linked("TURN = 360", "print(arc(1))", [library]))
    assert python(SCRIPT) == "180.0\n"


@pytest.mark.parametrize(("tail", "cause"), [("chord(1)", "not defined"), ("TURN = arc(1)", "two meanings")])
def test_the_linker_refuses_a_missing_name_and_a_clash(library, tail, cause):
    with pytest.raises(LookupError, match=cause):
        linker.linked("", tail, [library])


def test_a_start_typed_as_whole_numbers_gives_the_same_results():
    source = exported(optiviz.build(surface="bowl", steps=50, runs=["rprop lr=0.1"], start=[3, 2]))
    assert "START = [3.0, 2.0]" in source
    with_floats = python(SCRIPT)
    SCRIPT.write_text(source.replace("[3.0, 2.0]", "[3, 2]"))
    assert python(SCRIPT) == with_floats


def test_a_title_prints_as_it_was_written():
    title = "Übung 3: η und \\beta"
    exported(optiviz.build({"title": title, "surface": {"name": "bowl"}, "steps": 2}))
    assert python(SCRIPT).splitlines()[0] == title
    assert python(SCRIPT, env=os.environ | {"PYTHONIOENCODING": "ascii"}).startswith("?bung 3: ? und")
