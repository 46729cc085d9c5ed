"""Downloads the listed feeds, and keeps their articles and their state."""

from datetime import timedelta
from functools import partial
from typing import NamedTuple

from django.db import transaction
from django.db.models import Q
from django.utils import timezone
from structlog.contextvars import bound_contextvars

from tools.news import search
from tools.news.models import Article, NewsFeed
from tools.news.stories import Story, stories_in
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

# Each feed has an address of its own, and fails alone.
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
    stories: list[Story]
    conditions: dict[str, str]


@health_check("news_feeds", "News feeds")
def failing_feeds() -> str | None:
    """The status page is public, so it counts the feeds and does not name them."""
    listed = list(NewsFeed.objects.in_this_mode())
    if not (failing := [feed for feed in listed if feed.failure]):
        return "" if listed else None
    return f"{len(failing)} of {len(listed)} cannot be read"


def refresh_older_than(age: timedelta, seconds: float = SECONDS) -> None:
    """Each feed gets that many seconds."""
    now = timezone.now()
    due = NewsFeed.objects.in_this_mode().filter(~Q(checked_at__range=(now - age, now + age)))
    run_all(partial(_refresh_unless_taken, seconds=seconds), list(due), at_once=AT_ONCE)


def refresh(feed: NewsFeed, seconds: float = SECONDS) -> None:
    """After a failure the articles stay, and the feed says what went wrong."""
    # By its address too, which an admin may change while the download runs.
    row = NewsFeed.objects.filter(pk=feed.pk, url=feed.url)
    try:
        with bound_contextvars(feed=feed.name):  # For the log line of a failure.
            download = download_from(feed.url, feed.conditions, seconds)
    except UpstreamError as error:
        row.update(checked_at=timezone.now(), failure=str(error))
        return
    with transaction.atomic():
        is_listed = row.update(checked_at=timezone.now(), read_at=timezone.now(), failure="")
        if is_listed and download:
            row.update(conditions=download.conditions)
            _replace_articles(feed, download.stories)


def download_from(url: str, conditions: dict[str, str], seconds: float) -> Download | None:
    """None when it has not changed."""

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
            stories = stories_in(reply.body, content_type, url, min(SECONDS, seconds_left()))
        except TimeoutError:
            raise Outage("it takes too long to parse") from None
        except ValueError:
            raise Outage("it is not a readable RSS or Atom feed") from None
        sent = {ask: reply.headers.get(header, "") for header, ask in CONDITIONS.items()}
        return Download(
            stories, {ask: value for ask, value in sent.items() if _fits_a_header(value)}
        )

    accept = {"Accept": "application/rss+xml, application/atom+xml, application/xml, */*;q=0.5"}
    request = Request(url, headers=accept | conditions, most_reply_bytes=MAX_FEED_BYTES)
    return call_service(SERVICE, request, read, seconds=seconds)


def _replace_articles(feed: NewsFeed, stories: list[Story]) -> None:
    stored, now = Article.objects.filter(feed=feed), timezone.now()
    seen = {
        (title, link): at for title, link, at in stored.values_list("title", "link", "first_seen")
    }
    stored.delete()
    Article.objects.bulk_create(
        Article(
            feed=feed,
            first_seen=seen.get((story.title, story.link), now),
            words=search.index_of(f"{story.title} {story.summary}"),
            **story._asdict(),
        )
        for story in stories
    )


def _refresh_unless_taken(feed: NewsFeed, seconds: float) -> None:
    """Whoever moves `checked_at` first has the feed, so that others do not download it too."""
    unchanged = NewsFeed.objects.filter(pk=feed.pk, checked_at=feed.checked_at)
    if seconds_left() > seconds and unchanged.update(checked_at=timezone.now()):
        refresh(feed, seconds)


def _fits_a_header(value: str) -> bool:
    return 0 < len(value) <= 200 and value.isascii() and value.isprintable()
