"""Models that LightGBM fitted alone get LightGBM's answers."""

import pickle
import random
import re

import lightgbm
import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier, LGBMRanker, LGBMRegressor
from scipy.special import expit
from sklearn.pipeline import make_pipeline

import lifebelt
from lifebelt import LifebeltError, LifebeltWarning
from lifebelt.training.importing.source import read_booster
from tests.commands import run
from tests.servers import run_process

SMALL = {
    "n_estimators": 25,
    "min_child_samples": 5,
    "min_data_per_group": 5,
    "verbosity": -1,
    "n_jobs": 1,
}


def customers(rows, seed, new=False):
    """With `new`, there are categories and gaps that training never saw."""
    draw = np.random.default_rng(seed)

    def categories(values, order=None):
        drawn = draw.choice(np.array([*values, *[values[0] * 9] * new], object), rows)
        drawn[draw.random(rows) < 0.1] = None
        listed = order and [*order, *[values[0] * 9] * new]
        return pd.Categorical(drawn.tolist(), listed, ordered=bool(order))

    frame = pd.DataFrame(
        {
            "visits": draw.integers(1, 4, rows),
            "level": categories([1, 2, 3], order=[3, 1, 2]),
            "monthly spend": np.where(draw.random(rows) < 0.2, np.nan, draw.normal(size=rows)),
            "age": np.where(draw.random(rows) < 0.2 * new, np.nan, draw.normal(size=rows)),
            "size": categories(["S", "M", "L"], order=["S", "M", "L"]),
            "home town": categories([f"t{i}" for i in range(12)]),
            "store": categories([10, 20, 30, 40, 50, 60]),
            "member": draw.random(rows) < 0.5,
        }
    )
    signal = frame.select_dtypes("category").apply(lambda each: each.cat.codes % 2).sum(axis=1)
    signal += frame[["monthly spend", "age", "member", "visits"]].astype(float).sum(axis=1) - 5
    return frame, np.where(draw.logistic(size=rows) < signal, "good", "bad")


X, Y = customers(900, 0)
NEW, _ = customers(150, 1, new=True)
BINARY = (Y == "good") * 1


def weighted_loss(raw, data):
    labels, score = data.get_label(), expit(raw)
    weights = 2 * labels + 1
    return weights * score - 3 * labels, weights * score * (1 - score)


def booster(init_score=None, rounds=10, **parameters):
    settings = {"objective": "binary", "verbosity": -1, "num_threads": 1, **parameters}
    starts = init_score and np.full(len(X), init_score)
    return lightgbm.train(settings, lightgbm.Dataset(X, BINARY, init_score=starts), rounds)


def stopped_early():
    stop = [lightgbm.early_stopping(3, verbose=False)]
    classifier = LGBMClassifier(**{**SMALL, "n_estimators": 300, "learning_rate": 0.3})
    return classifier.fit(
        X[:600], BINARY[:600], eval_X=X[600:], eval_y=BINARY[600:], callbacks=stop
    )


ACCEPTED = {
    "gbdt": lambda: LGBMClassifier(**SMALL).fit(X, Y),
    "dart": lambda: LGBMClassifier(boosting_type="dart", **SMALL).fit(X, Y),
    "goss": lambda: booster(data_sample_strategy="goss"),
    "cross-entropy": lambda: booster(objective="cross_entropy"),
    "custom": lambda: booster(objective=weighted_loss),
    "early stopping": stopped_early,
    "many leaves": lambda: booster(num_leaves=150, min_data_in_leaf=2),
    "monotone": lambda: booster(monotone_constraints=[0, 0, 1, -1, 0, 0, 0, 0]),
    "zero as missing": lambda: booster(zero_as_missing=True),
    "no split": lambda: booster(min_data_in_leaf=800, feature_pre_filter=False),
}


def assert_answers_as(api, fitted, rows, records=None):
    fitted = getattr(fitted, "booster_", fitted)
    frame = (rows if records is None else records).astype(object)
    records = frame.where(frame.notna(), None).to_dict("records")
    answers = api.post("/predict?explain=features", json=records[:100]).json()
    paths = [a["paths"] for a in api.post("/predict?explain=paths", json=records[:20]).json()]
    expected = expit(fitted.predict(rows[:100], raw_score=True))
    np.testing.assert_allclose([a["probability"] for a in answers], expected, rtol=0, atol=1e-9)
    ends = [each[-1]["probability"] for each in paths]
    np.testing.assert_allclose(ends, expected[:20], rtol=0, atol=1e-9)
    ours = [[a["feature_contributions"][name] for name in records[0]] for a in answers]
    theirs = fitted.predict(rows[:100], pred_contrib=True)[:, :-1]
    np.testing.assert_allclose(ours, theirs, rtol=0, atol=1e-9)
    return answers


@pytest.mark.slow
@pytest.mark.parametrize("kind", ACCEPTED)
def test_each_kind_answers_as_lightgbm_does_from_an_object_and_from_files(kind, make_api, tmp_path):
    fitted = ACCEPTED[kind]()
    getattr(fitted, "booster_", fitted).save_model(tmp_path / "booster.txt")
    X[X.columns[::-1]][:200].to_csv(tmp_path / "sample.csv", index=False)
    for model, sample in ((fitted, X[:30]), (tmp_path / "booster.txt", tmp_path / "sample.csv")):
        described = lifebelt.from_lightgbm(model, sample, out=tmp_path / "m.json").describe()
        assert (described["threshold"], described["metrics"]) == (0.5, None)
        assert_answers_as(make_api(tmp_path / "m.json"), fitted, NEW)


@pytest.mark.slow
def test_an_array_is_matched_by_position_and_its_codes_are_categories(make_api, tmp_path):
    def as_numbers(frame):
        return frame[["age", "store", "visits"]].astype(float)

    array = as_numbers(X).to_numpy()
    fitted = LGBMClassifier(**SMALL).fit(array, BINARY, categorical_feature=[1])
    model = lifebelt.from_lightgbm(fitted, as_numbers(X)[:9], out=tmp_path / "m.json")
    assert model.describe()["features"][1]["categories"] == [10, 20, 30, 40, 50, 60]
    new = as_numbers(NEW)
    assert_answers_as(make_api(tmp_path / "m.json"), fitted, new.to_numpy(), new)
    assert lifebelt.from_lightgbm(fitted, array).describe()["input_order"][0] == "Column_0"
    with pytest.raises(LifebeltError, match="array of 3 columns"):
        lifebelt.from_lightgbm(fitted, X)


def test_classes_name_the_outcomes_and_a_gap_read_as_zero_is_warned_of():
    fitted = ACCEPTED["gbdt"]()
    model = lifebelt.from_lightgbm(fitted, X.assign(y=Y, note="x"), target="y")
    assert model.predict_frame(NEW)["prediction"].tolist() == fitted.predict(NEW).tolist()
    described = model.describe()
    assert described["metrics"]["accuracy"] == pytest.approx(fitted.score(X, Y))
    assert "sample" in described["provenance"]["validation"]
    answer = model.predict(
        {**X.iloc[0], "age": None, "monthly spend": None, "size": "S", "level": 1}
    )
    assert [(each["field"], "as 0" in each["message"]) for each in answer["warnings"]] == [
        ("age", True)
    ]


@pytest.mark.parametrize(
    ("fit", "options", "advice"),
    [
        (
            lambda: booster(rounds=40, objective=weighted_loss, init_score=1.0, num_leaves=3),
            {"beta": 3, "init_score": 1},
            "custom",
        ),
    ],
)
def test_a_weighted_model_gives_true_probabilities_once_told(fit, options, advice):
    fitted = fit()
    frame, labels = customers(3000, 2)
    sample = frame.assign(y=labels)
    with pytest.warns(LifebeltWarning, match=f"{advice}|mean probability") as caught:
        lifebelt.from_lightgbm(fitted, sample, target="y")
    assert advice in str(caught[0].message)
    model = lifebelt.from_lightgbm(fitted, sample, target="y", **options)
    metrics = model.describe()["metrics"]
    assert metrics["mean_probability"] == pytest.approx(metrics["observed_rate"], abs=0.04)
    scores = expit(fitted.predict(NEW, raw_score=True) + options.get("init_score", 0))
    assert [a["weighted_score"] for a in model.predict(NEW)] == pytest.approx(scores, abs=1e-9)


def test_scale_pos_weight_is_the_beta_unless_one_is_given():
    fitted = booster(rounds=40, scale_pos_weight=3, num_leaves=3)
    raw = fitted.predict(NEW, raw_score=True)
    for given, beta in ((None, 3), (1, 1)):
        answers = lifebelt.from_lightgbm(fitted, X, beta=given).predict(NEW)
        assert [a["probability"] for a in answers] == pytest.approx(expit(raw - np.log(beta)))


def test_class_weights_and_a_reversed_outcome_stop_the_import():
    with pytest.raises(LifebeltError, match=r"class weights.*beta=1 keeps"):
        lifebelt.from_lightgbm(booster(is_unbalance=True), X)
    with pytest.raises(LifebeltError, match=r"worse than chance.*positive="):
        lifebelt.from_lightgbm(booster(), X.assign(y=1 - np.asarray(BINARY, int)), target="y")


def test_a_labelled_sample_shows_weights_that_the_parameters_do_not():
    fitted = LGBMClassifier(**SMALL).fit(X, Y, sample_weight=np.where(BINARY, 8, 1))
    with pytest.warns(LifebeltWarning, match=r"looks like beta=\d"):
        lifebelt.from_lightgbm(fitted, X.assign(y=Y), target="y")


@pytest.mark.parametrize(
    ("fit", "message"),
    [
        (lambda: LGBMClassifier(**SMALL).fit(X, X["visits"]), "multiclass"),
        (lambda: LGBMRegressor(**SMALL).fit(X, BINARY), "'regression'"),
        (lambda: LGBMRanker(**SMALL).fit(X, BINARY, group=[900]), "'lambdarank'"),
        (lambda: booster(linear_tree=True), "linear trees"),
        (lambda: booster(boosting="rf", bagging_fraction=0.5, bagging_freq=1), "random forest"),
        (lambda: booster(sigmoid=2), "sigmoid of 2"),
        (lambda: make_pipeline(LGBMClassifier(**SMALL)).fit(X, Y), "pipeline"),
        (LGBMClassifier, "not fitted"),
    ],
)
def test_other_kinds_are_refused_plainly(fit, message):
    with pytest.raises(LifebeltError, match=message):
        lifebelt.from_lightgbm(fit(), X)


def test_a_sample_that_lightgbm_would_read_otherwise_is_refused(tmp_path):
    shouted = X.assign(size=X["size"].str.lower())
    with pytest.raises(LifebeltError, match="the answer is not LightGBM's"):
        lifebelt.from_lightgbm(booster(), shouted, out=tmp_path / "m.json")
    assert not list(tmp_path.iterdir())


def test_categories_that_fit_two_columns_are_not_guessed():
    draw = np.random.default_rng(0)
    frame = pd.DataFrame(draw.integers(3, size=(300, 2)), columns=["a", "b"])
    typed = frame.assign(b=pd.Categorical(frame["b"], [2, 0, 1], ordered=True))
    fitted = LGBMClassifier(**SMALL).fit(typed, frame.sum(axis=1) > 2)
    with pytest.raises(LifebeltError, match="fit two columns: a, b"):
        lifebelt.from_lightgbm(fitted, frame)
    scored = lifebelt.from_lightgbm(fitted, typed).predict_frame(frame)
    assert scored["probability"].tolist() == pytest.approx(fitted.predict_proba(typed)[:, 1])


@pytest.mark.slow
def test_damaged_text_is_refused_or_is_safe_for_lightgbm():
    text, draw = booster(rounds=3).model_to_string(), random.Random(0)
    for end in range(0, len(text) - 1, 97):
        if not text[:end].rstrip().endswith("end of parameters"):
            with pytest.raises(LifebeltError):
                read_booster(text[:end], "It")
    survivors = 0
    for _ in range(600):
        place = draw.randrange(text.index("end of trees"))
        try:
            checked = read_booster(
                text[:place] + draw.choice("019- \n=x") + text[place + 1 :], "It"
            )
        except LifebeltError:
            continue
        survivors += 1
        lightgbm.Booster(model_str=checked.text).predict(np.zeros((2, 8)), pred_contrib=True)
    assert 0 < survivors < 600


def test_the_command_takes_old_text_and_the_others_point_to_it(tmp_path):
    fitted = ACCEPTED["gbdt"]()
    # As LightGBM 3.0 wrote it, and then as Windows saved it.
    text = fitted.booster_.model_to_string().replace("version=v4", "version=v3")
    text = re.sub(
        "(?<=tree_sizes=).*", lambda m: " ".join(str(int(n) - 12) for n in m[0].split()), text
    )
    (tmp_path / "b.txt").write_text(text.replace("is_linear=0\n", ""), newline="\r\n")
    X.assign(y=Y).to_csv(tmp_path / "s.csv", index=False)
    (tmp_path / "b.pkl").write_bytes(pickle.dumps(fitted))

    result = run("import", "b.txt", "s.csv", "--target", "y", cwd=tmp_path)
    assert "On the sample" in result.stdout and "'good'" in result.stderr
    scored = lifebelt.load(tmp_path / "model.json").predict_frame(NEW)
    assert scored["probability"].tolist() == pytest.approx(fitted.predict_proba(NEW)[:, 1])
    assert "never loaded" in run("import", "b.pkl", "s.csv", cwd=tmp_path).stderr
    assert "lifebelt import" in run("predict", "s.csv", "--model", "b.txt", cwd=tmp_path).stderr


def test_the_server_points_to_the_command_too(tmp_path):
    booster(rounds=1).save_model(tmp_path / "b.txt")
    assert "lifebelt import" in run_process("serve", "--model", "b.txt", cwd=tmp_path).stderr
