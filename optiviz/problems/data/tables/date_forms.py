"""The ways in which dates are written. Patterns say which cells are dates, since pandas would take '3rd' for one."""

import re

_CLOCK = r"\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[ap]m)?"
_ZONE = r"(?:Z|[-+]\d\d(?::?\d\d)?)?(?: ?[a-z]{3,4})?|(?:GMT|UTC)[-+]\d{1,2}(?::?\d\d)?"
_TIME_AFTER = rf"(?:(?:T|,? +){_CLOCK} ?(?:{_ZONE}))?"
_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?"
    r"|nov(?:ember)?|dec(?:ember)?)\.?"
)
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_DAY = r"\d{1,2}(?:st|nd|rd|th|\.)?"
YEAR = r"(?:1[6-9]|2[0-2])\d\d"
_CLEAR_FORMS = (
    rf"{YEAR}[-/.]\d{{1,2}}[-/.]\d{{1,2}}{_TIME_AFTER}",
    rf"{YEAR}[-/](?:0[1-9]|1[0-2])|(?:0?[1-9]|1[0-2])[-/]{YEAR}|{YEAR}-?Q[1-4]|{YEAR}\d{{4}}T\d{{6}}Z?",
    rf"{_WEEKDAY}(?:{_DAY}[- /]?{_MONTH}|{_MONTH}[- /]{_DAY}),?[- /]?(?:{YEAR}|\d\d){_TIME_AFTER}",
    rf"{_MONTH},?[- /]{YEAR}|{YEAR}[- /]{_MONTH}(?:[- /]{_DAY})?",
)
CLEAR_DATE = re.compile("|".join(_CLEAR_FORMS), re.IGNORECASE)
_VERSION_NUMBER = r"(?:\d\.\d+|\d+\.\d)\.\d\d$"
THREE_NUMBERS = re.compile(
    rf"(?!{_VERSION_NUMBER})(?P<first>\d{{1,2}})(?P<mark>[-/.])(?P<second>\d{{1,2}})(?P=mark)"
    rf"(?P<third>{YEAR}|\d\d)(?P<time>{_TIME_AFTER})",
    re.IGNORECASE,
)
NAMED_MONTH_AND_SHORT_YEAR = re.compile(
    rf"(?P<before>{_WEEKDAY}(?:{_DAY}[- /]?{_MONTH},?[- /]?|{_MONTH}[- /]{_DAY}(?:,? |[-/,])))"
    rf"(?P<year>\d\d)(?P<time>{_TIME_AFTER})",
    re.IGNORECASE,
)
MONTH_AND_NUMBER = re.compile(rf"(?P<month>{_MONTH})(?:-| ?['’])(?P<number>\d{{1,2}})", re.IGNORECASE)
FULL_YEAR = re.compile(rf"(?<![\d.]){YEAR}(?!\d)|(?<=\.){YEAR}(?= |$)")


def is_date(text: str) -> bool:
    return any(form.fullmatch(text) for form in (CLEAR_DATE, THREE_NUMBERS, MONTH_AND_NUMBER))
