import pytest

from tests.harness.oauth import App
from tests.harness.sign_in import quick_passwords  # noqa: F401  It applies to every test.


@pytest.fixture
def app(oauth, http):
    return App(http)


@pytest.fixture
def connected(app, alice):
    return app.connect(alice)
