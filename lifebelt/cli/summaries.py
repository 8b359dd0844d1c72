"""Each command's result, for a person to read."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from lifebelt.cli.terminal import TerminalReporter, print_line, print_table
from lifebelt.model.metrics import HEADLINE, Metrics
from lifebelt.model.wording import figure, percent


def training_result(model: Mapping[str, Any], reporter: TerminalReporter) -> dict[str, Any]:
    """What `train --json` prints. `model` is the model's description."""
    kinds = {each["name"]: each["type"].replace("integer", "number") for each in model["features"]}
    names = reporter.descriptions or [*kinds, *model["ignored"]]
    return {
        "model": model["id"],
        "trees": model["trees"],
        "threshold": model["threshold"],
        "columns": {name: kinds.get(name, "left out") for name in names},
        "metrics": model["metrics"],
        "baseline_metrics": model["baseline_metrics"],
        "warnings": reporter.warnings,
    }


def print_training(model: Mapping[str, Any], columns: Mapping[str, str], out: Path) -> None:
    """`model` is the model's description."""
    provenance, metrics = model["provenance"], model["metrics"]
    _print_opening(metrics, model["threshold"], model["positive"])
    if columns:
        print_table(("Column", "Type"), columns.items(), texts=2)
    rows = (
        (title, figure(metrics[key]), figure(model["baseline_metrics"][key]))
        for key, title in HEADLINE.items()
    )
    print_table(("Out of fold", "Model", "Logistic baseline"), rows)
    _print_gains(metrics)
    print_line(f"Measured by {provenance['validation']}.")
    if provenance["tuned"]:
        chosen = ", ".join(f"{name} {value}" for name, value in provenance["parameters"].items())
        print_line(f"Chosen parameters: {chosen}.")
    print_line(
        f"Wrote {out}: model {model['id']}, {model['trees']} trees, beta {model['beta']:g}, "
        f"from {provenance['rows']:,} rows of which {provenance['positives']:,} "
        f"are '{model['positive']}'."
    )


def print_import(model: Mapping[str, Any], columns: Mapping[str, str], out: Path) -> None:
    print_table(("Column", "Type"), columns.items(), texts=2)
    if metrics := model["metrics"]:
        _print_opening(metrics, model["threshold"], model["positive"])
        rows = ((title, figure(metrics[key])) for key, title in HEADLINE.items())
        print_table(("On the sample", "Model"), rows)
        print_line("If the model was fitted on these rows, the figures flatter it.")
    print_line(
        f"Wrote {out}: model {model['id']}, {model['trees']:,} trees. It answers as LightGBM does "
        f"on all {model['provenance']['rows']:,} rows of the sample."
    )


def _print_opening(metrics: Mapping[str, Any], threshold: float, positive: str) -> None:
    print_line(Metrics.model_validate(metrics).in_words(threshold, positive))
    print_line("")


def _print_gains(metrics: Mapping[str, Any]) -> None:
    rows = (
        (
            percent(gain["flag_rate"]),
            f"{gain['threshold']:.3g}",
            percent(gain["precision"]),
            percent(gain["recall"]),
        )
        for gain in metrics["gains"]
    )
    print_table(("Gains: flagging", "Threshold", "Precision", "Recall"), rows)


def _with_interval(result: Mapping[str, Any], key: str) -> str:
    interval = result["intervals"][key]
    return figure(result[key]) + (" ({:.3f} to {:.3f})".format(*interval) if interval else "")


def print_evaluation(result: Mapping[str, Any]) -> None:
    negative, positive = result["classes"]
    tn, fp, fn, tp = (f"{count:,}" for count in result["confusion"].values())
    _print_opening(result, result["threshold"], positive)
    print_table(
        ("Confusion matrix", f"Predicted {negative}", f"Predicted {positive}"),
        [(f"Really {negative}", tn, fp), (f"Really {positive}", fn, tp)],
    )
    print_table(
        ("Class", "Precision", "Recall", "F1", "Rows"),
        (
            (name, figure(c["precision"]), figure(c["recall"]), figure(c["f1"]), f"{c['rows']:,}")
            for name, c in result["classes"].items()
        ),
    )
    print_table(
        ("Figure", "Value (95% interval)"),
        ((title, _with_interval(result, key)) for key, title in HEADLINE.items()),
    )
    _print_gains(result)
    print_line(
        f"Model {result['model']} on {result['rows']:,} rows. "
        f"Mean probability {result['mean_probability']:.3f}, "
        f"against an observed rate of {result['observed_rate']:.3f}."
    )
    if labels := result.get("labels"):
        print_line(
            "{matched:,} records have an outcome, and {records_unmatched:,} have none. "
            "{labels_unmatched:,} outcomes have no record. Repeats left out: "
            "{records_repeated:,} records and {labels_repeated:,} outcomes.".format(**labels)
        )
    if "against" in result:
        _print_differences(result)


def _print_differences(result: Mapping[str, Any]) -> None:
    other = result["against"]
    rows = []
    for key, title in HEADLINE.items():
        value, interval = (result["differences"][key][part] for part in ("value", "interval"))
        difference = "n/a"
        if value is not None and interval:
            difference = f"{value:+.3f} ({interval[0]:+.3f} to {interval[1]:+.3f})"
        rows.append((title, figure(result[key]), figure(other[key]), difference))
    print_line("")
    print_table(("Figure", result["model"], other["model"], "Difference (95% interval)"), rows)
    print_line(f"They decide differently on {percent(result['decisions_changed'])} of the rows.")
    print_line(result["verdict"])


def print_drift(result: Mapping[str, Any]) -> None:
    print_line(result["summary"])
    for name in result["drifted"]:
        print_line(f"- {result['features'][name]['text']}")
    print_line("")
    rows = (
        (
            name,
            figure(each["psi"]),
            percent(each["missing_rate"]),
            percent(each["training_missing_rate"]),
        )
        for name, each in result["features"].items()
    )
    print_table(("Feature", "PSI", "Missing now", "Missing in training"), rows)
    probability = result["probability"]
    print_line(
        f"The mean probability is {figure(probability['mean'])}, against "
        f"{figure(probability['training_mean'])} in training (PSI {figure(probability['psi'])})."
    )


def print_comparison(result: Mapping[str, Any]) -> None:
    print_table(
        ("Model", "TN", "FP", "FN", "TP", "Weighted F1 (95% interval)", "CV F1", "CV log-loss"),
        (
            (
                model["name"],
                *map(str, model["confusion"].values()),
                _with_interval(model, "weighted_f1"),
                figure(model["cross_validation"]["weighted_f1"]),
                figure(model["cross_validation"]["log_loss"]),
            )
            for model in result["models"]
        ),
    )
    print_line(
        f"Trained on {result['train_rows']:,} rows and tested on {result['test_rows']:,} others."
    )
    print_line(
        f"Trust the CV columns: they come from {result['validation']} of the training rows, "
        "with the search for settings nested inside."
    )
