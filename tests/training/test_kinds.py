"""Training tells money, percents, dates and codes apart, and reads their values."""

from datetime import date

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import lifebelt
from lifebelt import LifebeltError, LifebeltWarning
from tests.commands import run
from tests.samples import brief_model, read_for_training, rows_digest, train_briefly, write_csv

ROWS = 120
BRIEF = ("--parameter", "num_iterations=3")
LABELS = [int(row % 3 == 0) for row in range(ROWS)]


def frame_with(columns):
    return pd.DataFrame({"x": np.sin(range(ROWS)), **columns, "y": LABELS})


def cycle(*values):
    return [values[row % len(values)] for row in range(ROWS)]


@pytest.mark.parametrize(
    ("texts", "numbers"),
    [
        (("$1,200.50", "-$3", "$-4", "($45.00)", "0"), [1200.5, -3, -4, -45, 0]),
        (("$1,200", "$950", "17"), [1200, 950, 17]),
        (("1.200,50 €", "7\u00a0000 €", "\u22122,5€"), [1200.5, 7000, -2.5]),
        (("EUR 123", "eur 4.5"), [123, 4.5]),
        (("Rs.5", "Rs. 1,20,000"), [5, 120_000]),
        (("(45.00)", "12.50"), [-45, 12.5]),
        ((" $1,618.50 ", " $-   ", " $(4,533.75)"), [1618.5, 0, -4533.75]),
        (("2,50 €", "-   €", "1.200,50- €"), [2.5, 0, -1200.5]),
        (("653.88-", "12.50"), [-653.88, 12.5]),
        (("10.65%", ".5 %", "?"), [10.65, 0.5, np.nan]),
        (("36 months", "1 Month"), [36, 1]),
    ],
)
def test_an_amount_is_its_number(texts, numbers):
    written, plain = (frame_with({"c": cycle(*values)}) for values in (texts, numbers))
    assert rows_digest(written) == rows_digest(plain, types={"c": "number"})


@pytest.mark.slow
def test_a_dates_parts_are_learnt_and_explained_under_its_name():
    days = pd.date_range("2020-01-01", periods=400, freq="31h")
    frame = pd.DataFrame({"when": days, "a": np.sin(range(400)), "y": days.day_of_week >= 5})
    model = lifebelt.train(frame, target="y")
    sunday, monday = model.predict(
        [{"when": "2030-01-06", "a": 0}, {"when": np.datetime64("2030-01-07", "ns"), "a": 0}],
        explain=["features", "paths"],
    )
    assert sunday["probability"] > 0.9 > 0.1 > monday["probability"]
    contributions = sunday["feature_contributions"]
    assert list(contributions) == model.describe()["input_order"][::-1] == ["when", "a"]
    assert sunday["expected_log_odds"] + contributions["when"] == pytest.approx(
        sunday["log_odds"], abs=0.1
    )
    assert sunday["paths"][0]["conditions"][0]["text"] == "weekday of when is Saturday or Sunday"


def test_typed_columns_keep_their_meaning_in_parquet_and_in_a_frame(tmp_path):
    table = pa.table(
        {
            "store": pa.array(cycle(10, 20, 30, 40)).dictionary_encode(),
            "area": cycle("10115", "30159"),
            "amount": cycle("10115", "30159", "?", "12345"),
            "plan": cycle(b"free", b"paid"),
            "until": pa.array(cycle(3_000_000, 19_000), pa.date32()),
            "y": LABELS,
        }
    )
    table = table.set_column(0, "store", table["store"].cast(pa.string()).dictionary_encode())
    pq.write_table(table, tmp_path / "t.parquet")
    for data in (tmp_path / "t.parquet", table.to_pandas(date_as_object=False)):
        features = train_briefly(data)[0].describe()["features"]
        assert [each["type"] for each in features] == [
            *["category"] * 2,
            "number",
            "category",
            "date",
        ]
        assert features[3]["categories"] == ["free", "paid"]
        assert features[4]["dates"]["latest"] == "10183-09-21"


def test_a_sheets_percents_and_dates_mean_what_they_show(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["rate", "day", "y"])
    for row in range(ROWS):
        book.active.append([0.1065 + row % 2, date(2024, 1, 1 + row % 9), LABELS[row]])
        book.active.cell(row + 2, 1).number_format = "0.00%"
    book.active["XFD5"].number_format = "0.00"
    book.save(tmp_path / "t.xlsx")
    reading = read_for_training(tmp_path / "t.xlsx")
    assert reading.columns == {"rate": "number (in %)", "day": "date"}
    rate = reading.described["features"][0]
    assert (rate["seen_minimum"], rate["seen_maximum"]) == (10.65, 110.65)


@pytest.mark.slow
def test_a_guess_is_warned_of_and_the_flag_that_it_names_undoes_it(tmp_path):
    rows = [
        {"rank no1": row, "user_id": row * 7, "zip": 10_000 + row % 4, "y": LABELS[row]}
        for row in range(ROWS)
    ]
    table = write_csv(tmp_path / "t.csv", rows)
    warned = run("train", table, "--target", "y", *BRIEF, cwd=tmp_path).stderr
    assert "--type 'rank no1=number'" in warned and "zip" not in warned
    assert "user_id" not in warned
    flags = ("--type", "rank no1=number", "--type=ZIP=category")
    assert "--type" not in run("train", table, "--target", "y", *flags, *BRIEF, cwd=tmp_path).stderr
    features = lifebelt.load(tmp_path / "model.json").describe()["features"]
    assert [(f["name"], f["type"]) for f in features] == [
        ("rank no1", "number"),
        ("zip", "category"),
    ]
    with pytest.warns(LifebeltWarning) as caught:
        brief_model(table)
    assert "types={'rank no1': 'number'}" in str(caught[0].message)


@pytest.mark.parametrize(
    ("name", "values", "is_category"),
    [
        ("area_id", (12, 28, 65), True),
        ("StoreCode", (12, 28, 65), True),
        ("area_id", (12, 28), False),
        ("paid", (12, 28, 65), False),
    ],
)
def test_integers_that_are_named_like_codes_are_categories(tmp_path, name, values, is_category):
    frame_with({name: cycle(*values, values[0])}).to_csv(tmp_path / "t.csv", index=False)
    reading = read_for_training(tmp_path / "t.csv")
    assert reading.columns[name].startswith("category" if is_category else "number")


def test_a_table_with_no_header_is_noticed(tmp_path):
    lines = [
        f"{row / 7:.1f},{['red', 'green'][row % 2]},{['no', 'yes'][y]}\n"
        for row, y in enumerate(LABELS)
    ]
    (tmp_path / "t.csv").write_text("".join(lines))
    with pytest.raises(LifebeltError, match="looks like data"):
        train_briefly(tmp_path / "t.csv", "yes")
