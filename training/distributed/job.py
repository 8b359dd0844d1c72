"""The steps of training on a cluster. Only samples of a bounded size come to this process."""

import math
from dataclasses import replace

import numpy as np

from lifebelt.model.reporter import Reporter
from lifebelt.model.wording import excerpt
from lifebelt.tables.reading import DataSource
from lifebelt.training.dataset import Dataset
from lifebelt.training.distributed import judging
from lifebelt.training.distributed.cluster import Cluster, Remote, connect
from lifebelt.training.distributed.encoding import (
    Totals,
    add_up,
    prepare_partition,
    totals_of,
    with_rare_gaps_filled,
)
from lifebelt.training.distributed.growing import Grower, held_out_rows
from lifebelt.training.distributed.partitions import read_on_workers, reading_tasks
from lifebelt.training.distributed.rows import Plan, sample_of, stack
from lifebelt.training.fitting.boosting import Parameters
from lifebelt.training.fitting.choosing import Fitted, fit_trees
from lifebelt.training.fitting.ensemble import Ensemble
from lifebelt.training.fitting.folds import folds
from lifebelt.training.fitting.halving import surviving_recipes
from lifebelt.training.fitting.mixing import mix
from lifebelt.training.fitting.parameters import default_parameters, fitting_beta, recipes
from lifebelt.training.fitting.validation import Validation, most_trees
from lifebelt.training.loading import load_training
from lifebelt.training.loading.prepare import Encoded, Whole
from lifebelt.training.loading.reason_codes import with_reason_codes
from lifebelt.training.options import TrainingOptions


def run_job(
    source: DataSource, options: TrainingOptions, reporter: Reporter
) -> tuple[Encoded, Fitted]:
    tasks = reading_tasks(source.data)
    with connect(options.scheduler) as cluster:
        with reporter.progress("Reading on the workers", None):
            tables, rows = read_on_workers(cluster, tasks)
            drawn = judging.draw_sample(cluster, tables, rows, options.seed)
        sample = judging.Sample(drawn.name, source.reading, table=drawn)
        if rows <= judging.SAMPLE_ROWS:
            reporter.note(
                f"With only {rows:,} rows, a sample is the whole table, so it trains here."
            )
            encoded = load_training(sample, options, reporter)
            return encoded, fit_trees(encoded.data, options, reporter)

        reporter.note(
            f"The columns are judged on a seeded sample of {len(drawn):,} of the {rows:,} rows, "
            "and on any row with a value that the sample lacks."
        )
        with reporter.progress("Encoding on the workers", None):
            judged = judging.infer_schema(cluster, tables, sample, options, reporter)
            schema = with_rare_gaps_filled(judged.data, rows / len(cluster.workers))
            schema = with_reason_codes(schema, options, reporter)
            parts = cluster.map(prepare_partition, tables, schema, judged.dialect)
            del tables, drawn, sample  # so that the workers free them
            by_part = cluster.gather(cluster.map(totals_of, parts))
        parts = [part for part, totals in zip(parts, by_part, strict=True) if totals]
        totals = add_up(list(filter(None, by_part)))
        _report_changes(totals, rows, reporter)
        encoded, fitted = _fit(cluster, parts, totals, options, reporter)
    return replace(encoded, descriptions=judged.descriptions), fitted


def _report_changes(totals: Totals, rows: int, reporter: Reporter) -> None:
    if left_out := rows - int(totals.rows.sum()):
        reporter.warn(f"Left out {left_out:,} rows that have no label, no weight or no feature.")
    for name, count in totals.filled.items():
        reporter.warn(
            f"The column {excerpt(name)} is missing in {count:,} rows, too few to learn from, "
            "so it is filled in there."
        )


def _recipes(data: Dataset, rows: int) -> list[Parameters]:
    """Ranks and linear terms need all the rows in one process, so workers take the best splits."""
    return [{**each, "extra_trees": False} for each in recipes(data, rows) if "linear" not in each]


def _fit(
    cluster: Cluster,
    parts: list[Remote],
    totals: Totals,
    options: TrainingOptions,
    reporter: Reporter,
) -> tuple[Encoded, Fitted]:
    """Fits without the held-out rows to choose the number of trees, and then with them."""
    plan = Plan.of(totals, options.true_rate, options.weight is not None, options.seed)
    remote = [cluster.submit(sample_of, part, place, plan) for place, part in enumerate(parts)]
    samples = cluster.gather(remote)
    data, unfilled = stack([each.data for each in samples]), [each.unfilled for each in samples]
    whole = Whole(int(totals.rows.sum()), int(totals.rows[1]), totals.sha256)
    encoded = Encoded(data, np.concatenate(unfilled), whole=whole)
    del samples, unfilled
    [(_, test)] = folds(data, options.seed)
    reporter.note(
        f"The number of trees and the metrics come from a seeded sample of {len(test):,} rows, "
        f"held out from a first fit on {len(cluster.workers)} workers."
    )

    beta = fitting_beta(options.loss_beta)
    parameters: Parameters = {**default_parameters(data, whole.rows), **options.parameters}
    if not options.parameters:
        parameters, *_ = surviving_recipes(data, whole.rows, _recipes, beta, options.seed, reporter)
    negatives, positives = totals.weights * plan.factors
    start = math.log(beta * positives / negatives)
    grower = Grower(cluster, parts, plan, data.schema, parameters, beta, start)
    with reporter.progress("Validating on the workers", None):
        trial, curve = grower.grow(most_trees(parameters), cluster.submit(held_out_rows, remote))
    rounds = 1 + int(np.argmin(curve))
    validation = Validation(parameters, rounds, curve, test, trial.log_odds(data.matrix[test]))
    mixture = mix(data, [validation], options.seed)
    with reporter.progress("Fitting on the workers", None):
        trees, _ = grower.grow(rounds)
    return encoded, (Ensemble([trees], mixture.weights, mixture.shift), mixture)
