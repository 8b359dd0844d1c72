"""Reasons, and the warning for an odd title."""

import pandas as pd
import pytest

from tests.samples import MAN


def test_reasons_are_the_strongest_pushes_towards_the_prediction(api, kaggle_rows):
    answers = api.post("/predict?explain=reasons&explain=features", json=kaggle_rows[:200]).json()
    for answer in answers:
        sign = 1 if answer["prediction"] == "survived" else -1
        pushes = [each for each in answer["feature_contributions"].items() if sign * each[1] > 0]
        pushes.sort(key=lambda each: -abs(each[1]))
        assert [(r["feature"], r["contribution"]) for r in answer["reasons"]] == pushes[:4]


@pytest.mark.usefixtures("any_table")
def test_a_reason_gives_the_value_used_and_marks_a_filled_one(api, model):
    record = {"pclass": 3, "sex": "male", "age": 30}
    reasons = api.post("/predict?explain=reasons", json=record).json()["reasons"]
    assert (reasons[0]["value"], reasons[0]["text"]) == (
        "Mr",
        "Title is Mr (filled in), which lowers the probability of 'survived'.",
    )
    assert "Class is Third, which" in str(reasons)
    frame = pd.DataFrame([{**record, "age": -1}, {**record, "title": "Mr"}, record])
    texts = model.predict_frame(frame, explain="reasons")["reasons"]
    assert ["Mr (filled in)" in text for text in texts[1:]] == [False, True]


@pytest.mark.parametrize(
    ("title", "age", "warns"), [("Master", 60, 1), ("Mr", 4, 1), ("Master", 4, 0)]
)
def test_a_title_that_does_not_suit_the_age_is_warned_of(api, title, age, warns):
    warnings = api.post("/predict", json={**MAN, "title": title, "age": age}).json()["warnings"]
    assert [warning["field"] for warning in warnings] == ["title"] * warns
