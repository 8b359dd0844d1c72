"""Weights make a sampled table speak for its population."""

import numpy as np
import pytest
from sklearn import metrics as sk

import lifebelt
from lifebelt import LifebeltError
from lifebelt.model.drift.distributions import Distribution
from lifebelt.model.drift.shifts import measure_shift
from tests.commands import run
from tests.samples import fraud_frame, train_briefly, with_warnings


@pytest.fixture(scope="module")
def sampled():
    """Every positive and a tenth of the negatives, and the real rate."""
    frame = fraud_frame(20_000)
    kept = frame[(frame.fraud == 1) | (np.arange(len(frame)) % 10 == 0)]
    return kept.assign(w=np.where(kept.fraud == 1, 1, 10)), frame.fraud.mean()


@pytest.fixture(scope="module")
def weighted(sampled):
    return train_briefly(sampled[0], "fraud", weight="w")[0]


@pytest.mark.quality
def test_the_true_rate_gives_true_probabilities_and_flag_rates(sampled):
    frame, rate = sampled
    model = lifebelt.train(frame, target="fraud", drop="w", true_rate=rate, flag_rate=0.02)
    later = fraud_frame(40_000, seed=1)
    real, promised = model.evaluate(later), model.describe()["metrics"]
    assert real["mean_probability"] == pytest.approx(real["observed_rate"], rel=0.1)
    assert 0.015 <= real["flag_rate"] <= 0.025
    assert promised["observed_rate"] == pytest.approx(rate)
    assert promised["precision"] == pytest.approx(real["precision"], rel=0.25)
    assert model.drift(later)["drifted"] == []


@pytest.mark.slow
def test_the_scale_of_the_weights_changes_nothing(sampled, weighted):
    scaled = sampled[0].assign(w=sampled[0].w * 0.37)
    assert train_briefly(scaled, "fraud", weight="w")[0].id == weighted.id
    assert weighted.evaluate(scaled, weight="w") == weighted.evaluate(sampled[0], weight="w")


def test_the_column_is_no_feature_and_the_base_is_the_populations(sampled, weighted):
    frame, _ = sampled
    answer = weighted.predict({"amount": 5})
    assert answer == weighted.predict({"amount": 5, "w": 99})
    rate = np.average(frame.fraud, weights=frame.w)
    assert 1 / (1 + np.exp(-answer["base_log_odds"])) == pytest.approx(rate, rel=0.15)


def test_weighted_metrics_are_scikit_learns(weighted):
    frame = fraud_frame(3000, seed=2)
    frame["w"] = np.random.default_rng(0).integers(0, 9, len(frame)) / 2
    p = weighted.predict_frame(frame).probability
    threshold = float(p.quantile(0.9))
    ours = weighted.evaluate(frame, weight="w", threshold=threshold)
    y, flagged, w = frame.fraud, p >= threshold, {"sample_weight": frame.w}
    theirs = {
        "log_loss": sk.log_loss(y, p, **w),
        "auc": sk.roc_auc_score(y, p, **w),
        "average_precision": sk.average_precision_score(y, p, **w),
        "brier": sk.brier_score_loss(y, p, **w),
        "precision": sk.precision_score(y, flagged, **w),
        "recall": sk.recall_score(y, flagged, **w),
        "accuracy": sk.accuracy_score(y, flagged, **w),
        "weighted_f1": sk.f1_score(y, flagged, average="weighted", **w),
        "flag_rate": np.average(flagged, weights=frame.w),
    }
    assert {name: ours[name] for name in theirs} == pytest.approx(theirs, abs=1e-8)


def test_evaluate_and_drift_use_the_models_weight_column(sampled, weighted):
    frame = sampled[0]
    rate = with_warnings(weighted.evaluate, frame)[0]["observed_rate"]
    assert rate == pytest.approx(np.average(frame.fraud, weights=frame.w))
    rate = with_warnings(weighted.evaluate, frame.assign(w=None))[0]["observed_rate"]
    assert rate == pytest.approx(frame.fraud.mean())
    assert weighted.drift(frame)["features"]["amount"]["psi"] == pytest.approx(0, abs=1e-6)
    mean = np.average(weighted.predict_frame(frame).probability, weights=frame.w)
    assert weighted.drift(frame)["probability"]["mean"] == pytest.approx(mean)


def test_a_few_heavy_rows_raise_no_false_alarms():
    draw, alarms = np.random.default_rng(0), 0
    for _ in range(200):
        values = draw.normal(size=36_000)
        weights = np.where(values > 1.3, 500, 10)
        kept = draw.random(len(values)) < 1 / weights
        values, weights = values[kept], weights[kept]
        training = Distribution.of_numbers(values, weights * weights.sum() / (weights**2).sum())
        now = np.bincount(training.places(draw.normal(size=3000)), minlength=training.place_count)
        alarms += measure_shift(training, now, now).any_test_p_value < 0.025
    assert alarms <= 10


@pytest.mark.parametrize("bad", ["-1", "", "inf", "heavy"])
def test_a_bad_weight_names_its_line(sampled, weighted, tmp_path, bad):
    frame = sampled[0][:300].astype({"w": str})
    frame.iloc[5, frame.columns.get_loc("w")] = bad
    frame.to_csv(tmp_path / "t.csv", index=False)
    with pytest.raises(LifebeltError, match="line 7, column 'w'"):
        lifebelt.train(tmp_path / "t.csv", target="fraud", weight="w")
    with pytest.raises(LifebeltError, match="line 7, column 'w'"):
        weighted.evaluate(tmp_path / "t.csv", weight="w")


@pytest.mark.parametrize(
    "flags",
    [
        "--weight w --true-rate 0.1",
        "--true-rate 1",
        "--cost amount",
        "--false-alarm-cost 10",
        "--cost amount --false-alarm-cost 0",
        "--cost amount --false-alarm-cost 10 --beta 1.5",
        "--cost amount --false-alarm-cost 10 --threshold 0.5",
        "--cost amount --false-alarm-cost 10 --flag-rate 0.1",
    ],
)
def test_options_that_contradict_are_wrong_usage(flags):
    assert run("train", "t.csv", "--target", "fraud", *flags.split()).returncode == 2


@pytest.mark.slow
def test_intervals_resample_the_models_own_groups_unless_told_others():
    frame = fraud_frame(1000).rename_axis("customer").reset_index()
    model, _ = train_briefly(frame, "fraud", group="customer")
    repeated = frame.loc[frame.index.repeat(4)].assign(row=range(4 * len(frame)))

    def width(rows, **options):
        return np.ptp(model.evaluate(rows, **options)["intervals"]["log_loss"])

    assert width(repeated) == pytest.approx(width(frame), rel=0.15)
    assert width(repeated, group="row") == pytest.approx(width(frame) / 2, rel=0.15)
