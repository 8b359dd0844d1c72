from dataclasses import replace

import numpy as np
import pytest

import lifebelt
from lifebelt.model.reporter import Reporter
from lifebelt.training.fitting import choosing, validation
from lifebelt.training.fitting.folds import folds
from lifebelt.training.measuring import study
from lifebelt.training.options import TrainingOptions
from tests.internals import only_the_defaults, small_grid, tuning_among


@pytest.fixture(autouse=True)
def few_candidates():
    with tuning_among(small_grid):
        yield


@pytest.mark.quality
def test_the_baseline_is_the_published_one_and_test_labels_choose_nothing(passengers):
    train, test = study.split_rows(passengers, last_rows=100, seed=0)
    true, flipped = (
        study.compare_models(
            train, replace(test, labels=labels), 0, Reporter(), published=True
        ).models
        for labels in (test.labels, 1 - test.labels)
    )
    assert dict(true[0].confusion) == {"tn": 57, "fp": 7, "fn": 5, "tp": 31}
    assert round(true[0].weighted_f1, 2) == 0.88
    assert [model.beta for model in true] == [1, 1, 1.5, 2.5]
    for one, other in zip(true, flipped, strict=True):
        assert (one.settings, one.cross_validation) == (other.settings, other.cross_validation)
        assert one.confusion.tp == other.confusion.fp


def test_other_data_holds_out_a_seeded_stratified_fifth(passengers):
    first, again, other = (study.split_rows(passengers, None, seed)[1] for seed in (0, 0, 1))
    assert (len(first.labels), first.labels.sum()) == (179, 69)
    assert first.sha256() == again.sha256() != other.sha256()


@pytest.mark.quality
def test_a_rows_label_has_no_say_in_its_nested_prediction(passengers, monkeypatch):
    [(train, test), *_] = folds(passengers, 0)

    def one_outer_fold(data, seed):
        return [(train, test)] if len(data) == len(passengers) else folds(data, seed)

    monkeypatch.setattr(validation, "folds", one_outer_fold)
    labels = passengers.labels.copy()
    labels[test] = 1 - labels[test]
    true, flipped = (
        choosing.fit_trees(data, TrainingOptions(tune=True), Reporter(), published=True)[1].log_odds
        for data in (passengers, replace(passengers, labels=labels))
    )
    np.testing.assert_array_equal(true, flipped)


@pytest.mark.slow
def test_tuning_repeats_exactly_on_one_core_or_two(monkeypatch):
    alone = lifebelt.train(tune=True)
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    assert lifebelt.train(tune=True).id == alone.id


@pytest.mark.slow
def test_tuning_reports_the_nested_figures(model):
    with tuning_among(only_the_defaults):
        tuned = lifebelt.train(tune=True).describe()
    plain = model.describe()
    assert tuned["split_points"] == plain["split_points"]
    assert "nested" in tuned["provenance"]["validation"]
    assert tuned["metrics"]["log_loss"] != plain["metrics"]["log_loss"]
