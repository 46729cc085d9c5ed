"""Open-Meteo's forecast, its rarer variables, and the hours that have just gone by."""

from collections.abc import Sequence

from tools.weather.domain.asked_time import FORECAST_DAYS
from tools.weather.domain.location import Location, height_of
from tools.weather.domain.readings import Forecast, Hourly
from tools.weather.domain.variables import Trait
from tools.weather.sources.open_meteo import client as open_meteo
from tools.weather.sources.open_meteo import parser
from weathermcp.family.datasets import Source, Wanted
from weathermcp.family.upstream import LIVE, Priority, Rejected, Service, UpstreamError, declare

SECONDS = 6.0  # Leaves time to ask MET Norway.
EXTRA_SECONDS = 4.0  # A forecast is given without its extras, and should not wait long for them.
LAST_DAYS = 7
# Open-Meteo blends the best models for each region, and not all of them have these variables. No
# Nordic one has the freezing level, and the British one has it for two days.
IN_SOME_MODELS = ("freezing_level", "visibility", "snow_depth", "soil_temperature")
# Both cover the world. ICON is the finer, and reaches 7.5 days to the 16 of GFS.
OTHER_MODELS = ("icon_seamless", "gfs_seamless")

SERVICE: Service = declare(
    Service(
        name="open_meteo_forecast",
        title="Open-Meteo forecast",
        serves=("forecasts",),
        url_setting="OPEN_METEO_FORECAST_URL",
        simulator="tools.weather.sources.open_meteo.simulator.forecast",
        probe=lambda: open_meteo.probe(SERVICE, "/forecast", "temperature_2m"),
        probe_every=5,
        quota=open_meteo.quota,
    )
)


_BLOCKS = {"current": parser.names(Trait.NOW), "hourly": parser.names(Trait.AHEAD)}
_DAYS = FORECAST_DAYS + 1
WEIGHT = open_meteo.weight_of(_BLOCKS, _DAYS)


def fetch(places: Sequence[Location], priority: Priority = LIVE) -> dict[Location, Forecast]:
    """A place that cannot be had is left out. Only if none can is the reason raised."""
    with_height = [place for place in places if height_of(place) is not None]
    batches = [with_height, [place for place in places if place not in with_height]]
    fetched: dict[Location, Forecast] = {}
    failures: list[UpstreamError] = []
    while batches:
        if not (batch := batches.pop()):
            continue
        try:
            pairs = zip(batch, _fetch_alike(batch, priority), strict=True)
            fetched |= {place: forecast for place, forecast in pairs if forecast.reaches_now}
        except Rejected:
            # It does not say which place it rejects, so each half is asked for by itself.
            if half := len(batch) // 2:
                batches += [batch[half:], batch[:half]]
        except UpstreamError as error:
            failures.append(error)
    if failures and not fetched:
        raise failures[0]
    return fetched


def _fetch_alike(places: Sequence[Location], priority: Priority) -> list[Forecast]:
    return open_meteo.fetch(
        SERVICE,
        "/forecast",
        places,
        # In a batch, one place's nulls must not make the whole reply a failure.
        parse if len(places) > 1 else lambda document: parse(document).reaching_now(),
        blocks=_BLOCKS,
        days=_DAYS,
        # On the day that clocks go back, the reply's "today" would begin an hour late.
        params={"forecast_days": FORECAST_DAYS, "past_days": 1},
        seconds=SECONDS,
        priority=priority,
    )


def parse(document: parser.Json) -> Forecast:
    current = parser.current(document, parser.names(Trait.NOW)) if "current" in document else None
    timeline = parser.timeline(document, Trait.AHEAD)
    return Forecast(timeline=timeline, current=current, elevation=document.get("elevation"))


def _hours(
    trait: Trait, past_days: int, days: int, seconds: float, only: Sequence[str] = ()
) -> Source[Location, Hourly]:
    """The source is asked for the name of a model, or for none to get the default blend."""
    names = {its: ours for its, ours in parser.names(trait).items() if not only or ours in only}

    def fetch_hours(wanted: Wanted[Location, Hourly]) -> Hourly:
        model = {"models": wanted.variant} if wanted.variant else {}
        (hours,) = open_meteo.fetch(
            SERVICE,
            "/forecast",
            [wanted.subject],
            lambda document: parser.hourly(document, trait),
            blocks={"hourly": names},
            days=past_days + days,
            params={"forecast_days": days, "past_days": past_days, **model},
            seconds=seconds,
        )
        return hours

    return Source(open_meteo.PROVIDER, open_meteo.CREDIT, fetch_hours)


EXTRAS_SOURCE = _hours(Trait.EXTRA, 1, FORECAST_DAYS, EXTRA_SECONDS)
# Tomorrow's first row holds the amounts of today's last hour.
LAST_DAYS_SOURCE = _hours(Trait.PAST, LAST_DAYS, 2, SECONDS)
OTHER_MODELS_SOURCE = _hours(Trait.EXTRA, LAST_DAYS, FORECAST_DAYS, EXTRA_SECONDS, IN_SOME_MODELS)
LAST_EXTRAS_SOURCE = _hours(Trait.EXTRA, LAST_DAYS, 2, EXTRA_SECONDS)
