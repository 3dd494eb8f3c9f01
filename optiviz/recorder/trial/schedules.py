"""Follows torch's schedulers in the trial's own numbers too, so that its rates round as an edited script's would."""

from __future__ import annotations

import copy
import inspect
from collections.abc import Sequence
from functools import cache
from types import SimpleNamespace
from typing import Any

from torch.optim import lr_scheduler

from ..patches import Function, Patches
from .rates import Conversion, number_in
from .swap import Swapper

_RATES_BY_GROUP = ("base_lrs", "max_lrs")
_FORMULAS = ("get_lr", "_get_closed_form_lr")


def _in_trials_numbers(scheduler: Any, conversions: Sequence[Conversion]) -> Any:
    twin = copy.copy(scheduler)
    groups = zip(scheduler.optimizer.param_groups, conversions)
    twin.optimizer = SimpleNamespace(param_groups=[{**group, **each.of_group(group)} for group, each in groups])
    for name in _RATES_BY_GROUP:
        if name in vars(twin):
            setattr(twin, name, [each(float(rate)) for each, rate in zip(conversions, getattr(twin, name))])
    if "eta_min" in vars(twin):
        twin.eta_min = conversions[0].typed(twin.eta_min)
    return twin


class Schedules:
    def __init__(self, swapper: Swapper, patches: Patches) -> None:
        self._swapper = swapper
        for kind in vars(lr_scheduler).values():
            if isinstance(kind, type) and issubclass(kind, lr_scheduler.LRScheduler):
                for name in vars(kind).keys() & _FORMULAS:
                    patches.wrap(kind, name, self._next_rates)
        patches.wrap(lr_scheduler.ReduceLROnPlateau, "_reduce_lr", self._reduce)
        patches.wrap(lr_scheduler.OneCycleLR, "__init__", self._make_cycle)
        patches.wrap(lr_scheduler.CyclicLR, "__init__", self._make_cycle)

    def _conversions(self, optimizer: Any) -> Sequence[Conversion]:
        """Empty unless every group has one."""
        swapped = self._swapper.behind(optimizer)
        found = [each for each in swapped.conversions if each] if swapped else []
        return found if len(found) == len(getattr(optimizer, "param_groups", ())) else []

    def _next_rates(self, original: Function, scheduler: Any) -> Any:
        conversions = self._conversions(scheduler.optimizer)
        is_torchs_own = type(scheduler).__module__ == lr_scheduler.__name__
        if not (conversions and is_torchs_own):
            return original(scheduler)
        same = copy.copy(scheduler)
        # The script's functions may count their calls, so each is still called once.
        if "lr_lambdas" in vars(same):
            same.lr_lambdas = list(map(cache, same.lr_lambdas))
        if getattr(same, "_scale_fn_custom", None):
            same._scale_fn_custom = cache(same._scale_fn_custom)
        twin = _in_trials_numbers(same, conversions)
        rates = original(same)
        for conversion, rate, exact in zip(conversions, rates, original(twin)):
            conversion.remember(float(rate), float(exact))
        return rates

    def _reduce(self, original: Function, scheduler: Any, *args: Any) -> Any:
        for conversion, group in zip(self._conversions(scheduler.optimizer), scheduler.optimizer.param_groups):
            rate = float(group["lr"])
            conversion.remember(rate * scheduler.factor, conversion(rate) * scheduler.factor)
        return original(scheduler, *args)

    def _make_cycle(self, original: Function, *args: Any, **kwargs: Any) -> Any:
        """These two ignore the optimizer's rate, so the trial's stands for their peak."""
        call = inspect.signature(original).bind(*args, **kwargs)
        call.apply_defaults()
        given = call.arguments
        optimizer = given["optimizer"]
        swapped = self._swapper.behind(optimizer)
        if swapped is None:
            return original(*args, **kwargs)
        if not {"momentum", "betas"} & optimizer.defaults.keys():
            given["cycle_momentum"] = False
        peaks = _for_each_group(given["max_lr"], optimizer)
        self._swapper.start_from(swapped, peaks)
        conversions = self._conversions(optimizer)
        for conversion, low in zip(conversions, _for_each_group(given.get("base_lr", 0), optimizer)):
            conversion.remember(low, conversion.typed(low))
        for conversion, peak in zip(conversions, peaks if "div_factor" in given else ()):
            first = peak / given["div_factor"]
            exact = conversion(peak) / given["div_factor"]
            conversion.remember(first, exact)
            conversion.remember(first / given["final_div_factor"], exact / given["final_div_factor"])
        return original(*call.args, **call.kwargs)


def _for_each_group(rates: Any, optimizer: Any) -> list[float]:
    listed = rates if isinstance(rates, (list, tuple)) else [rates] * len(optimizer.param_groups)
    return [number_in(rate) or 0.0 for rate in listed]
