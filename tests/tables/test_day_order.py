"""`--dates` settles the order of day and month for every reader."""

from datetime import date

import pandas as pd
import pytest

from lifebelt import LifebeltClassifier, LifebeltError
from tests.commands import run, score_file
from tests.internals import few_trees
from tests.samples import brief_model, with_warnings

MONTHS = pd.date_range("2020-01-01", periods=60, freq="MS")


def table(form):
    outcomes = (MONTHS.month > 6).astype(int)
    return pd.DataFrame({"joined": MONTHS.strftime(form), "y": outcomes})


ISO, DMY, MDY = map(table, ("%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y"))


@pytest.fixture(scope="module")
def model():
    return brief_model(DMY, target="y", dates="dmy")


def scored(model, frame, **options):
    return with_warnings(model.predict_frame, frame, **options)[0]


def test_training_asks_for_the_order_and_keeps_it(model):
    with pytest.raises(LifebeltError, match="dates='dmy' or dates='mdy'"):
        brief_model(DMY, target="y")
    assert model.describe()["features"][0]["dates"]["latest"] == "2024-12-01"
    assert scored(model, DMY).equals(scored(model, ISO))


def test_the_given_order_overrules_trainings(model):
    assert scored(model, MDY, dates="mdy").equals(scored(model, ISO))
    assert not scored(model, MDY).equals(scored(model, ISO))
    for job in (model.evaluate, model.drift):
        window = {"time": "joined", "since": "2022-07-01"}
        given, _ = with_warnings(job, MDY, dates="mdy", **window)
        assert given == with_warnings(job, ISO, **window)[0]


def test_a_date_against_the_given_order_is_refused(model):
    frame = DMY.replace("01/02/2020", "31/01/2020")
    assert "is not month first, as dates= says" in scored(model, frame, dates="mdy")["error"][1]
    with pytest.raises(LifebeltError, match="'31/01/2020' is not month first"):
        brief_model(frame, target="y", dates="mdy")


def test_the_classifier_takes_the_order():
    with few_trees():
        fitted, _ = with_warnings(LifebeltClassifier(dates="mdy").fit, MDY[["joined"]], MDY["y"])
    assert (fitted.predict_proba(MDY[["joined"]]) == fitted.predict_proba(ISO[["joined"]])).all()


@pytest.mark.parametrize("command", ["predict", "evaluate", "drift --time joined --every month"])
def test_each_command_names_the_option_and_takes_it(tmp_path, command):
    brief_model(ISO, target="y").save(tmp_path / "model.json")
    DMY.to_csv(tmp_path / "t.csv", index=False)
    arguments = [*command.split(), "t.csv"]
    assert "--dates dmy or --dates mdy" in run(*arguments, cwd=tmp_path).stderr
    assert run(*arguments, "--dates", "dmy", cwd=tmp_path).returncode == 0
    assert run(*arguments, "--dates", "ymd", cwd=tmp_path).returncode == 2


@pytest.mark.parametrize("form", ["%y-%m-%d", "%y/%m/%d %H:%M"])
@pytest.mark.parametrize("step", ["D", "17D", "150D", "MS"])
def test_a_two_digit_year_that_comes_first_is_not_read_as_a_day(form, step):
    days = pd.date_range("2001-01-01", periods=60, freq=step)
    with pytest.raises(LifebeltError, match="may have its year first"):
        brief_model(ISO.assign(joined=days.strftime(form)), target="y")


def test_a_two_digit_year_that_comes_last_needs_no_option():
    days = pd.date_range("2020-01-01", periods=60, freq="17D")
    model = brief_model(ISO.assign(joined=days.strftime("%d-%m-%y")), target="y")
    assert model.describe()["features"][0]["dates"]["latest"] == "2022-09-30"


@pytest.mark.parametrize("form", ["%y-%m-%d", "%y/%m/%d %H:%M"])
@pytest.mark.parametrize("trained", [ISO, DMY], ids=["iso", "dmy"])
def test_a_year_that_comes_first_is_refused_in_scoring_and_in_a_window(trained, form):
    model = brief_model(trained, target="y", dates="dmy")
    frame = ISO.assign(joined=pd.date_range("2024-01-01", periods=60).strftime(form))
    assert scored(model, frame)["error"].str.contains("may have its year first").all()
    with pytest.raises(LifebeltError, match="may have its year first"):
        model.drift(ISO.assign(at=frame["joined"]), time="at", since="2024-02-01")


@pytest.mark.parametrize(("form", "refused"), [("%y-%m-%d", 500), ("%d-%m-%y", 0)])
def test_later_rows_show_where_the_year_is(model, tmp_path, monkeypatch, form, refused):
    monkeypatch.setattr("lifebelt.tables.table.CHUNK_CELLS", 1)
    days = pd.to_datetime(["2024-01-20"] * 250 + ["2024-01-02"] * 250)
    pd.DataFrame({"joined": days.strftime(form)}).to_csv(tmp_path / "in.csv", index=False)
    score_file(model, tmp_path / "in.csv", tmp_path / "out.csv")
    assert pd.read_csv(tmp_path / "out.csv")["error"].count() == refused


def test_a_year_that_comes_last_is_read_if_the_column_or_the_user_or_training_shows_it(model):
    days = pd.date_range("2024-01-13", periods=60)
    full, short = (ISO.assign(joined=days.strftime(form)) for form in ("%Y-%m-%d", "%d-%m-%y"))
    plain = brief_model(full, target="y")
    assert scored(plain, short).equals(scored(plain, full))
    assert scored(plain, short[:1], dates="dmy").equals(scored(plain, full[:1]))
    assert scored(model, short[:1]).equals(scored(model, full[:1]))
    with pytest.raises(LifebeltError, match="must have its year in full"):
        plain.predict({"joined": "24-01-31"})


def test_a_typed_date_that_is_named_as_missing_is_a_blank():
    model = brief_model(ISO, target="y", missing=["1900-01-01"])
    frame = pd.DataFrame({"joined": [date(1900, 1, 1), None, date(2024, 7, 1)], "id": range(3)})
    _, warnings = with_warnings(model.predict_frame, frame)
    assert not any("unlike" in each for each in warnings)
    _, warnings = with_warnings(model.predict_frame, frame.assign(joined=date(1900, 1, 2)))
    assert any("unlike" in each for each in warnings)


def test_a_lone_surrogate_among_dates_fails_only_its_row(model):
    frame = pd.DataFrame({"joined": pd.Series(["\ud800", "31/01/2024"], dtype=object)})
    assert scored(model, frame)["error"].notna().tolist() == [True, False]
