"""Explains a line that is not TOML, and how to mend it."""

import re

from optiviz.formula.commas import comma_advice

_LONGEST_LINE_SHOWN = 200

_HINTS = {
    "[“”‘’]": 'use straight quotes (")',
    r'".*\\': "for a backslash, use single quotes",
    r"=\s*-?\.\d": "put a 0 before the point",
    r"=\s*(True|False|TRUE|FALSE)": "true and false are lower case",
    r"=\s*[A-Za-z]": "text needs quotes",
}


def with_advice(complaint: str, text: str) -> str:
    """tomllib's complaint about the text, with the line and any hint below it."""
    line = _line_at_fault(text, complaint)
    parts = [complaint, line[:_LONGEST_LINE_SHOWN], _hint(line, complaint)]
    return "\n  ".join(filter(None, parts))


def _line_at_fault(text: str, complaint: str) -> str:
    """Before Python 3.14, only the message has its number."""
    place = re.search(r"at line (?P<number>\d+)", complaint)
    if place is None:
        return ""
    lines = text.split("\n")
    return lines[int(place["number"]) - 1].strip()


def _hint(line: str, complaint: str) -> str | None:
    """The likely way to mend a line that is not TOML."""
    if number := re.match(r"[^\"']*=\s*(-?\d+(?:,\d+)+)", line):
        return comma_advice(number[1])
    if repeated := re.match(r"\[+\s*(run|note|run\.change)\s*\]", line, re.IGNORECASE):
        return f"a repeated table takes double brackets each time: [[{repeated[1]}]]"
    if line.startswith("[") and "twice" in complaint:
        return "write this table once, with all its keys"
    return next((hint for pattern, hint in _HINTS.items() if re.search(pattern, line)), None)
