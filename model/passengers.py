"""All that the model knows of Titanic passengers: their fields, spellings and rules.

`_derive` is their one step. After it, a passenger is encoded like a row of any table.
"""

import math
import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from lifebelt.model.kinds.category import CategoryFeature, CategoryField
from lifebelt.model.kinds.number import NumberFeature
from lifebelt.model.records.fields import Field, Invalid
from lifebelt.model.records.findings import Codes, Elements, Findings, given, missing
from lifebelt.model.records.preset import Conflict, Label, Preset
from lifebelt.model.schema import Example, Schema
from lifebelt.model.values import Category

_SEXES = ("female", "male")
_TITLES = ("Mr", "Mrs", "Miss", "Master", "Other")
_FEMALE, _MALE = 0.0, 1.0
_MR, _MRS, _MISS, _MASTER, _OTHER = 0.0, 1.0, 2.0, 3.0, 4.0
_MOST_RELATIVES = 30
_ROW_NAMES = ("rownames", "Unnamed: 0")
_TITLE_SOURCES = ("name", *_ROW_NAMES)
_USED_ZERO = "not given; used 0"
# From these ages, a passenger with no title is taken to be a Mr or a Mrs.
_MR_FROM, _MRS_FROM = 15, 25
_YOUNGEST_ADULT = 11  # the youngest Mr aboard

_OTHER_HONORIFICS = (
    "baron baroness capt captain col colonel count countess dame doctor don dona dr fr gen hon "
    "jonkheer lady lord lt major mx prof professor rev reverend sgt sir"
)
_HONORIFICS: Mapping[str, str] = {
    **{title.lower(): title for title in _TITLES[:-1]},
    **{"mlle": "Miss", "ms": "Miss", "mme": "Mrs", "the countess": "Other"},
    **dict.fromkeys(_OTHER_HONORIFICS.split(), "Other"),
}
_ALIASES: Mapping[str, Mapping[str, Category]] = {
    "sex": {"f": "female", "m": "male"},
    "pclass": {"1st": 1, "2nd": 2, "3rd": 3, "first": 1, "second": 2, "third": 3},
    "title": _HONORIFICS,
    "embarked": {"cherbourg": "C", "queenstown": "Q", "southampton": "S"},
}


def _example(label: str, *values: str | float) -> Example:
    names = ("sex", "age", "fare", "pclass", "family", "title", "embarked")
    return Example(label=label, record=dict(zip(names, values, strict=True)))


def _relatives(name: str) -> NumberFeature:
    return NumberFeature(name=name, type="integer", minimum=0, maximum=_MOST_RELATIVES)


SEX = CategoryFeature(name="sex", categories=_SEXES, required=True)
AGE = NumberFeature(name="age", minimum=0, maximum=120)
FARE = NumberFeature(name="fare", minimum=0, maximum=10_000)
CLASS = CategoryFeature(name="pclass", categories=(1, 2, 3), encoding="one_hot", required=True)
TITLE = CategoryFeature(name="title", categories=_TITLES, encoding="one_hot")
PORT = CategoryFeature(name="embarked", categories=("C", "Q", "S"), encoding="one_hot")

# Training adds the ranges it saw and the fill-in values.
DRAFT = Schema(
    kind="passengers",
    target="Survived",
    positive="survived",
    negative="died",
    features=(SEX, AGE, FARE, CLASS, _relatives("family"), TITLE, PORT),
    ignored=("Ticket", "Cabin"),
    examples=(
        _example("Young woman, third class", "female", 22, 7.75, 3, 0, "Miss", "Q"),
        _example("Married woman, first class", "female", 38, 71.28, 1, 1, "Mrs", "C"),
        _example("Man alone, third class", "male", 30, 8.05, 3, 0, "Mr", "S"),
        _example("Boy with family, second class", "male", 4, 26, 2, 2, "Master", "S"),
    ),
)


class _NameField(Field):
    """Reads the title out of a name."""

    # The word that opens the given names ("Braund, Mr. Owen"), or else the whole name.
    _AFTER_COMMA = re.compile(r",\s*+(?:[Tt][Hh][Ee]\s++)?([^\W\d_]++\.?+)")
    _AT_START = re.compile(r"\s*+(?:[Tt][Hh][Ee]\s++)?([^\W\d_]++\.?+)(?!\s*+,)")
    _ABBREVIATION = re.compile(r",\s*+([^\W\d_]{2,}+\.)\s+\w")
    _LONGEST = 500
    _NOT_HONORIFICS = frozenset(("jr.", "sr.", "st.", "wm.", "chas.", "geo.", "thos.", "esq."))
    _ALSO_GIVEN_NAMES = frozenset(("baron", "col", "don", "dona", "gen", "hon", "major"))

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self._finders = (self._AFTER_COMMA.search, self._AT_START.match)
        # A shortcut for nearly every name: its title lies between the comma and the period.
        self._usual = {f" {title}": float(code) for code, title in enumerate(_TITLES[:-1])}
        self._codes = {
            word + period: float(_TITLES.index(title))
            for word, title in _HONORIFICS.items()
            for period in ("", ".")
            if period or word not in self._ALSO_GIVEN_NAMES
        }

    def read(self, value: Any) -> float:
        if value is None:
            return math.nan
        if not isinstance(value, str):
            raise Invalid("string_type", "must be text, such as 'Braund, Mr. Owen'", value)
        usual = self._usual.get(value.partition(",")[2].partition(".")[0])
        if usual is not None:
            return usual
        for find in self._finders:
            match = find(value, 0, self._LONGEST)
            code = self._codes.get(match[1].lower()) if match else None
            if code is not None:
                return code
        # Any other abbreviation between the surname and a given name is an honorific too.
        match = self._ABBREVIATION.search(value, 0, self._LONGEST)
        return _OTHER if match and match[1].lower() not in self._NOT_HONORIFICS else math.nan

    def json_schema(self) -> dict[str, Any]:
        return {"type": "string", "description": "Gives the title, as in 'Braund, Mr. Owen'."}


class _RowNameField(_NameField):
    """R keeps the passengers' names as row names. In other tables those are just numbers."""

    def read(self, value: Any) -> float:
        return super().read(value) if isinstance(value, str) and "," in value else math.nan

    def json_schema(self) -> dict[str, Any]:
        return {"description": "A row's name. If it is a passenger's, it gives the title."}


def _fields(schema: Schema) -> list[Field]:
    # Unlike a table's categories, these lists are complete, so any other value is refused.
    closed: dict[str, Field] = {
        each.name: CategoryField(each, _ALIASES[each.name], closed=True)
        for each in (SEX, CLASS, TITLE, PORT)
    }
    features = (*schema.features, _relatives("sibsp"), _relatives("parch"))
    fields = [closed.get(feature.name) or feature.field() for feature in features]
    return [*fields, _NameField("name"), *map(_RowNameField, _ROW_NAMES)]


def _derive(codes: Codes, findings: Findings) -> None:
    """Derives `family` from sibsp and parch, and `title` from the name, or from sex and age."""
    codes["family"] = _family(codes["family"], codes["sibsp"], codes["parch"], findings)
    codes["title"] = _title(codes, findings)


def _family(family: Elements, sibsp: Elements, parch: Elements, findings: Findings) -> Elements:
    if not findings.any(missing(family) | given(sibsp) | given(parch)):
        return family
    total = findings.where(given(sibsp), sibsp, 0.0) + findings.where(given(parch), parch, 0.0)
    findings.refuse(
        (family < total) | ((family > total) & given(sibsp + parch)),
        "family",
        "contradiction",
        lambda family, total: f"is {family:g}, but sibsp + parch is {total:g}; make them agree",
        family,
        total,
    )
    too_many = f"sibsp + parch must be at most {_MOST_RELATIVES}"
    findings.refuse(total > _MOST_RELATIVES, "family", "out_of_range", too_many)
    absent = missing(family)
    findings.fill(absent & missing(sibsp) & missing(parch), "family", _USED_ZERO)
    findings.fill(absent & missing(sibsp) & given(parch), "sibsp", _USED_ZERO, imputed=False)
    findings.fill(absent & given(sibsp) & missing(parch), "parch", _USED_ZERO, imputed=False)
    return findings.where(absent, total, family)


def _title(codes: Codes, findings: Findings) -> Elements:
    sex, age = codes["sex"], codes["age"]
    title = codes["title"]
    if findings.any(missing(title)):
        for source in _TITLE_SOURCES:
            title = findings.where(given(title), title, codes[source])
    findings.refuse(
        ((sex == _MALE) & ((title == _MRS) | (title == _MISS)))
        | ((sex == _FEMALE) & ((title == _MR) | (title == _MASTER))),
        "title",
        "contradiction",
        _wrong_sex_message,
        title,
        sex,
        codes["title"],
    )
    is_odd = ((title == _MASTER) & (age >= _MR_FROM)) | (
        ((title == _MR) | (title == _MRS)) & (age < _YOUNGEST_ADULT)
    )
    findings.warn(
        is_odd,
        "title",
        lambda title, age: f"no {_TITLES[int(title)]} aboard was {age:g}; check the age and title",
        title,
        age,
    )
    if not findings.any(missing(title)):
        return title
    if_male = findings.where(age < _MR_FROM, _MASTER, _MR)
    if_female = findings.where(age >= _MRS_FROM, _MRS, _MISS)
    inferred = findings.where(sex == _MALE, if_male, if_female)
    findings.fill(
        missing(title),
        "title",
        lambda inferred: f"not given; used {_TITLES[int(inferred)]}, inferred from sex and age",
        inferred,
    )
    return findings.where(given(title), title, inferred)


def _wrong_sex_message(title: float, sex: float, title_as_sent: float) -> str:
    source = "" if given(title_as_sent) else ", taken from name,"
    return f"{_TITLES[int(title)]}{source} contradicts sex {_SEXES[int(sex)]}; change one of them"


_CONFLICTS = (
    Conflict(follower="title", values=("Mr", "Master"), leader="sex", category="female"),
    Conflict(follower="title", values=("Mrs", "Miss"), leader="sex", category="male"),
    Conflict(follower="title", values=("Master",), leader="age", at_least=_MR_FROM),
    Conflict(follower="title", values=("Mr", "Mrs", "Other"), leader="age", below=_MR_FROM),
)


def _resolve_conflicts(changed: str, used: Codes, sent: Codes) -> Elements:
    """A new sex or age clears a title that it conflicts with, so that `_derive` infers another.

    Returns which variants to drop: those with a new title that conflicts.
    """
    is_dropped = np.zeros(len(used[changed]), bool)
    for conflict in _CONFLICTS:
        if changed == "title":
            is_dropped |= _violates(used, conflict)
        elif changed == conflict.leader:
            is_cleared = _violates(used, conflict)
            for field in ("title", *_TITLE_SOURCES):
                sent[field][is_cleared] = np.nan
    return is_dropped


def _violates(codes: Codes, conflict: Conflict) -> Elements:
    has_title = np.array([title in conflict.values for title in _TITLES])[np.intp(codes["title"])]
    leader = codes[conflict.leader]
    if conflict.below is not None:
        return has_title & (leader < conflict.below)
    if conflict.at_least is not None:
        return has_title & (leader >= conflict.at_least)
    return has_title & (leader == _SEXES.index(conflict.category))


PASSENGERS = Preset(
    fields=_fields,
    apply_rules=_derive,
    derived={"family": ("sibsp", "parch"), "title": _TITLE_SOURCES},
    rule_points={"age": [math.nextafter(age, 0) for age in (_MR_FROM, _MRS_FROM)]},
    conflicts=_CONFLICTS,
    resolve_conflicts=_resolve_conflicts,
    outcome_phrase="'{positive}'",
    labels={
        "sex": Label(name="Sex"),
        "age": Label(name="Age"),
        "fare": Label(name="Fare"),
        "pclass": Label(name="Class", values={"1": "First", "2": "Second", "3": "Third"}),
        "family": Label(name="Relatives aboard"),
        "title": Label(name="Title"),
        "embarked": Label(
            name="Port", values={"C": "Cherbourg", "Q": "Queenstown", "S": "Southampton"}
        ),
    },
    # As the Stanford CS109 table and R's TitanicSurvival name them.
    aliases={
        "Siblings/Spouses Aboard": "sibsp",
        "Parents/Children Aboard": "parch",
        "passengerClass": "pclass",
    },
    # What titanic3, OpenML's table and seaborn's have besides.
    ignored=(
        *("boat", "body", "home.dest", "row.names"),
        *("class", "who", "adult_male", "deck", "embark_town", "alive", "alone"),
    ),
    identifier="PassengerId",
    outcome_texts=("0", "1"),
    model_name="titanic",
    report_groups=("sex", "pclass"),
)
