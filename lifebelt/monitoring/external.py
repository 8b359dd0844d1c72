"""Stands in for a model that Lifebelt cannot run, and knows only by the tables that it scored."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from lifebelt.model.decision import DecisionRule
from lifebelt.model.drift.distributions import Distributions
from lifebelt.model.errors import LifebeltError
from lifebelt.model.kinds.number import NumberFeature
from lifebelt.model.options import Options
from lifebelt.model.predictor import Predictor
from lifebelt.model.presets import encoder_for
from lifebelt.model.records.batch import Batch
from lifebelt.model.records.encoder import Encoder
from lifebelt.model.records.findings import RecordProblem
from lifebelt.model.schema import Schema
from lifebelt.model.wording import as_text, excerpt
from lifebelt.tables.records import TableEncoder
from lifebelt.tables.table import Table

DEFAULT_THRESHOLD = 0.5  # as in other libraries' `predict`


@dataclass(frozen=True)
class ExternalModel:
    """Has what evaluation and drift read from a `Predictor`, apart from the trees."""

    id: str  # the name of its column of scores, or of its reference table
    schema: Schema
    score: str | None  # the column of probabilities
    rule: DecisionRule = DecisionRule(DEFAULT_THRESHOLD)  # noqa: RUF009 (it is frozen)
    distributions: Distributions | None = None
    unused: Sequence[str] = ()  # columns, which `notes` explain
    notes: Sequence[str] = ()
    doubt: str | None = None  # about a column that DATA lacks, which keeps the status from ok

    exact_float32 = False

    @cached_property
    def encoder(self) -> Encoder:
        schema = self.schema.model_copy(update={"ignored": tuple(self.unused)})
        return encoder_for(with_score(schema, self.score))

    @cached_property
    def listed(self) -> set[str]:
        return {name for name, each in self.schema.own_inputs().items() if each.categories}

    def thresholds(self, batch: Batch, options: Options) -> float:
        return self.rule.overruled_by(options.threshold).threshold

    def odd_shares(self) -> dict[str, float]:
        return {}

    def checked_faults(
        self, table: Table, encoder: TableEncoder, batch: Batch
    ) -> list[RecordProblem]:
        """A blank score only costs its row. Any other bad one casts doubt on all, and raises."""
        faults, has_only_scores = [], self.encoder.schema.names == [self.score]
        for fault in batch.findings.problems():
            is_empty_row = fault.field is None and fault.row not in table.faults
            if fault.kind == "missing" or (is_empty_row and has_only_scores):
                fault = RecordProblem(fault.row, self.score, "missing", "is blank")
            elif fault.field and fault.field == self.score:
                raise _bad_score(table, encoder.column_of(fault) or fault.field, fault)
            faults.append(fault)
        return faults


AnyModel = Predictor | ExternalModel


def faults_of(
    model: AnyModel, table: Table, encoder: TableEncoder, batch: Batch
) -> list[RecordProblem]:
    if isinstance(model, ExternalModel):
        return model.checked_faults(table, encoder, batch)
    return list(batch.findings.problems())


def _bad_score(table: Table, column: str, fault: RecordProblem) -> LifebeltError:
    cell, message = table.columns[column].cell(fault.row), fault.message
    if fault.kind == "out_of_range" or "%" in as_text(cell):
        message = (
            f"a probability must be from 0 to 1; got {excerpt(cell)}. Divide percentages by 100, "
            "and turn log-odds or points into probabilities"
        )
    return table.error(fault.row, column, message)


def with_score(schema: Schema, score: str | None) -> Schema:
    """With the scores as a last feature, so that they are read as the table's other numbers are."""
    if score is None or score in schema.names:
        return schema
    feature = NumberFeature(name=score, minimum=0, maximum=1, required=True)
    update = {
        "features": (*schema.features, feature),
        "input_order": (*(schema.input_order or schema.names), score),
    }
    return schema.model_copy(update=update)
