"""Rewrites clip(x, min=0) and clip(x, None, 1) as plain calls, and refuses other named arguments."""

from collections.abc import Sequence

from optiviz.formula.tokens import FormulaText, Token, between_commas, bracket_at, inside, kind_at, starts_with, texts

_SIDES = ("min", "max")
_BOUNDS = {"min": "min", "a_min": "min", "max": "max", "a_max": "max"}


def without_named_arguments(source: FormulaText, tokens: Sequence[Token]) -> list[Token]:
    plain = list(tokens)
    for place, function in enumerate(plain):
        is_call = function.kind in ("word", "method") and kind_at(plain, place + 1) == "("
        bracket = bracket_at(plain, place + 1) if is_call else []
        if not bracket:
            continue
        if function.text.lower().removeprefix(".") in ("clip", "clamp"):
            plain[place : place + 1 + len(bracket)] = _plain_clip(source, function, bracket)
        else:
            _check_none_is_named(source, between_commas(inside(bracket)))
    return plain


def _is_named(argument: Sequence[Token]) -> bool:
    return starts_with(argument, "word", "=")


def _check_none_is_named(source: FormulaText, arguments: list[list[Token]]) -> None:
    for name, *_ in filter(_is_named, arguments):
        way_out = "give arguments by position, and compare with =="
        raise source.error(f"the named argument '{name.text}' cannot be read; {way_out}", name)


def _plain_clip(source: FormulaText, function: Token, bracket: list[Token]) -> list[Token]:
    arguments = between_commas(inside(bracket))
    clipped = [] if function.kind == "method" else [arguments.pop(0)]
    _check_none_is_named(source, clipped)
    is_plain = not any(_is_named(argument) or _is_none(argument) for argument in arguments)
    if is_plain or len(arguments) > len(_SIDES):
        _check_none_is_named(source, arguments)
        return [function, *bracket]
    bounds = _bounds(source, arguments)
    if not bounds:
        raise source.error("give a lower or an upper bound", function)
    if len(bounds) == 1:
        (side,) = bounds
        point = "." if function.kind == "method" else ""
        function = function._replace(text=f"{point}clamp_{side}")
    in_order = [bounds[side] for side in _SIDES if side in bounds]
    return [function, *_with_arguments(bracket, [*clipped, *in_order])]


def _with_arguments(bracket: list[Token], arguments: list[list[Token]]) -> list[Token]:
    opener, *_, closer = bracket
    first, *others = arguments
    tokens = [opener, *first]
    for argument in others:
        tokens += [opener.as_kind(",", ","), *argument]
    return [*tokens, closer]


def _is_none(argument: Sequence[Token]) -> bool:
    return texts(argument) == ["None"]


def _bounds(source: FormulaText, arguments: list[list[Token]]) -> dict[str, list[Token]]:
    """The values of "min" and "max", where they are given."""
    bounds: dict[str, list[Token]] = {}
    for side, argument in zip(_SIDES, arguments):
        value = argument
        if _is_named(argument) and argument[0].text in _BOUNDS:
            name, _equals, *value = argument
            side = _BOUNDS[name.text]
        _check_none_is_named(source, [value])
        if side in bounds and argument:
            raise source.error("this bound is given twice", argument[0])
        bounds.setdefault(side, value)
    return {side: value for side, value in bounds.items() if not _is_none(value)}
