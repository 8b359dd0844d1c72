"""The one path from parsed records to recorded predictions, which every protocol calls."""

from collections.abc import Callable, Iterable, Sequence
from datetime import UTC, datetime
from itertools import repeat
from typing import Any, NamedTuple, TypeVar

from lifebelt.model.options import Options
from lifebelt.model.predictions import Predictions, predict
from lifebelt.model.predictor import Predictor
from lifebelt.model.records.batch import Batch
from lifebelt.model.records.columns import Column
from lifebelt.model.records.encoder import WrongName
from lifebelt.model.values import Floats
from lifebelt.service.gathering import Gatherer
from lifebelt.service.http.refusal import Refusal, refuse_problems
from lifebelt.service.limits import check_size, parsing_limits
from lifebelt.service.monitor import Monitor
from lifebelt.service.prediction_log import LogLine, PredictionLog
from lifebelt.service.settings import Settings
from lifebelt.service.window import Window

T = TypeVar("T")

# Writes a protocol's reply from the predictions and the number of warnings. It also returns the
# probabilities, since a large reply computes them in blocks and they should not be computed twice.
Write = Callable[[Predictions, int], tuple[T, Floats]]


class Sent(NamedTuple):
    """What the client sent, with one item per record. Only the prediction log needs it."""

    request_ids: Iterable[str]
    records: Iterable[Any]
    ids: Iterable[Any] | None = None  # None means the ids that the encoder read


class DataPlane:
    """One served model. A reload makes a new one, with an empty drift window and the same log.

    Scoring checks the size, encodes, refuses invalid records, predicts, writes the reply and
    records it. A request that is refused at any step is not recorded.
    """

    def __init__(
        self, predictor: Predictor, settings: Settings, monitor: Monitor, log: PredictionLog | None
    ) -> None:
        self.predictor = predictor
        self.settings = settings
        self.parsing_limits = parsing_limits(predictor, settings)
        self.window = Window(predictor)
        self.gatherer = Gatherer()
        self._monitor = monitor
        self._log = log

    def check_size(self, rows: int, options: Options) -> None:
        check_size(rows, self.predictor, options, self.settings)

    def score_records(
        self,
        records: Sequence[Any],
        options: Options,
        write: Write[T],
        sent: Callable[[], Sent],
        indexed: bool = True,
    ) -> T:
        """With `indexed`, an error's location includes the index of its record."""
        self.check_size(len(records), options)
        batch = self.predictor.encoder.encode_records(records)
        return self._score(batch, options, write, sent, indexed)

    def score_columns(
        self,
        columns: Sequence[tuple[str, Column]],
        rows: int,
        options: Options,
        write: Write[T],
        sent: Callable[[], Sent],
    ) -> T:
        self.check_size(rows, options)
        try:
            batch = self.predictor.encoder.encode_named_columns(columns, rows)
        except WrongName as wrong:
            raise Refusal.of(422, wrong.kind, str(wrong), ("body", wrong.name)) from None
        return self._score(batch, options, write, sent, indexed=True)

    def _score(
        self,
        batch: Batch,
        options: Options,
        write: Write[T],
        sent: Callable[[], Sent],
        indexed: bool,
    ) -> T:
        predictor = self.predictor
        refuse_problems(batch.findings.problems(), indexed)
        warnings = batch.findings.warning_counts()
        reply, probability = write(predict(predictor, batch, options), sum(warnings.values()))
        self._monitor.count_predictions(probability, warnings)
        if predictor.file.distributions and not options.what_if:
            self.window.add(predictor.encoder.unfilled(batch), probability)
        if self._log:
            self._log.add(self._log_lines(batch, options, probability, sent()))
        return reply

    def _log_lines(
        self, batch: Batch, options: Options, probability: Floats, sent: Sent
    ) -> Iterable[LogLine]:
        threshold = self.predictor.threshold_for(options)
        columns = (
            repeat(datetime.now(UTC).isoformat(timespec="microseconds")),
            sent.request_ids,
            repeat(self.predictor.id),
            sent.ids or batch.ids or repeat(None),
            sent.records,
            probability.tolist(),
            repeat(threshold),
            self.predictor.outcomes.take(probability >= threshold).tolist(),
            repeat(options.what_if),
        )
        return map(LogLine, *columns)
