"""A table's rows as records: matches its columns to a model's fields, and encodes them."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from copy import copy
from typing import Self

from lifebelt.model.errors import LifebeltError
from lifebelt.model.kinds.date import DateField
from lifebelt.model.kinds.feature import Spelling
from lifebelt.model.kinds.number import NumberField
from lifebelt.model.records.batch import Batch
from lifebelt.model.records.columns import Column
from lifebelt.model.records.encoder import ID, IGNORED, Encoder
from lifebelt.model.records.findings import BatchFindings, RecordProblem
from lifebelt.model.reporter import Reporter
from lifebelt.model.wording import excerpt, listing
from lifebelt.tables.dialect import Dialect
from lifebelt.tables.lookahead import Chunk, held_until
from lifebelt.tables.parsing import blanked, parse
from lifebelt.tables.reading.prediction_log import LOG_COLUMNS
from lifebelt.tables.table import COLUMNS_LISTED, Table

FILLED, UNUSUAL = "was missing, and filled in,", "was unlike anything in training"
WarningCounts = Counter[tuple[str, str]]  # rows, by field and by which of those two happened


class RefusedRows(LifebeltError):
    """Its message is about the first of `rows`."""

    def __init__(self, message: str, rows: Iterable[int] = ()) -> None:
        super().__init__(message)
        self.rows = list(rows)


class TableEncoder:
    """Encodes one table, chunk after chunk."""

    def __init__(self, encoder: Encoder, dialect: Dialect, reporter: Reporter) -> None:
        self.dialect = dialect
        self.warnings: WarningCounts = Counter()
        self._encoder = encoder
        self._reporter = reporter
        self._seen: set[str] = set()
        self._column_of: dict[str, str] = {}  # by field

    def settled(
        self, chunks: Iterable[Chunk], table_of: Callable[[Chunk], Table]
    ) -> Iterator[Chunk]:
        """Each chunk, to be encoded, once no later row can change what its cells mean.

        An ambiguous decimal mark raises only at the first, before anything is output.
        """
        ready = held_until(lambda chunk: self.look_at(table_of(chunk)), chunks)
        for index, chunk in enumerate(ready):
            if index == 0:
                self.dialect.check_mark(table_of(chunk), self._reporter)
            yield chunk

    def look_at(self, chunk: Table, more_numbers: Mapping[str, Spelling] | None = None) -> bool:
        """Adds what `chunk` shows to the dialect. True if that settles every cell so far."""
        self._match_new_columns(chunk)
        fields = {name: self._encoder.fields[field] for field, name in self._columns_in(chunk)}
        numbers = {name: f.spelling for name, f in fields.items() if isinstance(f, NumberField)}
        dates = {name: f.spelling for name, f in fields.items() if isinstance(f, DateField)}
        self.dialect = self.dialect.after_numbers(chunk, {**(more_numbers or {}), **numbers})
        self.dialect = self.dialect.after_dates(chunk, dates)
        orders = self.dialect.day_orders
        return not self.dialect.awaits_mark and all(orders[name].is_settled for name in dates)

    def snapshot(self) -> Self:
        """A copy that can encode in another thread while this looks on. It counts for itself."""
        other = copy(self)
        other.warnings, other._column_of = Counter(), dict(self._column_of)
        return other

    def encode(self, chunk: Table) -> Batch:
        """For a chunk that has been looked at. A cell that is still ambiguous fails its row."""
        chunk = blanked(chunk, self._encoder.schema.missing)

        findings = BatchFindings()
        for row, fault in chunk.faults.items():
            findings.refuse_row(row, None, "unreadable", fault)
        values: dict[str, Column] = {}
        for field, name in self._columns_in(chunk):
            reader = self._encoder.fields[field]
            values[field], faults = parse(chunk, name, reader, self.dialect, self._reporter)
            for row, fault in faults.items():
                findings.refuse_row(row, field, "unreadable", fault)
        batch = self._encoder.encode_columns(values, len(chunk), findings, len(chunk))
        self._count_warnings(findings)
        return batch

    def check(self, chunk: Table, batch: Batch) -> list[int]:
        """Raises if a cell was refused. Returns the rows that hold no feature at all."""
        problems = list(batch.findings.problems())
        if bad := [each for each in problems if each.field is not None]:
            error = chunk.error(bad[0].row, self.column_of(bad[0]), bad[0].message)
            raise RefusedRows(str(error), [each.row for each in bad])
        return [each.row for each in problems]

    def column_of(self, problem: RecordProblem) -> str | None:
        """The table's name for the field that a problem is about."""
        return problem.field and self._column_of.get(problem.field, problem.field)

    def _columns_in(self, chunk: Table) -> list[tuple[str, str]]:
        """Each field with its column. In JSON, a column may first appear in a later chunk."""
        return [(field, name) for field, name in self._column_of.items() if name in chunk.columns]

    def _count_warnings(self, findings: BatchFindings) -> None:
        fills = findings.fill_counts()
        for field, count in findings.warning_counts().items():
            counts = {(field, FILLED): fills[field], (field, UNUSUAL): count - fills[field]}
            self.warnings += Counter(counts)

    def _match_new_columns(self, chunk: Table) -> None:
        unknown, is_first = [], not self._seen
        for name in chunk.columns:
            if name in self._seen:
                continue
            self._seen.add(name)
            role = self._encoder.role_of(name)
            if role is None:
                if name not in LOG_COLUMNS:
                    unknown.append(name)
            elif role in self._column_of:
                raise LifebeltError(
                    f"{chunk.name}: the columns {excerpt(self._column_of[role])} and "
                    f"{excerpt(name)} both give {excerpt(role)}. Remove or rename one."
                )
            elif role not in (ID, IGNORED):
                self._column_of[role] = name
        if is_first:
            self._check_required(chunk)
        if unknown:
            self._reporter.note(f"Columns that the model does not use: {listing(unknown)}.")

    def _check_required(self, chunk: Table) -> None:
        schema = self._encoder.schema
        for feature in schema.record_fields:
            if feature.required and feature.name not in self._column_of:
                raise LifebeltError(
                    f"{chunk.name} has no column {excerpt(feature.name)}, which the model "
                    f"requires. Its columns are {listing(sorted(self._seen), COLUMNS_LISTED)}."
                )
        if not self._column_of:
            raise LifebeltError(
                f"{chunk.name} has none of the model's columns, which are {listing(schema.names)}."
            )
