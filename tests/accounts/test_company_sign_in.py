"""Company sign-in, against a mock OpenID Connect provider on loopback."""

import base64
import hashlib
import json
import re
import secrets
import threading
import time
from datetime import timedelta
from urllib.parse import parse_qs, urlsplit

import jwt
import pytest
from allauth.socialaccount.models import SocialAccount, SocialToken
from django.contrib.auth.models import User
from django.contrib.sessions.models import Session
from django.core.exceptions import ImproperlyConfigured
from django.db import connection, connections
from django.utils import timezone
from werkzeug import Response

from tests.harness.console import PASSWORD, listed, opened
from tests.harness.processes import manage
from tests.harness.sign_in import (
    ADMIN_LOGIN,
    CODE,
    COMPANY,
    LOGIN,
    LONG_NEXT,
    SET_UP,
    code_of,
    enter_code,
    new_browser,
    running_company,
    set_up_second_factor,
    sign_in,
    trail_of,
    who,
    with_next,
)
from weathermcp.accounts import tasks
from weathermcp.accounts.sign_in import oidc
from weathermcp.core import environment, logs
from weathermcp.core.limiter import Limiter

ANN, SECRET = "ann@example.org", "the-clients-secret"
DISCOVERY, TOKEN, USERINFO = "/.well-known/openid-configuration", "/oauth2/token", "/userinfo"
once = pytest.mark.once


@pytest.fixture(scope="module")
def provider():
    with running_company() as running:
        yield running


@pytest.fixture
def company(provider, settings):
    settings.OIDC_ISSUER, settings.OIDC_ALLOWED_DOMAINS = provider.url, ["example.org", "k.example"]
    settings.OIDC_CLIENT_ID, settings.OIDC_CLIENT_SECRET = "weather", SECRET
    provider.replies.clear()
    return provider


def as_json(body, status=200):
    return Response(json.dumps(body), status, content_type="application/json")


def refusal(company, subject="1", status=403, **claims):
    """Try to sign in, check that it made no session and no user, and return the page's text."""
    before, browser = User.objects.count(), new_browser()
    page = company.sign_in(browser, subject, **claims)
    assert (page.status_code, who(browser), User.objects.count()) == (status, "", before)
    return page.text


def test_a_verified_address_in_an_allowed_domain_becomes_a_person_with_no_rights(company, admin):
    boasts = {"is_staff": True, "is_superuser": True, "groups": ["Operators"]}
    browser = new_browser()
    page = company.sign_in(browser, email="Ann@EXAMPLE.org", preferred_username="admin", **boasts)
    assert (page["Location"], who(browser)) == ("/accounts/", ANN)
    ann = User.objects.get(email=ANN)
    assert not any([ann.is_staff, ann.is_superuser, ann.groups.all(), ann.has_usable_password()])
    assert trail_of(admin)[0] == (ANN, "console", "create", ANN)
    company.sign_in(again := new_browser(), email="married@example.org")
    assert (who(again), User.objects.count()) == (ANN, 2)


@once
@pytest.mark.parametrize("verified", [False, "false", None, 1, "yes", [True]])
def test_an_address_that_is_not_verified_is_refused(company, verified):
    assert "address is verified" in refusal(company, email_verified=verified)


@once
def test_true_may_be_spelt_as_text(company):
    company.sign_in(browser := new_browser(), email_verified="true")
    assert who(browser) == ANN


@once
@pytest.mark.parametrize(
    "address",
    [
        *("ann@other.example", "ann@badexample.org", "ann@sub.example.org", "ann@example.org.net"),
        *("ann@other.example@example.org", "ann@example.org@other.example", "ann@example.org\n"),
        *("example.org", "@example.org", "ann@\N{KELVIN SIGN}.example", "<b>@example.org"),
        *(f"{'a' * 150}@example.org", None, [ANN]),
    ],
    ids=range(14),
)
def test_only_an_exact_domain_is_let_in(company, address):
    assert "<b>" not in refusal(company, email=address)


@once
def test_the_checks_run_at_every_sign_in(company, settings):
    company.sign_in(new_browser())
    assert "is verified" in refusal(company, email_verified=False)
    assert "not in a domain" in refusal(company, email="ann@other.example")
    User.objects.update(is_active=False)
    assert "deactivated" in refusal(company)
    User.objects.update(is_active=True)
    settings.OIDC_ALLOWED_DOMAINS = []
    assert "not in a domain" in refusal(company)


@once
@pytest.mark.parametrize("local", [("boss", "ANN@example.org"), ("Ann@example.org", "")])
def test_a_local_account_is_never_taken_over(company, local):
    User.objects.create_superuser(*local, PASSWORD)
    assert "Another account here already has" in refusal(company)
    sign_in(browser := new_browser(), local[0])
    assert (who(browser), SocialAccount.objects.count()) == (local[0], 0)


@once
def test_a_person_is_their_issuer_and_subject_together(company, settings):
    company.sign_in(new_browser())
    assert "Another account" in refusal(company, "2")
    settings.OIDC_ISSUER = company.url.replace("localhost", "127.0.0.1")
    assert "Another account" in refusal(company)
    company.sign_in(stranger := new_browser(), email="o'bob@example.org")
    assert who(stranger) == "o_bob@example.org"


@once
def test_the_query_cannot_connect_an_account_or_ask_for_more(company, admin):
    company.visit(new_browser())
    asked = admin.post(f"{COMPANY}?process=connect&scope=more&auth_params=extra%3D1")["Location"]
    assert ("more" in asked, "extra" in asked) == (False, False)
    admin.get(company.http.post(asked, data={"sub": "1"}).headers["Location"])
    assert (who(admin), SocialAccount.objects.get().user.username) == (ANN, ANN)


@once
def test_it_uses_pkce_and_the_public_url(company, settings):
    settings.PUBLIC_URL, exchanges = "http://localhost:8123", company.watch(TOKEN)
    company.sign_in(new_browser())
    asked, [(sent, _)] = parse_qs(urlsplit(company.asked).query), exchanges
    digest = hashlib.sha256(sent["code_verifier"][0].encode()).digest()
    assert asked["code_challenge"] == [base64.urlsafe_b64encode(digest).decode().rstrip("=")]
    callback = ["http://localhost:8123/accounts/oidc/company/login/callback/"]
    assert asked["redirect_uri"] == sent["redirect_uri"] == callback


@once
def test_the_way_back_works_once_and_only_in_the_browser_that_set_out(company):
    back = company.visit(browser := new_browser())
    assert (other := new_browser()).get(back).status_code == 400
    assert (browser.get(back).status_code, who(browser), who(other)) == (302, ANN, "")
    assert "out of date" in browser.get(back).text


@once
def test_a_refusal_keeps_the_way_on(company):
    page = refusal(
        company, page=with_next(LOGIN, "/accounts/?a=b"), answer={"action": "deny"}, status=400
    )
    assert 'href="/accounts/login/' in page
    page = refusal(company, page=with_next(LOGIN, "/accounts/?a=b"), email_verified=False)
    assert 'href="/accounts/login/?next=/accounts/%3Fa%3Db"' in page


@once
@pytest.mark.parametrize(("error", "status"), [("access_denied", 403), ("<b>", 502)])
def test_an_error_from_the_provider_gets_our_own_words(company, error, status):
    browser = new_browser()
    page = browser.get(f"{company.visit(browser)}&error={error}")
    assert (page.status_code, error in page.text, who(browser)) == (status, False, "")


def test_the_second_factor_guards_it_and_no_token_is_stored(company):
    exchanges = company.watch(TOKEN)
    company.sign_in(first := new_browser())
    secret, _ = set_up_second_factor(first)
    browser = new_browser()
    assert company.sign_in(browser, page=with_next(LOGIN, LONG_NEXT))["Location"] == CODE
    assert who(browser) == ""
    sessions = [each.get_decoded() for each in Session.objects.all()]
    stored = str([sessions, list(SocialAccount.objects.values()), SocialToken.objects.all()])
    tokens = [reply[f"{kind}_token"] for _, reply in exchanges for kind in ("access", "id")]
    assert (len(tokens), [each for each in (*tokens, SECRET) if each in stored]) == (4, [])
    assert enter_code(browser, code_of(secret, 1)).redirect_chain == [(LONG_NEXT, 302)]
    assert who(browser) == ANN


@once
def test_a_company_person_cannot_set_a_password_and_confirms_through_the_company(company, clock):
    company.sign_in(browser := new_browser())
    page = browser.post(
        "/accounts/password/change/", {"password1": PASSWORD, "password2": PASSWORD}
    )
    assert (page.status_code, User.objects.get().has_usable_password()) == (403, False)
    clock((timezone.now() + timedelta(minutes=11)).isoformat())
    assert company.sign_in(browser, page=browser.get(SET_UP)["Location"])["Location"] == SET_UP
    assert len(set_up_second_factor(browser)[1]) == 10


@once
def test_an_admin_can_make_a_company_person_staff_or_delete_them(company, admin, settings):
    company.sign_in(new_browser())
    page = f"/admin/auth/user/{User.objects.get(username=ANN).pk}"
    opened(admin, f"{page}/change/")(role="operator")
    browser = new_browser()
    assert company.sign_in(browser, page=ADMIN_LOGIN)["Location"] == "/admin/"
    assert browser.get("/admin/").status_code == 200
    set_up_second_factor(browser)
    settings.OIDC_ISSUER = ""
    opened(admin, f"{page}/delete/")()
    assert (who(browser), SocialAccount.objects.count()) == ("", 0)


@once
@pytest.mark.parametrize(
    "reply",
    [
        Response("<html>", 500),
        Response("<html>"),
        as_json([]),
        as_json({}),
        as_json({"token_endpoint": "x", "authorization_endpoint": "javascript:alert(1)"}),
    ],
    ids=range(5),
)
def test_a_discovery_document_that_is_nonsense_gives_a_clear_page(company, reply):
    company.replies[DISCOVERY] = reply
    page = new_browser().post(COMPANY)
    assert (page.status_code, "an answer that it cannot use" in page.text) == (502, True)


@once
@pytest.mark.parametrize(
    ("path", "reply"),
    [
        (TOKEN, as_json({"error": "invalid_client", "echo": "a-token-of-theirs"}, 401)),
        (TOKEN, as_json({"access_token": "a-token-of-theirs", "expires_in": 1e30})),
        (TOKEN, as_json(["access_token"])),
        (USERINFO, as_json({"sub": "someone else", "email": ANN, "email_verified": True})),
        (USERINFO, as_json("text")),
    ],
    ids=range(5),
)
def test_a_later_reply_that_is_nonsense_lets_nobody_in_and_is_not_logged(
    company, capfd, path, reply
):
    company.replies[path] = reply
    assert "cannot use" in refusal(company, status=502)
    logs.flush()
    logged = capfd.readouterr().err
    assert ("company sign-in failed" in logged, "a-token-of-theirs" in logged) == (True, False)


@once
@pytest.mark.parametrize(
    "change",
    [{"aud": "another client"}, {"iss": "http://localhost"}, {"exp": 1}, {"sub": ""}, None, {}],
)
def test_an_id_token_for_this_client_is_needed_and_user_info_is_not(company, change):

    claims = {"iss": company.url, "aud": "weather", "sub": "1", "exp": time.time() + 60}
    claims |= {"email": ANN, "email_verified": True}
    reply = {"access_token": "x"}
    if change is not None:
        reply["id_token"] = jwt.encode(claims | change, "k" * 32)
    document = company.http.get(company.url + DISCOVERY).json()
    del document["userinfo_endpoint"]
    company.replies |= {DISCOVERY: as_json(document), TOKEN: as_json(reply)}
    page = company.sign_in(browser := new_browser())
    assert (page.status_code, who(browser)) == ((302, ANN) if change == {} else (502, ""))


@once
def test_with_the_provider_down_passwords_still_work(company, settings):
    settings.OIDC_ISSUER = "http://127.0.0.1:9"
    page = (browser := new_browser()).post(COMPANY)
    assert (page.status_code, "did not answer" in page.text) == (504, True)
    User.objects.create_user("pat", password=PASSWORD)
    assert sign_in(browser, "pat")["Location"] == "/accounts/"


def test_a_provider_that_trickles_is_given_up_on_and_holds_no_connection(company, monkeypatch):
    browser, done, held, ours = new_browser(), threading.Event(), [], connections["default"]
    back = company.visit(browser)

    def trickle():
        while not done.wait(0.1):
            held.append(ours.connection is not None)
            yield " "

    company.replies[TOKEN] = Response(trickle())
    monkeypatch.setattr(oidc, "WAIT_SECONDS", 1)
    started = time.monotonic()
    try:
        assert browser.get(back).status_code == 504
    finally:
        done.set()
    assert time.monotonic() - started < 5
    assert held[0] == (connection.vendor == "sqlite")  # SQLite has no pool to give one back to.


@once
def test_only_so_many_wait_for_the_provider_at_once(company, monkeypatch):
    monkeypatch.setattr(oidc, "_calls", calls := Limiter(1))
    assert calls.acquire()
    assert new_browser().post(COMPANY).status_code == 504
    calls.release()
    assert new_browser().post(COMPANY).status_code == 302
    assert calls.acquire(timeout=5)


@once
@pytest.mark.parametrize("end", ["", "/", DISCOVERY, f"{DISCOVERY}/"])
def test_an_issuer_is_read_however_it_ends(monkeypatch, end):
    monkeypatch.setenv("OIDC_ISSUER", f"https://login.example.org/realms/a{end}")
    assert environment.issuer("OIDC_ISSUER") == "https://login.example.org/realms/a"


@once
def test_domains_are_read_as_people_type_them(monkeypatch):
    monkeypatch.setenv("DOMAINS", "@Example.ORG, b.example  c.example,")
    assert environment.domains("DOMAINS") == ["example.org", "b.example", "c.example"]


@once
@pytest.mark.parametrize(
    ("read", "value"),
    [
        (environment.issuer, "login.example.org"),
        (environment.issuer, "http://login.example.org"),
        (environment.issuer, "https://login.example.org/?tenant=a"),
        (environment.domains, "*"),
        (environment.domains, "*.example.org"),
        (environment.domains, ANN),
    ],
)
def test_a_setting_that_cannot_be_meant_is_refused(monkeypatch, read, value):
    monkeypatch.setenv("SETTING", value)
    with pytest.raises(ImproperlyConfigured, match="SETTING must"):
        read("SETTING")


@pytest.mark.drill
@once
def test_half_of_the_settings_stop_the_start_and_the_secret_is_kept_from_logs():
    done = manage("check", OIDC_CLIENT_SECRET=SECRET)
    assert done.stderr == "weathermcp: Company sign-in also needs OIDC_ISSUER and OIDC_CLIENT_ID.\n"
    script = f"import structlog; structlog.get_logger().warning('it is {SECRET}')"
    others = {"OIDC_ISSUER": "http://127.0.0.1:9", "OIDC_CLIENT_ID": "weather"}
    done = manage("shell", "-c", script, OIDC_CLIENT_SECRET=SECRET, **others)
    assert "it is [redacted]" in done.stderr


def test_a_strangers_session_is_small_and_brief_and_a_persons_lasts_two_weeks(company):
    new_browser().post(COMPANY, {"next": "/?" + secrets.token_urlsafe(100_000)})

    strangers = Session.objects.get()
    assert len(strangers.session_data) < 1000
    assert strangers.expire_date <= timezone.now() + timedelta(minutes=15)
    company.sign_in(new_browser())
    persons = Session.objects.exclude(pk=strangers.pk).get()
    assert persons.expire_date > timezone.now() + timedelta(days=13)


@once
def test_an_address_may_begin_sixty_sign_ins_a_minute(company, clock):
    clock(timezone.now().isoformat())

    statuses = [new_browser().post(COMPANY).status_code for _ in range(61)]

    assert (statuses, Session.objects.count()) == ([302] * 60 + [429], 60)
    assert new_browser(REMOTE_ADDR="192.0.2.7").post(COMPANY).status_code == 302


def days_pass(clock, days):
    clock((timezone.now() + timedelta(days=days)).isoformat())


def test_connections_stop_thirty_days_after_the_last_sign_in_until_the_next(company, app, clock):
    company.sign_in(browser := new_browser())
    days_pass(clock, 13)
    app.connect(browser)  # A consent from an open session is no sign-in.
    days_pass(clock, 16.9)
    assert app.refresh().status_code == app.ping() == 200

    days_pass(clock, 0.2)
    refused = app.mcp.rpc("ping")
    assert (refused.status_code, "company account" in refused.text) == (401, True)
    assert "resource_metadata" in refused.headers["WWW-Authenticate"]
    assert app.refresh().json()["error"] == "invalid_grant"

    tasks.prune_oauth()
    company.sign_in(new_browser())
    assert app.ping() == app.refresh().status_code == 200


@once
def test_the_pages_say_whose_connections_have_stopped(company, app, admin):
    company.sign_in(browser := new_browser())
    app.connect(browser)
    ann = User.objects.get(username=ANN)
    pages = {
        "/admin/keys/apikey/": (admin, "Sign-in due</span>"),
        f"/admin/auth/user/{ann.pk}/connections/": (admin, "connections have stopped"),
        "/accounts/": (browser, "connections have stopped"),
    }

    def are_said():
        return [words in reader.get(url).text for url, (reader, words) in pages.items()]

    assert are_said() == [False] * 3
    ann.socialaccount_set.update(last_login=timezone.now() - timedelta(days=31))
    assert are_said() == [True] * 3
    assert listed(admin, "/admin/keys/apikey/?state=active") == 0


def test_a_password_does_not_stand_in_for_the_company_while_it_is_in_use(
    company, app, clock, settings
):
    company.sign_in(new_browser())
    ann = User.objects.get()
    ann.set_password(PASSWORD)
    ann.save()
    days_pass(clock, 31)
    sign_in(browser := new_browser(), ANN)

    again = app.consent(browser, ["weather"])["Location"]
    assert browser.get(again)["Cross-Origin-Opener-Policy"] == "unsafe-none"
    assert company.sign_in(browser, page=again)["Location"] == app.url()
    assert app.connect(browser).ping() == 200

    days_pass(clock, 31)
    settings.OIDC_ISSUER = ""
    sign_in(browser, ANN)
    assert app.connect(browser).ping() == 200


@once
def test_using_a_session_does_not_make_it_last_longer(company, clock):
    company.sign_in(browser := new_browser())
    days_pass(clock, 13)
    browser.post(COMPANY)  # It writes to the session.
    assert browser.get("/accounts/").status_code == 200

    days_pass(clock, 2)

    assert browser.get("/accounts/").status_code == 302


def test_a_deleted_person_stays_out_until_an_admin_lets_them_back(company, admin, operator):
    company.sign_in(new_browser())
    opened(admin, f"/admin/auth/user/{User.objects.get(username=ANN).pk}/delete/")()

    assert "account here was deleted" in refusal(company, email="married@example.org")

    locks = admin.get("/admin/axes/accessattempt/").text
    unlock = re.search(r'action="([^"]+/unlock/)"', locks)[1]
    assert (ANN in locks, operator.post(unlock).status_code) == (True, 403)
    admin.post(unlock)
    assert trail_of(admin)[0] == ("admin", "console", "unlock", ANN)
    company.sign_in(browser := new_browser())
    assert who(browser) == ANN
