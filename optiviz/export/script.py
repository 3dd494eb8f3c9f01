"""A short script that gives the same results without optiviz: NumPy where that is enough, or else torch.

Text from a scenario enters it only as a Python literal, and formulas only as printed trees.
"""

from pathlib import Path

from optiviz.engine.plan import plan_for
from optiviz.errors import InputError
from optiviz.export import script_parts as parts
from optiviz.export.script_network import network_source
from optiviz.files import write_atomically
from optiviz.scenario.scenario import Scenario

_SURFACE_LOOP = """
def descend(name, make_optimizer, phases):
    w, step, status = np.array(START), 0, "out_of_steps"
    update = make_optimizer(w)
    while step < STEPS:
        phase = phases[max(at for at in phases if at <= step)]
        if np.linalg.norm(loss_and_gradient(*w)[1] + phase.get("l2", 0) * w) < GRADIENT_BELOW:
            status = "converged"
            break
        draws = 0
        if "noise" in phase:
            draws = np.random.default_rng([SEED, step // 1024]).normal(size=(1024, len(w)))[step % 1024]

        def evaluate(w):
            loss, g = loss_and_gradient(*w)
            return loss + 0.5 * phase.get("l2", 0) * (w @ w), treated(g + phase.get("l2", 0) * w, phase, draws)

        w = update(w, evaluate, step + 1, settings_after(phase, step))
        step += 1
        loss, g = loss_and_gradient(*w)
        if not (np.linalg.norm(w) <= DIVERGED_ABOVE and np.isfinite(loss)) or np.isnan(g).any():
            status = "diverged"
            break
    print(f"{name}: {status}, steps {step}, loss {float(loss_and_gradient(*w)[0])!r}, position {w.tolist()}")


np.seterr(all="ignore")
"""


def write_script(scenario: Scenario, path: Path) -> str:
    plans = [plan_for(scenario, index) for index in range(len(scenario.runs))]
    if scenario.table.seeds > 1:
        raise InputError("a script runs one seed; export it with --seeds 1")
    rules = {run.label: run.rule for run in scenario.runs if run.rule}
    uses_torch = scenario.is_network or any(plan.run.rule is None for plan in plans)
    pieces = [f"# Exported by optiviz.\nTITLE = {scenario.title!r}\n\n" + parts.imports(uses_torch, plans)]
    pieces += parts.helpers(plans)
    calls, advice = [], ""
    if scenario.is_network:
        source, advice = network_source(plans[0], path)
        pieces.append(source)
        rules = {plan.run.label: plan.run.rule for plan in plans if plan.run.rule and not parts.has_twin(plan)}
    else:
        pieces.append(parts.surface_source(plans[0]))
    pieces += [parts.rule_source(name, rule) for name, rule in rules.items()]
    pieces += [parts.RULE_DRIVER] * bool(rules) + [parts.TORCH_DRIVER] * any(
        parts.has_twin(p) or not p.run.rule for p in plans
    )
    pieces += [] if scenario.is_network else [_SURFACE_LOOP]
    for name, plan in zip(scenario.names, plans):
        extra = f", patience={plan.run.patience}" if plan.run.patience else ""
        calls.append(
            f"{'train' if plan.data else 'descend'}({name!a}, {parts.maker(plan)}, {parts.phases(plan)!r}{extra})"
        )
    write_atomically(
        path,
        "\n\n\n".join(piece.strip() for piece in [*pieces, "\n".join(["print(ascii(TITLE)[1:-1])", *calls])]) + "\n",
    )
    return advice
