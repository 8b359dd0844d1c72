"""Judges what each column of a user's table is, from all its rows."""

from lifebelt.model.records.fields import TRUTH, category_key
from lifebelt.model.records.numbers import POINT, is_missing
from lifebelt.model.schema import Feature, Spelling
from lifebelt.model.wording import as_text, excerpt
from lifebelt.training.columns import dates, identifiers, numeric
from lifebelt.training.columns.categories import as_category
from lifebelt.training.columns.column import SHORT_LIST, TrainingColumn, Verdict
from lifebelt.training.options import Kind


def judge(column: TrainingColumn, kind: Kind | None) -> Verdict:
    """`kind` is what the user says that the column is, which overrides any judgement."""
    if kind is not None:
        if not (column.counts if kind == "category" else column.present):
            column.warn(f"has no value, so it cannot be a {kind}")
            return column.leave_out("empty")
        build = {
            "number": numeric.as_number,
            "category": as_category,
            "boolean": _as_boolean,
            "date": dates.as_date,
        }
        return build[kind](column)

    if column.cells.is_declared_category:
        return _as_boolean(column) if _is_boolean(column) else _as_text(column)
    bare = column.cells.bare_numbers(POINT)
    if bare is not None and dates.are_compact_dates(bare):
        return dates.judge_dates(column)
    if identifiers.holds_codes(column, bare):
        return _as_text(column)
    if bare is not None:
        return numeric.judge_numbers(column, bare)
    if not column.present:
        return column.leave_out("empty")
    if _is_boolean(column):
        return _as_boolean(column)
    if dates.holds_dates(column):
        return dates.judge_dates(column)
    return numeric.judge_written_numbers(column) or _as_text(column)


def _is_boolean(column: TrainingColumn) -> bool:
    if len(column.counts) > SHORT_LIST:
        return False
    keys = {category_key(cell) for cell in column.counts}
    # Beside yes and no, "None" is more likely a third answer than a gap.
    answers = {key for key in keys if key == "none" or not is_missing(key)}
    return answers != {"0", "1"} and {TRUTH.get(key) for key in answers} == {True, False}


def _as_boolean(column: TrainingColumn) -> Verdict:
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
    feature = Feature(name=column.name, type="boolean", categories=(False, True), spelling=spelling)
    return Verdict("boolean", feature)


def _as_text(column: TrainingColumn) -> Verdict:
    if not column.counts:
        return column.leave_out("empty")
    reason = None if column.cells.is_declared_category else identifiers.kind_of_text(column.counts)
    if reason:
        is_sure = identifiers.is_named_like_an_id(column.name)
        return column.leave_out(reason, if_wrong=None if is_sure else "category")
    verdict = as_category(column)
    has_blanks = column.counts.total() < len(column.cells)
    if verdict.feature and len(verdict.feature.categories) == 1 and not has_blanks:
        return column.leave_out("constant")
    return verdict
