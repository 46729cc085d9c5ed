"""An outbound call's proxy, the certificates that it trusts, and whether its host is public.

The first two come from the variables that curl reads, or else from the system. A bad value fails
only the calls that need it. Its message names the variable but not the value, which may hold a
password.
"""

import ipaddress
import os
import re
import socket
import ssl
import sys
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import getproxies, getproxies_environment, proxy_bypass

from weathermcp.upstream.errors import Unreachable

PROXY_SCHEMES = ("http", "https", "socks5", "socks5h")
_HOST = re.compile(r"[\w.-]+|[0-9a-f:.]+", re.ASCII)
# A name in the public DNS has a dot, and a last label that is no number and is not for private use.
_PUBLIC_NAME = re.compile(r".+\.(?!(arpa|corp|home|internal|lan|local|localhost)$)[a-z][a-z0-9-]+")

Network = ipaddress.IPv4Network | ipaddress.IPv6Network


@dataclass(frozen=True)
class Proxy:
    url: str = field(repr=False)
    setting: str  # Where it is set, such as "HTTPS_PROXY".

    def __str__(self) -> str:
        return f"the proxy in {self.setting}"

    @property
    def address(self) -> str:
        """The URL without its user name and password."""
        parts = urlsplit(self.url)
        return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"


def proxy_for(url: str) -> Proxy | None:
    """Return the proxy for a URL, or None to connect directly. Raises Unreachable if it is bad."""
    parts = urlsplit(url)
    host = (parts.hostname or "").removesuffix(".")
    if is_loopback(host):
        return None
    proxies = getproxies()
    kind = parts.scheme if parts.scheme in proxies else "all"
    if not proxies.get(kind, "").strip():
        return None
    if getproxies_environment():
        port = parts.port or (443 if parts.scheme == "https" else 80)
        is_exempt = any(_exempts(entry, host, port) for entry in _no_proxy_entries())
    else:  # Windows and macOS keep their own list of exceptions.
        is_exempt = bool(proxy_bypass(host))
    return None if is_exempt else read_proxy(kind)


def read_proxy(kind: str) -> Proxy | None:
    """Return the proxy for "http", "https" or "all". Raises Unreachable for a bad one."""
    if not (value := getproxies().get(kind, "").strip()):
        return None
    name = f"{kind}_proxy"  # The name in lower case wins, where there are both.
    setting = name if name in list(os.environ) else name.upper()
    if not getproxies_environment():
        setting = "the system's settings"
    scheme, _, rest = value.partition("://") if "://" in value else ("http", "", value)
    scheme = "socks5" if scheme.lower() == "socks" else scheme.lower()  # As GNOME writes it.
    proxy = Proxy(f"{scheme}://{rest}", setting)
    if scheme not in PROXY_SCHEMES:
        raise Unreachable(f"{proxy} must start with http://, https:// or socks5://")
    with suppress(ValueError):
        parts = urlsplit(proxy.url)
        # A bare / ? or # in a password ends the host early, and leaves the rest as a path.
        ends_at_host = rest.removesuffix("/") == parts.netloc
        is_a_host = _HOST.fullmatch(host := parts.hostname or "")
        if re.fullmatch(r"(\d+\.){3}\d+", host):
            ipaddress.IPv4Address(host)  # Raises for a number over 255.
        if ends_at_host and is_a_host and parts.port != 0 and rest.isprintable():
            return proxy
    raise Unreachable(
        f"{proxy} must look like http://user:password@host:3128, with the password percent-encoded"
    )


def public_addresses(url: str) -> list[str]:
    """Return the addresses of a stranger's https URL. Raises Unreachable if any of them is private.

    On many company networks only the proxy can look up an outside name. Such a name has no address
    here, so the transport reaches it through the proxy or not at all.
    """
    from oauth2_provider import cimd  # Its check also knows the IPv6 forms of an IPv4 address.

    parts = urlsplit(url)
    host = parts.hostname or ""
    try:
        return list(dict.fromkeys(cimd._resolve_and_validate(host, parts.port or 443)))
    except (cimd.CIMDError, UnicodeError) as error:
        is_unknown = isinstance(error.__cause__, socket.gaierror)
        if is_unknown and host.isascii() and _PUBLIC_NAME.fullmatch(host):
            return []
        raise Unreachable("its host is unknown, or has a non-public address") from None


def unreadable_exemptions() -> list[int]:
    """Return the positions of the entries of NO_PROXY that mean nothing, counting from 1."""
    entries = enumerate(_no_proxy_entries(), start=1)
    return [position for position, entry in entries if _read_exemption(entry) is None]


def trust_store() -> str:
    """Name the place from which the trusted certificates come."""
    names = [name for name in ("SSL_CERT_FILE", "SSL_CERT_DIR") if os.environ.get(name)]
    return " or ".join(names) or "the system's store"


def tls_context() -> ssl.SSLContext:
    """Return the context for every TLS connection. Raises Unreachable if a setting is bad."""
    return _load_certificates(os.environ.get("SSL_CERT_FILE"), os.environ.get("SSL_CERT_DIR"))


@cache
def _load_certificates(file: str | None, folders: str | None) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    if file or folders:
        paths = map(Path, (folders or "").split(os.pathsep))
        if not file and not any(any(path.glob("????????.[0-9]")) for path in paths):
            raise Unreachable("SSL_CERT_DIR names no folder that `openssl rehash` has indexed")
        try:
            context.load_verify_locations(file or None, folders or None)
        except ssl.SSLError:
            raise Unreachable("SSL_CERT_FILE holds no certificate in the PEM format") from None
        except FileNotFoundError:
            raise Unreachable("SSL_CERT_FILE names a file that does not exist") from None
        except OSError:
            raise Unreachable("SSL_CERT_FILE names no file that can be read") from None
    elif sys.platform == "linux" and ssl.get_default_verify_paths().cafile:
        # truststore would use this same file, but parse it again for every connection.
        context.set_default_verify_paths()
    else:
        import truststore

        context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    return context


def is_loopback(host: str) -> bool:
    with suppress(ValueError):
        address = ipaddress.ip_address(host)
        address = getattr(address, "ipv4_mapped", None) or address
        return address.is_loopback or address.is_unspecified
    return host == "localhost" or host.endswith(".localhost")


def _no_proxy_entries() -> list[str]:
    return re.findall(r"[^,;\s]+", getproxies_environment().get("no", "").lower())


def _exempts(entry: str, host: str, port: int) -> bool:
    """Match an entry of NO_PROXY. httpx fails on IPv6 entries, and urllib knows no networks."""
    match _read_exemption(entry):
        case (_, int(only_port)) if only_port != port:
            return False
        case (str(domain), _):
            return domain in ("*", host) or host.endswith(f".{domain}")
        case (ipaddress.IPv4Network() | ipaddress.IPv6Network() as network, _):
            with suppress(ValueError):
                return ipaddress.ip_address(host) in network
    return False


def _read_exemption(entry: str) -> tuple[str | Network, int | None] | None:
    """Return the domain or network that an entry of NO_PROXY names, and its port if it has one."""
    with suppress(ValueError):
        return ipaddress.ip_network(re.sub(r"^\[(.*)\](?=/|$)", r"\1", entry), strict=False), None
    with suppress(ValueError):
        parts = urlsplit(entry if "://" in entry else f"//{entry}")
        host = (parts.hostname or "").removeprefix("*.").strip(".")
        if not parts.path.strip("/") and (host == "*" or _HOST.fullmatch(host)):
            with suppress(ValueError):
                return ipaddress.ip_network(host), parts.port
            return host, parts.port
    return None
