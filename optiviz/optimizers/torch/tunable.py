"""Which settings of a torch optimizer a search can vary."""

from collections.abc import Mapping
from typing import Any

from optiviz.optimizers.catalogue import MOMENTUM_SETTINGS, PAIRS
from optiviz.optimizers.torch.groups import Group, settings_in
from optiviz.optimizers.torch.settings import Constructor, Factory

_TRIAL_MOMENTUM = 0.625  # nobody's default, and exact in any precision


def default_settings(source: Factory, settings: Mapping[str, Any]) -> dict[str, Any]:
    """The numbers that a sweep could set, with the constructor's defaults filled in and `betas` as beta1 and beta2."""
    constructor = Constructor(source)
    found = constructor.defaults(settings) | constructor.options(settings)
    for pair, names in PAIRS.items():
        if isinstance(found.get(pair), tuple | list):
            found |= {name: value for name, value in zip(names, found[pair]) if name not in constructor.named}
    return {name: value for name, value in found.items() if type(value) in (int, float)}


def foreign_momentum_setting(source: Factory, settings: Mapping[str, Any]) -> str | None:
    """The setting that is torch's momentum or first beta, or that the constructor passes on as one."""
    defaults = default_settings(source, {})
    in_use = [name for name, value in default_settings(source, settings).items() if value or defaults.get(name)]
    for name in MOMENTUM_SETTINGS:
        if name in in_use:
            return name
    constructor = Constructor(source)
    for name in in_use:
        example = constructor.example(constructor.options({**settings, name: _TRIAL_MOMENTUM}))
        if any(map(_holds_the_trial_momentum, settings_in([example]))):
            return name
    return None


def _holds_the_trial_momentum(group: Group) -> bool:
    betas = group.get("betas")
    first_beta = betas[0] if isinstance(betas, tuple) else None
    return _TRIAL_MOMENTUM in (first_beta, group.get("momentum"))
