"""Columns of yes and no."""

from itertools import combinations

from lifebelt.model.kinds.boolean import BooleanFeature
from lifebelt.model.kinds.feature import Spelling
from lifebelt.model.records.fields import TRUTH, category_key
from lifebelt.model.wording import as_text
from lifebelt.training.columns.column import SHORT_LIST, Declined, Judgement, Kind, TrainingColumn

_STANDARD_ERRORS = 3


def recognise(column: TrainingColumn) -> Judgement | Declined:
    if column.bare_numbers is not None or len(column.present) > SHORT_LIST:
        return Declined()
    keys = {category_key(cell) for cell in column.counts}
    answers = keys & TRUTH.keys()
    # Beside yes and no, "None" is more likely a third answer than a gap.
    if "none" in keys or answers == {"0", "1"} or {TRUTH[key] for key in answers} != {True, False}:
        return Declined()
    if not column.is_of_kind(lambda cell: category_key(cell) in TRUTH):
        return Declined()
    # Y and T may both mean yes, or be two of several codes. Only the outcomes can tell.
    outcomes = column.outcomes_by(category_key)
    for one, other in combinations(sorted(answers), 2):
        if TRUTH[one] == TRUTH[other] and outcomes[one].differ(outcomes[other], _STANDARD_ERRORS):
            return Declined()
    return build(column)


def build(column: TrainingColumn) -> Judgement:
    written: dict[bool, str] = {}
    for cell in sorted(column.present, key=lambda cell: -column.counts[cell]):
        truth = TRUTH.get(category_key(cell))
        if truth is None:
            raise column.stray_error(cell, "is neither yes nor no")
        written.setdefault(truth, as_text(cell).strip())
    spelling = Spelling(
        missing=column.missing_words,
        no_and_yes=(written.get(False, "false"), written.get(True, "true")),
    )
    return Judgement("boolean", BooleanFeature(name=column.name, spelling=spelling))


KIND = Kind(recognise, build)
