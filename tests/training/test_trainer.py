import numpy as np
import pandas as pd
import pytest

import lifebelt
from lifebelt.cores import usable_cores
from tests import internals
from tests.samples import with_warnings


@pytest.fixture(scope="module")
def measured():
    return {
        beta: [lifebelt.train(beta=beta, seed=seed).describe()["metrics"] for seed in range(5)]
        for beta in (1, 1.5, 2.5)
    }


@pytest.mark.quality
def test_out_of_fold_log_loss_over_five_seeds(measured):
    assert np.mean([metrics["log_loss"] for metrics in measured[1.5]]) <= 0.415


@pytest.mark.quality
@pytest.mark.parametrize("beta", [1, 1.5, 2.5])
def test_the_mean_probability_is_the_survival_rate_whatever_beta(measured, beta):
    mean = np.mean([metrics["mean_probability"] for metrics in measured[beta]])
    assert mean == pytest.approx(342 / 891, abs=0.025)


@pytest.mark.quality
def test_recall_rises_with_beta(measured):
    for runs in zip(*measured.values(), strict=True):
        low, middle, high = (metrics["recall"] for metrics in runs)
        assert low < middle < high


@pytest.mark.slow
def test_training_twice_gives_the_same_bytes_and_no_warning(model_path, tmp_path):
    _, warnings = with_warnings(lifebelt.train, out=tmp_path / "model.json")
    assert ((tmp_path / "model.json").read_bytes(), warnings) == (model_path.read_bytes(), [])


@pytest.mark.slow
@pytest.mark.parametrize("large_from", [100_000, 100], ids=["recipes", "a large table"])
def test_the_trees_do_not_depend_on_the_number_of_threads(churn_csv, monkeypatch, large_from):
    ids = set()
    for threads in ("1", "2"):
        monkeypatch.setenv("OMP_NUM_THREADS", threads)
        assert usable_cores() <= int(threads)
        with internals.large_from(large_from):
            ids.add(lifebelt.train(churn_csv, target="churned").id)
    assert len(ids) == 1


def test_twenty_five_rows_train(kaggle_rows):
    assert lifebelt.train(pd.DataFrame(kaggle_rows[:25])).describe()["metrics"]["rows"] == 25


def test_training_warns_when_no_tree_splits(kaggle_rows):
    alike = pd.DataFrame([kaggle_rows[0] | {"Survived": row["Survived"]} for row in kaggle_rows])
    assert "No tree has a split" in with_warnings(lifebelt.train, alike)[1][0]


@pytest.mark.slow
def test_training_warns_of_untrue_probabilities_and_a_winning_baseline():
    _, warnings = with_warnings(lifebelt.train, beta=100)
    assert "the observed rate is 0.384" in warnings[0]
    assert "baseline wins" in warnings[1]
