"""Looks words up among the functions, the constants and a given list of names."""

import re
from collections.abc import Collection, Iterable, Sequence

from optiviz.errors import unknown
from optiviz.formula.functions import ALIASES, BUILT_IN, CONSTANTS, FUNCTIONS, OF_VECTORS, SHORTHANDS
from optiviz.formula.spelling import AXES, Name, same_name
from optiviz.formula.tokens import FormulaError, FormulaText, Token, bracket_at, joined_text, starts_with
from optiviz.text import printable

_GRAMMAR = {
    "number", "function", "frac", "root", "if", "else", "<=", ">=", "==", "!=", "\\lvert", "\\rvert",
    *"+-*/^<>,|()[]{}⌊⌋⌈⌉",
}  # fmt: skip
_WAYS_OUT = {
    "=": "give a function, not an equation",
    "%": "start a comment with #, and write a remainder as a - b*floor(a/b)",
    "...": "write out every term; as a continuation, it must end its line",
    "//": "write floor(a/b)",
    "&": "multiply the conditions, as in (x > 0)*(y > 0)",
    "_": "a subscript must be one number or one word",
}
_VECTOR_SIGNS = ("‖", "∥", "∑", "∏", "@", "ᵀ", "⊤")
_ARRAY_LIBRARIES = ("np", "numpy", "jnp", "jax")
# What may follow a name to pick one entry: [0], [[1]], (1), [:, 0], [..., 0], (1, :)
_INDEX = re.compile(r"(?:\[\[|[\[({])(?::,|\.\.\.,)?([0-9]+)(?:,:)?(?:\]\]|[\])}])")
_SLICE = re.compile(r"\[-[0-9]+\]|.[^()]*:.*")


def built_in(source: FormulaText, word: Token) -> Token | None:
    """The function or the constant that a word names."""
    spelled = word.text.lower()
    if spelled in ("min", "max") and word.library in _ARRAY_LIBRARIES:
        way_out = f"for two values, write {word.library}.{spelled}imum(a, b)"
        raise source.error(f"the second argument of {word.library}.{spelled} is an axis; {way_out}", word)
    spelled = "pi" if spelled == "π" else ALIASES.get(spelled, spelled)
    if spelled in CONSTANTS:
        return word.as_kind("constant", spelled)
    if spelled in FUNCTIONS or spelled in SHORTHANDS:
        return word.as_kind("function", spelled)
    if spelled == "log_e":
        return word.as_kind("function", "log")
    if re.fullmatch(r"log(_[0-9]+|[₀-₉]+)", spelled):
        with_base = f"log{Name.of(spelled).number}"
        return word.as_kind("function", with_base)
    if spelled in OF_VECTORS and word.library:
        raise source.vector_error(spelled, word)
    if word.library:
        raise source.error(unknown("function", word.text, BUILT_IN), word)
    return word.as_kind(spelled) if spelled in ("if", "else") else None


def checked_sign(source: FormulaText, token: Token) -> Token:
    """A token that is not a word, provided that it means something."""
    if token.kind in _GRAMMAR:
        return token
    if token.kind == "method":
        function = built_in(source, token._replace(text=token.text[1:], library="torch"))
        if function and function.kind == "function":
            return function.as_kind("method")
    if token.kind in _VECTOR_SIGNS:
        raise source.vector_error(f"'{token.text}'", token)
    cause = f"'{printable(source.text[token.start : token.end])}' has no meaning in a formula"
    if token.kind in _WAYS_OUT:
        cause += f"; {_WAYS_OUT[token.kind]}"
    raise source.error(cause, token)


def written_together(word: Token, names: Iterable[str], following: Sequence[Token]) -> list[Token]:
    """The words in xy or xsin. Empty unless all of it is made of `names` and built-in words."""
    longest_first = sorted({*names, *BUILT_IN}, key=len, reverse=True)
    matches = list(re.finditer("|".join(map(re.escape, longest_first)), word.text, re.IGNORECASE))
    if len(matches) <= 1 or "".join(match[0] for match in matches) != word.text:
        return []
    if word.text.lower().endswith(("pie", "sine")) and not starts_with(following, "^"):
        return []  # more likely a slip than π·e
    return [Token("word", match[0], word.start + match.start(), word.start + match.end()) for match in matches]


def index_in(bracket: Sequence[Token]) -> str | None:
    """The number of the entry, if the bracket picks one."""
    match = _INDEX.fullmatch(joined_text(bracket))
    return match[1] if match else None


def is_slice(bracket: Sequence[Token]) -> bool:
    return bool(_SLICE.fullmatch(joined_text(bracket)))


def unknown_name(source: FormulaText, word: Token, names: Iterable[str]) -> FormulaError:
    if word.text.lower() in OF_VECTORS:
        return source.vector_error(word.text, word)
    return source.error(unknown("name", word.text, [*sorted(names), *BUILT_IN]), word)


def not_a_function(source: FormulaText, name: Token) -> FormulaError:
    cause = f"'{name.text}' is not a function or a list; for a product, write {name.text}*(...)"
    return source.error(cause, name)


def look_up(source: FormulaText, tokens: Sequence[Token], names: Collection[str]) -> list[Token]:
    """The tokens, ready to parse, of a formula that may use only `names`."""
    found = []
    for place, token in enumerate(tokens):
        if token.kind != "word":
            found.append(checked_sign(source, token))
            continue
        may_be_several = set(names) <= set(AXES) and not token.library and not built_in(source, token)
        several = written_together(token, names, tokens[place + 1 :]) if may_be_several else []
        words = several or [token]
        found += [_known_word(source, word, names) for word in words]
        bracket = bracket_at(tokens, place + 1)
        if found[-1].kind == "name" and (index_in(bracket) or is_slice(bracket)):
            raise not_a_function(source, found[-1])
    return found


def _known_word(source: FormulaText, word: Token, names: Collection[str]) -> Token:
    if not word.library:
        for spelling in (word.text, word.text.lower()):
            if spelling in names:
                return word.as_kind("name", spelling)
    if known := built_in(source, word):
        return known
    if name := same_name(word.text, names):
        return word.as_kind("name", name)
    raise unknown_name(source, word, names)
