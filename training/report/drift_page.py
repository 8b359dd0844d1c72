"""The drift report: each feature in training, beside the same now."""

import numpy as np

from lifebelt.model.drift.distributions import Distribution
from lifebelt.model.drift.result import LARGE_PSI, Drift
from lifebelt.model.drift.tally import Tally
from lifebelt.model.drift.words import bin_names
from lifebelt.model.kinds.input import Input
from lifebelt.model.predictor import Predictor
from lifebelt.model.values import Floats
from lifebelt.training.report import plots, render

_FEATURES_DRAWN = 12
_MOST_BARS = 14


def render_drift(model: Predictor, tally: Tally, drift: Drift) -> str:
    drawn = {
        name: _plot(tally.watched[name][1], tally.training.features[name], tally.counts[name])
        for name in list(drift.features)[:_FEATURES_DRAWN]
    }
    answers = Input("probability")
    spread = tally.training.probability
    short_edges = [float(f"{edge:.3g}") for edge in spread.edges]
    spread = spread.model_copy(update={"edges": short_edges})
    return render(
        "drift.html",
        model=model,
        drift=drift,
        large_psi=LARGE_PSI,
        drawn=drawn,
        probability=_plot(answers, spread, tally.probability_counts),
    )


def _plot(watched: Input, training: Distribution, by_place: Floats) -> str:
    """Of a feature with many categories, only those that moved most are drawn."""
    then, now = (
        counts / max(counts.sum(), 1)
        for counts in (np.array(training.counts), training.binned(by_place))
    )
    shown = np.flatnonzero(then + now)
    if training.bins:
        shown = np.sort(shown[np.argsort(-np.abs(now - then)[shown], kind="stable")[:_MOST_BARS]])
    names = bin_names(watched, training, by_place)
    return plots.then_and_now([names[place] for place in shown], then[shown], now[shown])
