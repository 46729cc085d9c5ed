"""Fetches and parses MET Norway's Nowcast, which moves the precipitation that radar sees."""

from dataclasses import replace
from datetime import datetime

from tools.weather.domain.location import Location, country_code_of
from tools.weather.domain.readings import Nowcast
from tools.weather.sources.met_norway import client as met_norway
from weathermcp.family.datasets import Source, Wanted
from weathermcp.family.upstream import Reply, Request, call_service

COUNTRIES = {"NO", "SE", "FI", "AX", "DK"}
STEP_SECONDS = 5 * 60
MAX_STEPS = 36
SECONDS = 3.0  # The timeout.

# It has its own circuit breaker and no probe, so its failure neither blocks forecasts nor marks
# them as down.
SERVICE = replace(met_norway.SERVICE, part="/nowcast", probe=None)


def fetch(wanted: Wanted[Location, Nowcast]) -> Nowcast:
    def read(reply: Reply) -> Nowcast:
        if reply.status == 422:  # The point is outside the area, which is worth remembering.
            return Nowcast()
        return met_norway.read_if_modified(reply, wanted.earlier, parse)

    headers = met_norway.if_modified(wanted.earlier)
    request = Request("/nowcast/2.0/complete", met_norway.point(wanted.subject), headers)
    return call_service(SERVICE, request, read, seconds=SECONDS, priority=wanted.priority)


def parse(document: met_norway.Json) -> Nowcast:
    """Where radar is poor, the reply has no rates, or says that it has no coverage."""
    meta, entries = document["properties"]["meta"], document["properties"]["timeseries"]
    if meta.get("radar_coverage") != "ok" or not entries:
        return Nowcast()
    steps = []
    for entry in entries[:MAX_STEPS]:
        start, details = met_norway.instant(entry), entry["data"]["instant"]["details"]
        steps.append((start, start + STEP_SECONDS, details.get("precipitation_rate")))
    # The series starts at the time of its image, and a reply can be newer than that.
    updated_at = datetime.fromisoformat(meta["updated_at"]).timestamp()
    return Nowcast(issued_at=min(updated_at, steps[0][0]), steps=steps)


SOURCE = Source(
    met_norway.PROVIDER,
    met_norway.CREDIT,
    fetch,
    covers=lambda place: country_code_of(place) in COUNTRIES,
)
