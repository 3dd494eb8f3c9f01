"""Takes one table's lines out of a TOML text, and puts other lines in their place."""

import tomllib

from optiviz.scenario.saving.toml_pieces import Piece, Place, comments_in, joined, lower_case, pieces_of
from optiviz.scenario.saving.toml_spelling import same


def _pieces_at(pieces: list[Piece], place: Place) -> list[Piece]:
    return [piece for piece in pieces if lower_case(piece.place[: len(place)]) == place]


def say_the_same(text: str, other: str) -> bool:
    try:
        return same(tomllib.loads(text), tomllib.loads(other))
    except tomllib.TOMLDecodeError:
        return False


def text_at(text: str, place: Place) -> str:
    """The lines of the table at this place, which is given in lower case, with their comments."""
    return joined(_pieces_at(pieces_of(text), place)).lstrip("\n")


def with_text_at(text: str, place: Place, lines: str) -> str:
    """The text with another spelling of the table at the place."""
    pieces = pieces_of(text)
    inside = _pieces_at(pieces, place)
    first, *_ = inside or _pieces_at(pieces, place[:-1])
    start = pieces.index(first)
    before = joined(pieces[:start])
    after = joined(piece for piece in pieces[start:] if piece not in inside)
    spliced = f"{before}\n{lines.strip()}\n{after}"
    if say_the_same(joined(inside), lines) and say_the_same(spliced, text):
        return spliced
    # One of the two spells the table inline or with dotted keys, so only the comments can be taken over.
    known = comments_in(text)
    comments = "".join(f"{comment}\n" for comment in comments_in(lines) if comment not in known)
    return before + comments + joined(pieces[start:])
