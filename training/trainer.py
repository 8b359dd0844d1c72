"""Labelled rows to a model file's contents."""

import re
from dataclasses import dataclass
from importlib.metadata import version

import numpy as np
from threadpoolctl import threadpool_limits

from lifebelt.model.drift.distributions import Distributions
from lifebelt.model.file import ModelFile, Provenance
from lifebelt.model.metrics import Metrics
from lifebelt.model.odds import cost_threshold, sigmoid
from lifebelt.model.presets import preset_for
from lifebelt.model.reporter import Reporter
from lifebelt.model.schema import Schema
from lifebelt.training.dataset import Dataset
from lifebelt.training.fitting import tuning
from lifebelt.training.fitting.boosting import Boosting, fit
from lifebelt.training.fitting.choosing import choose_and_fit
from lifebelt.training.fitting.folds import describe_folds, folds
from lifebelt.training.fitting.parameters import grid
from lifebelt.training.fitting.validation import HeldOut, Validation
from lifebelt.training.measuring.baseline import cross_validate_baseline
from lifebelt.training.measuring.doubts import doubts_about
from lifebelt.training.measuring.flag_rate import threshold_for_rate
from lifebelt.training.measuring.metrics import Scores, threshold_flagging
from lifebelt.training.measuring.overlap import sketch_of
from lifebelt.training.options import FitOptions

_LONGEST_NAME = 64
_LIBRARIES = ("lifebelt", "lightgbm", "numpy", "scikit-learn")


@dataclass(frozen=True)
class Trained:
    file: ModelFile
    doubts: list[str]  # reasons not to trust the model
    validation: Validation  # which chose the parameters and the number of trees
    held_out: HeldOut  # which the metrics come from


def train(data: Dataset, options: FitOptions, reporter: Reporter) -> Trained:
    beta, seed = float(options.beta), int(options.seed)
    method = describe_folds(data)
    if options.tune:
        chosen, boosting, held_out = _tune(data, beta, seed, reporter)
        method += ", with the search nested inside"
    else:
        chosen, boosting = choose_and_fit(data, beta, seed, reporter)
        held_out = chosen.held_out
    # One thread, so that the file's last digits do not depend on the number of cores.
    with reporter.progress("Fitting the baseline", None), threadpool_limits(1):
        baseline = cross_validate_baseline(data, seed)

    threshold = options.threshold
    doubts: list[str] = []
    if options.flag_rate is not None:
        threshold, doubts = threshold_for_rate(options.flag_rate, data, boosting, held_out)

    unfilled = data.matrix if data.unfilled is None else data.unfilled
    file = ModelFile(
        name=options.name or default_name(data.schema),
        beta=beta,
        threshold=threshold,
        base_log_odds=boosting.base_log_odds,
        booster=boosting.text(),
        schema=data.schema,
        metrics=_metrics(data, held_out, options),
        baseline_metrics=_metrics(data, baseline, options),
        provenance=provenance_of(data, method).model_copy(
            update={
                "seed": seed,
                "tuned": bool(options.tune),
                "parameters": dict(chosen.parameters),
            }
        ),
        distributions=Distributions.of(data.schema, unfilled, sigmoid(held_out.log_odds)),
        sketch=sketch_of(data),
    )
    doubts += doubts_about(file, reporter)
    for doubt in doubts:
        reporter.warn(doubt)
    return Trained(file, doubts, chosen, held_out)


def _tune(
    data: Dataset, beta: float, seed: int, reporter: Reporter
) -> tuple[Validation, Boosting, HeldOut]:
    candidates = grid(data)
    searches = 1 + len(folds(data, seed))
    with reporter.progress("Tuning", searches * len(candidates)) as advance:
        chosen = tuning.search(data, candidates, beta, seed, advance)
        held_out = tuning.nested(data, candidates, beta, seed, advance)
    with reporter.progress("Fitting", None):
        return chosen, fit(data, chosen.parameters, chosen.rounds, beta, seed), held_out


def _metrics(data: Dataset, held_out: HeldOut, options: FitOptions) -> Metrics:
    if options.flag_rate is not None:
        threshold = threshold_flagging(sigmoid(held_out.log_odds), options.flag_rate)
    elif options.threshold is not None:
        threshold = options.threshold
    else:
        threshold = cost_threshold(options.beta)
    return Scores(data.labels[held_out.rows], held_out.log_odds, threshold).metrics()


def provenance_of(data: Dataset, validation: str) -> Provenance:
    return Provenance(
        rows=len(data),
        positives=None if np.isnan(data.labels).any() else int(data.labels.sum()),
        data_sha256=data.sha256(),
        seed=0,
        tuned=False,
        validation=validation,
        parameters={},
        versions={library: version(library) for library in _LIBRARIES},
    )


def default_name(schema: Schema) -> str:
    from_target = re.sub(r"[^a-z0-9]+", "-", schema.target.lower())[:_LONGEST_NAME].strip("-")
    return preset_for(schema).model_name or from_target or "model"
