"""Sorts the tests into slow and fast ones, and shares them among the workers."""

import gc
import inspect
import itertools
from collections import Counter, defaultdict

import pytest
from hypothesis import HealthCheck, settings

gc.set_threshold(50_000)  # at Python's default, collecting takes a tenth of the run

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.register_profile("fast", settings.get_profile("seeded"), max_examples=20)
settings.load_profile("seeded")

_FAST_RUNS_ONE_CASE_IN = 4
_STARTS_A_PROCESS = {"running", "run_process", "subprocess", "sync_playwright", "LocalCluster"}


def pytest_configure(config):
    # The process that only starts the workers would spend seconds on the fixtures' imports.
    if hasattr(config, "workerinput") or not config.getoption("numprocesses"):
        config.pluginmanager.import_plugin("tests.fixtures")


@pytest.hookimpl(tryfirst=True)  # before `-m` selects
def pytest_collection_modifyitems(items):
    cases = defaultdict(itertools.count)
    for item in items:
        sampled = item.get_closest_marker("sampled")
        one_in = sampled.args[0] if sampled else _FAST_RUNS_ONE_CASE_IN
        if starts_a_process(item) or next(cases[item.function]) % one_in:
            item.add_marker("slow")
        item.add_marker(pytest.mark.xdist_group(group_of(item)))
    # The longest groups go first, so that the workers finish together.
    processes = Counter(map(group_of, filter(starts_a_process, items)))
    items.sort(key=lambda item: -processes[group_of(item)])


def group_of(item):
    """A file's tests share one worker, and so its fixtures. So do all that need a browser."""
    return "browser" if "browser" in item.fixturenames else item.path.stem


def starts_a_process(item):
    """Whether a test's code, or a fixture's, names a way to start one."""
    fixtures = [each[-1].func for each in item._fixtureinfo.name2fixturedefs.values()]
    functions = map(inspect.unwrap, [item.function, *fixtures])
    return any(_STARTS_A_PROCESS.intersection(each.__code__.co_names) for each in functions)


def pytest_collection_finish():
    gc.freeze()  # so that the libraries' objects are never scanned again
