"""Reads the plainly written amounts of a whole column at once, in Arrow."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lifebelt.model.records.numbers import POINT, other_mark, plain_digits
from lifebelt.model.records.units import LONGEST_AMOUNT, is_currency
from lifebelt.model.values import Floats
from lifebelt.tables.cells import Cells


def plain_amounts(cells: Cells, mark: str, unit: str | None) -> Floats:
    """The number in each cell such as -1,234.50, $5 or 12.5 %, and NaN for any other cell.

    Each number is the one that `split_unit` and `read_number` give.
    """
    if not cells.is_text:
        return np.full(len(cells), np.nan)
    texts = cells.to_arrow()
    is_short = pc.less_equal(pc.binary_length(texts), LONGEST_AMOUNT)
    is_plain = pc.match_substring_regex(texts, _pattern(mark, unit))
    texts = pc.if_else(pc.and_(is_short, is_plain), texts, None)
    for extra in filter(None, (unit, " ", other_mark(mark))):
        texts = pc.replace_substring(texts, extra, "")
    numbers = pc.replace_substring(texts, mark, POINT).cast(pa.float64())
    return np.array(numbers.to_numpy(zero_copy_only=False))


def _pattern(mark: str, unit: str | None) -> str:
    digits = plain_digits(mark)
    forms = [f"-?{digits}"]
    if unit:
        forms.append(f"-?{digits} ?{re.escape(unit)}")
    if unit and is_currency(unit):
        forms.append(f"(?:-?{re.escape(unit)} ?|{re.escape(unit)} ?-){digits}")
    return f"^(?:{'|'.join(forms)})$"
