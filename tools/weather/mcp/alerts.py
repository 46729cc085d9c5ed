from tools.weather.answers import refusals
from tools.weather.answers.alerts import AlertsAnswer, alerts_answer
from tools.weather.datasets import warning_checks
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
    country or region. The status not_covered is not an all-clear."""
    site = arguments.locate(call, *arguments.unused_units)
    return alerts_answer(site, warning_checks.in_full(site.resolved, arguments.language, call))
