from datetime import UTC, datetime

import pytest

from tests.harness.needs import facts
from tools.news import parser
from tools.news.stories import stories_in

URL = "https://user:token@news.example/private/feed.xml?key=token"


def read(items, encoding="utf-8"):
    feed = f'<?xml version="1.0" encoding="{encoding}"?>'
    feed += f'<rss version="2.0"><channel>{items}</channel></rss>'
    return parser.stories(feed.encode(encoding), "application/rss+xml", URL)


def recorded(name):
    return parser.stories((facts() / "captures/news" / name).read_bytes(), "text/xml", URL)


def test_the_recorded_feeds():
    (warning,) = recorded("rss-bom.xml")
    assert warning.title.startswith("Strong Wind Warning for coastal waters")
    assert (warning.published, warning.summary) == (datetime(2026, 1, 1, 5, 9, 13, tzinfo=UTC), "")
    post = recorded("atom-blog.xml")[0]
    assert post.link == "http://feedjira.com/blog/2014/03/17/feedjira-goes-one-point-oh.html"
    assert post.summary.startswith("Last fall, I asked Paul Dix if I could take over")
    assert len(post.summary) <= 400


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("<p>One</p><p>t<b>w</b>o</p>", "One two"),
        ("a<script>alert(1)</script><style>p{}</style><!-- hidden -->b", "a b"),
        ("&lt;img src=x onerror=y&gt;AT&amp;amp;T", "AT&T"),
        ("1 < 2 and 3 > 2", "1 < 2 and 3 > 2"),
        ("a\u202e\x00\U000e0041b\r\n\tc", "ab c"),
        ("<\u200bimg src=x>a", "a"),
        ("word " * 100, "word word word word…"),
    ],
)
def test_text_is_plain_and_bounded(markup, text):
    assert parser.plain_text(markup, 20) == text


@pytest.mark.parametrize(
    ("link", "kept"),
    [
        ("https://news.example/a b", "https://news.example/a%20b"),
        ("/story", "https://news.example/story"),
        *((link, "") for link in ("javascript:alert(1)", "data:text/html,a", "file:///a", "#top")),
        ("https://news.example/" + "a" * 1000, ""),
        ("http://[broken", ""),
    ],
)
def test_only_web_links_are_kept(link, kept):
    (story,) = read(f"<item><title>A</title><link>{link}</link></item>")
    assert story.link == kept


@pytest.mark.parametrize("encoding", ["utf-8", "iso-8859-1", "utf-16"])
def test_a_feed_is_read_in_its_own_encoding(encoding):
    assert read("<item><title>Zürich</title></item>", encoding)[0].title == "Zürich"


def test_the_newest_are_kept_and_a_wrong_date_is_left_out():
    dates = [f"01 Jan {year} 12:00 +0200" for year in (2999, *[2001] * 300, 2020)]
    found = read("".join(f"<item><title>A</title><pubDate>{d}</pubDate></item>" for d in dates))
    assert len(found) == 200
    assert found[0].published == datetime(2020, 1, 1, 10, tzinfo=UTC)


@pytest.mark.parametrize(
    "body",
    [
        b"<html><body>Welcome</body></html>",
        b"",
        __file__.encode(),
        b'<rss version="2.0"><channel><title>Cut sh',
    ],
)
def test_what_is_no_feed_is_refused(body):
    with pytest.raises(ValueError, match="it "):
        parser.stories(body, "text/xml", URL)


def test_a_feeds_own_entities_are_not_expanded():
    prolog = b'<!-- <![CDATA[ -->\n<!DOCTYPE rss [\n<!ENTITY big "swollen">\n]>\n'
    feed = b'<rss version="2.0"><channel><item><title>A &big;</title></item></channel></rss>'
    (story,) = parser.stories(prolog + feed, "", URL)
    assert "swollen" not in story.title


@pytest.mark.parametrize("emoji", ["&#xD83D;&#xDE00;", "&#55357;&#56832;"])
def test_an_emoji_in_two_halves_does_not_spoil_the_feed(emoji):
    assert read(f"<item><title>Hello {emoji}</title></item>")[0].title == "Hello"


@pytest.mark.parametrize(
    ("zone", "hour"),
    [("GMT", 10), ("EST", 15), ("CEST", 8), ("JST", 1), ("+0100", 9), ("IST", None)],
)
def test_a_time_is_in_utc_or_left_out(zone, hour):
    (story,) = read(
        f"<item><title>A</title><pubDate>Mon, 01 Jun 2020 10:00:00 {zone}</pubDate></item>"
    )
    assert (story.published and story.published.hour) == hour


def test_parsing_is_stopped_when_its_time_is_up():
    endless = b'<rss version="2.0"><channel>' + b"<item/>" * 500_000
    with pytest.raises(TimeoutError):
        stories_in(endless, "", URL, seconds=0.5)
