"""The manual's nginx block, in a real nginx in front of a real server."""

import re
import shutil
import ssl
import sys
from contextlib import closing

import httpx
import pytest
from django.contrib.auth.models import User

from tests.harness.client import Client, message
from tests.harness.needs import need
from tests.harness.nginx import Nginx, nginx_program
from tests.harness.processes import ROOT
from weathermcp.history.models import Record

pytestmark = pytest.mark.once

HOST = "weather.example.org"  # Only ever a header: every connection is to loopback.
CALLER = "127.0.0.2"  # It differs from the proxy's address, so the history can tell them apart.


@pytest.fixture
def server(serve):
    need(nginx_program() and shutil.which("openssl"), "nginx and openssl")
    need(sys.platform == "linux", "Linux, for a second loopback address")
    return serve("--only", "web", PUBLIC_URL=f"https://{HOST}", TRUSTED_PROXIES="127.0.0.1").ready()


@pytest.fixture
def nginx(server, tmp_path):
    manual = (ROOT / "docs/deployment.md").read_text()
    (block,) = re.findall(r"```nginx\n(.*?)```", manual, re.DOTALL)
    with closing(Nginx(block, tmp_path, server.port)) as running:
        yield running


@pytest.fixture
def proxied(nginx):
    trust = ssl.create_default_context(cafile=nginx.certificate)
    with httpx.Client(
        base_url=f"https://127.0.0.1:{nginx.port}",
        headers={"Host": HOST},
        transport=httpx.HTTPTransport(verify=trust, local_address=CALLER),
        timeout=30,
        trust_env=False,
    ) as client:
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
    nginx.close()

    for log in ("access.log", "error.log"):
        logged = (nginx.folder / log).read_text()
        assert "POST /mcp HTTP" in logged
        assert "POST /health HTTP" in logged
    assert key not in nginx.logs + server.log
