"""What the benchmarks share."""

import os
import statistics
import uuid
from contextlib import closing, contextmanager
from pathlib import Path

from django.core.management.color import no_style
from django.db import connection

from tests.harness.processes import Server
from tools.weather import gazetteer
from tools.weather.domain.names import key_of
from tools.weather.models import Lookup, Place
from weathermcp.datasets.models import StoredData
from weathermcp.history.models import Record, Topic, UsageRollup
from weathermcp.keys import issuing
from weathermcp.keys.models import ApiKey
from weathermcp.storage import schema
from weathermcp.storage.models import Counter

ROUNDS = 3
PAID = {"OPEN_METEO_API_KEY": "made-up-paid-key"}

missed_targets = []

schema.prepare()


@contextmanager
def web(**options):
    with closing(Server("--only", "web", **options)) as server:
        yield server.ready()


def new_key(**fields):
    """Its limits are checked and counted on every call, but never reached."""
    return issuing.issue(
        ApiKey(name=uuid.uuid4().hex, **{"per_minute": 10**6, "per_day": 10**8} | fields)
    )


def cities(count):
    """The names of the largest cities. Of several with one name, only the largest is taken."""
    distinct = {}
    for city in gazetteer.largest_cities(2 * count):
        if not city.is_district:
            distinct.setdefault(key_of(city.name), city.name)
    return list(distinct.values())[:count]


def empty_the_cache():
    StoredData.objects.all().delete()
    Place.objects.all().delete()
    Lookup.objects.all().delete()
    Counter.objects.filter(name__regex="^(quota|share):").delete()


def start_afresh():
    """So that no benchmark's figures depend on those that ran before it."""
    empty_the_cache()
    ApiKey.objects.update(last_used_at=None)  # Or the next key would get only its fair share.
    tables = [model._meta.db_table for model in (Record, UsageRollup, Topic)]
    connection.ops.execute_sql_flush(connection.ops.sql_flush(no_style(), tables))


def report(label, values, unit="", digits=0, *, at_least=None, under=None):
    """Prints the median of the rounds, each of them, and whether the median meets its target."""
    median, verdict = statistics.median(values), ""
    if (at_least, under) != (None, None):
        is_met = median >= at_least if under is None else median < under
        target = f"at least {at_least}" if under is None else f"under {under}"
        verdict = f"{'met' if is_met else 'MISSED'}: {target} "
        if not is_met:
            missed_targets.append(label.strip())
    each = ", ".join(f"{value:.{digits}f}" for value in values)
    print(f"{label:58} {median:9.{digits}f} {unit:8} {verdict}({each})", flush=True)


def require_a_record_for_each(replies, records_before):
    unrecorded = replies - (Record.objects.count() - records_before)
    report(f"Of {replies:,} replies, those with no record", [abs(unrecorded)], under=1)


def resident_mb(pid):
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6


def peak_mb(pid):
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6


def cpu_seconds(pid):
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")
