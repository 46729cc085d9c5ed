"""The national CAP feeds that we know, and the setting that chooses which are read."""

import re
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from importlib import resources
from typing import NamedTuple
from urllib.parse import SplitResult, urljoin, urlsplit

from django.core.exceptions import ImproperlyConfigured

from tools.weather import gazetteer
from tools.weather.domain.location import Location, country_code_of
from weathermcp.family import text_setting

CAP_FEEDS = text_setting("CAP_FEEDS", "AR,DZ,IN,MX,NZ,PH")


class Country(NamedTuple):
    id: str  # Its ISO code.
    url: str  # Of its list of messages, in RSS or Atom.
    issuer: str
    terms: str = ""  # As the credit names them.
    other_hosts: tuple[str, ...] = ()  # Where its messages may be, besides the list's own host.
    aliases: tuple[str, ...] = ()  # Other names of the list's host, which links may have.
    # A feed with no sign of life for this long may be frozen. Some lists are dated whenever they
    # are read, and others only when they change, so the second kind needs longer.
    quiet_days: int = 3
    window: int = 0  # About how many items a full list has, if older ones drop off it.
    is_named_by_headline: bool = False  # Its `event` says too little, such as "rain".
    # True if a link's document never changes, though its item is dated anew with the list.
    has_fixed_documents: bool = False
    gives_ends: bool = True  # False if `expires` is only when the next bulletin is overdue.

    @property
    def label(self) -> str:
        return gazetteer.country_name(self.id) or self.id

    @property
    def credit(self) -> str:
        return ", ".join(filter(None, [f"Warnings from {self.issuer}", self.terms]))

    def own_url(self, link: str) -> str | None:
        """The whole URL of a link, or None unless it is on one of the feed's own hosts.

        It takes the list's scheme, since some lists that are served over TLS have plain links. On
        the list's own host it also takes any user name and password that the list's URL has.
        """
        with suppress(ValueError):
            home, target = urlsplit(self.url), urlsplit(urljoin(self.url, link))
            hosts = {host: host for host in self.other_hosts}
            hosts |= dict.fromkeys((_host(home), *self.aliases), home.netloc)
            if link and target.scheme in ("http", "https") and (host := hosts.get(_host(target))):
                scheme = "https" if home.scheme == "https" else target.scheme
                return target._replace(scheme=scheme, netloc=host, fragment="").geturl()
        return None


def _host(url: SplitResult) -> str:
    """A URL's host, with its port unless that is the usual one."""
    usual_port = ":443" if url.scheme == "https" else ":80"
    return url.netloc.rpartition("@")[2].lower().removesuffix(usual_port)


_KNOWN = [
    Country(
        "AR",
        "https://ssl.smn.gob.ar/CAP/AR.php",
        "Servicio Meteorológico Nacional of Argentina",
        "CC BY 4.0",
        quiet_days=1,
        has_fixed_documents=True,
    ),
    Country(
        "AU",
        "https://severeweather.wmo.int/v2/cap-alerts/au-bom-en/rss.xml",
        "the Australian Bureau of Meteorology, through the WMO",
        "not for commercial use",
        quiet_days=0,  # It is a copy, which can lag behind the Bureau and not show it.
    ),
    Country(
        "BB",
        "http://brb-primary.capews.com/capews/public/atom?type=cap",
        "the Department of Emergency Management of Barbados",
        "CC BY 4.0",
        quiet_days=1,
    ),
    Country(
        "BR",
        "https://apiprevmet3.inmet.gov.br/avisos/rss",
        "Instituto Nacional de Meteorologia (INMET)",
    ),
    Country(
        "DZ",
        "https://ametvigilance.meteo.dz/rss/rss_meteo_dz.xml",
        "the National Meteorological Office of Algeria",
        "CC BY 4.0",
    ),
    Country(
        "IN",
        "https://sachet.ndma.gov.in/cap_public_website/rss/rss_india.xml",
        "India's National Disaster Management Authority (SACHET)",
        "public domain",
        quiet_days=1,
        window=90,
    ),
    Country(
        "JM",
        "http://alert.metservice.gov.jm/capfeed.php",
        "the Meteorological Service of Jamaica",
        "CC BY 4.0",
        quiet_days=1,
    ),
    Country(
        "MX",
        "https://smn.conagua.gob.mx/tools/PHP/feedsmn/cap.php",
        "Servicio Meteorológico Nacional of Mexico",
        "CC BY 4.0",
        quiet_days=1,
    ),
    Country(
        "NZ",
        "https://alerts.metservice.com/cap/rss",
        "Meteorological Service of New Zealand Limited (MetService)",
        "CC BY 4.0",
        is_named_by_headline=True,
    ),
    Country(
        "PH",
        "https://publicalert.pagasa.dost.gov.ph/feeds/",
        "PAGASA, the Philippines' weather service",
        "CC BY 4.0",
        aliases=("121.58.193.10",),
        is_named_by_headline=True,
        gives_ends=False,
    ),
    Country(
        "ZA",
        "https://caps.weathersa.co.za/Home/RssFeed",
        "the South African Weather Service",
        other_hosts=("www.weathersa.co.za",),
    ),
]
KNOWN = {country.id: country for country in _KNOWN}


def switched_on() -> Mapping[str, Country]:
    return parse_setting(CAP_FEEDS.value)


def country_of(place: Location) -> Country | None:
    return switched_on().get(country_code_of(place))


def how_to_cover(place: Location) -> str:
    """What to say of a place in a country that we know, whose feed is switched off."""
    if (code := country_code_of(place)) not in KNOWN:
        return ""
    return (
        f"This server's operator can switch on warnings for {KNOWN[code].label}, "
        f"by adding {code} to {CAP_FEEDS.name}."
    )


@cache
def parse_setting(text: str) -> Mapping[str, Country]:
    """Read "mx, BR, KE=https://...". A refusal never shows an entry, as a URL may hold a secret."""
    entries = re.sub(r"(?<![^\s,])(\w\w)\s*=\s*", r"\1=", text).replace(",", " ").split()
    if [entry.lower() for entry in entries] == ["none"]:
        return {}
    if not entries:
        raise ImproperlyConfigured(f"{CAP_FEEDS.name} names no country. For none, write none.")
    found: dict[str, Country] = {}
    for position, entry in enumerate(entries, start=1):
        try:
            country = _parse_entry(entry)
            if found.setdefault(country.id, country) != country:
                raise ValueError("gives a country a second feed. Each can have only one.")
        except ValueError as error:
            raise ImproperlyConfigured(f"Entry {position} of {CAP_FEEDS.name} {error}") from None
    return found


def _parse_entry(entry: str) -> Country:
    code, has_url, url = entry.partition("=")
    code = code.upper()
    if code in KNOWN and (not has_url or url == KNOWN[code].url):
        return KNOWN[code]
    if not has_url:
        raise ValueError(
            f"must be one of {', '.join(KNOWN)}, or a country's code and its feed, as in "
            "KE=https://example.org/rss.xml. To read no feed, write only none."
        )
    codes = resources.files("tzdata").joinpath("zoneinfo/iso3166.tab").read_text("utf-8")
    if not (code.isalpha() and f"\n{code}\t" in codes):
        raise ValueError("must begin with a country's two-letter ISO code, such as KE or GB.")
    with suppress(ValueError):
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return Country(code, url, parts.hostname)
    raise ValueError("must have a URL that starts with http:// or https:// after its =.")


switched_on()  # A bad value stops the start.
