"""Every kind of outbound call, through real proxies and with a company's own certificates."""

import io
import json
import os
import re
import ssl
import subprocess
import sys
import threading
from urllib.parse import urlsplit

import pytest
from django.core.management import CommandError, call_command
from oauth2_provider import cimd
from werkzeug import Request, Response
from werkzeug.serving import make_server

from tests.harness.client import message
from tests.harness.company_network import HOST, CompanyNetwork, stand_in_for_the_resolver
from tests.harness.oauth import CALLBACK, App
from tests.harness.processes import ROOT, manage
from tests.harness.programs import free_port
from tests.harness.sign_in import COMPANY, new_browser
from weathermcp.core import logs
from weathermcp.health import notices
from weathermcp.upstream import network, transport
from weathermcp.upstream.errors import Outage, Unreachable
from weathermcp.upstream.service_status import FAILURES_TO_OPEN
from weathermcp.upstream.services import SERVICES

pytestmark = pytest.mark.once

URL = f"https://{HOST}"
PASSWORD = "made-up-password"
LOGIN = f"ann:{PASSWORD}"


@pytest.fixture(autouse=True)
def env(monkeypatch):
    """`env(NAME=value)` sets variables. None of this machine's proxies or certificates is set."""
    for name in list(os.environ):
        if name.lower().endswith("_proxy") or name.startswith("SSL_CERT_"):
            monkeypatch.delenv(name)
    return lambda **values: [monkeypatch.setenv(name, str(values[name])) for name in values]


@pytest.fixture(autouse=True)
def dns(monkeypatch):
    return stand_in_for_the_resolver(monkeypatch)


@pytest.fixture
def company(tmp_path, env):
    with CompanyNetwork(tmp_path) as company:
        env(SSL_CERT_FILE=company.authority)
        yield company


@pytest.fixture(scope="module")
def site():
    """The port of a server whose one document is both an OAuth client's and a provider's."""

    @Request.application
    def answer(request):
        if request.path == "/moved":
            target = request.args.get("to", "/client.json")
            return lambda environ, start: start("302 Found", [("Location", target)]) and []
        document = {
            "client_id": f"https://{request.host}{request.path}",
            "redirect_uris": [CALLBACK],
            "authorization_endpoint": f"{URL}/authorize",
            "token_endpoint": f"{URL}/token",
            "padding": "x" * (100_000 if request.path == "/large" else 0),
        }
        request.get_data()
        return Response(json.dumps(document), content_type="application/json")

    server = make_server("127.0.0.1", 0, answer, threaded=True)
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    yield server.port
    server.shutdown()


def status_of(url=URL):
    return transport.send(url, transport.Request(""), 10).status


def failure_of(url=URL):
    with pytest.raises(Unreachable) as caught:
        status_of(url)
    return str(caught.value)


def doctor(*flags):
    output = io.StringIO()
    with pytest.raises(CommandError):
        call_command("doctor", *flags, stdout=output)
    return output.getvalue()


@pytest.mark.parametrize(
    ("name", "start"),
    [
        ("HTTPS_PROXY", "http://"),
        ("https_proxy", ""),
        ("ALL_PROXY", "socks5://"),
        ("ALL_PROXY", "socks5h://"),
        ("all_proxy", "socks://"),
    ],
)
def test_a_forecast_comes_through_a_proxy(mcp, upstreams, company, env, settings, name, start):
    kind = company.socks_proxy if "socks" in start else company.http_proxy
    proxy = kind(company.tls(urlsplit(upstreams.url).port), "ann:p/s@s")
    env(**{name: f"{start}ann:p%2Fs@s@127.0.0.1:{proxy}/"}, NO_PROXY="[::1],fd00::/8")
    settings.OPEN_METEO_FORECAST_URL = f"{URL}/open_meteo_forecast"

    assert mcp.answer("get_weather", city="London")["source"]["provider"] == "open-meteo"
    assert set(company.asked) == {f"{HOST}:443"}  # The other upstreams are on loopback.


def test_a_proxy_may_itself_use_tls(company, site, env):
    proxy = company.tls(company.http_proxy(company.tls(site)), "localhost")
    env(HTTPS_PROXY=f"https://localhost:{proxy}")
    assert (status_of(), company.asked) == (200, [f"{HOST}:443"])


def test_loopback_needs_no_proxy_and_plain_http_no_certificates(site, env):
    env(ALL_PROXY="not a proxy", NO_PROXY="[", SSL_CERT_FILE="/missing")
    assert status_of(f"http://127.0.0.1:{site}") == status_of(f"http://localhost:{site}") == 200
    for host in ("[::1]", "127.8.0.1", "[::ffff:127.0.0.1]", "a.localhost", "LOCALHOST."):
        assert network.proxy_for(f"https://{host}/") is None


@pytest.mark.parametrize(
    ("no_proxy", "direct", "proxied"),
    [
        ("[::1],fd00::/8", "[fd12::1]", "[fe00::1]"),
        ("[fd00::]/8", "[fd12::1]", "a.test"),
        ("[fd00::1]:8443", "[fd00:0::1]:8443", "[fd00::1]"),
        ("10.0.0.0/8", "10.1.2.3", "11.0.0.0"),
        ("b.test, A.test", "www.a.test", "nota.test"),
        (".a.test", "a.test.", "a.test.b.test"),
        ("<local>;*.a.test", "www.a.test", "b.test"),
        ("a.test:443", "a.test", "a.test:8443"),
        ("https://a.test", "a.test", "b.test"),
    ],
)
def test_no_proxy_lists_domains_addresses_and_networks(env, no_proxy, direct, proxied):
    env(HTTPS_PROXY="127.0.0.1:9", NO_PROXY=no_proxy)
    assert network.proxy_for(f"https://{direct}/") is None
    assert network.proxy_for(f"https://{proxied}/").address == "http://127.0.0.1:9"
    env(NO_PROXY=f"{no_proxy},*")
    assert network.proxy_for(f"https://{proxied}/") is None


@pytest.mark.parametrize(
    ("value", "reason"),
    [
        ("http://127.0.0.1:{http}", "wants a user name and password (status 407)"),
        ("http://bob:{password}@127.0.0.1:{http}", "refused our user name and password"),
        ("socks5://127.0.0.1:{socks}", "wants a user name and password"),
        ("socks5://bob:{password}@127.0.0.1:{socks}", "refused our user name and password"),
        ("http://127.0.0.1:{forbids}", "does not allow calls to it (status 403)"),
        ("http://127.0.0.1:{fails}", "could not reach it (status 502)"),
        ("http://ann:{password}@127.0.0.1:{closed}", "could not be reached"),
        ("socks5://ann:{password}@unknown.test", "could not be reached"),
        ("socks5://127.0.0.1:{other}", "does not speak SOCKS5"),
        ("socks4://ann:{password}@127.0.0.1:{socks}", "must start with http://"),
        ("http://ann:12/{password}@127.0.0.1:{http}", "must look like"),
        ("http://ann:{password}", "must look like"),
        ("http://127.0.0.1:99999", "must look like"),
        ("http://two words", "must look like"),
        ("http://[", "must look like"),
        ("http://127.0.0.999:{http}", "must look like"),
        ("socks5://ann:{password:x<256}@127.0.0.1:{socks}", "cannot take a name or password"),
    ],
)
def test_a_proxys_fault_is_named_without_its_password(company, site, env, value, reason):
    ports = {
        "http": company.http_proxy(site, LOGIN),
        "socks": company.socks_proxy(site, LOGIN),
        "forbids": company.http_proxy(site, refuse=403),
        "fails": company.http_proxy(site, refuse=502),
        "other": company.hangs_up(),
        "closed": free_port(),
    }
    env(ALL_PROXY=value.format(password=PASSWORD, **ports))
    failure = failure_of()
    assert failure.startswith(f"the proxy in ALL_PROXY {reason}")
    assert PASSWORD not in failure


def test_a_407_for_plain_http_is_the_proxys_too(company, site, env):
    env(HTTP_PROXY=f"127.0.0.1:{company.http_proxy(site)}")
    assert failure_of(f"http://{HOST}").startswith("the proxy in HTTP_PROXY wants a user name")


@pytest.mark.parametrize("url", ["http://127.0.0.1:99999", "http://xn--a.test", "ftp://localhost"])
def test_an_address_that_is_no_url_is_named(url):
    assert failure_of(url) == "its address is not a valid URL"


def test_a_redirect_to_a_malformed_host_is_an_outage(site):
    with pytest.raises(Outage, match="it redirects to an address that is not a valid URL"):
        status_of(f"http://127.0.0.1:{site}/moved?to=http://xn--a.test")


def test_an_open_circuit_breaker_still_names_the_proxy(mcp, env, settings):
    env(HTTPS_PROXY="ftp://127.0.0.1")
    settings.OPEN_METEO_FORECAST_URL = settings.MET_NO_URL = URL
    *_, last = (mcp.refusal("get_weather", city="London") for _ in range(FAILURES_TO_OPEN + 1))
    assert "it has been failing (the proxy in HTTPS_PROXY must start with" in last


def test_a_certificates_fault_is_named(company, site, dns, monkeypatch):
    dns[HOST] = ["127.0.0.1"]
    assert status_of(good := f"{URL}:{company.tls(site)}") == 200
    assert failure_of(f"{URL}:{company.tls(site, days=-1)}") == "its certificate has expired"
    assert failure_of(f"{URL}:{company.tls(site, 'a.test')}").endswith("is for another host")
    assert failure_of(f"{URL}:{site}") == "the TLS handshake with it failed"
    monkeypatch.delenv("SSL_CERT_FILE")
    assert failure_of(good) == "its certificate is not trusted by the system's store"


def test_a_bad_certificate_setting_is_named(company, site, env, tmp_path):
    url = f"https://localhost:{company.tls(site, 'localhost')}"
    for path, reason in [
        (tmp_path / "missing.pem", "names a file that does not exist"),
        (tmp_path, "names no file that can be read"),
        (ROOT / "LICENSE", "holds no certificate in the PEM format"),
    ]:
        env(SSL_CERT_FILE=path)
        assert failure_of(url) == f"SSL_CERT_FILE {reason}"
    (folder := tmp_path / "certificates").mkdir()
    company.authority.rename(folder / "authority.pem")
    env(SSL_CERT_FILE="", SSL_CERT_DIR=folder)
    assert failure_of(url) == "SSL_CERT_DIR names no folder that `openssl rehash` has indexed"
    subprocess.run(["openssl", "rehash", folder], check=True)
    assert status_of(url) == 200


def test_an_authority_in_openssls_default_file_is_trusted(company, site, monkeypatch):
    """No setting is passed on. Here SSL_CERT_FILE only moves OpenSSL's own default file."""
    systems = network._load_certificates.__wrapped__(None, None)
    monkeypatch.setattr(network, "tls_context", lambda: systems)
    assert status_of(f"https://localhost:{company.tls(site, 'localhost')}") == 200


def test_an_authority_that_truststore_finds_in_the_system_is_trusted(
    company, site, monkeypatch, request
):
    """This Python's OpenSSL is made to know no store, so truststore looks for the system's."""
    monkeypatch.delenv("SSL_CERT_FILE")
    nowhere = ssl.get_default_verify_paths()._replace(cafile=None, capath=None)
    monkeypatch.setattr(ssl, "get_default_verify_paths", lambda: nowhere)
    monkeypatch.setattr("truststore._openssl._CA_FILE_CANDIDATES", [company.authority])
    network._load_certificates.cache_clear()
    request.addfinalizer(network._load_certificates.cache_clear)

    assert status_of(f"https://localhost:{company.tls(site, 'localhost')}") == 200
    assert failure_of(f"https://localhost:{company.tls(site)}").endswith("is for another host")


@pytest.mark.drill
def test_the_caller_health_and_doctor_are_told(mcp, http, company, site, env, settings, capfd):
    proxy = f"127.0.0.1:{company.http_proxy(site, LOGIN)}"
    env(HTTPS_PROXY=f"bob:{PASSWORD}@{proxy}")
    settings.OPEN_METEO_FORECAST_URL = settings.MET_NO_URL = settings.OIDC_ISSUER = URL
    reason = "he proxy in HTTPS_PROXY refused our user name and password (status 407)"

    told = [mcp.refusal("get_weather", city="London")]
    told += [http.get("/health", headers={"Accept": "application/json"}).text, doctor()]
    logs.flush()

    for text in (*told, capfd.readouterr().err):
        assert (reason in text, PASSWORD in text) == (True, False), text
    assert f"Proxy: http://{proxy}, from HTTPS_PROXY" in told[-1]
    assert f"FAIL  Company sign-in: T{reason}. Correct that setting" in told[-1]


def test_doctor_says_how_to_trust_a_companys_authority(company, site, monkeypatch, settings):
    settings.OIDC_ISSUER = f"https://localhost:{company.tls(site, 'localhost')}"
    monkeypatch.delenv("SSL_CERT_FILE")
    assert "not trusted by the system's store. Add your company's CA" in doctor()


def test_doctor_names_each_bad_setting_though_the_demo_works(env, settings):
    settings.SIMULATOR_URL = ""  # So that the fixture ends the demo after the test.
    env(http_proxy=f"ftp://{LOGIN}@127.0.0.1", NO_PROXY="a.test,10.*", SSL_CERT_FILE="/missing")
    report = doctor("--demo")
    assert [line.partition(". ")[0] for line in report.splitlines() if "FAIL" in line] == [
        "FAIL  Proxy: The proxy in http_proxy must start with http://, https:// or socks5://.",
        "FAIL  Certificates: SSL_CERT_FILE names a file that does not exist",
    ]
    assert "Entry 2 of NO_PROXY is ignored" in report


@pytest.mark.drill
def test_the_relay_names_the_proxys_fault(company, site, env):
    env(HTTPS_PROXY=f"127.0.0.1:{company.http_proxy(site, LOGIN)}")
    done = manage("stdio", "--url", f"{URL}/mcp", stdin=json.dumps(message("ping")) + "\n")
    assert "HTTPS_PROXY wants a user name" in json.loads(done.stdout)["error"]["message"]


@pytest.mark.drill
def test_the_transport_loads_httpx_only_to_send_and_never_django(site):
    script = f"""
import sys
from weathermcp.upstream import transport
print("httpx" in sys.modules)
print(transport.send("http://127.0.0.1:{site}", transport.Request(""), 30).status)
print("django" in sys.modules)
"""
    output = subprocess.check_output([sys.executable, "-c", script], cwd=ROOT, text=True)
    assert output.split() == ["False", "200", "False"]


@pytest.mark.drill
@pytest.mark.parametrize(("key", "prefix"), [("", ""), ("made-up-key", "customer-")])
def test_the_manual_lists_the_host_of_every_service(key, prefix):
    unset = {service.url_setting: "" for service in SERVICES.values() if service.url_setting}
    script = (
        "from weathermcp.upstream.services import SERVICES\n"
        "for each in SERVICES.values(): print(each.url_setting, each.base_url)"
    )
    done = manage("shell", "-v0", "-c", script, OPEN_METEO_API_KEY=key, **unset)
    defaults = re.findall(r"^(\w+) https://([^/\n]+)", done.stdout, re.MULTILINE)

    page = (ROOT / "docs/deployment.md").read_text()
    table = page.partition("## Hosts that the service calls")[2].partition("\n## ")[0]
    rows = re.findall(r"^\| `([a-z.-]+)` \|.*\| `(\w+_URL)` \|$", table, re.MULTILINE)
    assert len(rows) > 10
    assert {(name, prefix * ("open-meteo" in host) + host) for host, name in rows} == set(defaults)
    assert [name for name in unset if f"`{name}`" not in table] == []


def test_a_webhook_goes_through_the_proxy(company, site, env):
    env(ALL_PROXY=f"socks5://127.0.0.1:{company.socks_proxy(company.tls(site))}")
    assert notices.post_webhook("notice", f"{URL}/hook", "A key expires.")
    assert company.asked == [f"{HOST}:443"]


def test_company_sign_in_has_the_same_proxy_and_trust(company, site, env, settings, capfd):
    settings.OIDC_ISSUER, settings.OIDC_CLIENT_ID = URL, "weather"
    env(ALL_PROXY=f"socks5://127.0.0.1:{company.socks_proxy(company.tls(site))}")
    assert new_browser().post(COMPANY)["Location"].startswith(f"{URL}/authorize?")
    assert company.asked == [f"{HOST}:443"]

    env(SSL_CERT_FILE="")
    assert new_browser().post(COMPANY).status_code == 504
    logs.flush()
    assert "its certificate is not trusted by the system's store" in capfd.readouterr().err


@pytest.fixture
def is_fetched(oauth, http, alice, monkeypatch):
    """Asks for consent for a client's document. Only 127.0.0.1 and 127.0.0.3 count as public."""
    monkeypatch.setattr(cimd, "_ip_is_public", {"127.0.0.1", "127.0.0.3"}.__contains__)
    return lambda url: alice.get(App(http, url).url()).status_code == 200


def test_a_clients_document_comes_through_the_proxy_unless_it_is_private(
    is_fetched, company, site, env, dns
):
    env(HTTPS_PROXY=f"127.0.0.1:{company.http_proxy(company.tls(site))}")
    dns |= {HOST: ["127.0.0.1", "127.0.0.2"], "127.0.0.2": ["127.0.0.2"]}
    for host in (HOST, "127.0.0.2", "wiki", "wiki.internal", "wiki.corp.", "0x7f.2"):
        assert not is_fetched(f"https://{host}/client.json")
    assert company.asked == []

    dns[HOST] = ["127.0.0.1"]
    assert is_fetched(f"{URL}/known.json")
    del dns[HOST]  # Only the proxy can look it up.
    assert is_fetched(f"{URL}/unknown.json")
    assert company.asked == [f"{HOST}:443"] * 2


def test_a_clients_document_comes_only_from_an_address_that_was_checked(
    is_fetched, company, site, dns, monkeypatch
):
    origin = f"{URL}:{company.tls(site)}"
    check = cimd._resolve_and_validate

    def change_after_the_check(host, port):
        try:
            return check(host, port)
        finally:
            dns[HOST] = later

    monkeypatch.setattr(cimd, "_resolve_and_validate", change_after_the_check)
    later = ["127.0.0.1"]
    assert not is_fetched(f"{origin}/unknown-at-first.json")
    dns[HOST], later = ["127.0.0.3", "127.0.0.1"], ["127.0.0.2"]  # Only 127.0.0.1 listens.
    assert is_fetched(f"{origin}/client.json")


def test_a_clients_document_is_not_moved_large_or_under_another_name(
    is_fetched, company, site, dns, capfd
):
    dns[HOST] = dns["other.test"] = ["127.0.0.1"]
    port = company.tls(site)
    assert is_fetched(f"{URL}:{port}/client.json")
    for url, reason in [
        (f"{URL}:{port}/moved", "HTTP 302"),
        (f"{URL}:{port}/large", "too large"),
        (f"https://other.test:{port}/client.json", "is for another host"),
    ]:
        assert not is_fetched(url)
        logs.flush()
        assert reason in capfd.readouterr().err
