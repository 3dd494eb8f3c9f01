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
_ROUND_DIGITS = (5, 2, 1)
_FINE_TRIALS = 6  # at each round digit of a decade; the later ones are a decade apart
_MOST_TRIALS = 18
_CLEARLY_BELOW = 0.99  # of a rate that failed, which rounding must not bring back
_LATELY = 10  # the last tenth of a run, so that one lucky step does not count
_SECONDS_IN_A_SLICE = 0.002


def rates_to_try(plan: Plan, trace: Trace, verdict: Verdict) -> tuple[float, ...]:
    """Nearest first; none if the rate is not to blame. Users' own code is never run more than they asked."""
    if plan.data or plan.has_user_code or not trace.last:
        return ()
    peak = float(trace["rate"][1:].max())
    if not 0 < peak < math.inf:
        return ()
    if verdict.kind is Kind.RATE_TOO_LOW:
        return _powers_of_ten_above(peak)
    values = verdict.values
    if "limit" in values:
        highest_stable = values["lr"] * values["limit"] / values["lr_x_curvature"]
        return _round_rates_below(highest_stable) if highest_stable > 0 else ()
    return _round_rates_below(peak) if verdict.kind in _RATE_TOO_HIGH else ()


def _powers_of_ten_above(rate: float) -> tuple[float, ...]:
    first = math.floor(math.log10(rate)) + 1
    return tuple(float(f"1e{decade}") for decade in range(first, first + _MOST_TRIALS))


def _round_rates_below(ceiling: float) -> tuple[float, ...]:
    top = math.floor(math.log10(ceiling))
    rates: list[float] = []
    for decade in range(top, top - _MOST_TRIALS, -1):
        digits = _ROUND_DIGITS if len(rates) < _FINE_TRIALS else (1,)
        round_rates = [float(f"{digit}e{decade}") for digit in digits]
        rates += [rate for rate in round_rates if rate < _CLEARLY_BELOW * ceiling]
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
        works = _works(trial, trace, kind)
        if works and plan.is_random:
            works = yield from _works_on_later_seeds(trial, seeds)
        if works:
            best = _advice(rate, trial, trace)
            if best["converges"] or not is_raising:
                break
        elif is_raising:
            break
    yield best


def _advice(rate: float, plan: Plan, trace: Trace) -> Advice:
    return {
        "lr": rate,
        "converges": _has_converged(trace),
        "steps": trace.last,
        "loss": trace.value("loss", trace.last),
        "replaces_changes": any(f"@{phase.at} lr" in plan.run.written for phase in plan.run.phases),
    }


def _has_converged(trace: Trace) -> bool:
    return trace.outcome is not None and trace.outcome.code == CONVERGED


def _works(plan: Plan, trace: Trace, kind: Kind) -> bool:
    if kind not in _SOUND:
        return False
    descent = Descent(plan, trace)
    if _has_converged(trace):
        return descent.last_height < descent.first_height
    lately = descent.last_heights(max(1, trace.last // _LATELY))
    return lately.max() < descent.first_height and instability(descent, trace.last - 1) is None


def _works_on_later_seeds(plan: Plan, seeds: int) -> Generator[None, None, bool]:
    for seed in range(1, seeds):
        repeat = replace(plan, lanes=(seed,))
        trace = yield from _run(repeat)
        if not _works(repeat, trace, judge(repeat, trace).kind):
            return False
    return True


def _at_rate(plan: Plan, lr: float) -> Plan:
    return plan.with_phases(replace(phase, settings=phase.settings | {"lr": lr}) for phase in plan.run.phases)


def _run(plan: Plan) -> Generator[None, None, Trace]:
    runner = Runner(plan)
    record = PlanRecord(plan)
    while not record.finished:
        record.take(runner.record(record.rows_held, _SECONDS_IN_A_SLICE))
        yield
    (trace,) = record.traces
    return trace
