import pytest
from django.contrib.auth.models import User

from tests.harness.console import logged_in
from tests.harness.oauth import App
from weathermcp.accounts.oauth.configuration import toolkit_settings


@pytest.fixture
def oauth(settings):
    settings.OAUTH_ENABLED, settings.PUBLIC_URL = True, "http://localhost"
    settings.OAUTH2_PROVIDER = toolkit_settings(settings.PUBLIC_URL, "weathermcp")


@pytest.fixture
def alice():
    """The browser of a person who is no admin."""
    return logged_in(User.objects.create(username="alice"))


@pytest.fixture
def app(oauth, http):
    return App(http)


@pytest.fixture
def connected(app, alice):
    return app.connect(alice)
