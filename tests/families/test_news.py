from datetime import UTC, datetime

import pytest
from auditlog.models import LogEntry
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from tests.harness.console import opened
from tools.news.models import Article, NewsFeed, search_articles, search_text
from tools.news.tasks import refresh_feeds
from weathermcp.health.models import Incident
from weathermcp.health.tasks import check_health
from weathermcp.simulation import Response

TAB = "/admin/weathermcp_news/newsfeed/"
TITLES = {
    "/world": ["Élection in Veldoria", "Air fares fall", "東京の天気"],
    "/money": ["AI lifts Kirrow's shares", "Rate cut", "Air fares fall"],
}


@pytest.fixture
def web(upstreams, clock):
    clock("2026-12-28T12:00Z")

    def respond(call):
        if call.path not in TITLES:
            return Response(b"Gone", 404)
        if call.headers.get("If-None-Match") == '"v1"':
            return Response(b"", 304)
        newest = 20 if call.path == "/world" else 19
        items = "".join(
            f"<item><title>{title}</title><link>https://news.example/{len(title)}</link>"
            f"<pubDate>{newest - index * 2} Dec 2026 10:00 GMT</pubDate></item>"
            for index, title in enumerate(TITLES[call.path])
        )
        feed = f'<rss version="2.0"><channel>{items}</channel></rss>'.encode()
        return Response(
            feed, headers={"ETag": '"v1"', "Last-Modified": "Sun, 20 Dec 2026 10:00:00 GMT"}
        )

    upstreams["news_feeds"].handler = respond
    return upstreams["news_feeds"]


@pytest.fixture
def address(upstreams):
    return lambda path: f"{upstreams.url}/news_feeds/{path}"


@pytest.fixture
def feeds(web, address):
    for name, topic in (("World", "world"), ("Money", "business")):
        NewsFeed.objects.create(name=name, url=address(name.lower()), topic=topic)


@pytest.fixture
def mcp(client_with):
    return client_with("news")


def feed_of(*items):
    channel = "".join(f"<item>{item}</item>" for item in items)
    return Response(f'<rss version="2.0"><channel>{channel}</channel></rss>'.encode())


def titles(mcp, **arguments):
    return [each["title"] for each in mcp.answer("get_news", **arguments)["articles"]]


def health(http):
    return http.get("/health", headers={"Accept": "application/json"}).json()


def test_with_no_feeds_it_says_who_can_add_them(mcp, http):
    assert "An admin of this server can add" in mcp.refusal("get_news")
    assert "news_feeds" not in health(http)["checks"]


def test_the_newest_come_first_and_a_shared_article_once(mcp, feeds):
    articles = mcp.answer("get_news")["articles"]
    assert articles[0] == {
        **{"title": "Élection in Veldoria", "link": "https://news.example/20"},
        **{"published": "2026-12-20T10:00:00Z", "feed": "World"},
    }
    assert [each["feed"] for each in articles] == ["World", "Money", "World", "Money", "World"]
    assert len(titles(mcp, limit=2)) == 2


def test_searching(mcp, feeds):
    # One test has all the cases, because reading the feeds starts two processes.
    for arguments, expected in [
        ({"query": "latest news on the ELECTIONS"}, ["Élection in Veldoria"]),
        ({"query": "AI"}, ["AI lifts Kirrow's shares"]),
        ({"query": "kirrow, share"}, ["AI lifts Kirrow's shares"]),
        ({"query": "天気"}, ["東京の天気"]),
        ({"query": "rates", "topic": " Business"}, ["Rate cut"]),
        ({"query": "rates", "topic": "world"}, []),
        ({"query": "air\0 %_ veldoria"}, []),
    ]:
        assert titles(mcp, **arguments) == expected, arguments


@pytest.mark.parametrize("sent", ["می\u200cخواهم", "میخواهم"])
def test_a_word_with_a_joiner_is_kept_and_found(mcp, web, address, sent):
    NewsFeed.objects.create(name="Persian", url=address("fa"))
    web.script = [feed_of(f"<title>{sent}</title>")]
    for query in ("می\u200cخواهم", "میخواهم"):
        assert titles(mcp, query=query) == [sent]


def test_an_undated_article_sorts_by_when_it_was_first_seen(mcp, web, address, clock):
    NewsFeed.objects.create(name="Wire", url=address("wire"))
    early, late = "<title>Early</title>", "<title>Late</title>"
    dated = "<title>Dated</title><pubDate>28 Dec 2026 12:30 GMT</pubDate>"
    old = "<title>Old</title><pubDate>Dec 23, 2026</pubDate>"
    web.script = [feed_of(old, early), feed_of(old, early, dated, late)]
    refresh_feeds()
    clock("2026-12-28T13:00Z")
    refresh_feeds()
    articles = mcp.answer("get_news")["articles"]
    assert [each["title"] for each in articles] == ["Late", "Dated", "Early", "Old"]
    assert "published" not in articles[0]
    assert "- Old (Wire, 2026-12-23)" in mcp.call("get_news").text


def test_stored_articles_survive_the_upgrade_and_their_feed_is_read_afresh():
    before = [("weathermcp_news", "0001_initial")]
    latest = MigrationExecutor(connection).loader.graph.leaf_nodes("weathermcp_news")
    old = MigrationExecutor(connection).migrate(before).apps
    read_at = datetime(2026, 12, 1, tzinfo=UTC)
    try:
        feed = old.get_model("weathermcp_news.NewsFeed").objects.create(
            name="Wire", url="http://127.0.0.1:9/", read_at=read_at, conditions={"a": "b"}
        )
        feed.articles.create(title="Kept", words=" kept ")
    finally:
        MigrationExecutor(connection).migrate(latest)
    article = Article.objects.get()
    assert (article.title, article.first_seen, article.feed.conditions) == ("Kept", read_at, {})


def test_an_unknown_topic_gets_the_known_ones(mcp, feeds):
    assert "The topics are: business, world." in mcp.refusal("get_news", topic="sport")


def test_the_worker_asks_conditionally_and_callers_do_not_wait(mcp, web, feeds, clock):
    for minute in ("00", "05", "11"):
        clock(f"2026-12-28T12:{minute}Z")
        refresh_feeds()
        assert len(titles(mcp)) == 5
    assert [call.headers["If-None-Match"] for call in web.calls] == [None, None, '"v1"', '"v1"']
    assert web.calls[-1].headers["If-Modified-Since"] == "Sun, 20 Dec 2026 10:00:00 GMT"


@pytest.mark.parametrize(
    ("step", "reason"),
    [
        (Response(b"", 404), "status 404"),
        ("html", "not a readable RSS or Atom feed"),
        (Response(b"", 301, {"Location": "http://localhost:9/"}), "redirects to another host"),
        (Response(b" " * (4 * 2**20 + 1)), "too large"),
    ],
)
def test_a_dead_feed_shows_everywhere_until_it_is_back(
    mcp, http, admin, web, feeds, clock, step, reason
):
    refresh_feeds()
    NewsFeed.objects.filter(name="Money").update(checked_at=None)
    web.script = [step]
    refresh_feeds()
    check_health()
    assert reason in admin.get(TAB).text
    report = health(http)
    assert (report["status"], report["effects"]) == ("degraded", [])
    assert report["checks"]["news_feeds"]["detail"] == "1 of 2 cannot be read"
    assert "Money" not in http.get("/health", headers={"Accept": "text/html"}).text
    answer = mcp.answer("get_news", topic="business")
    assert "Stale: Money" in answer["summary"]
    assert len(answer["articles"]) == 3

    clock("2026-12-28T12:11Z")
    refresh_feeds()
    check_health()
    assert health(http)["checks"]["news_feeds"]["status"] == "ok"
    assert Incident.objects.get(name="news_feeds").ended_at


def test_deleting_the_only_dead_feed_ends_its_incident(mcp, http, web, address):
    NewsFeed.objects.create(name="Gone", url=address("gone"))
    assert "No feed could be read yet: Gone" in mcp.refusal("get_news")
    check_health()
    NewsFeed.objects.all().delete()
    check_health()
    assert Incident.objects.get(name="news_feeds").ended_at
    assert "news_feeds" not in health(http)["checks"]


def test_an_admin_lists_changes_and_deletes_a_feed(mcp, admin, web, address):
    page = opened(admin, f"{TAB}add/")(
        name="<b>Wire</b>", url=f" {address('world')}#a", topic="Big  News"
    )
    assert "&lt;b&gt;Wire&lt;/b&gt; was read. Articles: 3." in page.text
    feed = NewsFeed.objects.get()
    assert (feed.url, feed.topic) == (address("world"), "big news")

    def edit(**fields):
        return opened(admin, f"{TAB}{feed.pk}/change/")(**fields)

    edit(url=address("money"))
    assert "Rate cut" in titles(mcp)
    assert "cannot be read: it answered with status 404" in edit(url=address("gone")).text
    assert not Article.objects.exists()
    edit(url=address("world"))
    admin.post(f"{TAB}{feed.pk}/delete/", {"post": "yes"})
    assert not Article.objects.exists()
    assert LogEntry.objects.get_for_model(NewsFeed).count() == 5


@pytest.mark.parametrize(
    ("url", "words"),
    [("ftp://127.0.0.1/feed", "must start with http"), ("world", "listed already")],
)
def test_the_form_refuses_a_wrong_address(admin, feeds, address, url, words):
    page = opened(admin, f"{TAB}add/")(name="New", url=url if ":" in url else address(url))
    assert words in page.text
    assert "Another feed has this name" in opened(admin, f"{TAB}add/")(name="WORLD").text
    assert NewsFeed.objects.count() == 2


def test_an_operator_sees_a_feed_but_not_its_token(admin, operator, web, address):
    opened(admin, f"{TAB}add/")(name="Private", url=address("world?token=hunter2"))
    feed = NewsFeed.objects.get()
    for path in (TAB, f"{TAB}{feed.pk}/change/", f"{TAB}{feed.pk}/history/"):
        page = operator.get(path)
        assert "Private" in page.text
        assert "hunter2" not in page.text
    assert operator.get(f"{TAB}add/").status_code == 403


@pytest.mark.parametrize(
    ("query", "title", "is_found"),
    [
        *(
            ("US", "U.S. raises tariffs", True),
            ("us", "US and EU talk", True),
            ("US", "Join us", False),
        ),
        *(("rate cuts from today", "Rate cut", True), ("tax", "Taxes rise", True)),
        *(
            ("covid19", "COVID-19 returns", True),
            ("Paris", "Pay parity", False),
            ("inflation", "Inflationary times", True),
        ),
    ],
)
def test_the_forms_of_a_word(query, title, is_found):
    feed = NewsFeed.objects.create(name="Wire", url="http://127.0.0.1:9/")
    feed.articles.create(title=title, words=search_text(title))
    assert search_articles([feed], query).exists() == is_found


def test_a_real_server_shows_none_of_a_demos_feeds(admin, mcp):
    NewsFeed.objects.create(name="Made up", url="http://127.0.0.1:9/", simulated=True)
    assert "Made up" not in admin.get(TAB).text
    assert "No news feeds are listed" in mcp.refusal("get_news")
