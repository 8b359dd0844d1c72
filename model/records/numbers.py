"""Numbers as people write them. This one grammar serves requests, files and DataFrames."""

import re

from lifebelt.model.records.names import normalise

POINT, COMMA = ".", ","
DECIMAL_MARKS = (POINT, COMMA)
MARK_NAMES = {POINT: "point", COMMA: "comma"}

MINUS_SIGN = "\u2212"


def _grammar(mark: str, group_marks: str) -> re.Pattern[str]:
    plain = rf"(?:\d+(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][+-]?\d+)?"
    # In threes, or as India groups them: 12,34,567.
    middle_groups = r"(?:(?:\d{3}(?P=group))*|(?:\d\d,)*)"
    grouped = rf"[1-9]\d{{0,2}}(?P<group>[{group_marks}]){middle_groups}\d{{3}}(?:[{mark}]\d*)?"
    return re.compile(rf"[+-]?(?:{plain}|{grouped})")


_BARE = re.compile(r"[+-]?(\d{1,40}(\.\d{0,40})?|\.\d{1,40})([eE][+-]?\d{1,3})?")
_GRAMMARS = {POINT: _grammar(POINT, ", '\u2019"), COMMA: _grammar(COMMA, ". '\u2019")}


def plain_digits(mark: str) -> str:
    """A pattern for the commonest numbers that `read_number` takes, such as 5, 5.25 and 1,234.5.

    Arrow can match it on a whole column, which it cannot do with the full grammar.
    """
    whole = rf"[0-9]+|[1-9][0-9]{{0,2}}(?:[{other_mark(mark)}][0-9]{{3}})+"
    return rf"(?:{whole})(?:[{mark}][0-9]+)?"


def other_mark(mark: str) -> str:
    return COMMA if mark == POINT else POINT


def is_bare_number(text: str) -> bool:
    """Whether a program that guesses types, as pandas does, would make a number of `text`."""
    return bool(_BARE.fullmatch(text))


def read_number(text: str, mark: str) -> float | None:
    """None if `text` is not a number with that decimal mark."""
    if not text.isascii():
        text = normalise(text).replace(MINUS_SIGN, "-")
    match = _GRAMMARS[mark].fullmatch(text.strip())
    if not match:
        return None
    digits = match[0].replace(match["group"], "") if match["group"] else match[0]
    return float(digits.replace(COMMA, POINT))


def marks_that_fit(text: str) -> list[str]:
    """The decimal marks with which `text` is a number. Both fit 12, and also 1,234."""
    return [mark for mark in DECIMAL_MARKS if read_number(text, mark) is not None]
