import subprocess
from datetime import UTC, datetime
from html import escape

import pytest

from tests.harness.needs import facts
from tools.news import feeds, parser

URL = "https://user:token@news.example/private/feed.xml?key=token"


def read(items, encoding="utf-8"):
    feed = f'<?xml version="1.0" encoding="{encoding}"?>'
    feed += f'<rss version="2.0"><channel>{items}</channel></rss>'
    return parser.stories(feed.encode(encoding), "application/rss+xml", URL)


def read_atom(entries, url=URL):
    feed = f'<feed xmlns="http://www.w3.org/2005/Atom">{entries}</feed>'
    return parser.stories(feed.encode(), "application/atom+xml", url)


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


@pytest.mark.parametrize("element", ["title", "description"])
@pytest.mark.parametrize(
    ("sent", "text"),
    [
        ("<p>One</p><p>t<b>w</b>o</p>", "One two"),
        ("a<script>alert(1)</script><style>p{}</style><!-- hidden -->b", "a b"),
        ("&lt;img src=x onerror=y&gt;AT&amp;amp;T", "AT&T"),
        ("It&apos;s R&D&copy", "It's R&D&copy"),
        ('<a title="1 > 0">Link</a> cut <a href="https://', "Link cut"),
        ("<p>Write &lt;b&gt;a&lt;/b&gt;</p>", "Write <b>a</b>"),
        ("<p>Odd</p><![ <p>markup</p>", "Odd"),
        *((same, same) for same in ("1 < 2 and 3 > 2", "a<b holds", "<Parasite> wins again")),
        ("a\u202e\U000e0041b\r\n\tc", "ab c"),
        ("hid\u200c\u200d\u200cden", "hidden"),
        *((same, same) for same in ("می\u200cخواهم", "ශ්\u200dරී", "👩\u200d🔬")),
    ],
)
def test_rss_text_is_html_only_where_it_has_markup(element, sent, text):
    (story,) = read(f"<item><{element}>{escape(sent)}</{element}></item>")
    assert story.title == text


@pytest.mark.parametrize("element", ["title", "summary", "content"])
@pytest.mark.parametrize(
    ("kind", "sent", "text"),
    [
        ("text", "Proof that a&lt;b holds", "Proof that a<b holds"),
        ("text", "&lt;Parasite&gt; wins again", "<Parasite> wins again"),
        ("text", "&lt;b&gt;a&lt;/b&gt; and &amp;amp;", "<b>a</b> and &amp;"),
        ("html", "&lt;i&gt;&amp;lt;Parasite&amp;gt;&lt;/i&gt; wins", "<Parasite> wins"),
        ("html", "Q&amp;A", "Q&A"),
        ("xhtml", '<div xmlns="http://www.w3.org/1999/xhtml"><b>a</b>&lt;b</div>', "a<b"),
    ],
)
def test_atom_text_is_read_as_its_declared_type(element, kind, sent, text):
    (story,) = read_atom(f'<entry><{element} type="{kind}">{sent}</{element}></entry>')
    assert story.title == text


def test_text_is_bounded():
    (story,) = read(f"<item><description>{'word ' * 100}</description></item>")
    assert (story.title, story.summary) == ("word " * 39 + "word…", "word " * 79 + "word…")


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


@pytest.mark.parametrize(
    ("feed", "base", "link", "resolved"),
    [
        ("/atom.xml", "2026/12/", "frost", "/2026/12/frost"),
        ("/blog/atom.xml?key=k3y", "2026/12/", "frost", "/blog/2026/12/frost"),
        ("/blog/atom.xml", "", "//news.example/frost", "/frost"),
        ("/u/k3y/atom.xml", "2026/12/", "frost", None),
        ("/u/abcdefghijklmnop/atom.xml", "", "frost", None),
        ("/u/k3y/atom.xml", "../2026/", "frost", "/u/2026/frost"),
        ("/u/k3y/atom.xml", "/2026/", "frost", "/2026/frost"),
        ("/k3y.xml", "", "?page=2", None),
        ("/r/formula1/.rss", "https://news.example/r/formula1/", "a", "/r/formula1/a"),
        ("/9f8e7d6c5b4a3210/a.xml", "https://news.example/9f8e7d6c5b4a3210/", "frost", None),
        ("/atom.xml?token=hunter2", "https://news.example/atom.xml?token=hunter2", "#a", None),
        ("/atom.xml", "https://user:hunter2@news.example/", "frost", None),
    ],
)
def test_a_relative_link_is_resolved_unless_it_would_show_a_secret(feed, base, link, resolved):
    entry = f'<entry xml:base="{base}"><title>A</title><link href="{link}"/></entry>'
    (story,) = read_atom(entry, f"https://user:hunter2@news.example{feed}")
    assert story.link == (f"https://news.example{resolved}" if resolved else "")


@pytest.mark.parametrize(("guid", "link"), [("4711", ""), ("https://news.example/a",) * 2])
def test_an_id_is_a_link_only_if_it_is_a_whole_address(guid, link):
    assert read(f"<item><title>A</title><guid>{guid}</guid></item>")[0].link == link


@pytest.mark.parametrize("encoding", ["utf-8", "iso-8859-1", "utf-16"])
def test_a_feed_is_read_in_its_own_encoding(encoding):
    assert read("<item><title>Zürich</title></item>", encoding)[0].title == "Zürich"


def test_the_newest_are_kept_and_a_wrong_date_is_left_out():
    dates = [f"01 Jan {year} 12:00 +0200" for year in (2999, *[2001] * 300, 2020)]
    found = read("".join(f"<item><title>A</title><pubDate>{d}</pubDate></item>" for d in dates))
    assert len(found) == 200
    assert [story.published for story in found[:2]] == [None, datetime(2020, 1, 1, 10, tzinfo=UTC)]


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


@pytest.mark.parametrize(
    "reference",
    [
        *("&#xD83D;&#xDE00;", "&#55357;&#56832;", "&#55296;", "&#x0DFFF;", "&#0;", "&#1114112;"),
        pytest.param(f"&#{'9' * 5000};", id="endless"),
    ],
)
def test_a_reference_to_no_character_does_not_spoil_the_feed(reference):
    assert read(f"<item><title>Caf&#233; {reference}</title></item>")[0].title == "Café"


@pytest.mark.parametrize(
    ("sent", "utc"),
    [
        ("Mon, 01 Jun 2020 10:00:00 GMT", "2020-06-01 10:00"),
        ("Mon, 01 Jun 2020 10:00:00 est", "2020-06-01 15:00"),
        ("Mon, 01 Jun 2020 10:00:00 CEST", "2020-06-01 08:00"),
        ("Mon, 01 Jun 2020 10:00:00 JST", "2020-06-01 01:00"),
        ("Tues, 02 Jun 20 10:00 +0100", "2020-06-02 09:00"),
        ("June 1, 2020 at 3 p.m. ET", "2020-06-01 19:00"),
        ("2020/06/15 10:00:00 +0900", "2020-06-15 01:00"),
        ("2020-06-05T10:00:00Z", "2020-06-05 10:00"),
        ("Wed, 30 Dec 2020 03:15:00 PM -0500", "2020-12-30 20:15"),
        ("2020-12-30 13:55:44.364 +0100 CET", "2020-12-30 12:55"),
        ("Wed Dec 30 2020 10:00:00 GMT+0100 (Central European Time)", "2020-12-30 09:00"),
        ("Wed Dec 30 10:00:00 UTC+8 2020", "2020-12-30 02:00"),
        ("30 Dec 2020 10:00 GMT -0300", "2020-12-30 13:00"),
        ("30 Dec 2020 10:00 +0530 IST", "2020-12-30 04:30"),
        ("13-04-2020 19:00 +0400", "2020-04-13 15:00"),
        ("Dec 23, 2020", "2020-12-23 00:00"),
        *((ambiguous, None) for ambiguous in ("10-04-2020 19:00 +0400", "20/12/19 10:00 GMT")),
        *((partial, None) for partial in ("2020-12", "Dec 23", "10:00", "Monday", "")),
        ("Mon, 01 Jun 2020 10:00:00 IST", None),
        ("mer, 30 dic 2020 18:55:00 GMT", None),
        ("30 Dec 2020 10:00 +2500", None),
        ("30 Dec 2020 10:00 GMT or later", None),
    ],
)
def test_a_date_is_read_whole_or_left_out(sent, utc):
    (story,) = read(f"<item><title>A</title><pubDate>{sent}</pubDate></item>")
    assert (story.published and f"{story.published.astimezone(UTC):%F %R}") == utc


def test_parsing_is_stopped_when_its_time_is_up():
    endless = b'<rss version="2.0"><channel>' + b"<item/>" * 500_000
    with pytest.raises(subprocess.TimeoutExpired):
        feeds.parse(endless, "", URL, seconds=0.5)
