"""All that is kept of scored records: their counts, the drift window and the prediction log."""

from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from itertools import repeat
from typing import Any, NamedTuple

from lifebelt.model.options import Options
from lifebelt.model.predictor import Predictor
from lifebelt.model.records.encoder import Batch
from lifebelt.model.schema import Floats
from lifebelt.service.monitor import Monitor
from lifebelt.service.prediction_log import LogLine, PredictionLog
from lifebelt.service.store import ModelStore
from lifebelt.service.window import Window


class Sent(NamedTuple):
    """For each record of a batch: what only the log needs."""

    request_ids: Iterable[str]
    records: Iterable[Any]
    ids: Iterable[Any] | None = None  # if not the batch's own


class Recorder:
    def __init__(self, store: ModelStore, monitor: Monitor, log: PredictionLog | None) -> None:
        self._store = store
        self._monitor = monitor
        self.log = log
        self._window = Window(store.predictor)

    @property
    def window(self) -> Window:
        """It starts afresh with each model."""
        if self._window.predictor is not self._store.predictor:
            self._window = Window(self._store.predictor)
        return self._window

    def record(
        self,
        predictor: Predictor,
        batch: Batch,
        options: Options,
        probability: Floats,
        sent: Callable[[], Sent],
    ) -> None:
        self._monitor.count_predictions(probability, batch.findings.warning_counts())
        window = self.window
        if window.predictor is predictor and predictor.file.distributions and not options.what_if:
            window.add(predictor.encoder.unfilled(batch), probability)
        if self.log:
            request_ids, records, ids = sent()
            threshold = predictor.threshold_for(options)
            columns = (
                repeat(datetime.now(UTC).isoformat(timespec="microseconds")),
                request_ids,
                repeat(predictor.id),
                ids or batch.ids or repeat(None),
                records,
                probability.tolist(),
                repeat(threshold),
                predictor.outcomes.take(probability >= threshold).tolist(),
                repeat(options.what_if),
            )
            self.log.add(map(LogLine, *columns))
