from tools.weather.answers import refusals
from tools.weather.answers.alerts import AlertsAnswer, alerts_answer
from tools.weather.datasets import catalogue
from tools.weather.mcp.arguments import WEATHER
from tools.weather.mcp.places import AtPlace
from weathermcp.datasets import cache
from weathermcp.protocol import Call, tool


@tool(scope=WEATHER, title="Weather alerts", examples=[{"city": "Miami"}])
@refusals.in_words()
def get_alerts(arguments: AtPlace, call: Call) -> AlertsAnswer:
    """Official weather warnings for a place or a whole state in the United States, or in Norway.
    Elsewhere the status is not_covered, which is not an all-clear."""
    site = arguments.locate(call, *arguments.unused_units)
    if not catalogue.ALERTS.sources_for(site.place):
        return alerts_answer(site, None, is_whole_area=False)
    area = site.resolved.area
    code = area.code if area and catalogue.has_alerts_for_all_of(area.code) else ""
    served = cache.get(catalogue.ALERTS, site.place, call, code)
    return alerts_answer(site, served, is_whole_area=bool(code))
