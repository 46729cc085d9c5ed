"""Simulates every national CAP feed, with a message for each level of wind in the country.

A request's path is the whole URL that was asked for. A message's link is its list's, with a query.
"""

from collections import defaultdict
from email.utils import formatdate
from math import floor

from tools.weather.sources import simulated_weather
from tools.weather.sources.cap import countries
from tools.weather.sources.feeds import towns
from weathermcp.family.simulation import Incoming, Response

SEVERITIES = {"yellow": "Moderate", "orange": "Severe"}
XML = {"Content-Type": "application/xml"}


def respond(call: Incoming) -> Response:
    by_path = {f"/{each.url.partition('?')[0]}": each for each in countries.switched_on().values()}
    if (country := by_path.get(call.path)) is None:
        return Response(b"Not found", 404)
    squares: defaultdict[str, list[tuple[int, int]]] = defaultdict(list)
    for y, x in sorted({(floor(y), floor(x)) for y, x, *_ in towns.of_country(country.id).all}):
        if level := simulated_weather.wind_level(call, y + 0.5, x + 0.5):
            squares[level].append((y, x))
    hour = simulated_weather.this_hour()
    if asked := call.query.get("level"):
        return Response(_message(f"{country.id}.{hour}", asked, squares[asked]).encode(), 200, XML)
    items = "".join(
        f"<item><title>Strong wind</title><link>?level={level}</link>"
        f"<guid>{country.id}.{hour}.{level}</guid><pubDate>{formatdate(hour)}</pubDate></item>"
        for level in squares
    )
    channel = f"<channel><pubDate>{formatdate(hour)}</pubDate>{items}</channel>"
    return Response(f'<rss version="2.0">{channel}</rss>'.encode(), 200, XML)


def _message(name: str, level: str, squares: list[tuple[int, int]]) -> str:
    areas = "".join(
        f"<area><areaDesc>Square {y},{x}</areaDesc>"
        f"<polygon>{y},{x} {y + 1},{x} {y + 1},{x + 1} {y},{x + 1} {y},{x}</polygon></area>"
        for y, x in squares
    )
    now = simulated_weather.hours_from_now(0)
    return f"""<alert xmlns="urn:oasis:names:tc:emergency:cap:1.2">
      <identifier>{name}.{level}</identifier><sender>simulator</sender><sent>{now}</sent>
      <status>Actual</status><msgType>Alert</msgType><scope>Public</scope>
      <info>
        <language>en</language><event>Strong wind</event><severity>{SEVERITIES[level]}</severity>
        <onset>{now}</onset>
        <expires>{simulated_weather.hours_from_now(simulated_weather.WARNING_HOURS)}</expires>
        <senderName>Simulated weather service</senderName>
        <description>Simulated: strong gusts are expected.</description>
        <instruction>Secure loose objects.</instruction>
        {areas}
      </info>
    </alert>"""
