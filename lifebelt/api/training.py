"""`train`: from a table to a model."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from datetime import timedelta
from pathlib import Path

from lifebelt.any_frame import Frame
from lifebelt.api.model import Model, OtherModel, predictor_of, reporting
from lifebelt.arguments import AnyPath, OptionalData, Output, checked
from lifebelt.model import file
from lifebelt.model.atomic import check_distinct, write_atomically
from lifebelt.model.reporter import Reporter
from lifebelt.python_records import Several
from lifebelt.tables.options import ReadingOptions
from lifebelt.tables.periods import Moment
from lifebelt.tables.reading import DataSource
from lifebelt.training.options import TrainingOptions


@checked
def train(
    data: OptionalData = None,
    *,
    like: OtherModel = None,
    target: str | None = None,
    positive: str | int | bool | None = None,
    drop: Several | None = None,
    types: Mapping[str, str] | None = None,
    order: Mapping[str, Sequence[str | float]] | None = None,
    missing: Several | None = None,
    decimal: str | None = None,
    dates: str | None = None,
    encoding: str | None = None,
    group: str | None = None,
    time: str | None = None,
    since: Moment | None = None,
    until: Moment | None = None,
    labels: OptionalData = None,
    label_time: str | None = None,
    negative_after: str | timedelta | None = None,
    weight: str | None = None,
    true_rate: float | None = None,
    increasing: Several | None = None,
    decreasing: Several | None = None,
    beta: float | None = None,
    threshold: float | None = None,
    flag_rate: float | None = None,
    cost: str | None = None,
    false_alarm_cost: float | None = None,
    favourable: str | int | bool | None = None,
    reasons: "AnyPath | Frame | None" = None,  # checked as an option, since "" unsets it
    seed: int | None = None,
    tune: bool | None = None,
    parameters: Mapping[str, bool | int | float | str] | None = None,
    name: str | None = None,
    scheduler: str | None = None,
    out: Output = None,
    report: Output = None,
) -> Model:
    """Fits a model to a DataFrame or a file. With no `data`, to the bundled passengers.

    like:       a model or its file, whose options to start from. A keyword overrules one, and ""
                unsets it. For a prediction log, it is by default the latest model that served it.
    target:     the column with the yes/no outcome. Without it, `data` holds passengers.
    positive:   the outcome whose probability is predicted, if not the conventional or rarer one.
    drop:       columns to leave out, such as any that is not known before the outcome is.
    types:      by column, "number", "category", "boolean", "date" or "text", to say what it is.
    order:      by column, a category's values from the lowest. An ordered categorical has its own.
    missing:    words or numbers, such as "TBD" or -999, that the model reads as blanks.
    decimal:    the decimal mark of numbers held as text, "." or ",", if they leave it unclear.
    dates:      "dmy" or "mdy": the order in dates such as 01/02/2024, if they leave it unclear.
    encoding:   a text file's, such as "cp1251", if it is not Unicode or Windows-1252.
    group:      a column, such as a customer's id, whose rows stay on one side of each fold.
    time:       a column of dates or numbers. Validation is then always on later rows.
    since:      only rows from then on, by `time` or a log's own: a date, or an age such as "7d".
    until:      only rows before then.
    labels:     outcomes by id, when `data` has none, as a prediction log does.
    label_time: their column of dates. Each outcome joins its id's last record before then.
    negative_after: an age, such as "60d", from which a record with no outcome is negative.
    weight:     a column that says how many real records each row stands for.
    true_rate:  the positives' real share, from which the weights are derived.
    increasing: numbers or ordered categories with which the probability may only rise.
    decreasing: those with which it may only fall.
    beta:       what a missed positive costs, in false alarms. By default 1.5.
    threshold:  the least probability that predicts the positive outcome, if not 1 / (1 + beta).
    flag_rate:  the share of records to predict positive, from which the threshold is picked.
    cost:       a column with what missing each record would cost. Each then has its own threshold.
    false_alarm_cost: with `cost`, what a false alarm costs, in the same unit.
    favourable: the prediction that is good for the person, for fairness and reason codes.
    reasons:    a table of `feature`, `code` and `text`, from which answers get `reason_codes`.
    seed:       fixes the folds and the sampling. By default 0.
    tune:       searches for LightGBM's parameters, on all cores.
    parameters: LightGBM's, by name, in place of the recipes. With `tune`, they stay fixed.
    name:       the model's name in /model and /v2.
    scheduler:  a Dask cluster's address, whose workers then read `data`, a folder of Parquet.
    out:        where to save the model file as well.
    report:     where to write the model's card, as HTML.
    """
    arguments = dict(locals())
    from lifebelt.training.loading import training_source
    from lifebelt.training.retraining import settle_options

    with reporting() as reporter:
        options = settle_options(arguments, data, predictor_of(like), reporter)
        source = training_source(data, ReadingOptions.among(arguments), options.target)
        return run_training(source, options, out, report, reporter)


def run_training(
    source: DataSource,
    options: TrainingOptions,
    out: Output,
    report: Output,
    reporter: Reporter,
) -> Model:
    """The whole of training, for Python and the command line alike."""
    from lifebelt.training.distributed import fit_distributed, is_distributed
    from lifebelt.training.fitting.choosing import fit_trees
    from lifebelt.training.loading import load_training
    from lifebelt.training.trainer import measure

    check_distinct(
        {"out": out, "report": report},
        {"DATA": source.data, "the outcomes": options.labels, "the reasons": options.reasons},
        out=".json",
        report=".html",
    )
    with ExitStack() as outputs:
        # Opened first, so that a path that cannot be written fails before the work and not after.
        model_stream = outputs.enter_context(write_atomically(Path(out))) if out else None
        report_stream = outputs.enter_context(write_atomically(Path(report))) if report else None

        if is_distributed(source, options):
            encoded, (boosting, validation) = fit_distributed(source, options, reporter)
        else:
            encoded = load_training(source, options, reporter)  # read, recognise and encode
            is_passengers = options.target is None
            boosting, validation = fit_trees(encoded.data, options, reporter, is_passengers)
        contents, scores = measure(encoded, boosting, validation, options, reporter)
        model = Model(file.dump(contents))

        if model_stream:
            model_stream.write(model._data)
        if report_stream:
            from lifebelt.training.report.card_page import render_card

            card = render_card(model._predictor, encoded, validation, scores, reporter.warnings)
            report_stream.write(card.encode())
    reporter.columns = encoded.descriptions
    return model
