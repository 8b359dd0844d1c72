"""How a column lays out its amounts, so that explanations can write them in the same way."""

import re
from collections import Counter
from statistics import median_low

from lifebelt.model.kinds.feature import Layout
from lifebelt.model.records.names import normalise
from lifebelt.model.records.units import split_unit
from lifebelt.tables.cells import Cells

_SAMPLE = 1000  # cells
_THOUSANDS = re.compile(r"\d(\D)\d{3}")


def layout_of(cells: Cells, unit: str | None, mark: str) -> Layout | None:
    """None if no cell is text with the column's unit, as in a spreadsheet's percentages."""
    rows = cells.rows_matching(r"\d")
    sides: Counter[tuple[str, str]] = Counter()
    thousands, decimals = "", []
    for cell in cells.take(rows[:: 1 + len(rows) // _SAMPLE]).values():
        text = normalise(str(cell))
        amount = split_unit(text)
        if amount.unit != unit:
            continue
        sides[_sides(text, unit) if unit else ("", "")] += 1
        whole, _, fraction = amount.digits.partition(mark)
        decimals.append(len(fraction) if fraction.isdigit() else 0)
        if group := _THOUSANDS.search(whole):
            thousands = group[1]
    if not sides:
        return None
    [((before, after), _)] = sides.most_common(1)
    # Some programs drop the zeros of a whole amount, so those count only if they are the rule.
    fewest = min(filter(None, decimals)) if median_low(decimals) else 0
    return Layout(before=before, after=after, thousands=thousands, decimals=fewest)


def _sides(text: str, unit: str) -> tuple[str, str]:
    """What stands before the digits, and what stands after them."""
    head, _, tail = text.partition(unit)
    if re.search(r"\d", head):
        return "", f" {unit}" if head.endswith(" ") else unit
    return f"{unit} " if tail.startswith(" ") else unit, ""
