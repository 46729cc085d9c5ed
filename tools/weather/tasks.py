from tools.weather.datasets import cleanup, feeds, refresh
from tools.weather.datasets.catalogue import REFRESH_INTERVAL_SECONDS
from tools.weather.watches import checking, saving
from weathermcp.family.jobs import periodic
from weathermcp.family.simulation import is_demo


@periodic(REFRESH_INTERVAL_SECONDS.value)
def refresh_forecasts() -> None:
    refresh.refresh_due()


@periodic(feeds.TICK_SECONDS)
def refresh_warning_feeds() -> None:
    feeds.refresh_those_in_demand()


@periodic(checking.WATCH_INTERVAL_SECONDS.value)
def check_watches() -> None:
    if is_demo():
        saving.add_sample()
    checking.check_all()


@periodic(3600)
def prune_reports() -> None:
    cleanup.prune()
