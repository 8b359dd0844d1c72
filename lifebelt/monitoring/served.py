"""What a prediction log says was really served: by which models, and how well."""

from collections import Counter, defaultdict

import numpy as np

from lifebelt.model.metrics import Metrics
from lifebelt.model.odds import finite_log_odds
from lifebelt.model.predictor import Predictor
from lifebelt.model.records.numbers import POINT
from lifebelt.model.schema import Schema
from lifebelt.model.wording import figure, listing
from lifebelt.tables.reading.prediction_log import LOG_COLUMNS, LOGGED_MODEL
from lifebelt.tables.table import Table
from lifebelt.training.dataset import Dataset
from lifebelt.training.measuring.metrics import Scores

_MOST_MODELS_NAMED = 8


class Served(Metrics):
    """The metrics of the probabilities that were logged, each at its logged threshold."""

    models: list[str]  # their ids

    def summary(self) -> str:
        return (
            f"As served by {_models(self.models)}: log-loss {figure(self.log_loss)}, AUC "
            f"{figure(self.auc)}, precision {figure(self.precision)}, recall {figure(self.recall)}."
        )


def served_scores(table: Table, rows: Dataset) -> Scores | None:
    """The logged answers. `rows` were encoded from `table`. None unless that is a log."""
    if not table.columns.keys() >= set(LOG_COLUMNS):
        return None
    log = table.only(*LOG_COLUMNS).take(rows.rows).columns
    probability = log["logged_probability"].bare_numbers(POINT)
    threshold = log["logged_threshold"].bare_numbers(POINT)
    if probability is None or threshold is None or np.isnan(probability + threshold).any():
        return None
    flagged = probability >= threshold
    log_odds = finite_log_odds(probability)
    # The model that served may have taken the other outcome as its positive one.
    opposite = np.where(flagged, rows.schema.negative, rows.schema.positive)
    is_reversed = np.array(log["logged_prediction"].texts(), object) == opposite
    return Scores(rows, np.where(is_reversed, -log_odds, log_odds), flagged ^ is_reversed)


def measure_served(table: Table, scores: Scores) -> Served:
    ids = table.columns[LOGGED_MODEL].take(scores.data.rows)
    models = dict.fromkeys(filter(None, ids.texts()))
    return Served(**dict(scores.metrics()), models=list(models))


def other_model_warning(served: Served, predictor: Predictor) -> str:
    return (
        f"These records were served by {_models(served.models)}, but are scored again here by "
        f"model {predictor.id}. Only the figures marked as served, and any by "
        f"{LOGGED_MODEL}, are of what callers got."
    )


class LoggedModels:
    """Counts each model's records in a log, and notes which fields they gave."""

    def __init__(self) -> None:
        self._records: Counter[str] = Counter()
        self._fields: dict[str, set[str]] = defaultdict(set)

    def add(self, chunk: Table) -> None:
        if LOGGED_MODEL not in chunk.columns:
            return
        models = chunk.columns[LOGGED_MODEL].factored()
        ids = list(map(str, models.distinct))
        self._records.update(dict(zip(ids, models.counts(), strict=True)))
        for name in chunk.columns.keys() - set(LOG_COLUMNS):
            if not all(name in self._fields[model] for model in ids):
                is_given = np.array([c is not None for c in chunk.columns[name].values()], bool)
                for place in np.unique(np.asarray(models.places)[is_given]).tolist():
                    self._fields[ids[place]].add(name)

    def notes(self, schema: Schema) -> list[str]:
        """Nothing for the log of one model."""
        if len(self._records) < 2:
            return []
        named = self._records.most_common(_MOST_MODELS_NAMED)
        counts = ", ".join(f"{rows:,} of {listing([model])}" for model, rows in named)
        more = " and others" if len(named) < len(self._records) else ""
        notes = [f"The log holds the records of {len(self._records):,} models: {counts}{more}."]
        somewhere = set().union(*self._fields.values())
        everywhere = somewhere.intersection(*(self._fields[model] for model in self._records))
        for model, _ in named:
            fields = self._fields[model]
            if lacking := [name for name in schema.names if name in somewhere - fields]:
                instead = sorted(fields - everywhere - set(schema.names))
                notes.append(
                    f"No record of model {listing([model])} gives {listing(lacking)}, which may "
                    "have been renamed."
                    + (f" Its records give {listing(instead)} instead." if instead else "")
                )
        return notes


def _models(ids: list[str]) -> str:
    return f"model{'s' * (len(ids) > 1)} {listing(ids, _MOST_MODELS_NAMED)}"
