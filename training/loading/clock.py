"""Finds and reads each row's time, for a window, for periods, or for a join."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from lifebelt.model.errors import LifebeltError
from lifebelt.model.kinds.feature import Spelling
from lifebelt.model.records.dates import may_lack_year, read_date
from lifebelt.model.records.missing import MissingWords, is_missing
from lifebelt.model.records.names import NameIndex
from lifebelt.model.reporter import Reporter
from lifebelt.model.schema import Schema
from lifebelt.model.values import Floats
from lifebelt.model.wording import as_text, excerpt
from lifebelt.tables.dates import read_dates
from lifebelt.tables.dialect import DayOrders, Dialect, may_have_year_first, unsettled
from lifebelt.tables.lookahead import held_until
from lifebelt.tables.periods import ALWAYS, Timing, Window
from lifebelt.tables.reading import DataSource
from lifebelt.tables.reading.prediction_log import LOGGED_TIME
from lifebelt.tables.table import Table


def narrowed(source: DataSource, timing: Timing) -> DataSource:
    """Lets a log skip its files outside the window, if the time is the log's own."""
    return replace(source, window=timing.window if timing.column in (None, LOGGED_TIME) else ALWAYS)


def find_time_column(table: Table, timing: Timing, schema: Schema | None) -> str | None:
    """The one that the user named, else a log's own, else the model's."""
    if timing.column is not None:
        return table.find_column(timing.column)
    own = schema and (schema.time.name if schema.time else schema.time_column)
    return table.column_names.find(LOGGED_TIME) or table.column_names.find(own or "")


class Clock:
    """Reads one column of times, chunk after chunk, and counts the rows that have none."""

    def __init__(
        self, column: str, schema: Schema | None, dialect: Dialect, reporter: Reporter
    ) -> None:
        """If the column is one of the schema's, it is read as training read it."""
        self.column = column
        fields = {each.name: each.spelling for each in schema.record_fields} if schema else {}
        known = NameIndex.of(fields).find(column)
        self._spelling = fields[known] if known else Spelling()
        self._orders = DayOrders(dialect.given_order, self._spelling)
        self._reporter = reporter
        self._missing = MissingWords(schema.missing if schema else ())
        self._has_any = False
        self._stray: LifebeltError | None = None
        self._untimed, self._first_untimed = 0, ""

    @classmethod
    def of(
        cls,
        table: Table,
        timing: Timing,
        schema: Schema | None,
        dialect: Dialect,
        reporter: Reporter,
    ) -> "Clock":
        if column := find_time_column(table, timing, schema):
            return cls(column, schema, dialect, reporter)
        raise LifebeltError(
            f"{table.name} is no prediction log, so its rows need a time. "
            f"Name its column of dates with {reporter.option('time')}."
        )

    def read(self, table: Table) -> Floats:
        self._look_at(table)
        return self._times(table)

    def read_chunks(self, chunks: Iterable[Table]) -> Iterator[tuple[Table, Floats]]:
        """Yields each chunk with its times, which are NaN where a row has none.

        Chunks with dates such as 01/02/2024 are held back until a date settles their order.
        """
        for chunk in held_until(self._look_at, chunks):
            yield chunk, self._times(chunk)

    def _look_at(self, chunk: Table) -> bool:
        """True if no later date can change the order in which those so far are read."""
        self._orders = self._orders.after(chunk.columns[self.column])
        if conflict := self._orders.conflict(self._reporter):
            raise self._error(chunk, conflict[1])
        return bool(self._orders.proven or not self._orders.doubt) and not self._orders.short_dates

    def check(self, name: str, window: Window, rows_in_window: int) -> None:
        """Once all of the table `name` has been read."""
        column = excerpt(self.column)
        if self._untimed and not self._has_any:
            raise LifebeltError(
                f"{name} has no date in {column}: {self._first_untimed}. "
                f"Name a column of dates with {self._reporter.option('time')}."
            )
        if self._stray and window.has_limit:
            raise self._stray
        if not rows_in_window and window.has_limit:
            raise LifebeltError(f"{name} has no row {window.in_words()}, by its {column}.")
        if self._untimed:
            effect = "are left out" if window.has_limit else "cannot be placed in time"
            self._reporter.warn(
                f"{self._untimed:,} rows have no date in {column}, so they {effect}: "
                f"{self._first_untimed}."
            )

    def _times(self, chunk: Table) -> Floats:
        if date := self._orders.year_first:
            raise self._error(chunk, may_have_year_first(date, self._reporter))
        order = self._orders.proven or self._spelling.day_order
        if self._orders.doubt and not order:
            raise self._error(chunk, unsettled(self._orders.doubt, self._reporter))
        column = chunk.columns[self.column].factored()
        first_year = self._spelling.first_year
        readings = read_dates(column.distinct, first_year)[order]
        for place in np.flatnonzero(np.isnan(readings)).tolist():
            cell = column.distinct[place]
            readings[place] = seconds = read_date(as_text(cell), order, first_year)
            if seconds is not None and not first_year and may_lack_year(as_text(cell)):
                raise self._error(chunk, f"{excerpt(cell)} must have its year in full")
            if seconds is None and not (self._stray or is_missing(cell) or cell in self._missing):
                fault = f"{excerpt(cell)} is no date, so it may be in the window or not"
                advice = "Correct it, or blank it to leave the row out"
                self._stray = chunk.error(column.first_row(cell), self.column, f"{fault}. {advice}")
        times: Floats = readings[column.places]
        untimed = np.flatnonzero(np.isnan(times))
        if len(untimed) and not self._untimed:
            row = int(untimed[0])
            self._first_untimed = f"{chunk.place(row, None)} has {excerpt(column[row])}"
        self._untimed += len(untimed)
        self._has_any |= len(untimed) < len(times)
        return times

    def _error(self, chunk: Table, message: str) -> LifebeltError:
        return LifebeltError(f"{chunk.name}, column {excerpt(self.column)}: {message}.")
