"""Labelled rows to a model file's contents."""

import re
from dataclasses import dataclass
from importlib.metadata import version

from joblib import cpu_count
from threadpoolctl import threadpool_limits

from lifebelt.model.file import ModelFile, Provenance
from lifebelt.model.odds import cost_threshold
from lifebelt.model.presets import preset_for
from lifebelt.model.reporter import Reporter
from lifebelt.model.schema import Schema
from lifebelt.model.trees.parse import read_trees
from lifebelt.training.dataset import Dataset
from lifebelt.training.fitting import tuning
from lifebelt.training.fitting.boosting import fit
from lifebelt.training.fitting.parameters import default_parameters, grid
from lifebelt.training.fitting.validation import (
    HeldOut,
    Validation,
    cross_validate,
    describe_folds,
    folds,
)
from lifebelt.training.measuring.baseline import cross_validate_baseline
from lifebelt.training.measuring.metrics import Scores
from lifebelt.training.options import FitOptions

CALIBRATION_GAP = 0.03
_THREADS_FROM = 20_000  # rows; on fewer, threads cost more than they save
_LONGEST_NAME = 64
_LIBRARIES = ("lifebelt", "lightgbm", "numpy", "scikit-learn")


@dataclass(frozen=True)
class Trained:
    file: ModelFile
    doubts: list[str]  # reasons not to trust the model
    validation: Validation  # which chose the settings and the number of trees
    held_out: HeldOut  # which the metrics come from


def train(data: Dataset, options: FitOptions, reporter: Reporter) -> Trained:
    beta, seed = float(options.beta), int(options.seed)
    threads = cpu_count() if len(data.labels) >= _THREADS_FROM else 1
    method = describe_folds(data.labels)
    if options.tune:
        candidates = grid(data)
        searches = 1 + len(folds(data.labels, seed))
        with reporter.progress("Tuning", searches * len(candidates)) as advance:
            chosen = tuning.search(data, candidates, beta, seed, advance)
            held_out = tuning.nested(data, candidates, beta, seed, advance)
        method += ", with the search nested inside"
    else:
        with reporter.progress("Choosing the number of trees", None) as advance:
            chosen = cross_validate(data, default_parameters(data), beta, seed, threads, advance)
        held_out = chosen.held_out
    with reporter.progress("Fitting", None):
        boosting = fit(data, chosen.parameters, chosen.rounds, beta, seed, threads)
        # One BLAS thread, so that the file's last digits do not depend on the number of cores.
        with threadpool_limits(1, "blas"):
            baseline = cross_validate_baseline(data, seed)

    file = ModelFile(
        name=options.name or _default_name(data.schema),
        beta=beta,
        base_log_odds=boosting.base_log_odds,
        booster=boosting.text(),
        schema=data.schema,
        metrics=Scores(
            data.labels[held_out.rows], held_out.log_odds, cost_threshold(beta)
        ).metrics(),
        baseline_metrics=Scores(
            data.labels[baseline.rows], baseline.log_odds, cost_threshold(beta)
        ).metrics(),
        provenance=Provenance(
            rows=len(data.labels),
            positives=int(data.labels.sum()),
            data_sha256=data.sha256(),
            seed=seed,
            tuned=options.tune,
            validation=method,
            parameters=dict(chosen.parameters),
            versions={library: version(library) for library in _LIBRARIES},
        ),
    )
    trees = read_trees(file.booster, len(data.schema.owners()))
    if not any(tree.splits for tree in trees):
        reporter.warn(
            "No tree has a split, so every record gets the same answer. "
            "The table needs more rows, or columns that vary."
        )
    doubts = _doubts(file, reporter)
    for doubt in doubts:
        reporter.warn(doubt)
    return Trained(file, doubts, chosen, held_out)


def _default_name(schema: Schema) -> str:
    from_target = re.sub(r"[^a-z0-9]+", "-", schema.target.lower())[:_LONGEST_NAME].strip("-")
    return preset_for(schema).model_name or from_target or "model"


def _doubts(file: ModelFile, reporter: Reporter) -> list[str]:
    ours, baseline = file.metrics, file.baseline_metrics
    found = []
    if abs(ours.mean_probability - ours.observed_rate) > CALIBRATION_GAP:
        found.append(
            f"Out of fold, the mean probability is {ours.mean_probability:.3f} but the observed "
            f"rate is {ours.observed_rate:.3f}. A beta nearer 1 gives truer probabilities."
        )
    if baseline.log_loss < ours.log_loss:
        found.append(
            f"The logistic regression baseline wins: its out-of-fold log-loss is "
            f"{baseline.log_loss:.4f}, against {ours.log_loss:.4f}. "
            f"Try {reporter.option('tune', True)}, or more rows."
        )
    return found
