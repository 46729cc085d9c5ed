"""Downloads the listed feeds, and keeps their articles and their state."""

import json
import subprocess
import sys
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path
from typing import NamedTuple

from django.db import transaction
from django.db.models import Q
from django.utils import timezone
from structlog.contextvars import bound_contextvars

from tools.news.models import Article, NewsFeed, search_text
from weathermcp.family.upstream import (
    Outage,
    Reply,
    Request,
    Service,
    UpstreamError,
    call_service,
    declare,
    ensure_success,
    health_check,
    run_all,
    seconds_left,
)

REFRESH_EVERY = timedelta(minutes=10)
AT_ONCE = 8
SECONDS = 10.0
MAX_FEED_BYTES = 4 * 2**20
CONDITIONS = {"etag": "If-None-Match", "last-modified": "If-Modified-Since"}
IMPORT_ROOT = Path(__file__).resolve().parents[2]  # The folder that holds `tools`.

# Each feed has an address of its own and fails by itself, so the service has no URL or breaker.
SERVICE = declare(
    Service(
        name="news_feeds",
        title="News feeds",
        url_setting="",
        simulator="tools.news.simulator.respond",
        probe=None,
        has_breaker=False,
    )
)


class Download(NamedTuple):
    articles: list[Article]
    conditions: dict[str, str]


@health_check("news_feeds", "News feeds")
def failing_feeds() -> str | None:
    """Count the feeds that fail. They are not named, because the status page is public."""
    listed = [feed for feed in NewsFeed.objects.in_this_mode() if feed.is_fetched]
    if not (failing := [feed for feed in listed if feed.failure]):
        return "" if listed else None
    return f"{len(failing)} of {len(listed)} cannot be read"


def refresh_older_than(age: timedelta, seconds: float = SECONDS) -> None:
    """Refresh each feed that was last checked longer ago than `age`, giving each `seconds`."""
    now = timezone.now()
    due = NewsFeed.objects.in_this_mode().filter(~Q(checked_at__range=(now - age, now + age)))
    fetched = [feed for feed in due if feed.is_fetched]
    run_all(partial(_refresh_unless_taken, seconds=seconds), fetched, at_once=AT_ONCE)


def refresh(feed: NewsFeed, seconds: float = SECONDS) -> None:
    """Download a feed. If that fails, its articles stay and its `failure` gets the reason."""
    # Filter by the address too, since an admin may change it while the download runs.
    row = NewsFeed.objects.filter(pk=feed.pk, url=feed.url)
    try:
        with bound_contextvars(feed=feed.name):  # This names the feed in the log if it fails.
            download = download_from(feed.url, feed.conditions, seconds)
    except UpstreamError as error:
        row.update(checked_at=timezone.now(), failure=str(error))
        return
    if download:
        _complete(download.articles, feed)
    with transaction.atomic():
        is_listed = row.update(checked_at=timezone.now(), read_at=timezone.now(), failure="")
        if is_listed and download:
            row.update(conditions=download.conditions)
            Article.objects.filter(feed=feed).delete()
            Article.objects.bulk_create(download.articles)


def download_from(url: str, conditions: dict[str, str], seconds: float) -> Download | None:
    """Download and parse a feed, or return None if it has not changed."""

    def read(reply: Reply) -> Download | None:
        if reply.status == 304 and conditions:
            return None
        if 300 <= reply.status < 400:
            raise Outage(
                "it redirects to another host or port, or from https to http, "
                "so list the address that it leads to"
            )
        if reply.status in (401, 403):
            raise Outage(f"it refuses us, with status {reply.status}")
        ensure_success(reply)
        try:
            content_type = reply.headers.get("content-type", "")
            articles = parse(reply.body, content_type, url, min(SECONDS, seconds_left()))
        except subprocess.TimeoutExpired:
            raise Outage("it takes too long to parse") from None
        except ValueError:
            raise Outage("it is not a readable RSS or Atom feed") from None
        sent = {ask: reply.headers.get(header, "") for header, ask in CONDITIONS.items()}
        return Download(
            articles, {ask: value for ask, value in sent.items() if _fits_a_header(value)}
        )

    accept = {"Accept": "application/rss+xml, application/atom+xml, application/xml, */*;q=0.5"}
    request = Request(url, headers=accept | conditions, most_reply_bytes=MAX_FEED_BYTES)
    return call_service(SERVICE, request, read, seconds=seconds)


def parse(body: bytes, content_type: str, url: str, seconds: float) -> list[Article]:
    """Parse a feed into unsaved articles. Raises ValueError for what is no feed, or TimeoutExpired.

    The parser runs in a process of its own, because a small malformed feed can keep it busy for
    minutes, and a thread cannot be stopped.
    """
    # The address may hold a token, so it is not passed as an argument, which other users can see.
    heading = json.dumps([content_type, url]).encode()
    done = subprocess.run(
        [sys.executable, "-m", "tools.news.parser"],
        input=heading + b"\n" + body,
        capture_output=True,
        cwd=IMPORT_ROOT,
        timeout=seconds,
    )
    # A parser that fails prints nothing, which is not JSON.
    return [
        Article(
            title=title,
            link=link,
            published=published and datetime.fromisoformat(published),
            summary=summary,
        )
        for title, link, published, summary in json.loads(done.stdout)
    ]


def _complete(articles: list[Article], feed: NewsFeed) -> None:
    """Fill in the fields that the parser does not give. This is too slow for a transaction."""
    stored, now = Article.objects.filter(feed=feed), timezone.now()
    seen = {
        (title, link): at for title, link, at in stored.values_list("title", "link", "first_seen")
    }
    for article in articles:
        article.feed = feed
        article.first_seen = seen.get((article.title, article.link), now)
        article.words = search_text(f"{article.title} {article.summary}")


def _refresh_unless_taken(feed: NewsFeed, seconds: float) -> None:
    """Claim the feed by moving its `checked_at`, so that only one process downloads it."""
    unchanged = NewsFeed.objects.filter(pk=feed.pk, checked_at=feed.checked_at)
    if seconds_left() > seconds and unchanged.update(checked_at=timezone.now()):
        refresh(feed, seconds)


def _fits_a_header(value: str) -> bool:
    return 0 < len(value) <= 200 and value.isascii() and value.isprintable()
