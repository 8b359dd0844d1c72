"""Recognises columns that name things rather than measure them."""

import re
from collections import Counter

from lifebelt.model.records.numbers import is_missing
from lifebelt.model.schema import Floats
from lifebelt.model.wording import as_text
from lifebelt.tables.cells import Cell, Cells, filled_counts

_ID_NAME = re.compile(
    r"(?i:(^|[\W_])(id|uuid|key|no|nr|number)$|^(index|idx|row)$|^id[\W_]|^unnamed|^__index|^row.?n)"
    r"|[a-z]I[Dd]$"
)
_PADDED = r"^\s*0\d+\s*$"
_LEAST_PADDED_SHARE = 0.05  # of the rows; fewer may be slips
_SHORTEST_CODE = 3  # digits; 01 to 12 are as likely months

_NEARLY_ALL = 0.9
_LONG_CODE = 1e9  # the least number of ten digits
# A long index may have lost some rows. In a short table, so may any column seem to have.
_LONG_INDEX, _INDEX_SLACK = 200, 1.2

# Text is no category with more distinct values than this, in more than this share of its rows.
_TOO_DISTINCT = ((20, 0.5), (10, _NEARLY_ALL))
_PHRASE_WORDS, _SENTENCE_WORDS, _MANY_SENTENCES = 3, 8, 50


def has_padded_codes(cells: Cells) -> bool:
    """Whether values such as 007 show that the digits are names. One odd cell does not."""
    padded = len(cells.rows_matching(_PADDED))
    if not padded:
        return False
    widths: Counter[int] = Counter()
    for cell, count in filled_counts(cells.factored()).items():
        if not is_missing(cell):
            widths[len(as_text(cell).strip())] += count
    # Postcodes have one width, though few start with 0.
    has_one_width = len(widths) == 1 and min(widths) >= _SHORTEST_CODE
    return has_one_width or padded >= max(2, _LEAST_PADDED_SHARE * widths.total())


def kind_of_integers(name: str, distinct: Floats, rows: int) -> str | None:
    """Why a column of whole numbers is no feature, if it is none. `distinct` is sorted."""
    low, high = float(distinct[0]), float(distinct[-1])
    slack = _INDEX_SLACK if rows > _LONG_INDEX else 1
    if len(distinct) == rows and high - low < rows * slack:
        return "row index"
    are_long_codes = low >= _LONG_CODE and len(f"{low:.0f}") == len(f"{high:.0f}")
    if len(distinct) > _NEARLY_ALL * rows and (_ID_NAME.search(name) or are_long_codes):
        return "identifier"
    return None


def kind_of_text(counts: Counter[Cell]) -> str | None:
    """Why a column of text is no feature, if it is none."""
    distinct = len(counts)
    words = sum(len(as_text(cell).split()) for cell in counts) / distinct
    if any(distinct > max(least, share * counts.total()) for least, share in _TOO_DISTINCT):
        return "free text" if words >= _PHRASE_WORDS else "identifier"
    if distinct > _MANY_SENTENCES and words >= _SENTENCE_WORDS:
        return "free text"
    return None
