"""Money, percents, dates and codes: read rightly, and the same at every door."""

import csv
import io
import random
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import lifebelt
from lifebelt import Client, LifebeltError, LifebeltWarning
from lifebelt.model.predictor import Predictor
from lifebelt.model.records.dates import date_part, read_date
from lifebelt.training.loading import load_training
from lifebelt.training.options import TableOptions
from tests.samples import Messages, read_csv, score_file, write_csv
from tests.servers import eventually, running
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


@pytest.fixture(scope="module")
def loans():
    columns = {
        "rate": cycle("10.5%", "?", "7%", "3%"),
        "owner": cycle("Y", "N"),
        "member": cycle(0, 1, 1, 0, 1),
        "opened": cycle("13/01/2024", "01/02/2024", "05/06/2024"),
        "code": cycle("007", "07", "010", "011", "012", "013", "014"),
        "y": LABELS,
    }
    return lifebelt.train(pd.DataFrame(columns), target="y")


@pytest.mark.parametrize(
    ("field", "values"),
    [
        ("rate", ["10.5%", "10.5", 10.5]),
        ("rate", [None, "?", "NA"]),
        ("owner", ["Y", True, "yes"]),
        ("member", [1, True, "true"]),
        ("opened", ["01/02/2024", "2024-02-01", "2024-02-01T23:00:00Z", date(2024, 2, 1)]),
        ("code", ["010", 10, 10.0, "10"]),
    ],
)
def test_spellings_of_one_value_are_encoded_alike(loans, field, values):
    answers = loans.predict([{"member": 0, field: each} for each in values], explain="features")
    assert answers == [answers[0]] * len(values)
    assert field not in [warning["field"] for warning in answers[0]["warnings"]]


@pytest.mark.parametrize(
    ("record", "message"),
    [
        ({"rate": "$10"}, "must be in '%'"),
        ({"rate": "ten"}, r"with or without '%', or '\?' if it is missing"),
        ({"rate": "1,050"}, "could also be for thousands"),
        ({"owner": "maybe"}, "one of N, Y"),
        ({"opened": "01/13/2024"}, "day first as in training"),
        ({"opened": 1706745600000}, "such as 2024-01-31"),
        ({"rate": {"0": 1}, "owner": {"0": "Y"}}, "orient='records'"),
    ],
)
def test_a_refusal_uses_trainings_spellings(loans, record, message):
    with pytest.raises(LifebeltError, match=message):
        loans.predict(record)


@pytest.mark.parametrize(
    ("rates", "is_warned_of"),
    [(["0.105", "", "0.07"], True), (["0.5%", "0.7%"], False), (["0.5", "7"], False)],
)
def test_fractions_for_a_percent_get_a_warning(loans, tmp_path, rates, is_warned_of):
    table = write_csv(tmp_path / "t.csv", [{"rate": rate, "member": 0} for rate in rates])
    loans.save(tmp_path / "model.json")
    predictor = Predictor.load(tmp_path / "model.json")
    score_file(predictor, table, tmp_path / "out.csv", reporter=(messages := Messages()))
    assert any("looks like fractions" in each for each in messages.warnings) == is_warned_of


def test_a_number_that_fits_two_codes_is_neither(loans):
    assert "unknown" in loans.predict({"code": 7})["warnings"][0]["message"]


def test_a_files_dates_are_never_read_the_wrong_way_round(loans, churn_path):
    american = pd.DataFrame({"opened": ["01/02/2024", "01/13/2024", "2024-01-05"]})
    assert loans.predict_frame(american)["error"].notna().tolist() == [True, True, False]
    churn = lifebelt.load(churn_path)  # which saw ISO dates
    pd.testing.assert_frame_equal(
        churn.predict_frame(pd.DataFrame({"joined": ["11/03/2015", "03/15/2015"]})),
        churn.predict_frame(pd.DataFrame({"joined": ["2015-11-03", "2015-03-15"]})),
    )
    assert churn.predict_frame(pd.DataFrame({"joined": ["11/03/2015"]}))["error"].notna().all()


def generated_table(seed):
    """Rows of text in one country's style, each column of which bears on the outcome."""
    draw = random.Random(seed)
    european = seed % 2
    marks = str.maketrans(",.", ".,") if european else {}
    money = "{} €" if european else draw.choice(["${}", "USD {}"])
    form = draw.choice(["%d/%m/%Y", "%m/%d/%Y %H:%M", "%Y%m%d", "%d %b %Y", "%Y-%m-%d"])
    gap, word = draw.choice(["", "?", "NA", "NaN"]), draw.choice(["NA", "None", "null"])
    writers = {
        "amount": lambda u: money.format(f"{u * 9000:,.2f}".translate(marks)),
        "whole": lambda u: money.format(f"{int(u * 9000):,}".translate(marks)),
        "balance": lambda u: ("({:.2f})" if u < 0.3 else "{:.2f}").format(u * 9).translate(marks),
        "rate": lambda u: gap if u < 0.2 else f"{u * 30:.1f}%".translate(marks),
        "term": lambda u: f"{12 * int(1 + u * 5)} months",
        "opened": lambda u: (datetime(2019, 1, 1) + timedelta(u * 900)).strftime(form),
        "branch": lambda u: "" if u < 0.1 else f"{int(u * 12):03}",
        "merchant": lambda u: str(9007199254740992001 + int(u * 3)),
        "wind": lambda u: [word, "N", "SW"][int(u * 3)],
        "owner": lambda u: gap if u < 0.1 else "NY"[u > 0.5],
        "member": lambda u: str(int(u > 0.5)),
    }
    rows = []
    for _ in range(250):
        draws = {name: draw.random() for name in writers}
        row = {name: write(draws[name]) for name, write in writers.items()}
        rows.append({**row, "y": str(int(sum(draws.values()) > len(draws) / 2))})
    return rows, ";" if european else ","


def test_each_row_of_a_generated_table_gets_one_answer_at_every_door(model_path, tmp_path):
    table, served, out = (tmp_path / name for name in ("t.csv", "model.json", "out.csv"))
    served.write_bytes(model_path.read_bytes())
    with running(served) as server, Client(server.url) as client:
        for seed in range(6):
            rows, separator = generated_table(seed)
            write_csv(table, rows, delimiter=separator)
            table.write_bytes(table.read_bytes().replace(b"\r\n", f"{separator}\n".encode()))
            model = lifebelt.train(table, target="y", out=served)
            assert len(model.describe()["features"]) == len(rows[0]) - 1
            eventually(lambda: client.model()["id"] == model.id)  # noqa: B023

            score_file(Predictor.load(served), table, out)
            expected = [float(row["probability"]) for row in read_csv(out)]
            frame = pd.read_csv(table, sep=separator)
            texts = list(csv.DictReader(io.StringIO(table.read_text("utf-8")), delimiter=separator))
            assert len(set(expected)) > 200
            assert [answer["probability"] for answer in client.predict(texts)] == expected
            assert [answer["probability"] for answer in client.predict(frame)] == expected
            assert model.predict_frame(frame)["probability"].tolist() == expected
            assert model.predict_frame(frame[:1])["probability"].tolist() == expected[:1]


TITANICS = {
    "titanic3 and OpenML": {
        "pclass": "1st", "survived": "1", "name": "Allen, Mrs. E", "sex": "female", "age": "19",
        "sibsp": "1", "parch": "2", "ticket": "24160", "fare": "?", "cabin": "?", "embarked": "?",
        "boat": "2", "body": "?", "home.dest": "St Louis, MO",
    },
    "seaborn": {
        "survived": "1", "pclass": "1", "sex": "female", "age": "19.0", "sibsp": "1", "parch": "2",
        "fare": "", "embarked": "S", "class": "First", "who": "woman", "adult_male": "False",
        "deck": "", "embark_town": "Southampton", "alive": "yes", "alone": "False", "title": "Mrs",
    },
    "CS109": {
        "Survived": "1", "Pclass": "1", "Name": "Mrs. E Allen", "Sex": "female", "Age": "19",
        "Siblings/Spouses Aboard": "1", "Parents/Children Aboard": "2", "Fare": "",
    },
    "TitanicSurvival": {
        "rownames": "Allen, Mrs. E", "survived": "yes", "sex": "female", "age": "19",
        "passengerClass": "1st", "family": "3",
    },
}  # fmt: skip


@pytest.mark.parametrize("name", TITANICS)
def test_the_widely_used_titanic_tables(name, api, model, tmp_path):
    plain = {"pclass": 1, "sex": "female", "age": 19, "family": 3, "title": "Mrs"}
    expected = api.post("/predict", json=plain).json()
    assert api.post("/predict", json=TITANICS[name]).json()["log_odds"] == expected["log_odds"]
    score_file(model, write_csv(tmp_path / "t.csv", [TITANICS[name]]), tmp_path / "out.csv")
    assert float(read_csv(tmp_path / "out.csv")[0]["probability"]) == expected["probability"]


def test_durations_periods_and_intervals_mean_the_same_at_every_door(tmp_path):
    hours = np.arange(ROWS) - 30 + 200 * np.array(LABELS)
    frame = pd.DataFrame(
        {
            "wait": pd.to_timedelta(hours, "h"),
            "month": pd.period_range("2015-01", periods=ROWS, freq="M"),
            "band": pd.cut(hours, 3),
            "y": LABELS,
        }
    )
    model = lifebelt.train(frame, target="y")
    wait, month, band = model.describe()["features"]
    assert (wait["type"], month["type"], band["type"]) == ("number", "date", "category")
    assert wait["seen_minimum"] == pytest.approx(-29 / 24)
    frame.to_csv(tmp_path / "t.csv", index=False)
    frame.astype({"month": str, "band": str}).to_parquet(tmp_path / "t.parquet")
    expected = [answer["probability"] for answer in model.predict(frame)]
    for table in (frame, pd.read_csv(tmp_path / "t.csv"), pd.read_parquet(tmp_path / "t.parquet")):
        assert model.predict_frame(table)["probability"].tolist() == expected


def test_parquets_decimals_keep_their_digits(churn, tmp_path):
    ids = [Decimal(12345678901234567891), Decimal(12345678901234567892)]
    table = pa.table({"customer": ids, "monthly spend (€)": [Decimal("7.925")] * 2})
    pq.write_table(table, tmp_path / "in.parquet")
    for out in ("out.parquet", "out.csv"):
        score_file(churn, tmp_path / "in.parquet", tmp_path / out)
    assert pq.read_table(tmp_path / "out.parquet").select([0, 1]) == table
    first = read_csv(tmp_path / "out.csv")[0]
    assert list(first.values())[:2] == ["12345678901234567891", "7.925"]
    assert first["error"] == ""
