import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lifebelt.model.records.names import fold
from tests.samples import MAN


def encode(model, **changes):
    """The features after fill-in, and the fields warned about."""
    record = {k: v for k, v in {**MAN, **changes}.items() if v is not ...}
    batch = model.encoder.encode_records([record])
    assert not list(batch.findings.problems())
    [codes], [warnings] = batch.matrix.tolist(), batch.findings.warnings(range(1))
    features = {
        f.name: f.categories[int(code)] if f.categories else code
        for f, code in zip(model.schema.features, codes, strict=True)
    }
    return features, [warning.field for warning in warnings]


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
    assert encode(model, **changes) == (MAN, [])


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
    features, warned = encode(model, sex="female", title=..., name=name)
    assert (features["title"], warned) == (title, [])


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
    features, warned = encode(model, sex=sex, age=age, title=..., name=name)
    assert (features["title"], warned) == (title, ["title"])


@pytest.mark.parametrize(
    ("changes", "feature", "value", "warned"),
    [
        ({"fare": None, "pclass": 1}, "fare", 60.2875, ["fare"]),
        ({"fare": "", "pclass": 2}, "fare", 14.25, ["fare"]),
        ({"fare": ...}, "fare", 8.05, ["fare"]),
        ({"embarked": None}, "embarked", "S", ["embarked"]),
        ({"family": ...}, "family", 0, ["family"]),
        ({"family": ..., "sibsp": 2}, "family", 2, ["parch"]),
        ({"age": None}, "age", math.nan, []),
        ({"age": 100}, "age", 100, ["age"]),
    ],
    ids=str,
)
def test_fill_in_and_range_warnings(model, changes, feature, value, warned):
    features, fields = encode(model, **changes)
    assert (features[feature], fields) == (pytest.approx(value, nan_ok=True), warned)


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


@settings(max_examples=300)
@given(st.lists(RECORDS, min_size=1, max_size=6))
def test_a_record_is_encoded_alike_alone_and_in_a_batch(model, records):
    batch = model.encoder.encode_records(records)
    for row, record in enumerate(records):
        alone = model.encoder.encode_records([record])
        problems = [replace(each, row=0) for each in batch.findings.problems() if each.row == row]
        assert problems == list(alone.findings.problems())
        if not problems:
            np.testing.assert_array_equal(batch.matrix[row], alone.matrix[0])
            assert batch.ids[row] == alone.ids[0] if batch.ids and alone.ids else not record["id"]
            assert batch.findings.warnings(range(row, row + 1)) == alone.findings.warnings(range(1))


def test_records_may_give_their_fields_in_any_order(model):
    first, second = {**MAN, "age": 5, "fare": 50}, {"fare": 5, "age": 50}
    second |= {name: value for name, value in MAN.items() if name not in second}
    matrix = model.encoder.encode_records([first, second]).matrix
    assert matrix[:, 1:3].tolist() == [[5, 50], [50, 5]]


@pytest.mark.parametrize("replaced", ["age", "Cabin"])
def test_an_unknown_field_cannot_hide_in_a_record_of_the_usual_length(model, replaced):
    first = {**MAN, "age": 5, "Cabin": "B5"}
    second = {"agee" if name == replaced else name: value for name, value in first.items()}
    problems = model.encoder.encode_records([first, second]).findings.problems()
    assert [(problem.row, problem.field) for problem in problems] == [(1, "agee")]
