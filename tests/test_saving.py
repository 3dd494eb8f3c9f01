"""Saving keeps what the author wrote, and whatever is saved opens. tomllib and plain text are the oracles."""

import contextlib
import difflib
import re
import stat
import tomllib
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

import optiviz
from optiviz import InputError
from optiviz.files import decoded
from optiviz.scenario.library import lesson_names, lesson_path
from optiviz.scenario.saving.save import save
from tests.support import cli, write

MINE = """\
# Week 3: momentum.
Title = 'My lesson'   # shown in the header
steps = 3e2

[Surface]  # the problem
formula = "x^2 + 10y^2"
start = [
    8,  # across
    # and up:
    1,
]

# ---- The runs ----

# above plain
[[Run]]
name = "plain"
optimizer = "sgd"
LR = 5e-2  # beside plain
# under plain

[[note]]
at = 1
text = "A # is no comment in here, nor is [[run]]."

# above heavy
[[Run]]
  name = "heavy"
  optimizer = "momentum"
  lr = "0,115"
  # inside heavy
  beta = 0.30
  schedule = { kind = "step", every = 5_0 }  # beside heavy

[rule.mine]
settings.lr = 0.1
equations = '''
w = w - lr*g  # in the equations
'''

# above adaptive
[[Run]]
name = "adaptive"
optimizer = "adam"
schedule = "cosine"

[[Run.change]]  # beside adaptive
at = 10
lr = 1e-3

# The end.
"""
INLINE = """\
surface.name = "bowl"  # dotted
rule = { mine = { equations = "w = w - lr*g" } }
run = [
  { name = "plain", optimizer = "sgd", lr = 5e-2 },  # beside plain
  { name = "heavy", optimizer = "momentum", schedule.kind = "cosine" },  # beside heavy
  { name = "adaptive", optimizer = "adam", change = [{ at = 10, lr = 1e-3 }] },  # beside adaptive
]"""
SCRATCH_IS_SHARED = [HealthCheck.function_scoped_fixture]


def saved(scenario, name="saved.toml"):
    save(scenario, Path(name))
    return Path(name).read_text(encoding="utf-8")


def edited(text, edit):
    return saved(optiviz.build(write("mine.toml", text)).edited(edit))


def changed_lines(before, after):
    return [line for line in difflib.ndiff(before.splitlines(), after.splitlines()) if line[0] in "+-"]


def meaning(scenario):
    return scenario.table.model_dump(exclude={"order"})


@pytest.mark.parametrize(
    ("edit", "lines"),
    [
        (lambda raw: raw["run"][0].update(lr=0.055), ["- LR = 5e-2  # beside plain", "+ LR = 0.055  # beside plain"]),
        (lambda raw: raw["run"][1].update(clip=1.0, beta=0.3), ["+   clip = 1.0"]),
        (lambda raw: raw["surface"].update(start=[7.5, 1.0]), ["-     8,  # across", "+     7.5,  # across"]),
        (lambda raw: raw.update(seed=4), ["+ seed = 4"]),
        (lambda raw: raw["run"][2].update(schedule={"kind": "cosine"}), []),
        (lambda raw: raw["run"][2]["change"][0].update(lr=1e-5), ["- lr = 1e-3", "+ lr = 1e-5"]),
        (lambda raw: raw["rule"]["mine"]["settings"].update(k=2), ["+ settings.k = 2"]),
        (lambda raw: raw["run"][0].pop("lr"), ["- LR = 5e-2  # beside plain", "+ # LR = 5e-2  # beside plain"]),
        (
            lambda raw: raw["run"][1]["schedule"].update(every=7),
            [
                '-   schedule = { kind = "step", every = 5_0 }  # beside heavy',
                '+   schedule = { kind = "step", every = 7 }  # beside heavy',
            ],
        ),
    ],
)
def test_only_what_was_edited_changes(edit, lines):
    assert changed_lines(MINE, edited(MINE, edit)) == lines


def test_a_removed_run_takes_only_its_own_comments():
    start = MINE.index("\n# above heavy")
    end = MINE.index("\n[rule.mine]")
    assert edited(MINE, lambda raw: raw["run"].pop(1)) == MINE[:start] + MINE[end:]
    start = MINE.index("\n# above plain")
    end = MINE.index("\n[[note]]")
    assert edited(MINE, lambda raw: raw["run"].pop(0)) == MINE[:start] + MINE[end:]


def test_an_inserted_run_comes_between_the_comments_of_its_neighbours():
    text = edited(MINE, lambda raw: raw["run"].insert(1, {"optimizer": "lion"}))
    assert text == MINE.replace("# under plain\n", '# under plain\n\n[[Run]]\noptimizer = "lion"\n')


def test_equal_runs_are_told_apart():
    top = '[surface]\nname = "bowl"\n'
    run = '\n# {}\n[[run]]\noptimizer = "sgd"\n'
    assert edited(top + run.format(1) + run.format(2), lambda raw: raw["run"].pop(0)) == top + run.format(2)


ENCODED = [
    *(MINE.replace("lesson", "leçon").encode(encoding) for encoding in ("utf-8", "utf-8-sig", "utf-16", "cp1252")),
    *(MINE.replace("\n", ending).encode() for ending in ("\r\n", "\r")),
    MINE.replace("\n", "\r\n", 7).encode(),
    MINE.rstrip().encode(),
]


@pytest.mark.parametrize(
    "content", [*ENCODED, INLINE.encode(), b'\n\n[surface]\nname = "bowl"\n', b'run = []\nsurface.name = "bowl" ']
)
def test_a_scenario_exported_onto_itself_stays_byte_for_byte(content):
    Path("s.toml").write_bytes(content)
    cli("export", "s.toml", "s.toml")
    assert Path("s.toml").read_bytes() == content


@pytest.mark.parametrize("content", ENCODED)
def test_text_windows_line_endings_and_mode_survive_an_edit(content):
    path = Path("s.toml")
    path.write_bytes(content)
    path.chmod(0o640)
    cli("export", "s.toml", "s.toml", "--steps", "777", "--force")
    line_ending = "\r\n" if b"\r" in content else "\n"
    expected = decoded(content, path).replace("3e2", "777").replace("\n", line_ending)
    assert path.read_bytes() == expected.encode()
    assert stat.S_IMODE(path.stat().st_mode) == 0o640


@pytest.mark.parametrize("name", ["Δt", "Ã©"])
def test_text_that_the_old_encoding_would_garble_is_saved_as_utf_8(name):
    Path("s.toml").write_bytes('[surface]\nname = "bowl"\n[[run]]\noptimizer = "sgd"\nname = "é"'.encode("cp1252"))
    save(optiviz.build("s.toml").edited(lambda raw: raw["run"][0].update(name=name)), Path("s.toml"))
    assert optiviz.build("s.toml").names == [name]


@pytest.mark.parametrize("name", lesson_names())
def test_an_edited_lesson_is_saved_with_its_notes_and_spelling(name):
    scenario = optiviz.build(name, runs=["adam lr=0.1"])
    lesson = tomllib.loads(lesson_path(name).read_text(encoding="utf-8"))
    copy = tomllib.loads(saved(scenario))
    assert scenario.notes == []
    assert len(optiviz.build("saved.toml").notes) == len(lesson["note"])
    assert copy["note"] == lesson["note"]
    assert copy["summary"] == lesson["summary"]
    assert copy["format"] == 1


def test_a_copied_lesson_is_the_users_own():
    text = lesson_path("momentum").read_text(encoding="utf-8")
    scenario = optiviz.build(write("mine.toml", text), steps=5)
    assert len(scenario.notes) == 5
    assert saved(scenario) == text.replace("steps = 3000", "steps = 5")


def test_a_new_problem_leaves_the_authors_title_and_comments():
    text = saved(optiviz.build(write("mine.toml", MINE), surface="rosenbrock"))
    assert optiviz.build("saved.toml").title == "My lesson"
    assert all(comment in text for comment in re.findall("#.*", MINE))


def test_default_runs_are_written_once_they_are_edited():
    text = '[surface]\nname = "bowl"\n'
    assert edited(text, lambda raw: raw.update(steps=5)) == "steps = 5\n" + text
    assert len(tomllib.loads(edited(text, lambda raw: raw["run"].pop()))["run"]) == 2


def test_the_data_path_stays_as_written_while_it_leads_to_the_file():
    Path("class").mkdir()
    write("t.csv", "a,b\n" + "".join(f"{n * 7 % 11},{n * n}\n" for n in range(30)))
    text = "[data]\nfile = './class/../t.csv'  # ours\ntarget = 'b'\n"
    scenario = optiviz.build(write("mine.toml", text))
    assert saved(scenario) == text
    assert 'file = "../t.csv"  # ours' in saved(scenario, "class/saved.toml")
    Path("link.toml").symlink_to("class/saved.toml")
    saved(scenario, "link.toml")
    assert Path("link.toml").is_symlink()
    assert optiviz.build("link.toml").table.data.file.endswith("t.csv")


def test_saving_python_again_keeps_every_comment_once():
    write("s.toml", MINE)
    for rate in ("0.1", "0.2"):
        cli("export", "s.toml", "s.toml", "--force", "--opt", f"torch.optim:SGD lr={rate}", "--opt", "adam")
    text = Path("s.toml").read_text()
    assert text.count("Python is never stored") == 1
    assert "lr=0.2" in text.split("\n")[0]
    assert all(text.count(comment) == 1 for comment in re.findall("#.*", MINE))
    assert optiviz.build("s.toml").names == ["adam"]


def test_edits_are_saved_without_data_that_is_in_memory():
    data = (np.arange(40.0).reshape(20, 2), np.arange(20) % 2)
    scenario = optiviz.build(data=data, runs=["lion lr=0.3"], hidden=[3], epochs=2)
    with pytest.raises(InputError, match="held in memory"):
        optiviz.save(scenario, "saved.toml")
    assert "optiviz.build('saved.toml'" in save(scenario, Path("saved.toml"), may_leave_data_out=True)
    assert optiviz.run(optiviz.build("saved.toml", data=data)).json["runs"] == optiviz.run(scenario).json["runs"]


def test_a_unicode_formula_and_name_open_as_saved():
    cli("export", "s.toml", "--formula", "(1−x)^2+100(y−x^2)^2", "--opt", "sgd name=Δt")
    reopened = optiviz.build("s.toml")
    assert reopened.formula == "(1−x)^2+100(y−x^2)^2"
    assert reopened.names == ["Δt"]


@pytest.mark.parametrize("declared", ['<?xml version="1.0" encoding="koi8-r"?>', '<meta charset="utf-7">'])
def test_a_charset_declaration_is_only_text(declared):
    for encoding in ("utf-8", "cp1252", "utf-16"):
        assert decoded(f"{declared} é€ +AGE-".encode(encoding), Path()) == f"{declared} é€ +AGE-"


AWKWARD = [
    '"', "'", '"""', "'''", "\\", "\\u", "\n", "\r", "\r\n", "\t", "\0", "\x1b", "\x7f", "\x85", "\ufeff", "\u2028",
    "\udc80", "#", "[[run]]", "=", "Ã©", "😀", " ",
]  # fmt: skip
texts = st.lists(st.sampled_from(AWKWARD) | st.characters(), max_size=8).map("".join)


@settings(max_examples=200, suppress_health_check=SCRATCH_IS_SHARED)
@given(texts, texts, st.sampled_from(["", MINE, INLINE]))
def test_any_text_opens_as_it_was_saved(text, other, source):
    def edit(raw):
        comment = "".join(f"# {line}\n" for line in other.replace("\udc80", "").splitlines())
        raw["rule"] = {
            "mine": {"equations": f"{comment}w = w - lr*g # {''.join(comment.splitlines())}", "citation": text}
        }
        raw.update(title=text, summary=other, note=[{"at": 1, "text": text}])
        raw["run"][0]["name"] = f"a{other}"

    original = optiviz.build(write("mine.toml", source)) if source else optiviz.build(surface="bowl")
    scenario = original.edited(edit)
    saved(scenario)
    reopened = optiviz.build("saved.toml")
    assert meaning(reopened) == meaning(scenario)
    saved(reopened.edited(lambda raw: raw.update(title="")), "again.toml")
    assert optiviz.build("again.toml").table.title == ""


@settings(suppress_health_check=SCRATCH_IS_SHARED)
@given(texts, texts)
@example("\udc80", "b")
def test_any_data_file_and_target_are_saved_exactly_or_refused(name, target):
    file = Path("t" + re.sub("[/\0\ud800-\udc7f\udd00-\udfff]", "", name) + ".csv")
    file.write_text("a,b\n1,2\n")
    scenario = optiviz.build({"data": {"file": str(file), "target": target}})
    if re.search("[\ud800-\udfff]", str(file) + target):
        with pytest.raises(InputError, match="not valid Unicode"):
            saved(scenario)
    else:
        assert tomllib.loads(saved(scenario))["data"] == {"file": str(file), "target": target}


def _run(raw, n):
    return raw["run"][n % len(raw["run"])]


def _remove_a_run(raw, n):
    if len(raw["run"]) > 1:
        del raw["run"][n % len(raw["run"])]


SCHEDULES = ["cosine", {"kind": "step", "every": 3}, {"warmup": 2}, {}]
EDITS = [
    lambda raw, n: _run(raw, n).update(lr=(n + 1) / 300),
    lambda raw, n: _run(raw, n).pop("lr", None),
    lambda raw, n: _run(raw, n).pop("schedule", None),
    lambda raw, n: _run(raw, n).update(schedule=SCHEDULES[n % len(SCHEDULES)]),
    lambda raw, n: _run(raw, n).setdefault("change", []).insert(0, {"at": 20 + n, "clip": 1}),
    lambda raw, n: _run(raw, n).update(change=[]),
    _remove_a_run,
    lambda raw, n: raw["run"].insert(n % 4, {"optimizer": "mine", "change": [{"at": 3, "lr": 0.5}]}),
    lambda raw, n: raw["run"].reverse(),
    lambda raw, n: raw["surface"].update(start=[n, 1]),
    lambda raw, n: raw.update(surface={"formula": "x^4", "start": [n]}),
    lambda raw, n: raw.update(stop={"gradient_below": n}, seed=n),
    lambda raw, n: raw["rule"].update({f"r{n % 2}": {"state": {"m": n}, "equations": "m = g\nw = w - m\n"}}),
    lambda raw, n: raw["rule"]["mine"].update(settings={"lr": 0.1, "k": n} if n % 2 else {}),
    lambda raw, n: raw.setdefault("note", []).append({"at": n, "text": "more"}),
]


@settings(max_examples=250, suppress_health_check=SCRATCH_IS_SHARED)
@given(st.sampled_from([MINE, INLINE]), st.lists(st.tuples(st.sampled_from(EDITS), st.integers(0, 11)), max_size=8))
def test_any_edits_are_saved_and_comments_stay_with_their_runs(source, edits):
    scenario = optiviz.build(write("mine.toml", source))
    for edit, n in edits:
        with contextlib.suppress(InputError):
            scenario = scenario.edited(lambda raw, edit=edit, n=n: edit(raw, n))
    text = saved(scenario)
    reopened = optiviz.build("saved.toml")
    assert meaning(reopened) == meaning(scenario)
    assert saved(reopened, "again.toml") == text
    removed = {"plain", "heavy", "adaptive"} - set(scenario.names)
    for comment in re.findall("#.*", source):
        assert comment.split()[-1] in removed or text.count(comment) == 1
    if source == MINE:
        for name in {"plain", "heavy", "adaptive"} - removed:
            assert re.search(rf'# above {name}\n\[\[Run]]\n *name = "{name}"', text)
        assert not any(f"above {name}" in text for name in removed)
