"""What first-start.txt holds, and for how long."""

import re
from datetime import timedelta

import pytest
from django.contrib.auth.models import User
from django.utils import timezone

from tests.harness.console import PASSWORD
from tests.harness.sign_in import ADMIN_LOGIN, LOGIN, QUICK_HASHERS, new_browser, sign_in, who
from weathermcp.accounts import first_start
from weathermcp.keys import issuing
from weathermcp.keys.models import ApiKey
from weathermcp.runtime.management.commands import doctor

URL = "http://127.0.0.1:8000"


@pytest.fixture
def file(settings, capsys):
    settings.PASSWORD_HASHERS = QUICK_HASHERS
    first_start.welcome(URL)
    path = settings.WEATHERMCP_HOME / "first-start.txt"
    yield path
    path.unlink(missing_ok=True)


def secrets_in(file):
    return re.findall(r"(?:Password|API key): +(\S+)", file.read_text())


@pytest.mark.parametrize("form", [LOGIN, ADMIN_LOGIN])
def test_the_password_leaves_at_the_admins_first_sign_in(file, form):
    password, key = secrets_in(file)
    User.objects.create_superuser("other", password=PASSWORD)
    sign_in(new_browser(), "other", at=form)
    sign_in(new_browser(), "admin", "wrong", at=form)
    first_start.welcome(URL)
    assert secrets_in(file) == [password, key]

    sign_in(browser := new_browser(), "admin", password, at=form)
    assert who(browser) == "admin"
    assert password not in file.read_text()
    assert (secrets_in(file), file.stat().st_mode & 0o777) == ([key], 0o600)


def test_a_start_takes_the_password_out_if_the_admin_signed_in_elsewhere(file):
    _, key = secrets_in(file)
    User.objects.update(last_login=timezone.now())
    first_start.welcome(URL)
    assert secrets_in(file) == [key]


@pytest.mark.parametrize(
    "end", [issuing.revoke, lambda key: issuing.rotate(key, overlap=timedelta())]
)
def test_doctor_names_the_file_while_a_secret_in_it_works(file, end):
    def said():
        found = [each for each in doctor.findings() if str(file) in each.detail]
        assert all(each.verdict == "todo" for each in found)
        return " ".join(each.detail for each in found)

    password, secret = secrets_in(file)
    assert "password" in said()
    sign_in(new_browser(), "admin", password)
    key = ApiKey.objects.get()
    issuing.rotate(key, overlap=timedelta(hours=1))
    issuing.update(key, {"paused": True})  # It can be resumed.
    warning = said()
    assert ("first-key" in warning, "password" in warning, secret in warning) == (
        True,
        False,
        False,
    )
    end(key)
    assert said() == ""
