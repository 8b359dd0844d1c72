"""The strongest features behind a decision, in words."""

from collections.abc import Iterator
from typing import Annotated

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from lifebelt.model.answer_field import about
from lifebelt.model.records.batch import Batch
from lifebelt.model.records.encoder import Encoder
from lifebelt.model.values import Floats, Value

MOST_REASONS = 4
NEGLIGIBLE = 1e-12  # a contribution this small is only rounding


class Reason(Struct, frozen=True, gc=False, forbid_unknown_fields=True):
    """A feature that pushed the record towards its predicted outcome."""

    feature: Annotated[str, about("The feature's name.")]
    value: Annotated[Value | None, about("The value that was used. Null if missing or unknown.")]
    contribution: Annotated[float, about("Its TreeSHAP value, in log-odds.")]
    text: Annotated[str, about("The same in a sentence, which says if the value was filled in.")]


def reasons_for(
    encoder: Encoder, batch: Batch, rows: range, contributions: Floats, flagged: NDArray[np.bool_]
) -> Iterator[list[Reason]]:
    """Yields the reasons for each of `rows`. `flagged` marks the positive predictions."""
    schema, preset = encoder.schema, encoder.preset
    outcome = preset.outcome_in_words(schema)
    pushes = np.where(flagged[:, None], contributions, -contributions)
    strongest = np.argsort(-pushes, axis=1, kind="stable")[:, :MOST_REASONS].tolist()
    filled = {name: set(its_rows) for name, its_rows in batch.findings.filled().items()}
    for at, row in enumerate(rows):
        reasons = []
        for index in strongest[at]:
            if pushes[at, index] <= NEGLIGIBLE:
                break
            feature = schema.features[index]
            code = float(batch.matrix[row, encoder.places[feature.name]])
            mark = " (filled in)" if row in filled.get(feature.name, ()) else ""
            given = batch.given[feature.name][row] if feature.name in batch.given else None
            value, words = feature.evidence(given, bool(flagged[at])) or (
                feature.value_or_null(code),
                f"is {preset.value_in_words(feature, code)}",
            )
            text = (
                f"{preset.name_in_words(feature)} {words}{mark}, "
                f"which {'raises' if flagged[at] else 'lowers'} the probability of "
                f"{outcome}."
            )
            reasons.append(Reason(feature.name, value, float(contributions[at, index]), text))
        yield reasons
