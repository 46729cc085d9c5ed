"""TOTP and recovery codes."""

import io
import re
from datetime import timedelta

import httpx
import pytest
from allauth.mfa.models import Authenticator
from allauth.mfa.totp.internal import flows
from django.contrib.auth.models import User
from django.contrib.sessions.models import Session
from django.core.management import CommandError, call_command
from django.utils import timezone

from tests.harness.console import PASSWORD, logged_in, opened
from tests.harness.sign_in import (
    ADMIN_LOGIN,
    CODE,
    LOGIN,
    LONG_NEXT,
    SET_UP,
    code_of,
    enter_code,
    new_browser,
    recovery_codes_on,
    set_up_second_factor,
    sign_in,
    trail_of,
    who,
)
from weathermcp.storage import threads

RECOVERY, TURN_OFF = "/accounts/2fa/recovery-codes/", "/accounts/2fa/totp/deactivate/"
once = pytest.mark.once


@pytest.fixture(autouse=True)
def olive(request, quick_passwords, clean_slate, clock):
    """A signed-in browser. Without a real server, the clock is set to the start of a TOTP step."""
    if "serve" not in request.fixturenames:
        clock(timezone.now().replace(second=0).isoformat())
    User.objects.create_user("olive", password=PASSWORD, is_staff=True)
    sign_in(browser := new_browser(), "olive")
    return browser


@pytest.fixture
def wait(clock):
    return lambda **time: clock((timezone.now() + timedelta(**time)).isoformat())


def at_the_code(**options):
    browser = new_browser()
    assert sign_in(browser, "olive", **options)["Location"] == CODE
    return browser


def gets_in_with(code):
    enter_code(browser := at_the_code(), code)
    return who(browser) == "olive"


@once
@pytest.mark.parametrize(("form", "home"), [(LOGIN, "/accounts/"), (ADMIN_LOGIN, "/admin/")])
def test_a_password_alone_no_longer_signs_in_at_either_form(olive, form, home):
    secret, recovery = set_up_second_factor(olive)
    browser = at_the_code(at=form)
    assert who(browser) == ""
    assert {browser.get(url).status_code for url in ("/admin/", "/accounts/", RECOVERY)} == {302}
    assert (browser.post(CODE, {"credential": "{}"})["Location"], who(browser)) == (CODE, "")
    assert enter_code(browser, code_of(secret, 1)).redirect_chain == [(home, 302)]
    assert who(browser) == "olive"
    onward = enter_code(at_the_code(at=form, next_url=LONG_NEXT), recovery[0])
    assert onward.redirect_chain == [(LONG_NEXT, 302)]


@once
def test_being_signed_in_as_someone_else_does_not_skip_the_code(olive):
    secret, _ = set_up_second_factor(olive)
    browser = logged_in(User.objects.create(username="pat"))
    assert (sign_in(browser, "olive", at=ADMIN_LOGIN)["Location"], who(browser)) == (CODE, "")
    enter_code(browser, code_of(secret, 1))
    assert who(browser) == "olive"


@once
def test_a_sign_in_that_was_left_at_its_code_does_not_steer_the_next_one(olive):
    secret, _ = set_up_second_factor(olive)
    browser = at_the_code(next_url="/accounts/?old")
    sign_in(browser, "olive", next_url="/accounts/?new")
    assert enter_code(browser, code_of(secret, 1)).redirect_chain == [("/accounts/?new", 302)]


@once
def test_a_sign_in_that_waits_for_its_code_ends_with_a_cancel_or_a_new_password(olive):
    secret, _ = set_up_second_factor(olive)
    cancelled, outdated = at_the_code(), at_the_code()
    cancelled.post("/accounts/logout/")
    assert cancelled.post(CODE, {"code": code_of(secret, 1)})["Location"] == LOGIN
    User.objects.update(password="changed")
    assert outdated.post(CODE, {"code": code_of(secret, 1)})["Location"] == LOGIN


@once
def test_a_clock_may_be_one_step_out(olive, wait):
    secret, _ = set_up_second_factor(olive)
    wait(minutes=5)
    works = [gets_in_with(code_of(secret, steps)) for steps in (-2, -1, 0, 1, 2)]
    assert works == [False, True, True, True, False]


def test_no_code_works_twice(olive, wait):
    secret, recovery = set_up_second_factor(olive)
    assert not gets_in_with(code_of(secret))  # It was typed to set the app up.
    early = code_of(secret, 1)
    assert [gets_in_with(code) for code in (early, f"{early[:3]} {early[3:]}")] == [True, False]
    wait(seconds=75)
    assert not gets_in_with(early)
    assert [gets_in_with(recovery[n]) for n in (3, 3, 4)] == [True, False, True]
    assert len(recovery) == 10
    assert "8 recovery codes left" in olive.get("/accounts/2fa/").text


def test_of_several_browsers_that_send_one_code_together_one_gets_in(olive):
    secret, recovery = set_up_second_factor(olive)
    for code in (code_of(secret, 1), recovery[0]):
        browsers = [at_the_code(), at_the_code()]
        threads.run_all(lambda each, code=code: each.post(CODE, {"code": code}), browsers)
        assert sorted(map(who, browsers)) == ["", "olive"]


def test_guesses_are_limited_whatever_the_address_and_a_right_password_resets_nothing(olive, wait):
    secret, recovery = set_up_second_factor(olive)
    for _ in range(4):
        for number in range(5):
            sign_in(browser := new_browser(REMOTE_ADDR=f"192.0.2.{number}"), "olive")
            assert "That code is wrong" in browser.post(CODE, {"code": "0"}).text
        assert "Too many wrong codes" in enter_code(at_the_code(), recovery[0]).text
        wait(minutes=16)
    assert not gets_in_with(code_of(secret))
    wait(days=1)
    assert gets_in_with(code_of(secret))


@once
def test_a_wrong_code_sets_nothing_up(olive):
    secret = re.search(r"secret=(\w+)", olive.get(SET_UP).text)[1]
    page = olive.post(SET_UP, {"code": code_of(secret, 5)})
    assert ("That code is wrong" in page.text, secret in page.text) == (True, True)
    assert "no-store" in page["Cache-Control"]
    assert sign_in(new_browser(), "olive")["Location"] == "/accounts/"


@once
def test_setting_it_up_ends_her_other_sessions_and_needs_no_mail(olive, admin, mailoutbox):
    User.objects.update(email="never-verified@example.org")
    sign_in(other := new_browser(), "olive")
    (copy := new_browser()).cookies["sessionid"] = olive.cookies["sessionid"].value
    set_up_second_factor(olive)
    assert [who(each) for each in (olive, other, copy, admin)] == ["olive", "", "", "admin"]
    assert trail_of(admin)[0] == ("olive", "console", "set up second factor", "olive")
    assert mailoutbox == []


@once
def test_an_older_session_must_confirm_before_it_sees_or_changes_anything(olive, admin, wait):
    secret, recovery = set_up_second_factor(olive)
    wait(minutes=11)
    for url in (RECOVERY, f"{RECOVERY}download/", f"{RECOVERY}generate/", TURN_OFF):
        assert olive.get(url)["Location"].startswith("/accounts/reauthenticate/?next=")
    confirm = opened(olive, olive.get(RECOVERY)["Location"])
    assert "That password is wrong" in confirm(password="wrong").text
    assert recovery_codes_on(confirm(password=PASSWORD)) == recovery
    assert set(recovery) <= set(olive.get(f"{RECOVERY}download/").text.split())

    wait(minutes=11)
    olive.post(TURN_OFF)
    at_the_code()
    opened(olive, f"/accounts/2fa/reauthenticate/?next={TURN_OFF}")(code=code_of(secret))
    assert sign_in(new_browser(), "olive")["Location"] == "/accounts/"
    assert not Authenticator.objects.exists()
    assert trail_of(admin)[0] == ("olive", "console", "remove second factor", "olive")


@once
def test_new_recovery_codes_replace_the_old(olive, admin):
    _, old = set_up_second_factor(olive)
    new = recovery_codes_on(opened(olive, f"{RECOVERY}generate/")())
    assert (gets_in_with(old[0]), gets_in_with(new[0])) == (False, True)
    assert trail_of(admin)[0] == ("olive", "console", "renew recovery codes", "olive")


@once
def test_the_secrets_are_stored_encrypted_and_a_new_secret_key_fails_closed(olive, settings):
    secret, recovery = set_up_second_factor(olive)
    stored = {name: text for row in Authenticator.objects.all() for name, text in row.data.items()}
    assert all(stored[name].startswith("gAAAAA") for name in ("secret", "seed"))  # Fernet's mark.
    assert secret not in str([stored, *(each.get_decoded() for each in Session.objects.all())])
    settings.SECRET_KEY = "another"
    for code in (code_of(secret, 1), recovery[0]):
        page = enter_code(browser := at_the_code(), code)
        assert (page.status_code, who(browser)) == (403, "")
        assert "SECRET_KEY has changed" in page.text
        assert "weathermcp second-factor remove NAME" in page.text
    call_command("second-factor", "remove", "olive")
    assert sign_in(new_browser(), "olive")["Location"] == "/accounts/"


def test_the_command_lets_a_locked_out_owner_back_in(olive, admin):
    set_up_second_factor(olive)
    assert not any(gets_in_with("0") for _ in range(5))
    call_command("second-factor", "remove", "olive", stdout=(said := io.StringIO()))
    assert "Removed the second factor of olive" in said.getvalue()
    assert trail_of(admin)[0][1:] == ("cli", "remove second factor", "olive")
    assert who(olive) == ""
    assert sign_in(olive, "olive", at=ADMIN_LOGIN)["Location"] == "/admin/"
    assert len(set_up_second_factor(olive)[1]) == 10


@once
def test_an_admin_removes_a_lost_one_but_not_their_own_and_an_operator_cannot(
    olive, admin, operator
):
    set_up_second_factor(olive)
    hers, own = (
        f"/admin/auth/user/{User.objects.get(username=name).pk}/second-factor/"
        for name in ("olive", "admin")
    )
    assert operator.post(hers).status_code == 403
    assert admin.post(own)["Location"] == "/accounts/2fa/"
    assert "Removed the second factor of olive" in opened(admin, hers)().text
    assert trail_of(admin)[0] == ("admin", "console", "remove second factor", "olive")
    assert (who(olive), sign_in(olive, "olive")["Location"]) == ("", "/accounts/")
    assert "Remove the second factor" not in admin.get(hers).text


@once
@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("olive", "olive has no second factor"),
        ("Olive", "No user is named Olive. Did you mean olive"),
    ],
)
def test_the_command_says_why_it_did_nothing(name, words):
    with pytest.raises(CommandError, match=words):
        call_command("second-factor", "remove", name)


@once
@pytest.mark.drill
def test_used_codes_and_wrong_guesses_count_in_another_process(olive, serve):
    server = serve("--only", "web").ready()
    secret, recovery = set_up_second_factor(olive)
    used = code_of(secret, 1)
    assert gets_in_with(used)
    assert not any(gets_in_with("0") for _ in range(4))
    cookies = {"sessionid": at_the_code().cookies["sessionid"].value}
    with httpx.Client(base_url=server.url, cookies=cookies) as other:
        other.get(CODE)
        form = {"csrfmiddlewaretoken": other.cookies["csrftoken"]}
        assert "That code is wrong" in other.post(CODE, data=form | {"code": used}).text
        assert "Too many wrong codes" in other.post(CODE, data=form | {"code": recovery[0]}).text


def test_going_back_after_the_set_up_does_not_offer_to_undo_it(olive):
    set_up_second_factor(olive)

    assert olive.get(SET_UP)["Location"] == "/accounts/2fa/"


def test_a_set_up_that_another_request_has_just_finished_leads_to_the_codes(olive, monkeypatch):
    secret = re.search(r"secret=(\w+)", olive.get(SET_UP).text)[1]
    activate = flows.activate_totp

    def too_late(request, form):
        activate(request, form)
        return activate(request, form)

    monkeypatch.setattr(flows, "activate_totp", too_late)
    page = olive.post(SET_UP, {"code": code_of(secret)}, follow=True)

    assert len(recovery_codes_on(page)) == 10
