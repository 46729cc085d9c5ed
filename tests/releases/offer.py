"""What the manual lets a program rely on in some version, and what a later one has lost of it."""

import json
import re
import subprocess
from functools import partial
from pathlib import Path

from prometheus_client.parser import text_string_to_metric_families

from tests.harness.client import REVISIONS
from tests.harness.processes import environment
from tests.releases import compare, personal
from tests.releases.describe import PUBLIC
from tests.releases.installs import ENVIRONMENT_KEY

COMPARISONS = {
    "revisions": compare.missing_names,
    "arguments": partial(compare.each_kept, compare.narrowed_input),
    "results": partial(compare.each_kept, compare.weakened_output),
    "prompts": partial(compare.each_kept, compare.narrowed_input),
    "resources": compare.changed_values,
    "metrics": compare.changed_values,
    "csv_columns": compare.moved_names,
    "settings": compare.changed_values,
    "commands": partial(compare.each_kept, compare.narrowed_input),
    "imports": partial(compare.each_kept, compare.narrowed_input),
    "members": partial(compare.each_kept, compare.missing_names),
    # "routes" are visited on stored data, where a redirect can be followed to a page that works.
    # "columns" names the tables whose rows are compared.
}


def losses(release, today):
    words = set(release.read("manual.json"))
    released, today = (_documented(each, words) for each in (release.read("offer.json"), today))
    return [
        loss
        for part, comparison in COMPARISONS.items()
        for loss in comparison(released[part], today[part], part)
    ]


def take(install, python):
    script = [python, "-P", Path(__file__).with_name("describe.py")]
    declared = json.loads(subprocess.check_output(script, env=environment(**install.settings)))
    personal_key = install.run("keys", "create", "personal", *personal.KEY_FLAGS).strip()
    # A demo has every tool switched on.
    with install.serving("--demo") as server:
        served = _served(server, personal_key)
    header = install.run("history", "export", "--format", "csv").splitlines()[0]
    declared["results"] = {name: _bare(declared["results"][name]) for name in served["arguments"]}
    return served | {"csv_columns": header.split(",")} | declared


def metric_families(server):
    reply = server.http.get("/metrics", headers={"Authorization": f"Bearer {ENVIRONMENT_KEY}"})
    return list(text_string_to_metric_families(reply.raise_for_status().text))


def words_in(manual):
    """The identifiers in the code of the page that describes the Python API."""
    code = re.findall(r"```.*?```|`[^`]+`", manual, re.DOTALL)
    return sorted(set(re.findall(r"\w+", " ".join(code))))


def _documented(offered, words):
    """Leave out the modules, parameters and attributes that the release's manual did not show."""

    def is_public(path):
        module, _, name = path.rpartition(".")
        return module in PUBLIC and name in (PUBLIC[module] or [name])

    def shown(names):
        return [name for name in names if name.removeprefix("is ") in words]

    imports = {
        path: {
            "properties": {name: {} for name in shown(signature["properties"])},
            "required": signature["required"],
            "positional": shown(signature["positional"]),
        }
        for path, signature in offered["imports"].items()
        if is_public(path)
    }
    members = {path: shown(names) for path, names in offered["members"].items() if is_public(path)}
    return offered | {"imports": imports, "members": members}


def _served(server, personal_key):
    mcp = server.client(ENVIRONMENT_KEY)

    def listed(method, name):
        return mcp.rpc(method).json()["result"][name]

    # The key from the environment has no personal scope, so it is not shown those tools.
    tools = server.client(personal_key).rpc("tools/list").json()["result"]["tools"]
    tools += listed("tools/list", "tools")
    resources = listed("resources/list", "resources")
    resources += listed("resources/templates/list", "resourceTemplates")
    weather = mcp.answer("get_weather", city="London")  # A metric shows its labels once it counts.
    # The default units are the caller's own, so no schema can state them. An answer shows those of
    # a caller who has chosen none.
    default_units = {"°C": "metric", "°F": "imperial"}[weather["units"]["temperature"]]
    for tool in tools:
        tool["inputSchema"]["properties"].get("units", {}).setdefault("default", default_units)
    return {
        "revisions": [each for each in REVISIONS if mcp.rpc("tools/list", {}, each).is_success],
        "arguments": {tool["name"]: _bare(tool["inputSchema"]) for tool in tools},
        "prompts": {each["name"]: _as_schema(each) for each in listed("prompts/list", "prompts")},
        "resources": {
            each.get("uri") or each["uriTemplate"]: each["mimeType"] for each in resources
        },
        "metrics": {
            family.name: {
                "type": family.type,
                "labels": sorted({label for sample in family.samples for label in sample.labels}),
            }
            for family in metric_families(server)
        },
    }


def _bare(schema):
    """Without the descriptions, which are free to change. A field may have that name too."""
    return {
        word: _bare(value) if isinstance(value, dict) else value
        for word, value in schema.items()
        if not (word == "description" and isinstance(value, str))
    }


def _as_schema(prompt):
    arguments = prompt.get("arguments", [])
    return {
        "properties": {each["name"]: {} for each in arguments},
        "required": [each["name"] for each in arguments if each.get("required")],
    }
