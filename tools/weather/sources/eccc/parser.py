"""Reads Environment Canada's alerts. It sends one feature for each alert and area."""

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
    graded,
    moment,
    read_each,
)

Json = dict[str, Any]


def alerts(document: Json) -> Alerts:
    features = document["features"]
    found, is_whole = read_each(features, _alert)
    by_code = defaultdict(list)
    for code, alert in found:
        by_code[code, alert.level, alert.starts, alert.ends].append(alert)
    return Alerts(
        alerts=[_for_all_areas(same) for same in by_code.values()],
        is_whole=is_whole and not _is_one_page(document),
        is_verbatim=True,
    )


def _is_one_page(document: Json) -> bool:
    counts = (document.get(name) or 0 for name in ("numberMatched", "numberReturned"))
    links = document.get("links") or ()
    return max(counts) > len(document["features"]) or any(each["rel"] == "next" for each in links)


def _alert(feature: Json) -> tuple[str, Alert] | None:
    """With its code. One can be `continued` after its event's end, and stands until it expires."""
    each, now = feature["properties"], time.time()
    if each.get("status_en") == "ended":
        return None
    ends, expires = (moment(each.get(f"{name}_datetime")) for name in ("event_end", "expiration"))
    if expires and max(ends or expires, expires).timestamp() <= now:
        return None
    if ends and not expires:  # It is still listed, and nothing says that it has expired.
        ends = expires = ends if ends.timestamp() > now else None
    return str(each["alert_code"]), Alert(
        id=f"{each['alert_code']}-{each['feature_id']}",  # Its own id changes at each reissue.
        **graded(each.get("risk_colour_en")),  # A statement has none.
        issued=moment(each.get("publication_datetime")),
        starts=moment(each.get("validity_datetime")),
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


def _for_all_areas(same: list[Alert]) -> Alert:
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
