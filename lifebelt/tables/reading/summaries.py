"""Tells totals and footers from records, by comparing a row with the records above it."""

import math
import re
from collections import Counter, deque
from collections.abc import Sequence

import numpy as np

from lifebelt.model.wording import as_text
from lifebelt.tables.cells import Cell, is_blank
from lifebelt.tables.reading.header import is_word, number_in
from lifebelt.tables.table import Table

TOTAL_WORDS = "total|sum|gesamt|ergebnis|somme|totaal|итого|合计|总计|小计|合計|小計|합계"

_TOTAL = rf"(?:grand |sub-? ?|sous-|zwischen|gesamt)?(?:{TOTAL_WORDS})(?:s|e|me|a)?"
_ONLY_TOTAL = re.compile(rf"\W*{_TOTAL}\W*", re.IGNORECASE)
_NAMED_TOTAL = re.compile(rf"{_TOTAL}\b.*|.*\b{_TOTAL}\W*", re.IGNORECASE)  # "East Total"
_STATISTIC = re.compile(r"(average|avg|mean|median|count|min(imum)?|max(imum)?)\W*", re.IGNORECASE)
_SUM_FORMULA = re.compile(r"=(SUM|SUBTOTAL|AVERAGE|COUNTA?)\(", re.IGNORECASE)
_REMARK_MARKS = frozenset(":#*©")
_LONGEST_LABEL = 60  # characters
_WINDOW = 100  # records. Summing every chunk in full would slow the files that have no totals
_ROUNDING = 1e-4  # relative, since a sheet adds its numbers before it rounds them
_MANY = 10  # records, which is more than chance explains

Row = Sequence[Cell]


def rows_of(table: Table) -> list[Row]:
    return list(zip(*(cells.values() for cells in table.columns.values()), strict=True))


def is_statistic(row: Row) -> bool:
    return bool(_STATISTIC.fullmatch(_label(row))) and sum(map(is_word, row)) == 1


def reaches_right_half(row: Row) -> bool:
    """As a record does, and a line of prose does not."""
    return not all(map(is_blank, row[max(1, len(row) // 2) :]))


def _label(row: Row) -> str:
    return next((as_text(cell).strip() for cell in row if not is_blank(cell)), "")


class RecordsAbove:
    """The latest records. They are parsed only when some row is in doubt."""

    def __init__(self) -> None:
        self._count = 0
        self._unparsed: deque[Table] = deque(maxlen=_WINDOW)
        self._rows: deque[Row] = deque(maxlen=_WINDOW)
        self._numbers: deque[list[float]] = deque(maxlen=_WINDOW)
        self._group_starts = deque([0], maxlen=_WINDOW)  # as counts of records
        self._labels_of_records: Counter[str] = Counter()

    def extend(self, records: Table) -> None:
        self._count += len(records)
        if len(records) >= _WINDOW:
            self._unparsed.clear()
        self._unparsed.append(records[-_WINDOW:])

    def start_group(self) -> None:
        self._group_starts.append(self._count)

    def is_total(self, row: Row, needs_label: bool) -> bool:
        """Each cell votes: a sum or an unusual blank for, and any other number against."""
        label = _label(row)
        is_labelled = len(label) <= _LONGEST_LABEL and bool(_NAMED_TOTAL.fullmatch(label))
        if (needs_label and not is_labelled) or not self._count:
            return False
        if self._labels_of_records[label] >= _MANY and not any(map(is_blank, row)):
            return False
        if sum(is_word(cell) and not _SUM_FORMULA.match(str(cell)) for cell in row) > is_labelled:
            return False
        self._parse()
        sums = others = gaps = 0
        for column, cell in enumerate(row):
            if is_blank(cell):
                gaps += not any(is_blank(record[column]) for record in self._rows)
            elif _SUM_FORMULA.match(str(cell)):
                sums += 1
            elif not math.isnan(number := number_in(cell)):
                adds_up = self._adds_up(column, number)
                sums += adds_up is True
                others += adds_up is False
        if not is_labelled:
            return sums > 0 and gaps > 0 and not others and self._count > _MANY
        is_total = sums + gaps > others and bool(sums or _ONLY_TOTAL.fullmatch(label))
        self._labels_of_records[label] += not is_total
        return is_total

    def is_remark(self, row: Row, is_set_apart: bool) -> bool:
        """Whether it is prose that no record starts with. `is_set_apart` is by a blank line."""
        filled = [column for column, cell in enumerate(row) if not is_blank(cell)]
        if reaches_right_half(row) or not self._count or not filled:
            return False
        if len(filled) > 1 and not is_set_apart:
            return False
        self._parse()
        text = _label(row)
        if not any(map(str.isalpha, text)) or self._is_record_in_one_cell(text):
            return False
        usual = [as_text(record[filled[0]] or "") for record in self._rows]
        if _REMARK_MARKS.intersection(text).difference(*usual):
            return True
        most_words = max(len(each.split()) for each in usual)
        # Among names or notes, one word more proves nothing.
        return len(text.split()) > max(1, most_words) + (most_words > 1)

    def _is_record_in_one_cell(self, text: str) -> bool:
        """As when a line has another separator than the rest."""
        numeric = [not math.isnan(number) for number in self._numbers[-1]]
        return any(text.count(each) >= max(2, len(numeric) - 1) for each in ",;\t|") or any(
            [not math.isnan(number_in(cell)) for cell in text.split(separator)] == numeric
            for separator in (None, *",;\t|")
        )

    def _adds_up(self, column: int, number: float) -> bool | None:
        """Whether `number` is the sum of a group of records. None if they cannot tell."""
        values = np.nan_to_num([record[column] for record in self._numbers])
        if not values.any():
            return None
        sizes = {self._count - start for start in (0, *self._group_starts)} - {0}
        sums = (values[-size:].sum() for size in sizes if size <= _WINDOW)
        if any(math.isclose(each, number, rel_tol=_ROUNDING) for each in sums):
            return True
        if self._count <= _WINDOW:
            return False
        # The group may start above the window, so only a bound on its sum is known.
        if values.min() >= 0:
            return bool(number >= values.sum() and number > values.max())
        return False if values.min() <= number <= values.max() else None

    def _parse(self) -> None:
        while self._unparsed:
            for row in rows_of(self._unparsed.popleft()):
                self._rows.append(row)
                self._numbers.append(list(map(number_in, row)))
