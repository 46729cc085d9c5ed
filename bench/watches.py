"""What limits and watches cost, and whether a week of changing forecasts is told rightly."""

import asyncio
import itertools
import json
import math
import multiprocessing
import random
import re
import subprocess
import sys
import time
from collections import defaultdict
from datetime import datetime, timedelta
from importlib import metadata
from zoneinfo import ZoneInfo

import time_machine
from django.db import connection
from django.utils import timezone

from bench import load, questions, rig
from tests.harness.client import MODERN
from tests.harness.processes import environment
from tools.weather.domain.location import zone_at
from tools.weather.models import Watch
from tools.weather.sources.simulated_weather import Hour
from tools.weather.watches import checking
from weathermcp.datasets.models import StoredData
from weathermcp.notifications.models import Notice

SCOPES = ["weather", "preferences", "watches"]
WATCHES, PLACES, OWNERS = 1000, 300, 20
LIMITS = [
    {"max_wind_gusts": 44},
    {"min_temperature": 0, "lead_hours": 48},
    {"max_precipitation": 1, "max_wind_speed": 25, "time_of_day": "07-17"},
    {"min_temperature": 5, "max_temperature": 30, "no_thunderstorm": True, "lead_hours": 168},
]
# One round as the worker makes it, in a process of its own. It starts when it is sent a line.
ROUND = """
import time, django
django.setup()
from tools.weather.watches import checking
while input() == "go":
    started = time.process_time()
    checking.check_all()
    print(time.process_time() - started, flush=True)
"""
NEW_PACKAGES = ("apprise", "markdown", "pyyaml", "requests-oauthlib")


def run(upstreams):
    questions.use_rough_weather(upstreams)
    with rig.web(**rig.PAID) as server:
        key = rig.new_key(scopes=SCOPES)
        cities = questions.store_forecasts(server, key, rig.cities(PLACES))
        one_check(server, key, cities)
        many_watches(server, key, cities)
        tools = server.client(rig.new_key()).rpc("tools/list").json()["result"]["tools"]
    size = len(json.dumps(tools, separators=(",", ":"), ensure_ascii=False).encode())
    rig.report("A weather key's tools/list", [size / 1000], "KB", 1, under=46)
    files = (file.locate() for name in NEW_PACKAGES for file in metadata.files(name))
    sizes = (each.stat().st_size for each in files if each.suffix != ".pyc")
    rig.report("Apprise and what it brings", [sum(sizes) / 1e6], "MB", 1, under=15)
    Watch.objects.all().delete()
    Notice.objects.all().delete()
    replay_a_week(upstreams)


def one_check(server, key, cities):
    """One caller's median wait for 25 named places, and for the forecast of one of them."""
    client, names = server.client(key), [f"Site {number}" for number in range(25)]
    for name, city in zip(names, cities, strict=False):
        client.answer("save_place", name=name, city=city, group="Sites")
    for label, asked in (("tomorrow", {"start": "tomorrow"}), ("three days", {})):
        check = {"cities": ["Sites"], "max_wind_gusts": 44, "min_temperature": 0} | asked
        checks = [_request(key, "check_weather_limits", check)] * 100
        ratios = []
        for turn in range(7):
            # A question that is asked again within a minute would come from the response cache.
            units = itertools.product(("metric", "imperial"), ("km/h", "mph", "m/s", "kn"))
            asked |= dict(zip(("units", "wind_unit"), list(units)[turn], strict=True))
            forecasts = [_request(key, "get_forecast", {"city": name} | asked) for name in names]
            one, all_25 = (load.once(server.port, each, 1) for each in (forecasts, checks))
            assert one.errors + all_25.errors == 0
            ratios.append(all_25.percentile_ms(50) / one.percentile_ms(50))
        rig.report(f"25 places against one forecast, {label}", ratios, "times", 1, under=10)


def _request(key, tool, arguments):
    return load.request(key, "tools/call", {"name": tool, "arguments": arguments}, MODERN)


def many_watches(server, key, cities):
    draw, keys = random.Random(1), [rig.new_key(scopes=SCOPES) for _ in range(OWNERS)]
    making = [
        _request(
            keys[number % OWNERS],
            "watch_weather",
            {
                "name": f"Watch {number}",
                "cities": [cities[number % len(cities)], *draw.sample(cities, number % 5)],
                **draw.choice(LIMITS),
            },
        )
        for number in range(WATCHES)
    ]
    assert not load.once(server.port, making, 4).errors
    callers = list(questions.mix(key, cities, 5000))
    worker = subprocess.Popen(
        [sys.executable, "-c", ROUND],
        env=environment(**rig.PAID),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    )

    def one_round():
        print("go", file=worker.stdin, flush=True)
        return float(worker.stdout.readline())

    try:
        for label, is_due in (("with every forecast due", True), ("with none due", False)):
            seconds, ratios = [], []
            for _ in range(5):
                if is_due:  # To the worker they are due. The callers' memory holds them as fresh.
                    old = timezone.now() - timedelta(seconds=1750)
                    StoredData.objects.filter(dataset="forecast").update(fetched_at=old)
                began = timezone.now()
                busy, spent = _p95_during(server.port, callers, one_round)
                assert not Watch.objects.filter(checked_at__lt=began).exists()
                length = (timezone.now() - began).total_seconds()
                idle, _ = _p95_during(server.port, callers, lambda at=length: time.sleep(at))
                seconds.append(spent)
                ratios.append(busy / idle)
            rig.report(f"{WATCHES:,} watches, {label}", seconds, "CPU s", 1, under=30)
            rig.report("  Callers' p95 meanwhile", ratios, "times", 2, under=1.2)
    finally:
        worker.communicate("stop\n")


def _p95_during(port, requests, work):
    """The p95 of about 100 calls a second while the work lasts, and the work's result.

    The callers have a process of their own, since this one is busy as the simulator.
    """
    is_over, results = multiprocessing.Event(), multiprocessing.SimpleQueue()

    def call():
        pending = itertools.takewhile(lambda _: not is_over.is_set(), itertools.cycle(requests))
        results.put(asyncio.run(load.send(port, pending, 4, pause=0.035)).percentile_ms(95))

    connection.close()
    (callers := multiprocessing.get_context("fork").Process(target=call)).start()
    result = work()
    is_over.set()
    p95 = results.get()
    callers.join()
    return p95, result


# The replayed week

SITES, LIMIT, LEAD_HOURS = 10, 50, 24
# At the lead time, a forecast is off by up to this much. The error shrinks as the hour nears.
ERROR_KMH, ERROR_HOURS = 8, 2
MODEL_RUN_HOURS = 3


def replay_a_week(upstreams):
    """Each site has a gale or a near miss every 18 to 36 hours, around which forecasts wobble."""
    start, draw = int(time.time()) // 3600 + 1, random.Random(2)
    peaks = {}  # By site: each peak's hour and its gusts.
    for site in range(SITES):
        hours = itertools.accumulate(draw.randint(18, 36) for _ in range(12))
        peaks[site] = [(start + 14 + at, draw.choice([47, 49, 62, 70, 85])) for at in hours]

    def gusts(site, hour, issued):
        """With `issued` as None, what really blows."""
        highest = 25
        for at, peak in peaks[site]:
            if abs(hour - at) < 12:
                error = random.Random(f"{site} {at} {issued}")
                share = 0 if issued is None else min(2, max(0.25, (at - issued) / LEAD_HOURS))
                top = peak + share * error.uniform(-ERROR_KMH, ERROR_KMH)
                off = hour - at - share * error.uniform(-ERROR_HOURS, ERROR_HOURS)
                highest = max(highest, 25 + (top - 25) * math.exp(-((off / 3.5) ** 2)))
        return round(highest, 1)

    def sky(latitude, longitude, instant):
        issued = int(time.time()) // 3600 // MODEL_RUN_HOURS * MODEL_RUN_HOURS
        return Hour(gusts=gusts(round(latitude) - 40, instant // 3600, issued))

    upstreams.state["sky"] = sky
    with rig.web() as server:
        watch = {"cities": [f"{40 + site},3" for site in peaks], "max_wind_gusts": LIMIT}
        server.client(rig.new_key(scopes=SCOPES)).answer("watch_weather", name="Week", **watch)
    for minute in range(0, 7 * 24 * 60, 5):
        with time_machine.travel(3600 * start + 60 * minute):
            checking.check_all()

    told = defaultdict(list)  # By the site and the peak that it is about: the hour of each notice.
    for notice in Notice.objects.filter(fields__kind="breach").order_by("pk"):
        site = int(notice.fields["place"].split(",")[0]) - 40
        told[site, _peak_named(notice, peaks[site])].append(notice.time.timestamp() / 3600)
    counts, warnings, false_alarms = [], [], []
    for site, own in peaks.items():
        for at, _ in (peak for peak in own if peak[0] < start + 7 * 24):
            over = [hour for hour in range(at - 9, at + 9) if gusts(site, hour, None) > LIMIT]
            (counts if over else false_alarms).append(len(told[site, at]))
            warnings += [over[0] - first for first in told[site, at][:1] if over]
    wrong = [count for count in counts if count != 1]
    rig.report(
        f"Of {len(counts)} true breaches, those without just one notice", [len(wrong)], under=1
    )
    # A forecast may be two hours old, and its timing two hours out.
    rig.report("The shortest notice, for a lead of 24", [min(warnings)], "hours", 1, at_least=20)
    label = f"Of {len(false_alarms)} near misses, {sum(map(bool, false_alarms))} told; most notices"
    rig.report(label, [max(false_alarms)], under=3)
    unchecked = Notice.objects.filter(fields__kind="unchecked").count()
    rig.report("Notices that it was unchecked", [unchecked], under=1)


def _peak_named(notice, peaks):
    """The hour of the peak that is nearest to the time which the notice's text gives."""
    words = re.search(r"\d+ [A-Z]\w+ \d\d:\d\d", notice.text)[0]
    zone = ZoneInfo(zone_at(*map(float, notice.fields["place"].split(","))))
    years = (notice.time.year, notice.time.year + 1)
    readings = (
        datetime.strptime(f"{words} {year}", "%d %B %H:%M %Y").replace(tzinfo=zone)
        for year in years
    )
    hour = min(readings, key=lambda each: abs(each - notice.time)).timestamp() / 3600
    return min((at for at, _ in peaks), key=lambda at: abs(at - hour))
