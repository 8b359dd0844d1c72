"""However a value is spelt or typed, it means the same in a request, a file and a DataFrame."""

import csv
import io
import random
from datetime import date, datetime, timedelta
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import lifebelt
from lifebelt import Client, LifebeltError
from tests import internals
from tests.commands import score_file
from tests.samples import brief_model, read_csv, write_csv
from tests.servers import eventually, running
from tests.training.test_kinds import LABELS, ROWS, cycle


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
    return brief_model(pd.DataFrame(columns))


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
    ("rates", "is_stopped"),
    [(["0.105", "", "0.07"], True), (["0.5%", "0.7%"], False), (["0.5", "7"], False)],
)
def test_fractions_for_a_percent_stop_the_run(loans, tmp_path, rates, is_stopped):
    others = {"member": 0, "owner": "", "opened": "", "code": ""}
    table = write_csv(tmp_path / "t.csv", [{"rate": rate, **others} for rate in rates])
    result = score_file(loans, table, tmp_path / "out.csv")
    assert result.returncode == ("looks like fractions" in result.stderr) == is_stopped


def test_a_number_that_fits_two_codes_is_neither(loans):
    assert "unknown" in loans.predict({"code": 7})["warnings"][0]["message"]


@pytest.mark.usefixtures("any_table")
def test_a_files_dates_are_never_read_the_wrong_way_round(loans, churn):
    american = pd.DataFrame({"opened": ["01/02/2024", "01/13/2024", "2024-01-05"]})
    assert loans.predict_frame(american)["error"].notna().tolist() == [True, True, False]
    # This model saw ISO dates.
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
    with (
        running(served, LIFEBELT_RELOAD="any") as server,
        Client(server.url) as client,
        internals.few_trees(60),
    ):
        for seed in range(6):
            rows, separator = generated_table(seed)
            write_csv(table, rows, delimiter=separator)
            table.write_bytes(table.read_bytes().replace(b"\r\n", f"{separator}\n".encode()))
            model = lifebelt.train(table, target="y", out=served)
            assert len(model.describe()["features"]) == len(rows[0]) - 1
            eventually(lambda: client.model()["id"] == model.id)  # noqa: B023

            score_file(model, table, out).check()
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
    score_file(model, write_csv(tmp_path / "t.csv", [TITANICS[name]]), tmp_path / "out.csv").check()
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
    model = brief_model(frame)
    wait, month, band = model.describe()["features"]
    assert (wait["type"], month["type"], band["type"]) == ("number", "date", "category")
    assert wait["seen_minimum"] == pytest.approx(-29 / 24)
    frame.to_csv(tmp_path / "t.csv", index=False)
    frame.astype({"month": str, "band": str}).to_parquet(tmp_path / "t.parquet")
    expected = [answer["probability"] for answer in model.predict(frame)]
    for table in (frame, pd.read_csv(tmp_path / "t.csv"), pd.read_parquet(tmp_path / "t.parquet")):
        assert model.predict_frame(table)["probability"].tolist() == expected


@pytest.mark.usefixtures("any_table")
def test_parquets_decimals_keep_their_digits(churn, tmp_path):
    ids = [Decimal(12345678901234567891), Decimal(12345678901234567892)]
    table = pa.table({"customer": ids, "monthly spend (€)": [Decimal("7.925")] * 2})
    pq.write_table(table, tmp_path / "in.parquet")
    for out in ("out.parquet", "out.csv"):
        score_file(churn, tmp_path / "in.parquet", tmp_path / out).check()
    assert pq.read_table(tmp_path / "out.parquet").select([0, 1]) == table
    first = read_csv(tmp_path / "out.csv")[0]
    assert list(first.values())[:2] == ["12345678901234567891", "7.925"]
    assert first["error"] == ""


@pytest.mark.parametrize("text", ["1e2", "1E2", "10e1", "0.1e3"])
def test_an_exponent_is_not_a_unit(model, text):
    record = {"sex": "male", "pclass": 1}
    assert model.predict(record | {"fare": text}) == model.predict(record | {"fare": 100})
