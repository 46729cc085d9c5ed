"""Simulates the demo's sample feeds, each of which names its topic in its address."""

import time
from datetime import UTC, datetime

from django.utils.feedgenerator import Rss201rev2Feed
from django.utils.text import slugify

from tools.news.models import SAMPLES, NewsFeed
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
    """List the sample feeds if none of them is, so that a demo has news from the start."""
    if not any(feed.is_fetched for feed in NewsFeed.objects.in_this_mode()):
        feeds = (NewsFeed(name=name, url=url, topic=each) for each, (name, url) in SAMPLES.items())
        NewsFeed.objects.bulk_create(feeds, ignore_conflicts=True)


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
