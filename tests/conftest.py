import fcntl
import gc
import inspect
import itertools
import os
from collections import defaultdict

import pytest
from hypothesis import HealthCheck, settings
from starlette.testclient import TestClient

import lifebelt
from lifebelt.service.app import create_app
from lifebelt.service.settings import Settings
from tests.samples import PASSENGERS, churn_rows, read_csv, train_file, write_csv
from tests.servers import running

gc.set_threshold(50_000)  # at Python's default, collecting takes a tenth of the run

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

_STARTS_A_PROCESS = {"running", "run_process", "subprocess", "sync_playwright", "LocalCluster"}


@pytest.hookimpl(tryfirst=True)  # before `-m` selects
def pytest_collection_modifyitems(items):
    cases = defaultdict(itertools.count)
    for item in items:
        sampled = item.get_closest_marker("sampled")
        if starts_a_process(item) or (sampled and next(cases[item.function]) % sampled.args[0]):
            item.add_marker("slow")
        # A file's tests share one worker, and so its fixtures. So do all that need a browser.
        group = "browser" if "browser" in item.fixturenames else item.path.stem
        item.add_marker(pytest.mark.xdist_group(group))


def starts_a_process(item):
    """Whether a test's code, or a fixture's, names a way to start one."""
    fixtures = [each[-1].func for each in item._fixtureinfo.name2fixturedefs.values()]
    functions = map(inspect.unwrap, [item.function, *fixtures])
    return any(_STARTS_A_PROCESS.intersection(each.__code__.co_names) for each in functions)


def pytest_collection_finish():
    gc.freeze()  # so that the libraries' objects are never scanned again


@pytest.fixture(scope="session")
def trained_once(tmp_path_factory):
    """Gives a model file's path by its name. The first worker that asks trains it for all."""
    folder = tmp_path_factory.getbasetemp()
    if "PYTEST_XDIST_WORKER" in os.environ:
        folder = folder.parent

    def path_of(name, data=None, **options):
        path = folder / name / "model.json"
        path.parent.mkdir(exist_ok=True)
        with (folder / f"{name}.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            return path if path.exists() else train_file(data, path, **options)

    return path_of


@pytest.fixture(scope="session")
def kaggle_rows():
    return read_csv(PASSENGERS)


@pytest.fixture(scope="session")
def model_path(trained_once):
    return trained_once("passengers")


@pytest.fixture(scope="session")
def other_path(trained_once):
    """Another model of the passengers."""
    return trained_once("other", beta=2.5, seed=2)


@pytest.fixture(scope="session")
def model(model_path):
    return lifebelt.load(model_path)


@pytest.fixture(scope="session")
def churn_csv(tmp_path_factory):
    return write_csv(tmp_path_factory.mktemp("churn") / "churn.csv", churn_rows())


@pytest.fixture(scope="session")
def churn_path(trained_once, churn_csv):
    return trained_once("churned", churn_csv, target="churned")


@pytest.fixture(scope="session")
def churn(churn_path):
    return lifebelt.load(churn_path)


@pytest.fixture(scope="session")
def make_api(model_path):
    def make(model=model_path, **options):
        return TestClient(create_app(Settings(model=model, **options)))

    return make


@pytest.fixture(scope="session")
def api(make_api):
    return make_api()


@pytest.fixture(scope="session")
def churn_api(make_api, churn_path):
    return make_api(churn_path)


@pytest.fixture(scope="session")
def server(model_path):
    """A real `lifebelt serve`, with the default settings."""
    with running(model_path) as started:
        yield started
