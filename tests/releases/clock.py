"""Answers depend on the time, so data is made and read with the clock stopped."""

import os
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

import time_machine


@contextmanager
def stopped_at(instant):
    """For this process, with its simulator, and for the processes that start meanwhile."""
    inherited = {
        "STOPPED_CLOCK": str(instant),
        "PYTHONPATH": str(Path(__file__).parent / "startup"),
    }
    with time_machine.travel(instant, tick=False), patch.dict(os.environ, inherited):
        yield
