import pytest

from tests.harness.client import Client


@pytest.fixture
def client_with(http, make_key):
    return lambda *scopes: Client(http, make_key(scopes=list(scopes)))
