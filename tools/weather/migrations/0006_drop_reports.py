"""Moves what version 1.0 stored into today's forms, and drops its table of reports.

`Report` stays as a proxy of `StoredData`, so the Forecasts tab keeps its URL and its permissions.
The formats are written out here, so that the codec and the lookups are free to change.
"""

import hashlib
import struct
import zlib
from collections.abc import Iterable, Iterator
from datetime import timedelta
from typing import Any

import orjson
from django.db import migrations

BATCH = 100
PROVIDERS = ("open-meteo", "met-norway", "nws")
JSON_DATASETS = (
    *("forecast", "air quality", "marine", "alerts"),
    *("recent days", "past days", "recent months", "past months", "climate"),
)
# A JSON row of a timeline has its start, its length in hours and its condition, and then these.
VARIABLES = (
    *("temperature", "apparent_temperature", "precipitation", "precipitation_probability"),
    *("snowfall", "wind_speed", "wind_gusts", "uv_index", "temperature_min", "temperature_max"),
)
GAP = -(2**31)
# A copied lookup gets the shortest lifetime in place of the longest. It is then expired, so it
# serves only while the geocoder is down, and erasing a key can still tell when it was stored.
LIFETIME_CUT = timedelta(days=30) - timedelta(seconds=15)


def copy_later_reports(apps: Any, schema_editor: Any) -> None:
    """A node of version 1.0 may have written reports after migration 0002 copied them."""
    stored = apps.get_model("weathermcp_datasets", "StoredData").objects
    reports = apps.get_model("weather", "Report").objects.select_related("place")
    # That version fetched a summit's weather at the height of the ground around it.
    for report in _each(reports.exclude(place__identifier__contains="@")):
        place = report.place
        key = {"dataset": report.kind, "variant": report.variant}
        key |= {"subject": place.identifier, "simulated": place.simulated}
        if not stored.filter(**key, fetched_at__gte=report.fetched_at).exists():
            names = filter(None, (place.name, place.region, place.country))
            fields = {
                "label": ", ".join(dict.fromkeys(names)),
                "provider": report.provider,
                "fetched_at": report.fetched_at,
                "data": report.data.encode(),
            }
            stored.update_or_create(fields, **key)


def pack_json_rows(apps: Any, schema_editor: Any) -> None:
    """A row that cannot be read is removed, and is fetched again when it is asked for."""
    stored = apps.get_model("weathermcp_datasets", "StoredData").objects
    for row in _each(stored.filter(dataset__in=JSON_DATASETS, provider__in=PROVIDERS)):
        if (data := bytes(row.data)).startswith(b"{"):
            try:
                row.data = _packed(orjson.loads(data))
            except (ValueError, TypeError, struct.error):
                row.delete()
            else:
                row.save(update_fields=["data"])


def forget_canadas_alerts(apps: Any, schema_editor: Any) -> None:
    """Some rows lack the time until which an alert stands. None is served for over two minutes."""
    stored = apps.get_model("weathermcp_datasets", "StoredData").objects
    stored.filter(dataset="alerts", provider="eccc").delete()


def copy_lookups(apps: Any, schema_editor: Any) -> None:
    """File the lookups of rules 1 and 2 under the key of rules 3, where their text can be found.

    A key is a digest of the text, so this tries the best match's own id and names, and every
    numeric postcode. The old rows stay until they are pruned by their age.
    """
    lookups = apps.get_model("weather", "Lookup").objects
    if not lookups.exists():
        return
    postcodes = _by_old_digest(f"{n:0{digits}}" for digits in (4, 5) for n in range(10**digits))
    for row in _each(lookups.all()):
        names = _likely_texts(row.findings)
        if names and (text := postcodes.get(row.digest) or _by_old_digest(names).get(row.digest)):
            lookups.get_or_create(
                {"findings": row.findings, "fresh_until": row.fresh_until - LIFETIME_CUT},
                digest=_digest(f"3\nen\n\n{text.casefold()}"),
                simulated=row.simulated,
            )


def _each(rows: Any) -> Iterator[Any]:
    ids = list(rows.values_list("pk", flat=True))
    for first in range(0, len(ids), BATCH):
        yield from rows.filter(pk__in=ids[first : first + BATCH])


def _packed(fields: dict[str, Any]) -> bytes:
    """Version 2 of the format, with every value as four bytes of hundredths."""
    body = b""
    if rows := fields.pop("periods", None):
        starts, hours, conditions, *columns = zip(*rows, strict=True)
        names = list(dict.fromkeys(conditions))
        body = bytes(map(names.index, conditions))
        for _, column in zip(VARIABLES, columns, strict=True):
            numbers = [GAP if value is None else round(value * 100) for value in column]
            body += struct.pack(f"<{len(numbers)}i", *numbers)
        runs: list[list[int]] = []
        for start, length in zip(starts, hours, strict=True):
            seconds = length * 3600
            if runs and runs[-1][1:] == [start, seconds]:
                runs[-1][1] += seconds
            else:
                runs.append([start, start + seconds, seconds])
        layouts = dict.fromkeys(VARIABLES, (4, 1))
        fields["timeline"] = {"runs": runs, "conditions": names, "columns": layouts}
    return b"\x02" + zlib.compress(orjson.dumps(fields) + b"\n" + body)


def _likely_texts(findings: str) -> list[str]:
    try:
        fields = orjson.loads(findings)
        place = fields["matches"][0]["place"]
        name, region, country = place["name"], place.get("region"), place.get("country")
        texts = [place["id"], name, f"{name}, {region}", f"{name}, {country}"]
    except (ValueError, LookupError, TypeError):
        return []
    # A note is a finished sentence about the choice, which today's answers have no place for.
    return [] if fields.get("note") else [*texts, f"{name}, {region}, {country}"]


def _by_old_digest(texts: Iterable[str]) -> dict[str, str]:
    return {
        _digest(rules + (text if len(text) <= 3 else text.casefold())): text
        for text in texts
        for rules in ("", "2\n")
    }


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


class Migration(migrations.Migration):
    dependencies = [("weather", "0005_drop_gazetteer")]

    operations = [
        migrations.RunPython(copy_later_reports, migrations.RunPython.noop),
        migrations.RunPython(pack_json_rows, migrations.RunPython.noop),
        migrations.RunPython(forget_canadas_alerts, migrations.RunPython.noop),
        migrations.RunPython(copy_lookups, migrations.RunPython.noop),
        migrations.DeleteModel(name="Report"),
        migrations.CreateModel(
            name="Report",
            fields=[],
            options={"verbose_name": "forecast", "proxy": True, "indexes": [], "constraints": []},
            bases=("weathermcp_datasets.storeddata",),
        ),
    ]
