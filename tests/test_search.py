"""Which trial wins a search, and what each trial is run on."""

import numpy as np
import pytest

import optiviz
from optiviz.engine.plan import plan_for
from optiviz.record.endings import Endings
from optiviz.record.outcome import CONVERGED, DIVERGED, OUT_OF_STEPS
from optiviz.search.tuning import Tuning, best_trial

SLOWLY = (CONVERGED, 900, 0.0)
QUICKLY = (CONVERGED, 10, 0.0)
ON_A_PLATEAU = (CONVERGED, 1, 50.0)
ALL_BUT_THERE = (OUT_OF_STEPS, 1000, 1e-9)
FAR_OFF = (OUT_OF_STEPS, 1000, 5.0)
ABOVE_THE_START = (OUT_OF_STEPS, 1000, 75.0)  # on the bowl the first loss is 74
BROKEN = (DIVERGED, 3, 0.0)


@pytest.mark.parametrize(
    ("trials", "winner"),
    [
        ([[SLOWLY], [QUICKLY]], 1),
        ([[ON_A_PLATEAU], [SLOWLY]], 1),
        ([[ON_A_PLATEAU], [FAR_OFF]], 1),
        ([[FAR_OFF], [ALL_BUT_THERE], [BROKEN]], 1),
        ([[QUICKLY, ALL_BUT_THERE], [SLOWLY, SLOWLY]], 1),
        ([[QUICKLY, BROKEN], [FAR_OFF, FAR_OFF]], 1),
        ([[ABOVE_THE_START], [BROKEN]], None),
    ],
)
def test_the_winner_is_the_quickest_to_the_lowest_loss_on_every_seed(trials, winner):
    cells = [ending for seeds in trials for ending in seeds]
    endings = Endings(len(cells))
    endings.code[:], endings.steps[:], endings.loss[:] = zip(*cells)
    plan = plan_for(optiviz.build(surface="bowl"), 0)
    assert best_trial(plan, endings, len(trials), seeds=len(trials[0])) == winner


def test_a_trial_is_run_once_on_each_seed():
    tuning = Tuning(optiviz.build(surface="bowl", steps=20, seeds=3, runs=["sgd noise=1"]), 8).finish()
    (winner,) = optiviz.run(tuning.winners())
    losses = tuning.endings[0].loss.reshape(8, 3)
    lowest = losses[np.nanargmin(losses.mean(axis=1))]
    assert lowest == pytest.approx([seed["loss"] for seed in winner.summary["seeds"]])
