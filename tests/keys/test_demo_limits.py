"""A demo uses the real keys and users, but not their allowance of calls."""

import pytest
from django.contrib.auth.models import User

from tests.harness.client import Client
from weathermcp.history import spool
from weathermcp.history.entries import Entry
from weathermcp.keys import limits
from weathermcp.keys.models import ApiKey


def used_today():
    (used,) = limits.used_by([ApiKey.objects.get()], "day").values()
    return used


pytestmark = pytest.mark.usefixtures("far_from_midnight")


@pytest.mark.parametrize("is_a_persons", [False, True])
def test_demo_calls_and_real_calls_are_counted_apart(
    http, make_key, settings, upstreams, is_a_persons
):
    person = User.objects.create(username="pat") if is_a_persons else None
    mcp = Client(http, make_key(per_day=3, person=person))
    for simulator in (upstreams.url, ""):
        settings.SIMULATOR_URL = simulator
        assert used_today() == 0
        assert [mcp.call("get_weather").status_code for _ in range(4)] == [200, 200, 200, 429]


@pytest.mark.parametrize("was_a_demo", [False, True])
def test_a_spooled_call_counts_in_the_mode_that_it_was_made_in(
    make_key, settings, upstreams, recovery_paused, was_a_demo
):
    make_key("alice")
    key = ApiKey.objects.get()
    own, other = (upstreams.url, "") if was_a_demo else ("", upstreams.url)
    with recovery_paused:
        settings.SIMULATOR_URL = other
        call = Entry(simulated=was_a_demo, key_id=key.pk, key_name="alice", is_charged=True)
        assert spool.add([call], 10)
        spool.replay(10)
    assert used_today() == 0
    settings.SIMULATOR_URL = own
    assert used_today() == 1


def test_the_banner_says_that_keys_and_users_are_real(admin, settings, upstreams):
    settings.SIMULATOR_URL = upstreams.url
    assert "keys and users are the real ones" in admin.get("/admin/keys/apikey/").text
