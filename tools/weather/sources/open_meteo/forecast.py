"""Fetches Open-Meteo's forecast, nowcast, extra variables, recent past and ensemble."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from tools.weather.domain.asked_time import FORECAST_DAYS
from tools.weather.domain.location import Location, height_of
from tools.weather.domain.readings import Forecast, Hourly, Nowcast
from tools.weather.domain.variables import Trait
from tools.weather.sources.open_meteo import client as open_meteo
from tools.weather.sources.open_meteo import parser, quarter_hours
from weathermcp.family.datasets import Batcher, Source, Wanted
from weathermcp.family.upstream import LIVE, Priority, Rejected, Service, UpstreamError, declare

SECONDS = 6.0  # The timeout. It leaves time to fail over to MET Norway.
EXTRA_SECONDS = 4.0  # The timeout for extras, which an answer can do without.
NOWCAST_SECONDS = 3.0
# A nowcast is asked for only while Open-Meteo has no other request of ours, and while three
# quarters of each limit are left. So it can take neither callers' quota nor the refresh's.
NOWCAST_PRIORITY = Priority(share=0.25, yields=True, tenant_share=0.5)
LAST_DAYS = 7
# Open-Meteo blends the best models for each region, and not all of them have these variables. No
# Nordic one has the freezing level, and the British one has it for two days.
IN_SOME_MODELS = ("freezing_level", "visibility", "snow_depth", "soil_temperature")
# The models to try for those variables. Both are global. ICON is finer, but reaches only 7.5 days,
# where GFS reaches 16.
OTHER_MODELS = ("icon_seamless", "gfs_seamless")

ENSEMBLE_DAYS = 15
# The ensemble's mean and spread cost one call of the quota. Its 51 members would cost five.
ENSEMBLE_MODEL = {"models": "ecmwf_ifs025_ensemble_mean"}

URL = open_meteo.declare_url("OPEN_METEO_FORECAST_URL", "api")

SERVICE: Service = declare(
    Service(
        name="open_meteo_forecast",
        title="Open-Meteo forecast",
        serves=("forecasts",),
        url_setting=URL.name,
        simulator="tools.weather.sources.open_meteo.simulator.forecast",
        probe=lambda: open_meteo.probe(SERVICE, "/forecast", "temperature_2m"),
        probe_every=5,
        quota=open_meteo.quota,
    )
)
# It has its own circuit breaker and no probe, so its failure neither blocks forecasts nor marks
# them as down.
NOWCAST_SERVICE = replace(SERVICE, part="/nowcast", probe=None)

ENSEMBLE_URL = open_meteo.declare_url("OPEN_METEO_ENSEMBLE_URL", "ensemble-api")

ENSEMBLE_SERVICE: Service = declare(
    Service(
        name="open_meteo_ensemble",
        title="Open-Meteo ensemble",
        serves=("a forecast's confidence",),
        url_setting=ENSEMBLE_URL.name,
        simulator="tools.weather.sources.open_meteo.simulator.ensemble",
        probe=lambda: open_meteo.probe(
            ENSEMBLE_SERVICE,
            "/ensemble",
            "temperature_2m_spread",
            ENSEMBLE_MODEL | {"forecast_days": "1"},
        ),
        quota=open_meteo.quota,
    )
)

_BLOCKS = {"current": parser.names(Trait.NOW), "hourly": parser.names(Trait.AHEAD)}
_DAYS = FORECAST_DAYS + 1
WEIGHT = open_meteo.weight_of(_BLOCKS, _DAYS)
WEIGHT_WITH_NOWCAST = open_meteo.weight_of(_BLOCKS | quarter_hours.BLOCKS, _DAYS)


def fetch(
    places: Sequence[Location], priority: Priority = LIVE, *, with_nowcasts: bool = False
) -> dict[Location, Forecast]:
    """Fetch the forecasts of many places, leaving out any that fail. Raise only if all fail."""
    with_height = [place for place in places if height_of(place) is not None]
    batches = [with_height, [place for place in places if place not in with_height]]
    fetched: dict[Location, Forecast] = {}
    failures: list[UpstreamError] = []
    while batches:
        if not (batch := batches.pop()):
            continue
        try:
            pairs = zip(batch, _fetch_batch(batch, priority, with_nowcasts), strict=True)
            fetched |= {place: forecast for place, forecast in pairs if forecast.reaches_now}
        except Rejected:
            # Open-Meteo does not say which place it rejects, so we bisect the batch.
            if half := len(batch) // 2:
                batches += [batch[half:], batch[:half]]
        except UpstreamError as error:
            failures.append(error)
    if failures and not fetched:
        raise failures[0]
    return fetched


def _fetch_batch(
    places: Sequence[Location], priority: Priority, with_nowcasts: bool
) -> list[Forecast]:
    # Yesterday is included because, on the day that the clocks go back, the reply's "today" begins
    # an hour late.
    blocks, params = _BLOCKS, {"forecast_days": FORECAST_DAYS, "past_days": 1}
    if with_nowcasts and any(map(quarter_hours.is_native, places)):
        blocks, params = blocks | quarter_hours.BLOCKS, params | quarter_hours.PARAMS
    return open_meteo.fetch(
        SERVICE,
        "/forecast",
        places,
        # In a batch, one place's nulls must not make the whole reply a failure.
        parse if len(places) > 1 else lambda document: parse(document).reaching_now(),
        blocks=blocks,
        days=_DAYS,
        params=params,
        seconds=SECONDS,
        priority=priority,
    )


def parse(document: parser.Json) -> Forecast:
    current = parser.current(document, _BLOCKS["current"]) if "current" in document else None
    timeline = parser.timeline(document, _BLOCKS["hourly"])
    nowcast = None
    with suppress(ValueError, LookupError, TypeError):  # A forecast does without a damaged one.
        nowcast = quarter_hours.parse(document)
    return Forecast(
        timeline=timeline, current=current, nowcast=nowcast, elevation=document.get("elevation")
    )


def fetch_nowcast(wanted: Wanted[Location, Nowcast]) -> Nowcast:
    (nowcast,) = open_meteo.fetch(
        NOWCAST_SERVICE,
        "/forecast",
        [wanted.subject],
        quarter_hours.parse,
        blocks=quarter_hours.BLOCKS,
        days=1,
        params=quarter_hours.PARAMS,
        seconds=NOWCAST_SECONDS,
        priority=NOWCAST_PRIORITY,
    )
    return nowcast


def _hourly_source(
    trait: Trait, past_days: int, days: int, seconds: float, only: Sequence[str] = ()
) -> Source[Location, Hourly]:
    """Make a source of hourly values. Its variant is a model's name, or "" for the default."""
    names = {its: ours for its, ours in parser.names(trait).items() if not only or ours in only}

    def fetch_hours(wanted: Wanted[Location, Hourly]) -> Hourly:
        model = {"models": wanted.variant} if wanted.variant else {}
        (hours,) = open_meteo.fetch(
            SERVICE,
            "/forecast",
            [wanted.subject],
            lambda document: parser.hourly(document, names),
            blocks={"hourly": names},
            days=past_days + days,
            params={"forecast_days": days, "past_days": past_days, **model},
            seconds=seconds,
            priority=wanted.priority,
        )
        return hours

    return Source(open_meteo.PROVIDER, open_meteo.CREDIT, fetch_hours)


# Only callers' fetches go through it, so watches and the refresh do not pay for nowcasts.
_BATCHER: Batcher[Location, Forecast] = Batcher(
    SERVICE,
    partial(fetch, with_nowcasts=True),
    max_size=25,
    weight=lambda place: WEIGHT_WITH_NOWCAST if quarter_hours.is_native(place) else WEIGHT,
    timeout=lambda: SECONDS,
    when_missing="it gave no forecast for the place",
)
FORECAST_SOURCE = Source(open_meteo.PROVIDER, open_meteo.CREDIT, _BATCHER.fetch, fetch)
NOWCAST_SOURCE = Source(
    open_meteo.PROVIDER, open_meteo.CREDIT, fetch_nowcast, covers=quarter_hours.is_native
)
EXTRAS_SOURCE = _hourly_source(Trait.EXTRA, 1, FORECAST_DAYS, EXTRA_SECONDS)
EXTRAS_WEIGHT = open_meteo.weight_of({"hourly": parser.names(Trait.EXTRA)}, _DAYS)
# Two days are requested, since the amounts of today's last hour are in tomorrow's first row.
LAST_DAYS_SOURCE = _hourly_source(Trait.PAST, LAST_DAYS, 2, SECONDS)
OTHER_MODELS_SOURCE = _hourly_source(
    Trait.EXTRA, LAST_DAYS, FORECAST_DAYS, EXTRA_SECONDS, IN_SOME_MODELS
)
LAST_EXTRAS_SOURCE = _hourly_source(Trait.EXTRA, LAST_DAYS, 2, EXTRA_SECONDS)


def fetch_spread(wanted: Wanted[Location, Hourly]) -> Hourly:
    """Fetch how far the members of the ensemble disagree on each hour's temperature."""
    names = parser.names(Trait.SPREAD)
    (spread,) = open_meteo.fetch(
        ENSEMBLE_SERVICE,
        "/ensemble",
        [wanted.subject],
        lambda document: parser.hourly(document, names),
        blocks={"hourly": names},
        days=ENSEMBLE_DAYS,
        params={**ENSEMBLE_MODEL, "forecast_days": ENSEMBLE_DAYS},
        seconds=EXTRA_SECONDS,
        priority=wanted.priority,
    )
    return spread


ENSEMBLE_SOURCE = Source(open_meteo.PROVIDER, f"ECMWF; {open_meteo.CREDIT}", fetch_spread)
