"""`evaluate` and `drift` for any model, by the tables that it scored."""

from datetime import timedelta
from pathlib import Path
from typing import Any

# pydantic looks up the name `Model`, in `OtherModel`, among this module's.
from lifebelt.api.model import Model, OtherModel, evaluation_options, reporting  # noqa: F401
from lifebelt.arguments import Data, Name, Names, OptionalData, Output, checked
from lifebelt.model.errors import OptionError
from lifebelt.tables.options import ReadingOptions
from lifebelt.tables.periods import Every, Moment, Timing
from lifebelt.tables.reading import DataSource
from lifebelt.training.options import TrainingOptions


@checked
def evaluate(
    data: Data,
    *,
    probability: Name,
    target: Name,
    positive: Name = None,
    threshold: float | None = None,
    against: OtherModel = None,
    labels: OptionalData = None,
    label_time: Name = None,
    negative_after: str | timedelta | None = None,
    time: str | None = None,
    since: Moment | None = None,
    until: Moment | None = None,
    every: Every | None = None,
    weight: Name = None,
    group: Name = None,
    by: Names = (),
    favourable: Name = None,
    report: Output = None,
    strict: bool = False,
    decimal: str | None = None,
    dates: str | None = None,
    encoding: str | None = None,
) -> dict[str, Any]:
    """Measures any model's scores, as `lifebelt evaluate --probability --json`.

    probability: the column of scores, from 0 to 1.
    target:      the column of outcomes, in `data` or in `labels`.
    positive:    the outcome whose probability the scores are.
    threshold:   the least score that predicts it. By default, 0.5.

    The other options are those of `Model.evaluate`.
    """
    from lifebelt.monitoring import evaluation
    from lifebelt.monitoring.score_column import ScoreColumn

    if probability is None or target is None:
        raise OptionError("target" if probability else "probability", "must name a column")
    source, options = DataSource(data, ReadingOptions.among(locals())), evaluation_options(locals())
    with reporting() as reporter:
        scores = ScoreColumn(probability, target, positive)
        result = evaluation.evaluate(scores, source, options, reporter)
    if strict:
        result.verdict.require_ok()
    return result.as_dict()


@checked
def drift(
    data: Data,
    *,
    reference: Data,
    probability: Name = None,
    threshold: float | None = None,
    drop: Names = (),
    types: dict[str, str] | None = None,
    missing: Names = (),
    weight: Name = None,
    time: str | None = None,
    since: Moment | None = None,
    until: Moment | None = None,
    every: Every | None = None,
    report: Output = None,
    strict: bool = False,
    decimal: str | None = None,
    dates: str | None = None,
    encoding: str | None = None,
) -> dict[str, Any]:
    """Compares two tables, as `lifebelt drift --reference --json`.

    reference:   the rows to compare with, such as those that a model was trained on.
    probability: the column of scores, to compare them too and to estimate the metrics.
    threshold:   the least score that is flagged. By default, 0.5.
    drop, types, missing, weight: how to read the reference's columns, as in `train`.

    The other options are those of `Model.drift`.
    """
    from lifebelt.monitoring.drift import measure_drift
    from lifebelt.monitoring.reference_table import ReferenceTable

    reading, timing = ReadingOptions.among(locals()), Timing.of(time, since, until, every)
    options = TrainingOptions.among(locals())
    table = ReferenceTable(DataSource(reference, reading), probability, options)
    with reporting() as reporter:
        page = Path(report) if report else None
        result = measure_drift(table, DataSource(data, reading), timing, page, reporter)
    if strict:
        result.verdict.require_ok()
    return result.as_dict()
