"""Prometheus metrics. With several workers, each keeps its counts in a shared folder."""

from bisect import bisect_left
from collections.abc import Iterator, Mapping
from functools import cache
from itertools import accumulate
from pathlib import Path

import numpy as np
from prometheus_client import CollectorRegistry, Counter, Histogram, generate_latest
from prometheus_client.core import GaugeMetricFamily, HistogramMetricFamily, Metric
from prometheus_client.multiprocess import MultiProcessCollector

from lifebelt.model.predictor import Predictor
from lifebelt.model.schema import Floats

_SECONDS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30)
_PROBABILITIES = tuple(tenth / 10 for tenth in range(1, 11))
_BINS, _SUM = "lifebelt_probability_bins", "lifebelt_probability_summed"


class Monitor:
    def __init__(self, shared: Path | None = None) -> None:
        registry = self._registry = CollectorRegistry()
        if shared:
            self._registry = CollectorRegistry()
            MultiProcessCollector(self._registry, str(shared))  # type: ignore[no-untyped-call]

        def counter(name: str, meaning: str, *labels: str) -> Counter:
            return Counter(name, meaning, labels, registry=registry)

        requests = counter("lifebelt_requests", "Requests answered.", "route", "status")
        seconds = Histogram(
            "lifebelt_request_duration_seconds",
            "Time from a request's headers to its answer.",
            ["route"],
            buckets=_SECONDS,
            registry=registry,
        )
        warnings = counter("lifebelt_warnings", "Warnings given on scored records.", "field")
        reloads = counter("lifebelt_reloads", "Changed model files, per worker.", "result")
        self._requests, self._seconds = cache(requests.labels), cache(seconds.labels)
        self._warnings = cache(warnings.labels)
        self._reloads = {True: reloads.labels("loaded"), False: reloads.labels("failed")}
        self._predictions = counter("lifebelt_predictions", "Records scored.")
        # A Histogram takes one value a call, which would cost a batch more than scoring it. So
        # these count in bulk, and become a histogram when they are scraped.
        bins = counter(_BINS, "", "bin")
        self._bins = [bins.labels(index) for index in range(len(_PROBABILITIES))]
        self._sum = counter(_SUM, "")

    def count_request(self, route: str, status: int, seconds: float) -> None:
        self._requests(route, status).inc()
        self._seconds(route).observe(seconds)

    def count_predictions(self, probabilities: Floats, warnings: Mapping[str, int]) -> None:
        self._predictions.inc(len(probabilities))
        if len(probabilities) == 1:  # for which NumPy's calls would cost more than the counting
            probability = float(probabilities[0])
            self._bins[bisect_left(_PROBABILITIES, probability)].inc()
            self._sum.inc(probability)
        else:
            counts = np.bincount(np.searchsorted(_PROBABILITIES, probabilities))
            for counter, count in zip(self._bins, counts.tolist(), strict=False):
                counter.inc(count)
            self._sum.inc(float(probabilities.sum()))
        for field, count in warnings.items():
            self._warnings(field).inc(count)

    def count_reload(self, loaded: bool) -> None:
        self._reloads[loaded].inc()

    def text(self, predictor: Predictor) -> bytes:
        return generate_latest(_Scrape(self._registry, predictor.id, predictor.file.name))


class _Scrape:
    def __init__(self, registry: CollectorRegistry, model_id: str, name: str) -> None:
        self._families = {family.name: family for family in registry.collect()}
        self._model = (model_id, name)
        for family in self._families.values():  # creation times would double the series
            family.samples = [s for s in family.samples if not s.name.endswith("_created")]

    def collect(self) -> Iterator[Metric]:
        bins = sorted(
            self._families.pop(_BINS).samples, key=lambda sample: int(sample.labels["bin"])
        )
        counts = list(accumulate(sample.value for sample in bins))
        yield HistogramMetricFamily(
            "lifebelt_probability",
            "Predicted probabilities.",
            buckets=[*zip(map(str, _PROBABILITIES), counts, strict=True), ("+Inf", counts[-1])],
            sum_value=self._families.pop(_SUM).samples[0].value,
        )
        # Made afresh, so that past models leave no series behind.
        info = GaugeMetricFamily(
            "lifebelt_model_info", "The model served.", labels=["model", "name"]
        )
        info.add_metric(self._model, 1)
        yield info
        yield from self._families.values()
