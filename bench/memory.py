"""A web process's memory over 200,000 calls, and what the whole service does when idle."""

import random
import time
from contextlib import closing

from bench import load, rig
from tests.harness.processes import Server

PLACES = 5000
IDLE_SECONDS = 65  # Long enough to hold a health check.


def run(upstreams):
    key = rig.new_key()
    requests = load.weather_requests(key, rig.cities(PLACES))
    draw = random.Random(1)

    def drawn(count):
        """Popularity follows Zipf's law, as real demand does."""
        return (requests[int((PLACES + 1) ** draw.random()) - 1] for _ in range(count))

    with closing(Server(**rig.PAID)) as server:
        (worker,) = server.ready().web_workers()
        # Coordinates load the map of time zones, which then stays.
        server.client(key).answer("get_weather", latitude=46.56, longitude=7.96)
        errors = load.once(server.port, [*requests, *drawn(20_000 - PLACES)], 32).errors
        early = rig.resident_mb(worker)
        rest = load.once(server.port, drawn(180_000), 32)
        late = rig.resident_mb(worker)
        calls, growth = 20_000 + len(rest.latencies), 100 * (late / early - 1)
        print(f"Web process: {early:.0f} MB at call 20,000 and {late:.0f} MB at call {calls:,}")
        print(f"Growth {growth:.1f}%; {errors + rest.errors} errors; {rest.rate:.0f} calls/s")

    with closing(Server()) as server:
        rig.empty_the_cache()
        pids = [
            server.process.pid,
            *server.ready().web_workers(),
            *map(server.pid_of, ("web", "worker", "beat")),
        ]
        time.sleep(10)
        before = sum(map(rig.cpu_seconds, pids))
        time.sleep(IDLE_SECONDS)
        share = (sum(map(rig.cpu_seconds, pids)) - before) / IDLE_SECONDS
        total = sum(map(rig.resident_mb, pids))
        print(f"Idle, all five processes together: {100 * share:.2f}% of a core, {total:.0f} MB")
