"""Keeps what each name means in the database.

A lookup is filed under the version of the rules that made it, so nodes of two versions never
overwrite each other's. One from older rules serves only while the geocoder is down.
"""

import hashlib
import time
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from typing import NamedTuple

import orjson

from tools.weather.domain.names import casing_of
from tools.weather.models import Lookup
from tools.weather.places import search
from tools.weather.places.findings import Findings, Remark
from tools.weather.places.spellings import ENGLISH
from tools.weather.sources.photon import client as photon
from weathermcp.family.simulation import is_demo
from weathermcp.storage import availability


class Asked(NamedTuple):
    text: str
    language: str = ENGLISH


class Kept(NamedTuple):
    findings: Findings
    fresh_until: float


def read_fresh(asked: Asked) -> Kept | None:
    kept = _read(digest(asked))
    if kept is None or kept.fresh_until <= time.time():
        return None
    # What was not found may be, now that Photon has been switched on.
    return kept if kept.findings.matches or kept.findings.has_photon >= photon.is_on() else None


def last_resort(asked: Asked) -> Findings | None:
    """The latest lookup by any rules that found something, or lately found nothing for sure."""
    for rules in range(search.RULES, 0, -1):
        if kept := _read(digest(asked, rules)):
            is_sure = kept.fresh_until > time.time() and not kept.findings.geocoder_failed
            if kept.findings.matches or is_sure:
                return kept.findings
    return None


def write(found: Mapping[Asked, Findings], fresh_until: float) -> None:
    by_digest = {digest(asked): findings for asked, findings in found.items()}
    rows = [
        Lookup(
            digest=each,
            findings=by_digest[each].model_dump_json(exclude_defaults=True),
            fresh_until=datetime.fromtimestamp(fresh_until, UTC),
        )
        for each in sorted(by_digest)  # In order, so that two writers cannot deadlock.
    ]
    availability.either(
        lambda: Lookup.objects.bulk_create(
            rows,
            update_conflicts=True,
            unique_fields=["digest", "simulated"],
            update_fields=["findings", "fresh_until"],
        ),
        otherwise=list,
    )


def digest(asked: Asked, rules: int | None = None) -> str:
    """The lookup's key. Its parts are joined by line breaks, which no name can hold."""
    text, rules = asked.text, rules or search.RULES
    if rules >= 3:
        # Capitals matter only in what could be a code: USA, but Usa in Japan.
        parts = [str(rules), asked.language, casing_of(text), text.casefold()]
    else:
        # Rules 1 and 2 had no language in the key, and rules 1 had no version either.
        parts = [*([] if rules == 1 else [str(rules)]), text if len(text) <= 3 else text.casefold()]
    return hashlib.sha256("\n".join(parts).encode()).hexdigest()


def _read(digest: str) -> Kept | None:
    rows = Lookup.objects.filter(digest=digest, simulated=is_demo())
    found = rows.values_list("findings", "fresh_until")
    for stored, fresh_until in availability.either(lambda: list(found), otherwise=lambda: []):
        with suppress(ValueError, LookupError):  # What cannot be read is as good as missing.
            fields = orjson.loads(stored)
            if "note" in fields:
                fields["remarks"] = [Remark("worded", fields["note"])]
            return Kept(Findings.model_validate(fields), fresh_until.timestamp())
    return None
