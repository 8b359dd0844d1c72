"""An imported model's categories get LightGBM's answers, or the import says why they cannot."""

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier

import lifebelt
from lifebelt import LifebeltError, LifebeltWarning
from tests.commands import score_file
from tests.training.test_importing import SMALL, assert_answers_as


def fit(categories, ordered=False, as_codes=False):
    """A model in which neighbouring categories have very different answers, and its rows."""
    draw = np.random.default_rng(0)
    codes = draw.integers(-1, len(categories), 600)
    tier = pd.Categorical.from_codes(codes, pd.Index(categories), ordered)
    frame = pd.DataFrame({"x": draw.normal(size=600), "tier": tier})
    labels = draw.logistic(size=600) < frame["x"] + np.where(codes < 0, 0, 4 * (codes % 2) - 2)
    if as_codes:
        frame["tier"] = frame["tier"].astype(float)
        return LGBMClassifier(**SMALL).fit(frame, labels, categorical_feature=["tier"]), frame
    return LGBMClassifier(**SMALL).fit(frame, labels), frame


@pytest.mark.slow
@pytest.mark.parametrize("ordered", [False, True])
@pytest.mark.parametrize(
    "categories",
    [
        ["Gold", "Gold ", "Gold\t", "gold"],
        ["Gold ", "Tin", "a b", "a  b"],
        [" padded", "NA", "nan", "x"],
        ["1", "01", "1.0", "1 "],
        [1, "a", 2.5, "b"],
        [2**53, 2**53 + 1, 2**53 + 2],
        [0.1, 0.25, 1e-7],
        [False, True],
        [],
    ],
    ids=str,
)
def test_lookalike_categories_stay_apart_at_every_door(categories, ordered, make_api, tmp_path):
    fitted, frame = fit(categories, ordered)
    expected = fitted.predict_proba(frame)[:, 1]
    fitted.booster_.save_model(tmp_path / "b.txt")
    frame.astype(object).to_csv(tmp_path / "s.csv", index=False)
    for source, sample in ((fitted, frame), (tmp_path / "b.txt", tmp_path / "s.csv")):
        model = lifebelt.from_lightgbm(source, sample, out=tmp_path / "m.json")
        assert model.predict_frame(frame)["probability"].tolist() == pytest.approx(expected)
    assert_answers_as(make_api(tmp_path / "m.json"), fitted, frame)
    score_file(model, tmp_path / "s.csv", tmp_path / "o.csv").check()
    assert pd.read_csv(tmp_path / "o.csv")["probability"].tolist() == pytest.approx(expected)


@pytest.mark.parametrize(("trained", "value"), [([], "Gold"), (["Gold", "Gold "], " Gold")])
@pytest.mark.usefixtures("any_table")
def test_a_value_that_is_no_one_category_is_unknown(trained, value):
    fitted, frame = fit(trained)
    new = frame.assign(tier=pd.Categorical([value] * len(frame)))
    scored = lifebelt.from_lightgbm(fitted, frame).predict_frame
    with pytest.warns(LifebeltWarning, match="unlike anything"):
        assert scored(new)["probability"].tolist() == pytest.approx(fitted.predict_proba(new)[:, 1])


@pytest.mark.parametrize("categories", [["a", "b", "c"], [10, 20, 30], []], ids=str)
def test_a_samples_column_may_be_all_null(categories):
    fitted, frame = fit(categories)
    for blank in (None, pd.Categorical([None] * len(frame))):
        scored = lifebelt.from_lightgbm(fitted, frame.assign(tier=blank)).predict_frame(frame)
        assert scored["probability"].tolist() == pytest.approx(fitted.predict_proba(frame)[:, 1])


@pytest.mark.parametrize(
    ("categories", "cause"),
    [
        ([1, "1", 2], "1, '1', which"),
        (["true", True, "x"], "'true', True, which"),
        ([0.5, "0.5"], "0.5, '0.5', which"),
        (["Gold ", " Gold"], "'Gold ', ' Gold', which"),
        ([(1, 2), (1, 2, 3), "x"], "such as tuples"),
    ],
)
def test_categories_that_a_record_cannot_give_are_refused(categories, cause):
    with pytest.raises(LifebeltError, match=cause):
        lifebelt.from_lightgbm(*fit(categories))


@pytest.mark.parametrize("ordered", [False, True])
@pytest.mark.parametrize("categories", [["a", "b", "c"], [10, 20, 30], [1, 2, 3]], ids=str)
def test_a_sample_of_pandas_codes_is_refused(categories, ordered):
    fitted, frame = fit(categories, ordered)
    with pytest.raises(LifebeltError, match=r"'tier' holds 0.*other codes"):
        lifebelt.from_lightgbm(fitted, frame.assign(tier=frame["tier"].cat.codes))


@pytest.mark.parametrize("dtype", [float, "category"])
@pytest.mark.parametrize("labels", [[10, 20, 30, 40], [1, 2, 3, 4], [1, 2, 5, 10], [3, 7, 8, 8]])
def test_a_sample_of_labels_is_refused_for_a_model_of_codes(labels, dtype):
    fitted, frame = fit([0, 1, 2, 3], as_codes=True)
    sample = frame.assign(tier=frame["tier"].map(dict(enumerate(labels))).astype(dtype))
    with pytest.raises(LifebeltError, match="other codes"):
        lifebelt.from_lightgbm(fitted, sample)


@pytest.mark.parametrize("blank", ["", " "])
def test_a_blank_category_is_not_a_missing_value(blank):
    fitted, frame = fit([blank, "a", "b"])
    with pytest.warns(LifebeltWarning, match="has a blank category"):
        scored = lifebelt.from_lightgbm(fitted, frame).predict_frame(frame)
    assert scored["probability"].tolist() == pytest.approx(fitted.predict_proba(frame)[:, 1])


def test_a_sample_of_other_words_is_refused():
    fitted, frame = fit(["Gold", "Tin"])
    with pytest.raises(LifebeltError, match="holds g, t, but the model's values are Gold, Tin"):
        lifebelt.from_lightgbm(fitted, frame.assign(tier=frame["tier"].str[0]))


@pytest.mark.filterwarnings("ignore:.*unlike anything")
@pytest.mark.parametrize("as_codes", [False, True])
@pytest.mark.parametrize("count", [4, 150])
def test_a_sample_may_hold_new_and_rare_codes(count, as_codes):
    fitted, frame = fit(list(range(1, count + 1)), as_codes=as_codes)
    sample = frame.astype({"tier": float})
    sample.loc[:60, "tier"] = 999
    for rows in (sample, frame[:20], frame[:100]):
        scored = lifebelt.from_lightgbm(fitted, rows).predict_frame(frame)
        assert scored["probability"].tolist() == pytest.approx(fitted.predict_proba(frame)[:, 1])
