"""Parses an RSS or Atom feed. It is untrusted, so only short plain text and links come out.

`feeds.parse` runs this module as a process of its own, so it must not need Django.
"""

import html
import json
import re
import sys
import unicodedata
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from html.parser import HTMLParser
from io import BytesIO
from itertools import accumulate
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, unquote, urlsplit
from zoneinfo import ZoneInfo

import feedparser
from dateutil import parser
from feedparser.encodings import convert_to_utf8

MAX_ARTICLES = 200
MAX_TITLE = 200
MAX_SUMMARY = 400
MAX_LINK = 1000
# Only this much of a text is read, since the rest could not fit in a summary anyway.
MAX_MARKUP = 20_000
# Each zone's hours ahead of UTC. The American names are those of RFC 822, which RSS follows.
OFFSETS = {"UT": 0, "UTC": 0, "GMT": 0, "EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7}
OFFSETS |= {"MDT": -6, "PST": -8, "PDT": -7, "ADT": -3, "BRT": -3, "WET": 0, "WEST": 1, "BST": 1}
OFFSETS |= {"CET": 1, "MET": 1, "MEZ": 1, "CEST": 2, "MEST": 2, "MESZ": 2, "EET": 2, "EEST": 3}
OFFSETS |= {"MSK": 3, "HKT": 8, "SGT": 8, "AWST": 8, "JST": 9, "KST": 9}
OFFSETS |= {"AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13}
# These names do not say whether it is summer time.
ZONES = {"ET": "New_York", "CT": "Chicago", "MT": "Denver", "PT": "Los_Angeles"}

MAX_DATE = 100
EARLIEST = datetime(1971, 1, 1, tzinfo=UTC)  # An earlier date is a Unix time that was never set.
MAX_AHEAD = timedelta(days=1)  # An article with a later date would stay on top.

# dateutil reads GMT+1 as POSIX does, an hour behind, and refuses a zone's name after an offset.
_UTC_BEFORE_OFFSET = re.compile(r"(?:GMT|UTC?) *(?=[-+]\d)")
_NAME_AFTER_OFFSET = re.compile(
    r"(:\d\d(?:\.\d+)?(?: ?[AP]M)? *[-+][\d:]{1,5}) +(?:[A-Z]{1,5}|\(.*\))$", re.IGNORECASE
)
_YEAR_FIRST = re.compile(r"\D*\d{4}")
_SHORT_NUMBERS = re.compile(r"(?<!\d)\d\d?([-/.])\d\d?\1\d\d(?!\d)")
_ONE_DEFAULT, _OTHER_DEFAULT = map(datetime.fromisoformat, ("2000-01-01", "2004-03-15"))


# These tags can stand inside a word. Any other separates two.
INLINE_TAGS = {"a", "abbr", "b", "code", "em", "font", "i", "mark", "s", "small", "span"}
INLINE_TAGS |= {"strong", "sub", "sup", "u", "wbr"}

_ROOT = re.compile(rb"<(\w{1,20}:)?(rss|feed|RDF)[\s>]")
_NUMERIC_REFERENCE = re.compile(rb"&#(?:x([0-9a-f]+)|([0-9]+));", re.IGNORECASE)
_REFERENCE = re.compile(r"&#?\w{1,32};")
# Matches an end tag, an attribute, a break or a comment, but not prose such as "<Parasite> wins".
_SIGN_OF_HTML = re.compile(r"</[\w:-]+>|<\w+\s[^<>]*\w=|<(br|hr|p|li) ?/?>|<!--", re.IGNORECASE)
# Persian, Indic scripts and emoji are spelt with these invisible characters, one at a time.
_JOINERS = "\u200c\u200d\u180e"
_STRAY_JOINERS = re.compile(f"(?<![^\0-\x7f{_JOINERS}])[{_JOINERS}]+")

# Relative links are resolved against a placeholder, since the feed's address may hold a token.
_PLACEHOLDER_HOST, _WITHHELD = "feed.invalid", "~withheld~"
_PLAIN_FOLDER = re.compile(r"[a-z_-]{0,10}|v?[0-9]{1,4}")
_TOKEN = re.compile(r"(?=[a-z]*[0-9])(?=[0-9]*[a-z])[a-z0-9]{16,}", re.IGNORECASE)
_NAME_OF_A_SECRET = re.compile("token|key$|secret|auth$|pass|sig", re.IGNORECASE)


class Story(NamedTuple):
    title: str
    link: str
    published: datetime | None
    summary: str


def stories(body: bytes, content_type: str, url: str) -> list[Story]:
    """A feed's stories, the newest first. Raises ValueError if the body is not a whole feed."""
    parsed = feedparser.parse(
        # feedparser would take plain bytes for the name of a file.
        BytesIO(_root_element(body, content_type)),
        response_headers={
            "content-location": _placeholder_url(url),
            "content-type": "application/xml",
        },
        resolve_relative_uris=False,
        sanitize_html=False,
    )
    if not parsed.get("version") or (parsed.bozo and not parsed.entries):
        raise ValueError("it is no whole feed")
    is_atom = parsed.version.startswith("atom")
    found = [story for entry in parsed.entries if (story := _story(entry, url, is_atom)).title]
    # A story with no date ranks with the one above it in the feed.
    times = accumulate(
        (story.published for story in found),
        lambda above, own: own or above,
        initial=datetime.max.replace(tzinfo=UTC),
    )
    ranked = sorted(
        zip(list(times)[1:], found, strict=True), key=lambda each: each[0], reverse=True
    )
    return [story for _, story in ranked[:MAX_ARTICLES]]


def _root_element(body: bytes, content_type: str) -> bytes:
    """The feed in UTF-8, without its prolog, whose entities could expand without limit."""
    utf8: bytes = convert_to_utf8({"content-type": content_type}, body, {})
    if not (root := _ROOT.search(utf8)):
        raise ValueError("it is no feed")
    return _NUMERIC_REFERENCE.sub(_if_a_character, utf8[root.start() :])


def _if_a_character(reference: re.Match[bytes]) -> bytes:
    """Drop a reference to a surrogate or to a number beyond Unicode, on which feedparser fails."""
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
        published=next(filter(None, map(_parse_date, sent)), None),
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
    # HTMLParser raises these on broken markup. The text up to there is still good.
    with suppress(AssertionError, ValueError):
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


class _English(parser.parserinfo):
    JUMP = [*parser.parserinfo.JUMP, "Tues", "Thur", "Thurs"]  # Weekdays that dateutil lacks.


def _parse_date(text: str) -> datetime | None:
    """Read a date, as UTC if it names no zone. One that is ambiguous or incomplete gives None.

    feedparser's own dates are not used, because it guesses, and misreads most zones' names.
    """
    if len(text) > MAX_DATE:
        return None
    text = _NAME_AFTER_OFFSET.sub(r"\1", _UTC_BEFORE_OFFSET.sub(" ", text.strip()))
    text = re.sub("[a-z]+$", lambda zone: zone[0].upper(), text)
    try:
        # dateutil guesses the order of the numbers, and fills a missing one in from a default.
        # So the text is read twice, with other guesses and another default.
        one = parser.parse(text, _English(), default=_ONE_DEFAULT, tzinfos=_zone)
        other = parser.parse(
            text,
            _English(),
            default=_OTHER_DEFAULT,
            tzinfos=_zone,
            dayfirst=not _YEAR_FIRST.match(text),
            yearfirst=bool(_SHORT_NUMBERS.search(text)),
        )
        is_credible = one == other and EARLIEST < one < datetime.now(UTC) + MAX_AHEAD
    except (ValueError, ArithmeticError, LookupError):
        return None
    return one.astimezone(UTC) if is_credible else None


def _zone(name: str | None, offset_seconds: int | None) -> tzinfo:
    """The zone for dateutil. Raises KeyError for an unknown or ambiguous name, such as IST."""
    if name is None:
        return timezone(timedelta(seconds=offset_seconds or 0))
    if name in ZONES:
        return ZoneInfo(f"America/{ZONES[name]}")
    return timezone(timedelta(hours=OFFSETS[name]))


def _placeholder_url(feed_url: str) -> str:
    """A made-up address for the feed, with only those folders that are too plain to be a token."""
    parts = urlsplit(feed_url)
    folders = parts.path.split("/")[1:-1]
    shown = [folder if _PLAIN_FOLDER.fullmatch(folder) else _WITHHELD for folder in folders]
    return "/".join([f"{parts.scheme}://{_PLACEHOLDER_HOST}", *shown, _WITHHELD])


def _web_link(entry: Any, feed_url: str) -> str:
    link = entry.get("link", "").strip().replace(" ", "%20")
    try:
        parts = urlsplit(link)
    except ValueError:
        return ""
    if parts.netloc == _PLACEHOLDER_HOST:
        # feedparser takes an entry's id for its missing link, even an id such as 4711.
        if not any(each.get("rel") == "alternate" for each in entry.get("links", [])):
            return ""
        link = parts._replace(netloc=urlsplit(feed_url).netloc.rpartition("@")[2]).geturl()
    is_plain = len(link) <= MAX_LINK and link.isprintable() and not re.search('[<>"]', link)
    is_web = parts.scheme in ("http", "https") and parts.hostname
    is_secret = parts.username or any(each in unquote(link) for each in _secrets_in(feed_url))
    return link if is_plain and is_web and not is_secret else ""


def _secrets_in(feed_url: str) -> list[str]:
    """The tokens in a feed's address. A link can repeat them, most often through `xml:base`."""
    parts = urlsplit(feed_url)
    pairs = parse_qsl(parts.query)
    named = [f"{name}={value}" for name, value in pairs if _NAME_OF_A_SECRET.search(name)]
    return [_WITHHELD, *named, *_TOKEN.findall(unquote(f"{parts.path} {parts.query}"))]


if __name__ == "__main__":
    heading, _, feed = sys.stdin.buffer.read().partition(b"\n")
    json.dump(stories(feed, *json.loads(heading)), sys.stdout, default=datetime.isoformat)
