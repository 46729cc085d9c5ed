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

pytestmark = pytest.mark.once

CALLER = "127.0.0.2"  # It differs from the proxy's address, so the history can tell them apart.


@pytest.fixture
def server(serve):
    need(nginx_program() and shutil.which("openssl"), "nginx and openssl")
    need(sys.platform == "linux", "Linux, for a second loopback address")
    return serve("--only", "web", **BEHIND_IT).ready()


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


def test_a_key_in_the_path_stays_out_of_the_logs(server, nginx, proxied, make_key):
    key = make_key()
    path, ping = f"/mcp/{key}", message("ping")
    assert proxied.post(path, json=ping).status_code == 200
    # These two are refused before nginx has chosen a location.
    assert proxied.post(path, headers={"X-Padding": "x" * 10_000}).status_code == 400
    assert proxied.post(f"http://127.0.0.1:{nginx.port}{path}").status_code == 400
    server.stop()
    for each in (path, "/mcp", "/health"):
        assert proxied.post(each, json=ping).status_code == 502
    wait_until(lambda: nginx.logs.count("POST /health HTTP") == 2)  # It logs after replying.
    nginx.close()

    for log in ("access.log", "error.log"):
        logged = (nginx.folder / log).read_text()
        assert "POST /mcp HTTP" in logged
        assert "POST /health HTTP" in logged
    assert key not in nginx.logs + server.log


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
