"""What the `doctor` command reports."""

import re

import pytest

from tests.harness.processes import manage
from tests.harness.programs import free_port


@pytest.mark.drill
def test_doctor_says_what_to_mend(upstreams):
    assert manage("doctor", "--demo").returncode == 0
    upstreams["nws"].fault = "error"
    done = manage(
        "doctor", CELERY_BROKER_URL=f"redis://127.0.0.1:{free_port()}", MCP_API_KEY="short"
    )
    assert done.returncode == 1
    assert re.findall(r"^FAIL .*\b([A-Z_]+_URL)", done.stdout, re.MULTILINE) == [
        "CELERY_BROKER_URL",
        "NWS_URL",
    ]
    assert re.findall(r"^warn +Settings: (\w+)", done.stdout, re.MULTILINE) == [
        "OPERATOR_CONTACT",
        "MCP_API_KEY",
    ]
