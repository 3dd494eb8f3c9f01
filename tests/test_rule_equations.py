"""A rule's equations are read as their writer meant them, or refused."""

import re
import subprocess
import sys

import pytest

import optiviz
from tests.support import cli, write


def scenario_with(equations, settings="lr = 0.1, beta = 0.9", state="m = 0"):
    rule = f"[rule.mine]\nsettings = {{ {settings} }}\nstate = {{ {state} }}\nequations = '''\n{equations}\n'''\n"
    return write("rule.toml", f'steps = 5\n[surface]\nformula = "x^2"\n{rule}[[run]]\noptimizer = "mine"\n')


def end_of(equations, **tables):
    return optiviz.run(scenario_with(equations, **tables))[0].history["x"][-1]


def averaged_descent(is_corrected):
    w = 1
    m = 0
    for t in range(1, 6):
        m = 0.9 * m + 0.1 * 2 * w
        w -= 0.1 * (m / (1 - 0.9**t) if is_corrected else m)
    return w


CORRECTED = "m = 0.9*m + 0.1*g\nM = m/(1 - 0.9^t)\nw = w - lr*M"


def test_two_spellings_are_two_names():
    assert end_of(CORRECTED) == pytest.approx(averaged_descent(is_corrected=True))
    assert end_of("G = g^2\nw = w - lr*g/sqrt(G)") == pytest.approx(0.5)
    assert end_of("LR = lr/2\nw = w - (LR + lr)*sign(g)") == pytest.approx(0.25)
    assert end_of("s = 1\nS = 0.5\nw = w - lr*(s - S)") == pytest.approx(0.75)


@pytest.mark.parametrize(
    "equations",
    [
        "M = BETA*M + (1 - BETA)*G\nW = W - LR*M",
        "m = beta*M + (1 - Beta)*g\nW = w - LR*m",
        "m = beta(m - g) + g\nStep = lr(m)\nw = w - step",
        "m = β*m + g(1 - beta)\nw = w - lr*np.sign(m)*|m|",
    ],
)
def test_what_has_one_meaning_is_read(equations):
    assert end_of(equations) == pytest.approx(averaged_descent(is_corrected=False))


def test_a_rule_may_take_the_name_of_a_library_function():
    found = end_of("square = g^2\nw = w - lr*power(g/square^0.5)", settings="lr = 0.1, power = 0.5", state="square = 0")
    assert found == pytest.approx(0.75)


@pytest.mark.parametrize(
    ("equations", "cause"),
    [
        ("w = w - lr*g/||g||", "each weight separately"),
        ("w = w - lr*g/‖g‖", "each weight separately"),
        ("w = w - lr*g/norm(g)", "each weight separately"),
        ("w = w - lr*g/np.linalg.norm(g)", "each weight separately"),
        ("w = w - lr*g(w+0.05*g)", "g*(...)"),
        ("w = w(t) - lr*g", "w*(...)"),
        ("w = w - lr*g[0]", "g*(...)"),
        ("m = beta*m(t-1) + g\nw = w - lr*m", "m*(...)"),
        ("d = g + m\nw = w - lr*d(t-1)", "d*(...)"),
        ("w = w - lr(t)*g", "lr*(...)"),
        ("w = w - lr*m_{t-1}", "subscript"),
        ("G = G + g^2\nw = w - lr*g/sqrt(G)", "'G' has no value yet"),
        ("M = beta*M + g\nm = M/2\nw = w - lr*m", "'M' has no value yet"),
    ],
)
def test_what_could_be_misread_is_refused(equations, cause):
    with pytest.raises(optiviz.InputError, match=re.escape(cause)):
        optiviz.build(scenario_with(equations))


def test_an_exported_script_keeps_the_spellings_apart():
    cli("export", scenario_with(CORRECTED.replace("lr*M", "lr*M*hypot(0.6, 0.8)")), "script.py")
    printed = subprocess.run([sys.executable, "script.py"], capture_output=True, text=True, check=True).stdout
    assert float(re.search(r"position \[(.*)\]", printed)[1]) == pytest.approx(averaged_descent(is_corrected=True))
