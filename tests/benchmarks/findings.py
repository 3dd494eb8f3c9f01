"""How often findings are right on the corpus, and how long they take."""

from pathlib import Path

import optiviz
from tests.benchmarks.commands import timed
from tests.benchmarks.timing import spell
from tests.benchmarks.watching import long_recording
from tests.corpus.cases import cases
from tests.corpus.recorder import record_all
from tests.support import COMMAND


def first_kind(path):
    kinds = (finding["kind"] for run in optiviz.diagnose(path)["runs"] for finding in run["findings"])
    return next(kinds, None)


def tally(found):
    wrong = [f"{case.name} ({kind or 'nothing'})" for case, kind in found if kind != case.fault]
    right = len(found) - len(wrong)
    return f"{right} of {len(found)} ({right / len(found):.1%})", ", ".join(wrong)


def findings():
    for part in ("tuning", "held_out"):
        Path(part).mkdir()
        found = list(zip(cases(part), map(first_kind, record_all(cases(part), Path(part).resolve()))))
        yield f"{part}: the right cause first", *tally([each for each in found if each[0].fault]), "95%"
        yield f"{part}: silent when healthy", *tally([each for each in found if not each[0].fault]), "100%"
    for steps in (1000, 1_000_000):
        yield (
            f"optiviz diagnose of {steps:,} steps of 300 tensors",
            spell(timed(*COMMAND, "diagnose", long_recording(steps))),
        )
