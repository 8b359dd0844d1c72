"""Work is spread over the cores that are allowed, and its results keep their order."""

import os
from itertools import count, islice
from threading import Event

import pytest

from lifebelt import cores
from lifebelt.cores import in_threads, usable_cores

V1 = ("cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us")


@pytest.fixture
def eight_cores(monkeypatch, tmp_path):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(8), raising=False)
    monkeypatch.setattr(cores, "_CGROUP", tmp_path)
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)


pytestmark = pytest.mark.usefixtures("eight_cores")


@pytest.mark.parametrize(
    ("files", "threads", "expected"),
    [
        ({}, "", 8),
        ({"cpu.max": "max 100000\n"}, "0", 8),
        ({"cpu.max": "250000 100000\n"}, "many", 3),
        ({"cpu.max": "50000 100000\n"}, "4", 1),
        ({"cpu.max": "1600000 100000\n"}, "4,2", 4),
        (dict(zip(V1, ["-1\n", "100000\n"], strict=True)), "16", 8),
        (dict(zip(V1, ["200000\n", "100000\n"], strict=True)), "", 2),
    ],
)
def test_the_tightest_limit_counts(monkeypatch, tmp_path, files, threads, expected):
    (tmp_path / "cpu").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    monkeypatch.setenv("OMP_NUM_THREADS", threads)
    assert usable_cores() == expected


def test_results_keep_their_order_when_the_first_ends_last():
    last_is_done = Event()

    def work(item):
        if item == 7:
            last_is_done.set()
        return item, last_is_done.wait(10)

    assert list(in_threads(work, range(8))) == [(item, True) for item in range(8)]


def test_items_are_drawn_only_as_they_are_needed():
    items = count()
    assert list(islice(in_threads(str, items), 3)) == ["0", "1", "2"]
    assert next(items) <= 3 + 8


@pytest.mark.parametrize("fails_in", ["drawing", "working"])
def test_an_error_comes_after_the_results_before_it(fails_in):
    texts = ["1", "2", "x", "4"]
    work, items = (abs, map(int, texts)) if fails_in == "drawing" else (int, texts)
    results = in_threads(work, items)
    assert [next(results), next(results)] == [1, 2]
    with pytest.raises(ValueError, match="'x'"):
        next(results)
