"""Asks for forecasts, in tests of where they come from."""

from tools.weather.sources.open_meteo import simulator as simulated


def provider(mcp, city="London"):
    return mcp.answer("get_weather", city=city)["source"]["provider"]


def points(count):
    return [f"{40 + number / 10},5" for number in range(count)]


def rejecting(latitudes, reason="Invalid timezone"):
    def respond(call):
        if latitudes & set(call.query["latitude"].split(",")):
            return simulated.error(reason)
        return simulated.forecast(call)

    return respond
