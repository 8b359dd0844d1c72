"""An imported XGBoost model gives XGBoost's probabilities and SHAP values."""

import json
import pickle
import random
import sys
from pathlib import Path

import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from sklearn.datasets import load_breast_cancer
from sklearn.linear_model import LogisticRegression
from xgboost import XGBClassifier, XGBRegressor

import lifebelt
from lifebelt import LifebeltError, LifebeltWarning
from lifebelt.model.reporter import Reporter
from lifebelt.training.importing.xgboost import reading, trees
from tests.commands import run, score_file
from tests.samples import read_csv

SMALL = {"n_estimators": 8, "max_depth": 4, "n_jobs": 1, "enable_categorical": True}
ROUNDING = 3e-6
PASSENGERS = Path(__file__).parents[2] / "training/data/passengers.csv"


def customers(rows, seed):
    draw = np.random.default_rng(seed)

    def categories(listed):
        return pd.Categorical.from_codes(draw.integers(-1, len(listed), rows), listed)

    frame = pd.DataFrame(
        {
            "visits": draw.integers(-2, 3, rows),
            "monthly spend": np.where(draw.random(rows) < 0.2, np.nan, draw.normal(size=rows)),
            "rate": draw.integers(10, size=rows) / 10,
            "size": categories(["S", "M", "L"]),
            "town": categories([f"t{number}" for number in range(40)]),
            "store": categories([30, 10, -5, 2**40, 50]),
            "member": draw.random(rows) < 0.5,
        }
    )
    signal = frame.select_dtypes("category").apply(lambda each: each.cat.codes % 2).sum(axis=1)
    signal += frame.select_dtypes(exclude="category").astype(float).sum(axis=1) - 3
    return frame, (draw.logistic(size=rows) < signal) * 1


X, Y = customers(500, 0)
NEW, NEW_Y = customers(80, 1)
NUMBERS = ["visits", "monthly spend", "rate"]


def fit(frame=X, labels=Y, **settings):
    return XGBClassifier(**SMALL | settings).fit(frame, labels)


def assert_agrees(model, estimator, frame):
    answers = model.predict(frame, explain="features")
    scores = [answer["weighted_score"] for answer in answers]
    assert scores == pytest.approx(estimator.predict_proba(frame)[:, 1], abs=ROUNDING)
    rows = xgboost.DMatrix(frame, missing=estimator.missing, enable_categorical=True)
    rounds = (0, getattr(estimator, "best_iteration", -1) + 1)
    theirs = estimator.get_booster().predict(rows, pred_contribs=True, iteration_range=rounds)
    ours = pd.DataFrame([each["feature_contributions"] for each in answers])[
        frame.columns
    ].to_numpy()
    assert ours == pytest.approx(theirs[:, :-1], abs=ROUNDING)


def document_of(estimator):
    return json.loads(estimator.get_booster().save_raw("json"))


@pytest.mark.parametrize("seed", range(8))
def test_generated_models_agree(seed):
    draw = random.Random(seed)
    settings = {
        "max_depth": draw.choice([1, 3, 9]),
        "grow_policy": draw.choice(["depthwise", "lossguide"]),
        "tree_method": draw.choice(["hist", "approx"]),
        "max_cat_to_onehot": draw.choice([1, 100]),
        "min_child_weight": draw.choice([0.01, 1]),
        "base_score": draw.choice([None, 0.1]),
        "scale_pos_weight": draw.choice([1, 3.5]),
        "num_parallel_tree": draw.choice([1, 2]),
        "subsample": draw.choice([0.7, 1]),
    }
    weights = np.random.default_rng(seed).lognormal(sigma=seed % 3, size=len(X))
    estimator = XGBClassifier(**SMALL | settings).fit(X, Y, sample_weight=weights)
    model = lifebelt.from_xgboost(estimator, X[:40])  # which lacks many towns
    assert model.describe()["beta"] == settings["scale_pos_weight"]
    assert_agrees(model, estimator, NEW)


@pytest.mark.slow
@pytest.mark.parametrize("table", ["passengers", "breast cancer"])
def test_real_tables_agree(table):
    if table == "passengers":
        frame = pd.read_csv(PASSENGERS).drop(columns=["PassengerId", "Name", "Ticket"])
        frame = frame.astype(dict.fromkeys(["Pclass", "Sex", "Cabin", "Embarked"], "category"))
        labels = frame.pop("Survived")
    else:
        frame, labels = load_breast_cancer(return_X_y=True, as_frame=True)
    estimator = fit(frame[::2], labels[::2], n_estimators=50, max_depth=6)
    assert_agrees(lifebelt.from_xgboost(estimator, frame[::2]), estimator, frame)


def test_lightgbm_gives_the_same_without_the_core(monkeypatch):
    monkeypatch.setattr("lifebelt.model.trees.core.IS_BUILT", False)
    assert_agrees(lifebelt.from_xgboost(estimator := fit(), X[:40]), estimator, NEW)


@pytest.mark.parametrize("gamma", [3, 1e6])
def test_pruned_nodes_are_left_out(gamma):
    estimator = fit(X[NUMBERS], tree_method="exact", gamma=gamma, enable_categorical=False)
    [first, *_] = document_of(estimator)["learner"]["gradient_booster"]["model"]["trees"]
    assert int(first["tree_param"]["num_deleted"])
    assert_agrees(lifebelt.from_xgboost(estimator, X[:40]), estimator, NEW[NUMBERS])


def test_early_stopping_keeps_the_best_rounds():
    settings = {"n_estimators": 50, "learning_rate": 1, "num_parallel_tree": 2}
    estimator = XGBClassifier(**SMALL | settings, early_stopping_rounds=3)
    estimator.fit(X, Y, eval_set=[(NEW, NEW_Y)], verbose=False)
    assert estimator.best_iteration + 1 < estimator.get_booster().num_boosted_rounds()
    assert_agrees(lifebelt.from_xgboost(estimator.get_booster(), X[:40]), estimator, NEW)


@pytest.mark.parametrize("missing", [0, -999, 2, 0.1])
def test_another_number_may_mean_missing(missing):
    known, new = (each.fillna({"monthly spend": missing}) for each in (X, NEW))
    estimator = fit(known, missing=missing)
    model = lifebelt.from_xgboost(estimator, known[:80])
    assert_agrees(model, estimator, pd.concat([new, NEW, new.astype({"rate": "float32"})]))
    assert (
        lifebelt.from_xgboost(estimator.get_booster(), known[:80], missing=missing).id == model.id
    )


def test_a_missing_number_that_means_something_else_too_is_refused():
    booster = fit().get_booster()
    with pytest.raises(LifebeltError, match="also a category of 'store'"):
        lifebelt.from_xgboost(booster, X, missing=-5)
    with pytest.raises(LifebeltError, match="also an outcome"):
        lifebelt.from_xgboost(booster, X.assign(y=2 * Y - 1), target="y", missing=-1)


def test_a_base_margin_replaces_the_base_score():
    estimator = XGBClassifier(**SMALL).fit(X, Y, base_margin=np.zeros(len(X)))
    scored = lifebelt.from_xgboost(estimator, X[:40], init_score=0).predict_frame(NEW)
    theirs = estimator.predict_proba(NEW, base_margin=np.zeros(len(NEW)))[:, 1]
    assert list(scored.probability) == pytest.approx(theirs, abs=ROUNDING)


def test_a_boundary_is_the_last_float64_that_goes_left():
    drawn = np.random.default_rng(0).integers(2**32, size=500, dtype=np.uint32).view(np.float32)
    for threshold in [*drawn[np.isfinite(drawn)], *np.float32([0, -0.0, 1, -1, 2**24])]:
        last = trees.boundary(float(threshold))
        assert np.float32(last) < threshold <= np.float32(np.nextafter(last, np.inf))


@pytest.mark.slow
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_values_on_a_split_go_xgboosts_way_at_every_door(dtype, make_api, tmp_path):
    steps = np.arange(300) % 10
    known = pd.DataFrame({"rate": (steps - 3) / 10})
    estimator = fit(known, steps % 2, max_depth=9)
    splits = np.unique(known.rate).astype(np.float32)
    below = np.nextafter(splits, np.float32(-1))
    ties = (splits.astype(float) + below) / 2
    values = np.r_[known.rate[:10], splits, below, ties, *(np.nextafter(ties, e) for e in (-1, 1))]
    values = np.r_[values[np.abs(values) > 1e-35], 0, -0.0, 2e-35, -2e-35].astype(dtype)
    frame = pd.DataFrame({"rate": values})
    model = lifebelt.from_xgboost(estimator, known, out=tmp_path / "m.json")

    frame.to_csv(tmp_path / "in.csv", index=False)
    score_file(model, tmp_path / "in.csv", tmp_path / "out.csv").check()
    client = lifebelt.Client()
    api = client._http = make_api(model=tmp_path / "m.json")
    tensor = {"name": "rate", "shape": [len(values)], "datatype": f"FP{dtype[-2:]}"}
    inputs = [tensor | {"data": [float(str(value)) for value in values]}]
    outputs = api.post("/v2/models/outcome/infer", json={"inputs": inputs}).json()["outputs"]
    answers = {
        "CSV": read_csv(tmp_path / "out.csv"),
        "frame": model.predict_frame(frame).to_dict("records"),
        "client": client.predict(frame),
        "/predict": [api.post("/predict", content=f'{{"rate": {v!s}}}').json() for v in values],
    }
    doors = {door: [float(a["probability"]) for a in each] for door, each in answers.items()}
    [doors["/v2"]] = (each["data"] for each in outputs if each["name"] == "probability")
    for door, probabilities in doors.items():
        theirs = estimator.predict_proba(frame)[:, 1]
        assert probabilities == pytest.approx(theirs, abs=ROUNDING), door


def test_a_path_reads_as_xgboosts_own_test():
    known = pd.DataFrame({"calls": np.arange(300) % 3, "rate": np.arange(300) % 2 / 10})
    estimator = fit(known, (known.calls == 1) & (known.rate > 0), n_estimators=1)
    answers = lifebelt.from_xgboost(estimator, known).predict(known[:6], explain="paths")
    texts = {each["text"] for answer in answers for each in answer["paths"][0]["conditions"]}
    assert texts == {"rate < 0.1", "rate >= 0.1", "calls < 1", "1 <= calls < 2", "calls >= 2"}


def test_an_unseen_category_goes_where_a_missing_one_does():
    estimator = fit()
    scored = lifebelt.from_xgboost(estimator, X[:40]).predict_frame(
        NEW.assign(town=NEW.town.cat.rename_categories({"t1": "new", "t2": "newer"}))
    )
    theirs = estimator.predict_proba(NEW.assign(town=NEW.town.mask(NEW.town.isin(["t1", "t2"]))))
    assert list(scored.probability) == pytest.approx(theirs[:, 1], abs=ROUNDING)


def test_an_arrays_numbers_are_its_codes():
    matrix = np.column_stack([X.rate, X.town.cat.codes.replace(-1, np.nan) * 3])
    estimator = fit(matrix, feature_types=["q", "c"])
    frame = pd.DataFrame(matrix).add_prefix("Column_")
    scored = lifebelt.from_xgboost(estimator, matrix).predict_frame(frame)
    theirs = estimator.predict_proba(matrix)[:, 1]
    assert list(scored.probability) == pytest.approx(theirs, abs=ROUNDING)


@pytest.mark.parametrize("names", [["Köln", "Zürich", "東京"], ["b", "éa", "ü"]])
def test_categories_that_xgboost_garbles_come_from_the_sample(names):
    frame = X[["rate"]].assign(size=X["size"].cat.rename_categories(names))
    estimator, texts = fit(frame), frame.astype({"size": object})
    for sample in (frame[:2], texts):
        assert_agrees(lifebelt.from_xgboost(estimator, sample), estimator, frame[:40])
    with pytest.raises(LifebeltError, match="not ASCII"):
        lifebelt.from_xgboost(estimator, texts[texts["size"] != names[1]])


@pytest.mark.parametrize("is_saved_again", [False, True])
def test_a_file_with_no_encoder_needs_the_dtypes(is_saved_again, tmp_path):
    known = X.drop(columns="store")
    document = document_of(estimator := fit(known))
    # As XGBoost 2 wrote it.
    del document["learner"]["gradient_booster"]["model"]["cats"]
    settings = document["learner"]["learner_model_param"]
    settings["base_score"] = settings["base_score"].strip("[]")
    (path := tmp_path / "old.json").write_text(json.dumps(document | {"version": [2, 1, 4]}))
    if is_saved_again:
        xgboost.Booster(model_file=path).save_model(path)
    known[:20].to_parquet(tmp_path / "s.parquet")
    for sample in (known[:20], tmp_path / "s.parquet"):
        with pytest.warns(LifebeltWarning, match="training's order"):
            model = lifebelt.from_xgboost(path, sample)
        assert_agrees(model, estimator, NEW[known.columns])
    for sample in (known.astype({"size": object}), known.assign(size=known["size"].cat.codes + 2)):
        with pytest.raises(LifebeltError, match="does not list the categories of 'size'"):
            lifebelt.from_xgboost(path, sample)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: fit(booster="dart"), "dart"),
        (lambda: XGBClassifier(booster="gblinear", n_jobs=1).fit(X[NUMBERS], Y), "gblinear"),
        (lambda: fit(labels=X.visits + 2), "multiclass"),
        (lambda: fit(X[NUMBERS], np.c_[Y, Y], multi_strategy="multi_output_tree"), "vector leaves"),
        (lambda: fit(objective="binary:hinge"), "binary:hinge"),
        (lambda: XGBRegressor(**SMALL).fit(X, Y), "reg:squarederror"),
        (lambda: fit(X[["rate"]] * 1e-37, X.rate > 0.5), "splits 'rate' at 6e-38"),
        (XGBClassifier, "not fitted"),
        (LogisticRegression, "scikit-learn's LogisticRegression.*--probability.*--reference"),
    ],
)
def test_other_kinds_are_refused_by_name(make, message):
    with pytest.raises(LifebeltError, match=message):
        lifebelt.from_xgboost(make(), X)


def test_other_files_are_refused_by_name(tmp_path):
    booster = fit().get_booster()
    files = {
        "UBJSON": booster.save_raw("ubj"),
        "dump": booster.get_dump()[0].encode(),
        "cut short": booster.save_raw("json")[:-9],
        "is a pickle.*--probability": pickle.dumps(booster),
        "CatBoost.*--reference": b"CBM1\x00\x00",
        "ONNX": b"\x08\x08\x12\x08skl2onnx",
        "neither": b"",
    }
    for message, content in files.items():
        (tmp_path / "m").write_bytes(content)
        with pytest.raises(LifebeltError, match=message):
            lifebelt.from_xgboost(tmp_path / "m", X)


def test_a_damaged_tree_is_refused_or_is_safe_for_lightgbm():
    text, draw, survivors = json.dumps(document_of(fit(n_estimators=1))), random.Random(0), 0
    for _ in range(200):
        document = json.loads(text)
        [tree] = document["learner"]["gradient_booster"]["model"]["trees"]
        values = draw.choice([each for each in tree.values() if isinstance(each, list)])
        values[draw.randrange(len(values))] = draw.choice([-1, 0, 1, 5, 2**40, 0.5, None, "\n"])
        try:
            model = reading.read_document(document, "It", None, Reporter())
        except LifebeltError:
            continue
        survivors += 1
        booster = lightgbm.Booster(model_str=model.text)
        assert np.isfinite(booster.predict(np.zeros((1, 7)), pred_contrib=True)).all()
    assert 0 < survivors < 200


@pytest.mark.parametrize("offset", [None, 1, float("nan")])
def test_a_damaged_list_of_categories_is_refused(offset, tmp_path):
    document = document_of(fit(X[["size"]]))
    document["learner"]["gradient_booster"]["model"]["cats"]["enc"][0]["offsets"][0] = offset
    (tmp_path / "m.json").write_text(json.dumps(document))
    with pytest.raises(LifebeltError, match="damaged"):
        lifebelt.from_xgboost(tmp_path / "m.json", X)


def test_a_wrong_translation_is_caught_before_writing(monkeypatch, tmp_path):
    monkeypatch.setattr(trees, "boundary", float)
    with pytest.raises(LifebeltError, match="the answer is not XGBoost's"):
        lifebelt.from_xgboost(fit(), X, out=tmp_path / "m.json")
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
@pytest.mark.parametrize("has_xgboost", [True, False])
def test_the_command_never_replaces_the_users_model(has_xgboost, tmp_path, monkeypatch):
    estimator = fit()
    estimator.save_model(theirs := tmp_path / "model.json")
    saved = theirs.read_bytes()
    (tmp_path / "copy.json").write_bytes(saved)
    X.assign(y=np.where(Y, "yes", "no"))[:100].to_csv(tmp_path / "s.csv", index=False)
    (tmp_path / "r.csv").write_text("feature,code,text\n" + "".join(f"{n},{n},Low\n" for n in X))

    def importing(name, *flags):
        with monkeypatch.context() as patch:
            patch.setitem(sys.modules, "xgboost", xgboost if has_xgboost else None)
            return run("import", name, "s.csv", *flags, cwd=tmp_path)

    flags = ("--target", "y", "--favourable", "no", "--reasons", "r.csv", "--missing", "-999")
    result = importing("model.json", *flags).check()
    assert ("answers as XGBoost does" in " ".join(result.stdout.split())) == has_xgboost
    assert ("not compared" in result.stderr) != has_xgboost
    model = lifebelt.load(tmp_path / "lifebelt-model.json")
    assert_agrees(model, estimator, NEW)
    assert model.predict_frame(NEW, explain="reasons").reason_1.notna().any()

    assert "same file" in importing("model.json", "--out", "model.json").stderr
    assert "would replace" in importing("copy.json").stderr
    assert "already a Lifebelt" in importing("lifebelt-model.json", "--out", "new.json").stderr
    assert "lifebelt import" in run("predict", "s.csv", cwd=tmp_path).stderr
    assert theirs.read_bytes() == saved


def test_an_estimators_monotone_constraints_are_kept():
    estimator = fit(monotone_constraints={"visits": 1, "rate": -1, "size": 1, "member": 1})
    features = lifebelt.from_xgboost(estimator, X).describe()["features"]
    kept = {each["name"]: each["monotone"] for each in features if each["monotone"]}
    assert kept == {"visits": "increasing", "rate": "decreasing", "member": "increasing"}


def test_a_sample_with_a_sentinel_stops_until_missing_is_given():
    frame = X[NUMBERS].fillna(-999)
    for missing in (-999, np.nan):
        estimator = fit(frame, missing=missing)
        with pytest.raises(LifebeltError, match=r"'monthly spend' holds -999.*missing=-999"):
            lifebelt.from_xgboost(estimator.get_booster(), frame)
        model = lifebelt.from_xgboost(estimator.get_booster(), frame, missing=missing)
        assert_agrees(model, estimator, frame[:50])


@pytest.mark.parametrize("library", ["XGBoost", "LightGBM"])
def test_no_writer_replaces_another_librarys_model(library, tmp_path):
    estimator, theirs = fit(X[NUMBERS]), tmp_path / "model.json"
    if library == "XGBoost":
        estimator.save_model(theirs)
    else:
        lightgbm.train({"verbose": -1}, lightgbm.Dataset(X[NUMBERS], Y), 1).save_model(theirs)
    saved, refusal = theirs.read_bytes(), f"would replace a model of {library}'s"
    assert f"--out {refusal}" in run("train", cwd=tmp_path).stderr
    model = lifebelt.from_xgboost(estimator, X)
    with pytest.raises(LifebeltError, match=refusal):
        model.save(theirs)
    NEW.to_csv(rows := tmp_path / "rows.csv", index=False)
    assert refusal in score_file(model, rows, theirs).stderr
    assert theirs.read_bytes() == saved
