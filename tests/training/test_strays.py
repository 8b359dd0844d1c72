"""A mark for "no value" is missing. Any other stray stops training, until `missing` names it."""

import numpy as np
import pandas as pd
import pytest

from lifebelt import LifebeltClassifier, LifebeltError
from tests import internals
from tests.commands import run
from tests.samples import brief_model, rows_digest, with_warnings

ROWS = 200
KINDS = {
    "number": lambda i: f"{i % 50}.5",
    "amount": lambda i: f"${i % 50}",
    "date": lambda i: f"2024-02-{1 + i % 28:02}",
    "time": lambda i: f"10:{i % 50:02}",
    "boolean": lambda i: ["yes", "no"][i % 2],
}
MARKS = [
    "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NULL!", "#NAME?", "#WERT!", "#NV", "#¡VALOR!",
    "#¿NOMBRE?", "#ЗНАЧ!", "#\u041d/Д", "Err:502", ".", ".a", "..", "-", "'-", "NaT", "0000-00-00",
]  # fmt: skip


def table(usual, strays=()):
    """The strays start at row 5."""
    cells = [usual(i) for i in range(ROWS)]
    cells[5 : 5 + len(strays)] = strays
    rows = np.arange(ROWS)
    return pd.DataFrame({"c": cells, "x": rows % 7, "y": (rows % 50 < 20).astype(int)})


def codes(frame, **options):
    data = internals.dataset(frame, target="y", **options)
    return data.schema.codes(data.matrix)["c"]


@pytest.mark.parametrize("kind", KINDS)
def test_the_usual_marks_are_blanks(kind):
    blanks = table(KINDS[kind], [None] * len(MARKS))
    np.testing.assert_array_equal(codes(table(KINDS[kind], MARKS)), codes(blanks))


@pytest.mark.parametrize("told", [False, True])
@pytest.mark.parametrize("kind", KINDS)
def test_a_stray_stops_training_until_it_is_named(kind, told):
    frame = table(KINDS[kind], ["TBD"])
    types = {"c": {"amount": "number", "time": "date"}.get(kind, kind)} if told else {}
    with pytest.raises(LifebeltError, match=r"5, column 'c': 'TBD'.*missing='TBD'"):
        codes(frame, types=types)
    blank = codes(table(KINDS[kind], [None]))
    np.testing.assert_array_equal(codes(frame, types=types, missing="tbd"), blank)


@pytest.mark.parametrize(
    ("usual", "strays"),
    [
        ("${}", ["€5"]),
        ("{}%", ["0.1"]),
        ("${}", [f"£{i}" for i in range(90)]),
        ("{}.5", ["ask", "soon", "TBD", "later", "lost"] * 8),
        ("1{:03}-02-10", ["2024-02-30"]),
        ("1{:03}-02-10", ["never"] * 120),
    ],
)
def test_a_stray_never_drops_a_column(usual, strays):
    with pytest.raises(LifebeltError, match=r"5, column 'c'.*missing="):
        codes(table(usual.format, strays))


def test_what_was_read_as_missing_is_counted(tmp_path):
    table(KINDS["number"], ["#DIV/0!", "#DIV/0!", "TBD"]).to_csv(tmp_path / "t.csv", index=False)
    train = ("train", "t.csv", "--target", "y")
    assert "line 9, column 'c': 'TBD' is no number. If it means no value, give --missing TBD" in (
        run(*train, cwd=tmp_path).stderr
    )
    with internals.few_trees():
        said = run(*train, "--missing", "TBD", cwd=tmp_path).check().stderr
    assert "reads '#DIV/0!' as missing, in 2 rows" in said
    assert "reads 'TBD' as missing, in 1 rows" in said


def test_the_model_reads_its_words_as_blanks_at_every_door(make_api, tmp_path):
    named = table(KINDS["number"], ["TBD", " tbd", "-999", "-999.0"] * 3)
    blank = table(KINDS["number"], [None] * 12)
    named.loc[30, "x"], blank["x"] = -999, blank["x"].mask(blank.index == 30)
    model = brief_model(named, target="y", missing=["TBD", -999])
    assert model.predict_frame(named).equals(model.predict_frame(blank))
    for job in (model.evaluate, model.drift):
        assert with_warnings(job, named) == with_warnings(job, blank)

    expected = model.predict({"x": 1})["probability"]
    assert expected != model.predict({"c": 40, "x": 1})["probability"]
    model.save(tmp_path / "m.json")
    api = make_api(tmp_path / "m.json")
    records = [{"c": word, "x": 1} for word in ("TBD", -999)]
    assert api.post("/predict", json=records[0]).json()["probability"] == expected
    assert [each["probability"] for each in model.predict(records)] == [expected] * 2
    for datatype, word in (("BYTES", "TBD"), ("FP64", -999)):
        inputs = [
            {"name": "c", "shape": [1], "datatype": datatype, "data": [word]},
            {"name": "x", "shape": [1], "datatype": "FP64", "data": [1]},
        ]
        outputs = api.post("/v2/models/y/infer", json={"inputs": inputs}).json()["outputs"]
        assert {each["name"]: each["data"] for each in outputs}["probability"] == [expected]


def test_the_classifier_takes_the_words():
    named, blank = (table(KINDS["number"], [cell])[["c"]] for cell in ("TBD", None))
    with internals.few_trees():
        fitted, _ = with_warnings(LifebeltClassifier(missing="TBD").fit, named, table(str)["y"])
    assert (fitted.predict_proba(named) == fitted.predict_proba(blank)).all()


@pytest.mark.parametrize("form", ["-{}.5", "-{} kg"])
def test_an_escaped_sign_is_a_sign(form):
    assert rows_digest(table(f"'{form}".format)) == rows_digest(table(form.format))


@pytest.mark.parametrize(
    "form", ["Jan {}", "Jan-{}", "{}-Jan", "Jan {} 14:20:00", "{} Jan 14:20:00"]
)
def test_a_day_with_no_year_is_not_given_one(form):
    with pytest.raises(LifebeltError, match="may be a day with no year"):
        codes(table(lambda i: form.format(10 + i % 22)))
    with pytest.raises(LifebeltError, match="year in full"):
        brief_model(table(KINDS["date"]), target="y").predict({"c": form.format(31)})


@pytest.mark.parametrize(("first", "types"), [(1995, {}), (2010, {"c": "date"})])
def test_a_month_and_its_year_are_read_when_proven_or_told(first, types):
    short = codes(table(lambda i: f"Jan-{(first + i % 15) % 100:02}"), types=types)
    np.testing.assert_array_equal(short, codes(table(lambda i: f"{first + i % 15}-01-01")))


def test_a_stray_time_stops_a_window():
    frame = table(KINDS["date"], ["soon"]).assign(z=np.arange(ROWS) % 3)
    options = {"target": "y", "time": "c", "since": "2024-02-03"}
    with pytest.raises(LifebeltError, match="'soon' is no date"):
        internals.dataset(frame, **options)
    assert len(internals.dataset(frame, missing="soon", **options)) == ROWS - 2 * 8 - 1


def test_a_gap_that_the_binning_sample_would_miss_is_not_zero():
    """Each column has one gap, and the sample is a twentieth of the rows."""
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(2000, 3)), columns=list("abc"))
    frame["y"] = (frame.sum(axis=1) > 0).astype(int)
    frame.loc[0, "a"] = frame.loc[1, "b"] = frame.loc[2, "c"] = np.nan
    parameters = {"bin_construct_sample_cnt": 100, "num_iterations": 3}
    text = brief_model(frame, target="y", parameters=parameters)._predictor.file.booster
    lines = [line for line in text.splitlines() if line.startswith("decision_type=")]
    # In LightGBM's text, 8 and 10 are splits that have a side for NaN.
    assert {each for line in lines for each in line.partition("=")[2].split()} <= {"8", "10"}
    assert lines
