"""The drift report: each feature in training, beside the same now."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from lifebelt.model.drift.distributions import Distribution
from lifebelt.model.drift.result import FEWEST_ROWS, LARGE_PSI
from lifebelt.model.drift.tally import Tally
from lifebelt.model.drift.words import bin_names
from lifebelt.model.kinds.input import Input
from lifebelt.model.predictor import Predictor
from lifebelt.model.values import Floats
from lifebelt.model.wording import probability_in_words
from lifebelt.monitoring.drift_result import DriftOverTime
from lifebelt.monitoring.external import AnyModel
from lifebelt.monitoring.report.timeline import timeline
from lifebelt.training.report import plots, render

_FEATURES_DRAWN = 12
_MOST_BARS = 14


def render_drift(
    model: AnyModel, tally: Tally, result: DriftOverTime, warnings: Sequence[str]
) -> str:
    drift = result.whole
    drawn = {
        name: _plot(tally.watched[name][1], tally.training.features[name], tally.counts[name])
        for name in list(drift.features)[:_FEATURES_DRAWN]
    }
    return render(
        "lifebelt.monitoring.report",
        "drift.html",
        model=model,
        file=model.file if isinstance(model, Predictor) else None,
        drift=drift,
        result=result,
        warnings=warnings,
        timelines=_timelines(result),
        fewest_rows=FEWEST_ROWS,
        large_psi=LARGE_PSI,
        drawn=drawn,
        probability=_probability_plot(tally),
    )


def _probability_plot(tally: Tally) -> str | None:
    if not (spread := tally.training.probability):
        return None
    short_edges = [float(probability_in_words(edge)) for edge in spread.edges]
    spread = spread.model_copy(update={"edges": short_edges})
    return _plot(Input("probability"), spread, tally.probability_counts)


def _timelines(result: DriftOverTime) -> tuple[str, str | None] | None:
    """Periods with too few rows are not drawn, since their PSI is mostly chance."""
    periods = {at: each for at, each in result.periods.items() if each.rows >= FEWEST_ROWS}
    if not periods or not result.every:
        return None
    psi = {n: [each.features[n].psi for each in periods.values()] for n in result.whole.features}
    worst = sorted(psi, key=lambda name: -max(psi[name]))[: len(plots.STYLES)]
    flagged = {"flagged": [100 * (each.flag_rate or 0) for each in periods.values()]}
    then = result.whole.training_flag_rate
    has_scores = result.whole.flag_rate is not None
    draw = partial(timeline, list(periods), result.every)
    return (
        draw("PSI", {name: psi[name] for name in worst}, ("a large move", LARGE_PSI)),
        draw("Records, %", flagged, ("in training", then and 100 * then)) if has_scores else None,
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
