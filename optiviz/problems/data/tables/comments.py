"""Tells a row that is commented out from one whose first cell begins with #, as a colour or a rank does."""

import re
from collections.abc import Sequence

from optiviz.problems.data.tables.spelling import MISSING, begins_as_number, mostly_begin_as_numbers

_COLOUR_OR_RANK = re.compile(r"#(?:[0-9a-fA-F]{6}|[0-9a-fA-F]{8}|\d+(?: .*)?)")
_MOST_WITHOUT_SPACE = 0.2  # more of the rows than this are tags, some of which were typed without their #


def commented_out(first_cells: Sequence[str]) -> set[str]:
    """Those first cells that mark their rows as comments."""
    marked = [cell for cell in first_cells if cell.startswith("#")]
    plain = {cell for cell in first_cells if not cell.startswith("#")}
    if not plain:
        return set()
    are_numbers = mostly_begin_as_numbers(plain)
    are_few = len(marked) <= max(1, _MOST_WITHOUT_SPACE * len(first_cells))

    def is_comment(cell: str) -> bool:
        bare = cell.lstrip("# ")
        if bare in MISSING or _COLOUR_OR_RANK.fullmatch(cell):
            return False
        if cell.startswith(("# ", "##")):
            return bare in plain or are_numbers or not begins_as_number(bare)  # among words, "# 2" is a rank
        return are_few and (bare in plain or (are_numbers and begins_as_number(bare)))

    return set(filter(is_comment, marked))
