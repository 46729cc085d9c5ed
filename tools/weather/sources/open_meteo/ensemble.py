"""How far the members of Open-Meteo's ensemble of forecasts disagree."""

from tools.weather.domain.location import Location
from tools.weather.domain.readings import Hourly
from tools.weather.domain.variables import Trait
from tools.weather.sources.open_meteo import client as open_meteo
from tools.weather.sources.open_meteo import parser
from tools.weather.sources.open_meteo.forecast import EXTRA_SECONDS
from weathermcp.family.datasets import Source, Wanted
from weathermcp.family.upstream import Service, declare

DAYS = 15
# The mean costs one call of the quota, where the 51 members would cost five.
MODEL = {"models": "ecmwf_ifs025_ensemble_mean"}

SERVICE: Service = declare(
    Service(
        name="open_meteo_ensemble",
        title="Open-Meteo ensemble",
        serves=("a forecast's confidence",),
        url_setting="OPEN_METEO_ENSEMBLE_URL",
        simulator="tools.weather.sources.open_meteo.simulator.ensemble",
        probe=lambda: open_meteo.probe(
            SERVICE, "/ensemble", "temperature_2m_spread", MODEL | {"forecast_days": "1"}
        ),
        quota=open_meteo.quota,
    )
)


def fetch(wanted: Wanted[Location, Hourly]) -> Hourly:
    (spread,) = open_meteo.fetch(
        SERVICE,
        "/ensemble",
        [wanted.subject],
        lambda document: parser.hourly(document, Trait.SPREAD),
        blocks={"hourly": parser.names(Trait.SPREAD)},
        days=DAYS,
        params={**MODEL, "forecast_days": DAYS},
        seconds=EXTRA_SECONDS,
    )
    return spread


SOURCE = Source(open_meteo.PROVIDER, f"ECMWF; {open_meteo.CREDIT}", fetch)
