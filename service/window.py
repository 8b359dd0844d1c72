"""The records that a worker scored most recently, for measuring drift."""

import threading
from collections import deque

import numpy as np

from lifebelt.model.drift.tally import Drift, Tally
from lifebelt.model.predictor import Predictor
from lifebelt.model.values import Floats

_MOST_RECORDS = 5000
_MOST_CODES = 2_000_000  # 16 MB, which a very wide model reaches with fewer records


class Window:
    """One model's latest encoded records. Drift is computed only when it is requested."""

    def __init__(self, predictor: Predictor) -> None:
        self._predictor = predictor
        inputs = len(predictor.schema.inputs())
        self._size = min(_MOST_RECORDS, _MOST_CODES // inputs)
        # Starts with no rows, so that there is always something to concatenate.
        self._batches = deque([(np.empty((0, inputs)), np.empty(0))])
        self._rows = 0
        self._lock = threading.Lock()
        self._drift: Drift | None = None
        self._has_changed = True

    def add(self, unfilled: Floats, probability: Floats) -> None:
        if not len(probability):
            return
        if len(probability) > self._size:  # copied, so that the rest can be freed
            unfilled = unfilled[-self._size :].copy()
            probability = probability[-self._size :].copy()
        with self._lock:
            self._batches.append((unfilled, probability))
            self._rows += len(probability)
            while self._rows - len(self._batches[0][1]) >= self._size:
                self._rows -= len(self._batches.popleft()[1])
            self._has_changed = True

    def drift(self) -> Drift:
        with self._lock:
            if self._drift and not self._has_changed:
                return self._drift
            self._has_changed = False
            batches = list(self._batches)
        matrix, probability = (
            np.concatenate(each)[-self._size :] for each in zip(*batches, strict=True)
        )
        tally = Tally(self._predictor)
        tally.add(np.asfortranarray(matrix), probability)
        self._drift = tally.drift()
        return self._drift
