"""Who can read the data folder, and a start without the secret key that belongs in it."""

import os
import sqlite3
import stat
from contextlib import closing

import pytest
from allauth.mfa.models import Authenticator
from django.conf import settings
from django.contrib.auth.models import User
from django.core.management import CommandError, call_command
from django.db import connection

from tests.harness.console import PASSWORD
from tests.harness.processes import manage
from tests.harness.programs import free_port, wait_until
from tests.harness.sign_in import new_browser, set_up_second_factor, sign_in
from weathermcp.accounts.sign_in import second_factor

pytestmark = [pytest.mark.drill, pytest.mark.once]


@pytest.fixture
def usual_umask():
    """Child processes would otherwise inherit this one's."""
    before = os.umask(0o022)
    yield
    os.umask(before)


def modes(folder):
    found = {}
    for path in folder.rglob("*"):
        try:
            found[str(path.relative_to(folder))] = stat.S_IMODE(path.lstat().st_mode)
        except FileNotFoundError:  # The worker has just taken that message.
            continue
    return found


def test_every_file_that_a_start_makes_is_private(serve, tmp_path, usual_umask):
    (home := tmp_path / "home").mkdir()
    database = home / "weathermcp.sqlite3"
    with connection.cursor() as cursor:
        cursor.execute("VACUUM INTO %s", [str(database)])
    with closing(sqlite3.connect(database)) as old:  # Made by an earlier version, and still open.
        old.execute("PRAGMA journal_mode=WAL")
        old.execute("SELECT count(*) FROM auth_user")
        server = serve("--demo", WEATHERMCP_HOME=home, DATABASE_URL="").ready()
        server.health()
        wait_until(lambda: server.health()["checks"]["background"]["status"] == "ok", 60)
        found = modes(home)
    made = {"weathermcp.sqlite3-wal", "weathermcp.sqlite3-shm", "spool.sqlite3", "startup.lock"}
    assert made <= found.keys()
    assert found == {name: 0o700 if (home / name).is_dir() else 0o600 for name in found}


def test_any_command_mends_our_old_files_and_no_others(tmp_path, usual_umask):
    (home := tmp_path / "home").mkdir()
    folders = ["broker", "broker/control"]
    ours = [
        *("named.db", "named.db-wal", "weathermcp.sqlite3", "spool.sqlite3", "spool.lock"),
        *("spool.sqlite3-journal", "first-start.txt"),
        *("broker/1_a.celery.msg", "broker/control/celery.exchange"),
    ]
    others = [".env", "notes.txt", "weathermcp.sqlite3.bak", "broker/README", "yarn.lock"]
    for name in folders:
        (home / name).mkdir()
    for name in (*ours, *others):
        (home / name).touch()
    (elsewhere := tmp_path / "elsewhere").touch()
    (home / "startup.lock").symlink_to(elsewhere)

    done = manage("check", WEATHERMCP_HOME=home, DATABASE_URL="sqlite:///named.db")
    assert done.returncode == 0, done.stderr
    expected = dict.fromkeys(folders, 0o700) | dict.fromkeys([*ours, "secret-key"], 0o600)
    expected |= dict.fromkeys(others, 0o644) | {"startup.lock": 0o777}
    assert modes(home) == expected
    assert (modes(tmp_path)["elsewhere"], modes(tmp_path)["home"]) == (0o644, 0o755)


def test_a_restore_without_the_secret_key_does_not_start(serve, tmp_path):
    User.objects.create_superuser("olive", password=PASSWORD)
    sign_in(olive := new_browser(), "olive")
    set_up_second_factor(olive)
    secret_file = tmp_path / "secret-key"

    def refusal(**env):
        command = ("serve", "--only", "web", "--port", str(free_port()))
        done = manage(*command, WEATHERMCP_HOME=tmp_path, **env)
        assert done.returncode == 1
        assert all(each in done.stderr for each in ("SECRET_KEY", "olive", "second-factor remove"))
        return done.stderr

    for _ in range(2):
        assert f"{secret_file} is missing" in refusal()
        assert not secret_file.exists()
    secret_file.write_text("another")
    assert f"{secret_file} holds a different" in refusal()
    assert secret_file.read_text() == "another"

    secret_file.write_text(settings.SECRET_KEY)
    serve("--only", "web", WEATHERMCP_HOME=tmp_path).ready()


def test_doctor_names_a_lost_secret_key_and_the_way_out_spares_readable_factors(settings, capsys):
    for name, secret_key in (("ann", "lost"), ("bob", "lost"), ("cy", "present")):
        settings.SECRET_KEY = secret_key
        data = {"secret": second_factor.encrypt("JBSWY3DP")}
        Authenticator.objects.create(
            user=User.objects.create(username=name), type="totp", data=data
        )
    with pytest.raises(CommandError, match="1 of the checks failed"):
        call_command("doctor")
    assert "FAIL  Secret key: The second factors of ann, bob cannot" in capsys.readouterr().out

    call_command("second-factor", "remove", "--unreadable")
    assert [each.user.username for each in Authenticator.objects.all()] == ["cy"]
    call_command("doctor")
