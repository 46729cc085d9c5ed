from tools.weather.datasets import cleanup, feeds, refresh
from tools.weather.datasets.catalogue import REFRESH_INTERVAL_SECONDS
from weathermcp.family.jobs import periodic


@periodic(REFRESH_INTERVAL_SECONDS.value)
def refresh_forecasts() -> None:
    refresh.refresh_due()


@periodic(feeds.TICK_SECONDS)
def refresh_warning_feeds() -> None:
    feeds.refresh_those_in_demand()


@periodic(3600)
def prune_reports() -> None:
    cleanup.prune()
