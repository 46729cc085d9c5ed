"""A small OAuth client, and a person's browser at the consent page."""

import re
from urllib.parse import parse_qsl, urlencode, urlsplit

from django.contrib.auth.models import User

from tests.harness.client import Client
from tests.harness.console import opened

CALLBACK = "https://assistant.example/callback"
# The example in RFC 7636, appendix B.
VERIFIER = "dBjftJeZ4CVP-mB92K27uhbUJU1p1r_wW1gFWFOEjXk"
CHALLENGE = "E9Melhoa2OwvFrEMTJguCHaoeK1t8URWbuGJSstw-cM"


def register(http, **metadata):
    usual = {
        "client_name": "Assistant",
        "redirect_uris": [CALLBACK],
        "token_endpoint_auth_method": "none",
    }
    return http.post("/register", json=given(usual | metadata))


def allow(admin, username, **terms):
    """An admin edits a person's Connections page."""
    person = User.objects.get(username=username)
    return opened(admin, f"/admin/auth/user/{person.pk}/connections/")(**terms)


def given(parameters):
    return {name: value for name, value in parameters.items() if value is not None}


def sent_back(response):
    """The parameters with which the browser is sent back to the client."""
    assert response.status_code == 302, response.text
    return dict(parse_qsl(urlsplit(response["Location"]).query))


def ticked(page):
    return re.findall(r'name="scopes" value="([^"]+)" checked', page.text)


class App:
    """It registers itself, unless it is given an id. A parameter set to None is left out."""

    def __init__(self, http, client_id=None, redirect_uri=CALLBACK, **metadata):
        self.http, self.redirect_uri, self.tokens = http, redirect_uri, {}
        if client_id is None:
            registration = register(http, **{"redirect_uris": [redirect_uri]} | metadata)
            client_id = registration.raise_for_status().json()["client_id"]
        self.client_id = client_id

    def url(self, **changes):
        query = {
            "response_type": "code",
            "client_id": self.client_id,
            "redirect_uri": self.redirect_uri,
            "state": "a state",
            "code_challenge": CHALLENGE,
            "code_challenge_method": "S256",
        }
        return f"/authorize?{urlencode(given(query | changes), doseq=True)}"

    def consent(self, browser, tick=None, **changes):
        """Press Allow, with the boxes as the page has them unless `tick` says otherwise."""
        url = self.url(**changes)
        tick = ticked(browser.get(url)) if tick is None else tick
        return browser.post(url, {"allow": "true", "scopes": tick})

    def post(self, path, **form):
        return self.http.post(path, data=given({"client_id": self.client_id} | form))

    def exchange(self, code, **changes):
        form = {"code": code, "code_verifier": VERIFIER, "redirect_uri": self.redirect_uri}
        return self._keep(self.post("/token", grant_type="authorization_code", **form | changes))

    def refresh(self, **changes):
        form = {"refresh_token": self.tokens["refresh_token"]} | changes
        return self._keep(self.post("/token", grant_type="refresh_token", **form))

    def connect(self, browser, tick=None, **changes):
        self.exchange(sent_back(self.consent(browser, tick, **changes))["code"]).raise_for_status()
        return self

    @property
    def mcp(self):
        return Client(self.http, self.tokens["access_token"])

    def ping(self):
        return self.mcp.rpc("ping").status_code

    def _keep(self, reply):
        if reply.status_code == 200:
            self.tokens = reply.json()
        return reply
