"""Polars frames and Arrow tables give what pandas gives. A model shows itself in a notebook."""

import datetime
from decimal import Decimal
from xml.etree import ElementTree

import lightgbm
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import lifebelt
from lifebelt import Client, LifebeltError
from tests.samples import brief_model
from tests.servers import running

pytestmark = pytest.mark.usefixtures("few_resamples")

ROWS = 150
ENUM = ["z", "y", "x", "unused"]


def columns():
    random = np.random.default_rng(0)

    def draw(make):
        return [None if step == 9 else make(step) for step in random.integers(0, 10, ROWS).tolist()]

    start = datetime.datetime(2024, 1, 1, 12)
    made = {
        "whole": draw(lambda step: step),
        "narrow": draw(lambda step: step / 10),
        "wide": draw(lambda step: step * 1.1 if step else float("nan")),
        "money": draw(lambda step: Decimal(step) + Decimal("0.10")),
        "flag": draw(lambda step: step > 4),
        "word": draw(lambda step: "abc"[step % 3]),
        "category": draw(lambda step: f"00{step % 4}"),
        "enum": draw(lambda step: "zyx"[step % 3]),
        "day": draw(lambda step: start.date() + datetime.timedelta(40 * step)),
        "moment": draw(lambda step: start.replace(month=step + 1, tzinfo=datetime.UTC)),
        "wait": draw(lambda step: datetime.timedelta(hours=7 * step)),
        "nothing": [None] * ROWS,
    }
    signal = [(a or 0) + 10 * (b or 0) for a, b in zip(made["whole"], made["narrow"], strict=True)]
    return {"id": list(range(ROWS)), **made, "y": (random.normal(signal, 2) > 8).tolist()}


PANDAS = pd.DataFrame(columns()).astype(
    {"narrow": "float32", "category": "category", "enum": pd.CategoricalDtype(ENUM, ordered=True)}
)
POLARS = pl.DataFrame(columns()).cast(
    {"narrow": pl.Float32, "category": pl.Categorical, "enum": pl.Enum(ENUM)}
)
VIEWS = pa.table(POLARS)  # its text is string_view
OTHERS = {
    "polars": POLARS,
    "views": VIEWS,
    "chunks": pa.concat_tables([POLARS[:70].to_arrow(), POLARS[70:].to_arrow()]),
    "batch": POLARS.to_arrow().to_batches()[0],
    "indexed": pa.table(PANDAS.set_axis(np.arange(ROWS) % 7)),
}
any_other = pytest.mark.parametrize("frame", OTHERS.values(), ids=OTHERS)


def train(frame, target="y"):
    return brief_model(frame, target)


@pytest.fixture(scope="module")
def trained():
    return train(PANDAS)


@any_other
def test_the_same_model_and_answers(frame, trained):
    assert train(frame).id == trained.id
    assert trained.predict(frame, explain="reasons") == trained.predict(PANDAS, explain="reasons")
    assert trained.drift(frame) == trained.drift(PANDAS)
    scored = trained.predict_frame(frame, explain="features")
    assert type(scored) is type(frame)
    expected = pa.table(trained.predict_frame(PANDAS, explain="features"))
    assert pa.table(scored).to_pydict() == expected.to_pydict()
    assert type(trained.predict_frame(frame[:0])) is type(frame)


def test_evaluating_with_labels_apart(trained):
    expected = trained.evaluate(PANDAS.drop(columns="y"), labels=PANDAS[["id", "y"]], by="enum")
    assert (
        trained.evaluate(POLARS.drop("y"), labels=VIEWS.select(["id", "y"]), by="enum") == expected
    )
    assert trained.evaluate(POLARS, by="enum")["segments"] == expected["segments"]


def test_an_imported_model_reads_float32_as_lightgbm_does():
    features = PANDAS[["narrow"]]
    theirs = lightgbm.LGBMClassifier(n_estimators=3, verbose=-1, n_jobs=1).fit(features, PANDAS.y)
    model = lifebelt.from_lightgbm(theirs, POLARS.select("narrow"))
    assert model.id == lifebelt.from_lightgbm(theirs, features).id
    scored = model.predict_frame(POLARS.select("narrow").drop_nulls())
    assert scored["probability"].to_list() == pytest.approx(
        theirs.predict_proba(features.dropna())[:, 1]
    )


def test_the_client(trained, tmp_path):
    trained.save(tmp_path / "model.json")
    with running(tmp_path / "model.json") as server, Client(server.url) as client:
        assert client.predict(POLARS) == client.predict(VIEWS) == trained.predict(PANDAS)


@pytest.mark.usefixtures("any_table")
def test_types_that_arrow_lacks_and_a_bad_row(trained):
    frame = pl.DataFrame(
        [pl.Series("whole", [3, "many"], pl.Object), pl.Series("wide", [2, 2], pl.Int128)]
    )
    good, bad = trained.predict_frame(frame).to_dicts()
    assert good["probability"] == trained.predict({"whole": 3, "wide": 2})["probability"]
    assert bad["outcome"] is None
    assert bad["error"].startswith("row 1, column 'whole'")


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (POLARS.lazy(), r"LazyFrame.*collect\(\)"),
        (POLARS["y"], "got Series"),
        (pa.table([[1], [2]], names=["whole", "whole"]), "columns"),
    ],
)
def test_what_is_no_table_is_refused(trained, given, message):
    for call in (train, trained.predict, trained.predict_frame, trained.evaluate, trained.drift):
        with pytest.raises(LifebeltError, match=message):
            call(given)


def test_a_notebook_shows_a_summary_in_which_names_stay_text():
    names = {"whole": "<img src=x> & co", "y": "</table>"}
    outcomes = PANDAS.y.map({True: "<b>", False: "<i>"})
    model = train(PANDAS.assign(y=outcomes).rename(columns=names), "</table>")
    page = ElementTree.fromstring(model._repr_html_())
    assert {each.tag for each in page.iter()} == {"div", "table", "caption", "tr", "th", "td"}
    shown = {row[0].text: row[1].text for row in page.iter("tr")}
    assert shown["<img src=x> & co"] == "number"
    assert shown["Predicts"].startswith("</table>: <")
    assert shown["AUC"] == f"{model.describe()['metrics']['auc']:.3f}"
