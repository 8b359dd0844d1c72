"""`Model`, and `load`, which opens one."""

import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import timedelta
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar, Union, Unpack, overload

from lifebelt.any_frame import Frame, as_pandas, same_kind
from lifebelt.api.summary import summary_html
from lifebelt.arguments import (
    AnyPath,
    Data,
    FilePath,
    Name,
    Names,
    OptionalData,
    Output,
    check_path,
    checked,
    checked_by,
    must,
)
from lifebelt.model import file
from lifebelt.model.atomic import check_distinct, write_atomically
from lifebelt.model.errors import LifebeltError, LifebeltWarning
from lifebelt.model.json_text import to_plain
from lifebelt.model.options import Options
from lifebelt.model.predictions import predict
from lifebelt.model.predictor import Predictor
from lifebelt.model.records.encoder import MAX_PROBLEMS
from lifebelt.model.records.findings import RecordProblem
from lifebelt.model.reporter import Reporter
from lifebelt.model.wording import excerpt
from lifebelt.python_records import Asked, Record, Records, is_one_record, plain_records
from lifebelt.tables.options import ReadingOptions
from lifebelt.tables.periods import Every, Moment, Timing, read_age
from lifebelt.tables.reading import DataSource

if TYPE_CHECKING:
    import pandas

    from lifebelt.monitoring.evaluation import EvaluationOptions

AnyFrame = TypeVar("AnyFrame", bound=Frame)

_USERS_FRAME = 5  # counting `reporting`, contextlib, the public function, `checked` and its caller


@contextmanager
def reporting() -> Iterator[Reporter]:
    """The reporter for one public call. Its warnings become Python's, at the user's own line."""
    reporter = Reporter()
    yield reporter
    for message in reporter.warnings:
        warnings.warn(message, LifebeltWarning, stacklevel=_USERS_FRAME)


def _check_other_model(given: object) -> None:
    if given is not None and not isinstance(given, Model):
        check_path(given)


OtherModel = Annotated[
    Union["Model", AnyPath, None],
    checked_by(_check_other_model),
    must("be a Model or a valid path"),
]


class Model:
    """A trained model. Get one from `train`, `load`, `from_lightgbm` or `from_xgboost`.

    It never changes, so threads may share it, and it pickles as its model file.
    """

    def __init__(self, data: bytes, path: Path = Path("in memory")) -> None:
        if not isinstance(data, bytes | bytearray):
            raise LifebeltError("Get a Model from `train`, `load` or `from_lightgbm`.")
        self._data = data
        self._predictor = Predictor(data, path)

    def __reduce__(self) -> tuple[type["Model"], tuple[bytes]]:
        return Model, (self._data,)

    def __repr__(self) -> str:
        return f"<lifebelt.Model {self._predictor.file.name} {self.id}>"

    def _repr_html_(self) -> str:
        return summary_html(self._predictor)

    @property
    def id(self) -> str:
        """The start of the model file's checksum. Every answer carries it."""
        return self._predictor.id

    def describe(self) -> dict[str, Any]:
        """The features, metrics and provenance: `GET /model`, without the service's limits."""
        return self._predictor.describe().model_dump(mode="json")

    @checked
    def save(self, path: FilePath) -> None:
        """Writes the model file, whole or not at all. A server that watches `path` switches."""
        check_distinct({"path": path}, {})
        with write_atomically(Path(path)) as stream:
            stream.write(self._data)

    @overload
    def predict(self, records: Record, **options: Unpack[Asked]) -> dict[str, Any]: ...

    @overload
    def predict(self, records: Records, **options: Unpack[Asked]) -> list[dict[str, Any]]: ...

    @checked
    def predict(
        self,
        records: Annotated[Any, checked_by(iter), must("be a record, several, or a DataFrame")],
        *,
        explain: Names = "trees",
        threshold: float | None = None,
        vary: Names = (),
    ) -> Any:
        """What `POST /predict` answers: a dict for a record, and a list for a list or a DataFrame.

        explain:   "none", "trees", "features", "paths", "reasons", "changes" or "values", or a
                   list of them.
        threshold: the least probability that predicts the positive outcome, if not the model's.
        vary:      with "changes", the only features to try.

        One bad record raises `LifebeltError`. To score the others anyway, use `predict_frame`.
        """
        options = Options(explain=explain, threshold=threshold, vary=vary)
        is_one, exact = is_one_record(records), self._predictor.exact_float32
        plain = list(plain_records([records] if is_one else records, lambda: exact))
        batch = self._predictor.encoder.encode_records(plain)
        if problems := list(islice(batch.findings.problems(), MAX_PROBLEMS)):
            raise LifebeltError("\n".join(_say(problem, is_one) for problem in problems))
        answers = to_plain(predict(self._predictor, batch, options).answers())
        return answers[0] if is_one else answers

    @checked
    def predict_frame(
        self,
        frame: AnyFrame,
        *,
        explain: Names = "none",
        threshold: float | None = None,
        vary: Names = (),
        decimal: str | None = None,
        dates: str | None = None,
    ) -> AnyFrame:
        """The columns that `lifebelt predict` adds, in a frame of the same kind and index.

        They are `probability`, `prediction`, any explanations, and `error`. A bad row has its
        reason in `error`, which is null otherwise. `prediction` is always text, so a last column,
        `outcome`, gives it in the target's own type.

        Columns that the model does not know are ignored. `decimal` and `dates` are as in `train`.
        A frame that does not fit the model raises.
        """
        from lifebelt.tables.dialect import Dialect
        from lifebelt.tables.scoring import TableScorer, local_backend

        options = Options(explain=explain, threshold=threshold, vary=vary)
        dialect = Dialect.of(ReadingOptions.among(locals()))
        with reporting() as reporter:
            scorer = TableScorer(local_backend(self._predictor), options, dialect, reporter)
            scored: AnyFrame = same_kind(frame, scorer.score_frame(as_pandas(frame)))
        return scored

    @checked
    def importance(
        self,
        data: OptionalData = None,
        *,
        decimal: str | None = None,
        dates: str | None = None,
        encoding: str | None = None,
    ) -> "pandas.DataFrame":
        """Each `feature` with its `importance`, largest first: its mean absolute SHAP value.

        The mean is over the rows of `data`. Without it, the model file has that of training's.
        """
        from lifebelt.api.learnt import importance_frame

        reading = ReadingOptions.among(locals())
        source = None if data is None else DataSource(data, reading)
        with reporting() as reporter:
            return importance_frame(self._predictor, source, reporter)

    @checked
    def effect(
        self,
        feature: Name,
        data: OptionalData = None,
        *,
        decimal: str | None = None,
        dates: str | None = None,
        encoding: str | None = None,
    ) -> "pandas.DataFrame":
        """Partial dependence: the mean `probability`, were every row's `feature` each `value`.

        The rows are as in `importance`.
        """
        from lifebelt.api.learnt import effect_frame

        reading = ReadingOptions.among(locals())
        source = None if data is None else DataSource(data, reading)
        with reporting() as reporter:
            return effect_frame(self._predictor, feature or "", source, reporter)

    @checked
    def evaluate(
        self,
        data: Data,
        *,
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
        """Measures the model on a labelled DataFrame or file, as `lifebelt evaluate --json`.

        against: another model, to compare with on the same rows.
        labels:  outcomes by id, when `data` has none, as a prediction log does.
        label_time: their column of dates. Each outcome joins its id's last record before then.
        negative_after: an age, such as "60d", from which a record with no outcome is negative.
        time, since, until, every: as in `drift`.
        weight:  a column that says how many real records each row stands for.
        group:   a column whose groups the intervals resample whole. By default, the model's own.
        by:      columns of `data`, features or not, for whose segments to give results too.
        favourable: the prediction that is good for the person, if not the model's own.
        report:  where to write the results as a page of HTML.
        strict:  raises `LifebeltError` unless the `status` is "ok".
        """
        from lifebelt.monitoring.evaluation import evaluate

        source = DataSource(data, ReadingOptions.among(locals()))
        options = evaluation_options(locals())
        with reporting() as reporter:
            result = evaluate(self._predictor, source, options, reporter)
        if strict:
            result.verdict.require_ok()
        return result.as_dict()

    @checked
    def drift(
        self,
        data: Data,
        *,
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
        """Compares a table or a prediction log with training's rows, as `lifebelt drift --json`.

        time:   the column of dates, if not a log's own time or the model's time column.
        since, until: only the rows in this window. Each is a date, a time, or an age such as "7d".
        every:  "day", "week" or "month", to give `periods` too.
        report: where to write a page of plots, as HTML.
        strict: raises `LifebeltError` unless the `status` is "ok".
        """
        from lifebelt.monitoring.drift import measure_drift

        page = Path(report) if report else None
        source = DataSource(data, ReadingOptions.among(locals()))
        timing = Timing.of(time, since, until, every)
        with reporting() as reporter:
            drift = measure_drift(self._predictor, source, timing, page, reporter)
        if strict:
            drift.verdict.require_ok()
        return drift.as_dict()


def predictor_of(other: Model | AnyPath | None) -> Predictor | None:
    if other is None:
        return None
    return (other if isinstance(other, Model) else load(other))._predictor


def evaluation_options(given: Mapping[str, Any]) -> "EvaluationOptions":
    """From the arguments of either `evaluate`."""
    from lifebelt.monitoring.evaluation import EvaluationOptions
    from lifebelt.training.loading.selection import Selection

    against = predictor_of(given["against"])
    timing = Timing.of(given["time"], given["since"], given["until"], given["every"])
    age = read_age(given["negative_after"])
    return EvaluationOptions(
        Selection(timing, given["labels"], given["label_time"], age),
        against=against,
        report=Path(given["report"]) if given["report"] else None,
        **{name: given[name] for name in ("threshold", "weight", "group", "by", "favourable")},
    )


def _say(problem: RecordProblem, is_only_record: bool) -> str:
    place = "The record" if is_only_record else f"Record {problem.row}"
    if problem.field is not None:
        place += f", field {excerpt(problem.field)}"
    return f"{place}: {problem.message}."


@checked
def load(path: FilePath) -> Model:
    """Opens a model file, and verifies it."""
    return Model(file.read_bytes(Path(path)), Path(path))
