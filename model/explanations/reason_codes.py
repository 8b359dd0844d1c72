"""The strongest reasons against a person, as the codes and phrases that the model was given."""

from typing import Annotated

import numpy as np
from msgspec import Struct

from lifebelt.model.answer_field import about
from lifebelt.model.explanations.reasons import MOST_REASONS, NEGLIGIBLE
from lifebelt.model.schema import Schema
from lifebelt.model.values import Floats


class ReasonCode(Struct, frozen=True, gc=False, forbid_unknown_fields=True):
    """A code whose features together pushed the record towards the unfavourable outcome."""

    code: Annotated[str, about("As the file of reasons gave it.")]
    text: Annotated[str, about("Its phrase.")]
    contribution: Annotated[float, about("The sum of its features' TreeSHAP values, in log-odds.")]


def reason_codes_for(schema: Schema, contributions: Floats) -> list[list[ReasonCode]]:
    """`contributions` are (records, features). Ties keep the order of the file of reasons."""
    codes = schema.reason_codes
    by_feature = dict(zip(schema.names, contributions.T, strict=True))
    sums = np.column_stack([sum(by_feature[name] for name in each.features) for each in codes])
    sign = -1 if schema.favourable == schema.positive else 1
    strongest = np.argsort(-sign * sums, axis=1, kind="stable")[:, :MOST_REASONS]
    totals = np.take_along_axis(sums, strongest, axis=1)
    return [
        [
            ReasonCode(codes[place].code, codes[place].text, total)
            for place, total in zip(places, its_totals, strict=True)
            if sign * total > NEGLIGIBLE
        ]
        for places, its_totals in zip(strongest.tolist(), totals.tolist(), strict=True)
    ]
