"""A family that an operator wrote from the manual works, and its names win over ours."""

import pytest
from django.contrib.auth.models import User

from tests.harness.processes import PROGRAM
from tests.releases import console
from tests.releases.installs import Install
from tests.releases.offer import metric_families
from tests.releases.pinned import FOLDER
from weathermcp.keys.models import ApiKey

pytestmark = [pytest.mark.drill, pytest.mark.once]


@pytest.mark.usefixtures("far_from_midnight")
def test_an_operators_family_works():
    settings = {"PYTHONPATH": FOLDER / "family", "DJANGO_SETTINGS_MODULE": "tide_settings"}
    install = Install(PROGRAM, settings)
    User.objects.create_superuser("boss", password="made-up password")
    key = install.run("keys", "create", "sailor", "--scope", "harbour_tides").strip()

    with install.serving("--demo") as server:
        mcp = server.client(key)
        assert mcp.tool_names() == ["get_harbour_tide"]
        assert mcp.answer("get_harbour_tide", harbour="Dover") == {"metres": 4.2}
        read = mcp.rpc("resources/read", {"uri": "tides://Dover"}).json()["result"]
        assert read["contents"][0]["text"] == "4.2 m."
        asked = mcp.rpc("prompts/get", {"name": "plan_a_sail", "arguments": {"harbour": "Dover"}})
        assert asked.json()["result"]["messages"][0]["content"]["text"] == "When can I leave Dover?"
        assert mcp.refusal("get_harbour_tide", harbour="Atlantis") == "No such harbour."
        assert mcp.refusal("get_harbour_tide", harbour="Private").startswith("The gauge failed")

        assert server.health()["checks"]["tide_gauge"]["status"] == "down"
        (used,) = (each for each in metric_families(server) if each.name == "weathermcp_quota_used")
        assert [each.value for each in used.samples if each.labels["quota"] == "tide_gauge"] == [4]

        with console.browser(server, console.log_in(server, "boss", "made-up password")) as boss:
            assert "Sailing crews" in boss.get("/admin/").text
            assert "Operators" in boss.get("/admin/tides/crew/").text

    assert "The tide is noted." in install.run_tasks(["tides.tasks.note_the_tide"])


@pytest.mark.parametrize("apps", ["['almanac', *INSTALLED_APPS]", "[*INSTALLED_APPS, 'almanac']"])
def test_an_operators_tool_replaces_ours(make_key, tmp_path, apps):
    (tmp_path / "own.py").write_text(f"from weathermcp.settings import *\nINSTALLED_APPS = {apps}")
    path = f"{tmp_path}:{FOLDER / 'family'}"
    with Install(
        PROGRAM, {"PYTHONPATH": path, "DJANGO_SETTINGS_MODULE": "own"}
    ).serving() as server:
        mcp = server.client(make_key())
        ApiKey.objects.update(scopes=["weather", "almanac"])  # This process lacks the family.
        assert mcp.tool_names().count("get_sun_and_moon") == 1
        for name in ("get_sun_and_moon", "find_weather_window", "get_weather"):
            assert mcp.answer(name) == {"spring_tide": True}
        assert "Unknown tool" in mcp.call("getWeather", city="London").text  # Our tool's alias.


def test_an_operators_scope_opens_nothing_of_ours(make_key):
    settings = {"PYTHONPATH": FOLDER / "family", "EXTRA_TOOL_FAMILIES": "gazette"}
    with Install(PROGRAM, settings).serving() as server:
        mcp = server.client(make_key(scopes=["news", "vector_stores:files", "weather", "metrics"]))
        assert mcp.rpc("prompts/list").json()["result"] == {"prompts": []}
        assert mcp.rpc("resources/list").json()["result"] == {"resources": []}
        assert server.http.get("/metrics", headers={"X-API-Key": mcp.key}).status_code == 403
        assert mcp.tool_names() == ["get_headline"]
        assert "Unknown tool" in mcp.call("vector-store-file-add").text
        assert "256 KiB" in mcp.call("vector-store-file-add", text="a" * 300_000).text
