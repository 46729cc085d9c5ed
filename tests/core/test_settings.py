"""What a real start makes of the settings."""

import pytest

from tests.harness.processes import manage

pytestmark = [pytest.mark.drill, pytest.mark.once]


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
