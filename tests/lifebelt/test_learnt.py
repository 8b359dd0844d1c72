"""Importances and effects, against LightGBM's SHAP values and scikit-learn's partial dependence."""

import html
import json
import re
from pathlib import Path

import lightgbm
import numpy as np
import pandas as pd
import pytest
from scipy.stats import ks_2samp
from sklearn.inspection import partial_dependence

import lifebelt
from lifebelt import LifebeltClassifier, LifebeltError
from lifebelt.training.measuring.metrics import Scores
from tests.internals import dataset, few_trees, one_fold
from tests.training.test_order import GRADES, ORDER, loans, train

FORMATS = Path(__file__).parents[1] / "model" / "formats"


def applications(rows=300):
    random, frame = np.random.default_rng(1), loans(rows)
    applied = pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(300, size=rows), "D")
    days = random.integers(1, 200, rows) + 150 * frame.y
    return frame.assign(
        debt=frame.debt.mask(random.random(rows) < 0.1),
        town=np.take(["Ayr", "Bath", "Cork"], random.integers(2, size=rows) + frame.y),
        owner=random.random(rows) < 0.1 + 0.7 * frame.y,
        applied=applied.strftime("%Y-%m-%d"),
        joined=(applied - pd.to_timedelta(days.to_numpy(), "D")).strftime("%Y-%m-%d"),
    )


FRAME = applications()
X, WEIGHTS = FRAME.drop(columns="y"), 1 + np.arange(len(FRAME)) % 5


@pytest.fixture(scope="module")
def fitted():
    with few_trees(30), one_fold():
        return LifebeltClassifier(order=ORDER, time="applied").fit(X, FRAME.y, WEIGHTS)


@pytest.mark.parametrize("name", ["joined", "grade", "debt", "town", "owner"])
def test_effects_equal_scikit_learns_partial_dependence(fitted, name):
    other = X[:100].assign(applied=lambda frame: frame.applied.mask(frame.index < 9))
    for data, rows, weights in ((None, X, WEIGHTS), (other, other, None)):
        effect = fitted.model_.effect(name, data)
        grid = {name: effect.value.to_numpy(object)}
        expected = partial_dependence(
            fitted, rows, [name], custom_values=grid, sample_weight=weights
        )
        assert effect.probability.tolist() == pytest.approx(expected["average"][0], abs=1e-8)
        assert effect.probability.nunique() > 1


def test_an_effect_has_the_features_own_values(fitted):
    assert fitted.model_.effect("Grade").value.tolist() == GRADES
    debts = fitted.model_.effect("debt").value
    assert len(debts) == 20 and debts.is_monotonic_increasing and debts.isin(X.debt).all()
    mostly_zero = X.assign(debt=X.debt.where(X.index % 10 == 0, 0))
    assert len(fitted.model_.effect("debt", mostly_zero)) > 15


def test_an_imported_models_figures_equal_lightgbms():
    rows = X[["debt", "town", "owner"]].astype({"town": "category"})
    estimator = lightgbm.LGBMClassifier(n_estimators=10, verbose=-1, n_jobs=1).fit(rows, FRAME.y)
    model = lifebelt.from_lightgbm(estimator, rows)
    for data, used in ((None, rows), (rows[:50], rows[:50])):
        sizes = np.abs(estimator.predict(used, pred_contrib=True)[:, :-1]).mean(axis=0)
        importance = model.importance(data)
        assert importance.importance.is_monotonic_decreasing
        expected = dict(zip(rows, sizes, strict=True))
        assert dict(importance.to_numpy()) == pytest.approx(expected, abs=1e-8)
    effect = model.effect("debt")
    expected = partial_dependence(estimator, rows, ["debt"], custom_values={"debt": effect.value})
    assert effect.probability.tolist() == pytest.approx(expected["average"][0], abs=1e-8)


def test_a_large_weighted_table_is_sampled_by_weight_and_no_row_is_kept(tmp_path):
    frame = loans(4000).assign(w=lambda frame: np.where(frame.debt > 1, 20, 1))
    model = train(frame, weight="w", out=tmp_path / "model.json")
    stored, exact = model.effect("grade").probability, model.effect("grade", frame).probability
    unweighted = model.effect("grade", frame.drop(columns="w")).probability
    assert (stored - exact).abs().max() < 0.02 < 0.1 < (stored - unweighted).abs().max()
    learnt = json.loads((tmp_path / "model.json").read_text())["learnt"]
    assert learnt["rows"] == 1000 and len(json.dumps(learnt)) < 1000


@pytest.mark.parametrize("name", ["1-passengers", "2-passengers", "3-passengers"])
def test_an_older_file_says_to_train_again_or_to_pass_a_table(name):
    model = lifebelt.load(FORMATS / f"{name}.json")
    for call in (model.importance, lambda: model.effect("sex")):
        with pytest.raises(LifebeltError, match="Train it again, or pass a table"):
            call()
    people = pd.DataFrame({"pclass": [1, 3], "sex": ["female", "male"], "age": [30, 40]})
    people = people.assign(sibsp=0, parch=0, fare=20, embarked="S", title=["Mrs", "Mr"])
    assert model.effect("age", people).value.tolist() == [30, 40]
    assert model.importance(people).importance[0] > 0


def test_a_wrong_feature_or_table_is_refused(fitted):
    for arguments, message in (
        (["height"], "feature must be one of grade, debt"),
        (["debt", X.assign(debt="much")], "row 0, column 'debt'"),
        (["debt", X.assign(debt=None)], "no value of 'debt'"),
        (["debt", X.drop(columns="grade")], "grade"),
        (["debt", X[:0]], "no rows"),
    ):
        with pytest.raises(LifebeltError, match=message):
            fitted.model_.effect(*arguments)


def test_ks_equals_scipys():
    data = dataset(loans(), target="y")
    debts = data.matrix[:, 0].round(1)  # with ties
    expected = ks_2samp(debts[data.labels == 1], debts[data.labels == 0]).statistic
    assert Scores(data, debts, 0.5).kolmogorov_smirnov() == pytest.approx(expected)


@pytest.mark.slow
def test_the_card_has_effects_gini_options_and_the_hash(tmp_path):
    model = train(FRAME, order=ORDER, time="applied", report=tmp_path / "card.html").describe()
    card = html.unescape((tmp_path / "card.html").read_text("utf-8")).replace("<wbr>", "")
    assert f"<b>Gini</b> is {2 * model['metrics']['auc'] - 1:.3f}" in card
    assert model["provenance"]["data_sha256"] in card and json.dumps(ORDER) in card
    assert re.findall(r">(\w+)</text>", card.split("<h3>Effect of grade")[1])[:6] == GRADES


def test_the_classifiers_importances_follow_its_columns(fitted):
    sizes = dict(fitted.model_.importance().to_numpy()) | {"applied": 0}
    assert fitted.feature_importances_.tolist() == [sizes[name] for name in X]
