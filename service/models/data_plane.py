"""The one path from parsed records to recorded predictions, which every protocol calls."""

from collections.abc import Callable, Iterable, Sequence
from datetime import UTC, datetime
from itertools import repeat
from typing import Any, NamedTuple, TypeVar

from lifebelt.model.options import EXPLANATIONS, Options
from lifebelt.model.predictions import Predictions, predict
from lifebelt.model.predictor import Predictor
from lifebelt.model.records.batch import Batch
from lifebelt.model.records.columns import Column
from lifebelt.model.records.encoder import WrongName
from lifebelt.model.settings import settings_of
from lifebelt.model.values import Floats
from lifebelt.service.http.replies import Refusal, refuse_problems
from lifebelt.service.limits import Share
from lifebelt.service.models.batching import DynamicBatcher
from lifebelt.service.settings import Settings
from lifebelt.service.telemetry.drift_window import DriftWindow
from lifebelt.service.telemetry.metrics import Metrics
from lifebelt.service.telemetry.prediction_log import LogLine, PredictionLog

T = TypeVar("T")
Columns = Sequence[tuple[str, Column]]
AsSent = Callable[[], "Sent"]

# Writes a protocol's reply from the predictions and the number of warnings. It also returns the
# probabilities, since a large reply computes them in blocks and they should not be computed twice.
Write = Callable[[Predictions, int], tuple[T, Floats]]


class Sent(NamedTuple):
    """What the client sent, with one item per record. Only the prediction log needs it."""

    request_ids: Iterable[str]
    retries: Iterable[bool]
    records: Iterable[Any]
    ids: Iterable[Any] | None = None  # None means the ids that the encoder read


class Worker(NamedTuple):
    """What the models of one process share."""

    settings: Settings
    metrics: Metrics
    log: PredictionLog | None


class DataPlane:
    """One served model. A reload makes a new one, with an empty drift window and the same log.

    `encode_*` checks the size and encodes. `score` refuses invalid records, predicts, writes the
    reply and records it. A request that is refused at any step is not recorded.
    """

    def __init__(self, predictor: Predictor, label: str, worker: Worker) -> None:
        """`label` is the model's name in a folder of models, and empty for a lone file."""
        settings, metrics, log = worker
        self.predictor = predictor
        self.label = label
        self.name = label or predictor.file.name
        self.documents: dict[str, bytes] = {}  # those that routes have written about this model
        self.settings = settings
        # A body with more records or values than these is refused before it is parsed. They are
        # generous, so that a request just over the limit gets the exact message of `check_size`.
        records = 2 * settings.max_records + 100
        self.parsing_limits = records, records * len(predictor.encoder.roles.meanings)
        self._max_records = {
            kind: getattr(settings, f"max_records_{kind}", settings.max_records)
            for kind in EXPLANATIONS
        }
        self.window = DriftWindow(predictor)
        self.batcher = DynamicBatcher()
        self.share = Share()
        self._metrics = metrics
        self._log = log
        self._training = settings_of(predictor.id, predictor.file)
        metrics.start_at_zero(label)

    def encode_records(self, records: Sequence[Any], options: Options) -> Batch:
        self.check_size(len(records), options)
        return self.predictor.encoder.encode_records(records)

    def encode_columns(self, columns: Columns, rows: int, options: Options) -> Batch:
        self.check_size(rows, options)
        try:
            return self.predictor.encoder.encode_named_columns(columns, rows)
        except WrongName as wrong:
            raise Refusal.of(422, wrong.kind, str(wrong), ("body", wrong.name)) from None

    def score(
        self, batch: Batch, options: Options, write: Write[T], sent: AsSent, indexed: bool = True
    ) -> T:
        """With `indexed`, an error's location includes the index of its record."""
        predictor = self.predictor
        refuse_problems(batch.findings.problems(), indexed)
        warnings = batch.findings.warning_counts()
        reply, probability = write(predict(predictor, batch, options), sum(warnings.values()))
        self._metrics.count_predictions(self.label, probability, warnings)
        if predictor.file.distributions and not options.what_if:
            self.window.add(batch, probability)
        if self._log:
            self._log.add(
                self.label, self._log_lines(batch, options, probability, sent()), self._training
            )
        return reply

    def check_size(self, records: int, options: Options) -> None:
        predictor, settings = self.predictor, self.settings
        limit, reason = settings.max_records, ""
        for kind in options.explain:
            if self._max_records[kind] < limit:
                limit, reason = self._max_records[kind], f" with explain={kind}"
        if records > limit:
            message = f"{records:,} records are too many; send at most {limit:,} at a time{reason}"
            raise Refusal.of(413, "too_many_records", message)

        trees, limit = predictor.scorer.trees, settings.max_contributions
        if records * trees > limit and options.explain & {"trees", "paths"}:
            message = (
                f"{records:,} records of {trees:,} trees exceed {limit:,} tree contributions; send "
                f"at most {limit // trees:,} records at a time, or ask for none with explain=none"
            )
            raise Refusal.of(413, "too_many_contributions", message)

        features = len(predictor.schema.features)
        # explain=changes scores the record again for each feature that it varies.
        varied = (len(options.vary) or features) if "changes" in options.explain else 1
        limit = max(1, settings.max_values // (features * varied))
        if records > limit:
            message = (
                f"{records:,} records of {features:,} features are too many; "
                f"send at most {limit:,} at a time"
            )
            if varied > 1:
                message += ", or name fewer features with vary"
            raise Refusal.of(413, "too_many_values", message)

    def _log_lines(
        self, batch: Batch, options: Options, probability: Floats, sent: Sent
    ) -> Iterable[LogLine]:
        threshold = self.predictor.thresholds(batch, options)
        columns = (
            repeat(datetime.now(UTC).isoformat(timespec="microseconds")),
            sent.request_ids,
            repeat(self.predictor.id),
            sent.ids or batch.ids or repeat(None),
            sent.records,
            probability.tolist(),
            repeat(threshold) if isinstance(threshold, float) else threshold.tolist(),
            self.predictor.outcomes.take(probability >= threshold).tolist(),
            repeat(options.what_if),
            sent.retries,
        )
        return map(LogLine, *columns)
