"""The Keys tab."""

import re
from datetime import timedelta

import pytest
from django.contrib.auth.models import Permission, User
from django.utils import timezone

from tests.harness.client import Client
from tests.harness.console import listed, logged_in, opened
from weathermcp.keys import issuing
from weathermcp.keys.models import ApiKey

KEYS = "/admin/keys/apikey/"


def secrets_on(page):
    return set(re.findall(r"wmcp_\w{40}", page.text))


def test_a_new_secret_is_in_one_uncached_page_and_a_reload_does_not_rotate_again(admin, mcp, http):
    key = ApiKey.objects.get()
    form = {"overlap": "1", "replaces": key.hint}
    page = admin.post(f"/admin/keys/apikey/{key.pk}/rotate/", form)
    (secret,) = set(re.findall(r"wmcp_\w{40}", page.text))
    assert "no-store" in page["Cache-Control"]
    assert secret not in str(admin.cookies) + str(dict(admin.session))
    assert (
        "rotated already"
        in admin.post(f"/admin/keys/apikey/{key.pk}/rotate/", form, follow=True).text
    )
    assert [each.rpc("ping").status_code for each in (mcp, Client(http, secret))] == [200, 200]


def test_keys_are_filtered_by_state(admin, make_key):
    for days in (-1, 3, 60):
        make_key(expires_at=timezone.now() + timedelta(days=days, hours=1))
    counts = [
        listed(admin, f"/admin/keys/apikey/?state={state}")
        for state in ("active", "expired", "expiring")
    ]
    assert counts == [2, 1, 1]
    assert "Expires in 3\xa0days" in admin.get("/admin/keys/apikey/").text


def test_the_environments_key_can_be_limited_but_not_rotated(admin, http, settings):
    settings.MCP_API_KEY = "from-the-environment"
    mcp = Client(http, settings.MCP_API_KEY)
    mcp.rpc("ping")
    url = f"/admin/keys/apikey/{ApiKey.objects.get().pk}"
    assert "From the environment" in admin.get(f"{url}/change/").text
    assert admin.get(f"{url}/rotate/").status_code == 404
    admin.post(f"{url}/change/", {"per_minute": 0, "per_day": 0, "paused": "on"})
    assert mcp.rpc("ping").status_code == 401


def test_sending_create_or_rotate_twice_shows_the_one_secret_for_a_while(admin, http, clock):
    create = opened(admin, f"{KEYS}add/")
    (secret,) = secrets_on(create(name="alice"))
    assert secrets_on(create(name="alice")) == {secret}
    assert secrets_on(create(name="bob")).isdisjoint({secret})
    assert "already exists" in opened(admin, f"{KEYS}add/")(name="alice").text

    rotate = opened(admin, f"{KEYS}{ApiKey.objects.get(name='alice').pk}/rotate/")
    (new,) = secrets_on(rotate(overlap="1"))
    assert secrets_on(rotate(overlap="1")) == {new} != {secret}
    clock((timezone.now() + timedelta(minutes=3)).isoformat())
    assert [secrets_on(rotate(overlap="1")) for _ in range(2)] == [set(), set()]
    assert [Client(http, each).rpc("ping").status_code for each in (secret, new)] == [200, 200]


@pytest.mark.parametrize("retire", [issuing.revoke, issuing.delete])
def test_an_old_form_does_not_bring_a_retired_secret_back(admin, http, retire):
    create = opened(admin, f"{KEYS}add/")
    (secret,) = secrets_on(create(name="alice", expires_at_0="9999-12-31"))
    retire(ApiKey.objects.get())
    assert not secrets_on(create(name="alice", expires_at_0="9999-12-31"))
    assert Client(http, secret).rpc("ping").status_code == 401


def test_going_back_after_revoking_says_what_happened(admin, make_key):
    make_key("alice")
    url = f"{KEYS}{ApiKey.objects.get().pk}"
    tabs = [opened(admin, f"{url}/{verb}/") for verb in ("revoke", "rotate", "change")]
    tabs[0]()
    for page in (*(send() for send in tabs), admin.get(f"{url}/revoke/", follow=True)):
        assert (page.status_code, "revoked already" in page.text) == (200, True)


@pytest.mark.parametrize(
    ("time", "expiry"), [("", "2020-03-01 23:59:59"), ("09:30", "2020-03-01 09:30:00")]
)
def test_an_expiry_needs_no_time_and_a_dead_secret_comes_with_a_warning(admin, time, expiry):
    created = opened(admin, f"{KEYS}add/")(name="old", expires_at_0="2020-03-01", expires_at_1=time)
    key = ApiKey.objects.get()
    assert str(key.expires_at) == f"{expiry}+00:00"
    for page in (created, opened(admin, f"{KEYS}{key.pk}/rotate/")()):
        assert "This key expired on 2020-03-01" in page.text


def test_a_revoked_keys_name_can_be_used_again(admin, make_key):
    make_key("alice", revoked_at=timezone.now())
    old = ApiKey.objects.get()
    assert secrets_on(opened(admin, f"{KEYS}add/")(name="alice"))
    states = {key.name: key.state for key in ApiKey.objects.all()}
    assert states == {"alice": "active", f"alice#{old.pk}": "revoked"}


def test_someone_who_may_only_issue_keys_cannot_issue_an_admin_key():
    user = User.objects.create(username="issuer", is_staff=True)
    user.user_permissions.set(Permission.objects.filter(codename__endswith="_apikey"))
    create = opened(logged_in(user), f"{KEYS}add/")
    refused = create(name="wide", scopes=["admin:read"])
    assert (refused.status_code, "must hold it" in refused.text) == (403, True)
    assert secrets_on(create(name="plain"))
    assert ApiKey.objects.get().name == "plain"


def test_a_key_is_found_by_its_secret_or_its_start(admin, make_key):
    secret, _ = make_key("alice"), make_key("bob")
    for pasted in (secret, f"Bearer {secret}", f"{secret[:9]}…", secret[:9]):
        page = admin.get("/admin/keys/apikey/", {"q": pasted}, follow=True)
        assert [key.name for key in page.context["cl"].result_list] == ["alice"]
        assert secret not in page.text
