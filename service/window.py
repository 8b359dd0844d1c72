"""The records that a worker scored most recently, for measuring drift."""

import threading

import numpy as np

from lifebelt.model.drift.tally import Drift, Tally
from lifebelt.model.predictor import Predictor
from lifebelt.model.schema import Floats

_MOST_RECORDS = 5000
_MOST_CODES = 2_000_000  # 16 MB, which a very wide model reaches with fewer records


class Window:
    """A ring of one model's encoded records. They are only counted when somebody asks."""

    def __init__(self, predictor: Predictor) -> None:
        self.predictor = predictor
        inputs = len(predictor.schema.inputs())
        self._size = min(_MOST_RECORDS, _MOST_CODES // inputs)
        self._matrix = np.empty((self._size, inputs))
        self._probability = np.empty(self._size)
        self._added = 0
        self._lock = threading.Lock()
        self._measured: tuple[int, Drift] | None = None  # and how many had been added by then

    def add(self, unfilled: Floats, probability: Floats) -> None:
        with self._lock:
            done = max(0, len(probability) - self._size)  # any before these would be overwritten
            while done < len(probability):
                start = self._added % self._size
                count = min(len(probability) - done, self._size - start)
                self._matrix[start : start + count] = unfilled[done : done + count]
                self._probability[start : start + count] = probability[done : done + count]
                self._added += count
                done += count

    def drift(self) -> Drift:
        with self._lock:
            added = self._added
            if self._measured and self._measured[0] == added:
                return self._measured[1]
            matrix, probability = self._matrix[:added].copy("F"), self._probability[:added].copy()
        tally = Tally(self.predictor)
        tally.add(matrix, probability)
        self._measured = added, tally.drift()
        return self._measured[1]
