"""Values that look like another kind, or like another value, keep their own meaning."""

import numpy as np
import pandas as pd
import pytest

import lifebelt
from lifebelt import LifebeltError
from tests.samples import brief_model, read_for_training, rows_digest, train_briefly, write_csv

ROWS = 240


def table(values, positive=None, name="c"):
    """`values` in turn. The outcome follows `positive` in most rows, or else is noise."""
    random = np.random.default_rng(0)
    column = [values[row % len(values)] for row in range(ROWS)]
    chance = np.where(np.isin(column, positive), 0.9, 0.1) if positive else 0.4
    labels = (random.random(ROWS) < chance).astype(int)
    return pd.DataFrame({name: column, "x": random.normal(size=ROWS).round(3), "y": labels})


def read(tmp_path, frame):
    return read_for_training(write_csv(tmp_path / "t.csv", frame.to_dict("records")))


@pytest.mark.parametrize(
    ("values", "positive"),
    [
        (["09:00-17:00", "06:00-14:00", "22:00-06:00"], None),
        (["08:00-12:00", "07:30-11:00"], None),
        ([f"{hour:02}:{minute}-11:45" for hour in range(11) for minute in (15, 30, 45)], None),
        (["Y", "N", "T", "0"], ["Y", "0"]),
        (["008.45", "250.1", "250.10", "250.0", "250.00"], None),
        ([*["94110", "10027", "30303"] * 79, "94110-2691"], None),
    ],
    ids=["shifts", "valid offsets", "many ranges", "further codes", "dotted codes", "ZIP+4"],
)
def test_these_are_categories_and_each_keeps_its_identity(tmp_path, values, positive):
    feature = read(tmp_path, table(values, positive)).described["features"][0]
    assert (feature["type"], set(feature["categories"])) == ("category", set(values))


@pytest.mark.parametrize(
    ("values", "positive", "kind"),
    [
        (["Y", "N", "yes", "no"], ["Y", "yes"], "boolean"),
        ([f"{number * 1.25:06.2f}" for number in range(60)], None, "number"),
        ([f"{hour:02}:{minute}-05:00" for hour in range(24) for minute in (10, 40)], None, "date"),
    ],
)
def test_their_neighbours_keep_their_kinds(tmp_path, values, positive, kind):
    assert read(tmp_path, table(values, positive)).described["features"][0]["type"] == kind


@pytest.mark.parametrize(
    ("written", "utc"),
    [
        ("2023-06-10 06:00:00 EDT", "2023-06-10T10:00"),
        ("Tue Jan 10 06:00:00 CET 2023", "2023-01-10T05:00"),
        ("10 Jun 2023 6:00 PM PDT", "2023-06-11T01:00"),
        ("2023-06-10 06:00 America/New_York", "2023-06-10T10:00"),
        ("2023-01-10 06:00 America/New_York", "2023-01-10T11:00"),
        ("2023-06-10 06:00:00 -0600 CST", "2023-06-10T12:00"),
        ("Sat Jun 10 2023 06:00:00 GMT+0530 (India Standard Time)", "2023-06-10T00:30"),
        ("2023年6月10日", "2023-06-10"),
        ("2023年6月10日 下午2:30", "2023-06-10T14:30"),
        ("令和5年6月10日(土) 14時30分", "2023-06-10T14:30"),
        ("2023년 6월", "2023-06-01"),
    ],
)
def test_a_date_means_its_moment_in_utc(written, utc):
    others = ["2021-03-04T05:06", "2022-07-08T09:10"]
    assert rows_digest(table([written, *others])) == rows_digest(table([utc, *others]))


def test_an_ambiguous_zone_or_an_impossible_offset_is_named():
    with pytest.raises(LifebeltError, match="several are called IST"):
        train_briefly(table(["2023-06-10 06:00 IST", "2023-07-11 08:00 IST"]))
    model, _ = train_briefly(table(["2023-06-10 06:00", "2023-07-11 08:00"]))
    with pytest.raises(LifebeltError, match="several zones are called CST"):
        model.predict({"c": "2023-06-10 06:00 CST"})
    for offset in ("+99:99", "-17:00", "+05:75"):
        with pytest.raises(LifebeltError, match="must be a date"):
            model.predict({"c": f"2023-06-10 06:00{offset}"})


@pytest.mark.parametrize(
    ("name", "first", "last"),
    [
        ("c", 1945, 1996),
        ("c", 1931, 2008),
        ("c", 2026, 2032),
        ("c", 1999, 2024),
        ("born", 1921, 1944),
    ],
)
def test_two_digit_years_get_one_century(tmp_path, name, first, last):
    years = range(first, last + 1)
    reading = read(tmp_path, table([f"15-Jun-{year % 100:02}" for year in years], name=name))
    dates = reading.described["features"][0]["dates"]
    assert (dates["earliest"], dates["latest"]) == (f"{first}-06-15", f"{last}-06-15")
    assert "two-digit years are" in reading.stderr


def test_the_century_is_kept_in_the_model(tmp_path):
    births = [f"15-Jun-{year}" for year in range(45, 97)]
    train_briefly(table(births, births[:20]))[0].save(tmp_path / "model.json")
    model = lifebelt.load(tmp_path / "model.json")
    assert model.predict({"c": "15-Jun-55"}) == model.predict({"c": "1955-06-15"})


@pytest.mark.parametrize(
    ("unit", "same", "other"),
    [("MW", "mw", "mW"), ("kg", "KG", "g"), ("MB/s", "MB/S", "Mb/s"), ("ml", "mL", "ML")],
)
def test_a_units_case_counts_only_where_it_makes_another_unit(unit, same, other):
    model, _ = train_briefly(table([f"{number} {unit}" for number in range(50, 100)]))
    assert model.predict({"c": f"80 {same}"}) == model.predict({"c": 80})
    with pytest.raises(LifebeltError, match="must be in"):
        model.predict({"c": f"80 {other}"})


@pytest.mark.parametrize(
    ("name", "numbers"),
    [
        ("CLIENTNUM", np.random.default_rng(1).choice(10**8, ROWS) + 7 * 10**8),
        ("EmployeeNumber", np.cumsum(np.random.default_rng(1).integers(1, 4, ROWS))),
        ("ref", np.random.default_rng(1).choice(10**8, ROWS) + 7 * 10**8),
        ("ref", np.random.default_rng(1).permutation(4 * ROWS)[:ROWS]),
    ],
)
def test_integers_that_name_rows_are_left_out_or_warned_of(name, numbers):
    model, said = train_briefly(table(numbers.tolist(), name=name))
    is_unnamed = name == "ref"
    assert any(f"'{name}'" in each for each in said) == is_unnamed
    assert is_unnamed or name in model.describe()["ignored"]


def test_ordinary_integers_get_no_warning():
    random = np.random.default_rng(2)
    frame = table(random.lognormal(11, 0.8, ROWS).astype(int).tolist(), name="income")
    term = random.integers(6, 54, ROWS)
    assert train_briefly(frame.assign(term=term, rate=term / 8, long=term > 30))[1] == []


@pytest.mark.parametrize("drop_first", [False, True])
def test_changes_never_suggest_a_record_that_breaks_a_one_hot_set(drop_first):
    frame = table(["basic", "plus", "pro"], ["pro"], name="plan")
    frame["member"] = np.random.default_rng(3).integers(2, size=ROWS)
    frame = pd.get_dummies(frame, columns=["plan"], dtype=int, drop_first=drop_first)
    model, records = brief_model(frame, target="y"), frame.drop(columns="y")[:30]
    plans = [name for name in frame if name.startswith("plan")]
    assert model.describe()["one_hot_sets"] == [{"features": plans, "is_complete": not drop_first}]
    changed = [
        record | {change["feature"]: change["to"]}
        for record in records.to_dict("records")
        for change in model.predict(record, explain="changes", vary=plans)["changes"]
    ]
    seen = set(frame[plans].itertuples(index=False, name=None))
    assert {tuple(record[name] for name in plans) for record in changed} <= seen
    assert bool(changed) == drop_first


@pytest.mark.parametrize("frequency", ["MS", "ME", "QS"])
def test_changes_suggest_the_months_that_a_column_holds(frequency):
    months = pd.date_range("2019-01-01", periods=24, freq=frequency).strftime("%Y-%m-%d").tolist()
    model = brief_model(table(months, months[12:]), target="y")
    answers = model.predict([{"c": month} for month in months], explain="changes", vary="c")
    suggested = {change["to"] for answer in answers for change in answer["changes"]}
    assert suggested and suggested <= set(months)
