"""The manual's examples run, and its tables are current."""

import re
import shlex

import pytest

import optiviz
from docs.generate import with_current_tables
from tests.support import ROOT, cli, write

PAGES = {page.name: page.read_text(encoding="utf-8") for page in sorted([*ROOT.glob("docs/*.md"), ROOT / "README.md"])}


def blocks(language):
    return [block for text in PAGES.values() for block in re.findall(rf"```{language}\n(.*?)```", text, re.S)]


@pytest.mark.parametrize("name", PAGES)
def test_tables_are_current_and_links_lead_somewhere(name):
    assert with_current_tables(PAGES[name]) == PAGES[name], "run: python -m docs.generate"
    for target in re.findall(r"\]\(([^)#]+)", PAGES[name]):
        assert (ROOT / ("" if name == "README.md" else "docs") / target).exists()


@pytest.mark.parametrize("source", blocks("python"), ids=range(len(blocks("python"))))
def test_python_examples(source, capsys):
    exec(source, {})
    assert "failed" not in capsys.readouterr().out


@pytest.mark.parametrize("content", blocks("toml"), ids=range(len(blocks("toml"))))
def test_scenario_examples(content):
    for result in optiviz.run(write("example.toml", content)):
        assert result.summary["loss"] < result.history["loss"][0]


@pytest.mark.parametrize(
    "line", [line for block in blocks("sh") for line in block.splitlines() if line.startswith("optiviz ")]
)
def test_command_examples(line):
    words = shlex.split(line)[1:]
    assert bool(cli(*words)) != (words[0] == "export")
