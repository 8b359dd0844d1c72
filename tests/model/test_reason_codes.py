"""Reason codes: their table, their sums, and the doors that give them."""

import json

import lightgbm
import numpy as np
import pandas as pd
import pytest

import lifebelt
from lifebelt import LifebeltError
from lifebelt.model.compatibility import breaking_changes
from tests.commands import run, score_file
from tests.samples import brief_model, read_csv
from tests.servers import running

CODES = {
    "debt": ("007", "Debt is too high"),
    "rate": ("007", "Debt is too high"),
    "income": ("7", "Income, after tax"),
    "years": ("1.10", "Années d'emploi"),
    "late": ("=1+1", "Late payments"),
    "cards": ("NA", "<b>Cards</b>"),
}
LINES = pd.DataFrame(
    [(name, *each) for name, each in CODES.items()], columns=["feature", "code", "text"]
)
PLACES = ["reason_1", "reason_2", "reason_3", "reason_4"]
TREES = {"num_iterations": 20, "learning_rate": 0.3, "num_leaves": 8}


def loans(count=800, seed=0):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.normal(size=(count, len(CODES))).round(2), columns=list(CODES))
    return frame.assign(y=(random.logistic(size=count) < frame.sum(axis=1)).astype(int))


RECORDS = loans(200, 1).drop(columns="y")

pytestmark = pytest.mark.filterwarnings("ignore::lifebelt.LifebeltWarning")


@pytest.fixture(scope="module")
def lender(tmp_path_factory):
    LINES.to_csv(path := tmp_path_factory.mktemp("codes") / "reasons.csv", index=False)
    return brief_model(loans(), parameters=TREES, reasons=path, favourable=0)


def codes_of(model):
    described = model.describe()["reason_codes"]
    return {name: (each["code"], each["text"]) for each in described for name in each["features"]}


def assert_sums_lightgbms_shap(model, booster, sign):
    order = model.describe()["input_order"] or list(CODES)
    shap = booster.predict(RECORDS[order].to_numpy(), pred_contrib=True)[:, :-1]
    sums = pd.DataFrame(shap.T, order).groupby(lambda name: CODES[name][0]).sum().T
    answers = model.predict(RECORDS, explain="reasons")
    for answer, (_, row) in zip(answers, sums.iterrows(), strict=True):
        expected = (sign * row)[sign * row > 0].nlargest(4)
        assert [each["code"] for each in answer["reason_codes"]] == list(expected.index)
        ours = [sign * each["contribution"] for each in answer["reason_codes"]]
        assert ours == pytest.approx(list(expected), abs=1e-9)
    assert {len(answer["reason_codes"]) for answer in answers} == {0, 1, 2, 3, 4}


def test_codes_sum_lightgbms_own_shap_values(lender, tmp_path):
    lender.save(path := tmp_path / "model.json")
    booster = lightgbm.Booster(model_str=json.loads(path.read_bytes())["booster"])
    assert codes_of(lender) == CODES
    assert_sums_lightgbms_shap(lender, booster, 1)


@pytest.mark.parametrize(("flags", "sign"), [((), 1), (("--favourable", "1"), -1)])
def test_an_import_has_codes_against_its_favourable_outcome(tmp_path, flags, sign):
    frame = loans()
    data = lightgbm.Dataset(frame[list(CODES)], frame.y)
    booster = lightgbm.train({"objective": "binary", "verbose": -1, "num_leaves": 8}, data, 40)
    booster.save_model(tmp_path / "trees.txt")
    frame.to_csv(tmp_path / "rows.csv", index=False)
    LINES.to_excel(
        tmp_path / "reasons.xlsx",
        index=False,
        engine_kwargs={"options": {"strings_to_formulas": False}},
        engine="xlsxwriter",
    )
    command = ("import", "trees.txt", "rows.csv", "--target", "y", "--reasons", "reasons.xlsx")
    run(*command, *flags, cwd=tmp_path).check()
    model = lifebelt.load(tmp_path / "model.json")
    assert_sums_lightgbms_shap(model, booster, sign)
    again = brief_model(frame, like=model)
    assert codes_of(again) == CODES
    assert again.describe()["favourable"] == ("1" if flags else None)


def test_files_and_frames_have_a_column_for_each_place(lender, tmp_path):
    rows = RECORDS.astype(object)
    rows.loc[0, "debt"] = "much"
    rows.to_csv(tmp_path / "rows.csv", index=False)
    score_file(lender, tmp_path / "rows.csv", tmp_path / "out.csv", "--explain", "reasons")
    refused, *scored = read_csv(tmp_path / "out.csv")
    frame = lender.predict_frame(rows, explain="reasons")[PLACES].fillna("")
    assert refused["error"] and [refused[name] for name in PLACES] == [""] * 4
    for row, answer in enumerate(lender.predict(RECORDS[1:], explain="reasons")):
        phrases = ["{code}: {text}".format(**each) for each in answer["reason_codes"]]
        phrases += [""] * (4 - len(phrases))
        assert list(frame.iloc[row + 1]) == phrases
        assert [scored[row][name] for name in PLACES] == [p.replace("=", "'=") for p in phrases]
    assert "'=1+1: Late payments" in {row["reason_1"] for row in scored}
    assert set(PLACES) < set(lender.predict_frame(RECORDS[:0], explain="reasons"))


@pytest.mark.slow
def test_a_service_gives_the_same_codes(lender, tmp_path):
    lender.save(tmp_path / "model.json")
    RECORDS.to_csv(tmp_path / "rows.csv", index=False)
    command, one = ("predict", "rows.csv", "--explain", "reasons"), RECORDS.iloc[3].to_dict()
    with running(tmp_path / "model.json") as server, lifebelt.Client(server.url) as client:
        assert client.predict(one, explain="reasons") == lender.predict(one, explain="reasons")
        remote = run(*command, "--url", server.url, cwd=tmp_path).check().stdout
    assert remote == run(*command, cwd=tmp_path).check().stdout
    assert "007: Debt is too high" in remote


def test_like_keeps_the_codes_of_the_features_that_remain(lender):
    fewer = brief_model(loans(), like=lender, drop=["rate", "cards"])
    assert codes_of(fewer) == {name: CODES[name] for name in ("debt", "income", "years", "late")}
    assert fewer.describe()["favourable"] == "0"
    with pytest.raises(LifebeltError, match="earlier model has no reason code for 'new'"):
        brief_model(loans().assign(new=loans(seed=2).debt), like=lender)


def test_a_model_without_codes_answers_without_them(lender):
    plain = brief_model(loans(), like=lender, reasons="", favourable="")
    assert plain.describe()["favourable"] is None
    assert breaking_changes(lender._predictor, plain._predictor) == ["it has no reason codes"]
    assert not breaking_changes(plain._predictor, lender._predictor)
    for records in (RECORDS[:1], RECORDS[:2]):
        assert "reason_codes" not in plain.predict(records, explain="reasons")[0]
    assert "reason_1" not in plain.predict_frame(RECORDS, explain="reasons")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: text.replace("rate,007,Debt is too high\n", ""), "no reason code for 'rate'"),
        (lambda text: text + "age,9,Age\n", "line 8: 'age' is no feature. They are debt, rate"),
        (lambda text: text + "same,9,Same\n", "line 8: 'same' is left out of the model"),
        (lambda text: text + "Debt,9,Debt\n", "line 8: 'debt' already has the code '007'"),
        (lambda text: text.replace("high", "low", 1), "line 3: the code '007' already has the"),
        (lambda text: text.replace("=1+1", " "), "line 6, column 'code': is blank"),
        (lambda text: text.replace("Late", "x" * 1000), "line 6, column 'text': is over 1,000"),
        (lambda text: text.replace("text", "phrase"), "has no column 'text'"),
    ],
)
def test_a_table_that_does_not_match_the_features_stops_training(tmp_path, change, message):
    text = LINES.to_csv(index=False, lineterminator="\n")
    (path := tmp_path / "reasons.csv").write_text(change(text), "utf-8")
    with pytest.raises(LifebeltError, match=message):
        lifebelt.train(loans().assign(same=1), target="y", reasons=path)


def test_the_model_file_never_replaces_the_reasons(tmp_path):
    LINES.to_json(path := tmp_path / "reasons.json", orient="records")
    with pytest.raises(LifebeltError, match="would be overwritten"):
        lifebelt.train(loans(), target="y", reasons=path, out=path)


def test_the_classifier_takes_codes_and_one_of_its_classes_as_favourable():
    frame = loans(300)
    classifier = lifebelt.LifebeltClassifier(reasons=LINES, favourable="A", parameters=TREES)
    model = classifier.fit(frame[list(CODES)], np.where(frame.y, "a", "A")).model_
    assert codes_of(model) == CODES
    assert model.describe()["favourable"] == "0"  # such classes are stored by their places
