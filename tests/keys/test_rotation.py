"""Each secret that a key has had works until its own overlap ends."""

import io
from datetime import timedelta

import pytest
from django.core.management import call_command

from tests.harness.client import Client
from tests.harness.console import listed, opened
from weathermcp.audit import trail
from weathermcp.keys import issuing
from weathermcp.keys.models import ApiKey

KEYS = "/admin/keys/apikey/"
SOURCES = {"uri": "weather://sources"}


@pytest.fixture(params=["console", "command", "api"])
def rotate(request, admin, http, make_key):
    """Rotates the key named alice with an overlap in hours, and gives the new secret."""
    bearer = {"Authorization": f"Bearer {make_key('robot', scopes=['admin:write'])}"}

    def in_the_console(pk, hours):
        return opened(admin, f"{KEYS}{pk}/rotate/")(overlap=hours).context["secret"]

    def by_command(pk, hours):
        output = io.StringIO()
        call_command("keys", "rotate", "alice", f"--overlap-hours={hours}", stdout=output)
        return output.getvalue().strip()

    def by_api(pk, hours):
        reply = http.post(
            f"/api/v1/keys/{pk}/rotate", json={"overlap_hours": hours}, headers=bearer
        )
        return reply.json()["secret"]

    way = {"console": in_the_console, "command": by_command, "api": by_api}[request.param]
    return lambda hours: way(ApiKey.objects.get(name="alice").pk, hours)


def test_a_rotation_caps_every_earlier_overlap_and_lengthens_none(http, make_key, clock, rotate):
    def working():
        return [Client(http, secret).rpc("ping").status_code == 200 for secret in secrets]

    clock("2026-12-25T10:00Z")
    secrets = [make_key("alice")]
    secrets += [rotate(1), rotate(168), rotate(168)]
    assert working() == [True, True, True, True]
    clock("2026-12-25T11:01Z")
    assert working() == [False, True, True, True]
    assert "has been replaced" in Client(http, secrets[0]).rpc("ping").text

    secrets.append(rotate(24))
    clock("2026-12-26T11:00Z")
    assert working() == [False, True, True, True, True]
    clock("2026-12-26T11:02Z")
    assert working() == [False, False, False, False, True]

    secrets += [rotate(168), rotate(168), rotate(0)]
    assert working() == [*[False] * 7, True]


def test_the_console_shows_and_finds_the_earlier_secrets(admin, make_key, clock):
    clock("2026-12-25T10:00Z")
    first = make_key("alice")
    key = ApiKey.objects.get()
    second = opened(admin, f"{KEYS}{key.pk}/rotate/")(overlap=1).context["secret"]
    opened(admin, f"{KEYS}{key.pk}/rotate/")(overlap=24)

    page = admin.get(f"{KEYS}{key.pk}/change/").text
    assert f"{first[:9]}…</code> until 2026-12-25 11:00" in page
    assert f"{second[:9]}…</code> until 2026-12-26 10:00" in page
    assert listed(admin, f"{KEYS}?q={first[:9]}") == 1
    latest = trail.change_of(trail.entries_about(key).latest("pk"))
    ends = [end[:16] for end in latest.changes["previous_valid_until"]]
    assert (latest.action, ends) == ("rotate", ["2026-12-25T11:00", "2026-12-26T10:00"])
    clock("2026-12-25T11:01Z")
    assert first[:9] not in admin.get(f"{KEYS}{key.pk}/change/").text


def test_in_an_overlap_both_secrets_work_on_one_history_and_one_limit(http, make_key, clock):
    clock("2026-12-25T10:00:00Z")
    old = Client(http, make_key(per_minute=2))
    key = ApiKey.objects.get()
    new = Client(http, issuing.rotate(key, overlap=timedelta(hours=1)))
    statuses = [each.rpc("resources/read", SOURCES).status_code for each in (old, new, old, new)]
    assert statuses == [200, 200, 429, 429]
    assert key.record_set.count() == 4
    clock("2026-12-25T11:01:00Z")
    assert (old.rpc("ping").status_code, new.rpc("ping").status_code) == (401, 200)
