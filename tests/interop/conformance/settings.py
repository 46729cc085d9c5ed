from weathermcp.settings import *  # noqa: F403
from weathermcp.settings import INSTALLED_APPS

INSTALLED_APPS = [*INSTALLED_APPS, "tests.interop.conformance"]
