from tools.weather.answers import refusals
from tools.weather.answers.alerts import AlertsAnswer, alerts_answer
from tools.weather.datasets import alert_routes
from tools.weather.mcp.arguments import WEATHER
from tools.weather.mcp.places import AtPlace
from weathermcp.family import Call, tool


@tool(
    scope=WEATHER,
    title="Weather alerts",
    examples=[{"city": "Miami"}, {"city": "München", "language": "de"}],
)
@refusals.in_words()
def get_alerts(arguments: AtPlace, call: Call) -> AlertsAnswer:
    """Official weather warnings in the US, Canada and Europe, for a place, a US state or a European
    country. The status not_covered is not an all-clear."""
    site = arguments.locate(call, *arguments.unused_units)
    area = site.resolved.area
    code = area.code if area and alert_routes.has_alerts_for_all_of(area.code) else ""
    served = alert_routes.get(site.place, arguments.language, call, code)
    return alerts_answer(site, served, arguments.language, is_whole_area=bool(code))
