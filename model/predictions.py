"""What a model answers. The JSON, its OpenAPI schema and a file's columns all follow from here."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import repeat
from typing import Annotated, Any

import numpy as np
from msgspec import UNSET, Struct, UnsetType, defstruct
from numpy.typing import NDArray

from lifebelt.model.answer_field import AnswerField, about, answer_field
from lifebelt.model.explanations.changes import Change
from lifebelt.model.explanations.paths import Path
from lifebelt.model.explanations.reason_codes import ReasonCode, reason_codes_for
from lifebelt.model.explanations.reasons import Reason, reasons_for
from lifebelt.model.odds import sigmoid, weighted_score
from lifebelt.model.options import EXPLANATIONS, Options
from lifebelt.model.predictor import Predictor
from lifebelt.model.records.batch import Batch
from lifebelt.model.records.findings import FieldWarning
from lifebelt.model.values import Floats, Value

_EXPLAINED = [kind for kind in EXPLANATIONS if kind != "none"]
_BLOCK = 1000  # records whose answers are built at a time
_BLOCK_VALUES = 50_000  # a wide model gets smaller blocks, since each value may have a warning


class Predictions:
    """The answers for a batch, as one column per field. To add a field, add a method."""

    def __init__(self, predictor: Predictor, batch: Batch, options: Options, rows: range) -> None:
        self._predictor = predictor
        self._batch = batch
        self._options = options
        self._rows = rows
        self._matrix = batch.matrix[rows.start : rows.stop]
        limits = predictor.thresholds(batch, options)
        self._threshold = limits if isinstance(limits, float) else limits[rows.start : rows.stop]
        self._shap: Floats | None = None

    @answer_field(str | int, optional=True)
    def id(self) -> list[str | int | UnsetType]:
        """The record's own id, if it had one."""
        if self._batch.ids is None:
            return [UNSET] * len(self._rows)
        ids = self._batch.ids[self._rows.start : self._rows.stop]
        return [UNSET if each is None else each for each in ids]

    @answer_field(str)
    def model(self) -> list[str]:
        """The id of the model that answered."""
        return [self._predictor.id] * len(self._rows)

    @answer_field(float, in_files=EXPLANATIONS)
    def probability(self) -> Floats:
        """The probability of the positive outcome: sigmoid(log_odds)."""
        return sigmoid(self.log_odds)

    @answer_field(str, in_files=EXPLANATIONS)
    def prediction(self) -> NDArray[np.object_]:
        """The positive outcome when probability >= threshold, else the negative one."""
        return self._predictor.outcomes.take(self.probability >= self._threshold)

    @answer_field(float)
    def threshold(self) -> list[float]:
        """The least probability that predicts the positive outcome, for this record."""
        limits = self._threshold
        return [limits] * len(self._rows) if isinstance(limits, float) else limits.tolist()

    @answer_field(float)
    def weighted_score(self) -> Floats:
        """sigmoid(log_odds + ln(beta)), which the weighted loss fits. It is not a probability.

        Beta is what a missed positive cost in training, in false alarms.
        """
        return weighted_score(self.probability, self._predictor.file.beta)

    @answer_field(float, in_files=_EXPLAINED)
    def log_odds(self) -> Floats:
        """ln(probability / (1 - probability)): the scale on which contributions add up."""
        return self._predictor.file.base_log_odds + self._totals()

    @answer_field(float, in_files=["trees"])
    def base_log_odds(self) -> list[float]:
        """The log-odds before any tree."""
        return [self._predictor.file.base_log_odds] * len(self._rows)

    @answer_field(list[FieldWarning])
    def warnings(self) -> list[list[FieldWarning]]:
        """One for each value that was filled in, or is unlike any in training."""
        return self._batch.findings.warnings(self._rows)

    @answer_field(list[float], explain="trees", spread="tree_")
    def tree_contributions(self) -> Floats:
        """One per tree, in boosting order. Added to base_log_odds, they give log_odds."""
        return self._predictor.scorer.contributions(self._matrix)

    @answer_field(float, explain="features")
    def expected_log_odds(self) -> list[float]:
        """The mean log-odds of the training rows."""
        expected = self._predictor.file.base_log_odds + self._predictor.shap.expected
        return [expected] * len(self._rows)

    @answer_field(dict[str, float], explain="features", spread="contribution_")
    def feature_contributions(self) -> list[dict[str, float]]:
        """Each feature's TreeSHAP value. Added to expected_log_odds, they give log_odds."""
        values = self._shap_values()
        names = self._predictor.schema.names
        return [dict(zip(names, row, strict=True)) for row in values.tolist()]

    @answer_field(list[Path], explain="paths")
    def paths(self) -> list[list[Path]]:
        """The record's way through each tree."""
        leaves = self._predictor.scorer.leaves(self._matrix)
        base = self._predictor.file.base_log_odds
        return [
            self._predictor.paths.of_record(codes, its_leaves, base)
            for codes, its_leaves in zip(self._matrix.tolist(), leaves.tolist(), strict=True)
        ]

    @answer_field(list[Reason], explain="reasons")
    def reasons(self) -> list[list[Reason]]:
        """Up to 4 features that pushed towards the predicted outcome, the strongest first."""
        flagged = self.probability >= self._threshold
        encoder = self._predictor.encoder
        return list(reasons_for(encoder, self._batch, self._rows, self._shap_values(), flagged))

    @answer_field(list[ReasonCode], explain="reasons", spread="reason_")
    def reason_codes(self) -> Sequence[list[ReasonCode] | UnsetType]:
        """Up to 4 codes that pushed towards the unfavourable outcome, the strongest first.

        Only a model that was given a file of reasons has them.
        """
        schema = self._predictor.schema
        if not schema.reason_codes:
            return [UNSET] * len(self._rows)
        return reason_codes_for(schema, self._shap_values())

    @answer_field(list[Change], explain="changes")
    def changes(self) -> list[list[Change]]:
        """One for each feature that can flip the prediction alone.

        They describe the model, and not cause and effect.
        """
        flagged = (self.probability >= self._threshold).tolist()
        of_record = self._predictor.changes.of_record
        return [
            of_record(self._batch, row, is_flagged, threshold, self._options)
            for row, is_flagged, threshold in zip(self._rows, flagged, self.threshold, strict=True)
        ]

    @answer_field(dict[str, Value | None], explain="values")
    def values(self) -> list[dict[str, Value | None]]:
        """Each feature's value, as it was read or filled in. Null if missing or unknown."""
        return [self._values_used(row) for row in self._rows]

    def blocks(self) -> Iterator["Predictions"]:
        """The same predictions in parts, so that a caller never holds all their answers."""
        size = min(_BLOCK, 1 + _BLOCK_VALUES // self._matrix.shape[1])
        if "paths" in self._options.explain:
            size = 1
        if len(self._rows) <= size:
            yield self
            return
        for start in range(0, len(self._rows), size):
            rows = self._rows[start : start + size]
            yield Predictions(self._predictor, self._batch, self._options, rows)

    def answers(self) -> list[Struct]:
        """One `Answer` per record."""
        if len(self._rows) == 1:
            return [self._only_answer()]
        columns: list[Iterable[Any]] = []
        explain, left_out = self._options.explain, repeat(UNSET)
        for field in FIELDS:
            if field.explain and field.explain not in explain:
                columns.append(left_out)
                continue
            column = getattr(self, field.name)
            is_flat_array = type(column) is np.ndarray and column.ndim == 1
            columns.append(column.tolist() if is_flat_array else column)
        return list(map(Answer, *columns))

    def _only_answer(self) -> Struct:
        """The same for one record, on floats. Columns of one would add a fifth to its request."""
        predictor, explain, row = self._predictor, self._options.explain, self._rows.start
        base, ids = predictor.file.base_log_odds, self._batch.ids
        log_odds = base + self._totals().item()
        probability = float(sigmoid(log_odds))
        vars(self)["probability"] = np.array([probability])  # for explanations and for drift
        limit = self._threshold if isinstance(self._threshold, float) else self._threshold.item()
        return Answer(
            UNSET if ids is None or ids[row] is None else ids[row],
            predictor.id,
            probability,
            predictor.outcomes[int(probability >= limit)],
            limit,
            weighted_score(probability, predictor.file.beta),
            log_odds,
            base,
            self._batch.findings.warnings(self._rows)[0],
            *[getattr(self, name)[0] if kind in explain else UNSET for name, kind in _ON_REQUEST],
        )

    def _totals(self) -> Floats:
        if "trees" not in self._options.explain:
            return self._predictor.scorer.totals(self._matrix)
        totals: Floats = np.add.reduce(self.tree_contributions, axis=1)
        return totals

    def _values_used(self, row: int) -> dict[str, Value | None]:
        batch, encoder = self._batch, self._predictor.encoder
        values = {}
        for feature in encoder.schema.features:
            name = feature.name
            given = batch.given[name][row] if name in batch.given else None
            # A text cannot be recovered from its code, so it is quoted, as in a reason.
            quoted = feature.evidence(given, upwards=True)
            code = float(batch.matrix[row, encoder.places[name]])
            values[name] = quoted[0] if quoted else feature.value_or_null(code)
        return values

    def _shap_values(self) -> Floats:
        if self._shap is None:
            self._shap = self._predictor.shap.values(self._matrix)
        return self._shap


def predict(predictor: Predictor, batch: Batch, options: Options) -> Predictions:
    """The one way to an answer. `batch` is from the predictor's encoder, with no refused record."""
    if options.vary:
        options = options.model_copy(update={"vary": predictor.features_named(options.vary)})
    return Predictions(predictor, batch, options, range(len(batch.matrix)))


FIELDS = [each for each in vars(Predictions).values() if isinstance(each, AnswerField)]
_ON_REQUEST = [(each.name, each.explain) for each in FIELDS if each.explain]

# One record's answer. A field that is UNSET is left out of the JSON.
Answer = defstruct(
    "Answer",
    [(each.name, Annotated[each.json_type, about(each.description)]) for each in FIELDS],
    gc=False,
    forbid_unknown_fields=True,
)
