"""The models, APIs and server that every test may ask for."""

import fcntl
import os

import pytest
from starlette.testclient import TestClient

import lifebelt
from lifebelt.service.app import create_app
from lifebelt.service.settings import Settings
from tests import internals
from tests.samples import PASSENGERS, churn_rows, read_csv, train_file, write_csv
from tests.servers import running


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


@pytest.fixture
def any_table():
    with internals.any_table():
        yield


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


@pytest.fixture
def few_resamples():
    """For tests that call `evaluate` for something other than the width of its intervals."""
    with internals.resampling(200):
        yield
