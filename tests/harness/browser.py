from contextlib import contextmanager

import pytest
from django.db import connection
from playwright.sync_api import sync_playwright

from tests.harness import programs
from tests.harness.needs import need

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]


@contextmanager
def in_chromium(**options):
    """A context with these options, in a new browser."""
    program = need(programs.chromium(), "Chromium")
    with pytest.MonkeyPatch.context() as patch, sync_playwright() as playwright:
        # Playwright runs an event loop in this thread, which Django would take for async code.
        patch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")
        browser = playwright.chromium.launch(executable_path=program, args=QUIET)
        context = browser.new_context(**options)
        context.set_default_timeout(15_000)
        yield context
        browser.close()
        connection.close()  # Under an event loop, Django gives this thread a second connection.
