from tools.weather.answers import refusals
from tools.weather.answers.alerts import AlertsAnswer, alerts_answer
from tools.weather.datasets import catalogue
from tools.weather.mcp.arguments import WEATHER, AtPlace
from weathermcp.datasets import cache
from weathermcp.protocol import Call, tool


@tool(scope=WEATHER, title="Weather alerts")
@refusals.in_words()
def get_alerts(arguments: AtPlace, call: Call) -> AlertsAnswer:
    """Official weather warnings for one place in the United States or Norway. Elsewhere the status
    is not_covered, which is not an all-clear."""
    resolved = arguments.resolve(call)
    if not catalogue.ALERTS.sources_for(resolved.place):
        return alerts_answer(resolved, None)
    return alerts_answer(resolved, cache.get(catalogue.ALERTS, resolved.place, call))
