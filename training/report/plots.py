"""The report's plots, each as inline SVG."""

import io
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from lifebelt.model.line_breaks import pieces, wrap
from lifebelt.model.metrics import Confusion
from lifebelt.model.odds import cost_threshold, sigmoid
from lifebelt.model.values import Floats
from lifebelt.model.wording import printable, probability_in_words, shorten
from lifebelt.training.fitting.mixing import PLACES
from lifebelt.training.measuring.metrics import Scores
from lifebelt.training.options import LEAST_BETA, MOST_BETA

# Okabe and Ito's colours, which colour-blind readers can tell apart.
_BLUE, _ORANGE, GREY = "#0072b2", "#d55e00", "#667085"
_EARLIER = (_BLUE, "#56b4e9")
STYLES = ((_BLUE, "o"), (_ORANGE, "s"), ("#009e73", "^"), ("#cc79a7", "D"))  # for several lines
BETAS = (1, 0.5, 2.5, 5, 10, 30, 100, 0.2)  # labelled on the plot, in this order, where they fit
_ONE_LINE, _LABEL_WIDTH, _OUTCOME_WIDTH = 36, 28, 18  # characters


class Plot:
    """Draw on the axes that `draw` yields; `svg` then holds the result."""

    svg = ""

    @contextmanager
    def draw(
        self, x_label: str, y_label: str, height: float = 3.6, width: float = 5.4
    ) -> Iterator[Axes]:
        style = {
            "svg.fonttype": "none",  # text stays text, in the browser's own fonts
            "svg.hashsalt": x_label,  # the same ids on every run
            "text.parse_math": False,  # or a $ in a column's name would start a formula
            "axes.spines.top": False,
            "axes.spines.right": False,
            "legend.frameon": False,
        }
        with matplotlib.rc_context(style), warnings.catch_warnings():  # type: ignore[arg-type]
            warnings.filterwarnings("ignore", "Glyph .* missing|.* does not support .* natively")
            figure = Figure((width, height), layout="constrained")
            yield figure.add_subplot(xlabel=x_label, ylabel=y_label)
            text = io.StringIO()
            no_metadata = dict.fromkeys(("Creator", "Date", "Format", "Type"))
            figure.savefig(text, format="svg", metadata=no_metadata)
        self.svg = text.getvalue()[text.getvalue().index("<svg") :]


def learning_curve(recipes: Sequence[tuple[Sequence[float], int]]) -> str:
    """For each recipe in the model: its loss after each tree, and where that is least."""
    with (plot := Plot()).draw("Trees", "Weighted loss, out of fold") as axes:
        for (curve, best), place, (colour, _) in zip(recipes, PLACES, STYLES, strict=False):
            axes.plot(range(1, len(curve) + 1), curve, color=colour)
            label = f"{place} recipe: least at {best}" if len(recipes) > 1 else f"least at {best}"
            axes.plot(best, curve[best - 1], "D", color=colour, label=label)
        axes.legend()
    return plot.svg


def confusion_matrix(confusion: Confusion, negative: str, positive: str) -> str:
    counts = np.array([[confusion.tn, confusion.fp], [confusion.fn, confusion.tp]])
    with (plot := Plot()).draw("Prediction", "True outcome") as axes:
        axes.pcolormesh(counts, cmap="Blues", vmin=0, edgecolors="white")
        axes.set_xticks([0.5, 1.5], ["not flagged", "flagged"])  # long names would overprint here
        outcomes = ("\n".join(wrap(shorten(each), _OUTCOME_WIDTH)) for each in (negative, positive))
        axes.set_yticks([0.5, 1.5], list(outcomes))
        axes.invert_yaxis()
        for (row, column), count in np.ndenumerate(counts):
            ink = "white" if count > 0.55 * counts.max() else "black"
            axes.text(
                column + 0.5,
                row + 0.5,
                f"{count:,.0f}",
                ha="center",
                va="center",
                color=ink,
                size=15,
            )
    return plot.svg


def calibration(scores: Scores, beta: float = 1.0) -> str:
    """Unless `beta` is 1, the weighted score is drawn as well."""
    weights, probability = scores.weights, scores.probability
    shares = np.linspace(0, 1, min(10, max(2, len(weights) // 20)) + 1)[1:-1]
    edges = np.quantile(probability, shares, method="inverted_cdf", weights=weights)
    bins = np.unique(edges.searchsorted(probability), return_inverse=True)[1]

    def means(values: Floats) -> Floats:
        return np.bincount(bins, weights * values) / np.bincount(bins, weights)

    curves = [(means(probability), "probability", _BLUE, "o")]
    if beta != 1:
        curves.append(
            (means(sigmoid(scores.log_odds + np.log(beta))), "weighted score", _ORANGE, "s")
        )
    observed = means(scores.data.labels)
    with (plot := Plot()).draw("Mean prediction in a group of rows", "Observed rate") as axes:
        for predicted, name, colour, marker in curves:
            axes.plot(predicted, observed, color=colour, marker=marker, label=name)
        top = max(observed.max(), *(curve[0].max() for curve in curves))
        axes.plot([0, top], [0, top], color=GREY, linestyle=":", label="perfect")
        axes.legend()
    return plot.svg


def gains(scores: Scores) -> str:
    """The share of positives caught, by the share of records flagged. Ties stay together."""
    rank = np.unique(-scores.probability, return_inverse=True)[1]
    flagged, caught = (
        np.append(0, np.bincount(rank, weights).cumsum()) * 100 / (weights.sum() or 1)
        for weights in (scores.weights, scores.weights * scores.data.labels)
    )
    shares = np.linspace(0, 100, 401)
    metrics = scores.metrics()
    now = 100 * (metrics.flag_rate or 0), 100 * (metrics.recall or 0)
    with (plot := Plot()).draw("Records flagged, %", "Positives caught, %") as axes:
        axes.plot(shares, np.interp(shares, flagged, caught), color=_BLUE, label="likeliest first")
        axes.plot([0, 100], [0, 100], color=GREY, linestyle=":", label="chance")
        axes.plot(*now, "D", color=_ORANGE, label="as it flags now")
        axes.legend(loc="lower right")
    return plot.svg


def errors_at(scores: Scores, beta: float) -> tuple[int, int]:
    """False alarms and missed positives, at the threshold that `beta` gives."""
    flagged, is_positive = scores.probability >= cost_threshold(beta), scores.data.labels == 1
    false_alarms, missed = flagged & ~is_positive, ~flagged & is_positive
    return round(scores.weights[false_alarms].sum()), round(scores.weights[missed].sum())


def trade_off(scores: Scores, threshold: float, now: tuple[int, int]) -> str:
    """`now` holds the model's own errors, at its `threshold`."""
    errors = partial(errors_at, scores)
    chosen = float(np.clip(1 / max(threshold, 1 / MOST_BETA) - 1, LEAST_BETA, MOST_BETA))
    # Far enough that the threshold falls below the outcome's rate, however rare that is.
    low = max(LEAST_BETA, min(0.2, chosen / 2))
    high = min(
        MOST_BETA, max(10, chosen * 2, 2 / np.average(scores.data.labels, weights=scores.weights))
    )
    betas = sorted([*np.geomspace(low, high, 80).tolist(), chosen])
    with (plot := Plot()).draw("False alarms", "Missed positives") as axes:
        axes.plot(*zip(*map(errors, betas), strict=True), color=_BLUE)
        labelled = [now]
        # A label takes about a fifth of the curve's width, and a twelfth of its height.
        reach = np.abs(np.subtract(errors(low), errors(high))) / (5, 12)
        for beta in BETAS:
            point = errors(beta)
            crowded = (np.abs(np.subtract(labelled, point)) <= reach).all(axis=1).any()
            if low <= beta <= high and not crowded:
                labelled.append(point)
                axes.plot(*point, "o", color=_BLUE, markersize=4)
                axes.annotate(f"beta {beta:g}", point, (5, 4), textcoords="offset points", size=9)
        label = f"this model, at a threshold of {probability_in_words(threshold)}"
        axes.plot(*now, "D", color=_ORANGE, label=label)
        axes.margins(0.12)
        axes.legend()
    return plot.svg


def importance(sizes: Mapping[str, float]) -> str:
    height = max(3.6, 0.8 + 0.3 * len(sizes))
    with (plot := Plot()).draw("Mean effect (log-odds)", "Feature", height) as axes:
        axes.barh(range(len(sizes)), list(sizes.values()), color=_BLUE)
        axes.set_yticks(range(len(sizes)), distinct_labels(list(sizes)))
        axes.invert_yaxis()
    return plot.svg


def effect_curve(
    codes: Sequence[float], probabilities: Sequence[float], top: float, say: Callable[[float], str]
) -> str:
    """`say` writes a code as its feature would."""
    with (plot := Plot()).draw("", "Mean probability", 2.8) as axes:
        axes.plot(codes, probabilities, color=_BLUE, marker="o", markersize=3)
        is_whole = not np.mod(codes, 1).any()
        axes.xaxis.set_major_locator(MaxNLocator(4, integer=is_whole, steps=[1, 2, 5, 10]))
        axes.xaxis.set_major_formatter(lambda code, _: shorten(say(float(code))))
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        axes.set_ylim(0, top)
    return plot.svg


def effect_bars(names: Sequence[str], probabilities: Sequence[float], top: float) -> str:
    labels = distinct_labels(names)
    row_height = 0.36 if any("\n" in label for label in labels) else 0.22
    with (plot := Plot()).draw(
        "Mean probability", "", max(2.8, 0.8 + row_height * len(names))
    ) as axes:
        axes.barh(range(len(names)), probabilities, color=_BLUE)
        axes.set_yticks(range(len(names)), labels)
        axes.xaxis.set_major_formatter(PercentFormatter(1))
        axes.set_xlim(0, top)
        axes.invert_yaxis()
    return plot.svg


def beside_training(names: Sequence[str], then: Floats, later: Mapping[str, Floats]) -> str:
    """`later` has up to three more sets of shares, by their labels. The last one is stressed."""
    series = {"training": then, **later}
    colours = [GREY, *_EARLIER[: len(later) - 1], _ORANGE]
    places = np.arange(len(names))
    labels = distinct_labels(names)
    row_height = max(0.4 * any("\n" in label for label in labels), 0.06 + 0.1 * len(series))
    height = max(2.2, 0.8 + 0.2 * len(series) + row_height * len(names))
    with (plot := Plot()).draw("Share of rows, %", "", height) as axes:
        thickness = 0.8 / len(series)
        for index, (label, shares) in enumerate(series.items()):
            middles = places - 0.4 + (index + 0.5) * thickness
            axes.barh(middles, 100 * shares, thickness, color=colours[index], label=label)
        axes.set_yticks(places, labels)
        axes.invert_yaxis()
        axes.figure.legend(loc="outside upper right", ncols=2 if len(series) == 2 else 1)
    return plot.svg


def distinct_labels(names: Sequence[str]) -> list[str]:
    """Fits each name on two lines, cutting out its middle. Labels that clash get a number."""
    labels = []
    for name in map(printable, names):
        lines = [name] if len(name) <= _ONE_LINE else wrap(name, _LABEL_WIDTH)
        if len(lines) > 2:
            ending = pieces(name, _LABEL_WIDTH)
            while sum(map(len, ending)) > _LABEL_WIDTH:
                del ending[0]
            lines = [f"{lines[0]}\u2026", "".join(ending)]
        labels.append("\n".join(lines))
    return [
        label if labels.count(label) == 1 else f"{label} ({rank})"
        for rank, label in enumerate(labels, 1)
    ]
