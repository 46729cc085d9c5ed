import pytest

from tests.harness.oauth import App


@pytest.fixture
def app(oauth, http):
    return App(http)


@pytest.fixture
def connected(app, alice):
    return app.connect(alice)
