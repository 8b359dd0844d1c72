"""Streams a table, and compares it with the rows that a model was trained on."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from lifebelt.model.atomic import check_distinct, write_atomically
from lifebelt.model.drift.result import FEWEST_ROWS, Drift, judge
from lifebelt.model.drift.tally import Observed, Tally
from lifebelt.model.errors import LifebeltError
from lifebelt.model.options import Options
from lifebelt.model.predictions import predict
from lifebelt.model.predictor import Predictor
from lifebelt.model.records.batch import Batch
from lifebelt.model.reporter import Reporter
from lifebelt.model.values import Floats
from lifebelt.model.wording import figure, listing, percent
from lifebelt.monitoring.served import LoggedModels
from lifebelt.tables.periods import Every, Timing, check_period_count, period_name, rows_by_period
from lifebelt.tables.reading import DataSource
from lifebelt.tables.reading.prediction_log import without_what_ifs
from lifebelt.tables.records import TableEncoder
from lifebelt.tables.table import Table
from lifebelt.training.loading.clock import Clock, narrowed


@dataclass(frozen=True)
class DriftOverTime:
    whole: Drift
    every: Every | None
    periods: dict[float, Drift]  # by start, oldest first

    def as_dict(self) -> dict[str, Any]:
        periods = [
            {"start": period_name(start), **each.model_dump(mode="json")}
            for start, each in self.periods.items()
        ]
        return self.whole.model_dump(mode="json") | ({"periods": periods} if self.every else {})

    def table(self) -> Iterator[tuple[str, ...]]:
        """For each period: its start, rows, flag rate, estimated AUC, and what moved."""
        for start, each in self.periods.items():
            pairs = [" with ".join(pair) for pair in each.drifted_pairs]
            moves = {"drifted": each.drifted + pairs, "shifted": each.shifted}
            moved = "; ".join(f"{listing(names, 3)} {how}" for how, names in moves.items() if names)
            yield (
                period_name(start),
                f"{each.rows:,}",
                percent(each.flag_rate or 0),
                figure(each.estimated.auc),
                moved or ("nothing" if each.rows >= FEWEST_ROWS else "too few rows"),
            )

    def latest(self) -> tuple[str, Drift] | None:
        """The last period that has enough rows to judge, with a sentence on it."""
        for start, each in reversed(self.periods.items()):
            if each.rows >= FEWEST_ROWS:
                name = f"the {self.every} of {period_name(start)}"
                return f"The last period with enough rows is {name}. {each.summary}", each
        return None

    def alarm(self) -> str | None:
        """Why `strict` fails, if it does."""
        judged = self.latest() if self.every else (self.whole.summary, self.whole)
        return judged[0] if judged and judged[1].is_alarming else None


def measure_drift(
    predictor: Predictor,
    source: DataSource,
    timing: Timing,
    report: Path | None,
    reporter: Reporter,
) -> DriftOverTime:
    check_distinct({"report": report}, {"DATA": source.data, "the model file": predictor.path})
    whole, models, every = Tally(predictor), LoggedModels(), timing.every
    tallies: dict[float, Tally] = defaultdict(lambda: Tally(predictor))
    chunks = _chunks_in_window(predictor, source, timing, reporter)
    for chunk, batch, times in _valid_rows(predictor, chunks, source.decimal, reporter):
        models.add(chunk)
        probability = predict(predictor, batch, Options(explain="none")).probability
        whole.add(Observed.of(predictor, batch, probability))
        if every:
            for start, rows in rows_by_period(times, every):
                tallies[start].add(Observed.of(predictor, batch.take(rows), probability[rows]))
                check_period_count(len(tallies), every)

    drift = judge(whole)
    drift = drift.model_copy(update={"notes": [*models.notes(predictor.schema), *drift.notes]})
    result = DriftOverTime(drift, every, {at: judge(tallies[at]) for at in sorted(tallies)})
    if every and not result.latest():
        reporter.warn(
            f"No {every} has the {FEWEST_ROWS} rows that it takes to tell drift from chance, so "
            f"none is judged. Choose longer periods, or leave out {reporter.option('every')}."
        )
    if report:
        from lifebelt.monitoring.report.drift_page import render_drift  # matplotlib is slow to load

        with write_atomically(report) as stream:
            stream.write(render_drift(predictor, whole, result, reporter.warnings).encode())
    return result


def _chunks_in_window(
    predictor: Predictor, source: DataSource, timing: Timing, reporter: Reporter
) -> Iterator[tuple[Table, Floats]]:
    """Each chunk with its times, which are NaN if none are needed."""
    window, expected = timing.window, predictor.encoder.roles.meanings
    chunks = map(without_what_ifs, narrowed(source, timing).chunks(expected, reporter))
    first = next(chunks)
    if not timing.needs_times:
        if timing.column is not None:
            first.find_column(timing.column)  # a wrong name is refused even so
        yield from ((chunk, np.full(len(chunk), np.nan)) for chunk in chain([first], chunks))
        return
    clock, rows = Clock.of(first, timing, predictor.schema, reporter), 0
    for chunk, times in clock.read_chunks(chain([first], chunks)):
        is_wanted = window.holds(times)
        rows += int(is_wanted.sum())
        if is_wanted.any():
            yield chunk.where(is_wanted), times[is_wanted]
    clock.check(first.name, window, rows, reporter)


def _valid_rows(
    predictor: Predictor,
    chunks: Iterator[tuple[Table, Floats]],
    decimal: str | None,
    reporter: Reporter,
) -> Iterator[tuple[Table, Batch, Floats]]:
    """Each chunk, with the codes and the times of those of its rows that can be scored."""
    encoder = TableEncoder(predictor.encoder, decimal, reporter)
    valid = refused = 0
    first_error = None
    for chunk, times in chunks:
        batch = encoder.encode(chunk.widened(predictor.exact_float32))
        is_valid = np.ones(len(chunk), bool)
        for problem in batch.findings.problems():
            is_valid[problem.row] = False
            first_error = first_error or chunk.error(
                problem.row, encoder.column_of(problem), problem.message
            )
        rows = np.flatnonzero(is_valid)
        valid, refused = valid + len(rows), refused + len(chunk) - len(rows)
        yield chunk, batch.take(rows), times[rows]
    if refused:
        message = (
            f"{refused:,} rows would be refused, and are not counted. The first is {first_error}"
        )
        if not valid:
            raise LifebeltError(message)
        reporter.warn(message)
