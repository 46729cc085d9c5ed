"""What a client may say of itself, in a registration or in its metadata document."""

from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

from oauth2_provider.cimd import SafeMetadataFetcher

from weathermcp.accounts.oauth.configuration import EDITOR_SCHEMES, GRANT_TYPES
from weathermcp.core.redaction import redact
from weathermcp.storage import connections

MAX_NAME = 60
LOOPBACK_HOSTS = ("127.0.0.1", "::1", "localhost")
REDIRECT_RULE = (
    "A redirect URI must use https, or http on 127.0.0.1, [::1] or localhost, or one of these "
    f"schemes: {', '.join(EDITOR_SCHEMES)}. It takes no user name and no fragment."
)


def narrowed(metadata: dict[str, Any]) -> dict[str, Any]:
    """Real clients list grants and methods that we lack, beside ones that we have.

    The toolkit would refuse such a list. And given `client_credentials` alone it would issue
    tokens with no person.
    """
    kept = metadata | {"grant_types": GRANT_TYPES, "client_name": _name_in(metadata)}
    methods = metadata.get("token_endpoint_auth_methods_supported")
    if isinstance(methods, list) and "none" in methods:
        kept.update(token_endpoint_auth_method="none")  # noqa: S106
    return {name: value for name, value in kept.items() if value is not None}


def is_safe_redirect(uri: object) -> bool:
    """The toolkit can allow http for every host or for none."""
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
    """The part of a redirect URI that tells a person who gets their consent."""
    parts = urlsplit(uri)
    if parts.scheme in EDITOR_SCHEMES:
        return f"{parts.scheme}://{parts.hostname}"
    return parts.hostname or ""


def _name_in(metadata: dict[str, Any]) -> str:
    """One short line, without the invisible characters that can turn the text around it."""
    name = metadata.get("client_name")
    words = name.split() if isinstance(name, str) else []
    text = redact("".join(filter(str.isprintable, " ".join(words))).strip())
    return text if len(text) <= MAX_NAME else text[: MAX_NAME - 1] + "…"


class DocumentFetcher(SafeMetadataFetcher):  # type: ignore[misc]
    """The toolkit's download refuses private addresses, redirects and large documents."""

    def fetch(self, client_id: str) -> tuple[dict[str, Any], int]:
        connections.release()
        document, max_age = super().fetch(client_id)
        # A document is written for all servers, so one URI that we refuse does not spoil it.
        if isinstance(uris := document.get("redirect_uris"), list):
            document["redirect_uris"] = list(filter(is_safe_redirect, uris))
        return narrowed(document), max_age


class OnlyForConsent:
    """A document is downloaded only for someone who is signed in, so never for a stranger."""

    def has_permission(self, request: Any, client_id: str) -> bool:
        return bool(urlsplit(request.uri).path == "/authorize")
