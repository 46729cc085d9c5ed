"""Asks for forecasts, in tests of where they come from."""

from django.db.models import F

from tools.weather.models import Place
from tools.weather.sources.open_meteo import simulator as simulated
from weathermcp.history.models import UsageRollup


def provider(mcp, city="London"):
    return mcp.answer("get_weather", city=city)["source"]["provider"]


def multiply_the_demand(times=20):
    """As if each call so far had been made that many times, which gets its place refreshed."""
    UsageRollup.objects.filter(dimension="place").update(calls=F("calls") * times)


def pin_every_place():
    Place.objects.update(pinned=True)


def points(count):
    return [f"{40 + number / 10},5" for number in range(count)]


def rejecting(latitudes, reason="Invalid timezone"):
    def respond(call):
        if latitudes & set(call.query["latitude"].split(",")):
            return simulated.error(reason)
        return simulated.forecast(call)

    return respond
