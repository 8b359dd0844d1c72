"""Columns of yes and no."""

from itertools import combinations

from lifebelt.model.kinds.boolean import BooleanFeature
from lifebelt.model.kinds.feature import Spelling
from lifebelt.model.records.fields import TRUTH, category_key
from lifebelt.model.records.numbers import is_missing
from lifebelt.model.wording import as_text, excerpt
from lifebelt.training.columns.column import SHORT_LIST, Declined, Kind, TrainingColumn, Verdict

_STANDARD_ERRORS = 3


def recognise(column: TrainingColumn) -> Verdict | Declined:
    if column.bare_numbers is not None or len(column.counts) > SHORT_LIST:
        return Declined()
    keys = {category_key(cell) for cell in column.counts}
    # Beside yes and no, "None" is more likely a third answer than a gap.
    answers = {key for key in keys if key == "none" or not is_missing(key)}
    if answers == {"0", "1"} or {TRUTH.get(key) for key in answers} != {True, False}:
        return Declined()
    # Y and T may both mean yes, or be two of several codes. Only the outcomes can tell.
    outcomes = column.outcomes_by(category_key)
    for one, other in combinations(sorted(answers), 2):
        if TRUTH[one] == TRUTH[other] and outcomes[one].differ(outcomes[other], _STANDARD_ERRORS):
            return Declined()
    return build(column)


def build(column: TrainingColumn) -> Verdict:
    written: dict[bool, str] = {}
    for cell in sorted(column.present, key=lambda cell: -column.counts[cell]):
        truth = TRUTH.get(category_key(cell))
        if truth is None:
            advice = f"Correct it, or give {column.type_option('category')}"
            raise column.error(cell, f"{excerpt(cell)} is neither yes nor no. {advice}")
        written.setdefault(truth, as_text(cell).strip())
    spelling = Spelling(
        missing=column.missing_words,
        no_and_yes=(written.get(False, "false"), written.get(True, "true")),
    )
    return Verdict("boolean", BooleanFeature(name=column.name, spelling=spelling))


KIND = Kind(recognise, build)
