"""Runs a table through a model: each row comes out with its answer or its error."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from lifebelt.cores import in_threads
from lifebelt.model.explanations.paths import path_bytes
from lifebelt.model.options import Options
from lifebelt.model.outcomes import outcome_values
from lifebelt.model.predictions import predict
from lifebelt.model.predictor import Predictor
from lifebelt.model.records.batch import Batch
from lifebelt.model.records.encoder import Encoder
from lifebelt.model.reporter import Reporter
from lifebelt.model.wording import excerpt
from lifebelt.tables.dialect import Dialect
from lifebelt.tables.misfit import FitCheck
from lifebelt.tables.records import TableEncoder, WarningCounts
from lifebelt.tables.results import Answers, RowResults, result_fields, with_free_names
from lifebelt.tables.table import Table

if TYPE_CHECKING:
    from pandas import DataFrame

# Explanations for each tree take much memory, so rows are scored in parts of at most this output.
_CONTRIBUTIONS_AT_A_TIME = 250_000
_PATH_BYTES_AT_A_TIME = 10_000_000
# These are scored in the main thread: they hold the GIL for long, or come in many parts.
_SLOW_OR_LARGE = {"changes", "paths", "trees"}

RowNumbers = NDArray[np.intp]
_Part = tuple[Table, RowResults]


@dataclass(frozen=True)
class Backend:
    """Scores the valid rows: either a model in this process, or a running service."""

    id: str  # the model's
    encoder: Encoder
    trees: int
    exact_float32: bool
    odd_shares: Mapping[str, float]
    answer: Callable[[Table, Batch, RowNumbers, Options], Answers]
    is_remote: bool = False


def local_backend(predictor: Predictor) -> Backend:
    def answer(chunk: Table, batch: Batch, rows: RowNumbers, options: Options) -> Answers:
        valid = batch if len(rows) == len(batch.matrix) else batch.take(rows)
        predictions = predict(predictor, valid, options)
        return {
            field: getattr(predictions, field.name)
            for field in result_fields(predictor.schema, options)
        }

    trees, shares = predictor.scorer.trees, predictor.odd_shares()
    return Backend(predictor.id, predictor.encoder, trees, predictor.exact_float32, shares, answer)


class TableScorer:
    """Scores one table chunk by chunk, and counts its rows, failures and warnings."""

    def __init__(
        self, backend: Backend, options: Options, dialect: Dialect, reporter: Reporter
    ) -> None:
        self.backend = backend
        self._options = options
        self._reporter = reporter
        self._encoder = TableEncoder(backend.encoder, dialect, reporter)
        self._fit = FitCheck(backend.encoder, backend.odd_shares, reporter)
        self.rows = 0
        self.failed = 0
        self.first_error = ""

    def score_chunks(self, chunks: Iterable[Table]) -> Iterator[_Part]:
        """This thread reads and counts, in order, while other threads encode and score."""
        settled = self._encoder.settled(self._fit.checked(chunks), lambda chunk: chunk)
        if self.backend.is_remote or self._options.explain & _SLOW_OR_LARGE:
            for chunk in settled:
                yield from self._counted(self._score(chunk, self._encoder))
            return

        def score(job: tuple[Table, TableEncoder]) -> tuple[list[_Part], WarningCounts]:
            chunk, encoder = job
            return list(self._score(chunk, encoder)), encoder.warnings

        jobs = ((chunk, self._encoder.snapshot()) for chunk in settled)
        for parts, warnings in in_threads(score, jobs):
            self._encoder.warnings += warnings
            yield from self._counted(parts)

    def _counted(self, parts: Iterable[_Part]) -> Iterator[_Part]:
        for rows, results in parts:
            self.rows += len(rows)
            self.failed += len(results.errors)
            self.first_error = self.first_error or next(iter(results.errors), "")
            yield rows, results

    def _score(self, chunk: Table, encoder: TableEncoder) -> Iterator[_Part]:
        """Yields the chunk in parts, each with its results."""
        chunk = chunk.widened(self.backend.exact_float32)
        encoded = encoder.encode(chunk)
        errors = _errors(chunk, encoded, encoder)
        valid = np.ones(len(chunk), bool)
        valid[list(errors)] = False

        for part in self._parts(len(chunk)):
            rows = part.start + np.flatnonzero(valid[part])
            refused = part.start + np.flatnonzero(~valid[part])
            results = RowResults(
                answers=self.backend.answer(chunk, encoded, rows, self._options),
                valid=valid[part],
                errors=[errors[row] for row in refused.tolist()],
                features=self.backend.encoder.schema.names,
                trees=self.backend.trees,
            )
            yield chunk[part], results

    def score_frame(self, frame: "DataFrame") -> "DataFrame":
        """The results for a DataFrame, as a DataFrame with the same index."""
        import pandas  # here, since a file needs none

        from lifebelt.tables.reading.frames import read_frame

        # A number with a doubtful decimal mark fails only its own row, not the whole frame,
        # which may be one partition of a larger job.
        table = read_frame(frame)
        self._fit.check(table)
        self._encoder.look_at(table)
        parts = self._counted(self._score(table, self._encoder))
        added = pa.concat_tables([pa.table(results.flat()) for _, results in parts])
        self.report_warnings()
        schema = self.backend.encoder.schema
        sides = pc.equal(added["prediction"], schema.positive).cast(pa.int8()).fill_null(-1)
        scored: DataFrame = added.to_pandas()
        # A nullable type, so that it does not depend on whether a row is bad.
        outcomes = pandas.array(outcome_values(schema))
        scored["outcome"] = outcomes.take(sides.to_numpy(), allow_fill=True)
        scored.columns = list(with_free_names(dict.fromkeys(scored.columns), table.columns))
        return scored.set_axis(frame.index)

    def report_warnings(self) -> None:
        self._fit.report_warnings(self._encoder.warnings, self.rows)

    def _parts(self, rows: int) -> list[slice]:
        """Slices to score in turn. There is always one, so an empty table gets its columns."""
        size, trees = rows, self.backend.trees
        if "paths" in self._options.explain:
            size = _PATH_BYTES_AT_A_TIME // (trees * path_bytes(self.backend.encoder.schema))
        elif "trees" in self._options.explain:
            size = _CONTRIBUTIONS_AT_A_TIME // trees
        size = max(1, size)
        return [slice(start, start + size) for start in range(0, max(1, rows), size)]


def _errors(chunk: Table, encoded: Batch, encoder: TableEncoder) -> dict[int, str]:
    errors: dict[int, str] = {}
    for problem in encoded.findings.problems():
        column = encoder.column_of(problem)
        if problem.row in errors:
            errors[problem.row] += f". Also {excerpt(column)}: {problem.message}"
        else:
            errors[problem.row] = f"{chunk.place(problem.row, column)}: {problem.message}"
    return errors
