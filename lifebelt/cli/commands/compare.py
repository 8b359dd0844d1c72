"""`lifebelt compare`, and its summary."""

from typing import TYPE_CHECKING, Any

from lifebelt.cli import arguments as shared
from lifebelt.cli.terminal import (
    TerminalReporter,
    print_json,
    print_lines,
    print_table,
    with_interval,
)
from lifebelt.model.wording import figure
from lifebelt.tables.options import ReadingOptions
from lifebelt.training.options import TrainingOptions

if TYPE_CHECKING:
    from lifebelt.training.measuring.study import Study


@shared.flags_of(
    ReadingOptions,
    TrainingOptions,
    without=(
        "beta",
        "threshold",
        "flag_rate",
        "cost",
        "false_alarm_cost",
        "favourable",
        "reasons",
        "tune",
        "scheduler",
        "parameters",
        "name",
    ),
)
def compare(
    data: shared.OptionalData = None,
    as_json: shared.AsJson = False,
    **flags: Any,
) -> None:
    """Compare logistic regression with tuned LightGBM at beta 1, 1.5 and 2.5."""
    from lifebelt.training.loading import load_training, training_source
    from lifebelt.training.loading.passengers import REFERENCE_TEST_ROWS
    from lifebelt.training.measuring.study import compare_models, split_rows

    shared.check_stdout({"DATA": data})
    options, reporter = TrainingOptions.among(shared.read_options(flags)), TerminalReporter()
    source = training_source(data, ReadingOptions.among(flags), options.target)
    rows = load_training(source, options, reporter).data
    train, test = split_rows(rows, REFERENCE_TEST_ROWS if data is None else None, options.seed)
    study = compare_models(train, test, options.seed, reporter, published=options.target is None)
    if as_json:
        print_json(study.model_dump(mode="json"))
    else:
        _print_summary(study)


def _print_summary(study: "Study") -> None:
    print_table(
        ("Model", "TN", "FP", "FN", "TP", "Weighted F1 (95% interval)", "CV F1", "CV log-loss"),
        (
            (
                model.name,
                *(f"{count:.0f}" for _, count in model.confusion),
                with_interval(model.weighted_f1, model.intervals["weighted_f1"]),
                figure(model.cross_validation.weighted_f1),
                figure(model.cross_validation.log_loss),
            )
            for model in study.models
        ),
    )
    print_lines(f"Trained on {study.train_rows:,} rows and tested on {study.test_rows:,} others.")
    print_lines(
        f"Trust the CV columns: they come from {study.validation} of the training rows, "
        "with the search for settings nested inside."
    )
