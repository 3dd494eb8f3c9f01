"""A command's words. Light on imports, since a script that is about to be watched waits for this."""

from collections.abc import Sequence


def script_among(words: Sequence[str]) -> str:
    """Or else the program."""
    return next((word for word in words if word.endswith(".py")), words[0] if words else "")
