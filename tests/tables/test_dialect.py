"""A table has one dialect, whatever the column, the door or the size of its chunks."""

import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from lifebelt.model.reporter import Reporter
from lifebelt.python_values import plain_value
from lifebelt.tables.cells import Cells
from lifebelt.tables.dialect import Dialect
from lifebelt.tables.reading.frames import read_frame
from lifebelt.tables.records import TableEncoder
from lifebelt.training.loading.clock import Clock
from tests import internals
from tests.samples import train_briefly, with_warnings

FEBRUARY_1 = datetime.datetime(2024, 2, 1, tzinfo=datetime.UTC).timestamp()


def german(rows=60):
    fares = [f"{row % 7 + 1},25" for row in range(rows)]
    return pd.DataFrame({"fare": fares, "y": np.arange(rows) % 2})


def model_of(column):
    return train_briefly(pd.DataFrame({"x": column, "y": np.arange(len(column)) >= 30}))[0]


@pytest.mark.parametrize(("role", "field"), [("weight", "weights"), ("time", "times")])
def test_weights_and_times_follow_the_tables_mark(role, field):
    data = internals.dataset(german().assign(n=["1.200", "3"] * 30), target="y", **{role: "n"})
    assert getattr(data, field)[:2].tolist() == [1200, 3]


def test_costs_follow_the_tables_mark():
    table = german().assign(n=["1.200", "3"] * 30)
    data = internals.dataset(table, target="y", cost="n", drop=["n"], false_alarm_cost=1)
    assert data.amounts[:2].tolist() == [1200, 3]


def test_a_weight_can_prove_the_mark():
    table = german().assign(fare=["1.200", "3", "4"] * 20, n="1,5")
    assert internals.dataset(table, target="y", weight="n").matrix[0, 0] == 1200


def test_an_evaluations_weights_follow_the_tables_mark():
    model, _ = train_briefly(german())
    written, plain = (
        with_warnings(model.evaluate, german().assign(n=weights * 20), weight="n")[0]
        for weights in (["1.200", "3", "5"], [1200, 3, 5])
    )
    assert written == plain


def test_a_decimal_is_a_number_and_not_text():
    model = model_of([f"{row // 10 + 1}.200,50" for row in range(60)][::-1])
    small, large = (model.predict({"x": each})["probability"] for each in (1.234, 6234))
    assert small != large
    frame, _ = with_warnings(model.predict_frame, pd.DataFrame({"x": [Decimal("6.234")]}))
    assert model.predict({"x": Decimal("6.234")})["probability"] == small == frame["probability"][0]


@pytest.mark.parametrize(
    "duration",
    [datetime.timedelta(days=45), pd.Timedelta(days=45), np.timedelta64(45 * 86400 * 10**9, "ns")],
)
def test_a_duration_is_read_at_every_door(duration):
    assert plain_value(duration) == Cells.of_values([duration]).values()[0] == "45 days 00:00:00"
    model = model_of(pd.to_timedelta(np.arange(60), "D"))
    short, long, given = model.predict([{"x": 1}, {"x": 45}, {"x": duration}])
    assert given["probability"] == long["probability"] != short["probability"]


def chunks_of(cells, size):
    table = read_frame(pd.DataFrame({"x": cells}))
    return (table[start : start + size] for start in range(0, len(table), size))


def codes_in_chunks(model, cells, size):
    encoder = TableEncoder(model._predictor.encoder, Dialect(), Reporter())
    codes = []
    for chunk in encoder.settled(chunks_of(cells, size), lambda chunk: chunk):
        batch = encoder.encode(chunk)
        refused = {each.row for each in batch.findings.problems()}
        codes += [None if row in refused else code for row, code in enumerate(batch.sent["x"])]
    return codes


@pytest.mark.parametrize(
    ("trained", "later", "expected"),
    [
        ("%Y-%m-%d", ["31/01/2024"], FEBRUARY_1),
        ("%d/%m/%Y", ["31/01/2024"], FEBRUARY_1),
        ("%m/%d/%Y", ["31/01/2024"], None),
        ("%Y-%m-%d", ["31/01/2024", "01/31/2024"], None),
        ("%d/%m/%Y", ["01/31/2024", "31/01/2024"], FEBRUARY_1),
    ],
)
def test_day_order_does_not_depend_on_the_chunks(trained, later, expected):
    model = model_of(pd.date_range("2024-01-01", periods=60).strftime(trained))
    cells = ["01/02/2024"] * 3 + later
    one, two, whole = (codes_in_chunks(model, cells, size) for size in (1, 2, 10))
    assert one == two == whole
    assert whole[:3] == [expected] * 3


@pytest.mark.parametrize("size", [1, 2, 10])
def test_the_mark_does_not_depend_on_the_chunks(size):
    cells = ["5", "1.200", "2.500", "7,25", "3.000"]
    assert codes_in_chunks(model_of(np.arange(60) % 9), cells, size) == [5, 1200, 2500, 7.25, 3000]


def test_a_later_time_overrules_trainings_order_for_the_earlier_ones():
    schema = model_of(
        pd.date_range("2024-01-01", periods=60).strftime("%m/%d/%Y")
    )._predictor.schema
    clock = Clock("x", schema, Dialect(), Reporter())
    timed = clock.read_chunks(chunks_of(["01/02/2024", "31/01/2024"], 1))
    assert next(timed)[1].tolist() == [FEBRUARY_1]


def test_a_warning_says_whether_a_value_was_missing_or_unusual():
    model, _ = train_briefly(german().assign(other=np.arange(60) % 3))
    table = pd.DataFrame({"fare": [None, 900, 901, 2], "other": 1})
    missing, unusual = with_warnings(model.predict_frame, table)[1]
    assert missing.startswith("'fare' was missing, and filled in, in 1 of 4 rows.")
    assert unusual.startswith("'fare' was unlike anything in training in 2 of 4 rows.")
