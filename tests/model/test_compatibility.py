import pytest

from lifebelt.model import file
from lifebelt.model.compatibility import breaking_changes
from lifebelt.model.predictor import Predictor
from lifebelt.model.schema import Spelling


def changed(predictor, spelling=None, **changes):
    """`spelling` is for the feature 'months'."""
    features = tuple(
        each.model_copy(update={"spelling": spelling or Spelling()})
        if each.name == "months"
        else each
        for each in predictor.schema.features
    )
    schema = predictor.schema.model_copy(update={"features": features, **changes})
    contents = predictor.file.model_copy(update={"record_schema": schema})
    return Predictor(file.dump(contents), "changed.json")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ({}, {"negative": "stayed"}, "negative outcome is 'stayed', and not 'no'"),
        ({}, {"positive": "YES"}, "positive outcome is 'YES', and not 'yes'"),
        ({}, {"spelling": Spelling(decimal=",")}, "decimal mark or date order for months"),
        ({"spelling": Spelling(missing=("NaN",))}, {}, "refuses the text 'NaN' for months"),
    ],
)
def test_a_change_that_callers_would_feel_is_named(churn, old, new, message):
    [found] = breaking_changes(changed(churn, **old), changed(churn, **new))
    assert message in found


def test_taking_more_spellings_breaks_nobody(churn):
    lenient = Spelling(decimal=".", grouped=True, missing=("NaN",))
    assert breaking_changes(churn, changed(churn, lenient)) == []
