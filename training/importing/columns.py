"""Joins a booster's columns to a sample's, and makes a feature of each."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from lifebelt.model.errors import LifebeltError
from lifebelt.model.kinds.category import CategoryFeature
from lifebelt.model.kinds.feature import Spelling
from lifebelt.model.kinds.number import NumberFeature
from lifebelt.model.records.fields import category_key
from lifebelt.model.records.numbers import is_bare_number
from lifebelt.model.trees.parse import distinct_splits
from lifebelt.model.values import Category
from lifebelt.model.wording import as_text, excerpt, listing
from lifebelt.tables.table import Table
from lifebelt.training.columns.column import Judgement, TrainingColumn
from lifebelt.training.importing.source import UsersBooster
from lifebelt.training.kinds import boolean, number

_RANGE = re.compile(r"\[([^:]+):([^:]+)\]")
_CODES = re.compile(r"-?\d+(:-?\d+)*")
_COMMON_ROWS = 5


@dataclass
class BoosterColumn:
    """What the booster knows of one column, beside the sample's values for it."""

    sample: TrainingColumn
    span: tuple[float, float] | None = None  # of a numeric column, in training
    codes: set[int] = field(default_factory=set)  # of a categorical one
    is_used: bool = False
    reads_missing_as_zero: bool = False


def sample_names(booster: UsersBooster, table: Table, target: str | None) -> list[str]:
    """The sample's name for each of the booster's columns."""
    others = [name for name in table.columns if name != target]
    was_array = booster.names == [f"Column_{place}" for place in range(len(booster.names))]
    if was_array and not set(booster.names) <= set(others):
        if len(others) != len(booster.names):
            raise LifebeltError(
                f"The model was fitted on an array of {len(booster.names):,} columns, which are "
                f"matched by position, but {table.name} has {len(others):,} besides any target. "
                "Give exactly those, in order."
            )
        return others
    # LightGBM writes a space in a name as an underscore.
    as_written = {name.replace(" ", "_"): name for name in others}
    as_written |= {name: name for name in others}
    names = [as_written.get(name) or table.find_column(name) for name in booster.names]
    if target in names or len(set(names)) < len(names):
        raise LifebeltError(f"{table.name} needs a column of its own for each of the model's.")
    return names


def booster_columns(
    booster: UsersBooster, samples: Sequence[TrainingColumn]
) -> list[BoosterColumn]:
    columns = [BoosterColumn(sample) for sample in samples]
    for column, info in zip(columns, booster.infos, strict=True):
        if _CODES.fullmatch(info):
            column.codes = {int(code) for code in info.split(":") if int(code) >= 0}
        elif (span := _RANGE.fullmatch(info)) and all(map(is_bare_number, span.groups())):
            column.span = (float(span[1]), float(span[2]))
    for split in distinct_splits(booster.trees):
        column = columns[split.column]
        column.is_used = True
        column.codes.update(split.members)
        column.reads_missing_as_zero |= split.reads_missing_as_zero
    return columns


def as_feature(column: BoosterColumn, categories: list[Any] | None) -> Judgement:
    """`categories` are pandas' for this column, if it had that dtype."""
    sample = column.sample
    if categories is not None:
        # A column that was always null lists nothing. No tree uses it, so a blank can stand in.
        listed = _plain(categories) or ("",)
        if column.is_used:
            _check_spellings(column, categories)
        _refuse_other_codes(column, listed, by_position=True)
        judgement = _category(column, listed, ())
    elif column.codes:
        if holds_text(sample):
            raise _not_as_fitted(sample)
        # The numbers were the codes themselves.
        _refuse_other_codes(column, sorted(column.codes), by_position=False)
        seen = (category_key(cell) for cell in sample.present)
        codes = tuple(sorted(column.codes | {int(key) for key in seen if key.isdecimal()}))
        judgement = _category(column, codes, codes)
    elif not sample.present:
        judgement = Judgement("number", NumberFeature(name=sample.name))
    elif _holds_booleans(sample):
        judgement = boolean.build(sample)
    elif holds_text(sample):
        raise _not_as_fitted(sample)
    else:
        judgement = number.build(sample)
    assert judgement.feature
    feature = judgement.feature.model_copy(update={"missing_is_zero": column.reads_missing_as_zero})
    return Judgement(judgement.description, feature)


def holds_text(sample: TrainingColumn) -> bool:
    """Whether most of the column is neither numbers nor true and false."""
    if sample.bare_numbers is not None or _holds_booleans(sample):
        return False
    words = [rows for cell, rows in sample.present.items() if not re.search(r"\d", as_text(cell))]
    return sum(words) > sum(sample.present.values()) / 2


def _holds_booleans(sample: TrainingColumn) -> bool:
    return all(category_key(cell) in ("true", "false") for cell in sample.present)


def _not_as_fitted(sample: TrainingColumn) -> LifebeltError:
    cell = next(iter(sample.present))
    return sample.error(
        cell,
        f"{excerpt(cell)} is text, but the model was given numbers here and lists no categories. "
        "Give the sample as the model saw it, after any encoding",
    )


def _check_spellings(column: BoosterColumn, categories: list[Any]) -> None:
    """To pandas, 1, "1" and " 1" are three categories. In a CSV they are the same."""
    alike: defaultdict[str, list[Any]] = defaultdict(list)
    for each in categories:
        alike[as_text(each).strip()].append(each)
    for group in alike.values():
        texts = set(map(as_text, group))
        is_padded = any(text.startswith(" ") for text in texts)
        if len(texts) < len(group) or (len(group) > 1 and is_padded):
            raise LifebeltError(
                f"The model's column {excerpt(column.sample.name)} has the categories "
                f"{listing(map(repr, group))}, which a file cannot tell apart. Merge or rename "
                "them, as with `astype(str).str.strip()`, and fit the model again."
            )
    if "" in alike:
        column.sample.warn(
            "has a blank category, so an empty cell in a CSV is read as that. For a missing "
            "value, give null in JSON, Parquet or a DataFrame"
        )


def _refuse_other_codes(
    column: BoosterColumn, known: Sequence[Category], by_position: bool
) -> None:
    """Refuses a sample that numbers the categories otherwise than training did.

    LightGBM scores such values as unknown or as other categories, so comparing answers with it
    cannot show this. With `by_position`, LightGBM's codes are positions in `known`.
    """
    sample, keys = column.sample, set(map(category_key, known))
    rows: Counter[str] = Counter()
    for cell, count in sample.present.items():
        rows[category_key(cell)] += count
    del rows["-1"]  # pandas' code for a missing value
    unknown = [key for key in rows if key not in keys]
    if not unknown or not column.is_used:
        return
    has_none = len(unknown) == len(rows)
    found = f"holds {listing(sorted(unknown), 4)}, but the model's values are {listing(known, 4)}"
    if all(key.isdecimal() for key in rows):
        are_positions = by_position and rows.keys() <= set(map(str, range(len(known))))
        is_renumbered = len(rows) == len(keys - {"-1"})
        # Rare values do not count: in a column of many, such as shops, most may be new.
        common = sum(rows[key] for key in unknown if rows[key] >= _COMMON_ROWS)
        if not (has_none or are_positions or is_renumbered or common > rows.total() / 2):
            return
    elif not has_none:
        return
    raise LifebeltError(
        f"Nothing was imported: the column {excerpt(sample.name)} {found}. These look like other "
        "codes than the model was fitted on. Give the sample with the values that `fit` was "
        "given. If they are new categories, give a sample of the training rows."
    )


def _plain(categories: list[Any]) -> tuple[Category, ...]:
    """All booleans, all integers, or else all text."""
    if all(isinstance(each, bool) for each in categories):
        return tuple(categories)
    if all(type(each) in (int, float) and each % 1 == 0 for each in categories):
        return tuple(map(int, categories))
    return tuple(map(as_text, categories))


def _category(
    column: BoosterColumn, categories: tuple[Category, ...], codes: tuple[int, ...]
) -> Judgement:
    feature = CategoryFeature(
        name=column.sample.name,
        categories=categories,
        encoding="native" if column.codes else "value",
        codes=codes,
        spelling=Spelling(numeric_codes=any(is_bare_number(as_text(c)) for c in categories)),
    )
    order = "" if column.codes or not column.span else ", ordered"
    return Judgement(f"category ({len(categories):,} values{order})", feature)
