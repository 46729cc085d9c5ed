"""Reads a feed. All in it is untrusted, so only short plain text and web links come out."""

import calendar
import html
import json
import re
import sys
import unicodedata
from datetime import UTC, datetime, timedelta
from io import BytesIO
from typing import Any
from urllib.parse import urljoin, urlsplit

import feedparser
from feedparser.encodings import convert_to_utf8

from tools.news.stories import Story

MOST_ARTICLES = 200
MAX_TITLE = 200
MAX_SUMMARY = 400
MAX_LINK = 1000
MAX_MARKUP = 20_000  # Of one text. What comes later could not fit in a summary anyway.

# feedparser takes any name of a zone that it does not know for UTC. These are hours ahead of it.
ZONES_IT_KNOWS = re.compile("UTC?|GMT|Z|[AECMP][SD]?T|MES?T")
OTHER_ZONES = {"WET": 0, "WEST": 1, "BST": 1, "CET": 1, "MEZ": 1, "CEST": 2, "MESZ": 2, "EET": 2}
OTHER_ZONES |= {"EEST": 3, "MSK": 3, "HKT": 8, "SGT": 8, "AWST": 8, "JST": 9, "KST": 9}
OTHER_ZONES |= {"AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13, "BRT": -3}

_ROOT = re.compile(rb"<(\w{1,20}:)?(rss|feed|RDF)[\s>]")
_HALF_AN_EMOJI = re.compile(rb"&#(xd[89a-f][0-9a-f]{2}|55[3-9]\d\d|5[67]\d{3});", re.IGNORECASE)
_ZONE_NAME = re.compile(r":\d\d +([A-Za-z]{1,5}) *$")
_UNSEEN = re.compile(r"<(script|style)\b.*?(</\1\s*>|$)|<!--.*?(-->|$)", re.DOTALL | re.IGNORECASE)
_INLINE_TAG = re.compile(r"</?(a|b|i|u|em|strong|span|sub|sup|code)\b[^<>]*>", re.IGNORECASE)
_TAG = re.compile(r"<[a-zA-Z/!?][^<>]*(>|$)")


def stories(body: bytes, content_type: str, url: str) -> list[Story]:
    """The newest first. Raises ValueError for what is not a whole feed."""
    # As a stream, since feedparser would take bytes for the name of a file.
    parsed = feedparser.parse(
        BytesIO(_root_element(body, content_type)), resolve_relative_uris=False, sanitize_html=False
    )
    if not parsed.get("version") or (parsed.bozo and not parsed.entries):
        raise ValueError("it is no whole feed")
    found = [story for entry in parsed.entries if (story := _story(entry, url)).title]
    found.sort(key=lambda story: story.published or datetime.min.replace(tzinfo=UTC), reverse=True)
    return found[:MOST_ARTICLES]


def plain_text(markup: str, limit: int) -> str:
    text = markup[:MAX_MARKUP]
    for _ in range(2):  # Many feeds escape their HTML twice.
        text = html.unescape(_without_tags(text))
    # Control and invisible characters could hide words from a person that a model would read.
    seen = (each for each in text if each.isspace() or unicodedata.category(each)[0] != "C")
    text = " ".join(_without_tags("".join(seen)).split())
    return text if len(text) <= limit else text[: limit - 1].rstrip() + "…"


def _without_tags(markup: str) -> str:
    return _TAG.sub(" ", _INLINE_TAG.sub("", _UNSEEN.sub(" ", markup)))


def _root_element(body: bytes, content_type: str) -> bytes:
    """In UTF-8, and without the prolog, whose entities could swell a feed without end."""
    utf8: bytes = convert_to_utf8({"content-type": content_type}, body, {})
    if not (root := _ROOT.search(utf8)):
        raise ValueError("it is no feed")
    return _HALF_AN_EMOJI.sub(b"", utf8[root.start() :])


def _story(entry: Any, url: str) -> Story:
    summary = entry.get("summary", "")
    return Story(
        title=plain_text(entry.get("title", ""), MAX_TITLE) or plain_text(summary, MAX_TITLE),
        link=_web_link(entry, url),
        published=_published(entry),
        summary=plain_text(summary, MAX_SUMMARY),
    )


def _web_link(entry: Any, feed_url: str) -> str:
    link = entry.get("link", "").strip()
    try:
        # Only the feed's host is lent to a relative link: the rest of its address may be secret.
        if link.startswith("/"):
            link = urljoin(re.sub(r"//[^/]*@", "//", feed_url, count=1), link)
        parts = urlsplit(link := link.replace(" ", "%20"))
    except ValueError:
        return ""
    is_plain = len(link) <= MAX_LINK and link.isprintable() and not re.search('[<>"]', link)
    return link if is_plain and parts.scheme in ("http", "https") and parts.hostname else ""


def _published(entry: Any) -> datetime | None:
    """Left out if its zone is ambiguous, or if it is far ahead and would stay on top for good."""
    field = "published" if entry.get("published_parsed") else "updated"
    moment, zone = dict(entry).get(f"{field}_parsed"), _ZONE_NAME.search(dict(entry).get(field, ""))
    name = zone[1].upper() if zone else "UTC"
    hours = 0 if ZONES_IT_KNOWS.fullmatch(name) else OTHER_ZONES.get(name)
    latest = datetime.now(UTC) + timedelta(days=1)
    if moment and hours is not None and (1971,) < moment < latest.timetuple():
        return datetime.fromtimestamp(calendar.timegm(moment) - hours * 3600, UTC)
    return None


if __name__ == "__main__":  # `stories.stories_in` runs this.
    heading, _, feed = sys.stdin.buffer.read().partition(b"\n")
    json.dump(stories(feed, *json.loads(heading)), sys.stdout, default=datetime.isoformat)
