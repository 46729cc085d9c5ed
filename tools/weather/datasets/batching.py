"""When many places are wanted at once, asks Open-Meteo for them in a few calls.

A lone caller is sent at once. Those who arrive while a call is under way share the next one.
"""

import queue
import threading
import time
from concurrent.futures import Future
from contextlib import suppress
from functools import cache

from tools.weather.domain.location import Location
from tools.weather.domain.readings import Forecast
from tools.weather.sources.open_meteo import client as open_meteo
from tools.weather.sources.open_meteo import forecast
from weathermcp.core.deadline import Deadline
from weathermcp.family.datasets import Source
from weathermcp.family.upstream import Rejected, UpstreamError, seconds_left
from weathermcp.storage import threads
from weathermcp.upstream import budget, evidence, shares, single_flight

MAX_PLACES = 25
KEPT_FOR_FAILOVER_SECONDS = 2.0
# How long a batch waits to fill while another is under way. Without the wait, the first callers of
# a burst would each take a sender, and the rest would queue behind them.
GATHER_SECONDS = 0.1

Batch = list[tuple[Location, Future[Forecast]]]

_waiting: queue.SimpleQueue[tuple[Location, Future[Forecast]]] = queue.SimpleQueue()
_gathering = threading.Lock()
_under_way: set[int] = set()  # The threads that are sending.


def _fetch(place: Location) -> Forecast:
    quota = open_meteo.quota()
    with evidence.noting_limits(forecast.SERVICE):
        charged = budget.spend(quota, forecast.WEIGHT, budget.LIVE, only_the_share=True)
    result: Future[Forecast] = Future()
    _waiting.put((place, result))
    _senders(quota.in_flight).submit(_send_waiting)
    try:
        seconds = seconds_left() - KEPT_FOR_FAILOVER_SECONDS
        return single_flight.wait_for(result, seconds)
    except UpstreamError:
        budget.refund(charged, forecast.WEIGHT)
        raise
    finally:
        result.cancel()  # If it is still waiting, it is no longer wanted.


@cache
def _senders(count: int) -> threads.Pool:
    return threads.Pool(count, thread_name_prefix="forecasts")


def _gather() -> Batch:
    batch: Batch = []
    until = time.monotonic() + (GATHER_SECONDS if _under_way else 0)
    with suppress(queue.Empty):
        while len(batch) < MAX_PLACES:
            place, result = _waiting.get(timeout=max(0, until - time.monotonic()) if batch else 0)
            if result.set_running_or_notify_cancel():
                batch.append((place, result))
    return batch


def _send_waiting() -> None:
    with _gathering:
        if not (batch := _gather()):
            return
        _under_way.add(threading.get_ident())
    try:
        with Deadline.after(forecast.SECONDS), shares.on_behalf_of(None):
            forecasts = forecast.fetch([place for place, _ in batch], budget.URGENT)
    except Exception as error:
        for _, result in batch:
            result.set_exception(error)
    else:
        for place, result in batch:
            if place in forecasts:
                result.set_result(forecasts[place])
            else:
                result.set_exception(Rejected("it gave no forecast for the place"))
    finally:
        _under_way.remove(threading.get_ident())


SOURCE: Source[Location, Forecast] = Source(
    open_meteo.PROVIDER,
    open_meteo.CREDIT,
    fetch=lambda wanted: _fetch(wanted.subject),
    fetch_many=forecast.fetch,
)
