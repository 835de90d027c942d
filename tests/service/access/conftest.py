from contextlib import ExitStack

import pytest

from pharynx.integrations import identity_provider
from tests.service.access.provider import Provider
from tests.service.access.site import Site


@pytest.fixture
def provider(monkeypatch):
    monkeypatch.setattr(identity_provider, "PAUSE_SECONDS", 0)
    with Provider() as running:
        yield running


@pytest.fixture
def start(tmp_path):
    """Each call starts one more server on the same store."""
    with ExitStack() as stack:
        yield lambda **settings: stack.enter_context(Site(tmp_path, **settings))


@pytest.fixture
def site(start, provider):
    return start(**provider.settings)
