"""Grows one booster across the workers, by `lightgbm.dask` and our loss."""

import math
from dataclasses import dataclass
from functools import partial
from operator import itemgetter
from typing import Any

import dask.array
import lightgbm
import numpy as np
from lightgbm.callback import CallbackEnv
from lightgbm.dask import DaskLGBMRegressor

from lifebelt.model.schema import Schema
from lifebelt.model.values import Floats
from lifebelt.training.dataset import Dataset
from lifebelt.training.distributed.cluster import Cluster, Remote, TrackedClient
from lifebelt.training.distributed.rows import Plan, stack, worker_shard
from lifebelt.training.fitting.boosting import Parameters, all_parameters, categorical_columns
from lifebelt.training.fitting.loss import WeightedLoss
from lifebelt.training.fitting.rates import Rates, learn_rates_on
from lifebelt.training.fitting.trees import Trees, text_of
from lifebelt.training.fitting.validation import least_gain, patience_of

_MINUTES_A_WORKER_WAITS = 30  # for the others, in LightGBM's own network
_HELD_OUT, _LOSS = "held out", "loss"
# The estimator takes these by other names, and would warn if it were given both.
_ALIASES = {
    "min_data_in_leaf": "min_child_samples",
    "min_sum_hessian_in_leaf": "min_child_weight",
    "min_gain_to_split": "min_split_gain",
    "lambda_l1": "reg_alpha",
    "lambda_l2": "reg_lambda",
    "bagging_fraction": "subsample",
    "bagging_freq": "subsample_freq",
    "feature_fraction": "colsample_bytree",
    "bin_construct_sample_cnt": "subsample_for_bin",
    "boosting": "boosting_type",
    "seed": "random_state",
}


class _Estimator(DaskLGBMRegressor):
    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Without `n_jobs`, which `lightgbm.dask` warns of even when it is not set."""
        return {name: each for name, each in super().get_params(deep).items() if name != "n_jobs"}


@dataclass(frozen=True)
class Grower:
    cluster: Cluster
    parts: list[Remote]
    plan: Plan
    schema: Schema
    parameters: Parameters
    beta: float
    start: float  # the raw score that the trees add to

    def grow(self, rounds: int, held_out: Remote | None = None) -> tuple[Trees, list[float]]:
        """The trees, and the held-out loss after each. They stop when that no longer falls."""
        settings: dict[str, Any] = {
            _ALIASES.get(name, name): value
            for name, value in all_parameters(self.schema, self.parameters, self.plan.seed).items()
            if name
            not in ("objective", "num_threads", "num_iterations", "early_stopping_min_delta")
        }
        model = _Estimator(
            client=TrackedClient(self.cluster),
            objective=partial(_derivatives, self.beta),
            n_estimators=rounds,
            time_out=_MINUTES_A_WORKER_WAITS,
            **settings,
        )
        shards = self._shards(with_held_out=held_out is None)
        rates = learn_rates_on(self.cluster, shards, self.schema)
        options: dict[str, Any] = {"categorical_feature": categorical_columns(self.schema)}
        if held_out is not None:
            options["eval_metric"] = partial(_mean_loss, self.beta)
            options["callbacks"] = [
                self.cluster.submit(_AddValidationSet, held_out, rates.schema, self.start),
                lightgbm.early_stopping(
                    patience_of(self.parameters),
                    verbose=False,
                    min_delta=least_gain(self.parameters),
                ),
            ]
        columns, labels, weights, start = self._sharded_inputs(shards, rates)
        del shards  # so that the workers free them
        self.cluster.wait_for(lambda: model.fit(columns, labels, weights, start, **options))
        curve = [] if held_out is None else list(map(float, model.evals_result_[_HELD_OUT][_LOSS]))
        return Trees(rates.schema, text_of(model.booster_), self.start - math.log(self.beta)), curve

    def _shards(self, with_held_out: bool) -> list[Remote]:
        """The rows that each worker learns from."""
        cluster, count = self.cluster, len(self.cluster.workers)
        stacked = []
        for number, worker in enumerate(cluster.workers):
            shards = [
                cluster.submit(worker_shard, part, place, self.plan, number, count, with_held_out)
                for place, part in enumerate(self.parts)
            ]
            stacked.append(cluster.submit(stack, shards, on=worker))
        return stacked

    def _sharded_inputs(self, shards: list[Remote], rates: Rates) -> list[Any]:
        """LightGBM's four inputs, as Dask arrays with one chunk on each worker."""
        cluster = self.cluster
        chunks: list[list[Any]] = [[], [], [], []]
        for shard, worker in zip(shards, cluster.workers, strict=True):
            inputs = cluster.submit(_inputs, shard, rates, self.start, on=worker)
            for place, its_chunks in enumerate(chunks):
                shape = (math.nan,) if place else (math.nan, len(self.schema.owners()))
                chunk = cluster.submit(itemgetter(place), inputs, on=worker)
                its_chunks.append(dask.array.from_delayed(chunk, shape, float))
        return [dask.array.concatenate(each, allow_unknown_chunksizes=True) for each in chunks]


def _inputs(data: Dataset, rates: Rates, start: float) -> tuple[Floats | None, ...]:
    return rates.cross_fitted_columns(data), data.labels, data.weights, np.full(len(data), start)


def _loss(beta: float, labels: Any, weights: Any) -> WeightedLoss:
    """LightGBM returns these in single precision, and weights that are all 1 as None."""
    return WeightedLoss(labels.astype(np.float64), beta, weights)


def _derivatives(beta: float, labels: Any, raw: Floats, weights: Any) -> tuple[Floats, Floats]:
    return _loss(beta, labels, weights).derivatives(raw)


def _mean_loss(beta: float, labels: Any, raw: Floats, weights: Any) -> tuple[str, float, bool]:
    return _LOSS, float(_loss(beta, labels, weights).values(raw).mean()), False


@dataclass(eq=False)  # LightGBM keeps its callbacks in a set
class _AddValidationSet:
    """Gives every worker the same held-out rows, so that all stop at the same tree.

    `lightgbm.dask` itself would share the rows out, and so cannot stop early.
    """

    held_out: Dataset
    schema: Schema
    start: float
    before_iteration: bool = True  # tells LightGBM when to call

    def __call__(self, env: CallbackEnv) -> None:
        if env.iteration == 0:
            assert isinstance(env.model, lightgbm.Booster)
            data = self.held_out
            rows = env.model.train_set.create_valid(
                self.schema.columns(data.matrix),
                data.labels,
                data.unit_weights(),
                init_score=np.full(len(data), self.start),
                params=env.model.train_set.get_params(),
            )
            env.model.add_valid(rows, _HELD_OUT)


def held_out_rows(samples: list[Any]) -> Dataset:
    data = stack([each.data for each in samples])
    assert data.is_held_out is not None
    return data.take(data.is_held_out)
