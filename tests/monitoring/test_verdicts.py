"""A result holds its verdict, whether or not a report is written."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit

from lifebelt.model.reporter import Reporter
from lifebelt.monitoring.drift import measure_drift
from lifebelt.monitoring.evaluation import EvaluationOptions, evaluate
from lifebelt.tables.periods import Timing
from lifebelt.tables.reading import DataSource
from lifebelt.training.loading.selection import Selection
from lifebelt.training.measuring.checks import calibration_z_score
from tests.samples import brief_model


def loans(rows, seed, shift=0):
    random = np.random.default_rng(seed)
    debt = random.normal(size=rows)
    return pd.DataFrame({"debt": debt, "y": 1 * (random.random(rows) < expit(2 * debt + shift))})


@pytest.fixture(scope="module")
def predictor():
    return brief_model(loans(1000, 0))._predictor


def checks_of(result):
    return result.verdict.status, [problem.check for problem in result.verdict.problems]


@pytest.mark.parametrize(
    ("rows", "threshold", "expected"),
    [
        (loans(300, 1), None, ("ok", [])),
        (loans(15, 1), None, ("unknown", ["rows"])),
        (loans(1000, 0), None, ("unknown", ["overlap"])),
        (loans(300, 1, shift=-2), None, ("attention", ["rate"])),
        (loans(300, 1).assign(y=loans(300, 2).y), None, ("attention", ["chance"])),
        (loans(300, 1), 1, ("attention", ["recall"])),
    ],
)
def test_an_evaluation_names_the_checks_that_failed(predictor, rows, threshold, expected):
    options = EvaluationOptions(Selection(Timing()), threshold)
    assert checks_of(evaluate(predictor, DataSource(rows), options, Reporter())) == expected


@pytest.mark.parametrize(
    ("rows", "move", "every", "expected"),
    [
        (300, 0, None, ("ok", [])),
        (50, 2, None, ("unknown", ["rows"])),
        (300, 2, None, ("attention", ["drift"])),
        (300, 2, "month", ("attention", ["drift"])),
        (300, 2, "day", ("attention", ["drift"])),
        (300, 0, "day", ("unknown", ["rows"])),
    ],
)
def test_drift_names_the_check_that_failed(predictor, rows, move, every, expected):
    days = [f"2025-01-{10 + row % 10}" for row in range(rows)]
    frame = loans(rows, 1).assign(debt=lambda frame: frame.debt + move, at=days)
    timing = Timing("at", every=every)
    result = measure_drift(predictor, DataSource(frame), timing, None, Reporter())
    assert checks_of(result) == expected


@pytest.mark.parametrize("group_size", [1, 10])
def test_the_z_score_of_true_probabilities_is_standard_normal(group_size):
    """The rows of a group share their outcome, which is the worst case for their variance."""
    random = np.random.default_rng(0)
    groups = np.arange(2000) // group_size
    p = expit(random.normal(logit(0.2), 1, 2000))
    weights = random.lognormal(0, 0.5, 2000)
    z = [
        calibration_z_score(1.0 * (random.random(2000) < p)[groups], p[groups], weights, groups)
        for _ in range(500)
    ]
    assert np.mean(z) == pytest.approx(0, abs=0.2)
    assert np.std(z) == pytest.approx(1, abs=0.1)
