"""Keeps the mouse working in terminals that report their size as 0 by 0 pixels, which Textual divides by."""

from textual._xterm_parser import XTermParser
from textual.message import Message

REPORT_CELLS = "\x1b[?1016l\x1b[?1006h"
REPORT_PIXELS = "\x1b[?1016h"

_parse_mouse_code = XTermParser.parse_mouse_code


def _parse_in_cells_if_need_be(parser: XTermParser, code: str) -> Message | None:
    if not (parser.terminal_pixel_size and parser.terminal_size):  # a Size is false if either side is 0
        parser.mouse_pixels = False
    return _parse_mouse_code(parser, code)


def guard_mouse_parser() -> None:
    """Textual's drivers make their own parsers, so there is no place to hand one in."""
    XTermParser.parse_mouse_code = _parse_in_cells_if_need_be  # type: ignore[method-assign, assignment]
