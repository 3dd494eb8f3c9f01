"""A script that gives the same results without optiviz: NumPy where that is enough, or else torch.

Text from a scenario enters it only as a Python literal, and formulas only as printed trees.
"""

from collections.abc import Sequence
from pathlib import Path

from optiviz.engine.plan import Plan, plan_for
from optiviz.errors import InputError
from optiviz.export.script import runtime, surface, textbook
from optiviz.export.script.draft import Draft
from optiviz.export.script.linker import linked
from optiviz.export.script.syntax import blocks, call
from optiviz.files import write_atomically
from optiviz.scenario.scenario import Scenario

_HEADING = "# Exported by optiviz."


def _draft(names: Sequence[str], plans: Sequence[Plan], path: Path) -> Draft:
    if plans[0].data:
        from optiviz.export.script import network

        return network.draft(names, plans, path)
    if all(map(textbook.suits, plans)):
        return textbook.draft(names, plans)
    return surface.draft(names, plans)


def write_script(scenario: Scenario, path: Path) -> str:
    """Returns any advice that goes with the script."""
    if scenario.table.seeds > 1:
        raise InputError("a script runs one seed; export it with --seeds 1")
    plans = [plan_for(scenario, index) for index in range(len(scenario.runs))]
    draft = _draft(scenario.names, plans, path)
    calls = [call("np.seterr", all=repr("ignore"))]
    if not all(text.isascii() for text in (scenario.title, *scenario.names)):
        calls.append(call("sys.stdout.reconfigure", errors=repr("replace")))
    calls += [call("print", repr(scenario.title)), draft.runs]
    tail = blocks(draft.definitions, "\n".join(calls))
    heading = _HEADING if draft.head else f"{_HEADING} The problem and the runs are at the end."
    write_atomically(path, f"{heading}\n" + linked(draft.head, tail, [*draft.modules, runtime]))
    return draft.advice
