"""Runs one plan with many values: batched in this process on a surface, and otherwise on a pool."""

import math
from collections import deque
from concurrent.futures import Future
from concurrent.futures.process import BrokenProcessPool
from dataclasses import replace
from typing import Any

import numpy as np

from optiviz.arrays import Array
from optiviz.engine.plan import Plan
from optiviz.engine.plan_record import PlanRecord, lanes_at_once
from optiviz.engine.runner import Runner
from optiviz.engine.runner_cache import RunnerCache
from optiviz.engine.surface.batch import run_batch
from optiviz.jobs.job import Steps
from optiviz.jobs.worker import Worker
from optiviz.record.endings import Endings
from optiviz.record.outcome import FAILED

_CELLS_IN_A_BATCH = 16_384  # beyond this the arrays leave the processor's cache


def run_cells(
    plan: Plan,
    values: dict[str, Array],
    cells: Array,
    endings: Endings,
    workers: list[Worker],
    seeds: Array | None = None,
) -> Steps:
    """`values` and `seeds` have an entry for every cell of `endings`; only those in `cells` are run."""
    seeds = np.zeros(len(endings.code), int) if seeds is None else seeds
    if plan.is_light:
        for seed in np.unique(seeds[cells]).tolist():
            yield from _run_in_batches(replace(plan, lanes=(seed,)), values, cells[seeds[cells] == seed], endings)
        return
    size = 1 if "batch_size" in values else min(lanes_at_once(plan), math.ceil(len(cells) / len(workers)))
    waiting = deque((cells[start : start + size], 0) for start in range(0, len(cells), max(1, size)))
    running: dict[Worker, tuple[Future[Any], Array, int]] = {}
    while waiting or running:
        for worker in workers:
            if waiting and worker not in running:
                group, deaths = waiting.popleft()
                chosen = {name: v[group, None] if size > 1 else v[group[0]].item() for name, v in values.items()}
                lanes = tuple(seeds[group].tolist())
                running[worker] = (
                    worker.submit(_run_to_end, replace(plan.with_values(chosen), lanes=lanes)),
                    group,
                    deaths,
                )
        yield [future for future, _, _ in running.values()]
        for worker, (future, group, deaths) in list(running.items()):
            if not future.done():
                continue
            del running[worker]
            if isinstance(future.exception(), BrokenProcessPool):
                message, trace = worker.cause_of_death()
                worker.close()
                if trace or deaths:
                    endings.code[group], endings.failure = FAILED, message
                else:
                    waiting.append((group, 1))
            else:
                endings.fill(group, future.result())


def _run_in_batches(plan: Plan, values: dict[str, Array], cells: Array, endings: Endings) -> Steps:
    for start in range(0, len(cells), _CELLS_IN_A_BATCH):
        batch = cells[start : start + _CELLS_IN_A_BATCH]
        yield from run_batch(plan, {name: value[batch] for name, value in values.items()}, batch, endings)


def _run_to_end(_: RunnerCache, plan: Plan) -> Endings:
    recording, endings = PlanRecord(plan), Endings(len(plan.lanes))
    recording.take(Runner(plan).record(0, np.inf))
    for lane, trace in enumerate(recording.traces):
        assert trace.outcome is not None
        endings.code[lane], endings.steps[lane] = trace.outcome.code, trace.updates
        endings.loss[lane], endings.val_loss[lane], *endings.position[lane] = (
            trace.value(column, trace.last) for column in ("loss", "val_loss", "x", "y")
        )
        endings.failure = trace.outcome.message
    return endings
