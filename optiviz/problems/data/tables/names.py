"""What a column's name says about its values."""

import re
from enum import Enum, auto


class Hint(Enum):
    NOTHING = auto()
    UNNAMED = auto()  # what pandas calls a column that had no name
    CODE = auto()  # its numbers are labels, whether or not they repeat
    NUMBERING = auto()  # an identifier if its numbers seldom repeat, and otherwise a quantity
    DATE = auto()
    QUANTITY = auto()  # a real input, even if it counts up row by row


_ID_WORDS = {"id", "uid", "uuid", "guid", "identifier"}
_CODE_WORDS = {"code", "zip", "zipcode", "postcode", "phone", "telephone", "isbn", "ssn", "sku"}
_THINGS = (
    "user|customer|cust|client|member|person|passenger|patient|subject|participant|respondent|student|employee|emp|"
    "order|item|product|account|transaction|session|invoice|ticket|loan|movie|record|row|sample|case|obs|serial|line"
)
_JOINED_ID = re.compile(rf"(?:{_THINGS})id")
_NUMBERING = re.compile(rf"(?:{_THINGS}|s|sl|sr)?(?:index|idx|no|nr|num|number|key|names?)?|level0|observation|seqn?")
_NUMBER_WORDS = {"no", "nr", "number", "key"}
_DATE_WORDS = {"date", "day", "datum", "dt", "yyyymmdd"}
_QUANTITY_WORDS = {
    "x", "t", "time", "year", "yr", "quarter", "month", "week", "hour", "minute", "second", "period", "step", "epoch",
    "age", "size", "dose", "width", "height", "length", "depth", "weight", "distance", "temp", "temperature", "speed",
    "price", "amount", "count", "quantity", "score", "rank", "experience", "atomic", "timestamp", "ts", "unix", "ms",
    "wavelength", "wavenumber", "frequency", "pressure", "altitude", "elevation", "income", "salary", "population",
}  # fmt: skip


def _words_in(name: str) -> list[str]:
    without_camel_case = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return re.findall(r"[^\W\d_]+|\d+", without_camel_case.casefold())


def hint_in(name: str) -> Hint:
    if re.fullmatch(r"Unnamed: \d+(\.\d+)?", name):
        return Hint.UNNAMED
    if name == "X":  # what R calls its row names on reading them back
        return Hint.NOTHING
    if name == "#":
        return Hint.NUMBERING
    words = _words_in(name)
    if not words:
        return Hint.NOTHING
    if words[0] in _ID_WORDS or words[-1] in _ID_WORDS or _JOINED_ID.fullmatch(words[-1]):
        return Hint.CODE
    if words[-1] in _CODE_WORDS and "of" not in words:  # lines of code are counted
        return Hint.CODE
    if _DATE_WORDS.intersection(words):
        return Hint.DATE
    if _QUANTITY_WORDS.intersection(word.removesuffix("s") for word in words) or "days" in words:
        return Hint.QUANTITY
    if _NUMBERING.fullmatch("".join(words)) or words[-1] in _NUMBER_WORDS or words[-1].endswith("nummer"):
        return Hint.NUMBERING
    return Hint.NOTHING
