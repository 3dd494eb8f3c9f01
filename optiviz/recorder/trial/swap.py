"""Turns each optimizer that the script makes into the trial's, in place, as soon as its constructor returns."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any
from weakref import WeakKeyDictionary

from torch.optim import Optimizer

from ..switch import described
from ..training.settings import parameters_of
from .decay import DECAY, Decay
from .factories import Factory
from .plan import Plan, Replacement
from .rates import Conversion, Group, in_proportion, leading_rate, number_in
from .rules import Muon, is_a_matrix
from .voice import Voice

_TAG = "optiviz_trial"  # in a saved state, so that the trial knows its own
_OF_THE_PARAMETERS = ("params", "param_names")
_ITS_OWN = ("params", "lr")  # of a new optimizer's group
_CLEARLY_ABOVE = 1.01


def held_by(optimizer: object) -> Iterator[Optimizer]:
    for value in getattr(optimizer, "__dict__", {}).values():
        listed = list(value.values()) if type(value) is dict else value
        members = listed if type(listed) in (list, tuple) else [listed]
        yield from (each for each in members if isinstance(each, Optimizer) and each is not optimizer)


def _keys(optimizer: Optimizer) -> set[int]:
    return set(map(id, parameters_of(optimizer.param_groups)))


def is_a_wrapper(optimizer: Optimizer) -> bool:
    """Such as SAM or Lookahead: others update all of its parameters."""
    held = list(held_by(optimizer))
    return bool(held) and _keys(optimizer) <= set().union(*map(_keys, held))


@dataclass
class Swapped:
    scripts_defaults: dict[str, Any]
    decay: Decay | None
    leading_rate: float | None  # the script's
    keys: set[int]  # the ids of its parameters
    conversions: list[Conversion | None] = field(default_factory=list)  # by group; None for one with no rate


class Swapper:
    def __init__(self, plan: Plan, replacement: Replacement, voice: Voice) -> None:
        self.swapped: WeakKeyDictionary[Optimizer, Swapped] = WeakKeyDictionary()
        self._has_stepped = False
        self._plan = plan
        self._replacement = replacement
        self._voice = voice
        self._factory: Factory
        self._reference: Swapped | None = None  # the first to step or, until one does, the likeliest
        self._scripts_rate = 0.0  # the reference's, for which the trial's stands
        self._trials_rate: float | None = None

    def behind(self, optimizer: Any) -> Swapped | None:
        """It may be a wrapper that shows another's groups."""
        groups = getattr(optimizer, "param_groups", None)
        return next((swapped for each, swapped in self.swapped.items() if each.param_groups is groups), None)

    def swap(self, optimizer: Optimizer, named: Sequence[set[str]], passed_rate: float | None) -> None:
        """`named` has the settings that each group gave itself."""
        scripts_class = type(optimizer).__name__
        scripts_names = set(dir(optimizer))
        try:
            self._swap(optimizer, named, passed_rate)
        except Exception as error:
            self._voice.fail(f"cannot make {self._replacement.factory}: {described(error)}")
        self._voice.tell("replaced", optimizer=scripts_class, lost=sorted(scripts_names - set(dir(optimizer))))

    def _swap(self, optimizer: Optimizer, named: Sequence[set[str]], passed_rate: float | None) -> None:
        defaults = dict(optimizer.defaults)
        groups = optimizer.param_groups
        rates = [group.get("lr") for group in groups]
        leading = leading_rate(groups, passed_rate)
        if self._reference is None:
            self._factory = Factory(self._replacement, self._plan.home)
            self._trials_rate = self._factory.rate
        self._scripts_rate = self._scripts_rate or leading or 0.0
        for group, own in zip(groups, named):
            for name in (defaults.keys() - own) & group.keys():
                del group[name]
        options = dict(self._factory.options)
        if defaults.get("maximize"):  # which is the problem's, and not the optimizer's
            options.setdefault("maximize", True)
        decay = Decay(options[DECAY], groups, defaults.get(DECAY) or 0) if DECAY in self._factory.given else None
        swapped = Swapped(defaults, decay, leading, _keys(optimizer))
        if self._reference is None or (self._reference.keys & swapped.keys and not self._has_stepped):
            self._refer_to(swapped)
        origins = {id(weights): rate for group, rate in zip(groups, rates) for weights in group["params"]}
        for group, rate in zip(groups, rates):
            self._edit(group, rate, swapped)
        if self._trials_rate is not None and leading and leading != self._scripts_rate:
            options["lr"] = self._converted(leading)
        self._become(optimizer, groups, options)
        if len(optimizer.param_groups) != len(groups):  # the factory has made groups of its own
            rates = [origins.get(id(next(iter(group["params"]), None)), leading) for group in optimizer.param_groups]
        for group, rate in zip(optimizer.param_groups, rates):
            swapped.conversions.append(self._hand_back(group, rate))
        if options.get("maximize") and (self._replacement.rule or "maximize" not in optimizer.defaults):
            raise ValueError("the script maximizes, and it cannot")
        self._adopt(optimizer, swapped)

    def _refer_to(self, reference: Swapped) -> None:
        """The trial's rate comes to stand for this one's, and all others keep their ratios to it."""
        self._reference = reference
        earlier = self._scripts_rate
        self._scripts_rate = reference.leading_rate or earlier
        if self._scripts_rate == earlier:
            return

        def anew(conversion: Conversion) -> Conversion:
            if self._trials_rate is None:
                return Conversion(conversion.scripts, in_proportion(conversion.trials, earlier, self._scripts_rate))
            return Conversion(conversion.scripts, self._converted(conversion.scripts))

        for swapped in self.swapped.values():
            swapped.conversions = [each and anew(each) for each in swapped.conversions]

    def _converted(self, rate: float) -> float:
        assert self._trials_rate is not None
        return in_proportion(self._trials_rate, rate, self._scripts_rate) if self._scripts_rate else self._trials_rate

    def _edit(self, group: Group, rate: Any, swapped: Swapped) -> None:
        """As a person would, who had just changed the optimizer's line."""
        if swapped.decay and DECAY in group:
            group[DECAY] = swapped.decay.of(group)
        for name in {"lr", *self._factory.given} - {DECAY}:
            group.pop(name, None)
        if self._trials_rate is not None and (number := number_in(rate)) is not None:
            group["lr"] = self._converted(number)

    def _become(self, optimizer: Optimizer, groups: list[Group], options: Mapping[str, Any]) -> None:
        make = self._factory.make
        is_a_class = isinstance(make, type) and issubclass(make, Optimizer)
        params = groups if len(groups) > 1 else groups[0]["params"]
        if is_a_class:
            vars(optimizer).clear()
            optimizer.__class__ = make  # type: ignore[assignment]
            optimizer.__init__(params, **options)  # type: ignore[misc]
        else:
            made = make(params, **options)
            if not isinstance(made, Optimizer):
                raise TypeError(f"it must give a torch.optim.Optimizer, not {type(made).__name__}")
            optimizer.__class__ = type(made)
            optimizer.__dict__ = vars(made)
        if len(groups) == len(optimizer.param_groups) == 1:
            optimizer.param_groups[0].update({name: value for name, value in groups[0].items() if name not in _ITS_OWN})

    def _hand_back(self, group: Group, scripts: Any) -> Conversion | None:
        """Gives the group the script's rate again."""
        trials = number_in(group.get("lr"))
        rate = number_in(scripts)
        if trials is None or rate is None:
            return None
        if self._trials_rate is None and self._scripts_rate:
            trials = in_proportion(trials, rate, self._scripts_rate)
        group["lr"] = scripts
        if rate:
            return Conversion(rate, trials)
        return Conversion(self._scripts_rate, self._trials_rate or trials) if self._scripts_rate else None

    def _adopt(self, optimizer: Any, swapped: Swapped) -> None:
        self.swapped[optimizer] = swapped
        optimizer.register_state_dict_post_hook(self._tag)
        optimizer.register_load_state_dict_pre_hook(self._state_to_load)
        if all(callable(getattr(optimizer, mode, None)) for mode in ("train", "eval")):
            optimizer.train()  # a schedule-free one steps only in this mode
        if isinstance(optimizer, Muon) and not all(map(is_a_matrix, parameters_of(optimizer.param_groups))):
            self._voice.notice("Muon updates matrices only, so AdamW (same lr and decay) updates the rest")

    def add_group(self, optimizer: Optimizer, group: Group, add: Any) -> None:
        swapped = self.swapped[optimizer]
        rate = group.get("lr", swapped.scripts_defaults.get("lr"))
        if not hasattr(group["params"], "shape"):
            group["params"] = list(group["params"])
        self._edit(group, rate, swapped)
        add()
        swapped.conversions.append(self._hand_back(group, rate))

    def start_from(self, swapped: Swapped, peaks: Sequence[float]) -> None:
        """For a schedule that takes no notice of the optimizer's own rate."""
        if self._trials_rate is None or not any(peaks):
            return
        swapped.leading_rate = max(peaks)
        if swapped is self._reference and not self._has_stepped:
            self._refer_to(swapped)
        starts = [peak or self._scripts_rate for peak in peaks]
        swapped.conversions = [Conversion(start, self._converted(start)) for start in starts]

    def _begin_with(self, swapped: Swapped) -> None:
        self._has_stepped = True
        self._refer_to(swapped)
        conversion = next(filter(None, swapped.conversions), None)
        if conversion and self._scripts_rate:
            self._voice.tell("rates", trials=conversion.typed(self._scripts_rate), scripts=self._scripts_rate)

    def before_step(self, optimizer: Optimizer) -> None:
        swapped = self.swapped[optimizer]
        if not self._has_stepped:
            self._begin_with(swapped)
        if not self._scripts_rate and swapped.scripts_defaults.get("lr") is not None:
            self._voice.fail("the script makes its optimizer with lr=0, which cannot be scaled; pass its peak there")
        for group, conversion in zip(optimizer.param_groups, swapped.conversions):
            if conversion and (number_in(group["lr"]) or 0) > _CLEARLY_ABOVE * conversion.scripts:
                self._voice.notice("the script's schedule rises above its optimizer's lr, and so above each trial's")

    def _tag(self, _: Optimizer, state: dict[str, Any]) -> None:
        state["param_groups"][0][_TAG] = self._plan.folder

    def _state_to_load(self, optimizer: Optimizer, state: dict[str, Any]) -> dict[str, Any]:
        """Another run's would bring back the script's settings. Only its schedule's place is taken."""
        is_own = state["param_groups"][0].get(_TAG) == self._plan.folder
        saved = [{name: value for name, value in group.items() if name != _TAG} for group in state["param_groups"]]
        if is_own:
            return {**state, "param_groups": saved}
        self._voice.notice("the script loads an optimizer's state; each trial takes its rate, and starts afresh")
        fresh = optimizer.state_dict()
        ignored = {*self.swapped[optimizer].scripts_defaults, *optimizer.defaults, *_OF_THE_PARAMETERS} - {"lr"}
        for group, loaded in zip(fresh["param_groups"], saved):
            group.pop(_TAG, None)
            group.update({name: value for name, value in loaded.items() if name not in ignored})
        return fresh
