"""Recognises columns that name things rather than measure them."""

import re
from collections import Counter

import numpy as np

from lifebelt.model.records.words import UNSPACED
from lifebelt.model.values import Floats
from lifebelt.model.wording import as_text
from lifebelt.tables.cells import Cell
from lifebelt.training.columns.column import NEARLY_ALL, SHORT_LIST, TrainingColumn

_PERSON = (
    "customer|cust|client|user|patient|person|subject|member|account|borrower|household|firm"
    "|employee|student"
)
_PERSON_NAME = re.compile(rf"({_PERSON})[\W_]?(id|key|no|nr|num|number|name)?", re.IGNORECASE)
# Only known words may run into a lower-case "id", since `paid` and `acid` end in it too.
_KEY_NAME = re.compile(
    r"(?i:(^|[\W_])(id|id.?(no|nr|num|number)|uid|uuid|guid|key)$|^id[\W_]"
    rf"|({_PERSON}|store|shop|branch|merchant|seller|product|item|order|device|session)id$"
    rf"|({_PERSON})[\W_]?(no|nr|num|number)$)|[a-z]I[Dd]$"
)
_ROW_NAME = re.compile(
    r"(^|[\W_])(no|nr|number)$|^(index|idx|row)$|^unnamed|^__index|^row.?n|#$", re.IGNORECASE
)
_CODE_NAME = re.compile(
    r"(?i:(zip|zip.?code|post.?code|postal|pin.?code|(^|[\W_])plz)\d?$|[\W_]code$)|[a-z]Code$"
)
_AGGREGATE_NAME = re.compile(r"(^|[\W_])(per|by|n|num|count)[\W_]", re.IGNORECASE)  # sales_by_zip
_SERIAL_NAME = re.compile(r"(num|number|nbr)$|(cust|user|emp|acc|member|order)\w*(id|no)$", re.I)
_PADDED = r"^\s*0\d+(\.\d+)?\s*$"
_LEAST_PADDED_SHARE = 0.05  # of the rows; fewer may be typing mistakes
_SHORTEST_CODE = 3  # digits; two, as in 01 to 12, may be months

_LONG_DIGITS, _SURE_DIGITS, _TEXT_DIGITS, _MOST_DIGITS = 10, 15, 4, 40
_FIRST_YEAR, _LAST_YEAR = 1900, 2100
_LONG_CODE_NAME = re.compile(r"phone|mobile|account|acct|card|iban|ssn|code|serial", re.IGNORECASE)
# In a long table, an index may have gaps where rows were removed. A short one must have none.
_LONG_INDEX, _INDEX_SLACK = 200, 1.2
_FEWEST_TO_TELL, _NEARLY_UNIQUE, _FEWEST_TIES, _LONG_ID_DIGITS = 50, 0.99, 7, 7

# Text is not a category if its distinct values exceed both a count and a share of its rows.
_TOO_DISTINCT = ((20, 0.5), (10, NEARLY_ALL))
_TWO_LETTERS = re.compile(f"[{UNSPACED}]{{2}}")
_PHRASE_WORDS, _SENTENCE_WORDS, _MANY_SENTENCES = 2.5, 8, 50


def is_named_like_an_id(name: str) -> bool:
    return is_named_like_a_key(name) or bool(_ROW_NAME.search(name))


def is_named_like_a_key(name: str) -> bool:
    """Such as `store_id`. Unlike `visit_number`, it cannot be a quantity."""
    return bool(_KEY_NAME.search(name))


def is_named_like_a_person(name: str) -> bool:
    return bool(_PERSON_NAME.fullmatch(name))


def is_named_like_a_code(name: str) -> bool:
    is_named_so = is_named_like_a_key(name) or _CODE_NAME.search(name)
    return bool(is_named_so and not _AGGREGATE_NAME.search(name))


def holds_codes(column: TrainingColumn) -> bool:
    """Whether the column's digits are names, and not quantities.

    | They are codes when they have            | Example                  |
    | leading zeros                            | 007, 008.45              |
    | a code's name, and repeat                | 12 in `store_id`         |
    | one length, of 15 digits or more         | 4111111111111111         |
    | one length of 10 or more, and repeat     | 4155550123, in many rows |
    | one length of 10 or more, and the name   | 4155550123 in `phone`    |
    | one length of 4 or more, as typed text   | "94110" in Parquet       |
    """
    numbers = column.bare_numbers
    if has_padded_codes(column):
        return True
    present = np.empty(0) if numbers is None else numbers[~np.isnan(numbers)]
    if not len(present) or (present != np.floor(present)).any():
        return False
    # With two values, a number and a category give the same split.
    most_values = NEARLY_ALL * len(column.cells)
    if is_named_like_a_code(column.name) and 2 < len(np.unique(present)) <= most_values:
        return True
    low, high = float(present.min()), float(present.max())
    digits = len(f"{low:.0f}")
    if low < 1 or digits != len(f"{high:.0f}") or digits > _MOST_DIGITS:
        return False
    if digits >= _LONG_DIGITS:
        are_repeated = len(np.unique(present)) <= len(present) / 2
        are_round = not (present % 1000).any()
        is_named_so = _LONG_CODE_NAME.search(column.name) is not None
        if digits >= _SURE_DIGITS or is_named_so or (are_repeated and not are_round):
            return True
    # One marker such as "?" makes pandas keep a column as text, so that is no sign of codes.
    is_declared_text = column.table.origin.is_typed and column.cells.is_text
    are_years = low >= _FIRST_YEAR and high <= _LAST_YEAR
    if not is_declared_text or digits < _TEXT_DIGITS or are_years:
        return False
    return not column.missing_words and not len(column.cells.rows_matching(r"\."))


def has_padded_codes(column: TrainingColumn) -> bool:
    """Whether values such as 007 show that the digits are names. One odd cell does not."""
    padded = len(column.cells.rows_matching(_PADDED))
    if not padded:
        return False
    widths: Counter[int] = Counter()
    decimals = set()
    for cell, count in column.present.items():
        whole, _, fraction = as_text(cell).strip().partition(".")
        widths[len(whole)] += count
        decimals.add(len(fraction))
    if len(decimals) == 1 and 0 not in decimals and len(column.present) > SHORT_LIST:
        return False  # measurements that were padded to a fixed width, such as 012.50
    # Postcodes have one width, though few start with 0.
    has_one_width = len(widths) == 1 and min(widths) >= _SHORTEST_CODE
    return has_one_width or padded >= max(2, _LEAST_PADDED_SHARE * widths.total())


def kind_of_integers(name: str, distinct: Floats, rows: int) -> str | None:
    """Why a column of whole numbers should be left out, or None. `distinct` is sorted."""
    low, high = float(distinct[0]), float(distinct[-1])
    slack = _INDEX_SLACK if rows > _LONG_INDEX else 1
    if len(distinct) == rows and high - low < rows * slack:
        return "row index"
    if len(distinct) > NEARLY_ALL * rows and (
        is_named_like_an_id(name) or is_named_like_a_code(name) or _SERIAL_NAME.search(name)
    ):
        return "identifier"
    return None


def may_name_rows(numbers: Floats, distinct: Floats) -> bool:
    """Whether whole numbers look like ids, whatever their column is called."""
    rows = len(numbers)
    if rows < _FEWEST_TO_TELL or len(distinct) < _NEARLY_UNIQUE * rows or distinct[0] < 0:
        return False
    # Measurements in so narrow a range would often be equal by chance.
    ties_expected = rows**2 / 2 / (distinct[-1] - distinct[0] + 1)
    lacks_ties = ties_expected >= _FEWEST_TIES * (1 + rows - len(distinct))
    low, high = (len(f"{end:.0f}") for end in (distinct[0], distinct[-1]))
    return bool(lacks_ties or low == high >= _LONG_ID_DIGITS or (np.diff(numbers) > 0).all())


def kind_of_text(counts: Counter[Cell]) -> str | None:
    """Why a column of text should be left out, or None."""
    distinct = len(counts)
    # A script without spaces has about two letters to a word.
    words = sum(len(_TWO_LETTERS.sub("_ ", as_text(cell)).split()) for cell in counts) / distinct
    if any(distinct > max(least, share * counts.total()) for least, share in _TOO_DISTINCT):
        return "free text" if words >= _PHRASE_WORDS else "identifier"
    if distinct > _MANY_SENTENCES and words >= _SENTENCE_WORDS:
        return "free text"
    return None
