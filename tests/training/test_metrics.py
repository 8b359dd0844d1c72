"""The metrics and their intervals, against scikit-learn and theory."""

from dataclasses import astuple

import numpy as np
import pytest
from scipy.special import expit
from sklearn import metrics as sk

from lifebelt.training.measuring import metrics
from lifebelt.training.measuring.metrics import Scores, interval_of, per_class


@pytest.mark.parametrize("seed", range(5))
def test_metrics_agree_with_scikit_learns(seed):
    random = np.random.default_rng(seed)
    log_odds = random.normal(size=200).round(1)  # with ties
    labels = (random.random(200) < expit(log_odds)) * 1.0
    counts = random.integers(3, size=200)
    ours = Scores(labels, log_odds, 0.4).metrics(counts)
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
    assert Scores(labels, log_odds, 0.5).intervals()["brier"] == pytest.approx(
        expected, abs=half / 6
    )


@pytest.mark.slow
def test_the_paired_interval_covers_zero_for_equally_good_models(monkeypatch):
    monkeypatch.setattr(metrics, "RESAMPLES", 200)
    draw, covered = np.random.default_rng(0), 0
    for _ in range(200):
        truth = draw.normal(size=300)
        labels = (draw.random(300) < expit(truth)) * 1.0
        one, other = (Scores(labels, truth + draw.normal(0, 0.5, 300), 0.5).resamples for _ in "ab")
        low, high = interval_of(one["log_loss"] - other["log_loss"])
        covered += low <= 0 <= high
    assert 0.9 <= covered / 200 <= 0.99
