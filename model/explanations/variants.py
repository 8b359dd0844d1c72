"""One record with other values of a feature, and with whatever follows from that feature."""

import numpy as np
from numpy.typing import NDArray

from lifebelt.model.records.batch import Batch
from lifebelt.model.records.encoder import Encoder
from lifebelt.model.records.filling import Filler
from lifebelt.model.records.findings import Codes, Elements, RecordFindings
from lifebelt.model.records.preset import Conflict
from lifebelt.model.trees.scorer import Variants
from lifebelt.model.values import Floats


class Varier:
    def __init__(self, encoder: Encoder) -> None:
        schema = encoder.schema
        self._encoder = encoder
        self._inputs = schema.inputs()
        self._own = schema.own_inputs()
        self._time = Filler(schema.time, self._own) if schema.time else None
        # By feature: its own input and its parts, which lie together.
        self._runs = {
            each.name: slice(encoder.places[each.name], place + 1)
            for place, each in enumerate(self._inputs)
        }

    def vary(self, batch: Batch, row: int, name: str, codes: Floats) -> tuple[Floats, Variants]:
        """Those of `codes` that the record can have for the feature `name`, and it with each."""
        if self._encoder.preset.derived:
            return self._by_the_rules(batch, row, name, codes)
        known = {name: codes}
        if time := self._time:  # from which a date's age is counted
            sent = {time.name: float(np.atleast_1d(batch.sent[time.name])[row])}
            known[time.name] = time.complete(sent, RecordFindings())
        run = self._runs[name]
        return codes, Variants(run, np.array([each.code(known) for each in self._inputs[run]]).T)

    def _by_the_rules(
        self, batch: Batch, row: int, name: str, codes: Floats
    ) -> tuple[Floats, Variants]:
        """Encodes the whole record again, since a preset's rules may change any feature."""
        preset = self._encoder.preset
        used = {each: batch.matrix[row, place] for each, place in self._encoder.places.items()}
        sent = {
            field: np.full(len(codes), np.atleast_1d(its_codes)[row])
            for field, its_codes in batch.sent.items()
        }
        is_kept = codes != used[name]
        for conflict in preset.conflicts:
            if name == conflict.follower:
                is_kept &= ~self._meets(conflict, used | {name: codes})
            elif name == conflict.leader:
                gives_way = self._meets(conflict, used | {name: codes})
                for field in (conflict.follower, *preset.derived[conflict.follower]):
                    sent[field][gives_way] = np.nan
        matrix, refused = self._encoder.encode_codes(sent | {name: codes})
        is_kept[refused] = False
        return codes[is_kept], Variants(slice(0, len(self._inputs)), matrix[is_kept])

    def _meets(self, conflict: Conflict, codes: Codes) -> NDArray[np.bool_]:
        leader = codes[conflict.leader]
        leads: Elements
        if conflict.below is not None:
            leads = leader < conflict.below
        elif conflict.at_least is not None:
            leads = leader >= conflict.at_least
        else:
            leads = leader == self._own[conflict.leader].categories.index(conflict.category)
        values = self._own[conflict.follower].categories
        is_listed = np.array([value in conflict.values for value in values])
        meets: NDArray[np.bool_] = leads & is_listed[np.intp(codes[conflict.follower])]
        return meets
