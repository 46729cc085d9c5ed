"""What the benchmarks share."""

import os
import statistics
import uuid
from contextlib import closing, contextmanager
from pathlib import Path

from django.core.management.color import no_style
from django.db import connection

from tests.harness.processes import Server
from tools.weather.models import City, Lookup, Place
from weathermcp.history.models import Record, Tally
from weathermcp.keys import issuing
from weathermcp.keys.models import ApiKey
from weathermcp.storage import schema
from weathermcp.storage.models import Counter

ROUNDS = 3
PAID = {"OPEN_METEO_API_KEY": "made-up-paid-key"}

schema.prepare()


@contextmanager
def web(**options):
    with closing(Server("--only", "web", **options)) as server:
        yield server.ready()


def new_key(**fields):
    """Its limits are checked and counted on every call, but never reached."""
    return issuing.issue(ApiKey(name=uuid.uuid4().hex, per_minute=10**6, per_day=10**8, **fields))


def cities(count):
    """The largest, by names that no larger one has."""
    names = (
        City.objects.filter(is_district=False)
        .order_by("-population")
        .values_list("name", flat=True)
    )
    return list(dict.fromkeys(names[: 2 * count]))[:count]


def empty_the_cache():
    Place.objects.all().delete()
    Lookup.objects.all().delete()
    Counter.objects.filter(name__startswith="quota:").delete()


def start_afresh():
    """So that no benchmark's figures depend on those that ran before it."""
    empty_the_cache()
    tables = [Record._meta.db_table, Tally._meta.db_table]
    connection.ops.execute_sql_flush(connection.ops.sql_flush(no_style(), tables))


def report(label, values, unit="", digits=0):
    """Prints the median of the rounds, and each of them."""
    each = ", ".join(f"{value:.{digits}f}" for value in values)
    print(f"{label:58} {statistics.median(values):9.{digits}f} {unit:8} ({each})", flush=True)


def resident_mb(pid):
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6


def cpu_seconds(pid):
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")
