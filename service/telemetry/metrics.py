"""Prometheus metrics. They are counted in memory, so that a disk failure cannot fail a request."""

import threading
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Container, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from itertools import accumulate, chain
from pathlib import Path
from typing import NamedTuple

import numpy as np
from prometheus_client import Metric, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily

from lifebelt.model.drift.result import FEWEST_ROWS, Drift
from lifebelt.model.values import Floats
from lifebelt.service.telemetry.shared_counts import Counts, SharedCounts

_SECONDS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30)
_PROBABILITIES = tuple(tenth / 10 for tenth in range(1, 11))
_DURATION = "request_duration_seconds"
_SUM = -1  # takes the place of a bucket's index in the key of a histogram's sum

# Each metric's help text and labels and, for a histogram, its buckets' upper bounds.
_METRICS: dict[str, tuple[str, list[str], Sequence[float]]] = {
    "requests": ("Requests answered.", ["route", "status"], ()),
    "predictions": ("Records scored.", [], ()),
    "warnings": ("Warnings given on scored records.", ["field"], ()),
    "reloads": ("Changed model files, per worker.", ["result"], ()),
    "prediction_log_dropped": ("Lines that the prediction log could not write.", [], ()),
    _DURATION: ("From a request's headers to its answer.", ["route"], _SECONDS),
    "probability": ("Predicted probabilities.", [], _PROBABILITIES),
}
# Exported as 0 from the start, so that an alerting rule sees their first increase.
_AT_ZERO: tuple[tuple[str, *tuple[str | int, ...]], ...] = (
    ("predictions",),
    ("reloads", "loaded"),
    ("reloads", "failed"),
    ("prediction_log_dropped",),
    ("probability", _SUM),
)


class Served(NamedTuple):
    name: str
    id: str
    drift: Drift | None


class Metrics:
    """Each count's key is a metric, a model's label, and the values of the metric's own labels."""

    def __init__(self, by_name: bool, shared: Path | None = None) -> None:
        """`by_name` gives every series the label `name`, for a folder of models.

        `shared` is a folder through which several workers add up their counts.
        """
        self._by_name = by_name
        self._counts: Counts = defaultdict(float)
        self._lock = threading.Lock()
        self._shared = SharedCounts(shared, self._snapshot) if shared else None

    def sharing(self) -> AbstractContextManager[None]:
        return self._shared.publishing() if self._shared else nullcontext()

    def start_at_zero(self, label: str) -> None:
        for metric, *values in _AT_ZERO:
            self.count(metric, label, *values, by=0)

    def count_request(self, label: str, route: str, status: int, seconds: float) -> None:
        with self._lock:
            self._counts["requests", label, route, status] += 1
            self._counts[_DURATION, label, route, bisect_left(_SECONDS, seconds)] += 1
            self._counts[_DURATION, label, route, _SUM] += seconds

    def count_predictions(
        self, label: str, probabilities: Floats, warnings: Mapping[str, int]
    ) -> None:
        if len(probabilities) == 1:  # plain Python is faster than NumPy for one value
            total = probabilities.item()
            buckets = {bisect_left(_PROBABILITIES, total): 1}
        else:
            total = float(probabilities.sum())
            places = np.searchsorted(_PROBABILITIES, probabilities)
            buckets = dict(enumerate(np.bincount(places).tolist()))
        with self._lock:
            self._counts["predictions", label] += len(probabilities)
            self._counts["probability", label, _SUM] += total
            for bucket, count in buckets.items():
                self._counts["probability", label, bucket] += count
            for field, count in warnings.items():
                self._counts["warnings", label, field] += count

    def count(self, metric: str, label: str, *values: str | int, by: int = 1) -> None:
        with self._lock:
            self._counts[metric, label, *values] += by

    def keep_only(self, labels: Container[str]) -> None:
        """Forgets the counts of every other model."""
        with self._lock:
            self._counts = defaultdict(float, _of_models(self._counts, labels))

    def text(self, served: Sequence[Served], refused: Mapping[str, bool]) -> bytes:
        """`refused` has every model file's label."""
        counts = self._shared.of_all_workers() if self._shared else self._snapshot()
        counts = _of_models(counts, refused)  # a worker that has died forgets nothing
        info = GaugeMetricFamily(
            "lifebelt_model_info", "The model served.", labels=["model", "name"]
        )
        for each in served:
            info.add_metric([each.id, each.name], 1)
        families = [*(_family(metric, counts) for metric in _METRICS), *_drift_gauges(served)]
        families.append(_refused_gauge(refused))
        if not self._by_name:
            for sample in chain.from_iterable(family.samples for family in families):
                del sample.labels["name"]
        return generate_latest(_Scrape([*families, info]))

    def _snapshot(self) -> Counts:
        with self._lock:
            return dict(self._counts)


class _Scrape(list[Metric]):
    def collect(self) -> list[Metric]:
        return self


def _of_models(counts: Counts, labels: Container[str]) -> Counts:
    return {key: count for key, count in counts.items() if not key[1] or key[1] in labels}


def _refused_gauge(refused: Mapping[str, bool]) -> Metric:
    """A gauge, since `increase()` misses a new file's counter, which is born at 1."""
    meaning = "1 while a model's file is damaged or incompatible."
    gauge = GaugeMetricFamily("lifebelt_model_refused", meaning, labels=["name"])
    for label, is_refused in refused.items():
        gauge.add_metric([label], is_refused)
    return gauge


def _family(name: str, counts: Counts) -> Metric:
    meaning, labels, ends = _METRICS[name]
    labels = ["name", *labels]
    own = {key[1:]: count for key, count in counts.items() if key[0] == name}
    if not ends:
        counter = CounterMetricFamily(f"lifebelt_{name}", meaning, labels=labels)
        for key, count in own.items():
            counter.add_metric(list(map(str, key)), count)
        return counter
    histogram = HistogramMetricFamily(f"lifebelt_{name}", meaning, labels=labels)
    bounds = [*(str(float(end)) for end in ends), "+Inf"]
    for (*values, bucket), total in own.items():
        if bucket == _SUM:
            each = (own.get((*values, place), 0) for place in range(len(bounds)))
            buckets = list(zip(bounds, accumulate(each), strict=True))
            histogram.add_metric(list(map(str, values)), buckets, total)
    return histogram


def _drift_gauges(served: Sequence[Served]) -> list[Metric]:
    """This worker's. Each scrape rebuilds them, so that an old model leaves no series."""
    records = GaugeMetricFamily("lifebelt_drift_records", "Records in the window.", labels=["name"])
    meaning = "Population stability index of recent records."
    psi = GaugeMetricFamily("lifebelt_drift_psi", meaning, labels=["name", "feature"])
    meaning = "1 if a feature has drifted, alone or in a pair."
    drifted = GaugeMetricFamily("lifebelt_drifted", meaning, labels=["name", "feature"])
    for name, _, drift in served:
        if drift is None:
            continue
        records.add_metric([name], drift.rows)
        alarming = {*drift.drifted, *chain.from_iterable(drift.drifted_pairs)}
        for feature, measured in drift.features.items():
            drifted.add_metric([name, feature], feature in alarming)
            if drift.rows >= FEWEST_ROWS:
                psi.add_metric([name, feature], measured.psi)
    return [records, psi, drifted] if records.samples else []
