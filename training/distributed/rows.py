"""Which encoded rows are held out, which are sampled, and which worker learns from each."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lifebelt.model.values import Floats
from lifebelt.training.dataset import Dataset
from lifebelt.training.distributed.encoding import Totals
from lifebelt.training.fitting.loss import weight_scale
from lifebelt.training.loading.prepare import Encoded

_MOST_HELD_OUT, _MOST_SHARE = 100_000, 0.2
_ENOUGH_OF_AN_OUTCOME = 5_000  # held-out rows; a rare outcome gives a larger share, to reach this


@dataclass(frozen=True)
class Plan:
    """An array has the negatives' figure, and then the positives'."""

    held_out_shares: Floats
    factors: Floats  # which multiply the rows' own weights
    is_weighted: bool
    seed: int

    @classmethod
    def of(cls, totals: Totals, true_rate: float | None, is_weighted: bool, seed: int) -> "Plan":
        rows = totals.rows.sum()
        shares = np.maximum(_MOST_HELD_OUT / rows, _ENOUGH_OF_AN_OUTCOME / totals.rows)
        wanted = totals.weights if true_rate is None else np.array([1 - true_rate, true_rate])
        factors = rows * (wanted / wanted.sum()) / totals.weights
        factors *= weight_scale(totals.rows[1] / rows, wanted[1] / wanted.sum())
        return cls(shares.clip(max=_MOST_SHARE), factors, is_weighted or bool(true_rate), seed)

    def weights(self, data: Dataset) -> Floats:
        own = 1.0 if data.weights is None else data.weights
        return self.factors[data.labels.astype(np.intp)] * own

    def draws(self, data: Dataset, place: int) -> Floats:
        """For each row of a partition, a random number that is under 1 if it is held out."""
        draws = np.empty(len(data))
        random = np.random.default_rng([self.seed, place, 1])
        for outcome, share in enumerate(self.held_out_shares):
            rows = np.flatnonzero(data.labels == outcome)
            # Evenly spaced, so that each outcome gives its share of even a few rows.
            draws[rows] = (random.permutation(len(rows)) + random.random()) / len(rows) / share
        return draws


def sample_of(part: Encoded, place: int, plan: Plan) -> Encoded:
    """The held-out rows and as many again, for the baseline and the drift reference."""
    draws = plan.draws(part.data, place)
    data = replace(part.data, is_held_out=draws < 1).take(draws < 2)
    # An outcome that gave a larger share of its rows weighs less.
    factors = plan.factors / plan.held_out_shares
    if plan.is_weighted or np.ptp(plan.held_out_shares):
        data = replace(data, weights=replace(plan, factors=factors / factors.min()).weights(data))
    return Encoded(data, part.unfilled[draws < 2])


def stack(parts: list[Dataset]) -> Dataset:
    names = [name for name, value in vars(parts[0]).items() if isinstance(value, np.ndarray)]
    arrays: dict[str, Any] = {
        name: np.concatenate([getattr(part, name) for part in parts]) for name in names
    }
    return replace(parts[0], **arrays)


def worker_shard(
    part: Encoded, place: int, plan: Plan, worker: int, workers: int, with_held_out: bool
) -> Dataset:
    """One worker's random share of a partition.

    LightGBM sets a column's bins from one worker's rows, so each needs a random sample.
    """
    data = part.data
    owners = np.random.default_rng([plan.seed, place, 2]).integers(workers, size=len(data))
    keep: NDArray[np.bool_] = owners == worker
    if not with_held_out:
        keep &= plan.draws(data, place) >= 1
    shard = data.take(keep)
    return replace(shard, weights=plan.weights(shard))
