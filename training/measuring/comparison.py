"""The reference study: logistic regression against tuned LightGBM at three betas."""

from typing import Any

import numpy as np

from lifebelt.model.odds import cost_threshold
from lifebelt.model.reporter import Reporter
from lifebelt.model.schema import Floats
from lifebelt.training.dataset import Dataset
from lifebelt.training.fitting import tuning
from lifebelt.training.fitting.boosting import fit
from lifebelt.training.fitting.folds import describe_folds, folds, held_out_fifth
from lifebelt.training.fitting.parameters import grid
from lifebelt.training.fitting.validation import HeldOut
from lifebelt.training.measuring.baseline import baseline_log_odds, cross_validate_baseline
from lifebelt.training.measuring.metrics import Scores

# At beta 1 the weighted loss is LightGBM's standard one.
_BOOSTED = {1.0: "Tuned LightGBM", 1.5: "Weighted loss, beta 1.5", 2.5: "Weighted loss, beta 2.5"}


def split_rows(data: Dataset, last_rows: int | None, seed: int) -> tuple[Dataset, Dataset]:
    """Training rows and test rows: so many `last_rows`, or else a fifth."""
    rows = np.arange(len(data.labels))
    if last_rows:
        train, test = np.split(rows, [-last_rows])
    else:
        train, test = held_out_fifth(data, seed)
    return data.take(train), data.take(test)


def compare_models(train: Dataset, test: Dataset, seed: int, reporter: Reporter) -> dict[str, Any]:
    """The test rows' labels are used for nothing but the final counts."""

    def result(name: str, beta: float, log_odds: Floats, held_out: HeldOut) -> dict[str, Any]:
        scores = Scores(test.labels, log_odds, cost_threshold(beta))
        validated = Scores(train.labels[held_out.rows], held_out.log_odds, cost_threshold(beta))
        return {
            "name": name,
            "beta": beta,
            **scores.metrics().model_dump(),
            "intervals": scores.intervals(seed),
            "cross_validation": validated.metrics().model_dump(),
        }

    baseline = baseline_log_odds(train, test.matrix), cross_validate_baseline(train, seed)
    models = [{**result("Logistic regression", 1.0, *baseline), "settings": {}}]
    candidates = grid(train)
    searches = len(_BOOSTED) * (1 + len(folds(train, seed)))
    with reporter.progress("Tuning", searches * len(candidates)) as advance:
        for beta, name in _BOOSTED.items():
            best = tuning.search(train, candidates, beta, seed, advance)
            log_odds = fit(train, best.parameters, best.rounds, beta, seed).log_odds(test.matrix)
            held_out = tuning.nested(train, candidates, beta, seed, advance)
            settings = {**best.parameters, "trees": best.rounds}
            models.append({**result(name, beta, log_odds, held_out), "settings": settings})
    return {
        "train_rows": len(train.labels),
        "test_rows": len(test.labels),
        "validation": describe_folds(train),
        "models": models,
    }
