"""`from_lightgbm`: from a user's own LightGBM model to a Lifebelt one."""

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
    options = TrainingOptions.among(locals())
    if isinstance(data, numpy.ndarray):
        import pandas

        data = pandas.DataFrame(data).add_prefix("Column_")
    sample = DataSource(data, ReadingOptions.among(locals()))
    with reporting() as reporter:
        return run_import(model, sample, options, init_score, out, reporter)


@checked
def run_import(
    booster: Any,
    sample: DataSource,
    options: TrainingOptions,
    init_score: _Finite,
    out: Output,
    reporter: Reporter,
) -> Model:
    """The whole of an import, for Python and the command line alike."""
    from lifebelt.training.importing.importer import import_model

    inputs = {"DATA": sample.data, "the booster": booster, "the reasons": options.reasons}
    check_distinct({"out": out}, inputs, out=".json")
    model = Model(file.dump(import_model(booster, sample, options, init_score, reporter)))
    if out:
        model.save(out)
    return model
