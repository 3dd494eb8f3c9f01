"""Decides which of a formula's words are its variables. A slip of the finger must not become one."""

import keyword
import re
from collections.abc import Iterator, Mapping, Sequence
from difflib import get_close_matches

from optiviz.formula.functions import BUILT_IN, OF_VECTORS
from optiviz.formula.spelling import AXES, Name, same_name
from optiviz.formula.tokens import (
    FormulaError,
    FormulaText,
    Token,
    bracket_at,
    inside,
    kind_at,
    kinds,
    last_kind,
    texts,
)
from optiviz.formula.tree import Node, names_in
from optiviz.formula.two_readings import check_one_reading
from optiviz.formula.words import (
    built_in,
    checked_sign,
    index_in,
    is_slice,
    not_a_function,
    unknown_name,
    written_together,
)

_USUAL_PRODUCTS = ("ab", "pq", "st", "uv")  # read like xy, even where neither letter stands alone
_INDICES = ("i", "j", "k", "n")
# Letters that more often mean something else. A heading can still make variables of them.
_OTHER_MEANINGS = {
    "d": "a derivative", "f": "a function", "i": "an index or √-1", "j": "an index or √-1",
    "Σ": "a sum", "Δ": "a difference", "Γ": "a function",
}  # fmt: skip
_LETTER = re.compile(r"[^\W\d_](_[a-hlmo-su-zA-Z])?")  # as a subscript, i, j, k, n or t runs over many values
_NUMBERED_LETTER = re.compile(r"[A-Za-z]_?[0-9₀-₉]+")
_LONG_NAME = re.compile(r"[A-Za-z]{4,}(_[A-Za-z]+)*|[^\W\d_]{1,3}(_[A-Za-z]{3,})+")  # shorter ones may be products
_BUILT_IN_WORD = re.compile("|".join(sorted((word for word in BUILT_IN if word != "e"), key=len, reverse=True)))
_MOST_LETTERS_IN_A_PRODUCT = 3  # two variables and e
_LIKENESS_OF_A_SLIP = 0.8  # by difflib's ratio: one wrong letter in five


class Variables:
    """Looks up the words of one function, statement by statement, and collects the variables among them."""

    def __init__(self, source: FormulaText, parameters: Sequence[Token], tokens: Sequence[Token]) -> None:
        self.source = source
        self.parameters = texts(parameters)
        self.found: dict[Name, Token] = {}  # where each first appears, under the name that is shown
        words = [token.text for token in tokens if token.kind == "word" and not token.library]
        self._letters = self.parameters + [letter for word in words for letter in _letters_in(word)]
        # f(x) = x + y is let pass.
        self._may_use_y = [name.lower() for name in self.parameters] in ([], ["x"])
        self._stems_without_brackets = {Name.of(word.text).stem for word in _words_without_brackets(tokens)}
        self._uses_x_or_y = any(re.fullmatch("[xy]+", word.lower()) for word in words)
        self._is_prose = all(token.kind in ("word", "-") for token in tokens)

    def look_up(self, tokens: Sequence[Token], assigned: Mapping[str, Node]) -> list[Token]:
        """The tokens, ready to parse."""
        tokens = list(self._with_words_apart(tokens, assigned))
        found = []
        place = 0
        while place < len(tokens):
            token = tokens[place]
            bracket = self._bracket_after(tokens, place)
            if token.kind != "word":
                found.append(checked_sign(self.source, token))
            elif known := self._assigned(token, bracket, assigned) or self._built_in(token):
                found.append(known)
            elif index := index_in(bracket):
                entry = self._entry(token, index, bracket)
                found.append(entry)
                place += len(bracket)
                if index_in(self._bracket_after(tokens, place)):
                    raise not_a_function(self.source, entry)
            else:
                self._check_bracket(token, bracket)
                found.append(self._variable(token, tokens[:place], tokens[place + 1 :]))
            place += 1
        return found

    def is_found(self, written: str) -> bool:
        return Name.of(self._spelled(written)) in self.found

    def _assigned(self, word: Token, bracket: list[Token], assigned: Mapping[str, Node]) -> Token | None:
        name = None if word.library else same_name(word.text, assigned)
        if name is None:
            return None
        if bracket and (names_in(assigned[name]) or index_in(bracket) or is_slice(bracket)):
            raise not_a_function(self.source, word)
        return word.as_kind("name", name)

    def _built_in(self, word: Token) -> Token | None:
        is_parameter = not word.library and same_name(word.text, self.parameters)
        return None if is_parameter else built_in(self.source, word)

    def _bracket_after(self, tokens: Sequence[Token], place: int) -> list[Token]:
        bracket = bracket_at(tokens, place + 1)
        is_grouping = bracket and bracket[0].kind == "{" and (self.source.is_latex or not index_in(bracket))
        return [] if is_grouping else bracket

    def _with_words_apart(self, tokens: Sequence[Token], assigned: Mapping[str, Node]) -> Iterator[Token]:
        names = [*self._letters, *assigned, *AXES]
        for place, token in enumerate(tokens):
            parts = [token] if self._is_one_word(token, assigned) else self._parts(token, names, tokens[place + 1 :])
            check_one_reading(self.source, parts, names)
            yield from parts

    def _is_one_word(self, token: Token, assigned: Mapping[str, Node]) -> bool:
        return bool(
            token.kind != "word"
            or token.library
            or same_name(token.text, [*self.parameters, *assigned], any_case=True)
            or len(Name.of(token.text).stem) == 1
            or built_in(self.source, token)
        )

    def _parts(self, word: Token, names: list[str], following: Sequence[Token]) -> list[Token]:
        parts = written_together(word, names, following)
        if not parts:
            return [word]
        is_a_list = index_in(bracket_at(following, 0)) and not self._built_in(parts[-1])  # xy[0] is an entry of xy
        return [word] if is_a_list else parts

    def _spelled(self, written: str) -> str:
        """As in the heading; x and y in lower case."""
        if parameter := same_name(written, self.parameters, any_case=True):
            return parameter
        return written.lower() if Name.of(written).stem in ("X", "Y") else written

    def _is_declared(self, written: str) -> bool:
        """Whether the heading has this name, or a vector of which it is an entry."""
        return any(same_name(name, self.parameters, any_case=True) for name in (written, Name.of(written).stem))

    def _record(self, word: Token, shown: str) -> Token:
        first = self.found.setdefault(Name.of(shown), word.as_kind("name", shown))
        return word.as_kind("name", first.text)

    def _entry(self, word: Token, index: str, bracket: list[Token]) -> Token:
        if Name.of(word.text).number:
            raise not_a_function(self.source, word)
        if self.parameters and not self._is_declared(word.text):
            raise self._not_in_heading(word)
        opener, *_, closer = bracket
        shown = f"{self._spelled(word.text)}{opener.kind}{index}{closer.kind}"
        return self._record(word, shown)._replace(end=closer.end)

    def _check_bracket(self, word: Token, bracket: list[Token]) -> None:
        """A name before a bracket is a factor only if it is known to be a variable."""
        if not bracket:
            return
        argument = self._undeclared_word_in(bracket)
        if is_slice(bracket) or argument in _INDICES:
            raise self.source.vector_error("this index", bracket[0])
        looks_like_a_call = argument and argument.lower() not in (*AXES, *BUILT_IN, "π")  # x(t), x[k]
        if looks_like_a_call or not self._is_known_variable(word):
            raise not_a_function(self.source, word) if _is_a_letter(word.text) else self._unknown(word)

    def _undeclared_word_in(self, bracket: list[Token]) -> str | None:
        """The t of (t), unless the heading has it."""
        if kinds(inside(bracket)) != ["word"]:
            return None
        (word,) = inside(bracket)
        return None if self._is_declared(word.text) else word.text

    def _is_known_variable(self, word: Token) -> bool:
        stem = Name.of(word.text).stem
        return stem.lower() in AXES or stem in self._stems_without_brackets or self._is_declared(word.text)

    def _variable(self, word: Token, before: Sequence[Token], after: Sequence[Token]) -> Token:
        is_usual = word.text.lower() in AXES and self._may_use_y
        if not is_usual and not self._is_declared(word.text):
            if self.parameters:
                raise self._not_in_heading(word)
            if _is_a_letter(word.text):
                self._check_letter(word, before)
            else:
                self._check_long_name(word, before, after)
        return self._record(word, self._spelled(word.text))

    def _check_letter(self, word: Token, before: Sequence[Token]) -> None:
        name = Name.of(word.text)
        if name.stem.lower() in ("e", "π"):
            raise self._unclear(word, "can be a constant beside a number")
        is_raised = "^" in kinds(before[-2:])  # ^T or ^{T}
        if word.text == "T" and is_raised:
            raise self.source.vector_error("a transpose", word)
        if name.stem in _OTHER_MEANINGS:
            raise self._unclear(word, f"can be {_OTHER_MEANINGS[name.stem]}")
        if word.text.lower() == "t" and self._uses_x_or_y:
            raise self._unclear(word, "can be the time")
        for other, token in self.found.items():
            if other != name and other.lower() == name.lower() and name.stem.lower() not in AXES:
                raise self._unclear(word, f"can be '{token.text}' or another variable")

    def _check_long_name(self, word: Token, before: Sequence[Token], after: Sequence[Token]) -> None:
        if keyword.iskeyword(word.text):
            raise self.source.error(f"'{word.text}' has no meaning in a formula", word)
        _, _, subscript = word.text.partition("_")
        if subscript in _INDICES:
            raise self.source.vector_error(word.text, word)
        if re.fullmatch("[A-Za-z]{2}", word.text):
            raise self._unclear(word, f"can be one name or the product {'*'.join(word.text)}")
        stem = Name.of(word.text).stem.lower()
        others = [name.stem.lower() for name in self.found if name.stem != Name.of(word.text).stem]
        is_a_slip = get_close_matches(stem, [*BUILT_IN, *others], cutoff=_LIKENESS_OF_A_SLIP)
        if is_a_slip or stem in OF_VECTORS:
            raise self._unknown(word)
        is_beside_a_word = kind_at(after, 0) in ("word", "number") or last_kind(before) in ("word", ")")
        if is_beside_a_word or self._is_prose or self._uses_x_or_y or not _is_a_plain_word(stem):
            way_out = f"if it is a variable, say so in a heading: f({word.text}, ...) = ..."
            raise self.source.error(f"unknown name '{word.text}'; {way_out}", word)

    def _unknown(self, word: Token) -> FormulaError:
        names = [*self.parameters, *(token.text for token in self.found.values())]
        return unknown_name(self.source, word, names)

    def _unclear(self, word: Token, why: str) -> FormulaError:
        way_out = "name the variables in a heading, as in f(a, b) = ..."
        return self.source.error(f"'{word.text}' {why}; {way_out}", word)

    def _not_in_heading(self, word: Token) -> FormulaError:
        if not _is_a_letter(word.text):
            return self._unknown(word)
        way_out = f"list it there, or give it a value first, as in {word.text} = 2; ..."
        return self.source.error(f"'{word.text}' is not in the heading; {way_out}", word)


def _words_without_brackets(tokens: Sequence[Token]) -> Iterator[Token]:
    for place, token in enumerate(tokens):
        if token.kind == "word" and kind_at(tokens, place + 1) not in ("(", "["):
            yield token


def _is_a_letter(written: str) -> bool:
    """One Latin or Greek letter, perhaps with a subscript."""
    return bool(_LETTER.fullmatch(Name.of(written).stem))


def _is_a_plain_word(stem: str) -> bool:
    """Whether it reads as one name, like `weight`, and not as Python or as a function with letters, like `sinab`."""
    if keyword.iskeyword(stem) or stem in ("true", "false", "none", "infinity"):
        return False
    rest = _BUILT_IN_WORD.sub("", stem)
    return bool(_LONG_NAME.fullmatch(stem)) and (rest == stem or len(rest) > _MOST_LETTERS_IN_A_PRODUCT)


def _letters_in(word: str) -> list[str]:
    """The variables that a word shows to exist, which can then be found in longer words."""
    if word in _USUAL_PRODUCTS:
        return list(word)
    if _is_a_letter(word):
        return [word]
    numbered = _NUMBERED_LETTER.findall(word)
    return numbered if "".join(numbered) == word else []
