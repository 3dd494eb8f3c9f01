"""The plain top-level values of the hparams.yaml that Lightning writes beside its logs."""

import json
import re
from pathlib import Path

from optiviz.errors import InputError
from optiviz.files import read_text
from optiviz.text import one_line

# Tags, anchors, blocks and collections begin with a sign, and a value that goes on has an indented line under it.
_PLAIN_ENTRY = re.compile(r"^(?P<key>\w[\w./-]*): +(?P<value>[^\s!&*|>\[{#].*)$(?!\n[ \t])", re.MULTILINE)


def _value_of(text: str) -> object:
    try:
        value = json.loads(text)
    except ValueError:
        value = text[1:-1].replace("''", "'") if text.startswith("'") else text
    return one_line(value) if isinstance(value, str) else value


def settings_in(folder: Path) -> dict[str, object]:
    try:
        text = read_text(folder / "hparams.yaml", "bytes in a scenario file")
    except InputError:  # the log is of use without them
        return {}
    return {entry["key"]: _value_of(entry["value"].strip()) for entry in _PLAIN_ENTRY.finditer(text)}
