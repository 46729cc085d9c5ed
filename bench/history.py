"""The console, the call rate and the export, with a long history."""

import os
import subprocess
import time

from django.contrib.auth.models import User
from django.db import connection
from django.test import Client

from bench import load, made_up_history, rig
from tests.harness.processes import PROGRAM, environment
from weathermcp.history.models import Record
from weathermcp.history.tasks import prune_history
from weathermcp.keys.models import ApiKey


def run(upstreams):
    browser = Client()
    admin = User.objects.create(username="bench", is_staff=True, is_superuser=True)
    browser.force_login(admin, backend="django.contrib.auth.backends.ModelBackend")
    requests = load.weather_requests(rig.new_key(), rig.cities(50))
    with rig.web(**rig.PAID) as server:
        server.http.cookies["sessionid"] = browser.cookies["sessionid"].value
        load.repeatedly(server.port, requests, 32, 3)
        for rows in (0, 100_000, 1_000_000):
            made_up_history.add(max(0, rows - Record.objects.count()), seed=rows)
            prune_history()
            with connection.cursor() as cursor:
                # As the database would by itself, had the rows come in over a month.
                cursor.execute("VACUUM ANALYZE" if connection.vendor == "postgresql" else "ANALYZE")
            print(f"-- {Record.objects.count():,} records")
            if rows:
                time_pages(server)
                measure_export()
            rates = [load.repeatedly(server.port, requests, 32, 3).rate for _ in range(rig.ROUNDS)]
            rig.report("Call rate", rates, "calls/s")


def time_pages(server):
    key = ApiKey.objects.get(name=made_up_history.KEYS[-1])
    oldest = Record.objects.earliest("time").request_id
    queries = [
        *("", "p=100", f"key={key.pk}", "tool=get_climate", "outcome=errors", "outcome=unanswered"),
        *(
            "cache=stale",
            "last=week",
            "slower_than=5000",
            f"key={key.pk}&tool=get_climate&cache=miss",
        ),
        *(f"q={oldest}", "q=shanghai", "q=leeds", "q=a", "q=nowhere"),
    ]
    paths = [
        *(f"/admin/?range={name}" for name in ("hour", "day", "week", "month")),
        *(f"/admin/history/record/?{query}" for query in queries),
        *("/admin/keys/apikey/", "/admin/weather/place/", "/health"),
    ]
    for path in paths:
        replies = [server.http.get(path).raise_for_status() for _ in range(rig.ROUNDS)]
        rig.report(path[:58], [1000 * reply.elapsed.total_seconds() for reply in replies], "ms")


def measure_export():
    started, peak = time.monotonic(), 0
    command = [*PROGRAM, "history", "export", "--format", "csv"]
    with subprocess.Popen(command, env=environment(), stdout=subprocess.DEVNULL) as export:
        while export.poll() is None:
            peak = max(peak, rig.resident_mb(export.pid))
            time.sleep(0.1)
    assert export.returncode == os.EX_OK
    print(f"Export: {time.monotonic() - started:.0f} s, at most {peak:.0f} MB")
