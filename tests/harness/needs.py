"""Skips a test for want of a program or of data, or fails it when NO_SKIPS is set."""

import os
from pathlib import Path

import pytest


def need(thing, what):
    if not thing:
        (pytest.fail if os.environ.get("NO_SKIPS") else pytest.skip)(f"needs {what}")
    return thing


def facts():
    """The folder with the recorded replies and MCP's schemas, which are not ours to ship."""
    return Path(
        need(
            os.environ.get("WEATHERMCP_FACTS"),
            "WEATHERMCP_FACTS, see docs/contributing/development.md",
        )
    )
