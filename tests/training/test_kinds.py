"""Training tells money, percents, dates and codes apart, and reads their values."""

import random
from datetime import UTC, date, datetime, timedelta

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import lifebelt
from lifebelt import LifebeltWarning
from lifebelt.model.records.dates import date_part, read_date
from lifebelt.training.loading import load_training
from lifebelt.training.options import TableOptions
from tests.samples import Messages, write_csv
from tests.servers import lifebelt as command

ROWS = 120
LABELS = [int(row % 3 == 0) for row in range(ROWS)]


def load(columns, messages=None, **options):
    frame = pd.DataFrame({"x": np.sin(range(ROWS)), **columns, "y": LABELS})
    return load_training(frame, TableOptions("y", **options), messages or Messages())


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
    data = load({"c": cycle(*texts)})
    np.testing.assert_array_equal(data.schema.codes(data.matrix)["c"][: len(texts)], numbers)


@pytest.mark.parametrize(
    "form",
    [
        "%Y-%m-%d", "%Y/%m/%d", "%Y%m%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y %H:%M", "%d-%b-%y",
        "%d%b%Y", "%B %d, %Y", "%A, %d %B %Y", "%m/%d/%Y %I:%M:%S %p", "%Y-%m-%dT%H:%M:%SZ",
        "%a, %d %b %Y %H:%M:%S +0530", "%Y-%m-%d %H:%M:%S UTC", "%b-%Y", "%Y-%m",
        "%Y %b",
    ],
)  # fmt: skip
def test_dates_and_their_parts_agree_with_the_standard_library(form):
    draw = random.Random(0)
    moments = [datetime(1969, 1, 1) + timedelta(seconds=draw.randrange(2**31)) for _ in range(200)]
    for text in (moment.strftime(form) for moment in moments):
        parsed = datetime.strptime(text, form.replace("+0530", "%z"))
        parsed = parsed.astimezone(UTC) if parsed.tzinfo else parsed.replace(tzinfo=UTC)
        seconds = read_date(text, "month first" if form.startswith("%m") else "day first")
        assert seconds == parsed.timestamp()
        parts = [date_part(seconds, part) for part in ("month", "weekday", "hour")]
        assert parts == [parsed.month - 1, parsed.weekday(), parsed.hour]


@pytest.mark.parametrize(
    ("text", "month"), [("2024 Q1", 1), ("2024Q2", 4), ("2024-Q3", 7), ("Q4 2024", 10)]
)
def test_a_quarter_is_its_first_day(text, month):
    assert read_date(text, None) == datetime(2024, month, 1, tzinfo=UTC).timestamp()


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
        schema = load_training(data, TableOptions("y"), Messages()).schema
        assert [f.type for f in schema.features] == [
            *["category"] * 2,
            "number",
            "category",
            "date",
        ]
        assert schema.feature("plan").categories == ("free", "paid")
        assert schema.feature("until").dates.latest == "10183-09-21"


def test_a_sheets_percents_and_dates_mean_what_they_show(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["rate", "day", "y"])
    for row in range(ROWS):
        book.active.append([0.1065 + row % 2, date(2024, 1, 1 + row % 9), LABELS[row]])
        book.active.cell(row + 2, 1).number_format = "0.00%"
    book.active["XFD5"].number_format = "0.00"
    book.save(tmp_path / "t.xlsx")
    data = load_training(tmp_path / "t.xlsx", TableOptions("y"), Messages())
    assert data.descriptions == {"rate": "number (in %)", "day": "date"}
    assert data.schema.codes(data.matrix)["rate"][:2].tolist() == [10.65, 110.65]


def test_a_guess_is_warned_of_and_the_flag_that_it_names_undoes_it(tmp_path):
    rows = [
        {"rank no1": row, "user_id": row * 7, "zip": 10_000 + row % 4, "y": LABELS[row]}
        for row in range(ROWS)
    ]
    table = write_csv(tmp_path / "t.csv", rows)
    warned = command("train", table, "--target", "y", cwd=tmp_path).stderr
    assert "--type 'rank no1=number'" in warned and "--type zip=category" in warned
    assert "user_id" not in warned
    flags = ("--type", "rank no1=number", "--type=ZIP=category")
    assert "--type" not in command("train", table, "--target", "y", *flags, cwd=tmp_path).stderr
    features = lifebelt.load(tmp_path / "model.json").describe()["features"]
    assert [(f["name"], f["type"]) for f in features] == [
        ("rank no1", "number"),
        ("zip", "category"),
    ]
    with pytest.warns(LifebeltWarning) as caught:
        lifebelt.train(table, target="y")
    assert "types={'rank no1': 'number'}" in str(caught[0].message)


@pytest.mark.parametrize(
    ("name", "values", "is_warned_of"),
    [
        ("area_id", (12, 28, 65), True),
        ("StoreCode", (12, 28, 65), True),
        ("area_id", (12, 28), False),
        ("paid", (12, 28, 65), False),
    ],
)
def test_integers_that_are_named_like_codes_get_a_warning(name, values, is_warned_of):
    data = load({name: cycle(*values, values[0])}, messages := Messages())
    assert data.descriptions[name] == "number"
    assert any(f"--type {name}=category" in each for each in messages.warnings) == is_warned_of


def test_a_table_with_no_header_is_noticed(tmp_path):
    lines = [
        f"{row / 7:.1f},{['red', 'green'][row % 2]},{['no', 'yes'][y]}\n"
        for row, y in enumerate(LABELS)
    ]
    (tmp_path / "t.csv").write_text("".join(lines))
    load_training(tmp_path / "t.csv", TableOptions("yes"), messages := Messages())
    assert "looks like data" in messages.warnings[0]
