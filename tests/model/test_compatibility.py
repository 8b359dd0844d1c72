import json

import pytest

from lifebelt.model.compatibility import breaking_changes
from lifebelt.model.predictor import Predictor
from tests.samples import model_document, sealed


def changed(path, spelling=(), **changes):
    """`spelling` is for the feature 'months'."""
    document = model_document(path)
    [months] = [each for each in document["schema"]["features"] if each["name"] == "months"]
    months["spelling"] = dict(spelling)
    document["schema"] |= changes
    return Predictor(json.dumps(sealed(document)).encode(), path)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ({}, {"negative": "stayed"}, "negative outcome is 'stayed', and not 'no'"),
        ({}, {"positive": "YES"}, "positive outcome is 'YES', and not 'yes'"),
        ({}, {"spelling": {"decimal": ","}}, "decimal mark or date order for months"),
        ({"spelling": {"missing": ["NaN"]}}, {}, "refuses the text 'NaN' for months"),
    ],
)
def test_a_change_that_callers_would_feel_is_named(churn_path, old, new, message):
    [found] = breaking_changes(changed(churn_path, **old), changed(churn_path, **new))
    assert message in found


def test_taking_more_spellings_breaks_nobody(churn_path):
    lenient = {"decimal": ".", "grouped": True, "missing": ["NaN"]}
    assert breaking_changes(changed(churn_path), changed(churn_path, lenient)) == []
