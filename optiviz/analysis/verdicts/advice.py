"""Finds a rate that works by running the same run with it."""

import math
from collections.abc import Generator, Iterator
from dataclasses import replace
from typing import Any

from optiviz.analysis.verdicts.descent import Descent
from optiviz.analysis.verdicts.divergence import instability
from optiviz.analysis.verdicts.judge import judge
from optiviz.engine.plan import Plan
from optiviz.engine.plan_record import PlanRecord
from optiviz.engine.runner import Runner
from optiviz.engine.runner_cache import RunnerCache
from optiviz.record.outcome import CONVERGED
from optiviz.record.trace import Trace
from optiviz.record.verdict import Kind, Verdict

Advice = dict[str, Any]

_RATE_TOO_HIGH = (Kind.UNSTABLE, Kind.BLEW_UP, Kind.LEFT_DOMAIN)
_SOUND = (Kind.MINIMUM, Kind.LOCAL_MINIMUM, Kind.DESCENDING, Kind.CRAWLING, Kind.HELD_BY_DECAY, Kind.NOISY)
_FINE_TRIALS = 6  # at 1, 2 and 5 in each decade; the later ones are a decade apart
_MOST_TRIALS = 18
_LATELY = 10  # the last tenth of a run, so that one lucky step does not count
_SECONDS_IN_A_SLICE = 0.002


def rates_to_try(plan: Plan, trace: Trace, verdict: Verdict) -> tuple[float, ...]:
    """Nearest first; none if the rate is not to blame. Users' own code is never run more than they asked."""
    if plan.data or plan.has_user_code or not trace.last:
        return ()
    rate = float(trace["rate"][1:].max())
    if not 0 < rate < math.inf:
        return ()
    if verdict.kind is Kind.RATE_TOO_LOW:
        decade = math.floor(math.log10(rate))
        return tuple(float(f"1e{decade + count}") for count in range(1, _MOST_TRIALS + 1))
    if "limit" in verdict.values:
        rate = verdict.values["lr"] * verdict.values["limit"] / verdict.values["lr_x_curvature"]
    elif verdict.kind not in _RATE_TOO_HIGH:
        return ()
    return _round_rates_below(rate) if rate > 0 else ()


def _round_rates_below(ceiling: float) -> tuple[float, ...]:
    top = math.floor(math.log10(ceiling))
    rates: list[float] = []
    for decade in range(top, top - _MOST_TRIALS, -1):
        digits = (5, 2, 1) if len(rates) < _FINE_TRIALS else (1,)
        rates += [rate for digit in digits if (rate := float(f"{digit}e{decade}")) < 0.99 * ceiling]
    return tuple(rates[:_MOST_TRIALS])


def working_rate(_: RunnerCache, plan: Plan, rates: tuple[float, ...], seeds: int) -> Iterator[Advice | None]:
    """Yields None while it searches. Going down, the first rate that works is best; going up, the last."""
    is_raising = rates[-1] > rates[0]
    best: Advice | None = None
    for rate in rates:
        trial = _at_rate(plan, rate)
        trace = yield from _run(trial)
        kind = judge(trial, trace).kind
        if is_raising and kind is Kind.RATE_TOO_LOW:
            continue
        if _works(trial, trace, kind) and (yield from _works_on_later_seeds(trial, seeds)):
            assert trace.outcome is not None
            best = {
                "lr": rate,
                "converges": trace.outcome.code == CONVERGED,
                "steps": trace.last,
                "loss": trace.value("loss", trace.last),
                "replaces_changes": any(name.endswith(" lr") for name in plan.run.written),
            }
            if best["converges"] or not is_raising:
                break
        elif is_raising:
            break
    yield best


def _works(plan: Plan, trace: Trace, kind: Kind) -> bool:
    if kind not in _SOUND:
        return False
    descent = Descent(plan, trace)
    assert trace.outcome is not None
    if trace.outcome.code == CONVERGED:
        return descent.last_height < descent.first_height
    lately = descent.heights(slice(-max(1, trace.last // _LATELY), None))
    return lately.max() < descent.first_height and instability(descent, trace.last - 1) is None


def _works_on_later_seeds(plan: Plan, seeds: int) -> Generator[None, None, bool]:
    for seed in range(1, seeds if plan.is_random else 1):
        repeat = replace(plan, lanes=(seed,))
        trace = yield from _run(repeat)
        if not _works(repeat, trace, judge(repeat, trace).kind):
            return False
    return True


def _at_rate(plan: Plan, lr: float) -> Plan:
    phases = tuple(replace(phase, settings=phase.settings | {"lr": lr}) for phase in plan.run.phases)
    return replace(plan, run=replace(plan.run, phases=phases))


def _run(plan: Plan) -> Generator[None, None, Trace]:
    runner, recording = Runner(plan), PlanRecord(plan)
    while not recording.finished:
        recording.take(runner.record(recording.rows_held, _SECONDS_IN_A_SLICE))
        yield
    return recording.traces[0]
