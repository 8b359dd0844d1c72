"""`from_lightgbm`: from a user's own LightGBM model to a Lifebelt one."""

import sys
from typing import Any

import numpy

from lifebelt.api.model import FilePath, Model, reporting
from lifebelt.arguments import check_arguments
from lifebelt.model import file
from lifebelt.model.atomic import check_distinct
from lifebelt.model.errors import OptionError
from lifebelt.model.reporter import Reporter
from lifebelt.model.wording import excerpt
from lifebelt.tables.reading import Data, DataSource
from lifebelt.training.options import TrainingOptions, is_number


def from_lightgbm(
    model: Any,
    data: "Data | numpy.ndarray",
    *,
    target: str | None = None,
    positive: str | int | bool | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    beta: float = 1.0,
    init_score: float = 0.0,
    threshold: float | None = None,
    name: str | None = None,
    out: FilePath | None = None,
) -> Model:
    """Makes a `Model` that answers exactly as a LightGBM model of your own does.

    model:      a fitted `LGBMClassifier`, a `Booster`, or the path of its text.
    data:       a sample of the rows that it takes, for their names, types and examples.
    target:     the sample's outcome, if it has one. Without it, the model has no metrics.
    positive:   the outcome that is class 1, when no estimator's `classes_` say so.
    beta:       the weight that training gave to positives, such as its `scale_pos_weight`.
    init_score: the constant raw score that training started from.

    The other options are those of `train`.
    """
    check_arguments(locals())
    options = TrainingOptions.among(locals())
    if isinstance(data, numpy.ndarray):
        import pandas

        data = pandas.DataFrame(data).add_prefix("Column_")
    sample = DataSource(data, decimal, encoding)
    with reporting() as reporter:
        return run_import(model, sample, options, init_score, out, reporter)


def run_import(
    booster: Any,
    sample: DataSource,
    options: TrainingOptions,
    init_score: float,
    out: FilePath | None,
    reporter: Reporter,
) -> Model:
    """The whole of an import, for Python and the command line alike."""
    from lifebelt.training.importing.importer import import_model

    if not is_number(init_score, -sys.float_info.max, sys.float_info.max):
        raise OptionError("init_score", f"must be one finite number; got {excerpt(init_score)}")
    check_distinct({"out": out}, {"DATA": sample.data, "the booster": booster})
    model = Model(file.dump(import_model(booster, sample, options, float(init_score), reporter)))
    if out:
        model.save(out)
    return model
