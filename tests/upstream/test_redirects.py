"""No redirect leads a credential to another origin, or out of TLS."""

import subprocess
from contextlib import ExitStack

import pytest
import requests
from werkzeug import Request, Response
from werkzeug.serving import make_server

from weathermcp.accounts.sign_in.oidc import ProviderSession
from weathermcp.storage import threads
from weathermcp.upstream import http_client, transport


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    """One file with a throwaway key and its certificate."""
    path = tmp_path_factory.mktemp("tls") / "loopback.pem"
    made = subprocess.run(
        [
            *("openssl", "req", "-x509", "-nodes", "-subj", "/CN=throwaway", "-keyout", "-"),
            *("-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"),
            *("-addext", "subjectAltName=IP:127.0.0.1"),
        ],
        capture_output=True,
        check=True,
    )
    path.write_bytes(made.stdout)
    return str(path)


@pytest.fixture
def site(certificate, monkeypatch):
    """`site("https")` gives a new server's URL and the paths asked of it. /moved?to= redirects."""
    monkeypatch.setenv("SSL_CERT_FILE", certificate)

    def start(scheme):
        paths = []

        @Request.application
        def answer(request):
            paths.append(request.path)
            request.get_data()
            if to := request.args.get("to"):
                return Response(status=307, headers={"Location": to})
            return Response("arrived")

        tls = (certificate, certificate) if scheme == "https" else None
        server = make_server("127.0.0.1", 0, answer, threaded=True, ssl_context=tls)
        threads.start("site", lambda: server.serve_forever(0.01))
        stack.callback(server.shutdown)
        return f"{scheme}://127.0.0.1:{server.port}", paths

    with ExitStack() as stack:
        yield start


ELSEWHERE = [("https", "http"), ("https", "https"), ("http", "http")]


@pytest.mark.parametrize(("ours", "theirs"), ELSEWHERE)
def test_an_upstream_is_followed_only_within_its_origin(site, ours, theirs):
    (url, _), (elsewhere, reached) = site(ours), site(theirs)

    def follow(to):
        request = transport.Request("/moved", {"to": to}, {"X-Auth-Token": "made-up"})
        return transport.send(url, request, 30)

    assert follow("/new").body == b"arrived"
    assert follow(f"{elsewhere}/new").status == 307
    assert reached == []


@pytest.mark.parametrize(("ours", "theirs"), ELSEWHERE)
@pytest.mark.parametrize("secret", [{"data": {"client_secret": "made-up"}}, {"auth": ("a", "b")}])
def test_a_sign_in_provider_cannot_lead_a_secret_elsewhere(site, ours, theirs, secret):
    (url, _), (elsewhere, reached) = site(ours), site(theirs)
    with ProviderSession() as calls:
        assert calls.post(f"{url}/moved?to=/new", **secret).text == "arrived"
        with pytest.raises(requests.RequestException):
            calls.post(f"{url}/moved?to={elsewhere}/new", **secret)
    assert reached == []


def test_a_sign_in_providers_keys_may_move_but_not_out_of_tls(site):
    (url, _), (secure, _), (plain, reached) = site("https"), site("https"), site("http")
    with ProviderSession() as calls:
        assert calls.get(f"{url}/moved?to={secure}/keys").text == "arrived"
        with pytest.raises(requests.RequestException):
            calls.get(f"{url}/moved?to={plain}/keys")
    assert reached == []


@pytest.mark.parametrize(
    ("url", "target", "is_followed"),
    [
        ("https://a.example/x", "https://A.example:443/y", True),
        ("http://a.example/x", "https://a.example/x", True),
        ("https://a.example/x", "http://a.example/x", False),
        ("https://a.example/x", "http://a.example:443/x", False),
        ("https://a.example:8443/x", "http://a.example:8443/x", False),
        ("http://a.example/x", "https://a.example:8443/x", False),
        ("https://a.example/x", "https://www.a.example/x", False),
        ("https://a.example/x", "https://a.example@b.example/x", False),
        ("https://a.example/x", "ftp://a.example/x", False),
    ],
)
def test_the_only_other_origin_is_the_same_site_over_tls(url, target, is_followed):
    assert http_client.stays_in_origin(url, target) == is_followed
