"""Measures fitted trees, and gathers all that goes in their model file."""

import re
from importlib.metadata import version

import numpy as np
from threadpoolctl import threadpool_limits

from lifebelt.model.decision import DecisionRule
from lifebelt.model.drift.reference import reference_of
from lifebelt.model.file import ModelFile, Provenance
from lifebelt.model.odds import sigmoid
from lifebelt.model.presets import preset_for
from lifebelt.model.reporter import Reporter
from lifebelt.model.schema import Schema
from lifebelt.training.columns.leaks import joint_leaks
from lifebelt.training.dataset import Dataset
from lifebelt.training.fitting.boosting import Parameters
from lifebelt.training.fitting.ensemble import Ensemble
from lifebelt.training.fitting.folds import describe_folds
from lifebelt.training.fitting.mixing import Mixture
from lifebelt.training.fitting.validation import out_of_fold
from lifebelt.training.loading.prepare import Encoded
from lifebelt.training.measuring.baseline import baseline_log_odds
from lifebelt.training.measuring.doubts import doubts_about, miscalibration_warnings
from lifebelt.training.measuring.flag_rate import threshold_for_rate
from lifebelt.training.measuring.learnt import with_learnt
from lifebelt.training.measuring.metrics import Scores, threshold_flagging
from lifebelt.training.measuring.overlap import sketch_of
from lifebelt.training.options import TrainingOptions

_LONGEST_NAME = 64
_LIBRARIES = ("lifebelt", "lightgbm", "numpy", "scikit-learn")


def measure(
    encoded: Encoded,
    boosting: Ensemble,
    validation: Mixture,
    options: TrainingOptions,
    reporter: Reporter,
) -> tuple[ModelFile, Scores]:
    """The model file's contents, and the held-out rows' scores. Warns of reasons to doubt it."""
    data, held_out = encoded.data, validation.log_odds
    rows = data.take(validation.rows)
    # One thread, so that the file's last digits do not depend on the number of cores.
    with reporter.progress("Fitting the baseline", None), threadpool_limits(1):
        baseline = out_of_fold(data, options.seed, baseline_log_odds)

    threshold = options.threshold
    doubts: list[str] = []
    if options.flag_rate is not None:
        threshold, flagged, doubts = threshold_for_rate(
            options.flag_rate, data, boosting, validation
        )
        scores = Scores(rows, held_out, flagged)
        share = float(np.average(flagged, weights=scores.weights))  # the baseline flags as many
        rule = DecisionRule(threshold_flagging(sigmoid(baseline), share, scores.weights))
    else:
        rule = DecisionRule.of(options.loss_beta, threshold, data.schema.cost)
        threshold = rule.threshold if rule.cost else threshold
        scores = Scores(rows, held_out, rule.flags(held_out, rows.amounts))

    method = describe_folds(data, options.seed)
    method += ", with the search nested inside" if options.tune else ""
    metrics = scores.metrics()
    provenance = provenance_of(encoded.as_served(), options, method, validation.parameters)
    if encoded.whole:
        provenance = provenance.model_copy(update=vars(encoded.whole))
    file = ModelFile(
        name=options.name or default_name(data.schema),
        beta=options.loss_beta,
        threshold=threshold,
        base_log_odds=boosting.base_log_odds,
        booster=boosting.text(),
        schema=options.inherited.keep_accepted(boosting.schema),
        metrics=metrics,
        baseline_metrics=Scores(rows, baseline, rule.flags(baseline, rows.amounts)).metrics(),
        provenance=provenance,
        options=options.to_keep(data.schema),
        distributions=reference_of(
            data.schema,
            encoded.unfilled,
            data.unit_weights(),
            scores.probability,
            scores.weights,
            scores.flagged,
        ),
        sketch=None if encoded.whole else sketch_of(encoded.as_served()),
    )
    doubts += joint_leaks(data, boosting.ranked_features(), metrics, reporter)
    doubts += miscalibration_warnings(rows, held_out)
    doubts += doubts_about(file, reporter)
    for doubt in doubts:
        reporter.warn(doubt)
    return with_learnt(file, encoded.as_served()), scores


def provenance_of(
    data: Dataset,
    options: TrainingOptions,
    validation: str,
    parameters: Parameters,
    imported: bool = False,
) -> Provenance:
    return Provenance(
        rows=len(data),
        positives=None if np.isnan(data.labels).any() else int(data.labels.sum()),
        data_sha256=data.sha256(),
        seed=options.seed,
        tuned=options.tune,
        imported=imported,
        validation=validation,
        parameters=dict(parameters),
        versions={library: version(library) for library in _LIBRARIES},
    )


def default_name(schema: Schema) -> str:
    from_target = re.sub(r"[^a-z0-9]+", "-", schema.target.lower())[:_LONGEST_NAME].strip("-")
    return preset_for(schema).model_name or from_target or "model"
