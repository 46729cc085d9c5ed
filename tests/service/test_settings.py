import os

import pytest
from django.core.exceptions import ImproperlyConfigured

from tests.harness.processes import manage
from weathermcp.core import environment

pytestmark = pytest.mark.once


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("FORECAST_FRESH_SECONDS", "soon-hunter2"),
        ("HEALTH_INTERVAL_SECONDS", "-5"),
        ("DATABASE_URL", "mysql://user:hunter2@127.0.0.1/db"),
        ("DATABASE_URL", "postgres://user:hunter2@127.0.0.1:port/db"),
        ("CELERY_BROKER_URL", "hunter2"),
        ("PUBLIC_URL", "https://example.org/hunter2"),
        ("MCP_ALLOWED_ORIGINS", "hunter2.example"),
        ("TRUSTED_PROXIES", "hunter2"),
        ("FORECAST_WARNINGS", "hunter2"),
        ("REFRESH_INTERVAL_SECONDS", "0"),
        ("MCP_SERVER_NAME", "hunter2 caf\udce9"),
        ("EXTRA_HOSTS", "hunter2_web"),
        ("DATABASE_OUTAGE_SECONDS", "hunter2"),
        ("OPENAI_API_KEY", "hunter2\nmore"),
        ("EXTRA_TOOL_FAMILIES", "hunter2"),
        ("EXTRA_TOOL_FAMILIES", "tools.hunter2"),
        ("ECB_URL", "hunter2"),
        ("FOOTBALL_DATA_API_KEY", "hunter2\nmore"),
        ("WEATHERMCP_HOME", "/dev/null/home"),
    ],
)
def test_a_malformed_setting_stops_the_start_with_its_name_and_not_its_value(name, value):
    done = manage("keys", "list", **{name: value})
    assert done.returncode == 1
    assert done.stderr.count("\n") == 1
    assert name in done.stderr
    assert "hunter2" not in done.stderr


@pytest.mark.parametrize(
    "content",
    [
        b"EXAMPLE=a$b",
        b"\xef\xbb\xbfEXAMPLE=a$b\r\n",
        b"# note\n\nexport EXAMPLE = 'a$b'  # note\n",
        b"EXAMPLE=first\rEXAMPLE=a$b\r",
        "EXAMPLE=a$b\r\n".encode("utf-16"),
    ],
)
def test_an_env_file_is_read_however_it_was_saved(tmp_path, monkeypatch, content):
    monkeypatch.setattr(os, "environ", {})
    (tmp_path / ".env").write_bytes(content)
    environment.load_file(tmp_path / ".env")
    assert os.environ == {"EXAMPLE": "a$b"}


@pytest.mark.parametrize("line", ["EXAMPLE: 5", "EXAMPLE", 'EXAMPLE="open'])
def test_a_malformed_line_is_named(tmp_path, line):
    (tmp_path / ".env").write_text(f"# note\n{line}\n")
    with pytest.raises(ImproperlyConfigured, match="line 2"):
        environment.load_file(tmp_path / ".env")


def test_the_env_file_is_the_data_folders_and_never_the_working_folders(tmp_path, monkeypatch):
    monkeypatch.delenv("FORECAST_FRESH_SECONDS")
    (tmp_path / ".env").write_text("FORECAST_FRESH_SECONDS=soon\n")
    assert manage("check", cwd=tmp_path).returncode == 0
    assert "FORECAST_FRESH_SECONDS" in manage("check", WEATHERMCP_HOME=tmp_path).stderr


def test_the_deploy_check_is_clean_behind_https():
    done = manage(
        "check", "--deploy", "--fail-level", "WARNING", PUBLIC_URL="https://weather.example"
    )
    assert done.returncode == 0, done.stderr


def test_an_open_meteo_key_switches_to_the_paid_hosts():
    show = "from django.conf import settings; print(settings.OPEN_METEO_ARCHIVE_URL)"
    done = manage(
        "shell", "-v0", "-c", show, OPEN_METEO_API_KEY="paid-key", OPEN_METEO_ARCHIVE_URL=""
    )
    assert done.stdout == "https://customer-archive-api.open-meteo.com/v1\n"


@pytest.mark.parametrize(
    "password", ["hunter/2", "12/hunter2", "hunter?2", "12?hunter2", "h@nter/2"]
)
def test_a_password_that_would_be_misread_is_named_as_the_cause(monkeypatch, password):
    for read, url in (
        (environment.database, f"postgres://user:{password}@127.0.0.1/name"),
        (environment.broker, f"redis://:{password}@127.0.0.1:6379"),
    ):
        monkeypatch.setenv("EXAMPLE", url)
        with pytest.raises(ImproperlyConfigured, match="password in EXAMPLE must be percent-enc"):
            read("EXAMPLE")


@pytest.mark.parametrize(
    ("rest", "password"),
    [
        ("a%2Fb%3F@127.0.0.1/name", "a/b?"),
        ("a#b@127.0.0.1/name", "a#b"),
        ("a@b@127.0.0.1:5432/name?sslrootcert=/home/a@b/root.crt", "a@b"),
    ],
)
def test_a_password_that_can_be_read_is(monkeypatch, rest, password):
    monkeypatch.setenv("EXAMPLE", f"postgres://user:{rest}")
    found = environment.database("EXAMPLE")
    assert (found["PASSWORD"], found["HOST"], found["NAME"]) == (password, "127.0.0.1", "name")


def test_hosts_are_read_as_people_write_them(monkeypatch):
    monkeypatch.setenv("EXAMPLE", "Web:8000, http://api.internal/ [fd00::1]:80,*.example.org")
    assert environment.hosts("EXAMPLE") == ["web", "api.internal", "[fd00::1]", ".example.org"]
