"""Prevents CSV injection: a spreadsheet must not run a cell's text as a formula."""

import re
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lifebelt.model.records.numbers import COMMA, POINT, plain_digits
from lifebelt.model.records.units import LONGEST_AMOUNT, split_unit
from lifebelt.tables.text_bytes import all_bytes, first_bytes

_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@]")

# Prefilters that run on whole columns, so that few cells reach `_escaped` in Python.
_MAY_START_ONE = np.array(
    [byte >= 128 or bool(_FORMULA.match(f"{byte:c}=")) for byte in range(256)]
)
_SIGN_OR_SPACE_FIRST = r"^[=+\-@\pZ\p{Cc}]"
_DIGITS = f"(?:{plain_digits(POINT)}|{plain_digits(COMMA)})"
_SIGNED_AMOUNT = f"^[+-](?:[$£€]?{_DIGITS}|{_DIGITS} ?[%€])$"


def without_formulas(texts: Any) -> Any:
    """An Arrow array of text, with an apostrophe before each formula."""
    rows = _MAY_START_ONE.take(first_bytes(texts))
    if not rows.any() or _are_bare_numbers(texts.filter(rows)):
        return texts
    rows = pc.match_substring_regex(texts, _SIGN_OR_SPACE_FIRST)
    if not rows.true_count:
        return texts
    suspects = texts.filter(rows)
    is_short = pc.less_equal(pc.binary_length(suspects), LONGEST_AMOUNT)
    doubtful = pc.invert(pc.and_(is_short, pc.match_substring_regex(suspects, _SIGNED_AMOUNT)))
    if not doubtful.true_count:
        return texts
    escaped = pa.array(map(_escaped, suspects.filter(doubtful).to_pylist()), pa.string())
    return pc.replace_with_mask(texts, pc.replace_with_mask(rows, rows, doubtful), escaped)


def _are_bare_numbers(texts: Any) -> bool:
    if all_bytes(texts).translate(None, b"-.0123456789"):
        return False
    try:
        texts.cast(pa.float64())
    except pa.ArrowInvalid:
        return False
    return True


def _escaped(text: str) -> str:
    """Prefixes an apostrophe to what starts like a formula, unless it is a number such as -$5."""
    if not _FORMULA.match(text):
        return text
    amount = split_unit(text)
    is_number = amount.marks_that_fit() and not any(map(str.isalpha, amount.unit or ""))
    return text if is_number else f"'{text}"
