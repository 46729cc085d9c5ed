"""Rules for OAuth clients: their metadata, their redirect URIs, and how many are kept.

A client describes itself either at /register, or in a metadata document whose URL is its client id.
Anyone can do either, so neither is trusted.
"""

from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

from django.contrib.auth.hashers import PBKDF2PasswordHasher
from django.db.models import QuerySet
from oauth2_provider.cimd import SafeMetadataFetcher
from oauth2_provider.models import Application

from weathermcp.accounts.oauth.configuration import EDITOR_SCHEMES, GRANT_TYPES
from weathermcp.core.redaction import redact
from weathermcp.storage import connections

MAX_NAME = 60
MAX_UNUSED_CLIENTS = 2000
LOOPBACK_HOSTS = ("127.0.0.1", "::1", "localhost")
REDIRECT_RULE = (
    "A redirect URI must use https, or http on 127.0.0.1, [::1] or localhost, or one of these "
    f"schemes: {', '.join(EDITOR_SCHEMES)}. It takes no user name and no fragment."
)


def sanitize_metadata(metadata: dict[str, Any]) -> dict[str, Any]:
    """Return a client's metadata with our own grant types, and a name that is safe to show.

    Real clients list grant types and authentication methods that we lack beside ones that we
    support, and django-oauth-toolkit would refuse such a list. Given `client_credentials` alone, it
    would issue tokens that belong to no person.
    """
    kept = metadata | {"grant_types": GRANT_TYPES, "client_name": _display_name(metadata)}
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
        if parts.hostname and parts.port != 0 and "@" not in parts.netloc:
            return parts.scheme in ("https", *EDITOR_SCHEMES) or is_loopback(uri)
    return False


def is_loopback(uri: str) -> bool:
    parts = urlsplit(uri)
    return parts.scheme in ("http", "https") and parts.hostname in LOOPBACK_HOSTS


def destination_of(uri: str) -> str:
    """Return the part of a redirect URI that shows a person where their consent is sent."""
    parts = urlsplit(uri)
    if parts.scheme in EDITOR_SCHEMES:
        return f"{parts.scheme}://{parts.hostname}"
    return parts.hostname or ""


def _display_name(metadata: dict[str, Any]) -> str:
    """Return the client's name as one short line, without control or bidirectional characters."""
    name = metadata.get("client_name")
    words = name.split() if isinstance(name, str) else []
    text = redact("".join(filter(str.isprintable, " ".join(words))).strip())
    return text if len(text) <= MAX_NAME else text[: MAX_NAME - 1] + "…"


class DocumentFetcher(SafeMetadataFetcher):  # type: ignore[misc]
    """Downloads a client's metadata document, and sanitizes it.

    The base class refuses private addresses, redirects and large documents.
    """

    def fetch(self, client_id: str) -> tuple[dict[str, Any], int]:
        connections.release()
        document, max_age = super().fetch(client_id)
        # One document serves every server, so an unsafe URI is dropped and the others are kept.
        if isinstance(uris := document.get("redirect_uris"), list):
            document["redirect_uris"] = list(filter(is_safe_redirect, uris))
        return sanitize_metadata(document), max_age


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
