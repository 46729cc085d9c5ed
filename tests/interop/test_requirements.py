"""The steps of features/interop.feature."""

import json
import re
import threading
from contextlib import contextmanager
from datetime import date, timedelta
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import Error as BrowserError
from pytest_bdd import given, parsers, scenarios, then, when

from tests.harness.client import MODERN, headers_for, message
from tests.harness.processes import PROGRAM
from tests.harness.programs import wait_until
from tests.interop import peers
from weathermcp.history.models import Record

pytestmark = [pytest.mark.drill, pytest.mark.once]

scenarios("interop.feature")

CALL = {"name": "get_weather", "arguments": {"city": "Mumbai"}}
FETCH = """async ([url, options]) => {
    const reply = await fetch(url, {method: "POST", ...options});
    const headers = Object.fromEntries(reply.headers);
    return {status: reply.status, headers, text: await reply.text()};
}"""


@pytest.fixture
def key(make_key):
    return make_key("interop")


@given(parsers.parse("it is {degrees:g} degrees everywhere"))
def set_temperature(sky, degrees):
    sky(temperature=degrees)


@given("a running server", target_fixture="server")
def running_server(serve):
    # Not the shared one, which may remember another sky.
    return serve("--only", "web").ready()


# IO-1


@when("the example client starts the service on stdio and initialises", target_fixture="output")
def run_client():
    return peers.run(*peers.CLIENT_EXAMPLE, "--legacy", *PROGRAM, "stdio").stdout


@then("it lists get_weather and get_forecast")
def lists_tools(output):
    assert {"get_weather", "get_forecast"} <= set(re.search("Tools: (.*)", output)[1].split(", "))


@then(parsers.parse("it shows {degrees} degrees for Mumbai, rounded as people say it"))
def shows_weather(output, degrees):
    assert re.search(rf"^Mumbai, .*India.* {re.escape(degrees)}°C", output, re.MULTILINE)


@then(parsers.parse("it shows three days of {degrees} degrees for Chennai"))
def shows_forecast(output, degrees):
    forecast = output.partition("\nChennai, ")[2]
    rows = re.findall(r"^  (\S+)  \S+ to (\S+) °C", forecast, re.MULTILINE)
    first = date.fromisoformat(rows[0][0])
    assert rows == [(str(first + timedelta(days)), degrees) for days in range(3)]


# IO-2


@when("the example agents ask it how warm Mumbai is", target_fixture="output")
def run_agents(server, key):
    script = peers.EXAMPLES / "interop.py"
    return peers.run_python("agents", script, f"{server.url}/mcp", WEATHERMCP_KEY=key).stdout


@then(parsers.parse("{framework} answers {degrees} degrees"))
def framework_answers(output, framework, degrees):
    assert f"{framework}: It is {degrees} °C in Mumbai." in output.splitlines()


@then("the server has recorded a call from each")
def two_calls_recorded():
    calls = Record.objects.filter(key_name="interop", tool="get_weather", outcome="ok")
    assert wait_until(lambda: calls.count() == 2)


# VS-6


@when(
    "a client posts a 2024-11-05 handshake, a list and a call, with no MCP headers",
    target_fixture="results",
)
def post_plainly(server, key):
    def post(body):
        return server.http.post(f"/mcp/{key}", json=body).raise_for_status()

    hello = {
        "protocolVersion": "2024-11-05",
        "capabilities": {},
        "clientInfo": {"name": "plain", "version": "1"},
    }
    replies = {"opening": post(message("initialize", hello))}
    assert post({"jsonrpc": "2.0", "method": "notifications/initialized"}).status_code == 202
    replies |= {"list": post(message("tools/list")), "call": post(message("tools/call", CALL))}
    return {name: reply.json()["result"] for name, reply in replies.items()}


@then("the server agrees to 2024-11-05 and lists get_weather")
def agrees(results):
    assert results["opening"]["protocolVersion"] == "2024-11-05"
    assert "get_weather" in [tool["name"] for tool in results["list"]["tools"]]


@then(parsers.parse("the text of the result says {degrees} degrees"))
def text_says(results, degrees):
    assert f"{degrees}°C" in results["call"]["content"][0]["text"]


@contextmanager
def site(folder):
    handler = partial(SimpleHTTPRequestHandler, directory=folder)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


@pytest.fixture
def origins(tmp_path):
    with site(tmp_path) as allowed, site(tmp_path) as other:
        yield {"that": allowed, "another": other}


@pytest.fixture
def call_from_page(page, server):
    def call(key, revision):
        body = message("tools/call", CALL, revision)
        headers = {"Authorization": f"Bearer {key}", "Content-Type": "application/json"}
        options = {"headers": headers | headers_for(body, revision), "body": json.dumps(body)}
        return page.evaluate(FETCH, [f"{server.url}/mcp", options])

    return call


@given("a server that allows one site", target_fixture="server")
def server_for_one_site(serve, origins):
    return serve("--only", "web", MCP_ALLOWED_ORIGINS=origins["that"]).ready()


@when(parsers.parse("a page of {which} site opens in Chromium"))
def open_page(page, origins, which):
    assert page.goto(origins[which]).ok


@then(parsers.parse("its script reads {degrees:g} degrees, in a legacy and in a modern revision"))
def script_reads(call_from_page, key, degrees):
    for revision in ("2025-11-25", MODERN):
        reply = call_from_page(key, revision)
        weather = json.loads(reply["text"])["result"]["structuredContent"]
        assert weather["current"]["temperature"] == degrees
        assert reply["headers"]["x-request-id"]


@then("its script can read why a wrong key is refused")
def script_reads_refusal(call_from_page):
    reply = call_from_page("wrong", MODERN)
    assert (reply["status"], reply["headers"]["www-authenticate"]) == (401, "Bearer")
    assert "The API key is not valid." in reply["text"]


@then("the browser keeps its script from calling the server")
def script_is_blocked(page, call_from_page, key):
    with (
        page.expect_console_message(lambda line: "blocked by CORS policy" in line.text),
        pytest.raises(BrowserError, match="Failed to fetch"),
    ):
        call_from_page(key, MODERN)


@then("the server refuses a request that needs no preflight, even with a valid key")
def simple_request_is_refused(page, server, key):
    options = {"mode": "no-cors", "body": json.dumps(message("tools/call", CALL))}
    page.evaluate(FETCH, [f"{server.url}/mcp/{key}", options])

    # The script cannot see the reply, so the server's own record has to tell.
    record = wait_until(Record.objects.filter(client__contains="Chrome").first)
    assert record.status == 403
    assert "This origin is not allowed." in record.error
