"""`from_lightgbm` and `from_xgboost`: from a user's own model to a Lifebelt one."""

from typing import Annotated, Any

import numpy
from pydantic import Field

from lifebelt.api.model import Model, reporting
from lifebelt.arguments import A_SOURCE, A_TABLE, Data, OptionalData, Output, checked, must
from lifebelt.model import file
from lifebelt.model.atomic import check_distinct
from lifebelt.model.reporter import Reporter
from lifebelt.tables.options import ReadingOptions
from lifebelt.tables.reading import DataSource
from lifebelt.training.options import TrainingOptions

_Finite = Annotated[float, Field(strict=True, allow_inf_nan=False), must("be one finite number")]
_OptionalFinite = Annotated[_Finite | None, must("be one finite number")]
_Missing = Annotated[float | None, Field(strict=True), must("be one number")]


@checked
def from_lightgbm(
    model: Annotated[Any, A_SOURCE, must("be an LGBMClassifier, a Booster or a valid path")],
    data: Annotated[Data | numpy.ndarray, A_SOURCE, A_TABLE],
    *,
    target: str | None = None,
    positive: str | int | bool | None = None,
    decimal: str | None = None,
    dates: str | None = None,
    encoding: str | None = None,
    beta: float | None = None,
    init_score: _Finite = 0.0,
    threshold: float | None = None,
    favourable: str | int | bool | None = None,
    reasons: OptionalData = None,
    name: str | None = None,
    out: Output = None,
) -> Model:
    """Makes a `Model` that answers exactly as a LightGBM model of your own does.

    model:      a fitted `LGBMClassifier`, a `Booster`, or the path of its text.
    data:       a sample of the rows that it takes, for their names, types and examples.
    target:     the sample's outcome, if it has one. Without it, the model has no metrics.
    positive:   the outcome that is class 1, when no estimator's `classes_` say so.
    beta:       the weight that training gave to positives. By default, its `scale_pos_weight`.
    init_score: the constant raw score that training started from.

    The other options are those of `train`.
    """
    return _from_python(locals())


@checked
def from_xgboost(
    model: Annotated[Any, A_SOURCE, must("be an XGBClassifier, a Booster or a valid path")],
    data: Annotated[Data | numpy.ndarray, A_SOURCE, A_TABLE],
    *,
    target: str | None = None,
    positive: str | int | bool | None = None,
    decimal: str | None = None,
    dates: str | None = None,
    encoding: str | None = None,
    beta: float | None = None,
    init_score: _OptionalFinite = None,
    missing: _Missing = None,
    threshold: float | None = None,
    favourable: str | int | bool | None = None,
    reasons: OptionalData = None,
    name: str | None = None,
    out: Output = None,
) -> Model:
    """Makes a `Model` that answers as an XGBoost model of your own does, to float32 rounding.

    model:      a fitted `XGBClassifier`, a `Booster`, or the path of its JSON.
    init_score: the constant `base_margin` of training, which takes the place of `base_score`.
    missing:    the number that stood for a missing value. By default, an estimator's own.

    The other options are those of `from_lightgbm`.
    """
    return _from_python(locals())


def _from_python(arguments: dict[str, Any]) -> Model:
    missing = arguments.pop("missing", None)  # a number, where training's option has words
    model, data, init_score, out = (
        arguments[key] for key in ("model", "data", "init_score", "out")
    )
    options = TrainingOptions.among(arguments)
    if isinstance(data, numpy.ndarray):
        import pandas

        data = pandas.DataFrame(data).add_prefix("Column_")
    sample = DataSource(data, ReadingOptions.among(arguments))
    with reporting() as reporter:
        return run_import(model, sample, options, init_score, missing, out, reporter)


@checked
def run_import(
    booster: Any,
    sample: DataSource,
    options: TrainingOptions,
    init_score: _OptionalFinite,
    missing: float | None,
    out: Output,
    reporter: Reporter,
) -> Model:
    """The whole of an import, for Python and the command line alike."""
    from lifebelt.training.importing.importer import import_model

    inputs = {"DATA": sample.data, "the booster": booster, "the reasons": options.reasons}
    check_distinct({"out": out}, inputs, out=".json")
    model = Model(file.dump(import_model(booster, sample, options, init_score, missing, reporter)))
    if out:
        model.save(out)
    return model
