"""The database holds nothing that opens a session."""

from datetime import timedelta
from importlib import import_module

import pytest
from django.apps import apps
from django.contrib.auth.models import User
from django.contrib.sessions.backends.db import SessionStore as DjangosStore
from django.contrib.sessions.models import Session
from django.core.management import call_command
from django.utils import timezone

from tests.harness.console import PASSWORD, opened
from tests.harness.sign_in import (
    code_of,
    new_browser,
    set_up_second_factor,
    sign_in,
    who,
)
from weathermcp.accounts.sign_in import sessions


@pytest.fixture
def boss():
    User.objects.create_superuser("boss", password=PASSWORD)
    sign_in(browser := new_browser(), "boss")
    return browser


def opens_the_console(session_key):
    browser = new_browser()
    browser.cookies["sessionid"] = session_key
    return browser.get("/admin/").status_code == 200


def test_a_stored_key_opens_nothing_and_a_dump_keeps_the_session(boss, tmp_path):
    cookie, dump = boss.cookies["sessionid"].value, tmp_path / "data.json"
    assert not opens_the_console(Session.objects.get().pk)
    call_command("dumpdata", "sessions", output=dump)
    assert cookie not in dump.read_text()
    Session.objects.all().delete()
    assert not opens_the_console(cookie)
    call_command("loaddata", dump, verbosity=0)
    assert opens_the_console(cookie)
    opened(boss, "/accounts/logout/")()
    assert not opens_the_console(cookie)


def test_a_session_from_before_the_upgrade_stays_open(boss):
    old = DjangosStore()
    old.update(dict(boss.session))
    Session.objects.all().delete()
    old.create()
    migration = import_module("weathermcp.accounts.sign_in.migrations.0002_digest_session_keys")
    migration.digest_session_keys(apps, None)
    assert opens_the_console(old.session_key)
    assert not opens_the_console(Session.objects.get().pk)


@pytest.mark.parametrize("is_from_version_1", [False, True])
def test_no_write_moves_a_sessions_end(boss, clock, is_from_version_1):
    session, now = boss.session, timezone.now()
    if is_from_version_1:
        session.set_expiry(None)
        session.save()
    clock((now + timedelta(days=13)).isoformat())
    session = boss.session
    session["written"] = True
    session.save()
    assert who(boss) == "boss"
    clock((now + timedelta(days=15)).isoformat())
    assert who(boss) == ""


def test_signing_out_everywhere_also_ends_a_sign_in_that_waits_for_its_code(boss):
    secret, _ = set_up_second_factor(boss)
    assert who(boss) == "boss"
    enter = opened(waiting := new_browser(), sign_in(waiting, "boss")["Location"])
    sessions.end_all(User.objects.get())
    enter(code=code_of(secret, 1))
    assert (who(boss), who(waiting)) == ("", "")
