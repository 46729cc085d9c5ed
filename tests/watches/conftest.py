from contextlib import closing

import pytest

from tests.harness.client import Client
from tests.harness.receivers import MailServer, Receiver
from tests.harness.watches import SCOPES


@pytest.fixture
def mcp(http, make_key):
    return Client(http, make_key("site", scopes=SCOPES, team="Cranes"))


@pytest.fixture
def friday(clock, sky):
    """It is Friday 25 December, 09:20 UTC, and calm: gusts of 36 km/h at 10 °C."""
    clock("2026-12-25T09:20Z")
    sky()


@pytest.fixture
def mail():
    with closing(MailServer()) as server:
        yield server


@pytest.fixture
def receiver():
    with closing(Receiver()) as server:
        yield server
