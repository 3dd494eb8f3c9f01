"""The bytes of a recording. docs/recordings.md describes them for other programs."""

from __future__ import annotations

import json
import struct
import zlib
from typing import Any

ENDING = ".optiviz"
SIGNATURE = b"\x89optiviz\r\n\x1a\n"
VERSION = 2
PREAMBLE = struct.Struct(f"<{len(SIGNATURE)}sI")  # the signature and the version

MARKER = b"\xf5ovz"  # begins every frame, so that a reader can go on after damage
SEAL = struct.Struct("<4sI")  # the marker, and the CRC-32 of the rest of the frame
LABEL = struct.Struct("<IIB")  # the payload's length, the writer, and the kind
EVENT, POINTS, CONSOLE = range(3)  # kinds of frame

POINT = struct.Struct("<IId")  # a figure's number within its writer, the step, and the value
COUNT = struct.Struct("<I")  # of the writes in a console frame, which come next, and then all their text
WRITE = struct.Struct("<dI")  # when it was written, in seconds since 1970, and its length in bytes

LONGEST_PAYLOAD = 1 << 20
MOST_BYTES = 2_000_000_000
MOST_FIGURES = 100_000
MOST_RUNS = 48
SECONDS_BETWEEN_BEATS = 1.0  # a writer touches the file this often, as a sign of life

PATH_VARIABLE = "OPTIVIZ_RECORDING"
START_VARIABLE = "OPTIVIZ_STARTED"  # in seconds since 1970
LEAD_VARIABLE = "OPTIVIZ_LEAD"  # the process whose end is the command's; unset if a keeper reports that and the console
TRIAL_VARIABLE = "OPTIVIZ_TRIAL"  # the plan, if the run is a trial


def frame(writer: int, kind: int, payload: bytes) -> bytes:
    sealed = LABEL.pack(len(payload), writer, kind) + payload
    return SEAL.pack(MARKER, zlib.crc32(sealed)) + sealed


def event_frame(writer: int, event: str, fields: dict[str, Any]) -> bytes:
    text = json.dumps({"event": event, **fields}, ensure_ascii=False)
    return frame(writer, EVENT, text.encode(errors="replace"))
