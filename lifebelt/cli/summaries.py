"""The parts that several commands' summaries share."""

from lifebelt.cli.terminal import print_line, print_table
from lifebelt.model.metrics import Metrics
from lifebelt.model.wording import figure, percent


def print_opening(metrics: Metrics, threshold: float, positive: str) -> None:
    print_line(metrics.in_words(threshold, positive))
    print_line("")


def print_gains(metrics: Metrics) -> None:
    rows = (
        (percent(g.flag_rate), f"{g.threshold:.3g}", percent(g.precision), percent(g.recall))
        for g in metrics.gains
    )
    print_table(("Gains: flagging", "Threshold", "Precision", "Recall"), rows)


def with_interval(value: float | None, interval: list[float] | None) -> str:
    return figure(value) + (" ({:.3f} to {:.3f})".format(*interval) if interval else "")
