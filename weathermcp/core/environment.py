"""Reads settings from the environment and from `.env` files.

A malformed value stops the start with a message that names the variable. The message never shows
the value, which may be a secret.

`weathermcp.settings` calls the plain readers, such as `text` and `number`. A tool family cannot add
to that module, so it declares its own settings with `text_setting` and the like.
"""

import io
import ipaddress
import os
import re
import warnings
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Generic, TypeVar, cast
from urllib.parse import urlsplit

import environ
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from dotenv.parser import parse_stream

from weathermcp.core import redaction

T = TypeVar("T")

LARGEST = 31_536_000  # For a number, unless its setting says otherwise: a year of seconds.

_NOT_UTF_8 = (
    "is not UTF-8 text. Save it again as UTF-8. "
    "Windows PowerShell's > writes UTF-16, so use Set-Content -Encoding utf8 there."
)


def load_file(path: Path) -> None:
    """Add a `.env` file's values to the environment, where they are not set already."""
    if not path.is_file():
        return
    try:
        content = path.read_text(encoding="utf-8-sig")  # Windows editors add a byte-order mark.
    except OSError as error:
        raise ImproperlyConfigured(f"{path} cannot be read: {error.strerror}.") from None
    except UnicodeError:
        raise ImproperlyConfigured(f"{path} {_NOT_UTF_8}") from None
    if "\0" in content:  # No variable can hold one.
        raise ImproperlyConfigured(f"{path} {_NOT_UTF_8}")
    values = {}
    for binding in parse_stream(io.StringIO(content)):
        if binding.key is None and not binding.error:
            continue
        name, value = binding.key or "", binding.value
        if value is None or not name.isidentifier():
            raise ImproperlyConfigured(
                f"{path}, line {binding.original.line}: write NAME=value, and close any quotes."
            )
        values[name] = value
    for name, value in values.items():
        try:
            if value:  # An empty `NAME=` must not hide a value in the next file.
                os.environ.setdefault(name, value)
        except UnicodeError:
            raise ImproperlyConfigured(
                f"{name} is not ASCII, so it needs a UTF-8 locale."
            ) from None


def text(name: str, default: str = "") -> str:
    try:
        return os.environ.get(name, "").strip().encode().decode() or default
    except UnicodeEncodeError:  # Python reads a byte that is not UTF-8 as a lone surrogate.
        raise ImproperlyConfigured(f"{name} must be UTF-8 text.") from None


def items(name: str) -> list[str]:
    """Read a list, with commas or spaces between its items."""
    return text(name).replace(",", " ").split()


def header_text(name: str) -> str:
    """Read a value that will be sent in an HTTP header."""
    value = text(name)
    if not (value.isascii() and value.isprintable()):
        raise ImproperlyConfigured(f"{name} must be one line of ASCII characters.")
    return value


def number(name: str, default: int, *, least: int = 1, most: int = LARGEST) -> int:
    value = text(name, str(default))
    if not re.fullmatch(r"[0-9]{1,9}", value) or not least <= int(value) <= most:
        raise ImproperlyConfigured(f"{name} must be a whole number from {least} to {most}.")
    return int(value)


def choice(name: str, default: str, *others: str) -> str:
    value = text(name, default).lower()
    if value not in (default, *others):
        raise ImproperlyConfigured(f"{name} must be one of: {', '.join([default, *others])}.")
    return value


def choices(name: str, *allowed: str) -> set[str]:
    values = {item.lower() for item in items(name)}
    if not values <= set(allowed):
        raise ImproperlyConfigured(f"{name} may hold only these: {', '.join(allowed)}.")
    return values


def switch(name: str, *, default: bool) -> bool:
    on, off = ("1", "true"), ("0", "false")
    return choice(name, *(on + off if default else off + on)) in on


def url(name: str, default: str = "", *, schemes: Collection[str] = ("http", "https")) -> str:
    value = text(name, default)
    return value and _checked_url(name, value, schemes)


def base_url(name: str, default: str) -> str:
    return url(name, default).rstrip("/")


def issuer(name: str) -> str:
    """Read an OpenID Connect issuer's URL. The URL of its discovery document is accepted too."""
    value = base_url(name, "").removesuffix("/.well-known/openid-configuration").rstrip("/")
    parts = urlsplit(value)
    if parts.query or parts.fragment or parts.username:
        raise ImproperlyConfigured(f"{name} must look like https://login.example.org/path.")
    # Only TLS proves that an answer came from the issuer.
    if parts.scheme == "http" and parts.hostname not in ("localhost", "127.0.0.1", "::1"):
        raise ImproperlyConfigured(f"{name} must start with https://, unless it is on localhost.")
    return value


def domains(name: str) -> list[str]:
    """Read a list of e-mail domains, and return them in lower case."""
    found = [item.removeprefix("@").lower() for item in items(name)]
    if not all(re.fullmatch(r"[a-z0-9-]+(\.[a-z0-9-]+)*", domain) for domain in found):
        raise ImproperlyConfigured(
            f"{name} must list whole domains in ASCII, such as example.org,mail.example.org."
        )
    return found


def installed_apps(name: str) -> list[str]:
    """Read a list of Django apps. Each is a package, or the dotted path of an AppConfig."""
    found = list(dict.fromkeys(items(name)))
    for position, app in enumerate(found, start=1):
        if not _is_installed(re.sub(r"\.[A-Z]\w*$", "", app)):
            raise ImproperlyConfigured(
                f"Entry {position} of {name} is not installed beside weathermcp. Write each "
                "package's name as Python imports it, such as acme_tides, with commas between."
            )
    return found


def require(feature: str, *names: str) -> None:
    if missing := [name for name in names if not text(name)]:
        raise ImproperlyConfigured(f"{feature} also needs {' and '.join(missing)}.")


def origin(name: str) -> str:
    value = text(name)
    return value and _checked_origin(name, value)


def origins(name: str) -> list[str]:
    return [_any_origin(name, item) for item in items(name)]


def hosts(name: str) -> list[str]:
    """Read host names. Django ignores ports, so `web:8000` and `http://web/` both mean `web`."""
    return [_checked_host(name, item) for item in items(name)]


def networks(name: str) -> list[ipaddress.IPv4Network | ipaddress.IPv6Network]:
    try:
        return [ipaddress.ip_network(item, strict=False) for item in items(name)]
    except ValueError:
        raise ImproperlyConfigured(
            f"{name} must list addresses or networks, such as 127.0.0.1,10.0.0.0/8."
        ) from None


def broker(name: str) -> str:
    _require_encoded_password(name, text(name))
    return url(name, schemes=("redis", "rediss"))


def database(name: str) -> dict[str, Any]:
    """Return Django's settings for a database URL, or nothing if the variable is unset."""
    value = text(name)
    if not value:
        return {}
    if not value.startswith("sqlite:"):
        _require_encoded_password(name, value)
    config: dict[str, Any] = {}
    if value.startswith(("postgres://", "postgresql://", "sqlite:///")):
        with suppress(ValueError), warnings.catch_warnings(action="ignore"):
            config = environ.Env.db_url_config(value)
    if config.get("NAME", "") in ("", ":memory:"):
        raise ImproperlyConfigured(f"{name} must look like postgres://user:password@host/name.")
    return config


@dataclass(frozen=True)
class Setting(Generic[T]):
    """A setting that a tool family has declared."""

    name: str

    @property
    def value(self) -> T:
        return cast(T, getattr(settings, self.name))


def text_setting(name: str, default: str = "") -> Setting[str]:
    return _declare(name, text(name, default))


def number_setting(name: str, default: int, *, least: int = 0, most: int = LARGEST) -> Setting[int]:
    """Declare a whole number from `least` to `most`."""
    return _declare(name, number(name, default, least=least, most=most))


def switch_setting(name: str, *, default: bool) -> Setting[bool]:
    """Declare a switch, which is on for 1 or true, and off for 0 or false."""
    return _declare(name, switch(name, default=default))


def url_setting(name: str, default: str = "") -> Setting[str]:
    """Declare an http or https URL. A slash at its end is dropped."""
    return _declare(name, base_url(name, default))


def secret_setting(name: str) -> Setting[str]:
    """Declare a credential, which is blanked wherever it turns up in a log line or a record."""
    declared = _declare(name, header_text(name))
    redaction.add_secret(declared.value)
    return declared


def _declare(name: str, value: T) -> Setting[T]:
    """Make the value a Django setting, unless an operator's settings module has set it."""
    if not hasattr(settings, name):
        setattr(settings, name, value)
    return Setting(name)


def _is_installed(module: str) -> bool:
    with suppress(ImportError):
        return find_spec(module) is not None
    return False


def _checked_url(name: str, value: str, schemes: Collection[str]) -> str:
    with suppress(ValueError):
        parts = urlsplit(value)
        is_one_word = value.isprintable() and " " not in value
        if parts.scheme in schemes and parts.hostname and parts.port != 0 and is_one_word:
            return value
    starts = " or ".join(f"{scheme}://" for scheme in schemes)
    raise ImproperlyConfigured(f"{name} must be a URL that starts with {starts}.")


def _require_encoded_password(name: str, value: str) -> None:
    """Refuse a password with a bare / or ?, which a URL parser would take for the host's end."""
    ends_early = re.match(r"\w+://[^/?]*:[^/?]*[/?].*@[^/@]+(/|:[0-9]+$)", value)
    has_options = re.match(r"\w+://[^/?]*/[^/?@]*\?\w+=", value)  # Options may hold / and @.
    if ends_early and not has_options:
        raise ImproperlyConfigured(
            f"The password in {name} must be percent-encoded: write / as %2F and ? as %3F."
        )


def _checked_host(name: str, value: str) -> str:
    with suppress(ValueError):
        host = urlsplit(value if "://" in value else f"//{value}").hostname or ""
        host = re.sub(r"^\*\.", ".", host)  # Django's way to write "any subdomain".
        if re.fullmatch(r"[a-z0-9.-]+|[a-f0-9:]+|\*", host):
            return f"[{host}]" if ":" in host else host
    raise ImproperlyConfigured(
        f"{name} must list host names, such as web,10.0.0.5. An underscore is not valid in one."
    )


def _any_origin(name: str, value: str) -> str:
    """Also accept the schemes of browser extensions and editors, and a local file's `null`."""
    if value in ("*", "null"):
        return value
    if other := re.fullmatch(r"((?!https?:)[a-z][a-z0-9+.-]*://[\w.-]+)/?", value, re.IGNORECASE):
        return other[1]
    if "://" not in value:
        raise ImproperlyConfigured(f"{name} needs each origin's scheme, as in https://example.org.")
    return _checked_origin(name, value)


def _checked_origin(name: str, value: str) -> str:
    parts = urlsplit(_checked_url(name, value, ("http", "https")))
    if parts.path.strip("/") or parts.query or parts.fragment or parts.username:
        raise ImproperlyConfigured(f"{name} takes no path: write it as https://example.org.")
    # Browsers leave the default port out of an Origin.
    default_port = ":443" if parts.scheme == "https" else ":80"
    return f"{parts.scheme}://{parts.netloc.lower().removesuffix(default_port)}"
