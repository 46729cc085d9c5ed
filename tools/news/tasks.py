from tools.news import feeds
from weathermcp.family.jobs import periodic


@periodic(60)
def refresh_feeds() -> None:
    feeds.refresh_older_than(feeds.REFRESH_EVERY)
