"""Passwords at /accounts/login/ and /admin/login/, and the pages that must not exist."""

from datetime import timedelta

import pytest
from django.contrib import admin as django_admin
from django.contrib.auth.models import User
from django.contrib.sessions.models import Session
from django.core.cache import cache
from django.utils import timezone

from tests.harness.console import PASSWORD, listed, logged_in, opened
from tests.harness.sign_in import (
    ADMIN_LOGIN,
    CODE,
    COMPANY,
    LOGIN,
    LONG_NEXT,
    new_browser,
    sign_in,
    trail_of,
    who,
    with_next,
)
from weathermcp.accounts.sign_in.models import CacheRow
from weathermcp.accounts.tasks import prune_sign_ins

CHANGE = "/accounts/password/change/"
LOCKS = "/admin/axes/accessattempt/"
once = pytest.mark.once
both_forms = pytest.mark.parametrize("form", [LOGIN, ADMIN_LOGIN])


@pytest.fixture(autouse=True)
def people(quick_passwords, clean_slate):
    User.objects.create_user("pat", "pat@example.org", PASSWORD)
    User.objects.create_user("olive", password=PASSWORD, is_staff=True)


@once
def test_a_person_who_is_no_admin_signs_in_and_out():
    browser = new_browser(enforce_csrf_checks=True)
    assert browser.get("/accounts/")["Location"] == f"{LOGIN}?next=/accounts/"
    page = opened(browser, LOGIN)(login="pat", password=PASSWORD)
    assert (page.request["PATH_INFO"], who(browser)) == ("/accounts/", "pat")
    assert ("Sign out" in page.text, 'href="/admin/"' in page.text) == (True, False)
    assert "You are signed out" in opened(browser, "/accounts/logout/")().text
    assert who(browser) == ""


@once
def test_each_form_leads_to_its_own_pages_and_staff_can_cross_over():
    browser = new_browser()
    assert sign_in(new_browser(), "olive")["Location"] == "/accounts/"
    assert sign_in(browser, "olive", at=ADMIN_LOGIN)["Location"] == "/admin/"
    assert browser.get(ADMIN_LOGIN)["Location"] == "/admin/"
    assert 'href="/accounts/"' in browser.get("/admin/").text
    assert 'href="/admin/"' in browser.get("/accounts/").text


@once
def test_the_console_turns_a_person_away_and_shows_them_their_account():
    browser = new_browser()
    assert sign_in(browser, "pat", at=ADMIN_LOGIN, next_url="/admin/")["Location"] == "/accounts/"
    assert who(browser) == "pat"
    page = browser.get("/admin/", follow=True)
    assert len(page.redirect_chain) == 1
    assert 'for admins. <a href="/accounts/">' in page.text
    missing = browser.get("/accounts/nothing/").text
    assert ("Go to your account" in missing, "Go to the dashboard" in missing) == (True, False)


@once
@both_forms
def test_next_is_followed_however_long_but_only_on_this_site(form):
    page = opened(new_browser(), with_next(form, LONG_NEXT))(
        login="olive", username="olive", password=PASSWORD
    )
    assert page.redirect_chain == [(LONG_NEXT, 302)]
    for elsewhere in ("//other.example/?", "/\\other.example", "http://localhost:9/", "data:,?/"):
        led_to = sign_in(new_browser(), "olive", at=form, next_url=elsewhere)["Location"]
        assert led_to in ("/accounts/", "/admin/"), elsewhere


@both_forms
def test_a_name_means_exactly_its_user_and_an_address_means_nobody(form):
    User.objects.create_user("Olive", "o@example.org", " with spaces ", is_staff=True)
    User.objects.create_user("left", password=PASSWORD, is_staff=True, is_active=False)
    for name, password, expected in [
        ("olive", PASSWORD, "olive"),
        ("Olive", " with spaces ", "Olive"),
        (" ｏlive ", PASSWORD, "olive"),
        ("Olive", PASSWORD, ""),
        ("OLIVE", PASSWORD, ""),
        ("o@example.org", " with spaces ", ""),
        ("left", PASSWORD, ""),
        ("oli\0ve", PASSWORD, ""),
    ]:
        sign_in(browser := new_browser(), name, password, at=form)
        assert who(browser) == expected, name


@once
def test_both_forms_share_one_lock_which_a_forwarded_header_does_not_move(admin):
    for number, form in enumerate([LOGIN, ADMIN_LOGIN, LOGIN, ADMIN_LOGIN, LOGIN]):
        sign_in(new_browser(HTTP_X_FORWARDED_FOR=f"192.0.2.{number}"), "olive", "wrong", at=form)
    for form in (LOGIN, ADMIN_LOGIN):
        refused = sign_in(browser := new_browser(), "olive", at=form)
        assert (refused.status_code, who(browser)) == (429, "")
        assert f'href="{form}">Back to the login' in refused.text
    assert listed(admin, LOCKS) == 1
    assert "Locked for" in admin.get(LOCKS).text


@once
def test_strangers_cannot_lock_a_person_out_or_fill_the_cache():
    for number in range(35):
        sign_in(new_browser(REMOTE_ADDR=f"192.0.2.{number % 7}"), "pat", "wrong")
    assert not CacheRow.objects.exists()
    sign_in(browser := new_browser(), "pat")
    assert who(browser) == "pat"


@once
def test_there_is_no_sign_up_no_mail_and_no_other_way_in(settings):
    settings.OIDC_ISSUER = "http://127.0.0.1:9"
    paths = [
        *("signup/", "email/", "confirm-email/", "password/reset/", "password/set/"),
        *("login/code/", "login/code/confirm/", "reauthenticate/code/", "2fa/webauthn/add/"),
        *("3rdparty/", "3rdparty/signup/", "social/connections/", "oidc/company/login/token/"),
        *("oidc/other/login/", "oidc/company/logout/backchannel/"),
    ]
    for browser in (new_browser(), logged_in(User.objects.get(username="pat"))):
        assert {browser.post(f"/accounts/{path}").status_code for path in paths} == {404}


@once
def test_without_a_provider_there_is_no_company_sign_in():
    browser = new_browser()
    assert not any("company" in browser.get(form).text for form in (LOGIN, ADMIN_LOGIN))
    assert browser.post(COMPANY).status_code == 404
    assert browser.get(f"{COMPANY}callback/").status_code == 404


@once
def test_allauths_own_admin_pages_are_hidden(admin):
    for page in ("account/emailaddress", "mfa/authenticator", "socialaccount/socialapp"):
        assert admin.get(f"/admin/{page}/").status_code == 404
    labels = {model._meta.app_label for model in django_admin.site._registry}
    assert not labels & {"account", "mfa", "socialaccount"}


@once
def test_a_person_changes_their_password_and_other_browsers_are_signed_out(admin, mailoutbox):
    sign_in(browser := new_browser(), "pat")
    sign_in(other := new_browser(), "pat")
    change, new = opened(browser, CHANGE), "a new and long one"
    assert "not your current" in change(oldpassword="wrong", password1=new, password2=new).text
    assert "too short" in change(oldpassword=PASSWORD, password1="x", password2="x").text
    assert "is changed" in change(oldpassword=PASSWORD, password1=new, password2=new).text
    assert (who(browser), who(other), mailoutbox) == ("pat", "", [])
    assert User.objects.get(username="pat").check_password(new)
    assert trail_of(admin)[0] == ("pat", "console", "update", "pat")
    guesses = [change(oldpassword="wrong", password1=new, password2=new) for _ in range(3)]
    assert [page.status_code for page in guesses] == [200, 200, 429]


@once
def test_sign_in_pages_let_a_popup_keep_its_opener_and_the_console_does_not():
    browser = new_browser()
    pages = [
        *(browser.get(url) for url in (LOGIN, CODE, COMPANY, f"{COMPANY}callback/")),
        new_browser(enforce_csrf_checks=True).post(LOGIN),
        *(sign_in(browser, "nobody") for _ in range(5)),
        sign_in(browser, "pat"),
    ]
    assert {page.status_code for page in pages} == {200, 302, 403, 404, 429}
    assert {page["Cross-Origin-Opener-Policy"] for page in pages} == {"unsafe-none"}
    for url in (ADMIN_LOGIN, "/admin/", CHANGE):
        assert browser.get(url)["Cross-Origin-Opener-Policy"] == "same-origin"


@once
def test_a_login_tab_from_before_a_sign_in_leads_on():
    browser = new_browser(enforce_csrf_checks=True)
    old_tab, new_tab = opened(browser, with_next(LOGIN, LONG_NEXT)), opened(browser, LOGIN)
    new_tab(login="pat", password=PASSWORD)
    assert old_tab(login="pat", password=PASSWORD).redirect_chain[-1] == (LONG_NEXT, 302)
    opened(browser, "/accounts/logout/")()
    assert "Please sign in again" in old_tab(login="pat", password=PASSWORD).text


def test_the_cache_drops_only_what_has_expired(clock):
    now = timezone.now()
    cache.set("allauth-used", "y", 7200)
    cache.set("brief", "y", 60)
    later = now + timedelta(days=1)
    CacheRow.objects.bulk_create(CacheRow(f"filler-{n}", "", later) for n in range(2000))
    assert (cache.add("another", "y", 7200), cache.add("allauth-used", "y")) == (True, False)
    Session.objects.bulk_create([Session("ended", "", now), Session("live", "", later)])
    clock((now + timedelta(hours=1)).isoformat())
    prune_sign_ins()
    assert (CacheRow.objects.count(), cache.get("allauth-used")) == (2002, "y")
    assert [session.pk for session in Session.objects.all()] == ["live"]


@once
def test_a_tool_call_does_not_touch_the_cache(mcp, settings):
    settings.CACHES = {"default": {"BACKEND": "there.is.None"}}
    assert mcp.answer("get_weather", city="Oslo")["place"]["name"] == "Oslo"
