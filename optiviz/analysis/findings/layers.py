"""Why a loss has not fallen, where some layers have stopped learning."""

from collections.abc import Iterator

import numpy as np

from optiviz.analysis.findings.training import Training, at_first, held_since, middle, module_of, spoken
from optiviz.record.finding import Fault, Finding
from optiviz.record.layer_table import Measure
from optiviz.text import number

# Each share of a layer's units, with the least shortfall at which it counts. Up to half are dead in many a good run.
_DEAD_SHARES = {0.9: 0.1, 0.75: 0.5}
_ALL_DEAD = 0.995
_STUCK = 0.6  # a shortfall
_VANISHED = 1e-3  # the first layer's gradient over the last's
_UTTERLY_VANISHED = 1e-6
_BEGINS_AT_ZERO = 0.05  # of the usual layer's norm: such a head passes little back, as it is meant to

_REVIVE = "check the initial weights and biases and the inputs' scale; LeakyReLU or GELU cannot die"


def _dead_layer(training: Training, layer: str) -> Finding | None:
    shares = training.series("dead_share", layer)
    for least, shortfall in _DEAD_SHARES.items():
        step = held_since(shares, shares.values >= least)
        share = shares.values[-1] if len(shares) else 0
        if step is not None and training.falls_short(shortfall, share >= _ALL_DEAD):
            module = module_of(layer)
            if share >= _ALL_DEAD:
                units = f"every unit of {spoken(module)} has"
                step = held_since(shares, shares.values >= _ALL_DEAD) or step
            else:
                units = f"{share:.0%} of the units of {spoken(module)} have"
            return Finding(Fault.DEAD_UNITS, step, f"{units} been dead since update {step}", _REVIVE, module)
    return None


def _zero_gradients(training: Training, are_units_known: bool) -> Finding | None:
    """The last layer that has one is where the gradient stops."""
    for layer in reversed(training.history.layers("gradient_norm")):
        norms = training.series("gradient_norm", layer)
        step = held_since(norms, norms.values == 0)
        if step is None or step == norms.all_steps[-1] or layer.endswith("bias"):
            continue
        module = module_of(layer)
        evidence = f"the gradient of {spoken(module)} has been exactly 0 since update {step}"
        if step == norms.all_steps[0]:
            advice = "look for round(), sign() or a zero factor after it, and for zero_grad() after backward()"
            return Finding(Fault.NO_GRADIENT, step, evidence, advice, module)
        return None if are_units_known else Finding(Fault.DEAD_UNITS, step, evidence, _REVIVE, module)
    return None


def dead_units(training: Training) -> Iterator[Finding]:
    layers = training.history.layers("dead_share")
    dead = [found for layer in layers if (found := _dead_layer(training, layer))]
    if dead:
        in_order = list(map(module_of, training.tables.layers))
        yield min(dead, key=lambda found: (found.step, in_order.index(found.where) if found.where in in_order else 0))
    elif training.falls_short(_STUCK) and (found := _zero_gradients(training, bool(layers))):
        yield found


def vanishing_gradients(training: Training) -> Iterator[Finding]:
    if not training.falls_short(_STUCK, is_beyond_doubt=True):
        return
    layers = training.history.layers("gradient_norm")
    weights = [layer for layer in layers if not layer.endswith("bias")]
    if len(weights) < 2:
        return
    first, *_, last = weights
    lengths = np.array([at_first(training.series("weight_norm", layer).values) for layer in weights])
    if lengths[-1] < _BEGINS_AT_ZERO * middle(lengths):
        return
    ours = training.series("gradient_norm", first)
    of_the_last = [layer for layer in layers if module_of(layer) == module_of(last)]
    ratios = ours.values / training.of_layers(Measure.GRADIENT, of_the_last).at(ours.all_steps)
    ratio = float(np.fmin(at_first(ratios), middle(ratios)))
    ratios = np.where(ratios > 0, ratios, np.nan)
    if 0 < ratio < _VANISHED and training.falls_short(_STUCK, ratio < _UTTERLY_VANISHED):
        step = int(ours.steps_of((ratios < _VANISHED).argmax()))
        where = module_of(first)
        share = number(ratios[ratios < _VANISHED][0], 1)
        evidence = f"at update {step} the gradient of {spoken(where)} was {share} of that of {spoken(module_of(last))}"
        advice = "try ReLU with Kaiming's initial weights, normalisation, residual connections, or fewer layers"
        yield Finding(Fault.VANISHING_GRADIENTS, step, evidence, advice, where)
