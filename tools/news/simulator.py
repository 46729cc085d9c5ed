"""Simulates every feed. An address that names one of the topics below gets that topic."""

import time
from datetime import UTC, datetime

from django.utils.feedgenerator import Rss201rev2Feed
from django.utils.text import slugify

from tools.news.models import NewsFeed
from weathermcp.family.simulation import Incoming, Response

HOUR = 3600
# These headlines are model-written, about places that do not exist.
HEADLINES = {
    "world": [
        "Election in Veldoria goes to a second round",
        "Ferry links Port Ansel and Kirrow for the first time",
        "Storm closes the mountain passes of Upper Marn",
    ],
    "business": [
        "Bank of Veldoria holds interest rates",
        "Kirrow Shipping orders four electric ferries",
        "Coffee prices ease after a good harvest in Marn",
    ],
    "technology": [
        "Port Ansel tests AI for its flood forecasts",
        "Battery plant opens in Kirrow",
        "Veldoria launches its first weather satellite",
    ],
}


def list_sample_feeds() -> None:
    """List three sample feeds if there are none, so that a demo has news from the start."""
    if not NewsFeed.objects.in_this_mode().exists():
        samples = (
            NewsFeed(
                name=f"Sample {topic} news", url=f"https://news.example/{topic}.xml", topic=topic
            )
            for topic in HEADLINES
        )
        NewsFeed.objects.bulk_create(samples, ignore_conflicts=True)


def respond(call: Incoming) -> Response:
    topic = next((topic for topic in HEADLINES if topic in call.path), "world")
    hour = int(time.time() // HOUR)
    if call.headers.get("If-None-Match") == (version := f'"{topic}-{hour}"'):
        return Response(b"", 304)
    feed = Rss201rev2Feed(f"Sample {topic} news", "https://news.example/", "Made up for the demo.")
    for older, headline in enumerate(HEADLINES[topic]):
        feed.add_item(
            headline,
            f"https://news.example/{topic}/{slugify(headline)}",
            f"<p>{headline}, says this <em>made-up</em> report.</p>",
            pubdate=datetime.fromtimestamp((hour - 3 * older) * HOUR, UTC),
        )
    headers = {"Content-Type": feed.content_type, "ETag": version}
    return Response(feed.writeString("utf-8").encode(), headers=headers)
