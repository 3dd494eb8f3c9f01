"""A short script that gives the same results without optiviz: NumPy where that is enough, or else torch.

Text from a scenario enters it only as a Python literal, and formulas only as printed trees.
"""

from dataclasses import replace
from pathlib import Path

from optiviz.engine.plan import Plan, plan_for
from optiviz.errors import InputError
from optiviz.export.script import parts
from optiviz.files import write_atomically
from optiviz.scenario.scenario import Scenario

_RULE_ON_A_SURFACE = """
def by_rule(rule):
    def make(_):
        state = {}
        return lambda w, evaluate, done, phase: rule(w, evaluate(w)[1], done + 1, state, **settings_after(phase, done))

    return make
"""
_SURFACE_LOOP = """
def is_corner_minimum(w):
    radius = np.maximum(1e-7, 1e3 * np.spacing(np.abs(w)))
    shifts = np.array(list(np.ndindex(*[3] * len(w)))) - 1
    rises = np.array([loss_and_gradient(*(w + shift * radius))[0] for shift in shifts]) - loss_and_gradient(*w)[0]
    return (rises > 0).any() and not (rises < 0).any()


def measure(w, phase):
    loss, g = loss_and_gradient(*w)
    return loss, np.linalg.norm(g + phase.get("l2", 0) * w)


def descend(name, make_optimizer, phases):
    w, step, status = np.array(START), 0, "out_of_steps"
    update = make_optimizer(w)
    first_loss, first_slope = loss, slope = measure(w, phases[0])
    while True:
        at_corner = not np.isfinite(slope) and is_corner_minimum(w)
        is_better_off = loss <= first_loss and slope < first_slope and not LIMIT_IS_STRICT
        is_in_reach = step == 0 or np.linalg.norm(w - CENTRE) <= DIVERGED_ABOVE or is_better_off
        if not (is_in_reach and np.isfinite(loss)) or (np.isnan(slope) and not at_corner):
            status = "diverged"
            break
        if step == STEPS:
            break
        if slope < GRADIENT_BELOW or at_corner:
            status = "converged"
            break
        phase = phases[max(at for at in phases if at <= step)]
        draws = 0
        if "noise" in phase:
            draws = np.random.default_rng([SEED, step // 1024]).normal(size=(1024, len(w)))[step % 1024]

        def evaluate(w):
            loss, g = loss_and_gradient(*w)
            return loss + 0.5 * phase.get("l2", 0) * (w @ w), treated(g + phase.get("l2", 0) * w, phase, draws)

        w = update(w, evaluate, step, phase)
        step += 1
        loss, slope = measure(w, phase)
    print(f"{name}: {status}, steps {step}, loss {float(loss)!r}, position {w.tolist()}")


np.seterr(all="ignore")
"""


def _is_by_torch(plan: Plan) -> bool:
    """On a network, the script uses torch.optim wherever that has the rule."""
    return plan.run.rule is None or bool(plan.data and plan.run.rule.twin)


def _call(name: str, plan: Plan) -> str:
    if _is_by_torch(plan):
        from optiviz.export.script.torch_run import torch_run

        maker, phases = torch_run(replace(plan, on_torch=True))
    else:
        maker, phases = parts.rule_maker(plan), parts.rule_phases(plan)
    arguments = [ascii(name), maker, repr(parts.with_options(plan, phases))]
    if plan.run.patience:
        arguments.append(f"patience={plan.run.patience}")
    if plan.network.model and plan.run.rule:
        arguments.append("is_rule=True")
    return f"{'train' if plan.data else 'descend'}({', '.join(arguments)})"


def write_script(scenario: Scenario, path: Path) -> str:
    plans = [plan_for(scenario, index) for index in range(len(scenario.runs))]
    if scenario.table.seeds > 1:
        raise InputError("a script runs one seed; export it with --seeds 1")
    calls = [_call(name, plan) for name, plan in zip(scenario.names, plans)]  # may refuse, so before any file
    uses_torch = scenario.is_network or any(map(_is_by_torch, plans))
    pieces = [f"# Exported by optiviz.\nTITLE = {scenario.title!r}\n\n" + parts.imports(uses_torch, plans)]
    pieces += parts.helpers(plans)
    if uses_torch:
        from optiviz.export.script.torch_run import LOADER, driver_source

        pieces += driver_source(scenario.is_network)
        if any(plan.has_user_code for plan in plans):
            pieces.append(LOADER)
    rules = {plan.run.label: plan.run.rule for plan in plans if plan.run.rule and not _is_by_torch(plan)}
    pieces += [parts.rule_source(name, rule) for name, rule in rules.items()]
    advice = ""
    if scenario.is_network:
        from optiviz.export.script.network import RULE_ON_A_NETWORK, network_source

        source, advice = network_source(plans[0], path)
        pieces += [RULE_ON_A_NETWORK, source] if rules else [source]
    else:
        pieces += [parts.surface_source(plans[0]), _SURFACE_LOOP]
        if rules:
            pieces.append(_RULE_ON_A_SURFACE)
    pieces.append("\n".join(["print(ascii(TITLE)[1:-1])", *calls]))
    write_atomically(path, "\n\n\n".join(piece.strip() for piece in pieces) + "\n")
    return advice
