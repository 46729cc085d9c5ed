"""Fetches and parses the warnings of Environment and Climate Change Canada."""

import math
import time
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from tools.weather.domain.alerts import (
    AREA_SEPARATOR,
    Alert,
    Alerts,
    AlertText,
    parse_each,
    parse_grade,
    parse_time,
)
from tools.weather.domain.location import Location, country_code_of, format_degrees
from tools.weather.sources.registry import WarningSource
from weathermcp.family import url_setting
from weathermcp.family.datasets import Wanted
from weathermcp.family.upstream import (
    LIVE,
    Priority,
    Quota,
    Reply,
    Request,
    Service,
    call_service,
    declare,
    ensure_success,
)

Json = dict[str, Any]

# Its usage policy asks for fewer than 86,400 requests a day.
QUOTA = Quota("eccc", "Environment Canada", {"minute": 300, "day": 80_000})

URL = url_setting("ECCC_URL", "https://api.weather.gc.ca")

SERVICE = declare(
    Service(
        name="eccc",
        title="Environment Canada",
        serves=("warnings in Canada",),
        url_setting=URL.name,
        simulator="tools.weather.sources.eccc.simulator.respond",
        probe=lambda: _get_alerts(45.42, -75.7, LIVE),
        quota=lambda: QUOTA,
    )
)


def fetch_alerts(wanted: Wanted[Location, Alerts]) -> Alerts:
    return _get_alerts(wanted.subject.latitude, wanted.subject.longitude, wanted.priority)


def _get_alerts(latitude: float, longitude: float, priority: Priority) -> Alerts:
    """Ask for the warnings whose polygons hold a point, which is sent as a box of no size."""
    corner = f"{format_degrees(longitude)},{format_degrees(latitude)}"
    params = {"f": "json", "bbox": f"{corner},{corner}", "limit": "50"}
    request = Request("/collections/weather-alerts/items", params)
    return call_service(SERVICE, request, _read, priority=priority)


def _read(reply: Reply) -> Alerts:
    ensure_success(reply)
    return parse_alerts(reply.json())


WARNING_SOURCE = WarningSource(
    provider="eccc",
    credit="Data Source: Environment and Climate Change Canada; places from GeoNames, CC BY 4.0",
    service=SERVICE,
    # Outside Canada the service returns an empty list, which would look like an all-clear.
    covers=lambda place: country_code_of(place) == "CA",
    territory="Canada",
    fetch=fetch_alerts,
)


def parse_alerts(document: Json) -> Alerts:
    """Parse a reply. It has a feature for each warning and area, so equal warnings are merged."""
    features = document["features"]
    found, is_whole = parse_each(features, _parse_alert)
    by_code = defaultdict(list)
    for code, alert in found:
        by_code[code, alert.level, alert.starts, alert.ends].append(alert)
    return Alerts(
        alerts=[_merge_areas(same) for same in by_code.values()],
        is_whole=is_whole and not _has_more_pages(document),
        is_verbatim=True,
    )


def _has_more_pages(document: Json) -> bool:
    counts = (document.get(name) or 0 for name in ("numberMatched", "numberReturned"))
    links = document.get("links") or ()
    return max(counts) > len(document["features"]) or any(each["rel"] == "next" for each in links)


def _parse_alert(feature: Json) -> tuple[str, Alert] | None:
    """Return a feature's alert code and its warning, or None if the warning is over.

    A warning can be `continued` after its event's end time, and then stands until it expires.
    """
    each, now = feature["properties"], time.time()
    if each.get("status_en") == "ended":
        return None
    ends, expires = (
        parse_time(each.get(f"{name}_datetime")) for name in ("event_end", "expiration")
    )
    if expires and max(ends or expires, expires).timestamp() <= now:
        return None
    if ends and not expires:  # The warning is still listed, so an end that has passed is ignored.
        ends = expires = ends if ends.timestamp() > now else None
    return str(each["alert_code"]), Alert(
        # The feature's own id changes whenever the warning is reissued, so it is not used.
        id=f"{each['alert_code']}-{each['feature_id']}",
        **parse_grade(each.get("risk_colour_en")),  # A statement has no colour.
        issued=parse_time(each.get("publication_datetime")),
        starts=parse_time(each.get("validity_datetime")),
        ends=ends,
        expires=expires,
        translations={"fr": _text(each, "fr")} if each.get("alert_name_fr") else {},
        **_text(each, "en").model_dump(),
    )


def _text(properties: Json, language: str) -> AlertText:
    return AlertText(
        event=properties[f"alert_name_{language}"],
        description=properties.get(f"alert_text_{language}"),
        area=properties.get(f"feature_name_{language}"),
    )


def _merge_areas(same: list[Alert]) -> Alert:
    last = max(same, key=lambda alert: alert.expires.timestamp() if alert.expires else math.inf)
    translations = {
        language: text.model_copy(
            update={"area": _areas(each.translations.get(language, each) for each in same)}
        )
        for language, text in last.translations.items()
    }
    return last.model_copy(update={"area": _areas(same), "translations": translations})


def _areas(texts: Iterable[AlertText]) -> str | None:
    return AREA_SEPARATOR.join(dict.fromkeys(text.area for text in texts if text.area)) or None
