import pytest

from tests import internals


@pytest.fixture(scope="session")
def passengers():
    return internals.dataset()
