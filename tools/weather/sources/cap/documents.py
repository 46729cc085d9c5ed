"""Parses the XML of a national feed: its list in RSS or Atom, and its CAP documents.

Namespaces are ignored, because issuers use several versions of CAP, or name none.
"""

import re
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import NamedTuple
from xml.etree.ElementTree import Element

from defusedxml.ElementTree import ParseError, fromstring

from tools.weather.sources.feeds.messages import Json

CAP_TYPES = ("application/cap+xml", "application/common-alerting-protocol+xml")
BUDDHIST_ERA_YEARS = 543

_DATES = ("pubDate", "lastBuildDate", "updated", "published", "date")
_TIMES = ("sent", "effective", "onset", "expires")
# The elements that CAP lets repeat. Those of the second kind have elements of their own.
_REPEATED = ("responseType", "polygon", "circle")
_PARTS = {"alert": ("info",), "info": ("area", "parameter", "eventCode"), "area": ("geocode",)}


class Item(NamedTuple):
    link: str
    # It changes when the message does. India serves each new version of one under the same link.
    version: str
    dated: float | None


class Listing(NamedTuple):
    items: list[Item]
    dates: list[float]  # Those of the list itself.
    has_more_pages: bool


def parse_list(body: bytes) -> Listing:
    """Raises ValueError unless it is RSS or Atom."""
    root = _parse(body)
    feed = root.find("{*}channel") if _name(root) == "rss" else root
    if feed is None or _name(root) not in ("rss", "feed"):
        raise ValueError("it is neither RSS nor Atom")
    return Listing(
        items=[_item(each) for each in root.iter() if _name(each) in ("item", "entry")],
        dates=_dates(feed),
        has_more_pages=any(link.get("rel") == "next" for link in feed.findall("{*}link")),
    )


def parse_document(body: bytes) -> Json:
    """A CAP message as a dict, without its empty elements. Raises ValueError unless it is CAP."""
    root = _parse(body)
    if _name(root) != "alert":
        raise ValueError("it is no CAP message")
    return _as_dict(root)


def parse_date(text: str) -> float | None:
    """A date of a list, in RSS's form or in Atom's. One with no offset is taken to be in UTC."""
    for parse in (datetime.fromisoformat, parsedate_to_datetime):
        with suppress(ValueError, OverflowError):
            found = parse(text)
            return found.replace(tzinfo=found.tzinfo or UTC).timestamp()
    return None


def _parse(body: bytes) -> Element:
    try:
        return fromstring(body.lstrip(), forbid_dtd=True)
    except (ParseError, LookupError):  # The second is for an encoding that is not known.
        raise ValueError("it is not XML") from None


def _item(element: Element) -> Item:
    def rank(link: Element) -> tuple[bool, bool]:
        is_its_page = _name(link) == "link" and link.get("rel", "alternate") == "alternate"
        return link.get("type") not in CAP_TYPES, not is_its_page

    links = sorted((each for each in element if _name(each) in ("link", "enclosure")), key=rank)
    targets = (link.get("href") or link.get("url") or _text(link) for link in links)
    names = ("guid", "id", "title", *_DATES)
    return Item(
        link=next(filter(None, targets), "").strip(),
        version="\n".join(_text(each) for each in element if _name(each) in names),
        dated=max(_dates(element), default=None),
    )


def _dates(element: Element) -> list[float]:
    return [date for each in element if _name(each) in _DATES and (date := parse_date(_text(each)))]


def _as_dict(element: Element) -> Json:
    parts = _PARTS.get(_name(element), ())
    found: Json = {name: [] for name in parts}
    for child in element:
        name, text = _name(child), _text(child)
        if name in parts:
            found[name].append(_as_dict(child))
        elif text and name in _REPEATED:
            found.setdefault(name, []).append(text)
        elif text:
            found[name] = _in_the_common_era(text) if name in _TIMES else text
    return found


def _in_the_common_era(time: str) -> str:
    """Thailand writes years of the Buddhist era."""
    return re.sub(r"^2[56]\d\d", lambda year: str(int(year[0]) - BUDDHIST_ERA_YEARS), time)


def _name(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def _text(element: Element) -> str:
    return (element.text or "").strip()
