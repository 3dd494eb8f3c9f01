"""The words for every verdict."""

from typing import Any

from optiviz.analysis.findings.wording import story
from optiviz.formula.printer import named_point
from optiviz.record.outcome import spoken
from optiviz.record.verdict import STUCK, Kind, Verdict
from optiviz.text import counted, number

Values = dict[str, Any]
_DIGITS = 3  # of a measured value
_MOST_DIGITS = 9  # to tell a value from its limit
_DIGITS_OF_A_SHARE = 2
_DIGITS_OF_PLACES = {"position": 4, "corner": 4, "lower_ground": 3}
_EXPLAINED_BY_A_FINDING = (Kind.BUDGET_SPENT, Kind.WORSE_THAN_START)
_RESTING_PLACES = {
    Kind.LOCAL_MINIMUM: "in a local minimum",
    Kind.FLAT_GROUND: "on flat ground",
    Kind.SADDLE: "at a saddle",
    Kind.MAXIMUM: "at a maximum",
}


def clauses(verdict: Verdict) -> list[str]:
    """The cause first. A screen that is short of room shows only that."""
    parts = _cause(verdict.kind, _with_places_spelled(verdict))
    if findings := verdict.values.get("findings"):
        parts = story(findings) + ([] if verdict.kind in _EXPLAINED_BY_A_FINDING else parts)
    if advice := verdict.values.get("advice"):
        parts.append(_advice(advice))
    return parts


def sentence(verdict: Verdict) -> str:
    return "; ".join(clauses(verdict))


def brief(verdict: Verdict) -> str:
    """The cause, and any advice without its evidence."""
    cause, *_ = clauses(verdict)
    advice = verdict.values.get("advice")
    return f"{cause}; {_what_to_try(advice)}" if advice else cause


def headline(verdict: Verdict | None, status: str, unit: str = "step") -> str:
    """The status in a word or two."""
    if _is_stuck(verdict, status):
        return "stuck"
    if status == "out_of_steps":
        return f"out of {unit}s"
    return spoken(status)


def timed_headline(verdict: Verdict | None, status: str, unit: str, step: int) -> str:
    """The headline with the step at which the run ended, unless that is only the end of its budget."""
    text = headline(verdict, status, unit)
    return text if status == "out_of_steps" else f"{text} at {step}"


def timed_sentence(verdict: Verdict, status: str, unit: str, step: int) -> str:
    """The timed headline and the reason, as in "stuck at 16: on flat ground; gradient norm fell below 1e-8"."""
    if _is_stuck(verdict, status):
        values = _with_places_spelled(verdict)
        reason = f"{_RESTING_PLACES[verdict.kind]}{_surroundings(values)}; {_arrival(values)}"
    else:
        reason = sentence(verdict)
    return f"{timed_headline(verdict, status, unit, step)}: {reason}"


def _is_stuck(verdict: Verdict | None, status: str) -> bool:
    """To call such a run "converged" would mislead."""
    return status == "converged" and verdict is not None and verdict.kind in STUCK


def _with_places_spelled(verdict: Verdict) -> Values:
    values = dict(verdict.values)
    for name, digits in _DIGITS_OF_PLACES.items():
        if name in values:
            values[name] = named_point(verdict.variables, values[name], digits)
    return values


def _figure(value: float) -> str:
    return number(value, _DIGITS)


def _cause(kind: Kind, values: Values) -> list[str]:
    match kind:
        case Kind.MINIMUM:
            return [_arrival(values)]
        case Kind.LOCAL_MINIMUM | Kind.FLAT_GROUND | Kind.SADDLE | Kind.MAXIMUM:
            return [_stuck(kind, values), _spent(values) if "steps" in values else _arrival(values)]
        case Kind.UNSTABLE:
            return [_instability(values)]
        case Kind.BLEW_UP:
            return [_blow_up(values)]
        case Kind.NO_FLOOR:
            return ["ran downhill and found no floor", _blow_up(values)]
        case Kind.LEFT_DOMAIN:
            return [f"left the formula's domain at {values['position']}"]
        case Kind.NO_GRADIENT:
            return [f"the gradient does not exist at {values['position']}"]
        case Kind.CYCLING:
            return [_cycle(values)]
        case Kind.OSCILLATING:
            text = "oscillating: its steps mostly undo each other"
            return [f"{text}, but the swings shrink" if values["swings_shrink"] else text]
        case Kind.RATE_TOO_LOW:
            share = number(100 * values["share_of_the_way"], _DIGITS_OF_A_SHARE)
            return [f"the rate is too low: it covered {share}% of the distance to a minimum"]
        case Kind.SCHEDULE_COLLAPSED:
            return [f"the schedule brought the rate down to {_figure(values['rate'])}"]
        case Kind.HELD_BY_DECAY:
            return [f"at rest at {values['position']}, with weight decay pulling against the gradient"]
        case Kind.NOISY:
            return [f"{_spent(values)}, with gradient noise on"]
        case Kind.CRAWLING:
            along = _figure(values["curvature_along"])
            across = _figure(values["curvature_across"])
            return [f"crawling along a flat direction: curvature {along} along it, {across} across"]
        case Kind.DESCENDING:
            return [f"{_spent(values)}, still descending"]
        case Kind.BUDGET_SPENT:
            return [_spent(values)]
        case Kind.BEST_RESTORED:
            patience = values.get("patience")
            cause = f"no better validation loss in {counted(patience, 'epoch')}" if patience else "used all epochs"
            return [cause, f"restored the weights of epoch {values['best_epoch']}"]
        case Kind.OVERFITTING:
            then = _figure(values["best_val_loss"])
            now = _figure(values["val_loss"])
            return [f"overfitting: validation loss was {then} at epoch {values['best_epoch']} and is now {now}"]
        case Kind.WORSE_THAN_START:
            return [f"the loss ended above where it began ({_figure(values['first_loss'])})"]
        case Kind.FAILED:
            return [values["message"]]


def _spent(values: Values) -> str:
    if "epochs" in values:
        return f"used all {counted(values['epochs'], 'epoch')}"
    return f"used all {counted(values['steps'], 'step')}"


def _arrival(values: Values) -> str:
    if "tolerance" in values:
        return f"gradient norm fell below {number(values['tolerance'])}"
    if "corner" in values:
        return f"at a minimum with no gradient: a corner at {values['corner']}"
    return f"{_spent(values)}, and is all but at a minimum"


def _stuck(kind: Kind, values: Values) -> str:
    may_leave = kind is Kind.SADDLE and "steps" in values
    text = "lingering near a saddle" if may_leave else f"stuck {_RESTING_PLACES[kind]}"
    return text + _surroundings(values)


def _surroundings(values: Values) -> str:
    text = ""
    if "curvature" in values:
        text += f", curvature {_figure(values['curvature'])}"
    if "lower_ground" in values:
        text += f", with lower ground at {values['lower_ground']}"
    return text


def _cycle(values: Values) -> str:
    period = values["period"]
    text = "oscillating between 2 points" if period == 2 else f"cycling through {period} points"
    return f"{text}: {_instability(values)}" if "limit" in values else text


def _instability(values: Values) -> str:
    """With as many digits as it takes to tell the product from the limit."""
    product = values["lr_x_curvature"]
    limit = values["limit"]
    when = f" at step {values['step']}" if "step" in values else ""
    for digits in range(_DIGITS, _MOST_DIGITS + 1):
        if number(product, digits) != number(limit, digits):
            return f"lr x curvature = {number(product, digits)}{when}, above the limit of {number(limit, digits)}"
    return f"lr x curvature = {_figure(product)}{when}, at the limit of {_figure(limit)}"


def _blow_up(values: Values) -> str:
    if "norm_above" in values:
        return f"the weights' norm passed {number(values['norm_above'])}"
    if "distance_above" in values:
        return f"went more than {number(values['distance_above'])} from the start"
    if "position" in values:
        return f"the loss is infinite at {values['position']}"
    if values["not_finite"] == "loss":
        return "the loss is no longer a finite number"
    return "the update gave a number that is not finite"


def _what_to_try(advice: Values) -> str:
    text = f"try lr={number(advice['lr'])}"
    return f"{text} throughout" if advice["replaces_changes"] else text


def _advice(advice: Values) -> str:
    if advice["converges"]:
        outcome = f"converges in {counted(advice['steps'], 'step')}"
    else:
        outcome = f"reaches a loss of {_figure(advice['loss'])}"
    return f"{_what_to_try(advice)}, which {outcome}"
