"""An operator's settings: the released ones, and a family of their own."""

from weathermcp.settings import *  # noqa: F403

INSTALLED_APPS = [*INSTALLED_APPS, "tides"]  # noqa: F405
TIDES_URL = "http://127.0.0.1:9"
