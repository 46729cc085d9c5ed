"""Migrates a million records of the first release, while a node of that release takes calls."""

import asyncio
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from django.conf import settings

from bench import load, rig
from tests.harness.processes import PROGRAM
from tests.releases import databases
from tests.releases.installs import ENVIRONMENT_KEY, Install
from tests.releases.pinned import RELEASES

RECORDS = 1_000_000
COPIED = """
    simulated, key_id, key_name, client, address, revision, method, tool, arguments, place, cache,
    upstream_ms, outcome, status, error, unanswered, duration_ms
"""
FILL = f"""
    INSERT INTO history_record (request_id, time, {COPIED})
    SELECT md5(request_id || copy), now() - copy * interval '2 minutes', {COPIED}
    FROM (SELECT * FROM history_record LIMIT 50) AS first,
        generate_series(1, {RECORDS // 50}) AS copy
"""  # noqa: S608


def run(upstreams):
    with tempfile.TemporaryDirectory() as folder:
        data = databases.empty_data(Path(folder, "home"), settings.POSTGRES) | rig.PAID
        old, new = Install(RELEASES[0].program, data), Install(PROGRAM, data)
        with old.serving() as node, databases.connect(data) as database:

            def count():
                return database.execute("SELECT count(*) FROM history_record").fetchone()[0]

            requests = load.weather_requests(ENVIRONMENT_KEY, rig.cities(50))
            load.repeatedly(node.port, requests, 4, 3)
            database.execute(FILL)
            database.execute("VACUUM ANALYZE")
            before = count()
            calls = beside_calls("Migration", node, requests, lambda: new.run("keys", "list"))
            index = (
                "from weathermcp.history.old_records import give_topics, waiting\n"
                "while waiting().count() > 5000: give_topics(10)"
            )
            calls += beside_calls("Indexing", node, requests, lambda: new.python(index))
            rig.report(
                f"Of {calls:,} replies, those with no record", [calls - (count() - before)], under=1
            )


def beside_calls(name, node, requests, work):
    """Returns how many calls were made."""
    started, runs = time.monotonic(), []
    with ThreadPoolExecutor() as pool:
        working = pool.submit(work)
        while not working.done():
            runs.append(asyncio.run(load.send(node.port, requests, 4, pause=0.04)))
        working.result()
    rig.report(name, [time.monotonic() - started], "s")
    rig.report("  Calls that failed", [sum(each.errors for each in runs)], under=1)
    rig.report("  The slowest call", [max(each.percentile_ms(100) for each in runs)], "ms")
    return sum(len(each.latencies) for each in runs)
