"""`LifebeltClassifier`, against `train` and scikit-learn's own checks."""

import inspect
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks
from sklearn.utils.validation import check_is_fitted

import lifebelt
from lifebelt import LifebeltClassifier, LifebeltError
from tests.internals import few_trees, one_fold

RANDOM = np.random.default_rng(0)
X = pd.DataFrame(
    {"spend": RANDOM.normal(size=120).round(2), "plan": RANDOM.choice(["a", "b", "c"], 120)}
)
Y = (X.spend + RANDOM.normal(0, 0.3, 120) > 0.4).to_numpy().astype(int)  # 1 is the rarer

TOO_FEW_ROWS = "its table is too small: training needs 20 rows, and 5 of each class"
EXPECTED_FAILURES = {
    "check_classifier_data_not_an_array": TOO_FEW_ROWS,
    "check_classifiers_one_label_sample_weights": TOO_FEW_ROWS,
    "check_fit2d_1feature": TOO_FEW_ROWS,
    "check_n_features_in_after_fitting": TOO_FEW_ROWS,
    "check_sample_weight_equivalence_on_dense_data": (
        f"{TOO_FEW_ROWS}. Also, the copies of a repeated row may fall in different folds"
    ),
    "check_sample_weights_not_an_array": TOO_FEW_ROWS,
    "check_sample_weights_not_overwritten": TOO_FEW_ROWS,
    "check_sample_weights_pandas_series": TOO_FEW_ROWS,
    "check_sample_weights_shape": TOO_FEW_ROWS,
}


@pytest.fixture(autouse=True)
def quick():
    with few_trees(20), one_fold():
        yield


# The checks expect `predict` to give the likelier class, which it does at a beta of 1.
@pytest.mark.sampled(12)
@parametrize_with_checks(
    [LifebeltClassifier(beta=1)], expected_failed_checks=lambda _: EXPECTED_FAILURES
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_its_parameters_are_trains():
    keywords = inspect.signature(lifebelt.train).parameters
    given_to_fit = {"data", "target", "weight"}
    about_files = {
        "encoding",
        "out",
        "report",
        "scheduler",
        "labels",
        "label_time",
        "negative_after",
        "since",
        "until",
    }
    shared = keywords.keys() - given_to_fit - about_files
    assert LifebeltClassifier().get_params() == {name: keywords[name].default for name in shared}


@pytest.mark.parametrize("kind", [pd.DataFrame, pl.DataFrame, pa.table])
def test_it_is_the_model_that_train_gives(kind):
    weights = np.arange(120) % 3
    fitted = LifebeltClassifier(beta=3).fit(kind(X), pd.Series(Y, name="left"), weights)
    table = X.assign(left=Y, sample_weight=weights)
    model = lifebelt.train(table, target="left", weight="sample_weight", beta=3)
    assert fitted.model_.id == model.id
    assert (fitted.n_features_in_, list(fitted.feature_names_in_)) == (2, ["spend", "plan"])
    scored = model.predict_frame(X)
    assert fitted.predict_proba(kind(X))[:, 1].tolist() == scored.probability.tolist()
    assert fitted.predict(kind(X)).tolist() == scored.outcome.tolist()


@pytest.mark.sampled(12)
@pytest.mark.parametrize(
    "labels",
    [
        pd.Series(["stays", "goes"]),
        pd.Series(["stays", "goes"], dtype="category"),
        pd.Series([False, True]),
        pd.Series([False, True], dtype="boolean"),
        pd.Series([7, 2], dtype="Int64"),
        pd.Series([0.5, 1.5]),
        pd.Series(["A", "a"]),
        pd.Series(["", "x"]),
        pd.Series(["None", "NA"]),
        pd.Series([3, "x"]),
        pd.Series([b"b", b"a"]),
        pd.Series(pd.to_datetime(["2021-01-01", "2020-01-01"])),
    ],
    ids=lambda labels: f"{labels.dtype}-{labels[1]}",
)
def test_labels_come_back_and_columns_follow_the_classes(labels):
    y = labels.take(Y)
    for side in (0, 1):
        fitted = LifebeltClassifier(positive=labels[side], beta=1).fit(X, y)
        assert fitted.positive_ == labels[side]
        predicted = fitted.predict(X)
        assert (predicted == y.to_numpy()).mean() > 0.8
        assert (fitted.classes_[fitted.predict_proba(X).argmax(axis=1)] == predicted).all()


def test_beta_favours_the_positive_class_even_if_it_sorts_first():
    y = np.where(Y, "goes", "stays")
    keen, wary = (LifebeltClassifier(beta=beta).fit(X, y) for beta in (5, 0.2))
    assert keen.positive_ == keen.classes_[0] == keen.model_.describe()["positive"] == "goes"
    assert (keen.predict(X) == "goes").sum() > (wary.predict(X) == "goes").sum()


def test_names_and_indexes_do_not_matter():
    expected = LifebeltClassifier().fit(X, Y, np.arange(120)).predict_proba(X)
    odd = X.set_axis(["Target", "sample weight"], axis="columns").set_axis(np.arange(120) % 7)
    y, weights = (pd.Series(each, index=np.arange(120)[::-1]) for each in (Y, np.arange(120)))
    fitted = LifebeltClassifier().fit(odd, y.rename("target"), weights)
    assert fitted.predict_proba(odd).tolist() == expected.tolist()
    assert list(odd.columns) == ["Target", "sample weight"]


def test_a_row_with_no_values_is_answered_and_a_bad_one_raises():
    holed = X.mask(np.repeat(np.arange(120)[:, None] == 5, 2, axis=1))
    fitted = LifebeltClassifier().fit(holed, Y)
    typical = pd.DataFrame([fitted.model_.describe()["examples"][0]["record"]])
    assert fitted.predict_proba(holed)[5].tolist() == fitted.predict_proba(typical)[0].tolist()
    with pytest.raises(LifebeltError, match=r"row 1, column 'spend'.*'much'"):
        fitted.predict_proba(pd.DataFrame({"spend": [1, "much"], "plan": "a"}))


@pytest.mark.parametrize(
    ("y", "weights", "message"),
    [
        (Y[1:], None, "X has 120 rows, but y"),
        (Y, [1, 2], "X has 120 rows, but sample_weight"),
        (Y, -Y, "cannot be negative"),
        (["a", None] * 60, None, "no label at position 1"),
        (np.arange(120) % 3, None, "y has 3 classes"),
    ],
)
def test_bad_input_is_a_value_error(y, weights, message):
    with pytest.raises(ValueError, match=message):
        LifebeltClassifier().fit(X, y, weights)


@pytest.mark.slow
def test_it_works_in_scikit_learns_tools():
    pipeline = make_pipeline(StandardScaler(), LifebeltClassifier(increasing="x0"))
    y = np.where(Y, "goes", "stays")
    assert cross_val_score(pipeline, X[["spend"]], y, cv=2, scoring="roc_auc").min() > 0.85
    search = GridSearchCV(LifebeltClassifier(), {"beta": [0.05, 2]}, cv=2, scoring="recall")
    best = search.fit(X, Y).best_estimator_
    assert clone(best).beta == best.model_.describe()["beta"] == 2
    assert pickle.loads(pickle.dumps(best)).predict(X).tolist() == best.predict(X).tolist()


def test_a_search_can_set_one_of_lightgbms_parameters():
    fixed = {"num_iterations": 5}
    grid = {"parameters__num_leaves": np.array([3, 5])}
    search = GridSearchCV(LifebeltClassifier(parameters=fixed), grid, cv=2, error_score="raise")
    used = search.fit(X, Y).best_estimator_.model_.describe()["provenance"]["parameters"]
    assert used["num_leaves"] == search.best_params_["parameters__num_leaves"]
    assert used["num_iterations"] == 5 and fixed == {"num_iterations": 5}


def test_it_does_not_look_fitted_after_a_failed_fit():
    for classifier in (LifebeltClassifier(), LifebeltClassifier().fit(X, Y)):
        with pytest.raises(ValueError, match="only one class"):
            classifier.fit(X, np.zeros(120))
        with pytest.raises(NotFittedError):
            check_is_fitted(classifier)
