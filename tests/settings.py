"""The real settings, on throwaway data. Child processes inherit the same environment."""

import atexit
import os
import shutil
import tempfile

from tests.harness.programs import Postgres

_home = tempfile.mkdtemp(prefix="weathermcp-tests-", dir=os.environ.get("TEST_DATA_FOLDER"))
atexit.register(shutil.rmtree, _home, ignore_errors=True)

# Set, and not removed, so that a developer's own .env cannot lead a test to real data or services.
os.environ.update(
    WEATHERMCP_HOME=_home,
    DATABASE_URL=f"sqlite:///{_home}/weathermcp.sqlite3",
    CAP_FEEDS="none",  # Its feeds have real hosts, so a test switches them on with their simulator.
    **dict.fromkeys(
        [
            *(
                f"OPEN_METEO_{name}_URL"
                for name in (
                    "FORECAST",
                    "GEOCODING",
                    "ARCHIVE",
                    "AIR_QUALITY",
                    "MARINE",
                    "ENSEMBLE",
                )
            ),
            *("MET_NO_URL", "NWS_URL", "METEOALARM_URL", "ECCC_URL", "AVIATION_WEATHER_URL"),
            *("OPENAI_API_BASE_URL", "ECB_URL", "FOOTBALL_DATA_URL", "JMA_URL"),
        ],
        "http://127.0.0.1:9",
    ),
    **dict.fromkeys(
        [
            *(
                "CELERY_BROKER_URL",
                "HEALTH_WEBHOOK_URL",
                "PHOTON_URL",
                "PUBLIC_URL",
                "TRUSTED_PROXIES",
                "SECRET_KEY",
            ),
            *("MCP_API_KEY", "MCP_ALLOWED_ORIGINS", "MCP_SERVER_NAME", "MCP_SERVER_VERSION"),
            *("OPEN_METEO_API_KEY", "OPENAI_API_KEY", "OPERATOR_CONTACT", "HISTORY_RETENTION_DAYS"),
            *("FORECAST_FRESH_SECONDS", "FORECAST_STALE_SECONDS", "FORECAST_WARNINGS"),
            *("REFRESH_INTERVAL_SECONDS", "HEALTH_INTERVAL_SECONDS"),
            *("DATABASE_OUTAGE_SECONDS", "EXTRA_HOSTS", "HISTORY_DETAIL", "NOTICE_WEBHOOK_URL"),
            *("OIDC_ISSUER", "OIDC_CLIENT_ID", "OIDC_CLIENT_SECRET", "OIDC_ALLOWED_DOMAINS"),
            *("OAUTH_ENABLED", "EXTRA_TOOL_FAMILIES", "FOOTBALL_DATA_API_KEY"),
            *("OAUTH_REDIRECT_SCHEMES", "DATASET_MEMORY_MB", "GO_LIVE_SKIP"),
        ],
        "",
    ),
)
if os.environ.get("TEST_DATABASE") == "postgresql":
    # Under pytest the `database` fixture starts it, so that pure tests can do without.
    POSTGRES = Postgres(start="PYTEST_VERSION" not in os.environ)
    atexit.register(POSTGRES.close)
    os.environ["DATABASE_URL"] = POSTGRES.url()

from weathermcp.settings import *  # noqa: E402, F403

# Otherwise WhiteNoise indexes every static file for each of Django's test clients.
WHITENOISE_AUTOREFRESH = True
