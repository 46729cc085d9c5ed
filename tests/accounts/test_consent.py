"""The consent page, and the answer that the client gets."""

import html
import re

import pytest
from django.test import Client as Browser
from oauth2_provider.models import Grant

from tests.harness.oauth import CALLBACK, VERIFIER, App, allow, sent_back, ticked
from weathermcp.keys.models import ApiKey

pytestmark = pytest.mark.usefixtures("oauth")

EVERYTHING = "weather vector_stores:read vector_stores:write metrics admin:read admin:write"


def test_the_page_says_who_asks_where_the_answer_goes_and_what_it_may_do(http, alice):
    app = App(http, client_name='Claude</bdi></q> by Anthropic <img src="x">')

    page = alice.get(app.url(scope="weather")).text

    assert "calls itself <q><bdi>Claude&lt;/bdi&gt;&lt;/q&gt; by Anthropic &lt;img" in page
    assert "nobody has checked it" in page
    assert "To <strong>assistant.example</strong>." in page
    assert 'value="weather" checked' in page
    assert not ApiKey.objects.exists()


@pytest.mark.once
def test_the_page_warns_of_a_program_on_this_computer(http, app, alice):
    warning = "Any program on your computer"

    assert warning not in alice.get(app.url()).text
    for uri in ("http://127.0.0.1:8/cb", "cursor://anysphere.cursor-mcp/oauth/callback"):
        assert warning in alice.get(App(http, redirect_uri=uri).url()).text


@pytest.mark.once
def test_the_page_works_in_a_popup_but_in_no_frame_or_cache(app, alice, http):
    page, to_the_login = alice.get(app.url()), http.get(app.url())

    assert page["X-Frame-Options"] == "DENY"
    assert "no-store" in page["Cache-Control"]
    assert "Content-Security-Policy" not in page  # Its form-action would stop the last redirect.
    for each in (page, to_the_login, app.consent(alice)):
        assert each.headers["Cross-Origin-Opener-Policy"] == "unsafe-none"


def test_another_site_cannot_press_allow(app, alice):
    forged = Browser(SERVER_NAME="localhost", enforce_csrf_checks=True)
    forged.cookies = alice.cookies

    assert forged.post(app.url(), {"allow": "true", "scopes": "weather"}).status_code == 403
    assert not Grant.objects.exists()


def test_allow_gives_a_code_with_the_state_and_the_issuer(app, alice):
    answer = sent_back(app.consent(alice, state=" 50% & more=é "))

    assert (answer["state"], answer["iss"]) == (" 50% & more=é ", "http://localhost")
    assert app.exchange(answer["code"]).status_code == 200


def test_deny_names_the_issuer_too_and_makes_nothing(app, alice):
    answer = sent_back(alice.post(app.url(), {"deny": "true", "scopes": "weather"}))

    assert (answer["error"], answer["state"]) == ("access_denied", "a state")
    assert answer["iss"] == "http://localhost"
    assert not ApiKey.objects.exists()


@pytest.mark.parametrize(
    ("changes", "error"),
    [
        ({"code_challenge": None, "code_challenge_method": None}, "invalid_request"),
        ({"code_challenge": VERIFIER, "code_challenge_method": "plain"}, "invalid_request"),
        ({"code_challenge_method": None}, "invalid_request"),
        ({"code_challenge": "é" * 200}, "invalid_request"),
        ({"response_type": "code token"}, "unauthorized_client"),
        ({"response_type": "none"}, "unauthorized_client"),
        ({"response_type": "token"}, "unauthorized_client"),
        ({"response_type": None}, "invalid_request"),
        ({"resource": "https://other.example/mcp"}, "invalid_target"),
        ({"resource": "http://localhost"}, "invalid_target"),
        ({"resource": ["https://other.example/mcp", "http://localhost/mcp"]}, "invalid_target"),
    ],
)
def test_a_bad_request_goes_back_to_the_client_with_the_issuer(app, alice, changes, error):
    for reply in (alice.get(app.url(**changes)), app.consent(alice, ["weather"], **changes)):
        answer = sent_back(reply)
        assert reply["Location"].startswith(f"{CALLBACK}?")
        assert (answer["error"], answer["state"]) == (error, "a state")
        assert answer["iss"] == "http://localhost"
    assert not ApiKey.objects.exists()


@pytest.mark.parametrize(
    "changes",
    [
        {"client_id": "unknown"},
        {"client_id": "nul\0"},
        {"client_id": None},
        {"redirect_uri": "https://other.example/callback"},
        {"redirect_uri": f"{CALLBACK}/more"},
        {"redirect_uri": "https://assistant.example:8443/callback"},
        {"redirect_uri": "https://assistant.example:x/callback"},
        {"redirect_uri": "https://[/callback", "response_type": "token"},
    ],
)
def test_nothing_is_sent_to_an_address_that_was_not_registered(app, alice, changes):
    for page in (alice.get(app.url(**changes)), app.consent(alice, ["weather"], **changes)):
        assert page.status_code == 400
        assert "This app cannot be connected" in page.text


@pytest.mark.once
@pytest.mark.parametrize("skip", [{"approval_prompt": "auto"}, {"prompt": "none"}, {"allow": "1"}])
def test_a_client_cannot_have_the_page_skipped(connected, alice, skip):
    assert alice.get(connected.url(scopes="weather", **skip)).status_code == 200


def test_a_person_grants_only_weather_until_an_admin_allows_more(app, alice, admin):
    app.connect(alice, EVERYTHING.split(), scope=EVERYTHING)
    assert app.tokens["scope"] == "weather"

    allow(admin, "alice", scopes=["weather", "vector_stores:read"])
    app.connect(alice, EVERYTHING.split(), scope=EVERYTHING)

    assert app.tokens["scope"] == "weather vector_stores:read"
    assert ApiKey.objects.get().scopes == ["vector_stores:read", "weather"]


def test_not_even_a_superuser_can_grant_an_admin_scope(app, admin):
    refused = allow(admin, "admin", scopes=["weather", "admin:write"])

    assert "admin:write is not one of the available choices" in refused.text
    assert app.connect(admin, EVERYTHING.split(), scope=EVERYTHING).tokens["scope"] == "weather"


def test_the_person_can_grant_less_than_is_asked_for(app, alice, admin):
    allow(admin, "alice", scopes=["weather", "vector_stores:read"])

    assert ticked(alice.get(app.url(scope=EVERYTHING))) == ["weather", "vector_stores:read"]
    assert ticked(alice.get(app.url())) == ["weather"]
    assert "Tick at least one thing" in app.consent(alice, []).text
    assert app.connect(alice, ["weather"], scope=EVERYTHING).tokens["scope"] == "weather"


@pytest.mark.once
@pytest.mark.parametrize(
    ("asked", "granted"),
    [
        ("openid profile weather", "weather"),
        ("openid", "weather preferences watches"),
        ("weather offline_access", "weather offline_access"),
    ],
)
def test_an_unknown_scope_is_passed_over(app, alice, asked, granted):
    assert app.connect(alice, scope=asked).tokens["scope"] == granted


def test_a_person_who_may_allow_nothing_is_told_whom_to_ask(app, alice, admin):
    allow(admin, "alice", scopes=[])

    page = app.consent(alice, ["weather"])

    assert "Ask an admin of this server" in page.text
    assert 'name="allow"' not in page.text
    assert not Grant.objects.exists()


def test_someone_who_signs_out_at_the_page_is_led_back_to_it(app, alice):
    (back,) = re.findall(r'name="next" value="([^"]+)"', alice.get(app.url()).text)

    assert alice.post("/accounts/logout/", {"next": html.unescape(back)})["Location"] == app.url()
