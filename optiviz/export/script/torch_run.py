"""The part of an exported script that drives a torch optimizer."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from optiviz.engine.plan import Plan
from optiviz.engine.runner import Runner, describe_exception
from optiviz.engine.torch.closures import fingerprint, reusing
from optiviz.engine.torch.driver import Driver
from optiviz.engine.torch.network import TorchNetworkStepper
from optiviz.engine.torch.surface import TorchSurfaceStepper
from optiviz.errors import InputError
from optiviz.optimizers.torch.groups import write_groups
from optiviz.scenario.code import Attached, Code

_DRIVER = '''
class ByTorch:
    """`loop` says how step is called. `partner` takes the parameters that the optimizer cannot."""

    def __init__(self, params, factory, options, loop, keyword="", partner=None):
        self.params, self.loop, self.keyword = params, loop, keyword
        other_factory, places, shared = partner or (None, [], [])
        self.optimizer = factory([p for place, p in enumerate(params) if place not in places], **options)
        self.optimizers = [self.optimizer]
        if partner:
            settings = {name: self.optimizer.defaults[name] for name in shared}
            self.optimizers.append(other_factory([params[place] for place in places], **settings))
        self.has_modes = hasattr(self.optimizer, "train") and hasattr(self.optimizer, "eval")

    def train(self, phase, done):
        if done == phase["at"]:
            write_groups(self.optimizers, phase.get("changes", []))
        if "schedule" in phase:
            rate = scheduled_rate(phase["lr"], done, phase["schedule"])
            write_groups(self.optimizers, [{"lr": rate * share} for share in phase["shares"]])
        if self.has_modes:
            self.optimizer.train()

    def step(self, backward):
        @torch.enable_grad()
        def closure():
            held = {id(p) for group in getattr(self.optimizer, "param_groups", []) for p in group["params"]}
            for p in self.params:
                if id(p) not in held or not hasattr(self.optimizer, "zero_grad"):
                    p.grad = None
            if hasattr(self.optimizer, "zero_grad"):
                self.optimizer.zero_grad()
            return backward()

        loss = closure() if self.loop.startswith("backward") else None
        argument = loss if self.loop.endswith("(loss)") else closure
        if self.loop.endswith("if moved)"):
            argument = reusing(loss, self.params, closure)
        if self.loop.endswith("()"):
            self.optimizer.step()
        elif self.keyword:
            self.optimizer.step(**{self.keyword: argument})
        else:
            self.optimizer.step(argument)
        for partner in self.optimizers[1:]:
            partner.step()

    def eval(self):
        if self.has_modes:
            self.optimizer.eval()


def seed_all():
    torch.manual_seed(SEED)
    np.random.seed(SEED)
    random.seed(SEED)
'''
_ON_A_NETWORK = """
def by_torch(*arguments, **keywords):
    return lambda params: ByTorch(params, *arguments, **keywords)
"""
_ON_A_SURFACE = """
def by_torch(shape, *arguments, **keywords):
    def make(start):
        seed_all()
        position = torch.nn.Parameter(torch.tensor(start).reshape(shape))
        optimizer = ByTorch([position], *arguments, **keywords)

        def update(w, evaluate, done, phase):
            def backward():
                loss, g = evaluate(position.detach().numpy().flatten())
                g = torch.from_numpy(g).reshape(shape)
                position.grad = g if position.grad is None else position.grad + g
                return torch.as_tensor(loss)

            optimizer.train(phase, done)
            optimizer.step(backward)
            optimizer.eval()
            return position.detach().numpy().flatten()

        return update

    return make
"""
LOADER = '''
SEARCH_PATH = list(sys.path)
FOLDERS = []


def load(folder, place):
    """The names in a file or a module, which imports afresh from `folder` first."""
    seed_all()
    sys.path[:] = [folder, *SEARCH_PATH, *FOLDERS]
    FOLDERS.append(folder)
    local = {path.stem for each in FOLDERS for path in Path(each).glob("*.py")}
    local |= {path.parent.name for each in FOLDERS for path in Path(each).glob("*/__init__.py")}
    local -= {*sys.stdlib_module_names, "__main__", "numpy", "torch"}
    for name in list(sys.modules):
        if name.partition(".")[0] in local:
            del sys.modules[name]
    return runpy.run_path(place) if place.endswith(".py") else vars(importlib.import_module(place))
'''


class TorchRun(NamedTuple):
    maker: str  # the source of a function from the parameters, or the start, to what updates them
    phases: dict[int, dict[str, Any]]  # what each phase does to the optimizer


def driver_source(is_network: bool) -> list[str]:
    functions: list[Callable[..., Any]] = [write_groups, fingerprint, reusing]
    return [*map(inspect.getsource, functions), _DRIVER, _ON_A_NETWORK if is_network else _ON_A_SURFACE]


def reference(code: Code | Attached) -> str:
    if isinstance(code, Attached):
        raise InputError(f"{code} lives in memory, where a script cannot reach it; give it as FILE.py:name")
    place = str(Path(code.place).resolve()) if code.version else code.place
    first, *inner = code.name.split(".")
    return ".".join([f"load({str(code.folder)!r}, {place!r})[{first!r}]", *inner])


def stepper_at(plan: Plan, step: int) -> TorchNetworkStepper | TorchSurfaceStepper:
    try:
        stepper = Runner(plan).at(step)
    except InputError:
        raise
    except Exception as error:  # this runs users' code
        raise InputError(f"a script would fail, as {plan.run.label} does: {describe_exception(error)[0]}") from None
    assert isinstance(stepper, TorchNetworkStepper | TorchSurfaceStepper)
    return stepper


def _tried_out(plan: Plan) -> Driver:
    """Only running shows how a foreign optimizer calls its closure, and whether it takes each setting."""
    phases = [phase for phase in plan.run.phases if phase.at < plan.budget]
    driver = stepper_at(plan, phases[-1].at + 2).driver
    if driver.adapter.watch and driver.adapter.watch.unread:
        stepper_at(plan, plan.budget)
    return driver


def torch_run(plan: Plan) -> TorchRun:
    """For a plan on the torch engine."""
    optimizer = plan.run.optimizer
    factory = "" if isinstance(optimizer, str) else reference(optimizer)
    driver = stepper_at(plan, 0).driver
    adapter = driver.adapter
    caller = _tried_out(plan).caller if factory else driver.caller
    arguments = [factory or f"torch.optim.{adapter.constructor.name}", repr(adapter.options)]
    arguments.append(repr(caller.loop or "step(closure)"))  # which suits all of torch.optim
    if caller.keyword:
        arguments.append(f"keyword={caller.keyword!r}")
    if partner := adapter.partner:
        arguments.append(f"partner=(torch.optim.{partner.factory.__name__}, {partner.places}, {partner.shared})")
    if plan.data:
        maker = f"by_torch({', '.join(arguments)})"
    else:
        maker = f"by_torch({tuple(driver.params[0].shape)}, {', '.join(arguments)})"
    phases: dict[int, dict[str, Any]] = {}
    for phase in plan.run.phases:
        changes = driver.enter(phase)
        phases[phase.at] = {"at": phase.at, "changes": changes} if any(changes) else {"at": phase.at}
        if phase.schedule:
            lr, shares = adapter.rate_shares(phase.settings)
            phases[phase.at] |= {"lr": lr, "shares": shares}
    return TorchRun(maker, phases)
