import re
import shlex
from pathlib import Path

import pytest

import optiviz
from optiviz import InputError
from optiviz.scenario.library import lesson_names
from optiviz.scenario.run_text import format_run, parse_run
from tests.support import ROOT, cli, cli_json, run, write

GOOD = """title = "Café"
steps = 3000
[surface]
formula = "x^2 + 10y^2"
start = [8, 1]
[[run]]
optimizer = "momentum"
lr = 0.115
beta = 0.3
"""


def test_one_message_has_every_mistake_with_its_place():
    text = """stepz = 5
[surface]
formula = "x^2 + sqr(y)"
[[run]]
optimizer = "adamm"
[[run]]
optimizer = "adam"
lr = -1
beta = 0.9
clip = "much"
schedule = { kind = "cosin" }
"""
    with pytest.raises(InputError) as caught:
        optiviz.build(write("bad.toml", text))
    for expected in [
        "bad.toml has 7 mistakes",
        "line 1: stepz: unknown key 'stepz'; did you mean 'steps'?",
        "line 3: surface, formula: unknown name 'sqr'",
        "line 5: run 1, optimizer: unknown optimizer 'adamm'; did you mean 'adam'?",
        "line 8: run 2, lr: must not be negative",
        "line 9: run 2, beta: unknown setting 'beta'; did you mean 'beta",
        "line 10: run 2, clip: 'much' is not a number",
        "line 11: run 2, schedule: unknown schedule 'cosin'; did you mean 'cosine'?",
    ]:
        assert expected in str(caught.value)


@pytest.mark.parametrize(
    "content",
    [
        GOOD.replace("\n", "\r\n").encode(),
        GOOD.replace("\n", "\r").encode(),
        GOOD.encode("utf-8-sig"),
        GOOD.encode("utf-16"),
        GOOD.encode("cp1252"),
        GOOD.replace("\n", "\n\n\t").encode(),
        GOOD.replace("momentum", "Momentum").replace("lr", "LR").replace("surface", "Surface").encode(),
        GOOD.replace("0.115", '"0,115"').replace("3000", "3e3").encode(),
        GOOD.replace("^2", "²").encode("cp1252"),
    ],
)
def test_files_as_people_save_them_give_the_same_result(content):
    Path("saved.toml").write_bytes(content)
    results = run("saved.toml")
    assert results.scenario.title == "Café"
    assert results[0].summary["steps"] == 37


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("0.115", "0,115", "decimals with a point"),
        ('"momentum"', "“momentum”", "straight quotes"),
        ("0.115", "nan", "finite"),
        ("0.115", "true", "must be a number"),
        ("0.115", "[1]", "must be a number"),
        ("[8, 1]", "[8]", "needs 2 coordinates"),
        ("[[run]]", "[run]", "double brackets"),
        ("[[run]]", '[run]\noptimizer = "sgd"\n[run]', r"double brackets each time: \[\[run\]\]"),
        ("[[run]]", '[run]\noptimizer = "sgd"\n[[run]]', "double brackets each time"),
        ("[[run]]", "[surface]\n[[run]]", "write this table once"),
        ("[[run]]", "steps = 50\n[[run]]", "line 6: surface, steps: .* move it above the first"),
        ("3000", "3,000", "write 3000 or 3.000"),
        ("x^2 + 10y^2", r"\tau^2 + (\rho-1)^2", "single quotes"),
        ("x^2 + 10y^2", r"f(x) = x + \sin x", "single quotes"),
        ("steps", "epochs", "does not apply to a surface"),
        ("beta", "dropout", "only to networks"),
        ("3000", "3000000000", "past the limit"),
        ("steps = 3000", "format = 2", "later optiviz"),
        ("x^2", "log(-x)", "no finite value at"),
        ('"momentum"', '"evil.py:Class"', "cannot run Python"),
        ('"momentum"', '"os:system"', "cannot run Python"),
        ('"momentum"', '"torch.optim.sgd.torch"', "unknown optimizer"),
        ("[surface]", '[network]\nmodel = "evil.py:build"\n[surface]', "cannot bring in Python"),
        ("[[run]]", '[rule.r]\nequations = "w = w - lr*gg"\n[[run]]', "equation 1: unknown name 'gg'"),
        ("[[run]]", '[rule.r]\nequations = "m = g"\n[[run]]', "no equation assigns to w"),
        ("[[run]]", '[rule.r]\nequations = "w = w.__class__"\n[[run]]', "no meaning"),
    ],
)
def test_mistakes_are_named(old, new, cause):
    with pytest.raises(InputError, match=cause):
        optiviz.build(write("bad.toml", GOOD.replace(old, new)))


@pytest.mark.parametrize(
    "options",
    [
        {"surface": "bowl", "steps": 2_000_000, "runs": ["sgd"] * 6},
        {"surface": "bowl", "runs": ["sgd"] * 49},
        {"data": "moons", "hidden": [10**5, 10**5]},
        {"data": "moons", "hidden": [2] * 33},
        {"data": "moons", "seeds": 10**6},
        {"data": "moons", "hidden": [1000, 1000], "seeds": 500},
    ],
)
def test_input_past_a_limit_is_refused_before_any_work(options):
    with pytest.raises(InputError, match="past the limit"):
        optiviz.build(**options)


def test_runs_are_named_by_what_tells_them_apart():
    runs = ["sgd lr=0.1 momentum=0.5", "sgd lr=0.2 momentum=0.5", "adam lr=1", "lion", "lion", "rprop name=adam"]
    assert optiviz.build(surface="bowl", runs=runs).names == [
        "sgd lr=0.1",
        "sgd lr=0.2",
        "adam #2",
        "lion",
        "lion #2",
        "adam",
    ]


@pytest.mark.parametrize(
    "text",
    [
        "adam lr=0.1 amsgrad=true",
        'sgd name="it\'s ""mine""" schedule=step schedule.every=5 @3 lr=1e-5 @9 clip=1',
        "torch.optim.Adam betas=(0,0.999)",
        "torch.optim.LBFGS line_search_fn=strong_wolfe max_eval=None",
    ],
)
def test_a_run_survives_being_written_as_text(text):
    assert format_run(parse_run(text)) == text


def test_loose_typing_of_a_run():
    assert parse_run(" Adam  LR = 0,1, weight-decay=1e-2 ") == {"optimizer": "Adam", "lr": 0.1, "weight_decay": 0.01}
    for text in ("lr=0.1", "adam 0.1", "adam lr=1 lr=2", "adam lr=", "adam lr=nan"):
        with pytest.raises(InputError):
            parse_run(text)


@pytest.mark.parametrize("name", lesson_names())
def test_a_saved_lesson_has_the_same_content(name):
    optiviz.save(name, "saved.toml")
    original = optiviz.build(name)
    saved = optiviz.build("saved.toml")
    assert saved.table.model_dump(exclude={"order"}) == original.table.model_dump(exclude={"order"})


def test_branches_are_saved_and_replay_exactly():
    scenario = optiviz.build("momentum", runs=["adam lr=0.1 noise=0.3 @7 lr=1/3 schedule=cosine @90 beta1=0.2"])
    optiviz.save(scenario, "saved.toml")
    assert run("saved.toml").json["runs"] == optiviz.run(scenario).json["runs"]


def test_a_file_in_format_1_opens_whole():
    results = run(ROOT / "tests" / "format-1.toml")
    assert [round(result.history["x"][2], 12) for result in results] == [0.604, 0.72]
    assert results.scenario.notes[0].text == "A note."
    assert results.scenario.names == ["branched", "halved"]


def test_overrides_keep_a_users_notes_and_drop_a_lessons():
    write("mine.toml", GOOD + '[[note]]\nat = 1\ntext = "mine"\n')
    assert optiviz.build("mine.toml", steps=5).notes
    assert not optiviz.build("momentum", steps=5).notes


def test_a_new_formula_keeps_a_start_that_suits_it():
    starts = [optiviz.build("momentum", formula=text).start for text in ("x^2 + y^4", "x^2", "log(5 - x) + y")]
    assert starts == [(8, 1), (1,), (1, 1)]


def test_a_data_file_is_found_beside_the_scenario():
    Path("class").mkdir()
    write("table.csv", "a,b\n" + "".join(f"{n},{n * n}\n" for n in range(30)))
    scenario = optiviz.build(data="table.csv", target="b", epochs=2)
    optiviz.save(scenario, "class/saved.toml")
    assert 'file = "../table.csv"' in Path("class/saved.toml").read_text()
    assert run("class/saved.toml").json["runs"] == optiviz.run(scenario).json["runs"]
    with pytest.raises(InputError, match="is an input"):
        optiviz.save(scenario, "table.csv")


def test_saving_python_gives_the_command_that_restores_it():
    write("my opt.py", "from torch.optim import SGD as Mine\n")
    options = ["--surface", "bowl", "--steps", "5", "--opt", "my opt.py:Mine lr=0.01 @2 lr=0.02", "--opt", "adam"]
    cli("export", "saved.toml", *options)
    assert optiviz.build("saved.toml").names == ["adam"]
    command = re.search("restore it: (.*)", Path("saved.toml").read_text())[1]
    _optiviz, _play, *restoring = shlex.split(command)
    assert cli_json("run", *restoring)["runs"] == cli_json("run", *options)["runs"]


def test_a_key_of_the_scenario_below_a_run_is_told_to_move():
    with pytest.raises(InputError, match=r"line 5.*'steps' is a key of the whole scenario"):
        optiviz.build(write("s.toml", '[surface]\nname = "bowl"\n[[run]]\noptimizer = "sgd"\nsteps = 50\n'))
