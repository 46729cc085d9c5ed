"""Reads stored data back in every way that users can. A release and today's code both do this."""

import csv
import io
import json

from tests.releases import accounts, clock, console, databases, personal
from tests.releases.installs import ENVIRONMENT_KEY
from tests.releases.offer import metric_families
from tests.releases.scenario import failing, send_notices

# These tell of the configuration, and not of what is stored.
UNSTORED_METRICS = {"weathermcp_quota_limit"}


def restore(data, script, plan):
    databases.restore(data, script)
    (data["WEATHERMCP_HOME"] / "secret-key").write_text(plan["secret_key"])
    if "spool" in plan:
        with databases.spool_of(data) as spool:
            spool.executescript(plan["spool"])


def read_back(install, upstreams, plan):
    """In this order, since calls add to the history, the totals and the state of health."""
    install = install.with_settings(plan.get("settings", {}))
    with clock.stopped_at(plan["time"]):
        seen = {"history": _history(install)}
        if "people" in plan:  # Format 1 has neither notices nor people.
            seen["notices"] = send_notices(install, upstreams)
        if "personal_questions" in plan:  # Formats 1 and 2 have no preferences and no watches.
            with failing(upstreams):
                seen["delivered"] = personal.deliver(install)
        with failing(upstreams), install.serving() as server:
            seen |= {
                "totals": _totals(server),
                "health": _health(server),
                "sessions": _sessions(server, plan),
                "logins": {
                    name: bool(console.log_in(server, name, password))
                    for name, password in plan["passwords"].items()
                },
                "answers": answers(server.client(ENVIRONMENT_KEY), plan["questions"]),
                "keys": {name: _powers(server, secret) for name, secret in plan["keys"].items()},
                "real_server_sees_demo_data": not server.client(ENVIRONMENT_KEY).result(
                    plan["demo_question"][0], **plan["demo_question"][1]
                )["isError"],
            }
            if "personal_questions" in plan:
                seen |= _personal(server, plan)
            if "people" in plan:
                with accounts.company_provider():
                    seen["people"] = accounts.read_back(server, plan["people"])
        # Its simulator is up, so it is the time of fetching that shows the stored row was used.
        return seen | {"demo": _essence(install.ask_demo(*plan["demo_question"]))}


def answers(mcp, questions):
    return {
        f"{tool} {json.dumps(arguments, ensure_ascii=False)}": _essence(
            mcp.result(tool, **arguments)
        )
        for tool, arguments in questions
    }


def _personal(server, plan):
    mcp = server.client(plan["keys"]["personal"])
    with console.browser(server, plan["sessions"]["boss"]) as boss:
        assert plan["missed_place"] in boss.get("/admin/weather/missed/").text
    return {
        "personal_answers": answers(mcp, plan["personal_questions"]),
        "events": personal.polled(mcp, plan["time"]),
    }


def _essence(result):
    """The text beside the fields is for a model to read, and grows when they do."""
    if result["isError"]:
        return {"refusal": result["content"][0]["text"].partition(". ")[0]}
    return result["structuredContent"]


def _history(install):
    table = install.run("history", "export", "--format", "csv")
    return {
        "jsonl": [json.loads(line) for line in install.run("history", "export").splitlines()],
        "csv": list(csv.DictReader(io.StringIO(table))),
    }


def _totals(server):
    return {
        f"{sample.name} {sorted(sample.labels.items())}": round(sample.value, 6)
        for family in metric_families(server)
        if family.name not in UNSTORED_METRICS
        for sample in family.samples
    }


def _health(server):
    health = server.health()
    return {
        "uptime": {name: check["uptime_percent"] for name, check in health["checks"].items()},
        "incidents": {
            f"{each['check']} {each['started_at']}": each for each in health["incidents"]
        },
        "metrics": health["metrics"],
    }


def _sessions(server, plan):
    """What each person, still logged in from before, may and may not open."""
    seen = {}
    for name, session in plan["sessions"].items():
        with console.browser(server, session) as visitor:
            seen[name] = {path: console.visit(visitor, path) for path in plan["pages"]}
    return seen


def _powers(server, secret):
    mcp, bearer = server.client(secret), {"Authorization": f"Bearer {secret}"}
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
    weather = mcp.call("get_weather", city="London")
    listing = mcp.rpc("tools/list").json().get("result", {"tools": []})
    tools = {tool["name"] for tool in listing["tools"]}
    answer = weather.json().get("result", {}).get("structuredContent")
    return {
        "call": weather.status_code,
        "answered": answer is not None,
        "hours": answer and len(answer.get("hourly", [])),
        "in_path": server.http.post(f"/mcp/{secret}", json=call).status_code,
        "in_header": server.http.post(
            "/mcp/", json=call, headers={"X-API-Key": secret}
        ).status_code,
        "metrics": server.http.get("/metrics", headers=bearer).status_code,
        "forecasts": "get_forecast" in tools,
        "stores": "vector-store-delete" in tools,
    }
