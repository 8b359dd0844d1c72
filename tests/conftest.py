import inspect

import pytest
from hypothesis import HealthCheck, settings
from starlette.testclient import TestClient

import lifebelt
from lifebelt.service.app import create_app
from lifebelt.service.settings import Settings
from tests.samples import PASSENGERS, churn_rows, read_csv, train_file, write_csv
from tests.servers import running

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
    """Marks a test as slow if its code, or a fixture's, names a way to start a process."""
    for item in items:
        fixtures = [each[-1].func for each in item._fixtureinfo.name2fixturedefs.values()]
        functions = map(inspect.unwrap, [item.function, *fixtures])
        if any(_STARTS_A_PROCESS.intersection(each.__code__.co_names) for each in functions):
            item.add_marker("slow")


@pytest.fixture(scope="session")
def kaggle_rows():
    return read_csv(PASSENGERS)


@pytest.fixture(scope="session")
def model_path(tmp_path_factory):
    return train_file(None, tmp_path_factory.mktemp("passengers") / "model.json")


@pytest.fixture(scope="session")
def model(model_path):
    return lifebelt.load(model_path)


@pytest.fixture(scope="session")
def churn_csv(tmp_path_factory):
    return write_csv(tmp_path_factory.mktemp("churn") / "churn.csv", churn_rows())


@pytest.fixture(scope="session")
def churn_path(churn_csv):
    return train_file(churn_csv, churn_csv.with_name("model.json"), target="churned")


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
