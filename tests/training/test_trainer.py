from dataclasses import replace

import numpy as np
import pytest
from sklearn import metrics as sk

from lifebelt.model import file
from lifebelt.model.odds import sigmoid
from lifebelt.training.fitting import folds, parameters
from lifebelt.training.fitting.cores import usable_cores
from lifebelt.training.loading import load_training
from lifebelt.training.measuring.metrics import Scores, per_class
from lifebelt.training.options import FitOptions, TableOptions
from lifebelt.training.trainer import train
from tests.samples import Messages


@pytest.fixture(scope="module")
def measured(passengers):
    return {
        beta: [
            train(passengers, FitOptions(beta, seed), Messages()).file.metrics for seed in range(5)
        ]
        for beta in (1, 1.5, 2.5)
    }


def test_out_of_fold_log_loss_over_five_seeds(measured):
    assert np.mean([metrics.log_loss for metrics in measured[1.5]]) <= 0.415


@pytest.mark.parametrize("beta", [1, 1.5, 2.5])
def test_the_mean_probability_is_the_survival_rate_whatever_beta(measured, beta):
    mean = np.mean([metrics.mean_probability for metrics in measured[beta]])
    assert mean == pytest.approx(342 / 891, abs=0.025)


def test_recall_rises_with_beta(measured):
    for runs in zip(*measured.values(), strict=True):
        low, middle, high = (per_class(metrics.confusion)[1]["recall"] for metrics in runs)
        assert low < middle < high


def test_training_twice_gives_the_same_bytes_and_no_warning(passengers, model_path):
    messages = Messages()
    assert file.dump(train(passengers, FitOptions(), messages).file) == model_path.read_bytes()
    assert messages.warnings == []


@pytest.mark.parametrize("one_fold_from", [100_000, 100], ids=["recipes", "a large table"])
def test_the_trees_do_not_depend_on_the_number_of_threads(churn_csv, monkeypatch, one_fold_from):
    for module in (folds, parameters):
        monkeypatch.setattr(module, "ONE_FOLD_FROM", one_fold_from)
    data = load_training(churn_csv, TableOptions("churned"), Messages())
    texts = set()
    for threads in ("1", "2"):
        monkeypatch.setenv("OMP_NUM_THREADS", threads)
        assert usable_cores() <= int(threads)
        texts.add(train(data, FitOptions(), Messages()).file.booster)
    assert len(texts) == 1


def test_twenty_five_rows_train(passengers):
    assert train(passengers.take(np.arange(25)), FitOptions(), Messages()).file.metrics.rows == 25


def test_training_warns_when_no_tree_splits(passengers):
    messages = Messages()
    train(replace(passengers, matrix=passengers.matrix[[0] * 891]), FitOptions(), messages)
    assert "No tree has a split" in messages.warnings[0]


def test_training_warns_of_untrue_probabilities_and_a_winning_baseline(passengers):
    messages = Messages()
    train(passengers, FitOptions(beta=100), messages)
    assert "the observed rate is 0.384" in messages.warnings[0]
    assert "baseline wins" in messages.warnings[1]


@pytest.mark.parametrize("seed", range(5))
def test_metrics_agree_with_scikit_learns(seed):
    random = np.random.default_rng(seed)
    log_odds = random.normal(size=200).round(1)  # with ties
    labels = (random.random(200) < sigmoid(log_odds)) * 1.0
    counts = random.integers(3, size=200)
    ours = Scores(labels, log_odds, 0.4).metrics(counts)
    labels, probability = labels.repeat(counts), sigmoid(log_odds).repeat(counts)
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
        [list(figures.values()) for figures in per_class(ours.confusion)],
        np.transpose(sk.precision_recall_fscore_support(labels, predicted, average=None)),
    )


def test_a_bootstrap_interval_is_as_wide_as_theory_says():
    random = np.random.default_rng(0)
    log_odds, labels = random.normal(size=400), random.integers(2, size=400) * 1.0
    errors = (sigmoid(log_odds) - labels) ** 2
    half = 1.96 * errors.std() / 20
    expected = (errors.mean() - half, errors.mean() + half)
    assert Scores(labels, log_odds, 0.5).intervals()["brier"] == pytest.approx(
        expected, abs=half / 6
    )
