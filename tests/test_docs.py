"""Keeps the manual true. With UPDATE_DOCS=1, the tool reference is written anew."""

import json
import math
import os
import re

import pytest

from tests.harness.client import MODERN, Client, headers_for
from tests.harness.processes import ROOT
from weathermcp.protocol.resources import PROMPTS, RESOURCES
from weathermcp.protocol.scopes import SCOPES
from weathermcp.protocol.tools import TOOLS

pytestmark = pytest.mark.once

DOCS = ROOT / "docs"


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)


def kind_of(schema):
    if "enum" in schema:
        return " or ".join(f"`{choice}`" for choice in schema["enum"])
    if "enum" in schema.get("items", {}):
        return f"list of {kind_of(schema['items'])}"
    if schema.get("maximum", math.inf) < 10**9:
        return f"{schema['type']}, {schema['minimum']} to {schema['maximum']}"
    return schema["type"]


def fields_of(schema):
    return schema.get("items", schema).get("properties", {})


def tool_section(tool):
    inputs, outputs = tool.listing["inputSchema"], tool.listing["outputSchema"]
    yield f"## {tool.name}\n\n{tool.description}\n\nScope: `{tool.scope.name}`.\n"
    yield "| Argument | Type | |\n|---|---|---|"
    for name, schema in inputs["properties"].items():
        required = "Required. " if name in inputs.get("required", ()) else ""
        yield f"| `{name}` | {kind_of(schema)} | {required}{schema['description']} |"
    yield "\n| Result | Holds |\n|---|---|"
    for name, schema in outputs["properties"].items():
        suffix = "[]" if schema["type"] == "array" else ""
        yield f"| `{name}{suffix}` | {', '.join(fields_of(schema)) or kind_of(schema)} |"
    yield ""


def tool_reference():
    yield "# Tool reference\n"
    yield "Generated from the declarations by `UPDATE_DOCS=1 bin/test tests/test_docs.py`."
    yield "[Weather](weather.md), [Vector stores](vector-stores.md) and"
    yield "[Exchange rates, news and soccer](other-tools.md) say what the values mean.\n"
    for name, tool in TOOLS.items():
        yield from tool_section(tool) if name == tool.name else ()
    yield "## Resources and prompts\n\n| | |\n|---|---|"
    yield from (f"| `{uri}` | {each.description} |" for uri, each in RESOURCES.items())
    for name, each in PROMPTS.items():
        yield f"| `{name}({', '.join(each.arguments.model_fields)})` | {each.description} |"


def test_the_tool_reference_matches_the_declarations():
    reference = "\n".join(tool_reference()) + "\n"
    if os.environ.get("UPDATE_DOCS"):
        (DOCS / "tools.md").write_text(reference)
    assert (DOCS / "tools.md").read_text() == reference


def shows(shown, real):
    """Whether the page's JSON is the real one, where "…" stands for text that is left out."""
    if isinstance(shown, dict):
        return shown.keys() == real.keys() and all(shows(shown[name], real[name]) for name in shown)
    if isinstance(shown, list):
        return len(shown) == len(real) and all(map(shows, shown, real))
    if isinstance(shown, str) and shown.endswith("…"):
        return shown == "…" or real.startswith(shown[:-1])
    return shown == real


def test_the_protocol_pages_payloads_are_real(mcp, sky, clock):
    clock("2026-12-25T09:20Z")
    sky({"2026-12-26T17:00Z": {"precipitation": 4, "probability": 85, "code": 63}})
    payloads = list(map(json.loads, blocks("protocol.md", "json")))
    assert len(payloads) >= 6
    for request, shown in zip(payloads[::2], payloads[1::2], strict=True):
        is_modern = "_meta" in request["params"]
        real = mcp.post(request, headers=headers_for(request, MODERN) if is_modern else {}).json()
        assert shows(shown, real), json.dumps(real, ensure_ascii=False)


def test_the_manuals_new_tool_works(http, make_key):
    with pytest.MonkeyPatch.context() as patch:
        for registry, name in ((SCOPES, "wind"), (TOOLS, "get_beaufort")):
            patch.setitem(registry, name, None)  # So that it is removed afterwards.
            del registry[name]
        exec(blocks("adding-a-tool.md", "python")[0], {})  # noqa: S102
        mcp = Client(http, make_key(scopes=["wind"]))
        assert mcp.answer("get_beaufort", speed_kmh=70) == {"force": 8}
        assert "Hurricane" in mcp.refusal("get_beaufort", speed_kmh=200)


def test_every_setting_is_documented():
    paths = [ROOT / "weathermcp/settings.py", *(ROOT / "tools").rglob("*.py")]
    source = "".join(path.read_text() for path in paths)
    names = set(
        re.findall(r'(?:environment\.\w+|_open_meteo_url|_setting)\(\s*"([A-Z][A-Z_]+)"', source)
    )
    documented = set(re.findall(r"`([A-Z][A-Z_]+)`", (DOCS / "settings.md").read_text()))
    assert len(names) > 20
    assert names - documented == set()


def anchors_in(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_links_between_pages_lead_somewhere():
    for page in (*ROOT.glob("*.md"), *DOCS.glob("*.md")):
        for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            path = page.parent / (target or page.name)
            assert path.exists(), f"{page.name}: {target}"
            assert not anchor or anchor in anchors_in(path), f"{page.name}: {target}#{anchor}"
