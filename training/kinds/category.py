"""Columns of categories. Spellings that differ only in case or spacing are merged."""

import math
from collections import defaultdict

from lifebelt.model.kinds.category import CategoryFeature
from lifebelt.model.kinds.feature import Spelling
from lifebelt.model.kinds.input import Encoding
from lifebelt.model.records.fields import Invalid, category_key
from lifebelt.model.records.names import fold
from lifebelt.model.records.numbers import is_bare_number
from lifebelt.model.wording import as_text, excerpt
from lifebelt.training.columns import identifiers
from lifebelt.training.columns.column import Judgement, Kind, TrainingColumn, missing_note

MOST_ONE_HOT = 8  # more categories than this get LightGBM's categorical splits
MOST_NATIVE = 100  # with more, those overfit, so the trees get each value's outcome rate

_ENCODINGS = {
    "value": "ordered",
    "one_hot": "one-hot",
    "native": "categorical splits",
    "rate": "outcome rates",
}
_NULLED_BY_PANDAS = ("NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "None")
_STANDARD_ERRORS = 4  # between two spellings' outcome rates, for them to stay apart


def recognise(column: TrainingColumn) -> Judgement:
    if not column.counts:
        return column.leave_out("empty")
    if not column.cells.is_declared_category and (
        reason := identifiers.kind_of_text(column.counts)
    ):
        if reason == "free text":
            return column.leave_out(reason, if_wrong="text")
        is_sure = identifiers.is_named_like_an_id(column.name)
        return column.leave_out(reason, if_wrong=None if is_sure else "category")
    feature = _feature(column)
    if len(feature.categories) == 1 and not column.has_blanks:
        return column.leave_out("constant")
    return _judgement(feature)


def build(column: TrainingColumn) -> Judgement:
    return _judgement(_feature(column))


def _judgement(feature: CategoryFeature) -> Judgement:
    count = len(feature.categories)
    how = _ENCODINGS[feature.encoding]
    return Judgement(f"category ({count:,} {'value' if count == 1 else 'values'}, {how})", feature)


def _feature(column: TrainingColumn) -> CategoryFeature:
    order = column.cells.declared if column.order is None else column.order
    categories = tuple(order or _find_categories(column))
    # pandas turns the category "NA" into null. If training had no blanks, null must mean that word.
    words = () if column.has_blanks else tuple(w for w in column.missing_words if w in categories)
    nulled_by_pandas = sorted(words, key=lambda word: word not in _NULLED_BY_PANDAS)
    feature = CategoryFeature(
        name=column.name,
        categories=categories,
        ordered=bool(order),
        encoding="value" if order else _encoding(len(categories)),
        fill=next(iter(nulled_by_pandas), None),
        spelling=Spelling(missing=words, numeric_codes=any(map(is_bare_number, categories))),
    )
    if order:
        _check_order_is_whole(column, feature)
    return feature


def _check_order_is_whole(column: TrainingColumn, feature: CategoryFeature) -> None:
    field, option, gaps = feature.field(), column.reporter.option, []
    for cell in column.counts:
        try:
            if math.isnan(field.read(cell)):
                gaps.append(cell)
        except Invalid:
            raise column.error(
                cell,
                f"{excerpt(cell)} is not in the order {feature.seen_in_words()}. Give it a place "
                f"in {option('order')} or, if it means no value, give "
                f"{option('missing', as_text(cell).strip())}",
            ) from None
    if gaps:
        rows = sum(column.counts[cell] for cell in gaps)
        column.reporter.note(missing_note(column.name, list(map(as_text, gaps)), rows))


def _encoding(count: int) -> Encoding:
    if count <= MOST_ONE_HOT:
        return "one_hot"
    return "native" if count <= MOST_NATIVE else "rate"


def _find_categories(column: TrainingColumn) -> tuple[str, ...]:
    """Spellings that differ in case or spacing are one category, unless their outcomes differ."""
    # Among codes, 250.0 and 250.00 are not spellings of one number.
    key_of = fold if identifiers.has_padded_codes(column) else category_key
    outcomes = column.outcomes_by(lambda cell: as_text(cell).strip())
    spellings: dict[str, list[str]] = defaultdict(list)
    for text in outcomes:
        spellings[key_of(text)].append(text)

    categories, merged = [], []
    for _, group in sorted(spellings.items()):
        usual, *others = sorted(group, key=lambda text: (-outcomes[text].rows, text))
        if any(outcomes[usual].differ(outcomes[text], _STANDARD_ERRORS) for text in others):
            categories += sorted(group)
        else:
            categories.append(usual)
            merged += [f"{excerpt(text)} as {excerpt(usual)}" for text in others]
    if merged:
        rest = f", and merges {len(merged) - 1:,} more in this way" if len(merged) > 1 else ""
        column.reporter.note(f"The column {excerpt(column.name)} reads {merged[0]}{rest}.")
    return tuple(categories)


KIND = Kind(recognise, build, keeps_missing_words=True)
