import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lifebelt import LifebeltError
from lifebelt.model.predictor import Predictor
from lifebelt.model.records.names import fold
from tests.samples import MAN, examples


def answer(model, **changes):
    """The answer for MAN with `changes`, and the fields warned about. `...` leaves a field out."""
    record = {k: v for k, v in {**MAN, **changes}.items() if v is not ...}
    answered = model.predict(record, explain=["trees", "features"])
    return answered, [warning["field"] for warning in answered.pop("warnings")]


def title_used(model, sex, **changes):
    """The only title that gives the same answer, and the fields warned about."""
    answered, warned = answer(model, sex=sex, title=..., **changes)
    titles = ("Mr", "Master", "Other") if sex == "male" else ("Mrs", "Miss", "Other")
    [title] = [
        each for each in titles if answer(model, sex=sex, title=each, **changes)[0] == answered
    ]
    return title, warned


@pytest.mark.parametrize(
    "changes",
    [
        {"age": "22"},
        {"age": " 2.2e1 "},
        {"pclass": 3.0},
        {"pclass": "3rd"},
        {"pclass": "3.0"},
        {"sex": " M "},
        {"title": "mr."},
        {"embarked": "southampton"},
        {"age": ..., " AGE ": 22},
        {"family": ..., "SibSp": 1, "Parch": "0"},
        {"sibsp": 0, "parch": 1},
        {"sibsp": 1},
        {"title": ..., "name": "Braund, Mr. Owen"},
        {"title": "", "name": "Mr Owen Braund"},
        {"name": "Braund, Dr. Owen"},
        {"Ticket": "A/5", "Cabin": None, "Survived": 0},
    ],
    ids=str,
)
def test_other_spellings_mean_the_same_man(model, changes):
    assert answer(model, **changes) == (answer(model)[0], [])


@pytest.mark.parametrize(
    ("name", "title"),
    [
        ("Sagesser, Mlle. Emma", "Miss"),
        ("Reynaldo, Ms. Encarnacion", "Miss"),
        ("Aubart, Mme. Leontine", "Mrs"),
        ("Rothes, the Countess. of (Lucy)", "Other"),
        ("Leader, Dr. Alice", "Other"),
        ("DOE, MRS JANE", "Mrs"),
        ("Major, Miss. Ann", "Miss"),
        ("Mrs. Jane Smith, Ph.D.", "Mrs"),
        ("Rossi, Avv. Maria", "Other"),
    ],
)
def test_the_title_comes_from_the_name(model, name, title):
    assert title_used(model, sex="female", name=name) == (title, [])


@pytest.mark.parametrize(
    "name", [None, "Owen Braund", "Braund, O. H.", "Lord, Owen", "Li, Don", "Smith, John."]
)
@pytest.mark.parametrize(
    ("sex", "age", "title"),
    [
        ("male", 14.9, "Master"),
        ("male", 15, "Mr"),
        ("male", None, "Mr"),
        ("female", 25, "Mrs"),
        ("female", 24.9, "Miss"),
        ("female", None, "Miss"),
    ],
)
def test_a_title_is_inferred_with_a_warning(model, name, sex, age, title):
    assert title_used(model, sex=sex, age=age, name=name) == (title, ["title"])


@pytest.mark.parametrize(
    ("changes", "feature", "value", "warned"),
    [
        ({"fare": None, "pclass": 1}, "fare", 60.2875, ["fare"]),
        ({"fare": "", "pclass": 2}, "fare", 14.25, ["fare"]),
        ({"fare": ...}, "fare", 8.05, ["fare"]),
        ({"embarked": None}, "embarked", "S", ["embarked"]),
        ({"family": ...}, "family", 0, ["family"]),
        ({"family": ..., "sibsp": 2}, "family", 2, ["parch"]),
        ({"age": None}, "age", ..., []),
        ({"age": 100}, "age", 100, ["age"]),
    ],
    ids=str,
)
def test_fill_in_and_range_warnings(model, changes, feature, value, warned):
    given, _ = answer(model, **{**changes, feature: value})
    assert answer(model, **changes) == (given, warned)


def test_a_missing_age_is_not_filled_in(model):
    paths = model.predict({**MAN, "age": None}, explain="paths")["paths"]
    assert "age is missing" in {each["text"] for path in paths for each in path["conditions"]}


def test_only_short_text_gets_the_costly_unicode_matching():
    assert fold(" Ｍale ") == "male"  # noqa: RUF001
    assert fold("\ufdfa" * 1000) == "\ufdfa" * 1000  # which would grow eighteen times


ANYTHING = st.sampled_from(
    [
        None,
        "",
        " ",
        True,
        False,
        0,
        1,
        2,
        3.0,
        14,
        31,
        -1,
        2.5,
        1e6,
        math.inf,
        math.nan,
        "1",
        "x",
        [],
    ]
)
LIKELY = {
    "sex": ["male", "F"],
    "pclass": [1, "2nd", 3],
    "Age": [4, "30", 99.5, None],
    "fare": [0, 7.25, 900, None],
    "family": [0, 2, None],
    "sibsp": [0, 1, None],
    "parch": [1, None],
    "title": ["Mr", "Dr", None],
    "name": ["A, Mrs. B", "A B", None],
    "embarked": ["C", "queenstown", None],
    "id": [7, "x", None],
}
RECORDS = st.builds(
    lambda likely, odd: likely | odd,
    st.fixed_dictionaries({name: st.sampled_from(values) for name, values in LIKELY.items()}),
    st.dictionaries(st.sampled_from([*LIKELY, "age", "agee"]), ANYTHING, max_size=1),
)


def problems(model, records):
    """The refusal's lines, or none."""
    try:
        model.predict(records, explain="none")
    except LifebeltError as error:
        return str(error).splitlines()
    return []


@examples(300)
@given(st.lists(RECORDS, min_size=1, max_size=6))
def test_a_record_is_encoded_alike_alone_and_in_a_batch(model, records):
    alone = [problems(model, record) for record in records]
    assert problems(model, records) == [
        line.replace("The record", f"Record {row}", 1)
        for row, lines in enumerate(alone)
        for line in lines
    ]
    valid = [record for record, lines in zip(records, alone, strict=True) if not lines]
    assert model.predict(valid) == [model.predict(record) for record in valid]


def test_records_may_give_their_fields_in_any_order(model):
    first, second = {**MAN, "age": 5, "fare": 50}, {"fare": 5, "age": 50}
    second |= {name: value for name, value in MAN.items() if name not in second}
    together = model.predict([first, second])
    assert together == [model.predict(first), model.predict(second)]
    assert together[0] != together[1]


@pytest.mark.parametrize("replaced", ["age", "Cabin"])
def test_an_unknown_field_cannot_hide_in_a_record_of_the_usual_length(model, replaced):
    first = {**MAN, "age": 5, "Cabin": "B5"}
    second = {"agee" if name == replaced else name: value for name, value in first.items()}
    [problem] = problems(model, [first, second])
    assert problem.startswith("Record 1, field 'agee'")


@pytest.mark.parametrize("copies", [1, 3])  # on floats, and on arrays
def test_missing_values_are_counted_apart_from_unusual_ones(model_path, copies):
    record = {"sex": "male", "pclass": 3, "age": 110, "sibsp": 1, "fare": 8, "title": "Mr"}
    findings = Predictor.load(model_path).encoder.encode_records([record] * copies).findings
    assert findings.fill_counts() == {"parch": copies, "embarked": copies}
    assert findings.warning_counts() == {"parch": copies, "embarked": copies, "age": copies}
