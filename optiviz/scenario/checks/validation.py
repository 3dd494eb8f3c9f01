"""Words the wrong types, ranges and keys that pydantic finds."""

import re
from collections.abc import Iterator, Mapping
from typing import Any, get_args

from pydantic import BaseModel, ValidationError

from optiviz.errors import did_you_mean, unknown
from optiviz.scenario.checks.faults import Fault
from optiviz.scenario.saving.toml_pieces import Place
from optiviz.scenario.tables import ScenarioTable

_WORDING = {
    "missing": "is missing",
    "model_type": "must be a table",
    "int_type": "must be a whole number",
    "float_type": "must be a number",
    "string_type": "must be text, in quotes",
    "bool_type": "must be true or false",
    "list_type": "must be a list; a repeated table takes double brackets, as in [[run]]",
}


def _model_in(annotation: Any) -> type[BaseModel] | None:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(_model_in, get_args(annotation))), None)


def _keys_at(place: Place) -> list[str]:
    model: type[BaseModel] = ScenarioTable
    for key in place:
        if key in model.model_fields:
            model = _model_in(model.model_fields[str(key)].annotation) or model
    return list(model.model_fields)


def misplaced_key(key: str) -> str | None:
    """In TOML, a key belongs to the header above it."""
    top_level = ScenarioTable.model_fields.get(key)
    if top_level and not _model_in(top_level.annotation):
        return f"'{key}' is a key of the whole scenario; in a file, move it above the first [table]"
    return None


def _unknown_key(place: Place) -> str:
    key = str(place[-1])
    return misplaced_key(key) or unknown("key", key, _keys_at(place[:-1]))


def _message(details: Mapping[str, Any]) -> str:
    kind = details["type"]
    if kind == "extra_forbidden":
        return _unknown_key(details["loc"])
    if kind == "literal_error":
        given = details["input"]
        choices = re.findall("'(.*?)'", details["ctx"]["expected"])
        return f"cannot be {given!r}; {did_you_mean(str(given), choices)}"
    if kind in _WORDING:
        return _WORDING[kind]
    return details["msg"].replace("Input should", "must").removeprefix("Value error, ")


def pydantic_faults(error: ValidationError) -> Iterator[Fault]:
    for details in error.errors():
        match details["loc"]:
            case ("rule", rule, table, key, type_tried, *_):  # pydantic reports each type that a union allows
                if not str(type_tried).startswith(("bool", "str")):
                    yield Fault(("rule", rule, table, key), "must be a finite number")
            case place:
                yield Fault(place, _message(details))
