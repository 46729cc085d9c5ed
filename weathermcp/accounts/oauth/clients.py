"""Rules for OAuth clients: their metadata, their redirect URIs, and how many are kept.

A client describes itself either at /register, or in a metadata document whose URL is its client id.
Anyone can do either, so neither is trusted.
"""

import io
import re
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

import urllib3
from django.contrib.auth.hashers import PBKDF2PasswordHasher
from django.db.models import QuerySet
from oauth2_provider import cimd
from oauth2_provider.models import Application
from oauth2_provider.settings import oauth2_settings

from weathermcp.accounts.oauth.configuration import GRANT_TYPES
from weathermcp.core.redaction import redact
from weathermcp.storage import connections
from weathermcp.upstream import network, transport
from weathermcp.upstream.errors import UpstreamError

MAX_NAME = 60
MAX_UNUSED_CLIENTS = 2000
LOOPBACK_HOSTS = ("127.0.0.1", "::1", "localhost")


def sanitize_metadata(metadata: dict[str, Any]) -> dict[str, Any]:
    """Return a client's metadata with our grant types, its usable redirects and a safe name.

    Real clients list grant types and authentication methods that we lack beside ones that we
    support, and django-oauth-toolkit would refuse such a list. Given `client_credentials` alone, it
    would issue tokens that belong to no person. A client lists the same redirect URIs for every
    server, so one that we do not allow is dropped and the others are kept.
    """
    kept = metadata | {"grant_types": GRANT_TYPES, "client_name": _display_name(metadata)}
    if isinstance(uris := metadata.get("redirect_uris"), list):
        kept["redirect_uris"] = list(filter(is_safe_redirect, uris))
    methods = metadata.get("token_endpoint_auth_methods_supported")
    if isinstance(methods, list) and "none" in methods:
        kept.update(token_endpoint_auth_method="none")  # noqa: S106
    return {name: value for name, value in kept.items() if value is not None}


def is_safe_redirect(uri: object) -> bool:
    """Allow https, editors' schemes, and http on loopback only, which the toolkit cannot do."""
    if not (isinstance(uri, str) and uri.isascii() and uri.isprintable()) or set(uri) & set(" #\\"):
        return False
    with suppress(ValueError):
        parts = urlsplit(uri)
        if not parts.netloc:  # RFC 8252's form for an app: com.example.app:/callback
            return parts.scheme in app_schemes() and bool(re.match(r"[^:]+:/[^/]", uri))
        if parts.hostname and parts.port != 0 and "@" not in parts.netloc:
            return parts.scheme in ("https", *app_schemes()) or is_loopback(uri)
    return False


def app_schemes() -> list[str]:
    """Return the redirect schemes that belong to desktop apps, such as `vscode`."""
    allowed = oauth2_settings.ALLOWED_REDIRECT_URI_SCHEMES
    return [scheme for scheme in allowed if scheme not in ("http", "https")]


def redirect_rule() -> str:
    return (
        "A redirect URI must use https, or http on 127.0.0.1, [::1] or localhost, or one of these "
        f"schemes: {', '.join(app_schemes())}. It takes no user name and no "
        "fragment. The server's admin can add a scheme with OAUTH_REDIRECT_SCHEMES."
    )


def is_loopback(uri: str) -> bool:
    parts = urlsplit(uri)
    return parts.scheme in ("http", "https") and parts.hostname in LOOPBACK_HOSTS


def destination_of(uri: str) -> str:
    """Return the part of a redirect URI that shows a person where their consent is sent."""
    parts = urlsplit(uri)
    if parts.scheme in app_schemes():
        return f"{parts.scheme}://{parts.hostname or ''}"
    return parts.hostname or ""


def _display_name(metadata: dict[str, Any]) -> str:
    """Return the client's name as one short line, without control or bidirectional characters."""
    name = metadata.get("client_name")
    words = name.split() if isinstance(name, str) else []
    text = redact("".join(filter(str.isprintable, " ".join(words))).strip())
    return text if len(text) <= MAX_NAME else text[: MAX_NAME - 1] + "…"


class DocumentFetcher(cimd.SafeMetadataFetcher):  # type: ignore[misc]
    """Downloads a client's metadata document, and sanitizes it.

    The toolkit's checks refuse private addresses, redirects and large documents. Its own download
    knows no proxy, so our transport does that part.
    """

    def fetch(self, client_id: str) -> tuple[dict[str, Any], int]:
        connections.release()
        document, max_age = self.download(client_id)
        return sanitize_metadata(document), max_age

    def download(self, url: str) -> tuple[dict[str, Any], int]:
        request = transport.Request(
            "",
            headers={"Accept": "application/json, application/*+json"},
            most_reply_bytes=oauth2_settings.CIMD_MAX_DOCUMENT_SIZE,
        )
        seconds = oauth2_settings.CIMD_FETCH_TIMEOUT_SECONDS
        cimd._validate_client_id_url(url)
        try:
            reply = transport.send(url, request, seconds, only_to=network.public_addresses(url))
        except UpstreamError as error:
            raise cimd.CIMDError(f"could not fetch client_id document: {error}") from None
        headers = {name: reply.headers.get(name, "") for name in ("content-type", "cache-control")}
        document, max_age = self._read_document(
            urllib3.HTTPResponse(
                io.BytesIO(reply.body), headers, reply.status, preload_content=False
            )
        )
        return document, max_age


class ConsentPageOnly:
    """Allows a download only at /authorize, so that only a signed-in person can cause one."""

    def has_permission(self, request: Any, client_id: str) -> bool:
        return bool(urlsplit(request.uri).path == "/authorize")


class ClientSecretHasher(PBKDF2PasswordHasher):
    """Hashes a client secret with a single iteration.

    The secret is 128 random characters, so stretching adds no safety, and would let anonymous
    callers use up the CPU. Stored hashes name `algorithm`, so it must not change.
    """

    algorithm = "client_secret"
    iterations = 1


def evict_surplus_clients() -> None:
    """Delete the oldest unused clients that are over the cap.

    Refusing new clients instead would let a flood of registrations keep people from connecting.
    """
    surplus = unused_clients().order_by("-pk").values_list("pk", flat=True)[MAX_UNUSED_CLIENTS:]
    unused_clients().filter(pk__in=list(surplus)).delete()


def unused_clients() -> QuerySet[Application]:
    """Return the self-registered clients that nobody has ever connected.

    A client that was once connected is kept, because ChatGPT never registers a second time.
    """
    self_registered = Application.objects.exclude(
        registration_source=Application.RegistrationSource.MANUAL
    )
    unused: QuerySet[Application] = self_registered.filter(connection=None, restriction=None)
    return unused
