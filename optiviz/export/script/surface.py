"""A script on a surface, for the runs that the textbook's loop does not suit."""

from collections.abc import Sequence

from optiviz.engine.plan import Plan
from optiviz.engine.stopping import limit_for
from optiviz.engine.surface import noise
from optiviz.engine.surface.stop import centre_for, tolerance_for
from optiviz.export.script.draft import Draft
from optiviz.export.script.equations import gradient_function, loss_function, options_used
from optiviz.export.script.runs import PrintedRun, all_phases, printed_run, treatment_function
from optiviz.export.script.runtime import surface as runtime_surface
from optiviz.export.script.syntax import Functions, blocks, call, literals


def _problem(plans: Sequence[Plan]) -> str:
    plan = plans[0]
    surface = plan.surface
    phases = all_phases(plans)
    functions = [loss_function(surface), gradient_function(surface)]
    fields = {"loss": "loss", "loss_without_constant": "loss", "gradient": "gradient"}
    optional = {
        "penalise": treatment_function("penalise", "w", phases, ["l2"]),
        "treat": treatment_function("treat", "draw", phases, ["noise", "clip"]),
    }
    if surface.without_constant is not surface:
        optional["loss_without_constant"] = loss_function(surface.without_constant, "loss_without_constant")
    for name, source in optional.items():
        if source:
            functions.append(source)
            fields[name] = name
    if "noise" in options_used(phases):
        fields["draws"] = noise.noise_draws.__name__
    limit = limit_for(plan.stop)
    constants = {
        "start": list(plan.start),
        "steps": plan.budget,
        "seed": plan.seed,
        "gradient_below": tolerance_for(plan),
        "diverged_above": limit.norm,
        "limit_is_strict": limit.is_strict,
        "centre": list(centre_for(plan)),
    }
    return blocks(*functions, "PROBLEM = " + call("SurfaceProblem", **fields, **literals(constants)))


def _descent(name: str, run: PrintedRun) -> str:
    if run.rule:
        optimizer = call("RuleOnSurface", "PROBLEM", run.rule)
    else:
        optimizer = call("TorchOnSurface", "PROBLEM", run.make_optimizer, shape=repr(run.shape))
    return call("descend", "PROBLEM", repr(name), optimizer, run.phases)


def draft(names: Sequence[str], plans: Sequence[Plan]) -> Draft:
    rules = Functions()
    runs = [printed_run(plan, rules) for plan in plans]
    modules = [runtime_surface, noise, *(module for run in runs for module in run.modules)]
    return Draft(blocks(*rules.sources, _problem(plans)), "\n".join(map(_descent, names, runs)), modules)
