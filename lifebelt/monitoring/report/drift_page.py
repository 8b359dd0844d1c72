"""The drift report: each feature in training, beside the same in the rows that moved."""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np

from lifebelt.model.drift.distributions import Distribution
from lifebelt.model.drift.result import FEWEST_ROWS, LARGE_PSI, Drift
from lifebelt.model.drift.statistics import psi_terms
from lifebelt.model.drift.tally import Tally
from lifebelt.model.drift.words import bin_names
from lifebelt.model.kinds.input import Input
from lifebelt.model.predictor import Predictor
from lifebelt.model.values import Floats
from lifebelt.model.wording import probability_in_words
from lifebelt.monitoring.drift_result import DriftOverTime
from lifebelt.monitoring.external import AnyModel
from lifebelt.monitoring.report.timeline import timeline
from lifebelt.tables.periods import period_name
from lifebelt.training.report import plots, render

_FEATURES_DRAWN = 12
_MOST_BARS = 14
_OTHER_PERIODS = 2  # in a feature's chart


def render_drift(
    model: AnyModel,
    whole: Tally,
    tallies: Mapping[float, Tally],
    result: DriftOverTime,
    warnings: Sequence[str],
) -> str:
    focus, alarm = result.focus, result.alarm
    drift, tally, label = focus.drift, whole, "now"
    if focus.start is not None:
        tally = alarm.tally if alarm else tallies[focus.start]
        label = _label(result, focus.start) + (" and later" if alarm and alarm.is_pooled else "")
    drawn = {}
    for name in _features_drawn(result):
        others = {_label(result, at): at for at in _other_periods(result, name)}
        counts = {key: tallies[at].counts[name] for key, at in others.items()}
        counts[label] = tally.counts[name]
        svg = _plot(tally.watched[name][1], tally.training.features[name], counts)
        drawn[name] = svg, {key: result.periods[at] for key, at in others.items()}
    return render(
        "lifebelt.monitoring.report",
        "drift.html",
        model=model,
        file=model.file if isinstance(model, Predictor) else None,
        drift=drift,
        focus=focus,
        label=label,
        result=result,
        warnings=warnings,
        timelines=_timelines(result),
        fewest_rows=FEWEST_ROWS,
        large_psi=LARGE_PSI,
        drawn=drawn,
        probability=_probability_plot(tally, label),
    )


def _label(result: DriftOverTime, start: float) -> str:
    return f"{result.every} of {period_name(start)}"


def _features_drawn(result: DriftOverTime) -> list[str]:
    """All that the verdict names, then those that moved in any period, then the rest by PSI."""
    drift = result.focus.drift
    named = dict.fromkeys(drift.named())
    latest_first: list[Drift] = [drift, *reversed(result.periods.values())]
    drifted = [name for each in latest_first for name in each.drifted]
    shifted = [name for each in latest_first for name in each.shifted]
    ranked = dict.fromkeys([*named, *drifted, *shifted, *drift.features])
    return list(ranked)[: max(_FEATURES_DRAWN, len(named))]


def _other_periods(result: DriftOverTime, name: str) -> list[float]:
    """Those in which the feature moved most, besides the verdict's."""
    moved = [
        start
        for start, each in result.periods.items()
        if each.features[name].text and each is not result.focus.drift
    ]
    moved.sort(key=lambda start: -result.periods[start].features[name].psi)
    return sorted(moved[:_OTHER_PERIODS])


def _probability_plot(tally: Tally, label: str) -> str | None:
    if not (spread := tally.training.probability):
        return None
    short_edges = [float(probability_in_words(edge)) for edge in spread.edges]
    spread = spread.model_copy(update={"edges": short_edges})
    return _plot(Input("probability"), spread, {label: tally.probability_counts})


def _timelines(result: DriftOverTime) -> tuple[str, str | None] | None:
    """Periods with too few rows are not drawn, since their PSI is mostly chance."""
    periods = {at: each for at, each in result.periods.items() if each.rows >= FEWEST_ROWS}
    if not periods or not result.every:
        return None
    psi = {n: [each.features[n].psi for each in periods.values()] for n in result.whole.features}
    drifted = result.focus.drift.drifted
    worst = sorted(psi, key=lambda name: (name not in drifted, -max(psi[name])))[
        : len(plots.STYLES)
    ]
    flagged = {"flagged": [100 * (each.flag_rate or 0) for each in periods.values()]}
    then = result.whole.training_flag_rate
    has_scores = result.whole.flag_rate is not None
    draw = partial(timeline, list(periods), result.every)
    return (
        draw("PSI", {name: psi[name] for name in worst}, ("a large move", LARGE_PSI)),
        draw("Records, %", flagged, ("in training", then and 100 * then)) if has_scores else None,
    )


def _plot(watched: Input, training: Distribution, by_place: Mapping[str, Floats]) -> str:
    """Of a feature with many categories, only those that moved most are drawn."""
    counts = np.array([training.counts, *map(training.binned, by_place.values())])
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), np.finfo(float).tiny)
    shown = np.flatnonzero(shares.any(axis=0))
    if training.bins:
        # By the terms of the PSI, as the verdict picks the values that it names.
        moves = np.max([psi_terms(each, shares[0]) for each in shares[1:]], axis=0)
        shown = np.sort(shown[np.argsort(-moves[shown], kind="stable")[:_MOST_BARS]])
    names = bin_names(watched, training, list(by_place.values())[-1])
    then, *later = shares[:, shown]
    labels = [names[place] for place in shown]
    return plots.beside_training(labels, then, dict(zip(by_place, later, strict=True)))
