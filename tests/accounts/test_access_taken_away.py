"""Each way of taking access away, tried against each way of getting in, on one real server."""

import time
from datetime import timedelta
from functools import partial

import httpx
import pytest
from allauth.socialaccount.models import SocialAccount
from django.contrib.auth.hashers import make_password
from django.contrib.auth.models import User
from django.core.management import call_command
from django.utils import timezone
from oauth2_provider.models import Grant

from tests.harness.console import PASSWORD, logged_in, opened
from tests.harness.oauth import App, allow
from weathermcp.accounts.oauth.request_filters import COUNTER_PREFIX
from weathermcp.keys.authentication import known_credentials
from weathermcp.keys.models import ApiKey
from weathermcp.storage.models import Counter

SCOPES = ["weather", "finance"]  # A narrowing leaves only finance.
NEW_PASSWORD = dict.fromkeys(["password1", "password2"], "a new pass phrase")
OLD_WAYS = {"access token", "refresh token", "code", "open consent page", "session"}
NEW_WAYS = {"new consent", "new consent after disconnecting", "new consent after a reset"}
NONE = set()
CSRF = "c" * 32
ISSUER = "http://127.0.0.1:9"
COMPANY = {"OIDC_ISSUER": ISSUER, "OIDC_CLIENT_ID": "weather", "OIDC_CLIENT_SECRET": "made-up"}

# Each row: how access is taken away, and the ways in that are still open afterwards.
TABLE = {
    "nothing": (lambda it: None, OLD_WAYS | NEW_WAYS),
    "reset by an admin": (lambda it: it.edit(it.password_page, **NEW_PASSWORD), NEW_WAYS),
    "reset by command": (lambda it: call_command("changepassword", it.name), NEW_WAYS),
    "reset by the person": (lambda it: it.change_own_password(), NEW_WAYS),
    "password switched off": (
        lambda it: it.edit(it.password_page, usable_password="false", **{"unset-password": "1"}),
        NEW_WAYS,
    ),
    "deactivation": (lambda it: it.edit(it.user_page, is_active=[]), NONE),
    "narrowing of the allowance": (lambda it: allow(it.admin, it.name, scopes=["finance"]), NONE),
    "narrowing in the console": (lambda it: it.edit(it.key_page, scopes=["finance"]), NONE),
    "narrowing by API": (lambda it: it.patch(scopes=["finance"]), NONE),
    "narrowing by command": (lambda it: it.command("update", "--scope", "finance"), NONE),
    "expiry in the console": (lambda it: it.edit(it.key_page, expires_at_0="2020-01-01"), NONE),
    "expiry by API": (lambda it: it.patch(expires_at="2020-01-01"), NONE),
    "expiry of a company sign-in": (lambda it: it.last_signed_in_at_the_company(31), NONE),
    "pause in the console": (lambda it: it.edit(it.key_page, paused="on"), NONE),
    "pause by command": (lambda it: it.command("pause"), NONE),
}


class Browser:
    """A user's session at the real server, with the interface of Django's test client."""

    def __init__(self, server, name):
        self.http = server.http
        self.session = logged_in(User.objects.get(username=name)).cookies["sessionid"].value

    def get(self, url):
        return self.send("GET", url)

    def post(self, url, form=None, follow=False):
        return self.send("POST", url, {**(form or {}), "csrfmiddlewaretoken": CSRF})

    def send(self, method, url, form=None):
        headers = {"Cookie": f"sessionid={self.session}; csrftoken={CSRF}"}
        reply = self.http.request(method, url, data=form, headers=headers)
        self.session = reply.cookies.get("sessionid", self.session)
        return reply


def is_saved(reply):
    return reply.status_code == 302 and "/login/" not in reply.headers["Location"]


class Person:
    """A connected user, who keeps every session, code and token from before the change."""

    def __init__(self, name, server, admin, api_key, client_id, password_hash):
        self.name, self.server, self.admin, self.api_key = name, server, admin, api_key
        self.user = User.objects.create(username=name, password=password_hash)
        allow(admin, name, scopes=SCOPES)
        self.browser = Browser(server, name)
        self.app = App(server.http, client_id)
        self.app.exchange(self.code_from(self.app.consent(self.browser, SCOPES)))
        self.first_tokens, self.key = self.app.tokens, ApiKey.objects.get(person=self.user)
        assert self.gets_weather()  # This call puts the token in the server's cache.
        self.code = self.code_from(self.app.consent(self.browser, SCOPES))
        self.consent_page = opened(self.browser, self.app.url(scope=" ".join(SCOPES)))

        pages = f"/admin/auth/user/{self.user.pk}"
        self.user_page, self.password_page = f"{pages}/change/", f"{pages}/password/"
        self.key_page = f"/admin/keys/apikey/{self.key.pk}/change/"
        self.admins_old_tabs = [
            partial(opened(admin, self.user_page), first_name="Pat"),
            partial(opened(admin, self.key_page), note="A note"),
            partial(opened(admin, f"{pages}/connections/"), per_minute="100"),
        ]

    def edit(self, page, **edits):
        assert is_saved(opened(self.admin, page)(**edits))

    def patch(self, **terms):
        headers = {"Authorization": f"Bearer {self.api_key}"}
        url = f"/api/v1/keys/{self.key.pk}"
        self.server.http.patch(url, json=terms, headers=headers).raise_for_status()

    def command(self, action, *flags):
        call_command("keys", action, self.key.name, *flags)

    def change_own_password(self):
        page = opened(Browser(self.server, self.name), "/accounts/password/change/")
        assert is_saved(page(oldpassword=PASSWORD, **NEW_PASSWORD))

    def last_signed_in_at_the_company(self, days_ago):
        SocialAccount.objects.create(user=self.user, uid=self.name, extra_data={"iss": ISSUER})
        SocialAccount.objects.update(last_login=timezone.now() - timedelta(days=days_ago))
        known_credentials.invalidate()  # The server has cached the earlier time of sign-in.

    def code_from(self, reply):
        return reply.status_code == 302 and httpx.URL(reply.headers["Location"]).params.get("code")

    def gets_weather(self):
        return '"name":"get_weather"' in self.app.mcp.rpc("tools/list").text

    def is_let_in(self, reply):
        return reply.status_code == 200 and self.gets_weather()

    def consents(self, reply):
        return bool(code := self.code_from(reply)) and self.is_let_in(self.app.exchange(code))

    def consents_anew(self):
        return self.consents(self.app.consent(Browser(self.server, self.name), SCOPES))

    def try_each_way(self):
        self.app.tokens = self.first_tokens
        yield "access token", self.gets_weather()
        yield "refresh token", self.is_let_in(self.app.refresh())
        yield "code", self.is_let_in(self.app.exchange(self.code))
        yield "open consent page", self.consents(self.consent_page(allow="true"))
        yield "session", self.consents(self.app.consent(self.browser, SCOPES))
        yield "new consent", self.consents_anew()
        Browser(self.server, self.name).post(f"/accounts/connections/{self.key.pk}/end/")
        yield "new consent after disconnecting", self.consents_anew()
        self.user.refresh_from_db()
        self.user.set_password("yet another pass phrase")
        self.user.save()
        yield "new consent after a reset", self.consents_anew()


@pytest.mark.drill
def test_what_takes_access_away_holds_against_every_old_way_in(admin, make_key, serve, monkeypatch):
    server = serve("--only", "web", OAUTH_ENABLED=1, PUBLIC_URL="http://localhost", **COMPANY)
    monkeypatch.setattr("getpass.getpass", lambda prompt: NEW_PASSWORD["password1"])
    # A weak hash would be upgraded when it is checked, and that alone ends a session.
    password_hash = make_password(PASSWORD)
    api_key = make_key("robot", scopes=["admin:write"])
    shared = Browser(server.ready(), "admin"), api_key, App(server.http).client_id, password_hash
    people = {row: Person(row.replace(" ", "-"), server, *shared) for row in TABLE}
    # The codes must not expire on a slow machine.
    Grant.objects.update(expires=timezone.now() + timedelta(hours=1))

    for row, (take_away, _) in TABLE.items():
        take_away(people[row])
        # Save the admin's stale forms. If one undid the change, a way in would be open below.
        assert all(is_saved(save()) for save in people[row].admins_old_tabs), row
    time.sleep(2)

    open_ways = {}
    for row, person in people.items():
        # Reset the rate limit, which these people share through their one address.
        Counter.objects.filter(name__startswith=COUNTER_PREFIX).delete()
        open_ways[row] = {way for way, is_open in person.try_each_way() if is_open}
    assert open_ways == {row: expected for row, (_, expected) in TABLE.items()}
