"""What is written for people means the same when it is sent back."""

import re

import pandas as pd
import pytest

from lifebelt.model.kinds.feature import Layout, Spelling
from lifebelt.model.kinds.number import NumberFeature
from lifebelt.model.kinds.text import TextFeature
from tests.samples import brief_model

EUROS = Layout(after=" €", thousands=".", decimals=2)


@pytest.mark.parametrize(
    ("spelling", "written"),
    [
        (Spelling(), "1405.715"),
        (Spelling(unit="$"), "$1405.715"),
        (Spelling(decimal=","), "1405,715"),  # formats 1 and 2 have no layout
        (Spelling(decimal=",", grouped=True, unit="€", layout=EUROS), "1.405,715 €"),
    ],
)
def test_values_limits_and_notes_are_written_alike_and_read_back(spelling, written):
    number = 1405.715
    seen = {"seen_minimum": 0, "seen_maximum": number, "fill": number}
    feature = NumberFeature(name="x", spelling=spelling, **seen)
    [own], [fill] = feature.inputs(), feature.fills({})
    assert own.range_in_words(float("-inf"), own.rounded(number + 1e-12)) == f"x <= {written}"
    assert fill.reason == f"{written}, the median in training"
    assert feature.usual().warning.endswith(f" to {written}")
    assert feature.fill_in_words() == f"Filled in with {written}"
    assert re.search(r"[\d.,]+", written)[0] in feature.seen_in_words()
    for each in (number, -number, 0.125, 1_700_000_000_123.0):
        assert feature.field().read(feature.value_in_words(each)) == each


def test_an_example_text_has_common_words_that_give_its_score():
    words = {"515": 0.0, "t": 0.0, "order": 0.1, "my": -0.1, "late": 1.4, "refund": 1.5, "ok": -2.0}
    feature = TextFeature(name="note", words=words)
    assert set(feature.value(2.0).split(", ")) == {"late", "refund"}
    for score in (-2, 0, 1):
        text = feature.value(score)
        assert not {"515", "t"} & set(text.split(", "))
        assert feature.field().read(text) == pytest.approx(score, abs=0.5)


def test_a_path_says_yes_and_no_as_the_table_did():
    frame = pd.DataFrame({"paid": ["yes", "no"] * 50, "y": [1, 0] * 50})
    model = brief_model(frame, target="y")
    for word in ("yes", "no"):
        [condition] = model.predict({"paid": word}, explain="paths")["paths"][0]["conditions"]
        assert (condition["text"], condition["values"]) == (f"paid is {word}", [word == "yes"])
