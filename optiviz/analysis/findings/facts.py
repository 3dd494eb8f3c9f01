"""Faults in how a script is put together. They are facts, so they are reported whatever the loss does."""

from collections.abc import Iterator

from optiviz.analysis.findings.training import Training, module_of, spoken
from optiviz.record.finding import Fault, Finding
from optiviz.record.history import LayerFigure, Observation
from optiviz.text import counted

_MOST_NAMED = 3
_FEWEST_PASSES = 20
_FLAT = 0.9  # a shortfall


def _names_in(seen: Observation) -> list[str]:
    names = seen.details.get("names")
    return list(map(str, names)) if isinstance(names, list) and names else [seen.where]


def _listed(names: list[str]) -> str:
    modules = [spoken(module) for module in dict.fromkeys(map(module_of, names))]
    if len(modules) > _MOST_NAMED:
        return f"{', '.join(modules[: _MOST_NAMED - 1])} and others"
    return " and ".join(filter(None, [", ".join(modules[:-1]), modules[-1]]))


def _tensors(seen: Observation) -> str:
    count = seen.details.get("count")
    return f"{counted(count if isinstance(count, int) else 1, 'tensor')} of {_listed(_names_in(seen))}"


def _left_out(seen: Observation) -> Finding:
    evidence = f"no optimizer holds {_tensors(seen)}: gradients arrive there, and nothing changes"
    advice = "make the optimizer from the finished model, with any list of layers in a ModuleList; or freeze them"
    return Finding(Fault.NOT_IN_OPTIMIZER, seen.step, evidence, advice, module_of(seen.where))


def _no_gradients(seen: Observation) -> Finding:
    if seen.details.get("reached"):
        evidence = "the gradients are cleared between backward() and step(), so nothing is updated"
        advice = "call zero_grad() before backward(), or after step()"
    elif seen.details.get("had_pass"):
        evidence = "the loss depends on none of this optimizer's parameters, so nothing is updated"
        advice = "look for a detach(), a no_grad() or a copy of the model between them and the loss"
    else:
        evidence = "step() is called with no backward() before it, so nothing is updated"
        advice = "call loss.backward() before step()"
    return Finding(Fault.NO_GRADIENT, seen.step, evidence, advice)


def _cut_off(seen: Observation) -> Finding:
    evidence = f"the gradient never reaches {_tensors(seen)}, though the forward pass goes through there"
    advice = "look for detach(), .data, no_grad() or torch.tensor() after it; or freeze it with requires_grad_(False)"
    return Finding(Fault.NO_GRADIENT, seen.step, evidence, advice, module_of(seen.where))


def _squashed_twice(seen: Observation) -> Finding:
    operation = seen.details.get("operation", "softmax")
    layer = module_of(seen.where)
    after = f" after {spoken(layer)}" if layer else ""
    evidence = f"a {operation}{after} feeds a loss that applies its own, which flattens the gradients"
    advice = f"remove the {operation}, and give the loss the raw outputs"
    return Finding(Fault.DOUBLE_SOFTMAX, seen.step, evidence, advice, layer)


def _uncleared(seen: Observation) -> Finding:
    is_all = seen.details.get("is_all")
    which = "the gradients" if is_all else f"the gradients of {_tensors(seen)}"
    evidence = f"since update {seen.step}, {which} are not cleared, so each update adds to those before"
    advice = "call this optimizer's zero_grad() once for each update"
    return Finding(Fault.STALE_GRADIENTS, seen.step, evidence, advice, "" if is_all else module_of(seen.where))


def _in_eval(seen: Observation) -> Finding:
    classes = seen.details.get("classes")
    kinds = f" ({', '.join(map(str, classes))})" if isinstance(classes, list) else ""
    evidence = f"since update {seen.step}, training runs with {_listed(_names_in(seen))}{kinds} in eval mode"
    return Finding(Fault.EVAL_MODE, seen.step, evidence, "call model.train() first, and after validating", seen.where)


def _never_stepped(seen: Observation) -> Finding:
    evidence = "there is an optimizer, but its step() is never called, and the loss does not fall"
    return Finding(Fault.NOT_IN_OPTIMIZER, seen.step, evidence, "call optimizer.step() after loss.backward()")


_FINDING_FOR = {
    "never_stepped": _never_stepped,
    "left_out": _left_out,
    "no_gradients": _no_gradients,
    "cut_off": _cut_off,
    "squashed_twice": _squashed_twice,
    "uncleared": _uncleared,
    "in_eval": _in_eval,
}


def _is_innocent(training: Training, seen: Observation) -> bool:
    history = training.history
    match seen.kind:
        case "no_gradients":  # some scripts bring a part of the model in later
            return history.series("gradient_norm").step_beside(seen.step, 1) is not None
        case "cut_off" | "left_out":
            gradients = (history.series(LayerFigure("gradient_norm", name)) for name in _names_in(seen))
            return all(len(each) and each.all_steps[0] > seen.step for each in gradients)
        case "uncleared":  # where updates are written by hand, the passes of an accumulation count as updates
            sizes = training.step_sizes
            around = sizes.values[sizes.places_between(seen.step - 1, seen.step + 1)]
            return "rate" not in history and not around.any()
        case "never_stepped":  # it may be kept only for its zero_grad
            return len(training.loss) < _FEWEST_PASSES or not training.falls_short(_FLAT)
    return False


def facts(training: Training) -> Iterator[Finding]:
    for seen in training.history.observations:
        if seen.kind in _FINDING_FOR and not _is_innocent(training, seen):
            yield _FINDING_FOR[seen.kind](seen)
