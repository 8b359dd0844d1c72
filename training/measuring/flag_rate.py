"""The threshold at which the final model flags a given share of records."""

import numpy as np

from lifebelt.model.odds import sigmoid
from lifebelt.model.values import Floats
from lifebelt.model.wording import percent
from lifebelt.training.dataset import Dataset
from lifebelt.training.fitting.boosting import Boosting
from lifebelt.training.measuring.metrics import threshold_flagging

_ROWS_SCORED = 20_000
_TOLERANCE = 0.02  # of the records
_FEWEST_TIED = 10  # rows; smaller ties are common in any small table, and do no harm


def threshold_for_rate(
    rate: float, data: Dataset, boosting: Boosting, held_out: Floats
) -> tuple[float, list[str]]:
    """The threshold, and a warning if it cannot flag that share."""
    threshold = threshold_flagging(sigmoid(held_out), rate)
    final = sigmoid(boosting.log_odds(data.matrix[:: 1 + len(data) // _ROWS_SCORED]))
    if not _is_beside_a_tie(threshold, final):
        return threshold, []

    # Many rows share one probability near the threshold. The folds' models score them a little
    # differently from the final model, so pick the threshold from the final model's own scores.
    least_flagged = threshold_flagging(final, rate)
    threshold = float(least_flagged + final[final < least_flagged].max(initial=0)) / 2
    flagged = float(np.mean(final >= threshold))
    if abs(flagged - rate) <= _TOLERANCE:
        return threshold, []
    return threshold, [
        f"The model flags {percent(flagged)} of records, and not {percent(rate)}, because many "
        "have the same probability. More columns would tell them apart."
    ]


def _is_beside_a_tie(threshold: float, probabilities: Floats) -> bool:
    values, counts = np.unique(probabilities, return_counts=True)
    above = int(values.searchsorted(threshold))
    tied = counts[max(0, above - 1) : above + 1].max()
    return bool(tied >= max(_FEWEST_TIED, _TOLERANCE * len(probabilities)))
