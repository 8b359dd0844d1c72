"""The metrics and their intervals, against scikit-learn and theory."""

from dataclasses import astuple

import numpy as np
import pytest
from scipy.special import expit
from sklearn import metrics as sk

from lifebelt.model.metrics import HEADLINE
from lifebelt.model.schema import Schema
from lifebelt.training.dataset import Dataset
from lifebelt.training.measuring import metrics
from lifebelt.training.measuring.metrics import Scores, interval_of, per_class


def rows_with(labels, groups=None):
    schema = Schema(kind="table", target="y", positive="1", negative="0", features=())
    return Dataset(schema, np.empty((len(labels), 0)), labels, np.arange(len(labels)), groups)


@pytest.mark.parametrize("seed", range(5))
def test_metrics_agree_with_scikit_learns(seed):
    random = np.random.default_rng(seed)
    log_odds = random.normal(size=200).round(1)  # with ties
    labels = (random.random(200) < expit(log_odds)) * 1.0
    counts = random.integers(3, size=200)
    ours = Scores(rows_with(labels.repeat(counts)), log_odds.repeat(counts), 0.4).metrics()
    resampled = Scores(rows_with(labels), log_odds, 0.4).figures(counts)
    assert resampled == pytest.approx({name: getattr(ours, name) for name in HEADLINE})
    labels, probability = labels.repeat(counts), expit(log_odds).repeat(counts)
    predicted = probability >= 0.4
    assert (
        list(dict(ours.confusion).values())
        == sk.confusion_matrix(labels, predicted).ravel().tolist()
    )
    assert ours.weighted_f1 == pytest.approx(sk.f1_score(labels, predicted, average="weighted"))
    assert ours.auc == pytest.approx(sk.roc_auc_score(labels, probability))
    assert ours.average_precision == pytest.approx(sk.average_precision_score(labels, probability))
    assert ours.accuracy == pytest.approx(sk.accuracy_score(labels, predicted))
    assert ours.precision == pytest.approx(sk.precision_score(labels, predicted))
    assert ours.recall == pytest.approx(sk.recall_score(labels, predicted))
    assert ours.log_loss == pytest.approx(sk.log_loss(labels, probability))
    assert ours.brier == pytest.approx(sk.brier_score_loss(labels, probability))
    np.testing.assert_allclose(
        [astuple(figures) for figures in per_class(ours.confusion)],
        np.transpose(sk.precision_recall_fscore_support(labels, predicted, average=None)),
    )


def test_a_bootstrap_interval_is_as_wide_as_theory_says():
    random = np.random.default_rng(0)
    log_odds, labels = random.normal(size=400), random.integers(2, size=400) * 1.0
    errors = (expit(log_odds) - labels) ** 2
    half = 1.96 * errors.std() / 20
    expected = (errors.mean() - half, errors.mean() + half)
    assert Scores(rows_with(labels), log_odds, 0.5).intervals()["brier"] == pytest.approx(
        expected, abs=half / 6
    )


@pytest.mark.quality
@pytest.mark.parametrize(("customers", "rows_each"), [(300, 1), (30, 10)])
def test_the_paired_interval_covers_zero_for_equally_good_models(monkeypatch, customers, rows_each):
    monkeypatch.setattr(metrics, "RESAMPLES", 200)
    draw, covered = np.random.default_rng(0), 0
    groups = np.arange(customers).repeat(rows_each)
    for _ in range(100):
        truth = draw.normal(size=customers)
        labels = (draw.random(customers) < expit(truth))[groups] * 1.0
        rows = rows_with(labels, groups if rows_each > 1 else None)
        scores = [(truth + draw.normal(0, 0.5, customers))[groups] for _ in "ab"]
        one, other = (Scores(rows, each, 0.5).resamples for each in scores)
        low, high = interval_of(one["log_loss"] - other["log_loss"])
        covered += low <= 0 <= high
    assert 90 <= covered <= 99
