"""One record with other values of a feature, and with whatever follows from that feature."""

from typing import NamedTuple

import numpy as np

from lifebelt.model.records.batch import Batch
from lifebelt.model.records.encoder import Encoder
from lifebelt.model.records.filling import Filler
from lifebelt.model.records.findings import RecordFindings
from lifebelt.model.values import Floats


class Variants(NamedTuple):
    """Records that differ from a given one only in a run of its inputs."""

    inputs: slice
    codes: Floats  # (records, those inputs)


class VariantEncoder:
    def __init__(self, encoder: Encoder) -> None:
        schema = encoder.schema
        self._encoder = encoder
        self._inputs = schema.inputs()
        self._own = schema.own_inputs()
        self._time = Filler(schema.time, self._own) if schema.time else None
        # By feature: the adjacent inputs that hold its own code and its parts.
        self._runs = {
            each.name: slice(encoder.places[each.name], place + 1)
            for place, each in enumerate(self._inputs)
        }

    def vary(self, batch: Batch, row: int, name: str, codes: Floats) -> tuple[Floats, Variants]:
        """The `codes` that are valid for the feature `name`, and the record's variant for each."""
        if self._encoder.preset.derived:
            return self._encode_again(batch, row, name, codes)
        known = {name: codes}
        if time := self._time:  # from which a date's age is counted
            sent = {time.name: float(np.atleast_1d(batch.sent[time.name])[row])}
            known[time.name] = time.complete(sent, RecordFindings())
        run = self._runs[name]
        return codes, Variants(run, np.array([each.code(known) for each in self._inputs[run]]).T)

    def _encode_again(
        self, batch: Batch, row: int, name: str, codes: Floats
    ) -> tuple[Floats, Variants]:
        """Encodes the whole record again, since a preset's rules may change any feature."""
        used = {each: batch.matrix[row, place] for each, place in self._encoder.places.items()}
        sent = {
            field: np.full(len(codes), np.atleast_1d(its_codes)[row])
            for field, its_codes in batch.sent.items()
        }
        is_kept = codes != used[name]
        if resolve := self._encoder.preset.resolve_conflicts:
            is_kept &= ~resolve(name, used | {name: codes}, sent)
        matrix, refused = self._encoder.encode_codes(sent | {name: codes})
        is_kept[refused] = False
        return codes[is_kept], Variants(slice(0, len(self._inputs)), matrix[is_kept])
