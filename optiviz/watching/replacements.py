"""Turns the text of --opt into plain data, from which a Python with no optiviz can make the optimizer."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from optiviz.errors import InputError, naming, unknown
from optiviz.formula.functions import FUNCTIONS
from optiviz.formula.tree import Node, walk
from optiviz.optimizers import catalogue
from optiviz.optimizers.rule import Rule
from optiviz.recorder.trial.plan import Replacement
from optiviz.scenario.checks.settings import SettingsCheck
from optiviz.scenario.code import Code
from optiviz.scenario.run_text import parse_run
from optiviz.scenario.tables import RunTable, tidy_name
from optiviz.text import one_line

_TORCH = "torch.optim"
_ONLY_TORCHS = ("Muon", "LBFGS", "Adafactor", "ASGD", "SparseAdam")
_DOTTED_CLASS = re.compile(r"^\s*(\w+(?:\.\w+)*)\.(?!py\b)(\w+)(?=[\s,]|$)")
_PAIRS = {pair: list(members) for pair, members in catalogue.PAIRS.items()}


def _program(outputs: Mapping[str, Node]) -> dict[str, Any]:
    """As recorder/trial/rules.py runs it. torch names its functions as NumPy does."""
    places = {node: place for place, node in enumerate(walk(*outputs.values()))}

    def line(node: Node) -> object:
        if not node.args:
            return node.name or node.value
        return [FUNCTIONS[node.op].numpy_name if node.op in FUNCTIONS else node.op, *map(places.get, node.args)]

    return {"lines": list(map(line, places)), "outputs": {name: places[node] for name, node in outputs.items()}}


def _checked(settings: dict[str, Any], rule: Rule | None) -> dict[str, Any]:
    """All of a rule's settings, with these in force."""
    check = SettingsCheck(rule, has_ranges=rule is not None, is_network=False)
    for (key, *_), message in check.faults((), settings, ()):
        raise InputError(f"{key}: {message}")
    return check.settings


def _of_rule(name: str, rule_name: str, typed: dict[str, Any]) -> Replacement:
    if rule_name not in catalogue.NAMES:
        if its_class := next((each for each in _ONLY_TORCHS if each.lower() == rule_name), None):
            raise InputError(f"'{rule_name}' is not built in; did you mean '{_TORCH}.{its_class}'?")
        raise InputError(unknown("optimizer", rule_name, [*catalogue.NAMES, f"{_TORCH}.Muon"]))
    rule = catalogue.built_in(rule_name)
    settings = _checked(typed, rule)
    given = list(catalogue.with_pairs_split(typed, rule.settings))
    if not rule.twin:
        programs = {"initial": _program(rule.initial), "update": _program(rule.after_update((), {}))}
        return Replacement(name, "", rule_name, settings, given, {}, programs)
    from optiviz.optimizers.torch.settings import Constructor, twin_class, twin_options

    settings |= {key: bool(value) for key, value in settings.items() if isinstance(rule.settings[key], bool)}
    twin = Constructor(twin_class(rule, settings))
    given = list(twin.options({"momentum" if key == "beta" else key: settings[key] for key in given}))
    # An older torch has fewer options, so those that change nothing are left out.
    options = {
        key: value
        for key, value in twin_options(rule, settings).items()
        if twin.takes(key) and (key in given or value != twin.default(key))
    }
    return Replacement(name, _TORCH, twin.name, options, given, {})


def _of_torch_class(name: str, class_name: str, typed: dict[str, Any], has_our_torch: bool) -> Replacement:
    import torch

    from optiviz.optimizers.torch.settings import Constructor, torch_class

    options = typed
    if has_our_torch or hasattr(torch.optim, class_name):
        constructor = Constructor(torch_class(class_name))
        options = constructor.options(typed)
        if has_our_torch:
            constructor.check(options)
            try:
                constructor.factory([torch.zeros(1, 1)], **options)
            except (ValueError, TypeError, RuntimeError) as error:
                raise InputError(str(error)) from None
    return Replacement(name, _TORCH, class_name, options, list(options), _PAIRS)


def read_replacement(text: str, has_our_torch: bool) -> Replacement:
    """None of the user's code runs here. Another Python's torch may have classes and options that ours lacks."""
    typed = parse_run(_DOTTED_CLASS.sub(r"\1:\2", text))
    optimizer = typed.pop("optimizer")
    name = one_line(typed.pop("name", "") or text)
    with naming(f"--opt '{text}'"):
        for key in typed.keys() & RunTable.model_fields:
            what = "a change at a step" if key == "change" else key
            raise InputError(f"{what} is the script's to decide; give only the optimizer's own settings")
        if not isinstance(optimizer, Code):
            return _of_rule(name, tidy_name(optimizer), typed)
        _checked(typed, None)
        if optimizer.place == _TORCH:
            return _of_torch_class(name, optimizer.name, typed, has_our_torch)
        place = str(Path(optimizer.place).resolve()) if optimizer.version else optimizer.place
        return Replacement(name, place, optimizer.name, typed, list(typed), _PAIRS)
