"""The one exception that means "the input is wrong", and help for wording it."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches

SIGNALLED = 128  # plus the signal's number: the exit status that shells report for it
_MOST_CHOICES_LISTED = 24


class InputError(ValueError):
    """Something the user gave is wrong. The message names the cause and the place."""


@contextmanager
def naming(place: object) -> Iterator[None]:
    """Puts the place in front of any InputError from inside."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """The nearest choice as a question, or else all of them."""
    by_lower_case = {choice.lower(): choice for choice in choices}
    if close := get_close_matches(word.lower(), by_lower_case, n=1):
        return f"did you mean '{by_lower_case[close[0]]}'?"
    listed = list(by_lower_case.values())
    if len(listed) > _MOST_CHOICES_LISTED:
        listed = [*listed[:_MOST_CHOICES_LISTED], "..."]
    return "choose from " + ", ".join(listed)


def unknown(kind: str, word: str, choices: Iterable[str]) -> str:
    return f"unknown {kind} '{word}'; {did_you_mean(word, choices)}"
