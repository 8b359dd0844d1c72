"""Several recipes as one model, and true probabilities at any beta."""

import json
import warnings
from dataclasses import replace

import lightgbm
import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

import lifebelt
from lifebelt.training.fitting.folds import folds
from lifebelt.training.fitting.mixing import mix
from lifebelt.training.fitting.validation import Validation
from lifebelt.training.measuring.doubts import miscalibration_warnings
from tests.internals import dataset

pytestmark = pytest.mark.filterwarnings("ignore::lifebelt.LifebeltWarning")

COLUMNS = list("abcdef")


def table(rows, seed=0, start=0.0, interaction=1.1):
    """A frame whose outcome is y, and each row's true probability."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rows, len(COLUMNS)))
    p = expit(start + x @ [1, -0.8, 0.6, 0.5, -0.4, 0.3] + interaction * x[:, 0] * x[:, 1])
    return pd.DataFrame(x, columns=COLUMNS).assign(y=(rng.random(rows) < p).astype(int)), p


def probabilities(model, frame):
    return model.predict_frame(frame)["probability"].to_numpy()


@pytest.fixture(scope="module")
def mixed():
    model = lifebelt.train(table(1000)[0], target="y", increasing="c", decreasing="e")
    assert "second.weight" in model.describe()["provenance"]["parameters"]
    return model


@pytest.mark.slow
def test_lightgbm_gives_a_mixtures_scores_and_shap_values(mixed, tmp_path):
    mixed.save(tmp_path / "model.json")
    file = json.loads((tmp_path / "model.json").read_text())
    booster, rows = lightgbm.Booster(model_str=file["booster"]), table(50, seed=1)[0][COLUMNS]
    answers = mixed.predict_frame(rows, explain="features")
    assert booster.num_trees() == mixed.describe()["trees"]
    raw = booster.predict(rows.to_numpy(), raw_score=True)
    np.testing.assert_allclose(answers["log_odds"], file["base_log_odds"] + raw, atol=1e-12)
    shap = booster.predict(rows.to_numpy(), pred_contrib=True)[:, :-1]
    np.testing.assert_allclose(
        answers[[f"contribution_{name}" for name in COLUMNS]], shap, atol=1e-9
    )


@pytest.mark.quality
def test_a_mixtures_printed_loss_is_its_loss_on_new_rows(mixed):
    fresh, _ = table(20_000, seed=1)
    loss = log_loss(fresh.y, probabilities(mixed, fresh))
    assert mixed.describe()["metrics"]["log_loss"] == pytest.approx(loss, abs=0.03)


@pytest.mark.slow
@pytest.mark.parametrize(("column", "sign"), [("c", 1), ("e", -1)])
def test_a_mixture_keeps_its_monotone_constraints(mixed, column, sign):
    rows = table(30, seed=1)[0].drop(columns=column)
    swept = rows.merge(pd.DataFrame({column: np.linspace(-3, 3, 60)}), how="cross")
    steps = sign * np.diff(probabilities(mixed, swept).reshape(30, 60))
    assert steps.min() >= -1e-12 and steps.max() > 0


@pytest.mark.slow
def test_a_mixture_is_the_same_on_one_core_or_two(mixed, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    again = lifebelt.train(table(1000)[0], target="y", increasing="c", decreasing="e")
    assert again.id == mixed.id


@pytest.mark.quality
def test_an_additive_table_is_fitted_as_well_as_by_logistic_regression():
    fitted, fresh = table(1000, interaction=0)[0], table(20_000, seed=1, interaction=0)[0]
    ours = probabilities(lifebelt.train(fitted, target="y"), fresh)
    linear = LogisticRegression().fit(fitted[COLUMNS], fitted.y).predict_proba(fresh[COLUMNS])
    assert log_loss(fresh.y, ours) < 1.01 * log_loss(fresh.y, linear)


def test_a_folds_labels_have_no_say_in_the_weights_that_measure_it():
    frame, p = table(500)
    data = dataset(frame, target="y")
    data = replace(data, times=np.arange(500.0))  # so that the folds do not depend on the labels
    splits = [rows for _, rows in folds(data, 0)]
    rows, noise = np.concatenate(splits), np.random.default_rng(0).normal(size=(2, 500))
    parts = [Validation({}, 1, [1.0], rows, (np.log(p / (1 - p)) + 2 * n)[rows]) for n in noise]
    labels = data.labels.copy()
    labels[splits[0][:5]] = 1 - labels[splits[0][:5]]
    true, flipped = mix(data, parts, 0), mix(replace(data, labels=labels), parts, 0)
    assert len(true.parts) == 2 and true.weights != flipped.weights
    np.testing.assert_array_equal(*(each.log_odds[: len(splits[0])] for each in (true, flipped)))


@pytest.mark.quality
@pytest.mark.parametrize("beta", [0.01, 3, 100])
def test_the_mean_probability_is_true_at_any_beta(beta):
    (fitted, _), (fresh, _) = table(3000, start=-4), table(20_000, seed=1, start=-4)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        model = lifebelt.train(fitted, target="y", beta=beta, parameters={"num_leaves": 16})
    assert not any("mean probability" in str(each.message) for each in caught)
    described, answers = model.describe()["metrics"], model.predict_frame(fresh)
    assert described["mean_probability"] == pytest.approx(fitted.y.mean(), rel=0.02)
    assert answers["probability"].mean() == pytest.approx(fitted.y.mean(), rel=0.1)


@pytest.mark.slow
def test_the_shift_follows_the_rows_weights():
    frame, _ = table(600)
    metrics = lifebelt.train(frame, target="y", true_rate=0.02).describe()["metrics"]
    assert metrics["mean_probability"] == pytest.approx(0.02, rel=0.03)


@pytest.mark.quality
def test_a_rare_rate_that_rises_over_time_is_warned_of_and_not_hidden():
    frame = pd.concat([table(7000, start=-6.5)[0], table(3000, seed=1, start=-5)[0]])
    with pytest.warns(lifebelt.LifebeltWarning, match="rate changes over time"):
        model = lifebelt.train(
            frame.assign(day=np.arange(10_000)), target="y", time="day", parameters={"eta": 0.3}
        )
    metrics = model.describe()["metrics"]
    assert 0 < metrics["observed_rate"] - metrics["mean_probability"] < 0.03


@pytest.mark.quality
@pytest.mark.parametrize(("rows", "start"), [(100, 0), (2000, -7), (20_000, -4)])
def test_the_warning_does_not_fire_by_chance(rows, start):
    _, p = table(rows, start=start)
    data, rng = dataset(table(rows)[0], target="y"), np.random.default_rng(0)
    draws = (replace(data, labels=1.0 * (rng.random(rows) < p)) for _ in range(300))
    assert sum(bool(miscalibration_warnings(each, np.log(p / (1 - p)))) for each in draws) <= 1
