"""The values that an answer rests on."""

from lifebelt.model.records.batch import Batch
from lifebelt.model.records.encoder import Encoder
from lifebelt.model.values import Value


def values_used(encoder: Encoder, batch: Batch, row: int) -> dict[str, Value | None]:
    values = {}
    for feature in encoder.schema.features:
        name = feature.name
        given = batch.given[name][row] if name in batch.given else None
        # A text cannot be had back from its code, so it is quoted, as in a reason.
        quoted = feature.evidence(given, upwards=True)
        code = float(batch.matrix[row, encoder.places[name]])
        values[name] = quoted[0] if quoted else feature.value_or_null(code)
    return values
