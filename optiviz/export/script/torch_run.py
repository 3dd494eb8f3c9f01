"""How a script builds and drives a torch optimizer, which only running it shows."""

from pathlib import Path
from typing import NamedTuple

from optiviz.engine.plan import Plan
from optiviz.engine.runner import Runner, describe_exception
from optiviz.engine.torch import loops
from optiviz.engine.torch.driver import Driver
from optiviz.engine.torch.network import TorchNetworkStepper
from optiviz.engine.torch.surface import TorchSurfaceStepper
from optiviz.errors import InputError
from optiviz.export.script.equations import schedule_call
from optiviz.export.script.runtime import optimizers, users_code
from optiviz.export.script.syntax import call
from optiviz.scenario.code import Attached, Code
from optiviz.scenario.runs import Phase

MODULES = (optimizers, loops, users_code)  # where the names in a torch run come from
_STEPS_TO_SHOW_A_FAULT = 2  # one to make the optimizer's state, and one to use it


class TorchRun(NamedTuple):
    make_optimizer: str  # a function of the parameters
    shape: tuple[int, ...]  # of the first parameter
    phases: list[dict[str, str]]  # what each does to the optimizer


def reference(code: Code | Attached, seed: int) -> str:
    if isinstance(code, Attached):
        raise InputError(f"{code} lives in memory, where a script cannot reach it; give it as FILE.py:name")
    place = str(Path(code.place).resolve()) if code.version else code.place
    first, *inner = code.name.split(".")
    names = call("load", repr(str(code.folder)), repr(place), seed=repr(seed))
    return ".".join([f"{names}[{first!a}]", *inner])


def stepper_at(plan: Plan, step: int) -> TorchNetworkStepper | TorchSurfaceStepper:
    try:
        stepper = Runner(plan).at(step)
    except InputError:
        raise
    except Exception as error:  # this runs users' code
        message, _ = describe_exception(error)
        raise InputError(f"a script would fail, as {plan.run.label} does: {message}") from None
    assert isinstance(stepper, TorchNetworkStepper | TorchSurfaceStepper)
    return stepper


def _tried_out(plan: Plan) -> Driver:
    """Shows how a foreign optimizer calls its closure, and whether it takes each setting."""
    last_change = max(phase.at for phase in plan.run.phases if phase.at < plan.budget)
    driver = stepper_at(plan, last_change + _STEPS_TO_SHOW_A_FAULT).driver
    if driver.adapter.watch and driver.adapter.watch.unread:
        stepper_at(plan, plan.budget)
    return driver


def _entered(driver: Driver, phase: Phase) -> dict[str, str]:
    fields = {}
    changes = driver.enter(phase)
    if any(changes):
        fields["changes"] = repr(changes)
    if phase.schedule:
        lr, shares = driver.adapter.rate_shares(phase.settings)
        fields["settings"] = repr({"lr": lr})
        fields["schedule"] = schedule_call(phase.schedule)
        fields["shares"] = repr(shares)
    return fields


def torch_run(plan: Plan) -> TorchRun:
    """For a plan on the torch engine."""
    optimizer = plan.run.optimizer
    if isinstance(optimizer, str):
        driver = stepper_at(plan, 0).driver
        factory = f"torch.optim.{driver.adapter.constructor.name}"
        caller = driver.caller
    else:
        factory = reference(optimizer, plan.seed)
        driver = stepper_at(plan, 0).driver
        caller = _tried_out(plan).caller
    loop = caller.loop or loops.closure_alone  # which suits all of torch.optim
    arguments = {"factory": factory, "options": repr(driver.adapter.options), "loop": loop.__name__}
    if caller.keyword:
        arguments["keyword"] = repr(caller.keyword)
    partner = driver.adapter.partner
    if partner:
        its_factory = f"torch.optim.{partner.factory.__name__}"
        arguments["partner"] = call("Partner", its_factory, places=repr(partner.places), shared=repr(partner.shared))
    phases = [_entered(driver, phase) for phase in plan.run.phases]
    kind = "ByTorchWithChanges" if any(phases) else "ByTorch"
    return TorchRun(call("partial", kind, **arguments), tuple(driver.params[0].shape), phases)
