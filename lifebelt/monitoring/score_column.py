"""A column of scores that any model wrote, and the outcome whose probability they are."""

from dataclasses import dataclass

import numpy as np

from lifebelt.model.errors import LifebeltError, OptionError
from lifebelt.model.records.fields import category_key
from lifebelt.model.records.missing import is_missing
from lifebelt.model.reporter import Reporter
from lifebelt.model.schema import Schema
from lifebelt.model.wording import as_text, excerpt
from lifebelt.monitoring.external import ExternalModel, with_score
from lifebelt.tables.cells import is_blank
from lifebelt.tables.table import Table
from lifebelt.training.columns.labels import CONVENTIONS, choose_outcomes
from lifebelt.training.dataset import Dataset


@dataclass(frozen=True)
class ScoreColumn:
    probability: str
    target: str
    positive: str | None = None

    def model_for(self, table: Table, reporter: Reporter) -> ExternalModel:
        score, target = table.find_column(self.probability), table.find_column(self.target)
        if score == target:
            raise OptionError("probability", "names the target; give the column of scores")
        if all(map(is_missing, table.columns[score].values())):
            raise LifebeltError(f"{table.name}: no row has a score in {excerpt(score)}.")
        outcomes = self._beside_only_outcome(table, target)
        positive, negative = outcomes or choose_outcomes(table, target, self.positive, reporter)
        unused = tuple(name for name in table.columns if name not in (score, target))
        schema = Schema(
            kind="table",
            target=target,
            positive=positive,
            negative=negative,
            features=(),
            ignored=unused,
        )
        return ExternalModel(score, with_score(schema, score), score, unused=unused)

    def _beside_only_outcome(self, table: Table, target: str) -> tuple[str, str] | None:
        """A quiet week may hold one outcome. That makes the status unknown, and is no error."""
        cells = table.columns[target].factored().distinct
        found = {category_key(cell): as_text(cell) for cell in cells if not is_blank(cell)}
        if len(found) > 1:
            return None
        if self.positive is not None:
            found.pop(category_key(self.positive), None)
            return self.positive, next(iter(found.values()), f"not {self.positive}")
        if found.keys() <= CONVENTIONS.keys():
            return "1", "0"
        rule = f"is needed, since {excerpt(target)} has only the value {excerpt(*found.values())}"
        raise OptionError("positive", rule)

    def check_guess(self, rows: Dataset, reporter: Reporter) -> None:
        """Stops if the scores contradict a positive outcome that was only guessed."""
        schema, scores, is_positive = rows.schema, rows.matrix[:, 0], rows.labels == 1
        is_known = self.positive is not None or category_key(schema.positive) in CONVENTIONS
        if is_known or len(np.unique(is_positive)) < 2:
            return
        if scores[is_positive].mean() < scores[~is_positive].mean():
            raise LifebeltError(
                f"{excerpt(self.probability)} is lower for {excerpt(schema.positive)} than for "
                f"{excerpt(schema.negative)}. Name the outcome whose probability it is with "
                f"{reporter.option('positive')}."
            )
