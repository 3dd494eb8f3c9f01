import csv
import os
import re
from pathlib import Path
from xml.etree import ElementTree

import pytest
import torch
from PIL import Image

import optiviz
from optiviz.files import write_atomically
from optiviz.optimizers import catalogue
from tests.scripts import assert_script_agrees
from tests.support import cli, network, write

MUON = ["torch.optim.Muon"] if hasattr(torch.optim, "Muon") else []
HOSTILE = "=1+1;\"<b>[/] $x$ &amp; '''\\"


def hostile_scenario():
    content = {"title": HOSTILE + "\nimport os", "surface": {"name": "bowl"}, "steps": 20}
    return optiviz.build(content, runs=[optiviz.optimizer("sgd", name=HOSTILE, lr=0.05)])


def test_svg_has_title_axes_and_legend_as_text_and_fetches_nothing():
    optiviz.save(hostile_scenario(), "a.svg", step=7)
    texts = [
        "".join(node.itertext()).strip() for node in ElementTree.parse("a.svg").iter("{http://www.w3.org/2000/svg}text")
    ]
    assert {f"{HOSTILE} import os", f"{HOSTILE}: sgd lr=0.05", "loss", "x", "step 7 / 20"} <= set(texts)
    assert not re.search(r"@import|@font-face|href=\"http|url\(.?http", Path("a.svg").read_text())


@pytest.mark.parametrize("source", ["learning-rate", "local-minima", "early-stopping"])
def test_png(source):
    cli("export", source, "a.png")
    with Image.open("a.png") as image:
        assert image.size == (1920, 1080) and len(image.getcolors(10**6)) > 100


def test_gif():
    cli("export", "momentum", "a.gif")
    with Image.open("a.gif") as image:
        assert image.n_frames == 150


def test_history_has_every_digit_and_no_formulas():
    optiviz.save(hostile_scenario(), "a.csv")
    with Path("a.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    assert [float(row["loss"]) for row in rows] == optiviz.run(hostile_scenario())[0].history["loss"].tolist()
    assert (rows[0]["run"], rows[0]["rate"], rows[3]["step"], rows[3]["rate"]) == ("'" + HOSTILE, "", "3", "0.05")


def test_surface_scripts_print_the_same_results():
    runs = [f"{name} lr=0.01" for name in catalogue.NAMES]
    runs += ["sgd lr=0.11", "sgd lr=0.01 l2=0.1 clip=3 noise=0.2 schedule=one_cycle @50 momentum=0.5"]
    assert_script_agrees(optiviz.build(surface="six-hump-camel", start=[2, 1], runs=runs, steps=300))
    assert "torch" not in Path("script.py").read_text()
    for source in ("learning-rate", "heavy-ball-cycle", "adam-bias-correction", hostile_scenario()):
        assert_script_agrees(optiviz.build(source))


@pytest.mark.parametrize(
    ("formula", "start", "spec"),
    [
        ("(x-10000000)^2", [0], "sgd lr=0.1"),
        ("1e-9((a-3)^2+b^2)", [0, 1], "sgd lr=1e8"),
        ("sqrt(x^2+y^2)", [1, 0], "sgd lr=0.25"),
        ("-sqrt(x^2+y^2)", [0, 0], "sgd"),
        ("(x-2000000)^2", [2000001], "sgd lr=1.1"),
    ],
)
def test_a_script_stops_where_optiviz_does(formula, start, spec):
    assert_script_agrees(optiviz.build(formula=formula, start=start, runs=[spec]))


def test_a_rule_may_use_the_names_of_a_scripts_own_results():
    rule = {"equations": "a1 = 2*g\nA1 = g/2\nw = w - lr*((g + a1 + 1)*(g + a1 + 1) + A1)/100"}
    assert_script_agrees(optiviz.build({"surface": {"formula": "x^2"}, "rule": {"mine": rule}}, runs=["mine"], steps=9))


def test_a_rule_may_use_pythons_words():
    rule = {
        "settings": {"lambda": 0.1, "np": 2},
        "state": {"if": 0, "state": 1},
        "equations": "if = g*state\nw = w - lambda*abs(if)/np",
    }
    assert_script_agrees(
        optiviz.build({"surface": {"formula": "x^2"}, "rule": {"my-rule": rule}}, runs=["my-rule"], steps=9)
    )


def test_torch_scripts_print_the_same_results():
    write("mine.py", "from torch.optim import ASGD as Mine\n")
    runs = ["torch.optim.LBFGS max_iter=2", *MUON, "mine.py:Mine lr=0.001 @3 lr=0.002", "adam"]
    assert_script_agrees(optiviz.build(surface="rosenbrock", runs=runs, steps=6))


def test_network_scripts_print_the_same_results():
    runs = [
        "adamw lr=0.05 dropout=0.2 patience=2",
        "lion lr=0.01",
        "nesterov l2=0.1 clip=1 noise=0.1 schedule=cosine @3 batch_size=5",
    ]
    assert_script_agrees(optiviz.build(network(epochs=12), runs=[*runs, *MUON]))
    assert_script_agrees(optiviz.build("minibatch-momentum", epochs=10))


def test_a_script_for_ones_own_data_and_model():
    write("table.csv", "a,b\n" + "".join(f"{n},{n * n}\n" for n in range(40)))
    write(
        "net.py",
        "from torch import nn\ndef build(i, o):\n"
        "    return nn.Sequential(nn.Linear(i, 4), nn.Dropout(), nn.BatchNorm1d(4), nn.Linear(4, o))\n",
    )
    assert_script_agrees(optiviz.build(data="table.csv", target="b", model="net.py:build", epochs=3, runs=["adam"]))


def test_a_failed_write_leaves_the_old_file_and_nothing_else(monkeypatch):
    def full_disk(_):
        raise OSError(28, "No space left on device")

    write("a.toml", "old")
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(optiviz.InputError, match="No space left"):
        write_atomically(Path("a.toml"), "new")
    assert [(path.name, path.read_text()) for path in Path().iterdir()] == [("a.toml", "old")]
