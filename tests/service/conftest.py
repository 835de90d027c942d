import os

import pytest

from pharynx.settings import Settings
from pharynx.store.store import Store
from tests.backends import Postgres, Seaweed


def started(backend):
    if not backend.program() and not os.environ.get("CI"):
        pytest.skip(f"needs {backend.__name__} to be installed")
    with backend() as running:
        yield running


@pytest.fixture(scope="session")
def postgres():
    yield from started(Postgres)


@pytest.fixture(scope="session")
def seaweed():
    yield from started(Seaweed)


@pytest.fixture(params=["sqlite", "postgresql"])
def database(request):
    """The settings that choose a new, empty database of each kind."""
    if request.param == "sqlite":
        return {}
    return {"database_url": request.getfixturevalue("postgres").new_database()}


@pytest.fixture
def settings(tmp_path, database):
    return Settings(data_dir=tmp_path, job_seconds=3, job_megabytes=2000, **database)


@pytest.fixture
def store(settings):
    opened = Store(settings)
    yield opened
    opened.engine.dispose()
