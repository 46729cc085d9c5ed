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

from tools.weather.models import Lookup
from tools.weather.places import search
from tools.weather.places.findings import Findings, Remark
from weathermcp.storage.models import is_demo


class Kept(NamedTuple):
    findings: Findings
    fresh_until: float


def read_fresh(text: str) -> Kept | None:
    kept = _read(digest(text))
    return kept if kept and kept.fresh_until > time.time() else None


def last_resort(text: str) -> Findings | None:
    """The latest lookup by any rules that found something, or lately found nothing for sure."""
    for rules in range(search.RULES, 0, -1):
        if kept := _read(digest(text, rules)):
            is_sure = kept.fresh_until > time.time() and not kept.findings.geocoder_failed
            if kept.findings.matches or is_sure:
                return kept.findings
    return None


def write(by_text: Mapping[str, Findings], fresh_until: float) -> None:
    by_digest = {digest(text): findings for text, findings in by_text.items()}
    rows = [
        Lookup(
            digest=each,
            findings=by_digest[each].model_dump_json(exclude_defaults=True),
            fresh_until=datetime.fromtimestamp(fresh_until, UTC),
        )
        for each in sorted(by_digest)  # In order, so that two writers cannot deadlock.
    ]
    Lookup.objects.bulk_create(
        rows,
        update_conflicts=True,
        unique_fields=["digest", "simulated"],
        update_fields=["findings", "fresh_until"],
    )


def digest(text: str, rules: int | None = None) -> str:
    # Capitals matter only in what could be an abbreviation: USA, but Usa in Japan.
    text = text if len(text) <= 3 else text.casefold()
    rules = rules or search.RULES
    # The first rules wrote no version. No name holds a line break, so none can pose as one.
    versioned = text if rules == 1 else f"{rules}\n{text}"
    return hashlib.sha256(versioned.encode()).hexdigest()


def _read(digest: str) -> Kept | None:
    rows = Lookup.objects.filter(digest=digest, simulated=is_demo())
    for stored, fresh_until in rows.values_list("findings", "fresh_until"):
        with suppress(ValueError, LookupError):  # What cannot be read is as good as missing.
            fields = orjson.loads(stored)
            if "note" in fields:
                fields["remarks"] = [Remark("worded", fields["note"])]
            return Kept(Findings.model_validate(fields), fresh_until.timestamp())
    return None
