"""`negative_after` must give what a table with every outcome written out gives."""

import json

import pandas as pd
import pytest

import lifebelt
from lifebelt import LifebeltError
from tests import commands, internals
from tests.samples import brief_model, fraud_frame

pytestmark = [
    pytest.mark.filterwarnings("ignore::lifebelt.LifebeltWarning"),
    pytest.mark.usefixtures("few_resamples"),
]

DAYS = pd.Timestamp("2025-01-01") + pd.to_timedelta(pd.RangeIndex(1200) // 10, "D")
TRUTH = fraud_frame(1200).assign(id=[f"P{n}" for n in range(1200)], paid=DAYS)
TRUTH.loc[::11, "fraud"] = 1
OLD_ENOUGH = TRUTH[:600]  # the last of them is exactly 60 days before the latest
RECORDS = TRUTH.drop(columns="fraud")
CHARGEBACKS = TRUTH.loc[TRUTH.fraud == 1, ["id", "fraud"]]
DATED = CHARGEBACKS.assign(known=(TRUTH.paid + pd.Timedelta(days=20)).clip(upper=DAYS[-1]))
BLANKS = TRUTH.assign(fraud=TRUTH.fraud.astype("Int64").replace(0, pd.NA))
WAYS = {
    "labels": (RECORDS, {"labels": CHARGEBACKS}),
    "dated labels": (RECORDS, {"labels": DATED, "label_time": "known"}),
    "sent twice": (pd.concat([RECORDS[:50], RECORDS]), {"labels": CHARGEBACKS}),
    "blanks": (BLANKS, {}),
}


@pytest.fixture(scope="module")
def whole():
    return brief_model(OLD_ENOUGH, "fraud", time="paid")


@pytest.mark.parametrize("way", WAYS)
def test_training_learns_from_the_old_records_and_like_keeps_the_age(whole, way):
    data, options = WAYS[way]
    model = brief_model(data, "fraud", time="paid", negative_after="60d", **options)
    for key in ("provenance", "metrics", "positive", "negative", "outcome_values"):
        assert model.describe()[key] == whole.describe()[key]
    with internals.one_fold():
        assert lifebelt.train(data, like=model, labels=options.get("labels")).id == model.id


@pytest.mark.parametrize("way", WAYS)
def test_a_window_and_its_periods_count_ages_from_the_end_of_all_the_data(whole, way):
    data, options = WAYS[way]
    window = {"since": "2025-01-10", "until": "2025-03-20", "every": "month"}
    result = whole.evaluate(data, negative_after="60d", **options, **window)
    expected = whole.evaluate(OLD_ENOUGH, **window)
    for key in ("rows", "confusion", "log_loss", "periods", "status"):
        assert result[key] == expected[key]


@pytest.mark.parametrize("way", WAYS)
def test_without_the_option_one_value_stops_and_names_it(whole, way):
    data, options = WAYS[way]
    with pytest.raises(LifebeltError, match=r"only the value.*negative_after='60d'"):
        whole.evaluate(data, **options)
    with pytest.raises(LifebeltError, match=r"only the value.*negative_after='60d'"):
        lifebelt.train(data, target="fraud", time="paid", **options)


def test_the_commands_take_it_and_a_word_is_the_positive_outcome(tmp_path):
    RECORDS.to_csv(tmp_path / "paid.csv", index=False)
    CHARGEBACKS.assign(fraud="stolen").to_csv(tmp_path / "back.csv", index=False)
    shared = ("paid.csv", "--labels", "back.csv", "--negative-after", "60d", "--time", "paid")
    with internals.few_trees():
        trained = commands.run("train", *shared, "--target", "fraud", cwd=tmp_path).check()
    assert "Left out 600 younger records" in trained.stderr
    assert f"600 rows of which {OLD_ENOUGH.fraud.sum()} are 'stolen'" in trained.stdout
    result = json.loads(commands.run("evaluate", *shared, "--json", cwd=tmp_path).check().stdout)
    assert (result["rows"], result["labels"]["records_unmatched"]) == (600, 0)


def test_a_record_that_no_outcome_could_join_is_not_taken_for_negative(whole):
    same_day = DATED.assign(known=DATED.known.mask(DATED.id == "P0", DAYS[0]))
    no_id = RECORDS.assign(id=RECORDS.id.mask(RECORDS.index == 1))
    result = whole.evaluate(no_id, labels=same_day, label_time="known", negative_after="60d")
    assert (result["rows"], result["labels"]["records_unmatched"]) == (598, 2)
    later = whole.evaluate(no_id, labels=CHARGEBACKS, negative_after="60d", since="2025-01-02")
    assert later["labels"]["records_unmatched"] == 0


def test_ages_count_from_the_latest_outcome_if_that_follows_every_record(whole):
    result = whole.evaluate(RECORDS[:700], labels=DATED, label_time="known", negative_after="60d")
    assert result["confusion"] == whole.evaluate(OLD_ENOUGH)["confusion"]


def test_like_takes_the_positives_in_another_word(whole):
    with internals.one_fold():
        labels = CHARGEBACKS.assign(fraud=True)
        model = lifebelt.train(RECORDS, like=whole, labels=labels, negative_after="60d")
    for key in ("metrics", "positive", "negative"):
        assert model.describe()[key] == whole.describe()[key]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"negative_after": "60"}, "must be an age"),
        ({"negative_after": "900d"}, "No chosen record was 900d old on 2025-04-30"),
        ({"time": None}, "need a time"),
        ({"labels": CHARGEBACKS.assign(fraud="no")}, "needs the positive outcome"),
        ({"scheduler": "tcp://127.0.0.1:1", "time": None, "labels": None}, "negative_after does"),
    ],
)
def test_what_cannot_work_is_refused(options, message):
    working = {"labels": CHARGEBACKS, "time": "paid", "negative_after": "60d"}
    with pytest.raises(LifebeltError, match=message):
        lifebelt.train(RECORDS, target="fraud", **{**working, **options})
