"""`Model.importance` and `Model.effect`: from the model file, or from a table."""

import pandas as pd

from lifebelt.model.errors import LifebeltError
from lifebelt.model.file import Learnt
from lifebelt.model.predictor import Predictor
from lifebelt.model.reporter import Reporter
from lifebelt.model.wording import excerpt
from lifebelt.monitoring.own_weights import own_weight_column
from lifebelt.tables.dialect import Dialect
from lifebelt.tables.misfit import FitCheck
from lifebelt.tables.reading import DataSource
from lifebelt.tables.reading.prediction_log import without_what_ifs
from lifebelt.training.loading.prepare import Roles, prepare
from lifebelt.training.measuring.effects import Background, effect, importance


def importance_frame(
    model: Predictor, source: DataSource | None, reporter: Reporter
) -> pd.DataFrame:
    sizes = importance(model, _read(model, source, reporter)) if source else _stored(model).ranked()
    return pd.DataFrame({"feature": list(sizes), "importance": list(sizes.values())})


def effect_frame(
    model: Predictor, wanted: str, source: DataSource | None, reporter: Reporter
) -> pd.DataFrame:
    [name] = model.features_named([wanted], "feature")
    if source:
        found = effect(model, model.schema.feature(name), _read(model, source, reporter))
    else:
        found = _stored(model).effects[name]
    if not found.values:
        raise LifebeltError(f"The rows hold no value of {excerpt(name)}. Pass a table that does.")
    return pd.DataFrame({"value": found.values, "probability": found.probabilities})


def _stored(model: Predictor) -> Learnt:
    if model.file.learnt is None:
        again = "Import" if model.file.provenance.imported else "Train"
        raise LifebeltError(
            f"The file of model {model.id} is from before Lifebelt kept importances and effects. "
            f"{again} it again, or pass a table as `data`."
        )
    return model.file.learnt


def _read(model: Predictor, source: DataSource, reporter: Reporter) -> Background:
    table = without_what_ifs(source.read(model.encoder.roles.meanings, reporter))
    if not len(table):
        raise LifebeltError(f"{table.name} has no rows of data.")
    table = table.widened(model.exact_float32)
    FitCheck(model.encoder, model.odd_shares(), reporter).check(table)
    roles = Roles(weight=own_weight_column(table, model.schema))
    encoded = prepare(table, model.schema, roles, Dialect.of(source.reading), reporter)
    return Background(encoded.data.matrix, encoded.data.weights, encoded.record_times)
