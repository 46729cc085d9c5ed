"""One settings file for every deployment; docs/settings.md describes the variables."""

import re
import sys
from datetime import timedelta
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import django_stubs_ext
from django.conf import global_settings
from django.core.exceptions import ImproperlyConfigured
from platformdirs import user_data_dir

from weathermcp import __version__
from weathermcp.accounts.oauth.configuration import toolkit_settings
from weathermcp.core import data_folder, environment, logs

django_stubs_ext.monkeypatch()

# A checkout has its templates and its .env at the top. A wheel has the templates in the package.
_package = Path(__file__).resolve().parent
_is_checkout = (_package.parent / "manage.py").exists()
if _is_checkout:
    environment.load_file(_package.parent / ".env")
_home = Path(environment.text("WEATHERMCP_HOME", user_data_dir("weathermcp", appauthor=False)))
WEATHERMCP_HOME = data_folder.prepare(_home.expanduser().resolve())
environment.load_file(WEATHERMCP_HOME / ".env")

# The service

MCP_SERVER_NAME = environment.text("MCP_SERVER_NAME", "weathermcp")
MCP_SERVER_VERSION = environment.text("MCP_SERVER_VERSION", __version__)
MCP_API_KEY = environment.header_text("MCP_API_KEY")
OPERATOR_CONTACT = environment.header_text("OPERATOR_CONTACT")
GO_LIVE_SKIP = environment.choices(  # The keys of `console.go_live.CHECKS`, which needs the models.
    "GO_LIVE_SKIP", "terms", "contact", "address", "credentials", "backup", "second-factors"
)
HEALTH_INTERVAL_SECONDS = environment.number("HEALTH_INTERVAL_SECONDS", 60)
HEALTH_WEBHOOK_URL = environment.url("HEALTH_WEBHOOK_URL")
NOTICE_WEBHOOK_URL = environment.url("NOTICE_WEBHOOK_URL")
HISTORY_DETAIL = environment.choice("HISTORY_DETAIL", "full", "coarse", "none")
HISTORY_RETENTION_DAYS = environment.number("HISTORY_RETENTION_DAYS", 90, most=36_500)
DATASET_MEMORY_MB = environment.number("DATASET_MEMORY_MB", 16)
DATABASE_OUTAGE_SECONDS = environment.number("DATABASE_OUTAGE_SECONDS", 0, least=0)

SIMULATOR_URL = ""  # `--demo` sets this.

# The tool families. Each declares its own settings, with `url_setting` and the like.

# Any other family can replace a tool, scope or service of these by declaring the same name.
BUILT_IN_FAMILIES = [
    "tools.weather",
    "tools.vector_stores",
    "tools.finance",
    "tools.news",
    "tools.sports",
]
TOOL_FAMILIES = [*BUILT_IN_FAMILIES]
EXTRA_TOOL_FAMILIES = environment.installed_apps("EXTRA_TOOL_FAMILIES")
TOOL_FAMILIES += [family for family in EXTRA_TOOL_FAMILIES if family not in TOOL_FAMILIES]

# Company sign-in

OIDC_ISSUER = environment.issuer("OIDC_ISSUER")
OIDC_CLIENT_ID = environment.header_text("OIDC_CLIENT_ID")
OIDC_CLIENT_SECRET = environment.header_text("OIDC_CLIENT_SECRET")
OIDC_ALLOWED_DOMAINS = environment.domains("OIDC_ALLOWED_DOMAINS")
if OIDC_ISSUER or OIDC_CLIENT_ID or OIDC_CLIENT_SECRET or OIDC_ALLOWED_DOMAINS:
    environment.require("Company sign-in", "OIDC_ISSUER", "OIDC_CLIENT_ID", "OIDC_CLIENT_SECRET")

# Django

DEBUG = False
SECRET_KEY = environment.text("SECRET_KEY") or data_folder.stored_secret(WEATHERMCP_HOME)
# These are blanked wherever they appear in a log line or a history record. `secret_setting` adds
# more.
REDACTED_VALUES = [
    *(MCP_API_KEY, SECRET_KEY, OIDC_CLIENT_SECRET),
    *(HEALTH_WEBHOOK_URL, NOTICE_WEBHOOK_URL),
]

INSTALLED_APPS = [
    "weathermcp.runtime",
    "weathermcp.console.apps.ConsoleConfig",
    "weathermcp.api",
    "weathermcp.gateway",
    "weathermcp.notifications",
    "weathermcp.accounts",
    "weathermcp.accounts.sign_in",
    "weathermcp.health",
    "weathermcp.history",
    "weathermcp.keys",
    "weathermcp.audit",
    "weathermcp.datasets",
    "weathermcp.upstream",
    "weathermcp.storage",
    *TOOL_FAMILIES,
    "weathermcp.console.apps.ConsoleAdminConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "allauth",
    "allauth.account",
    "allauth.mfa",
    # This is needed even with no provider, since its rows may still point at users.
    "allauth.socialaccount",
    "auditlog",
    "axes",
    "corsheaders",
    "oauth2_provider",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "weathermcp.accounts.sign_in.urls.allow_popup_opener",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "axes.middleware.AxesMiddleware",
    "weathermcp.console.middleware.audit_actor",
    "weathermcp.console.middleware.DatabaseDownMiddleware",
]
ROOT_URLCONF = "weathermcp.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [(_package.parent if _is_checkout else _package) / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "weathermcp.console.public.service_context",
            ],
        },
    }
]
STATIC_URL = "/static/"
# Swagger UI comes from django-ninja's folder, which is found without importing it.
_ninja = Path(find_spec("ninja").origin).parent  # type: ignore[arg-type, union-attr]
STATICFILES_DIRS = [_ninja / "static"]
# Static files are served from the packages, so there is no collectstatic step.
WHITENOISE_USE_FINDERS = True
TIME_ZONE = "UTC"
USE_I18N = False
FORMAT_MODULE_PATH = "weathermcp.console.formats"
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
SERIALIZATION_MODULES = {"jsonl": "weathermcp.storage.jsonl"}
LOGGING = logs.configure()

# Database. The waits are short, so that a dead database means a prompt 503.

_database: dict[str, Any] = environment.database("DATABASE_URL") or {
    "ENGINE": "django.db.backends.sqlite3",
    "NAME": WEATHERMCP_HOME / "weathermcp.sqlite3",
}
if _database["ENGINE"].endswith("sqlite3"):
    _database["ENGINE"] = "weathermcp.storage.sqlite"
    # A relative path is relative to the data folder, not to the working folder.
    _database["NAME"] = WEATHERMCP_HOME / _database["NAME"]
    data_folder.make_database_private(_database["NAME"])
    _database["OPTIONS"] = {
        "timeout": 3,
        "transaction_mode": "IMMEDIATE",
        "init_command": "PRAGMA synchronous=FULL",
    }
else:
    _database["ENGINE"] = "weathermcp.storage.postgresql"
    _database["OPTIONS"] = {
        "connect_timeout": 2,
        "tcp_user_timeout": 5000,
        "pool": {"min_size": 1, "max_size": 12, "timeout": 3, "reconnect_timeout": 0},
    } | _database.get("OPTIONS", {})
    # Server-side binding would allow only one statement in a message.
    _database["OPTIONS"]["server_side_binding"] = False
    _database["DISABLE_SERVER_SIDE_CURSORS"] = True  # PgBouncer cannot keep them.
DATABASES = {"default": _database}

# Hosts, origins and logins

PUBLIC_URL = environment.origin("PUBLIC_URL")
TRUSTED_PROXIES = environment.networks("TRUSTED_PROXIES")
_public = urlsplit(PUBLIC_URL)
ALLOWED_HOSTS = ["127.0.0.1", "localhost", "[::1]", *environment.hosts("EXTRA_HOSTS")]
if _public.hostname:
    ALLOWED_HOSTS.append(f"[{_public.hostname}]" if ":" in _public.hostname else _public.hostname)
CSRF_TRUSTED_ORIGINS = [PUBLIC_URL] if PUBLIC_URL else []

if _public.scheme == "https":
    SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = True
    SECURE_SSL_HOST = _public.netloc
    SECURE_REDIRECT_EXEMPT = [r"^health$"]
    SECURE_HSTS_SECONDS = 31_536_000
SILENCED_SYSTEM_CHECKS = [
    # HSTS for subdomains and preloading would affect the operator's other sites, so we leave both
    # off.
    "security.W005",
    "security.W021",
    # docs/deployment.md says where http is allowed.
    "oauth2_provider.W008",
]

_origins = environment.origins("MCP_ALLOWED_ORIGINS")
CORS_ALLOW_ALL_ORIGINS = "*" in _origins
CORS_ALLOWED_ORIGINS = [origin for origin in _origins if "*" not in origin]
CORS_ALLOWED_ORIGIN_REGEXES = [
    re.escape(origin).replace(r"://\*\.", r"://[\w.-]+\.") + "$"
    for origin in _origins
    if "://*." in origin
]
if not _origins:
    CORS_ALLOWED_ORIGINS = [*CSRF_TRUSTED_ORIGINS, "https://claude.ai", "https://chatgpt.com"]
    CORS_ALLOWED_ORIGIN_REGEXES = [r"^https?://(localhost|127\.0\.0\.1|\[::1\])(:\d+)?$"]
CORS_ALLOW_METHODS = ["GET", "POST", "DELETE", "OPTIONS"]
CORS_ALLOW_HEADERS = [
    "accept",
    "authorization",
    "content-type",
    "last-event-id",
    "mcp-method",
    "mcp-name",
    "mcp-protocol-version",
    "mcp-session-id",
    "x-api-key",
]
CORS_EXPOSE_HEADERS = ["Retry-After", "WWW-Authenticate", "X-Request-ID"]

# allauth's backend is left out, because it ignores case and would confuse `ann` with `Ann`.
AUTHENTICATION_BACKENDS = [
    "axes.backends.AxesStandaloneBackend",
    "django.contrib.auth.backends.ModelBackend",
]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{validator}"}
    for validator in ("MinimumLengthValidator", "CommonPasswordValidator")
]
SESSION_ENGINE = "weathermcp.accounts.sign_in.sessions"
LOGIN_URL = "account_login"
LOGIN_REDIRECT_URL = "account"
AXES_FAILURE_LIMIT = 5
AXES_COOLOFF_TIME = timedelta(minutes=15)
# A lockout is by name and address together, so that a stranger cannot lock the admin out.
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_RESET_ON_SUCCESS = True
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False
AXES_LOCKOUT_CALLABLE = "weathermcp.console.login.locked_out"
CSRF_FAILURE_VIEW = "weathermcp.console.public.csrf_failure"
AUDITLOG_STORE_JSON_CHANGES = True
AUDITLOG_USE_FK_STRING_REPRESENTATION = True  # A related row is named, since its id says nothing.
AUDITLOG_DISABLE_ON_RAW_SAVE = True  # Rows that `loaddata` restores are not changes.

# django-allauth. `accounts.sign_in.urls` mounts only the few of its pages that are wanted.

ACCOUNT_ADAPTER = "weathermcp.accounts.sign_in.adapters.AccountAdapter"
ACCOUNT_EMAIL_VERIFICATION = "none"
ACCOUNT_LOGOUT_REDIRECT_URL = LOGIN_URL
ACCOUNT_RATE_LIMITS = {
    # django-axes counts wrong passwords, so "login_failed" counts only a person's wrong codes.
    "login": None,
    "reauthenticate": None,
    "login_failed": "5/15m/key,20/1d/key",
    "company_login": "60/m/ip",  # Each attempt stores a session.
}
ACCOUNT_REAUTHENTICATION_METHODS = ["password", "mfa"]
ACCOUNT_REAUTHENTICATION_TIMEOUT = 600
ACCOUNT_SESSION_REMEMBER = True
MFA_ADAPTER = "weathermcp.accounts.sign_in.adapters.SecondFactorAdapter"
MFA_ALLOW_UNVERIFIED_EMAIL = True  # Nobody can sign up, so nobody can squat on an address.
MFA_TOTP_ISSUER = MCP_SERVER_NAME
MFA_TOTP_TOLERANCE = 1
SOCIALACCOUNT_ADAPTER = "weathermcp.accounts.sign_in.adapters.CompanyAdapter"
# Used codes and wrong guesses must count in every process. Django would drop live entries from a
# full cache, so this one is never full, and a task deletes what has expired.
CACHES = {
    "default": {
        "BACKEND": "django.core.cache.backends.db.DatabaseCache",
        "LOCATION": "sign_in_cacherow",
        "OPTIONS": {"MAX_ENTRIES": sys.maxsize},
    }
}

# OAuth for MCP clients

OAUTH_ENABLED = environment.switch("OAUTH_ENABLED", default=False)
if OAUTH_ENABLED and not PUBLIC_URL:
    raise ImproperlyConfigured(
        "OAUTH_ENABLED needs PUBLIC_URL, the address that people type, such as https://example.org."
    )
OAUTH2_PROVIDER = toolkit_settings(
    PUBLIC_URL, MCP_SERVER_NAME, environment.items("OAUTH_REDIRECT_SCHEMES")
)
# `makemigrations` needs this, although it is the default.
OAUTH2_PROVIDER_APPLICATION_MODEL = "oauth2_provider.Application"
PASSWORD_HASHERS = [
    *global_settings.PASSWORD_HASHERS,
    "weathermcp.accounts.oauth.clients.ClientSecretHasher",
]

# Celery. Tasks are periodic and idempotent, so nothing needs a result or a second delivery.

CELERY_BROKER_URL = environment.broker("CELERY_BROKER_URL")
CELERY_BROKER_TRANSPORT_OPTIONS: dict[str, Any] = {"socket_connect_timeout": 2, "socket_timeout": 5}
if not CELERY_BROKER_URL:
    CELERY_BROKER_URL = "folder://localhost"
    _broker = data_folder.make_folder(WEATHERMCP_HOME / "broker")
    CELERY_BROKER_TRANSPORT_OPTIONS = {"folder": str(_broker)}
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_TASK_IGNORE_RESULT = True
CELERY_WORKER_POOL = "threads"
CELERY_WORKER_CONCURRENCY = 6
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_BEAT_SCHEDULER = "celery.beat:Scheduler"  # The schedule is fixed, so it needs no file.
