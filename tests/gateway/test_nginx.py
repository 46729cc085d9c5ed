"""The manual's nginx block, in a real nginx in front of a real server."""

import shutil
import sys
from contextlib import closing

import pytest
from django.contrib.auth.models import User

from tests.harness.client import Client, message
from tests.harness.needs import need
from tests.harness.nginx import BEHIND_IT, HOST, Nginx, nginx_program
from tests.harness.programs import is_listening, wait_until
from weathermcp.history.models import Record

pytestmark = [pytest.mark.drill, pytest.mark.once]


CALLER = "127.0.0.2"  # It differs from the proxy's address, so the history can tell them apart.
ENVIRONMENT_KEY = "plainletters"  # MCP_API_KEY need not look like a key.
PLACES_FOR_A_KEY = [
    "/mcp/{}",
    "/.well-known/oauth-protected-resource/mcp/{}",
    "/.well-known/openid-configuration/mcp/{}",
    "/mcp/{}/.well-known/openid-configuration",
    "/authorize?resource=https%3A%2F%2Fweather.example.org%2Fmcp%2F{}",
    "/admin/keys/apikey/?q={}",
    "/mcp?key={}",
    "/MCP/{}",
    "/mcp{}",
    "/{}/mcp",
]


@pytest.fixture
def server(serve):
    need(nginx_program() and shutil.which("openssl"), "nginx and openssl")
    need(sys.platform == "linux", "Linux, for a second loopback address")
    return serve("--only", "web", **BEHIND_IT, MCP_API_KEY=ENVIRONMENT_KEY).ready()


@pytest.fixture
def nginx(server, tmp_path):
    with closing(Nginx(tmp_path, server.port)) as running:
        yield running


@pytest.fixture
def proxied(nginx):
    with nginx.client(local_address=CALLER) as client:
        yield client


def test_calls_and_logins_get_through_with_the_callers_address(proxied, make_key):
    key = make_key()
    proxied.headers["X-Forwarded-For"] = "192.0.2.1"  # A caller's own claim counts for nothing.
    replies = [Client(proxied, key).post(message("ping"), path=path) for path in ("/mcp", "/mcp/")]
    replies.append(proxied.post(f"/mcp/{key}", json=message("ping")))
    assert [reply.status_code for reply in replies] == [200] * 3
    assert [reply.json()["result"] for reply in replies] == [{}] * 3
    assert list(Record.objects.values_list("address", flat=True)) == [CALLER] * 3

    User.objects.create_superuser("ada", password="a password")
    assert proxied.get("/admin/login/").status_code == 200
    token = proxied.cookies["csrftoken"]
    form = {"username": "ada", "password": "a password", "csrfmiddlewaretoken": token}
    login = proxied.post("/admin/login/", data=form, headers={"Origin": f"https://{HOST}"})
    assert (login.status_code, login.headers["Location"]) == (302, "/admin/")
    assert "Log out" in proxied.get("/admin/").text


def test_no_key_reaches_a_log_whatever_part_of_the_url_holds_it(server, nginx, proxied, make_key):
    keys, ping = [make_key(), ENVIRONMENT_KEY], message("ping")
    paths = [place.format(key) for place in PLACES_FOR_A_KEY for key in keys]

    def send_them():
        for path in paths:
            proxied.post(path, json=ping)
            proxied.get(path)
            proxied.get("/readyz", headers={"Referer": f"https://{HOST}{path}"})

    assert proxied.post(paths[0], json=ping).status_code == 200
    # These two are refused before nginx has chosen a location.
    assert proxied.post(paths[0], headers={"X-Padding": "x" * 10_000}).status_code == 400
    assert proxied.post(f"http://127.0.0.1:{nginx.port}{paths[0]}").status_code == 400
    send_them()
    server.stop()
    send_them()  # Each of these is now an error.
    for each in ("/mcp", "/health"):
        assert proxied.post(each, json=ping).status_code == 502
    wait_until(lambda: "POST /health HTTP" in nginx.logs)  # It logs after replying.
    nginx.close()

    assert [key for key in keys if key in nginx.logs + server.log] == []
    assert '"POST /mcp/... HTTP/1.1" 200' in nginx.logs
    assert '"POST /mcp HTTP/1.1" 502' in nginx.logs


def test_calls_go_to_the_other_node_while_one_is_down(server, serve, make_key, tmp_path):
    other = serve("--only", "web", **BEHIND_IT).ready()
    with closing(Nginx(tmp_path, server.port, other.port)) as nginx, nginx.client() as proxied:
        client = Client(proxied, make_key())
        replies = [client.rpc("ping") for _ in range(4)]
        wait_until(lambda: server.events("request") and other.events("request"))
        other.kill()
        wait_until(lambda: not is_listening(other.port))
        replies += [client.rpc("ping") for _ in range(4)]
    assert [reply.status_code for reply in replies] == [200] * 8
    assert Record.objects.count() == 8
