"""The console, the API, the call rate and the exports, with a long history."""

import os
import re
import subprocess
import time
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

from django.conf import settings
from django.contrib.auth.models import User
from django.db import connection
from django.utils import timezone

from bench import load, made_up_history, rig
from tests.harness.console import logged_in
from tests.harness.processes import PROGRAM, environment
from tests.releases import databases
from tools.weather import gazetteer
from weathermcp.console import display
from weathermcp.history.models import Record
from weathermcp.history.tasks import prune_history
from weathermcp.keys.models import ApiKey

TARGET_MS = 500


def run(upstreams):
    admin = User.objects.create(username="bench", is_staff=True, is_superuser=True)
    session = logged_in(admin).cookies["sessionid"].value
    requests = load.weather_requests(rig.new_key(), rig.cities(50))
    with rig.web(**rig.PAID) as server:
        server.http.cookies["sessionid"] = session
        server.http.headers["Authorization"] = f"Bearer {rig.new_key(scopes=['admin:read'])}"
        load.repeatedly(server.port, requests, 32, 3)
        measure_calls(server, requests)
        print(f"-- {Record.objects.count():,} records")
        with_few = measure_backups()
        made_up_history.add(1_000_000 - Record.objects.count())
        measure(server, requests)
        rig.report("More memory for a backup", [measure_backups() - with_few], "MB", under=20)
        if connection.vendor == "postgresql":
            made_up_history.multiply(10)
            measure(server, requests)


def measure(server, requests):
    prune_history()
    with connection.cursor() as cursor:
        # As the database would by itself, had the rows come in over a month.
        if connection.vendor == "postgresql":
            cursor.execute("VACUUM FULL history_tally")
        cursor.execute("VACUUM ANALYZE" if connection.vendor == "postgresql" else "ANALYZE")
    print(f"-- {Record.objects.count():,} records")
    for path in paths():
        replies = [server.http.get(path).raise_for_status() for _ in range(rig.ROUNDS)]
        times = [1000 * reply.elapsed.total_seconds() for reply in replies]
        rig.report(path.removeprefix("/admin")[:58], times, "ms", under=TARGET_MS)
        if stopped := re.search("has only gone back to ([^.]+)", replies[-1].text):
            print(f"  It stopped at {stopped[1]}, with a link to go on.")
    measure_calls(server, requests)
    measure_the_consoles_export(server)
    run_command("All by the command", "history", "export", "--format", "csv")


def paths():
    busy, quiet = (ApiKey.objects.get(name=made_up_history.KEYS[n]) for n in (0, -1))
    oldest, now = Record.objects.earliest("time"), timezone.now()
    cities = gazetteer.largest_cities(5000)
    middle = Record.objects.filter(time__gte=now - timedelta(days=15)).earliest("time")
    cursor = f"cursor={int(middle.time.timestamp() * 1e6)}_{middle.pk}"
    hours = display.query(since=now - timedelta(days=9, hours=2), until=now - timedelta(days=9))
    # The worst case for usage: nearly an hour at each end has to be read from the records.
    midnight = now.replace(hour=0, minute=0, second=0, microsecond=0)
    ragged = display.query(
        since=midnight - timedelta(days=9, minutes=-1), until=midnight - timedelta(minutes=1)
    )
    shared = [
        *("", cursor, hours, f"key={busy.name}", f"key={quiet.name}", "tool=get_climate"),
        *("outcome=errors", "outcome=unanswered", "outcome=unauthorized", "outcome=answered"),
        f"key={quiet.name}&tool=get_climate&outcome=server_error",
        f"key={busy.name}&tool=get_weather&outcome=protocol_error",
        f"key={busy.name}&tool=get_marine",
    ]
    in_the_console = [
        *("cache=stale", "source=fallback", "last=week", "team=Support", "without=team"),
        *("slower_than=0", "slower_than=25", "slower_than=500", "slower_than=5000"),
        f"key_id={quiet.pk}&tool=get_climate&cache=miss",
        *(f"place={cities[rank].id}" for rank in (0, 300, 4000)),
        *(f"q={oldest.request_id[:length]}" for length in (32, 12, 6, 4)),
        *(f"q={text}" for text in ("shanghai", "leeds", "sao+paulo", "a", "ai", "xa", "nowhere")),
        *("q=tomorrow", "q=china", "q=china&outcome=errors", "q=shanghaia", f"q=leeds&{hours}"),
        f"q=india&key_id={quiet.pk}&cache=miss",
        # Each filter fits many records, but none fits them all.
        *("cache=hit&outcome=errors", "q=a&source=fallback&outcome=errors"),
        *(f"key_id={busy.pk}&team=Support", "slower_than=100&cache=hit"),
        "missed=Shanghaiabc",
    ]
    groupings = ["by=key", "by=team", "by=tool", "by=day", f"by=team&{ragged}"]
    return [
        *(f"/admin/?range={name}" for name in ("hour", "day", "week", "month")),
        *(f"/admin/history/record/?{query}" for query in (*shared, *in_the_console)),
        f"/admin/history/record/{oldest.pk}/change/",
        *(f"/admin/usage/?{query}" for query in groupings),
        *("/admin/keys/apikey/", f"/admin/keys/apikey/{busy.pk}/change/", "/admin/try/"),
        *("/admin/weather/place/", "/admin/weather/report/", "/admin/health/incident/"),
        "/admin/weather/missed/",
        *("/admin/auditlog/logentry/", "/admin/auth/user/", "/admin/axes/accessattempt/"),
        *(f"/api/v1/history?{query}" for query in shared),
        *(f"/api/v1/usage?{query}" for query in groupings),
        *("/api/v1/keys", "/api/v1/audit", "/health"),
    ]


def measure_calls(server, requests):
    rates = [load.repeatedly(server.port, requests, 32, 3).rate for _ in range(rig.ROUNDS)]
    rig.report("Call rate", rates, "calls/s")


def measure_the_consoles_export(server):
    (web,) = server.web_workers()
    started, before, peak = time.monotonic(), rig.resident_mb(web), 0
    with server.http.stream("GET", "/admin/history/record/export.csv?last=week") as export:
        for _ in export.raise_for_status().iter_bytes(1_000_000):
            peak = max(peak, rig.resident_mb(web))
    seconds = time.monotonic() - started
    print(f"A week from the console: {seconds:.0f} s, from {before:.0f} to at most {peak:.0f} MB")


def measure_backups():
    """Back up, restore to each kind of database, and back up the SQLite one in its turn."""
    with TemporaryDirectory() as name:
        archive = Path(name, "backup.zip")
        sqlite = databases.empty_data(Path(name, "sqlite"))
        peaks = [run_command(f"Backing up {connection.display_name}", "backup", archive)]
        print(f"The archive has {archive.stat().st_size / 1e6:.0f} MB")
        peaks.append(run_command("Restoring to SQLite", "restore", archive, **sqlite))
        if connection.vendor == "postgresql":
            postgresql = databases.empty_data(Path(name, "postgresql"), settings.POSTGRES)
            peaks.append(run_command("Restoring to PostgreSQL", "restore", archive, **postgresql))
            peaks.append(run_command("Backing up SQLite", "backup", archive, **sqlite))
    return max(peaks)


def run_command(label, *arguments, **env):
    """Print its time, and return the most memory that it took, in MB."""
    started, peak = time.monotonic(), 0
    with subprocess.Popen(
        [*PROGRAM, *arguments], env=environment(**env), stdout=subprocess.DEVNULL
    ) as command:
        while command.poll() is None:
            peak = max(peak, rig.resident_mb(command.pid))
            time.sleep(0.1)
    assert command.returncode == os.EX_OK
    print(f"{label}: {time.monotonic() - started:.0f} s, at most {peak:.0f} MB")
    return peak
