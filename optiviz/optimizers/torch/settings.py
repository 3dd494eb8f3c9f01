"""Turns a run's settings into the arguments of a torch optimizer's constructor."""

import inspect
import sys
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch

from optiviz.errors import InputError, unknown
from optiviz.optimizers.catalogue import PAIRS
from optiviz.optimizers.lookups import watched
from optiviz.optimizers.rule import Rule
from optiviz.optimizers.torch.side_effects import GlobalRandomness

Factory = Callable[..., Any]
Parameters = Sequence[torch.Tensor]
_NOT_PARAMETERS = {
    "optimizer": "wraps another optimizer",
    "base_optimizer": "wraps another optimizer",
    "base": "wraps another optimizer",
    "model": "takes a whole model",
    "module": "takes a whole model",
}
_TORCH_SWITCHES = ("maximize", "amsgrad", "nesterov", "centered", "foreach", "fused")  # that **kwargs may pass on
_USE_A_FUNCTION = "give a function that takes the parameters and returns the optimizer"
# torch's defaults for LBFGS.
_LBFGS_ITERATIONS = 20
_LBFGS_EVALUATIONS_PER_ITERATION = 1.25
_LBFGS_EVALUATIONS = 25


def torch_class(name: str) -> type[Any]:
    classes = {
        key: value
        for key, value in vars(torch.optim).items()
        if isinstance(value, type) and issubclass(value, torch.optim.Optimizer) and key != "Optimizer"
    }
    if name not in classes:
        raise InputError(unknown("torch.optim class", name, classes))
    return classes[name]


def twin_class(rule: Rule, settings: Mapping[str, Any]) -> type[Any]:
    """An older torch decouples Adam's decay only in AdamW."""
    name = rule.twin["name"]
    return torch_class("AdamW" if name == "Adam" and settings["decoupled_weight_decay"] else name)


def twin_options(rule: Rule, settings: Mapping[str, Any]) -> dict[str, Any]:
    torch_names = {"beta": "momentum"}
    renamed = {torch_names.get(name, name): value for name, value in settings.items()}
    options = Constructor(twin_class(rule, settings)).options(renamed | dict(rule.twin.get("fixed", {})))
    if options.get("nesterov") and not options["momentum"]:
        if "nesterov" in settings:
            options["nesterov"] = False  # the same arithmetic, in the form that torch accepts
        else:
            options["momentum"] = sys.float_info.min  # at 0 torch would stop filling its buffer, and the rule does not
    return options


def _named_parameters(function: Callable[..., Any]) -> dict[str, inspect.Parameter]:
    starred = (inspect.Parameter.VAR_KEYWORD, inspect.Parameter.VAR_POSITIONAL)
    parameters = inspect.signature(function).parameters
    return {name: parameter for name, parameter in parameters.items() if parameter.kind not in starred}


def _stand_in_model() -> Parameters:
    """The weights and biases of two small layers."""
    return [torch.ones(2, 2), torch.ones(2), torch.ones(2, 2), torch.ones(2)]


class Constructor:
    """A class or a function that makes an optimizer from parameters and settings."""

    def __init__(self, factory: Factory, params: Parameters = ()) -> None:
        self.factory = factory
        self.name = getattr(factory, "__name__", "the optimizer")
        parameters = list(inspect.signature(factory).parameters.values())
        self.first = parameters[0] if parameters else None
        self.named = _named_parameters(factory)
        if self.first:  # which takes the parameters
            self.named.pop(self.first.name, None)
        self.takes_any = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters)
        self._params = params

    def __deepcopy__(self, memo: object) -> "Constructor":
        return self  # it never changes

    def takes(self, name: str) -> bool:
        return self.takes_any or name in self.named

    def default(self, name: str) -> Any:
        """None where the signature gives none."""
        value = self.named[name].default if name in self.named else None
        return None if value is inspect.Parameter.empty else value

    def spare(self, build: Callable[[Parameters], Any]) -> Any:
        """Builds on stand-ins for the parameters, with no effect on the run."""
        like = self._params or _stand_in_model()
        with GlobalRandomness(0).active():
            return build([torch.nn.Parameter(weights.detach().clone()) for weights in like])

    def example(self, options: Mapping[str, Any]) -> Any:
        """An optimizer made with these options, or None. The run itself reports why one cannot be made."""
        try:
            return self.spare(lambda params: self.factory(params, **options))
        except Exception:
            return None

    def _named_among(self, options: Mapping[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in options.items() if name in self.named}

    def defaults(self, settings: Mapping[str, Any]) -> dict[str, Any]:
        """Those in the signature, and those of the constructors that **kwargs are passed on to."""
        found = {name: self.default(name) for name in self.named}
        hides_a_pair = any(pair in found and found[pair] is None for pair in PAIRS)
        if not (self.takes_any or hides_a_pair):
            return found
        example = self.example(self._named_among(settings))
        held = getattr(example, "defaults", {})
        for pair in PAIRS:
            if pair in held and self.takes(pair) and not found.get(pair):
                found[pair] = held[pair]
        if self.takes_any:
            lineage: Sequence[Any] = inspect.getmro(type(example))
            for ancestor in lineage:
                inherited = {name: held[name] for name in _named_parameters(ancestor.__init__) if name in held}
                found = inherited | found
        return found

    def _reads(self, name: str, options: Mapping[str, Any]) -> bool:
        """Whether the constructor picks this name out of its **kwargs."""
        read: set[str] = set()
        example = self.example(self._named_among(options) | {watched(name, read.add): options[name]})
        return example is not None and bool(read)

    def _join(self, pair: str, options: dict[str, Any], usual: Any) -> None:
        """Replaces members, such as beta1, by the tuple that holds them."""
        given = [name for name in options if name in PAIRS[pair] and name not in self.named]
        if not given and pair not in options:
            return
        whole = options.get(pair) or usual or self.default(pair)
        if given and self.takes(pair):
            if pair not in self.named and self._reads(given[0], options):
                return
            whole = whole or self.defaults(options).get(pair)
        if isinstance(whole, tuple | list):
            members = list(whole)
            for place, name in zip(range(len(members)), PAIRS[pair]):
                if name in given:
                    members[place] = options.pop(name)
            options[pair] = tuple(float(value) if type(value) is int else value for value in members)

    def _is_a_switch(self, name: str) -> bool:
        if name not in self.named:
            return name in _TORCH_SWITCHES
        annotation = str(self.named[name].annotation)
        takes_words = "str" in annotation or "Literal" in annotation
        return not takes_words and (isinstance(self.default(name), bool) or "bool" in annotation)

    def _as_its_default(self, name: str, value: Any) -> Any:
        """Text and sweeps do not tell 2 from 2.0, and constructors may."""
        default = self.default(name)
        if isinstance(value, str) and self._is_a_switch(name):  # to Python, "no" is true
            raise InputError(f"{self.name}: {name} must be true or false, not '{value}'")
        if type(value) is int and isinstance(default, float):
            return float(value)
        if type(value) is float and value.is_integer() and type(default) is int:
            return value if "float" in str(self.named[name].annotation) else int(value)
        return value

    def options(self, settings: Mapping[str, Any], in_use: Mapping[str, Any] | None = None) -> dict[str, Any]:
        """Settings as the constructor spells them. `in_use` is a parameter group, once there is one."""
        options: dict[str, Any] = {
            name: tuple(value) if isinstance(value, list) else value for name, value in settings.items()
        }
        for pair in PAIRS:
            self._join(pair, options, (in_use or {}).get(pair))
        if self.factory is torch.optim.LBFGS and options.get("line_search_fn"):
            # With torch's own allowance, a line search inside one iteration never moves.
            allowance = int(_LBFGS_EVALUATIONS_PER_ITERATION * options.get("max_iter", _LBFGS_ITERATIONS))
            options.setdefault("max_eval", max(_LBFGS_EVALUATIONS, allowance))
        return {name: self._as_its_default(name, value) for name, value in options.items()}

    def unknown_setting(self, name: str, others: Sequence[str] = ()) -> InputError:
        choices = [choice for choice in (*self.named, *others) if choice != name]
        if not choices:
            return InputError(f"{self.name} takes no settings; add '{name}' to its arguments")
        return InputError(f"{self.name}: {unknown('setting', name, choices)}")

    def check(self, options: Mapping[str, Any]) -> None:
        if self.first is None:
            raise InputError(f"{self.name} takes no arguments; {_USE_A_FUNCTION}")
        if self.first.name in _NOT_PARAMETERS and "Tensor" not in str(self.first.annotation):
            raise InputError(f"{self.name} {_NOT_PARAMETERS[self.first.name]}; {_USE_A_FUNCTION}")
        for name in options:
            if not self.takes(name):
                raise self.unknown_setting(name)
        for name, parameter in self.named.items():
            if parameter.default is parameter.empty and name not in options:
                if name in _NOT_PARAMETERS:
                    raise InputError(f"{self.name} {_NOT_PARAMETERS[name]}; {_USE_A_FUNCTION}")
                raise InputError(f"{self.name} has no default for '{name}'; give it, as in {name}=...")
