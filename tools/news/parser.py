"""Reads a feed. All in it is untrusted, so only short plain text and web links come out."""

import html
import json
import re
import sys
import unicodedata
from contextlib import suppress
from datetime import UTC, datetime
from html.parser import HTMLParser
from io import BytesIO
from itertools import accumulate
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

import feedparser
from feedparser.encodings import convert_to_utf8

from tools.news import dates
from tools.news.stories import Story

MOST_ARTICLES = 200
MAX_TITLE = 200
MAX_SUMMARY = 400
MAX_LINK = 1000
MAX_MARKUP = 20_000  # Of one text. What comes later could not fit in a summary anyway.

# These tags can stand inside a word. Any other separates two.
INLINE_TAGS = {"a", "abbr", "b", "code", "em", "font", "i", "mark", "s", "small", "span"}
INLINE_TAGS |= {"strong", "sub", "sup", "u", "wbr"}

_ROOT = re.compile(rb"<(\w{1,20}:)?(rss|feed|RDF)[\s>]")
_NUMERIC_REFERENCE = re.compile(rb"&#(?:x([0-9a-f]+)|([0-9]+));", re.IGNORECASE)
_REFERENCE = re.compile(r"&#?\w{1,32};")
# An end tag, an attribute, a break or a comment. Prose such as "<Parasite> wins" has none.
_SIGN_OF_HTML = re.compile(r"</[\w:-]+>|<\w+\s[^<>]*\w=|<(br|hr|p|li) ?/?>|<!--", re.IGNORECASE)
# Persian, Indic scripts and emoji are spelt with these invisible characters, one at a time.
_JOINERS = "\u200c\u200d\u180e"
_STRAY_JOINERS = re.compile(f"(?<![^\0-\x7f{_JOINERS}])[{_JOINERS}]+")

# Relative links are resolved against a stand-in for the feed's address, which may hold a token.
_STAND_IN_HOST, _WITHHELD = "feed.invalid", "~withheld~"
_PLAIN_FOLDER = re.compile(r"[a-z_-]{0,10}|v?[0-9]{1,4}")
_TOKEN = re.compile(r"(?=[a-z]*[0-9])(?=[0-9]*[a-z])[a-z0-9]{16,}", re.IGNORECASE)
_NAME_OF_A_SECRET = re.compile("token|key$|secret|auth$|pass|sig", re.IGNORECASE)


def stories(body: bytes, content_type: str, url: str) -> list[Story]:
    """The newest first. Raises ValueError for what is not a whole feed."""
    parsed = feedparser.parse(
        BytesIO(_root_element(body, content_type)),  # It would take bytes for the name of a file.
        response_headers={"content-location": _stand_in(url), "content-type": "application/xml"},
        resolve_relative_uris=False,
        sanitize_html=False,
    )
    if not parsed.get("version") or (parsed.bozo and not parsed.entries):
        raise ValueError("it is no whole feed")
    is_atom = parsed.version.startswith("atom")
    found = [story for entry in parsed.entries if (story := _story(entry, url, is_atom)).title]
    # One with no date ranks with the story above it in the feed.
    times = accumulate(
        (story.published for story in found),
        lambda above, own: own or above,
        initial=datetime.max.replace(tzinfo=UTC),
    )
    ranked = sorted(
        zip(list(times)[1:], found, strict=True), key=lambda each: each[0], reverse=True
    )
    return [story for _, story in ranked[:MOST_ARTICLES]]


def _root_element(body: bytes, content_type: str) -> bytes:
    """In UTF-8, and without the prolog, whose entities could swell a feed without end."""
    utf8: bytes = convert_to_utf8({"content-type": content_type}, body, {})
    if not (root := _ROOT.search(utf8)):
        raise ValueError("it is no feed")
    return _NUMERIC_REFERENCE.sub(_if_a_character, utf8[root.start() :])


def _if_a_character(reference: re.Match[bytes]) -> bytes:
    """feedparser fails on a reference to half a surrogate pair, or to a number beyond Unicode."""
    with suppress(ValueError, OverflowError):
        chr(int(reference[1], 16) if reference[1] else int(reference[2])).encode()
        return reference[0]
    return b""


def _story(entry: Any, url: str, is_atom: bool) -> Story:
    title, summary = (_text(entry, field, is_atom) for field in ("title", "summary"))
    # Not by `entry.get`, which warns when it gives one of these dates for the other.
    sent = (dict(entry).get(field, "") for field in ("published", "updated"))
    return Story(
        title=_shortened(title or summary, MAX_TITLE),
        link=_web_link(entry, url),
        published=next(filter(None, map(dates.published, sent)), None),
        summary=_shortened(summary, MAX_SUMMARY),
    )


def _text(entry: Any, field: str, is_atom: bool) -> str:
    sent = entry.get(field, "")
    text = sent[:MAX_MARKUP]
    if not is_atom:
        text = _text_of_rss(text)
    else:
        # feedparser copies the content into a missing summary, but not its type.
        details = [entry.get(f"{field}_detail", {}), *entry.get("content", [])]
        if any("html" in each["type"] for each in details if each.get("value") == sent):
            text = _text_of_html(text)
    # Control and invisible characters could hide words from a person that a model would read.
    seen = (c for c in text if c.isspace() or c in _JOINERS or unicodedata.category(c)[0] != "C")
    return " ".join(_STRAY_JOINERS.sub("", "".join(seen)).split())


def _text_of_rss(text: str) -> str:
    """RSS declares no type. Publishers send plain text, HTML, and HTML that is escaped twice."""
    if not _SIGN_OF_HTML.search(text):
        text = _unescaped(text)
    return _unescaped(_text_of_html(text) if _SIGN_OF_HTML.search(text) else text)


def _unescaped(text: str) -> str:
    return _REFERENCE.sub(lambda reference: html.unescape(reference[0]), text)


def _text_of_html(markup: str) -> str:
    reader = _VisibleText()
    with suppress(AssertionError, ValueError):  # How it gives up. The text so far is still good.
        # The space flushes the last word. `close` would also flush a tag that was cut short.
        reader.feed(f"{markup} ")
    return "".join(reader.pieces)


class _VisibleText(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.pieces: list[str] = []
        self._is_hidden = False

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self.handle_endtag(tag)
        self._is_hidden = tag in ("script", "style")

    def handle_endtag(self, tag: str) -> None:
        self._is_hidden = False
        if tag not in INLINE_TAGS:
            self.pieces.append(" ")

    def handle_data(self, data: str) -> None:
        if not self._is_hidden:
            self.pieces.append(data)


def _shortened(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1].rstrip() + "…"


def _stand_in(feed_url: str) -> str:
    """It has only those folders of the address that are too plain to be a token."""
    parts = urlsplit(feed_url)
    folders = parts.path.split("/")[1:-1]
    lent = [folder if _PLAIN_FOLDER.fullmatch(folder) else _WITHHELD for folder in folders]
    return "/".join([f"{parts.scheme}://{_STAND_IN_HOST}", *lent, _WITHHELD])


def _web_link(entry: Any, feed_url: str) -> str:
    link = entry.get("link", "").strip().replace(" ", "%20")
    try:
        parts = urlsplit(link)
    except ValueError:
        return ""
    if parts.netloc == _STAND_IN_HOST:
        # feedparser takes an entry's id for its missing link, even an id such as 4711.
        if not any(each.get("rel") == "alternate" for each in entry.get("links", [])):
            return ""
        link = parts._replace(netloc=urlsplit(feed_url).netloc.rpartition("@")[2]).geturl()
    is_plain = len(link) <= MAX_LINK and link.isprintable() and not re.search('[<>"]', link)
    is_web = parts.scheme in ("http", "https") and parts.hostname
    is_secret = parts.username or any(each in unquote(link) for each in _secrets_in(feed_url))
    return link if is_plain and is_web and not is_secret else ""


def _secrets_in(feed_url: str) -> list[str]:
    """A publisher may repeat them, most often by giving the feed's own address as `xml:base`."""
    parts = urlsplit(feed_url)
    pairs = parse_qsl(parts.query)
    named = [f"{name}={value}" for name, value in pairs if _NAME_OF_A_SECRET.search(name)]
    return [_WITHHELD, *named, *_TOKEN.findall(unquote(f"{parts.path} {parts.query}"))]


if __name__ == "__main__":  # `stories.stories_in` runs this.
    heading, _, feed = sys.stdin.buffer.read().partition(b"\n")
    json.dump(stories(feed, *json.loads(heading)), sys.stdout, default=datetime.isoformat)
