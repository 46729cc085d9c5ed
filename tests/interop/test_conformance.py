"""The official conformance suite. With -s, each test prints its counts."""

import json
import re
from collections import Counter

import pytest

from tests.harness.client import MODERN
from tests.interop import peers
from weathermcp.keys.models import ApiKey

pytestmark = [pytest.mark.drill, pytest.mark.once]

FAILED = {"FAILURE", "WARNING"}  # The suite wants both listed as expected.


@pytest.mark.parametrize("revision", ["2025-11-25", MODERN])
def test_only_the_features_that_we_do_not_offer_fail(node, serve, make_key, tmp_path, revision):
    server = serve("--only", "web", DJANGO_SETTINGS_MODULE="tests.interop.conformance.settings")
    key = make_key()
    ApiKey.objects.update(scopes=["weather", "conformance"])  # Only the server knows that scope.
    expected = peers.HERE / f"conformance/expected-failures-{revision}.yml"
    results = tmp_path / "results"

    # The status is 1 if a check fails that is not listed, or if a listed one passes.
    node.run(
        *("conformance", "server", "--url", f"{server.ready().url}/mcp/{key}"),
        *("--suite", "all", "--spec-version", revision),
        *("--expected-failures", expected, "--output-dir", results),
    )

    scenarios = read_checks(results)
    catalogue = node.run("conformance", "list", "--server").stdout
    assert scenarios.keys() == set(re.findall(rf"- (\S+) \[.*{revision}", catalogue))
    checks = [(name, *check) for name in scenarios for check in scenarios[name]]
    failed = {f"{name}:{check}" for name, check, status in checks if status in FAILED}
    assert failed == set(re.findall(r"^  - (\S+)", expected.read_text(), re.MULTILINE))
    verdicts = Counter(map(verdict, scenarios.values()))
    assert verdicts["passed"]
    print(f"\n{revision} scenarios: {dict(verdicts)}")
    print(f"{revision} checks: {dict(Counter(status for *_, status in checks))}")


def read_checks(results):
    scenarios = {}
    for file in results.glob("*/checks.json"):
        name = re.fullmatch(r"server-(.+)-\d{4}-\d\d-\d\dT.+", file.parent.name)[1]
        scenarios[name] = [(check["id"], check["status"]) for check in json.loads(file.read_text())]
    return scenarios


def verdict(checks):
    statuses = {status for _, status in checks}
    if statuses & FAILED:
        return "with an expected failure"
    return "passed" if "SUCCESS" in statuses else "not applicable"
