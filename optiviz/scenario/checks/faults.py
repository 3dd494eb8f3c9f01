"""Words a scenario's mistakes, each with its place."""

import re
from collections.abc import Iterator
from typing import Any, get_args

from pydantic import BaseModel, ValidationError

from optiviz.errors import did_you_mean, unknown
from optiviz.scenario.saving.toml_pieces import Place as Place
from optiviz.scenario.saving.toml_pieces import lower_case, pieces_of
from optiviz.scenario.tables import ScenarioTable
from optiviz.text import counted

Fault = tuple[Place, str]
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


def pydantic_faults(error: ValidationError) -> Iterator[Fault]:
    for fault in error.errors():
        place, kind = fault["loc"], fault["type"]
        if place[0] == "rule" and len(place) > 4:  # one fault for each member of a union
            if not str(place[4]).startswith(("bool", "str")):
                yield place[:4], "must be a finite number"
        elif kind == "extra_forbidden":
            yield place, _unknown_key(place)
        elif kind == "literal_error":
            choices = re.findall("'(.*?)'", fault["ctx"]["expected"])
            yield place, f"cannot be {fault['input']!r}; {did_you_mean(str(fault['input']), choices)}"
        else:
            yield (
                place,
                _WORDING.get(kind) or fault["msg"].replace("Input should", "must").removeprefix("Value error, "),
            )


def _lines_by_place(text: str) -> dict[Place, int]:
    """The line of each table and key. tomllib keeps no positions."""
    lines: dict[Place, int] = {}
    line = 1
    for piece in pieces_of(text):
        if piece.kind in ("header", "key"):
            lines.setdefault(lower_case(piece.place), line)
        line += piece.text.count("\n")
    return lines


def report(faults: list[Fault], source: str, text: str) -> str:
    known, lines = _lines_by_place(text), []

    def line_of(place: Place) -> int:
        """That of the key, or else of the nearest table that holds it."""
        return known.get(place) or (line_of(place[:-1]) if place else 0)

    for place, message in sorted(faults, key=lambda fault: line_of(fault[0])):
        line = line_of(place)
        where = "".join(f" {key + 1}" if isinstance(key, int) else f", {key}" for key in place).removeprefix(", ")
        lines.append(": ".join(filter(None, [f"line {line}" if line else "", where, message])))
    if not source and len(lines) == 1:
        return lines[0]
    heading = f"{source or 'the scenario'} has {counted(len(lines), 'mistake')}:"
    return "\n  ".join([heading, *(line.replace("\n", "\n  ") for line in lines)])
