"""The Python API. Each call imports its own libraries, so that `load` and `predict` stay light."""

import math
import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from itertools import islice
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING, Any, overload

import numpy

from lifebelt.model import file
from lifebelt.model.atomic import check_distinct, write_atomically
from lifebelt.model.errors import LifebeltError, OptionError
from lifebelt.model.json_text import to_plain
from lifebelt.model.options import Options, as_list
from lifebelt.model.predictor import Predictor
from lifebelt.model.records.encoder import MAX_PROBLEMS
from lifebelt.model.records.findings import Problem
from lifebelt.model.wording import as_text, excerpt
from lifebelt.python_records import is_one_record, plain_record, plain_records
from lifebelt.reporting import reporting

if TYPE_CHECKING:
    import pandas

    from lifebelt.tables.reading import Data
    from lifebelt.training.options import Kind

FilePath = str | os.PathLike[str]
Several = str | Sequence[str]  # an option that may repeat


class Model:
    """A trained model. Get one from `train`, `load` or `from_lightgbm`.

    It never changes, so threads may share it, and it pickles as its model file.
    """

    def __init__(self, data: bytes, path: Path = Path("in memory")) -> None:
        self._data = data
        self._predictor = Predictor(data, path)

    def __reduce__(self) -> tuple[type["Model"], tuple[bytes]]:
        return Model, (self._data,)

    def __repr__(self) -> str:
        return f"<lifebelt.Model {self._predictor.file.name} {self.id}>"

    @property
    def id(self) -> str:
        """The start of the model file's checksum. Every answer carries it."""
        return self._predictor.id

    def describe(self) -> dict[str, Any]:
        """The features, metrics and provenance: `GET /model`, without the service's limits."""
        return self._predictor.describe().model_dump(mode="json")

    def save(self, path: FilePath) -> None:
        """Writes the model file, whole or not at all. A server that watches `path` switches."""
        with write_atomically(Path(path)) as stream:
            stream.write(self._data)

    @overload
    def predict(
        self,
        records: Mapping[str, Any],
        *,
        explain: Several = ...,
        threshold: float | None = ...,
        vary: Several = ...,
    ) -> dict[str, Any]: ...

    @overload
    def predict(
        self,
        records: "Iterable[Mapping[str, Any]] | pandas.DataFrame",
        *,
        explain: Several = ...,
        threshold: float | None = ...,
        vary: Several = ...,
    ) -> list[dict[str, Any]]: ...

    def predict(
        self,
        records: Any,
        *,
        explain: Several = "trees",
        threshold: float | None = None,
        vary: Several = (),
    ) -> Any:
        """What `POST /predict` answers: a dict for a record, and a list for a list or a DataFrame.

        explain:   "none", "trees", "features", "paths", "reasons" or "changes", or a list of them.
        threshold: the least probability that predicts the positive outcome, if not the model's.
        vary:      with "changes", the only features to try.

        One bad record raises `LifebeltError`. To score the others anyway, use `predict_frame`.
        """
        options = Options(explain=explain, threshold=threshold, vary=vary)
        is_one = is_one_record(records)
        try:
            plain = [plain_record(records)] if is_one else list(plain_records(records))
        except (TypeError, ValueError) as error:
            raise LifebeltError(str(error)) from None
        batch = self._predictor.encoder.encode_records(plain)
        if problems := list(islice(batch.findings.problems(), MAX_PROBLEMS)):
            raise LifebeltError("\n".join(_say(problem, is_one) for problem in problems))
        answers = to_plain(self._predictor.predict(batch, options).answers())
        return answers[0] if is_one else answers

    def predict_frame(
        self,
        frame: "pandas.DataFrame",
        *,
        explain: Several = "none",
        threshold: float | None = None,
        vary: Several = (),
        decimal: str | None = None,
        strict: bool = False,
    ) -> "pandas.DataFrame":
        """The columns that `lifebelt predict` adds, with the index of `frame`.

        They are `probability`, `prediction`, any explanations, and `error`. A bad row has its
        reason in `error`, which is null otherwise. Columns that the model does not know are
        ignored. `decimal` is the decimal mark of numbers that are held as text. With `strict`, a
        feature that has no column raises.
        """
        from lifebelt.tables.scored_frame import score_frame
        from lifebelt.tables.scoring import LocalBackend, TableScorer

        options = Options(explain=explain, threshold=threshold, vary=vary)
        with reporting() as reporter:
            scorer = TableScorer(LocalBackend(self._predictor), options, decimal, reporter, strict)
            return score_frame(scorer, frame)

    def evaluate(
        self,
        data: "Data",
        *,
        threshold: float | None = None,
        against: "Model | FilePath | None" = None,
        labels: "Data | None" = None,
        decimal: str | None = None,
    ) -> dict[str, Any]:
        """Measures the model on a labelled DataFrame or file, as `lifebelt evaluate --json`.

        against: another model, to compare with on the same rows.
        labels:  outcomes by id, when `data` has none, as a prediction log does.
        """
        from lifebelt.training.measuring.evaluation import evaluate

        if against is not None and not isinstance(against, Model):
            against = load(against)
        other = against._predictor if against else None
        with reporting() as reporter:
            return evaluate(self._predictor, data, decimal, reporter, threshold, other, labels)

    def drift(
        self,
        data: "Data",
        *,
        report: FilePath | None = None,
        strict: bool = False,
        decimal: str | None = None,
    ) -> dict[str, Any]:
        """Sets a table or a prediction log against training's rows, as `lifebelt drift --json`.

        report: where to draw the two, as HTML.
        strict: raises `LifebeltError` if any feature has drifted.
        """
        from lifebelt.training.measuring.drift import tally_table

        check_distinct({"report": report}, {"DATA": data})
        with reporting() as reporter:
            tally = tally_table(self._predictor, data, decimal, reporter)
        drift = tally.drift()
        if report:
            from lifebelt.training.report.drift_page import render_drift

            with write_atomically(Path(report)) as stream:
                stream.write(render_drift(self._predictor, tally, drift).encode())
        if strict and drift.drifted:
            raise LifebeltError(drift.summary)
        return drift.model_dump(mode="json")


def _say(problem: Problem, is_only_record: bool) -> str:
    place = "The record" if is_only_record else f"Record {problem.row}"
    if problem.field is not None:
        place += f", field {excerpt(problem.field)}"
    return f"{place}: {problem.message}."


def load(path: FilePath) -> Model:
    """Opens a model file, and verifies it."""
    return Model(file.read_bytes(Path(path)), Path(path))


def train(
    data: "Data | None" = None,
    *,
    target: str | None = None,
    positive: str | int | bool | None = None,
    drop: Several = (),
    types: "Mapping[str, Kind] | None" = None,
    decimal: str | None = None,
    group: str | None = None,
    time: str | None = None,
    increasing: Several = (),
    decreasing: Several = (),
    beta: float = 1.5,
    threshold: float | None = None,
    flag_rate: float | None = None,
    seed: int = 0,
    tune: bool = False,
    name: str | None = None,
    out: FilePath | None = None,
    report: FilePath | None = None,
) -> Model:
    """Fits a model to a DataFrame or a file. With no `data`, to the bundled passengers.

    target:     the column with the yes/no outcome. Without it, `data` holds passengers.
    positive:   the outcome whose probability is predicted, if not the conventional or rarer one.
    drop:       columns to leave out, such as any that is not known before the outcome is.
    types:      by column, "number", "category", "boolean" or "date", to override a judgement.
    decimal:    the decimal mark of numbers held as text, "." or ",", if they leave it unclear.
    group:      a column, such as a customer's id, whose rows stay on one side of each fold.
    time:       a column by which validation is always on later rows than the fit.
    increasing: numbers with which the probability may only rise.
    decreasing: numbers with which it may only fall.
    beta:       what a missed positive costs, in false alarms.
    threshold:  the least probability that predicts the positive outcome, if not 1 / (1 + beta).
    flag_rate:  the share of records to predict positive, from which the threshold is picked.
    seed:       fixes the folds and the sampling.
    tune:       searches for LightGBM's parameters, on all cores.
    name:       the model's name in /model and /v2.
    out:        where to save the model file as well.
    report:     where to write the model's card, as HTML.
    """
    from lifebelt.training import trainer
    from lifebelt.training.loading import load_training
    from lifebelt.training.options import FitOptions, TableOptions

    fit_options = FitOptions(beta, seed, tune, name, threshold, flag_rate)
    table_options = TableOptions(
        target=_as_name(target),
        positive=_as_name(positive),
        drop=list(map(str, as_list(drop))),
        decimal=decimal,
        group=_as_name(group),
        time=_as_name(time),
        increasing=list(map(str, as_list(increasing))),
        decreasing=list(map(str, as_list(decreasing))),
        types={str(column): kind for column, kind in dict(types or {}).items()},
    )
    with reporting() as reporter, ExitStack() as outputs:
        check_distinct({"out": out, "report": report}, {"DATA": data})
        # Opened first, so that a path that cannot be written fails before the work and not after.
        model_stream = outputs.enter_context(write_atomically(Path(out))) if out else None
        report_stream = outputs.enter_context(write_atomically(Path(report))) if report else None
        dataset = load_training(data, table_options, reporter)
        trained = trainer.train(dataset, fit_options, reporter)
        model = Model(file.dump(trained.file))
        if model_stream:
            model_stream.write(model._data)
        if report_stream:
            from lifebelt.training.report.card_page import render_report

            report_stream.write(render_report(model._predictor, trained, dataset).encode())
        reporter.columns(dataset.descriptions)
    return model


def from_lightgbm(
    model: Any,
    data: "Data | numpy.ndarray",
    *,
    target: str | None = None,
    positive: str | int | bool | None = None,
    decimal: str | None = None,
    beta: float = 1.0,
    init_score: float = 0.0,
    threshold: float | None = None,
    name: str | None = None,
    out: FilePath | None = None,
) -> Model:
    """Makes a `Model` that answers exactly as a LightGBM model of your own does.

    model:      a fitted `LGBMClassifier`, a `Booster`, or the path of its text.
    data:       a sample of the rows that it takes, for their names, types and examples.
    target:     the sample's outcome, if it has one. Without it, the model has no metrics.
    positive:   the outcome that is class 1, when no estimator's `classes_` say so.
    beta:       the weight that training gave to positives, such as its `scale_pos_weight`.
    init_score: the constant raw score that training started from.

    The other options are those of `train`.
    """
    import pandas

    from lifebelt.training.importing.importer import import_model
    from lifebelt.training.options import FitOptions, TableOptions

    options = FitOptions(beta, name=name, threshold=threshold)
    if not isinstance(init_score, Real) or not math.isfinite(init_score):
        raise OptionError("init_score", f"must be one finite number; got {excerpt(init_score)}")
    table_options = TableOptions(_as_name(target), _as_name(positive), decimal=decimal)
    if isinstance(data, numpy.ndarray):
        data = pandas.DataFrame(data).add_prefix("Column_")
    with reporting() as reporter:
        check_distinct({"out": out}, {"DATA": data, "the booster": model})
        contents = import_model(model, data, table_options, options, init_score, reporter)
    imported = Model(file.dump(contents))
    if out:
        imported.save(out)
    return imported


def _as_name(given: object) -> str | None:
    """A column or an outcome, which in a DataFrame need not be text."""
    return None if given is None else as_text(given)
