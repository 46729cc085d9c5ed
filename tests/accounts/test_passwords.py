"""What a new password ends, and what it lifts."""

import pytest
from django.contrib.auth.hashers import make_password
from django.contrib.auth.models import User
from django.core.management import CommandError, call_command

from tests.harness.console import PASSWORD, logged_in, opened
from tests.harness.oauth import App, sent_back
from tests.harness.sign_in import (
    code_of,
    enter_code,
    new_browser,
    set_up_second_factor,
    sign_in,
    trail_of,
    who,
)
from weathermcp.accounts.oauth import clients
from weathermcp.accounts.sign_in.adapters import AccountAdapter
from weathermcp.console.admin.users import HashedPasswordForm
from weathermcp.keys.models import ApiKey

NEW, LOCKS = "a new pass phrase", "/admin/axes/accessattempt/"
OWN_PAGE, IN_THE_CONSOLE = "/accounts/password/change/", "/admin/password_change/"
TWICE = {"password1": NEW, "password2": NEW}


@pytest.fixture
def pat(oauth):
    return User.objects.create_user("pat", password=PASSWORD, is_staff=True)


@pytest.fixture
def change(pat, admin, monkeypatch):
    monkeypatch.setattr("getpass.getpass", lambda prompt: NEW)
    page = f"/admin/auth/user/{pat.pk}/password/"
    return {
        "admin": lambda: opened(admin, page)(**TWICE),
        "own page": lambda: opened(logged_in(pat), OWN_PAGE)(oldpassword=PASSWORD, **TWICE),
        "console": lambda: opened(logged_in(pat), IN_THE_CONSOLE)(
            old_password=PASSWORD, new_password1=NEW, new_password2=NEW
        ),
        "command": lambda: call_command("changepassword", "pat"),
        "off": lambda: opened(admin, page)(usable_password="false", **{"unset-password": "1"}),
    }


def deactivate(username):
    user = User.objects.get(username=username)
    user.is_active = False
    user.save()


def lock_with_wrong_codes(user):
    secret, _ = set_up_second_factor(signed_in(user.username))
    waiting = signed_in(user.username)
    for _ in range(5):
        enter_code(waiting, "000000")
    assert "Too many wrong codes" in enter_code(waiting, code_of(secret, 1)).text
    return secret


def signed_in(name, password=PASSWORD):
    sign_in(browser := new_browser(), name, password)
    return browser


@pytest.mark.parametrize("route", ["admin", "own page", "console", "command", "off"])
def test_a_new_password_ends_that_persons_connections_and_codes(
    pat, change, http, connected, route
):
    app = App(http).connect(browser := logged_in(pat))
    code = sent_back(app.consent(browser))["code"]
    assert app.ping() == 200

    change[route]()

    assert (app.ping(), app.refresh().status_code) == (401, 400)
    assert app.exchange(code).status_code == 400
    assert (ApiKey.objects.get(person=pat).state, connected.ping()) == ("revoked", 200)


@pytest.mark.once
def test_the_forms_and_the_command_say_so_first(pat, admin, monkeypatch, capsys):
    before_the_prompt = []

    def type_it(prompt):
        before_the_prompt.append(capsys.readouterr().out)
        return NEW

    pages = list(map(admin.get, [f"/admin/auth/user/{pat.pk}/password/", OWN_PAGE, IN_THE_CONSOLE]))
    monkeypatch.setattr("getpass.getpass", type_it)
    call_command("changepassword", "pat")

    for text in (*(page.text for page in pages), before_the_prompt[0]):
        assert "ends all" in text
        assert "connections" in text


def test_a_stronger_hash_at_sign_in_or_a_new_name_ends_nothing(pat, http, admin):
    pat.password = weak = make_password(PASSWORD, salt="short")
    User.objects.filter(pk=pat.pk).update(password=weak)
    app = App(http).connect(logged_in(pat))

    assert who(signed_in("pat")) == "pat"
    opened(admin, f"/admin/auth/user/{pat.pk}/change/")(first_name="Pat")

    assert User.objects.get(pk=pat.pk).password != weak
    assert app.ping() == app.refresh().status_code == 200


@pytest.mark.parametrize("route", ["admin", "command"])
def test_a_reset_lifts_the_locks_of_that_person_alone(pat, change, route):
    secret = lock_with_wrong_codes(pat)
    for name in ("pat", "someone else") * 5:
        sign_in(new_browser(), name, "wrong")
    assert sign_in(new_browser(), "pat").status_code == 429

    change[route]()

    enter_code(browser := signed_in("pat", NEW), code_of(secret, 1))
    assert who(browser) == "pat"
    assert sign_in(new_browser(), "someone else").status_code == 429


def test_failed_logins_shows_a_lock_after_wrong_codes_and_lifts_it(pat, admin, operator):
    secret = lock_with_wrong_codes(pat)
    unlock = f"{LOCKS}codes/{pat.pk}/unlock/"
    assert operator.post(unlock).status_code == 403
    page = admin.get(LOCKS).text
    assert (unlock in page, "Locked for 1" in page, "No failed" in page) == (True, True, False)

    assert unlock not in admin.post(unlock, follow=True).text

    assert trail_of(admin)[0] == ("admin", "console", "unlock", "pat")
    enter_code(browser := signed_in("pat"), code_of(secret, 1))
    assert who(browser) == "pat"


def test_a_prompt_that_was_left_open_does_not_undo_a_deactivation(pat, monkeypatch):
    monkeypatch.setattr("getpass.getpass", lambda prompt: deactivate("pat") or NEW)

    call_command("changepassword", "pat")

    pat.refresh_from_db()
    assert (pat.is_active, pat.check_password(NEW)) == (False, True)


def test_a_password_form_from_before_the_last_change_does_not_undo_it(pat, admin, change):
    old_tab = opened(admin, f"/admin/auth/user/{pat.pk}/password/")
    change["off"]()

    assert "changed after you opened this page" in old_tab(**TWICE).text

    assert who(signed_in("pat", NEW)) == ""
    change["admin"]()
    assert who(signed_in("pat", NEW)) == "pat"


@pytest.mark.parametrize("route", ["own page", "console"])
@pytest.mark.parametrize("meanwhile", ["deactivation", "reset"])
def test_a_change_that_is_under_way_does_not_undo_an_admins(
    pat, change, monkeypatch, meanwhile, route
):
    set_password = AccountAdapter.set_password

    def overtaken(*arguments):
        deactivate("pat") if meanwhile == "deactivation" else change["off"]()
        set_password(*arguments)

    monkeypatch.setattr(AccountAdapter, "set_password", overtaken)

    assert change[route]().status_code == 403

    assert who(signed_in("pat", NEW)) == ""


def test_a_reset_that_is_under_way_does_not_undo_a_deactivation(pat, change, monkeypatch):
    set_password = HashedPasswordForm.set_password_and_save

    def overtaken(*arguments, **options):
        deactivate("pat")
        return set_password(*arguments, **options)

    monkeypatch.setattr(HashedPasswordForm, "set_password_and_save", overtaken)

    change["admin"]()

    pat.refresh_from_db()
    assert (pat.is_active, pat.check_password(NEW)) == (False, True)


def test_a_consent_that_is_under_way_does_not_outlast_a_reset(pat, change, app, monkeypatch):
    browser = logged_in(pat)
    monkeypatch.setattr(clients, "destination_of", lambda uri: change["admin"]() and "somewhere")

    reply = app.consent(browser, ["weather"])

    assert "code=" not in reply.get("Location", "")
    assert not ApiKey.objects.exists()


@pytest.mark.parametrize("route", ["admin", "command", "off"])
def test_a_sign_in_that_waits_for_its_code_does_not_outlast_a_reset(pat, change, route):
    secret, _ = set_up_second_factor(signed_in("pat"))
    waiting = signed_in("pat")

    change[route]()
    waiting.post("/accounts/2fa/authenticate/", {"code": code_of(secret, 1)})

    assert who(waiting) == ""


def test_a_sign_in_that_waits_for_its_code_does_not_outlast_a_deactivation(pat):
    secret, _ = set_up_second_factor(signed_in("pat"))
    waiting = signed_in("pat")

    deactivate("pat")
    waiting.post("/accounts/2fa/authenticate/", {"code": code_of(secret, 1)})
    User.objects.update(is_active=True)

    assert who(waiting) == ""


@pytest.mark.once
def test_the_command_asks_again_after_a_slip_and_gives_up_after_three(pat, monkeypatch, capsys):
    typed = iter([NEW, "another", "short", "short", NEW, "another", "short", "short", NEW, NEW])
    monkeypatch.setattr("getpass.getpass", lambda prompt: next(typed))

    with pytest.raises(CommandError, match="No user is named nobody"):
        call_command("changepassword", "nobody")
    with pytest.raises(CommandError, match="unchanged after 3 tries"):
        call_command("changepassword", "pat")
    assert (who(signed_in("pat")), "too short" in capsys.readouterr().err) == ("pat", True)
    call_command("changepassword", "pat")
    assert who(signed_in("pat", NEW)) == "pat"
