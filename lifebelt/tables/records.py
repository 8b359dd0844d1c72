"""A table's rows as records: matches its columns to a model's fields, and encodes them."""

from collections.abc import Mapping

import numpy as np

from lifebelt.model.errors import LifebeltError
from lifebelt.model.records.batch import Batch
from lifebelt.model.records.columns import Column
from lifebelt.model.records.encoder import ID, IGNORED, Encoder
from lifebelt.model.records.findings import BatchFindings, Problem
from lifebelt.model.records.names import LIKELY_SLIP, nearest
from lifebelt.model.records.numbers import POINT
from lifebelt.model.reporter import Reporter
from lifebelt.model.wording import excerpt, listing
from lifebelt.tables.cells import Cells
from lifebelt.tables.decimal_mark import DecimalMark, number_fields
from lifebelt.tables.reading.prediction_log import LOG_COLUMNS, LOGGED_MODEL
from lifebelt.tables.table import COLUMNS_LISTED, Table


class TableEncoder:
    """Encodes one table, chunk after chunk."""

    def __init__(
        self, encoder: Encoder, decimal: str | None, reporter: Reporter, strict: bool = False
    ) -> None:
        """When `strict`, a feature with no column is an error and not a warning."""
        self._encoder = encoder
        self._strict = strict
        self._reporter = reporter
        self._decimal_mark = DecimalMark(decimal, reporter)
        self._numbers = number_fields(encoder)
        self._readers = {name: field.cell_reader() for name, field in encoder.fields.items()}
        self._is_first_chunk = True
        self._seen: set[str] = set()
        self._column_of: dict[str, str] = {}  # by field

    def encode(self, chunk: Table, stop_on_doubt: bool = True) -> Batch:
        """An ambiguous decimal mark raises only in the first chunk, before anything is output."""
        self._match_new_columns(chunk)
        spellings = {
            self._column_of[name]: field.spelling
            for name, field in self._numbers.items()
            if name in self._column_of
        }
        self._decimal_mark.settle(chunk, spellings, stop_on_doubt and self._is_first_chunk)
        if self._is_first_chunk:
            self._warn_of_fractions(chunk)
        self._is_first_chunk = False

        findings = BatchFindings()
        for row, fault in chunk.faults.items():
            findings.refuse_row(row, None, "unreadable", fault)
        values: dict[str, Column] = {}
        for field, name in self._column_of.items():
            values[field], faults = self._read(field, chunk.columns[name])
            for row, fault in faults.items():
                findings.refuse_row(row, field, "unreadable", fault)
        return self._encoder.encode_columns(values, len(chunk), findings, len(chunk))

    def column_of(self, problem: Problem) -> str | None:
        """The table's name for the field that a problem is about."""
        return problem.field and self._column_of.get(problem.field, problem.field)

    def _read(self, name: str, cells: Cells) -> tuple[Column, dict[int, str]]:
        """The cells as a request would give them, and by row why one cannot be read."""
        if field := self._numbers.get(name):
            return self._decimal_mark.read(cells, field)
        return self._readers[name](cells.factored())

    def _warn_of_fractions(self, chunk: Table) -> None:
        """A sheet's 10.65% becomes 0.1065 in pandas, or when it loses its format."""
        for feature in self._encoder.schema.features:
            name, seen = self._column_of.get(feature.name), feature.usual()
            if name is None or feature.spelling.unit != "%" or not seen or seen.high <= 1:
                continue
            numbers = chunk.columns[name].bare_numbers(self._decimal_mark.mark or POINT)
            if numbers is not None and 0 < np.nanmax(np.abs(numbers), initial=0) <= 1:
                self._reporter.warn(
                    f"The column {excerpt(name)} looks like fractions, but training had it in %, "
                    "so 0.25 is read as 0.25%. If it means 25%, multiply the column by 100."
                )

    def _match_new_columns(self, chunk: Table) -> None:
        unknown = []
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
        if self._is_first_chunk:
            self._check_absent_features(chunk, unknown)
        if unknown:
            self._reporter.note(f"Columns that the model does not use: {listing(unknown)}.")

    def _check_absent_features(self, chunk: Table, unknown: list[str]) -> None:
        schema = self._encoder.schema
        absent = [
            feature for feature in schema.record_fields if feature.name not in self._column_of
        ]
        for feature in absent:
            lack = f"{chunk.name} has no column {excerpt(feature.name)}"
            # A log cannot be edited, and may start with records for an earlier model.
            close = nearest(feature.name, unknown, LIKELY_SLIP)
            if close and LOGGED_MODEL not in chunk.columns:
                raise LifebeltError(
                    f"{lack}, but has {excerpt(close)}. Rename that, or add an empty column "
                    f"{excerpt(feature.name)} if it is another."
                )
            if feature.required:
                present = listing(sorted(self._seen), COLUMNS_LISTED)
                raise LifebeltError(f"{lack}, which the model requires. Its columns are {present}.")
        if not self._column_of:
            raise LifebeltError(
                f"{chunk.name} has none of the model's columns, which are {listing(schema.names)}."
            )
        derived = self._encoder.preset.derived
        names = [
            feature.name
            for feature in absent
            if self._column_of.keys().isdisjoint(derived.get(feature.name, ()))
        ]
        if names:
            message = f"{chunk.name} has no column for these features: {listing(names)}."
            if self._strict:
                strict = self._reporter.option("strict", True)
                raise LifebeltError(f"{message} Add them, or leave out {strict}.")
            self._reporter.warn(message)


def report_warnings(counts: Mapping[str, int], reporter: Reporter) -> None:
    for field, count in counts.items():
        reporter.warn(
            f"{excerpt(field)} was filled in, or unlike anything in training, in {count:,} rows."
        )
