"""One column of a table."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from decimal import Decimal
from types import NoneType
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from lifebelt.any_frame import without_views
from lifebelt.model.records.columns import Factored, factor
from lifebelt.model.records.missing import MissingWords
from lifebelt.model.records.numbers import COMMA, POINT
from lifebelt.model.values import Floats
from lifebelt.model.wording import as_text
from lifebelt.python_values import plain_value
from lifebelt.tables.text_bytes import first_bytes

Cell = str | int | float | bool | None  # always text in CSV; other formats have types
Order = tuple[str, ...]  # categories, from the lowest

_ARROW_TYPES = {str: pa.string(), int: pa.int64(), float: pa.float64(), bool: pa.bool_()}
_ROWS_AT_A_TIME = 4096
_FIRST_FEW = 16
_USUAL_BLANKS = ("", "NA")  # so common that `bare_numbers` handles them in Arrow


class Percent(float):
    """A sheet's 0.1065, shown as 10.65%. The feature decides which of the two is meant."""

    def as_shown(self) -> float:
        return float(Decimal(repr(float(self))) * 100)


def to_cell(value: object) -> Cell:
    """Converts a value from a format that has types, such as Parquet or xlsx, to a cell."""
    plain = plain_value(value)
    if isinstance(plain, list | dict):
        return json.dumps(plain, ensure_ascii=False, default=plain_value)
    cell: Cell = plain
    return cell


def is_blank(cell: Cell) -> bool:
    return cell is None or (isinstance(cell, str) and not cell.strip())


def filled_counts(column: Factored) -> Counter[Cell]:
    """Counts each non-blank value, in order of first appearance."""
    counts: Counter[Cell] = Counter()
    for cell, count in zip(column.distinct, column.counts(), strict=True):
        if not is_blank(cell):
            counts[cell] += count
    return counts


class Cells:
    """A column as an Arrow array, or as a list if it mixes types, as JSON and sheets may."""

    def __init__(self, held: Any, declared: Order | None = None) -> None:
        """`declared` is set if the column's type is categorical: to its order, or else empty."""
        self._held = held
        self.declared = declared

    @property
    def is_declared_category(self) -> bool:
        return self.declared is not None

    @classmethod
    def of_values(cls, values: Iterable[object]) -> Self:
        cells = list(map(to_cell, values))
        types = set(map(type, cells)) - {NoneType}
        if len(types) > 1 or Percent in types:
            return cls(cells)
        try:
            return cls(pa.array(cells, _ARROW_TYPES.get(types.pop()) if types else pa.null()))
        except (OverflowError, UnicodeError):  # an integer over 64 bits, or a lone surrogate
            return cls(cells)

    @classmethod
    def of_arrow(cls, array: Any) -> Self:
        if isinstance(array.type, pa.BaseExtensionType):  # Arrow cannot compute on these
            return cls.of_values(array.to_pylist())
        if pa.types.is_nested(array.type):
            return cls(cls.of_values(array.to_pylist()).to_arrow_text())
        array = without_views(array)
        if pa.types.is_dictionary(array.type):
            return cls(_widened(array.cast(array.type.value_type)), _order_of(array))
        return cls(_widened(array))

    @classmethod
    def concatenate(cls, parts: Sequence["Cells"]) -> Self:
        declared = common_order([part.declared for part in parts])
        if not any(part._is_mixed for part in parts):
            arrays = [part._held for part in parts]
            types = {array.type for array in arrays} - {pa.null()}
            if len(types) == 1:
                common = types.pop()
                return cls(pa.chunked_array([array.cast(common) for array in arrays]), declared)
        return cls([cell for part in parts for cell in part.values()], declared)

    def __len__(self) -> int:
        return len(self._held)

    def __getitem__(self, rows: slice) -> "Cells":
        return Cells(self._held[rows])

    def cell(self, row: int) -> Cell:
        return self[row : row + 1].values()[0]

    def take(self, rows: NDArray[np.intp]) -> "Cells":
        if self._is_mixed:
            return Cells([self._held[row] for row in rows.tolist()], self.declared)
        return Cells(self._held.take(rows), self.declared)

    def blanked(self, words: MissingWords) -> "Cells":
        if self._is_mixed:
            return Cells(words.blanked(self._held), self.declared)
        if self.is_text:
            is_named = pc.match_substring_regex(self._held, words.pattern)
        elif words.numbers and (numbers := self.bare_numbers(POINT)) is not None:
            is_named = pa.array(np.isin(numbers, words.numbers))
        else:
            return self
        return Cells(pc.if_else(is_named, None, self._held), self.declared)

    def rounded_to_float32(self) -> "Cells":
        return Cells(self._held.cast(pa.float32()).cast(pa.float64()), self.declared)

    def values(self) -> list[Cell]:
        if self._is_mixed:
            return list(self._held)
        try:
            cells: list[Any] = self._held.to_pylist()
        except (OverflowError, ValueError):  # Python's dates end at the year 9999
            moments = self._held.to_numpy(zero_copy_only=False)
            return [None if np.isnat(moment) else str(moment) for moment in moments]
        return cells if self.is_text else list(map(to_cell, cells))

    def texts(self) -> list[str | None]:
        cells: list[Any] = self.values()
        return cells if self.is_text else [None if c is None else as_text(c) for c in cells]

    def to_arrow(self) -> Any:
        return self.to_arrow_text() if self._is_mixed else self._held

    def to_arrow_text(self) -> Any:
        return self._held.cast(pa.string()) if self.is_text else pa.array(self.texts(), pa.string())

    def at(self, rows: NDArray[np.intp]) -> Iterator[tuple[int, Cell]]:
        """Yields (row, cell) for each of `rows`, converting lazily so that stopping is cheap."""
        for start in range(0, len(rows), _ROWS_AT_A_TIME):
            some = rows[start : start + _ROWS_AT_A_TIME]
            first, last = some[0], some[-1]
            cells = self[first : last + 1].take(some - first).values()
            yield from zip(some.tolist(), cells, strict=True)

    def factored(self) -> Factored:
        """The column as its distinct cells, in order of first appearance."""
        if self._is_mixed or not len(self) or self._held.type == pa.null():
            return factor(self.values())
        encoded = self._held.dictionary_encode(null_encoding="encode")
        if isinstance(encoded, pa.ChunkedArray):
            encoded = encoded.combine_chunks()
        return Factored(Cells(encoded.dictionary).values(), encoded.indices.to_numpy())

    @property
    def is_text(self) -> bool:
        return not self._is_mixed and self._held.type in (pa.string(), pa.large_string())

    @property
    def nulls(self) -> int:
        return int(self._held.count(None) if self._is_mixed else self._held.null_count)

    def rows_matching(self, pattern: str) -> NDArray[np.intp]:
        """The rows whose cell is text that contains a match for the regular expression."""
        return self._rows_whose_text(lambda texts: pc.match_substring_regex(texts, pattern))

    def rows_longer_than(self, characters: int) -> NDArray[np.intp]:
        """The rows whose text is longer than `characters`. Binary cells are measured in bytes."""
        if not self._is_mixed and self._held.type in (pa.binary(), pa.large_binary()):
            lengths = pc.binary_length(self._held).fill_null(0)
            return np.flatnonzero(pc.greater(lengths, characters))
        return self._rows_whose_text(lambda texts: pc.greater(pc.utf8_length(texts), characters))

    def _rows_whose_text(self, passes: Callable[[Any], Any]) -> NDArray[np.intp]:
        texts = self._held
        if self._is_mixed:
            # Arrow refuses a lone surrogate.
            encoded = [c.encode(errors="replace") if isinstance(c, str) else None for c in texts]
            texts = pa.array(encoded, pa.string())
        elif not self.is_text:
            return np.empty(0, np.intp)
        return np.flatnonzero(passes(texts).fill_null(False))

    def bare_numbers(self, mark: str) -> Floats | None:
        """The column as floats. None unless each cell is a number, plain digits or blank.

        This is a shortcut that runs in Arrow. It accepts no text that `read_number` would not.
        """
        if self._is_mixed:
            is_numeric = set(map(type, self._held)) <= {int, float, NoneType}
            return np.array(self._held, np.float64) if is_numeric else None
        if pa.types.is_integer(self._held.type) or pa.types.is_floating(self._held.type):
            return _floats(self._held)
        if pa.types.is_decimal(self._held.type):
            return _floats(self._held.cast(pa.string()))  # a direct cast is off in the last digit
        if not self.is_text:
            return None
        texts = self._held
        firsts = first_bytes(texts).tobytes()
        if b"\0" in firsts or b"N" in firsts:
            texts = pc.if_else(pc.is_in(texts, pa.array(_USUAL_BLANKS)), None, texts)
        if mark == COMMA:
            if pc.any(pc.match_substring(texts, POINT)).as_py():
                return None
            texts = pc.replace_substring(texts, COMMA, POINT)
        try:
            _floats(texts[:_FIRST_FEW])  # Arrow is slow to fail on a whole column, as of amounts
            numbers = _floats(texts)
        except pa.ArrowInvalid:
            return None
        # Arrow also reads words such as "inf".
        return numbers if np.isfinite(numbers).sum() + texts.null_count == len(texts) else None

    @property
    def _is_mixed(self) -> bool:
        return isinstance(self._held, list)


def as_order(categories: Cells) -> Order:
    return tuple(
        dict.fromkeys(filter(None, (each and each.strip() for each in categories.texts())))
    )


def _order_of(array: Any) -> Order:
    if not array.type.ordered:
        return ()
    chunks = array.chunks if isinstance(array, pa.ChunkedArray) else [array]
    return common_order([as_order(Cells.of_arrow(each.dictionary)) for each in chunks]) or ()


def common_order(orders: Sequence[Order | None]) -> Order | None:
    """The longest of the parts' orders, if the others agree with it. Otherwise there is none."""
    if not orders or orders[0] is None:
        return None
    known = {each for each in orders if each is not None}
    if () in known:
        return ()
    longest = max(known, key=len, default=())
    for order in known:
        members = set(order)
        if tuple(each for each in longest if each in members) != order:
            return ()
    return longest


def holds_float32(arrow_type: Any) -> bool:
    is_category = pa.types.is_dictionary(arrow_type)
    return bool((arrow_type.value_type if is_category else arrow_type) == pa.float32())


def _widened(array: Any) -> Any:
    """Converts float32 via text, so that 7.925 does not become 7.925000190734863."""
    return array.cast(pa.string()).cast(pa.float64()) if holds_float32(array.type) else array


def _floats(array: Any) -> Floats:
    floats: Floats = array.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
    return floats
