"""Reads a feed. All in it is untrusted, so only short plain text and web links come out."""

import calendar
import html
import re
import unicodedata
from datetime import UTC, datetime, timedelta
from io import BytesIO
from typing import Any, NamedTuple
from urllib.parse import urljoin, urlsplit

import feedparser

MOST_ARTICLES = 200
MAX_TITLE = 200
MAX_SUMMARY = 400
MAX_LINK = 1000
MAX_MARKUP = 20_000  # Of one text. What comes later could not fit in a summary anyway.

_UNSEEN = re.compile(r"<(script|style)\b.*?(</\1\s*>|$)|<!--.*?(-->|$)", re.DOTALL | re.IGNORECASE)
_INLINE_TAG = re.compile(r"</?(a|b|i|u|em|strong|span|sub|sup|code)\b[^<>]*>", re.IGNORECASE)
_TAG = re.compile(r"<[a-zA-Z/!?][^<>]*(>|$)")


class Story(NamedTuple):
    title: str
    link: str
    published: datetime | None
    summary: str


def stories(body: bytes, content_type: str, url: str) -> list[Story]:
    """The newest first. Raises ValueError for what is not a whole feed."""
    # Entities that a feed defines can swell it without end.
    if b"<!ENTITY" in body.replace(b"\0", b"").partition(b"<![CDATA[")[0]:
        raise ValueError("it defines entities")
    # As a stream, since feedparser would take bytes for the name of a file.
    parsed = feedparser.parse(
        BytesIO(body),
        response_headers={"content-type": content_type},
        resolve_relative_uris=False,
        sanitize_html=False,
    )
    if not parsed.get("version") or (parsed.bozo and not parsed.entries and _is_broken(parsed)):
        raise ValueError("it is no feed")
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


def _is_broken(parsed: Any) -> bool:
    return not isinstance(parsed.bozo_exception, feedparser.ThingsNobodyCaresAboutButMe)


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
    """A date far ahead is wrong, and would keep its article on top for good."""
    if moment := entry.get("published_parsed") or dict(entry).get("updated_parsed"):
        latest = datetime.now(UTC) + timedelta(days=1)
        if (1971,) < moment < latest.timetuple():
            return datetime.fromtimestamp(calendar.timegm(moment), UTC)
    return None
