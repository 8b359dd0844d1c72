"""The records that a worker scored most recently, for measuring drift."""

import threading
from collections import Counter, defaultdict, deque
from collections.abc import Mapping

import numpy as np

from lifebelt.model.drift.judging import judge
from lifebelt.model.drift.result import FEWEST_ROWS, Drift
from lifebelt.model.drift.tally import Observed, Tally
from lifebelt.model.predictor import Predictor
from lifebelt.model.records.batch import Batch
from lifebelt.model.values import Floats

_MOST_RECORDS = 5000
_MOST_CODES = 2_000_000  # 16 MB, which a very wide model reaches with fewer records
_FEWEST_RECORDS = 2 * FEWEST_ROWS  # kept by any model, so that even the widest can drift


class DriftWindow:
    """One model's latest encoded records. Drift is computed only when it is requested.

    They are copied into a ring of fixed size, so that no request's own arrays are kept.
    """

    def __init__(self, predictor: Predictor) -> None:
        self._predictor = predictor
        inputs = len(predictor.schema.inputs())
        self._size = size = max(_FEWEST_RECORDS, min(_MOST_RECORDS, _MOST_CODES // inputs))
        self._unfilled = np.empty((size, inputs), order="F")  # as a batch's matrix is
        self._probability = np.empty(size)
        self._threshold = np.empty(size)
        self._added = 0  # records, ever
        # Each batch's unseen values, with the number of records that had been added by its end.
        self._unseen: deque[tuple[int, Mapping[str, Counter[str]]]] = deque()
        self._lock = threading.Lock()
        self._measured: tuple[int, Drift] | None = None  # and how many had been added by then

    def add(self, batch: Batch, probability: Floats) -> None:
        unfilled, _, threshold, unseen = Observed.of(self._predictor, batch, probability)
        done = max(0, len(probability) - self._size)  # any before these would be overwritten
        with self._lock:
            while done < len(probability):  # twice if the ring's end is passed
                start = self._added % self._size
                count = min(len(probability) - done, self._size - start)
                given, places = slice(done, done + count), slice(start, start + count)
                self._unfilled[places] = unfilled[given]
                self._probability[places] = probability[given]
                self._threshold[places] = (
                    threshold if isinstance(threshold, float) else threshold[given]
                )
                done += count
                self._added += count
            if unseen:
                self._unseen.append((self._added, unseen))
            while self._unseen and self._unseen[0][0] <= self._added - self._size:
                self._unseen.popleft()

    def drift(self) -> Drift:
        with self._lock:
            added = self._added
            if self._measured and self._measured[0] == added:
                return self._measured[1]
            rings = self._unfilled, self._probability, self._threshold
            unfilled, probability, threshold = (ring[:added].copy("F") for ring in rings)
            batches = list(self._unseen)
        unseen: dict[str, Counter[str]] = defaultdict(Counter)
        for _, by_feature in batches:
            for name, values in by_feature.items():
                unseen[name].update(values)
        tally = Tally(self._predictor)
        if added:
            tally.add(Observed(unfilled, probability, threshold, unseen))
        drift = judge(tally)
        self._measured = added, drift
        return drift
