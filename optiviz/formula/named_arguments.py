"""Rewrites clip(x, min=0) and clip(x, None, 1) as plain calls, and refuses other named arguments."""

from collections.abc import Sequence

from optiviz.formula.tokens import Source, Token, between_commas, bracket_at, kinds

_BOUNDS = {"min": "min", "a_min": "min", "max": "max", "a_max": "max"}


def without_named_arguments(source: Source, tokens: Sequence[Token]) -> list[Token]:
    plain = list(tokens)
    for place, function in enumerate(plain):
        is_call = function.kind in ("word", "method") and kinds(plain[place + 1 : place + 2]) == ["("]
        bracket = bracket_at(plain, place + 1) if is_call else []
        if not bracket:
            continue
        if function.text.lower().removeprefix(".") in ("clip", "clamp"):
            plain[place : place + 1 + len(bracket)] = _plain_clip(source, function, bracket)
        else:
            _check_none_is_named(source, between_commas(bracket[1:-1]))
    return plain


def _is_named(argument: Sequence[Token]) -> bool:
    return kinds(argument[:2]) == ["word", "="]


def _check_none_is_named(source: Source, arguments: list[list[Token]]) -> None:
    for name, *_ in filter(_is_named, arguments):
        way_out = "give arguments by position, and compare with =="
        raise source.error(f"the named argument '{name.text}' cannot be read; {way_out}", name)


def _plain_clip(source: Source, function: Token, bracket: list[Token]) -> list[Token]:
    arguments = between_commas(bracket[1:-1])
    clipped = [] if function.kind == "method" else [arguments.pop(0)]
    _check_none_is_named(source, clipped)
    is_plain = not any(_is_named(argument) or _is_none(argument) for argument in arguments)
    if is_plain or len(arguments) > 2:
        _check_none_is_named(source, arguments)
        return [function, *bracket]
    bounds = _bounds(source, arguments)
    if not bounds:
        raise source.error("give a lower or an upper bound", function)
    if len(bounds) == 1:
        (side,) = bounds
        point = "." if function.kind == "method" else ""
        function = function._replace(text=f"{point}clamp_{side}")
    comma = bracket[0].as_kind(",", ",")
    in_order = [*clipped, *(bounds[side] for side in ("min", "max") if side in bounds)]
    listed = [token for argument in in_order for token in (comma, *argument)]
    return [function, bracket[0], *listed[1:], bracket[-1]]


def _is_none(argument: Sequence[Token]) -> bool:
    return [token.text for token in argument] == ["None"]


def _bounds(source: Source, arguments: list[list[Token]]) -> dict[str, list[Token]]:
    """The values of "min" and "max", where they are given."""
    bounds: dict[str, list[Token]] = {}
    for side, argument in zip(("min", "max"), arguments):
        value = argument
        if _is_named(argument) and argument[0].text in _BOUNDS:
            side = _BOUNDS[argument[0].text]
            value = argument[2:]
        _check_none_is_named(source, [value])
        if side in bounds and argument:
            raise source.error("this bound is given twice", argument[0])
        bounds.setdefault(side, value)
    return {side: value for side, value in bounds.items() if not _is_none(value)}
