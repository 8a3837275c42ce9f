import pytest
from fake_server import FakeServer

from nbagent.models import notices
from nbagent.models.server.model import server_model


@pytest.fixture(autouse=True)
def no_server_is_known(monkeypatch):
    """A port may be used again by a later test."""
    monkeypatch.delenv("NBAGENT_API_KEY", raising=False)
    monkeypatch.setattr(notices, "_already_said", set())
    server_model.cache_clear()


@pytest.fixture
def server():
    fake = FakeServer()
    yield fake
    fake.close()
