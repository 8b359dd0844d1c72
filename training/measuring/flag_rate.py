"""The threshold at which the final model flags a given share of records."""

import numpy as np

from lifebelt.model.odds import sigmoid
from lifebelt.model.values import Floats
from lifebelt.model.wording import percent
from lifebelt.training.dataset import Dataset
from lifebelt.training.fitting.ensemble import Ensemble
from lifebelt.training.fitting.mixing import Mixture
from lifebelt.training.measuring.metrics import Flags, threshold_flagging

_ROWS_SCORED = 20_000
_TOLERANCE = 0.02  # of the records
# The least size of a tie that matters. So many rows' probability hardly depends on any one label.
_FEWEST_TIED, _LEAST_TIED_SHARE = 10, 0.005


def threshold_for_rate(
    rate: float, data: Dataset, boosting: Ensemble, validation: Mixture
) -> tuple[float, Flags, list[str]]:
    """The threshold, the held-out rows that it flags, and a warning if it misses that share."""
    held_out = sigmoid(validation.log_odds)
    weights = data.take(validation.rows).unit_weights()
    threshold = threshold_flagging(held_out, rate, weights)
    sample = validation.rows[:: 1 + len(held_out) // _ROWS_SCORED]
    if not _is_among_ties(threshold, held_out, sigmoid(boosting.log_odds(data.matrix[sample]))):
        return threshold, held_out >= threshold, []

    # Each fold's model gives tied rows a slightly different probability, which may be on either
    # side of a threshold. So the final model picks the threshold, and decides for the tied rows.
    final = sigmoid(boosting.log_odds(data.matrix[validation.rows]))
    least_flagged = threshold_flagging(final, rate, weights)
    threshold = float(least_flagged + final[final < least_flagged].max(initial=0)) / 2
    # Unless it reads outcome rates, which hold these rows' own labels.
    has_rates = any(each.encoding == "rate" for each in data.schema.inputs())
    flagged = np.where(_is_tied(final) & (not has_rates), final, held_out) >= threshold
    share = float(np.average(final >= threshold, weights=weights))
    if abs(share - rate) <= _TOLERANCE:
        return threshold, flagged, []
    warning = (
        f"The model flags {percent(share)} of records, and not {percent(rate)}, because many "
        "have the same probability. More columns would tell them apart."
    )
    return threshold, flagged, [warning]


def _is_among_ties(threshold: float, held_out: Floats, final: Floats) -> bool:
    """Whether tied rows lie between the held-out flag rate and the final model's."""
    ranked = np.sort(final)
    ends = int(ranked.searchsorted(threshold)), int(np.mean(held_out < threshold) * len(ranked))
    return bool(_is_tied(ranked)[max(0, min(ends) - 1) : max(ends) + 1].any())


def _is_tied(probabilities: Floats) -> Flags:
    _, value_of_row, counts = np.unique(probabilities, return_inverse=True, return_counts=True)
    return counts[value_of_row] >= max(_FEWEST_TIED, _LEAST_TIED_SHARE * len(probabilities))
