"""What a JSON log line makes of values that JSON has no form for."""

import json
from datetime import UTC, datetime

from weathermcp.core import logs


def test_any_value_can_be_logged(capfd):
    event = {
        "event": "café \ud800",
        "time": datetime(2026, 12, 28, tzinfo=UTC),
        "error": OSError("x"),
    }
    logs._write(logs._render_json(None, "info", event))
    assert json.loads(capfd.readouterr().err) == {
        "event": "café \ud800",
        "time": "2026-12-28T00:00:00+00:00",
        "error": "x",
    }


def test_a_key_that_json_cannot_hold_does_not_fail_the_line():
    line = logs._render_json(None, "info", {"event": "counted", "by": {(1, 2): 3, "all": 4}})
    assert json.loads(line) == {"event": "counted", "by": {"all": 4}}
