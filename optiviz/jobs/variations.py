"""Runs one plan with many values: batched in this process on a surface, and otherwise on a pool."""

import math
from dataclasses import replace
from functools import partial

import numpy as np

from optiviz.arrays import Array
from optiviz.engine.plan import Plan
from optiviz.engine.plan_record import PlanRecord, lanes_at_once
from optiviz.engine.runner import Runner
from optiviz.engine.runner_cache import RunnerCache
from optiviz.engine.surface.batch import run_batch
from optiviz.jobs.dispatcher import Dispatcher
from optiviz.jobs.job import Steps
from optiviz.jobs.worker import Worker
from optiviz.record.endings import Endings
from optiviz.record.history import COORDINATES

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
    if seeds is None:
        seeds = np.zeros(len(endings.code), int)
    if plan.is_light:
        for seed in np.unique(seeds[cells]).tolist():
            cells_of_seed = cells[seeds[cells] == seed]
            yield from _run_in_batches(replace(plan, lanes=(seed,)), values, cells_of_seed, endings)
    elif len(cells):
        yield from _run_on_workers(plan, values, cells, endings, workers, seeds)


def _run_in_batches(plan: Plan, values: dict[str, Array], cells: Array, endings: Endings) -> Steps:
    for start in range(0, len(cells), _CELLS_IN_A_BATCH):
        batch = cells[start : start + _CELLS_IN_A_BATCH]
        yield from run_batch(plan, {name: value[batch] for name, value in values.items()}, batch, endings)


def _run_on_workers(
    plan: Plan, values: dict[str, Array], cells: Array, endings: Endings, workers: list[Worker], seeds: Array
) -> Steps:
    """A task runs a group of cells, each in a lane. Lanes take the same batches of data."""
    cells_for_a_worker = math.ceil(len(cells) / len(workers))
    size = 1 if "batch_size" in values else min(lanes_at_once(plan), cells_for_a_worker)

    def plan_of(group: Array) -> Plan:
        if size > 1:
            chosen = {name: value[group, None] for name, value in values.items()}
        else:
            chosen = {name: value[group].item() for name, value in values.items()}
        return replace(plan.with_values(chosen), lanes=tuple(seeds[group].tolist()))

    groups = {start: cells[start : start + size] for start in range(0, len(cells), size)}  # the unfinished ones
    dispatcher: Dispatcher[int] = Dispatcher()
    while groups:
        idle = [worker for worker in workers if not dispatcher.tasks_of(worker)]
        unsent = (start for start in groups if not dispatcher.is_out(start))
        for worker, start in zip(idle, unsent):
            dispatcher.send(worker, start, partial(_run_to_end, plan=plan_of(groups[start])))
        yield dispatcher.futures
        for task in dispatcher.collect():
            group = groups.pop(task.subject)
            if task.failure:
                endings.fail(group, task.failure.message)
            else:
                endings.fill(group, task.future.result())


def _run_to_end(_: RunnerCache, plan: Plan) -> Endings:
    record = PlanRecord(plan)
    record.take(Runner(plan).record(rows_held=0, seconds=np.inf))
    endings = Endings(len(plan.lanes))
    for lane, trace in enumerate(record.traces):
        assert trace.outcome is not None
        endings.code[lane] = trace.outcome.code
        endings.steps[lane] = trace.updates
        endings.loss[lane] = trace.value("loss", trace.last)
        endings.val_loss[lane] = trace.value("val_loss", trace.last)
        endings.position[lane] = [trace.value(axis, trace.last) for axis in COORDINATES]
        endings.failure = trace.outcome.message
    return endings
