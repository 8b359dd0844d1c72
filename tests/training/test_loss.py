import math

import lightgbm
import numpy as np
import pytest
from scipy.special import expit

from lifebelt.model.kinds.number import NumberFeature
from lifebelt.model.schema import Schema
from lifebelt.model.trees.parse import read_trees
from lifebelt.training.dataset import Dataset
from lifebelt.training.fitting.boosting import fit
from lifebelt.training.fitting.loss import WeightedLoss
from lifebelt.training.fitting.parameters import default_parameters


@pytest.mark.parametrize("beta", [0.01, 1, 1.5, 100])
def test_the_derivatives_match_numerical_ones(beta):
    raw, labels, step = np.tile(np.linspace(-6, 6, 25), 2), np.repeat([0.0, 1.0], 25), 1e-3

    def defined(z):
        return -beta * labels * np.log(expit(z)) - (1 - labels) * np.log(1 - expit(z))

    loss = WeightedLoss(labels, beta)
    gradient, hessian = loss.derivatives(raw)
    below, at, above = defined(raw - step), defined(raw), defined(raw + step)
    np.testing.assert_allclose(loss.values(raw), at, rtol=1e-9)
    np.testing.assert_allclose(gradient, (above - below) / (2 * step), rtol=1e-5)
    np.testing.assert_allclose(hessian, (above - 2 * at + below) / step**2, rtol=1e-4)
    assert loss.derivatives(np.full(50, loss.start()))[0].sum() == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize(("labels", "beta"), [([1, 2], 1), ([0, np.nan], 1), ([0, 1], -1)])
def test_what_lightgbm_would_train_on_in_silence_is_refused(labels, beta):
    with pytest.raises(ValueError, match="must be"):
        WeightedLoss(np.array(labels, float), beta)


@pytest.mark.parametrize("beta", [1, 2.5])
def test_the_loss_equals_lightgbms_own_with_row_weights(passengers, beta):
    settings = {**default_parameters(passengers), "feature_fraction": 1.0}
    ours = fit(passengers, settings, 40, beta, seed=0).log_odds(passengers.matrix)
    columns, labels = passengers.schema.columns(passengers.matrix), passengers.labels
    weighted = lightgbm.Dataset(columns, labels, weight=(beta - 1) * labels + 1)
    theirs = lightgbm.train({**settings, "objective": "binary", "verbosity": -1}, weighted, 40)
    raw = theirs.predict(columns, raw_score=True)
    np.testing.assert_allclose(ours + math.log(beta), raw, rtol=0, atol=1e-9)


def test_the_worked_example_of_six_passengers():
    features = (NumberFeature(name="female"),)
    schema = Schema(kind="table", target="y", positive="1", negative="0", features=features)
    labels = np.array([1.0, 1, 1, 1, 0, 0])
    data = Dataset(schema, labels[:, None], labels, np.arange(6))
    settings = {"learning_rate": 0.1, "min_data_in_leaf": 1, "min_data_in_bin": 1, "num_leaves": 2}
    boosting = fit(data, settings, 1, beta=1, seed=0)
    [tree] = read_trees(boosting.text, 1)
    assert boosting.base_log_odds == pytest.approx(math.log(2))
    assert tuple(tree.values) == pytest.approx((-0.3, 0.15))
    assert boosting.log_odds(data.matrix[[0, 5]]) == pytest.approx([0.843, 0.393], abs=5e-4)


def test_every_leaf_value_follows_from_the_residuals(model, kaggle_rows):
    described = model.describe()
    beta, settings = described["beta"], described["provenance"]["parameters"]
    labels = np.array([float(row["Survived"]) for row in kaggle_rows])
    raw = np.full(len(labels), math.log(beta * 342 / 549))
    weights = (beta - 1) * labels + 1
    for stored in np.transpose([each["tree_contributions"] for each in model.predict(kaggle_rows)]):
        _, leaf = np.unique(stored, return_inverse=True)
        q = expit(raw)
        residuals = np.bincount(leaf, beta * labels - weights * q)
        curvature = np.bincount(leaf, weights * q * (1 - q)) + settings["lambda_l2"]
        values = (settings["learning_rate"] * residuals / curvature)[leaf]
        # LightGBM keeps gradients in single precision.
        np.testing.assert_allclose(stored, values, rtol=0, atol=1e-7)
        raw += values
