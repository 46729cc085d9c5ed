"""A person at the sign-in pages, their authenticator app, and their company's provider."""

import base64
import html
import io
import re
import time
from contextlib import contextmanager
from urllib.parse import parse_qs, urlencode, urlsplit

import httpx
import pytest
from cryptography.hazmat.primitives.hashes import SHA1
from cryptography.hazmat.primitives.twofactor.totp import TOTP
from django.contrib.auth import get_user
from django.test import Client
from werkzeug import Request, Response

from tests.harness.console import PASSWORD, opened

LOGIN, ADMIN_LOGIN = "/accounts/login/", "/admin/login/"
CODE, SET_UP = "/accounts/2fa/authenticate/", "/accounts/2fa/totp/activate/"
COMPANY = "/accounts/oidc/company/login/"
QUICK_HASHERS = [
    "django.contrib.auth.hashers.MD5PasswordHasher",
    "weathermcp.accounts.oauth.clients.ClientSecretHasher",
]
# Longer than the 2,048 characters that Django allows a `next`.
LONG_NEXT = "/accounts/?" + urlencode(
    {"redirect_uri": "http://localhost/?a=b", "state": "x" * 2500}
)


@pytest.fixture(autouse=True)
def quick_passwords(request, settings):
    """A real password hash takes a quarter of a second. Only a real server needs one."""
    if "serve" not in request.fixturenames:
        settings.PASSWORD_HASHERS = QUICK_HASHERS


def new_browser(**environ):
    return Client(SERVER_NAME="localhost", **environ)


def who(browser):
    """The name of the user that it is signed in as, or an empty one."""
    return get_user(browser).get_username()


def with_next(url, next_url):
    return f"{url}?{urlencode({'next': next_url})}" if next_url else url


def sign_in(browser, name, password=PASSWORD, *, at=LOGIN, next_url=None):
    field = "login" if at == LOGIN else "username"
    return browser.post(with_next(at, next_url), {field: name, "password": password})


def code_of(secret, steps_ahead=0):
    app = TOTP(base64.b32decode(secret), 6, SHA1(), 30)  # noqa: S303
    return app.generate(time.time() + 30 * steps_ahead).decode()


def set_up_second_factor(browser):
    """Gives the app's secret and the recovery codes. It uses up the code of the present step."""
    secret = re.search(r"secret=(\w+)", browser.get(SET_UP).text)[1]
    page = browser.post(SET_UP, {"code": code_of(secret)}, follow=True)
    return secret, recovery_codes_on(page)


def recovery_codes_on(page):
    return re.findall(r"<code>(\d{8})</code>", page.text)


def enter_code(browser, code):
    return opened(browser, CODE)(code=code)


def trail_of(admin):
    changes = admin.get("/admin/auditlog/logentry/").context["changes"]
    return [(each.actor, each.via, each.action, each.target) for each in changes]


class Company:
    """oidc-provider-mock on loopback. `replies` puts a WSGI app in the place of a path."""

    def __init__(self, server):
        self.url = f"http://localhost:{server.server_port}"
        self.replies, self._mock = {}, server.app
        self.http = httpx.Client(verify=False)  # noqa: S501  It has no TLS to load certificates for.
        server.app = self._answer

    def _answer(self, environ, start_response):
        return self.replies.get(environ["PATH_INFO"], self._mock)(environ, start_response)

    def watch(self, path):
        """Gives a list that fills with the form and the reply of each request to the path."""
        seen = []

        def watching(environ, start_response):
            body = Request(environ).get_data()
            reply = Response.from_app(self._mock, environ | {"wsgi.input": io.BytesIO(body)})
            seen.append((parse_qs(body.decode()), reply.json))
            return reply(environ, start_response)

        self.replies[path] = watching
        return seen

    def visit(self, browser, subject="1", *, page=LOGIN, answer=None, **claims):
        """Press the page's company button and sign in there. Gives the URL of the way back."""
        claims = {"email": "ann@example.org", "email_verified": True} | claims
        given = {name: value for name, value in claims.items() if value is not None}
        self.http.put(f"{self.url}/users/{subject}", json=given).raise_for_status()
        action = re.search(r'class="company"[^>]*action="([^"]+)', browser.get(page).text)[1]
        self.asked = browser.post(html.unescape(action))["Location"]
        back = self.http.post(self.asked, data=answer or {"sub": subject}).headers["Location"]
        return urlsplit(back)._replace(scheme="", netloc="").geturl()

    def sign_in(self, browser, subject="1", **options):
        return browser.get(self.visit(browser, subject, **options))


@contextmanager
def running_company():
    from oidc_provider_mock import run_server_in_thread

    with run_server_in_thread() as server:
        company = Company(server)
        with company.http:
            yield company
