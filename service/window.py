"""The records that a worker scored most recently, for measuring drift."""

import threading
from collections import deque

from lifebelt.model.drift.result import FEWEST_ROWS, Drift, judge
from lifebelt.model.drift.tally import Observed, Tally
from lifebelt.model.predictor import Predictor
from lifebelt.model.records.batch import Batch
from lifebelt.model.values import Floats

_MOST_RECORDS = 5000
_MOST_CODES = 2_000_000  # 16 MB, which a very wide model reaches with fewer records
_FEWEST_RECORDS = 2 * FEWEST_ROWS  # kept by any model, so that even the widest can drift


class Window:
    """One model's latest encoded records. Drift is computed only when it is requested."""

    def __init__(self, predictor: Predictor) -> None:
        self._predictor = predictor
        inputs = len(predictor.schema.inputs())
        self._size = max(_FEWEST_RECORDS, min(_MOST_RECORDS, _MOST_CODES // inputs))
        self._batches: deque[Observed] = deque()
        self._rows = 0
        self._lock = threading.Lock()
        self._drift: Drift | None = None
        self._has_changed = True

    def add(self, batch: Batch, probability: Floats) -> None:
        if not len(probability):
            return
        observed = Observed.of(self._predictor, batch, probability)
        if len(probability) > self._size:
            observed = Observed.last([observed], self._size)  # a copy, so that the rest is freed
        with self._lock:
            self._batches.append(observed)
            self._rows += len(observed.probability)
            while self._rows - len(self._batches[0].probability) >= self._size:
                self._rows -= len(self._batches.popleft().probability)
            self._has_changed = True

    def drift(self) -> Drift:
        with self._lock:
            if self._drift and not self._has_changed:
                return self._drift
            self._has_changed = False
            batches = list(self._batches)
        tally = Tally(self._predictor)
        if batches:
            tally.add(Observed.last(batches, self._size))
        self._drift = judge(tally)
        return self._drift
