"""Runs a table through a model: each row comes out with its answer or its error."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from lifebelt.model.options import Options
from lifebelt.model.predictions import predict
from lifebelt.model.predictor import Predictor
from lifebelt.model.records.batch import Batch
from lifebelt.model.records.encoder import Encoder
from lifebelt.model.reporter import Reporter
from lifebelt.model.wording import excerpt
from lifebelt.tables.records import TableEncoder, report_warnings
from lifebelt.tables.results import Results, result_fields
from lifebelt.tables.table import Table

# The most records x trees to score at once with these explanations, which take much memory.
_TREES_AT_A_TIME = {"trees": 250_000, "paths": 20_000}


class Backend(Protocol):
    """Scores the valid rows: either a model in this process, or a running service."""

    id: str  # the model's
    encoder: Encoder
    trees: int

    def predict(
        self, batch: Batch, rows: NDArray[np.intp], options: Options, fields: Sequence[str]
    ) -> list[Any]:
        """A column for each of the answer's `fields`."""


class LocalBackend:
    def __init__(self, predictor: Predictor) -> None:
        self._predictor = predictor
        self.id = predictor.id
        self.encoder = predictor.encoder
        self.trees = predictor.scorer.trees

    def predict(
        self, batch: Batch, rows: NDArray[np.intp], options: Options, fields: Sequence[str]
    ) -> list[Any]:
        valid = batch if len(rows) == len(batch.matrix) else batch.take(rows)
        predictions = predict(self._predictor, valid, options)
        return [getattr(predictions, name) for name in fields]


class TableScorer:
    """Scores one table chunk by chunk, and counts its rows, failures and warnings."""

    def __init__(
        self,
        backend: Backend,
        options: Options,
        decimal: str | None,
        reporter: Reporter,
        strict: bool = False,
    ) -> None:
        self.backend = backend
        self._options = options
        self._reporter = reporter
        self._encoder = TableEncoder(backend.encoder, decimal, reporter, strict)
        self._warnings: Counter[str] = Counter()
        self.rows = 0
        self.failed = 0
        self.first_error = ""

    def score(self, chunk: Table, stop_on_doubt: bool = True) -> Iterator[tuple[slice, Results]]:
        """Yields the results in parts, each with the slice of `chunk` that it covers."""
        encoded = self._encoder.encode(chunk, stop_on_doubt)
        errors = self._errors(chunk, encoded)
        valid = np.ones(len(chunk), bool)
        valid[list(errors)] = False
        self._warnings.update(encoded.findings.warning_counts())
        self.rows += len(chunk)
        self.failed += len(errors)
        self.first_error = self.first_error or next(iter(errors.values()), "")

        fields = result_fields(self._options)
        names = [field.name for field in fields]
        for part in self._parts(len(chunk)):
            rows = part.start + np.flatnonzero(valid[part])
            refused = part.start + np.flatnonzero(~valid[part])
            columns = self.backend.predict(encoded, rows, self._options, names)
            results = Results(
                answers=dict(zip(fields, columns, strict=True)),
                valid=valid[part],
                errors=[errors[row] for row in refused.tolist()],
                features=self.backend.encoder.schema.names,
                trees=self.backend.trees,
            )
            yield part, results

    def report_warnings(self) -> None:
        report_warnings(self._warnings, self._reporter)

    def _errors(self, chunk: Table, encoded: Batch) -> dict[int, str]:
        errors: dict[int, str] = {}
        for problem in encoded.findings.problems():
            column = self._encoder.column_of(problem)
            if problem.row in errors:
                errors[problem.row] += f". Also {excerpt(column)}: {problem.message}"
            else:
                errors[problem.row] = f"{chunk.place(problem.row, column)}: {problem.message}"
        return errors

    def _parts(self, rows: int) -> list[slice]:
        """Slices to score in turn. There is always one, so an empty table gets its columns."""
        size = rows
        for kind, most in _TREES_AT_A_TIME.items():
            if kind in self._options.explain:
                size = min(size, most // self.backend.trees)
        size = max(1, size)
        return [slice(start, start + size) for start in range(0, max(1, rows), size)]
