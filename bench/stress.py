"""Heavy work that must harm nothing: large documents, and many processes on one database."""

import json
import random
import subprocess
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

from bench import questions, rig, warnings
from tests.harness.client import message
from tests.harness.processes import PROGRAM, Server, environment
from tests.harness.programs import wait_until
from tools.news.models import NewsFeed
from tools.weather.datasets.feeds import FEEDS
from weathermcp.health.models import Incident
from weathermcp.simulation import Response
from weathermcp.storage import markers

DOCUMENTS, DOCUMENT_BYTES = 120, 5 * 2**20
NEWS_FEEDS, ARTICLES = 24, 200


def run(upstreams):
    documents(upstreams)
    writers(upstreams)


def documents(upstreams):
    """OpenAI refuses every fourth, since a failed call must free its document too."""

    def keep_nothing(call):
        is_refused, call.body = b"refused.txt" in call.body[:1000], b""
        file = {"object": "file", "id": "file-1", "filename": "a.txt", "status": "completed"}
        return Response(file, 400 if is_refused else 200)

    upstreams["openai"].handler = keep_nothing
    with rig.web(OPENAI_API_KEY="sk-made-up") as server:
        client = server.client(rig.new_key(scopes=["vector_stores:files"]))
        (worker,) = server.web_workers()

        def add(number, size):
            is_refused = number % 4 == 3
            result = client.result(
                "vector-store-file-add",
                vector_store_id="vs_1",
                filename="refused.txt" if is_refused else "a.txt",
                text=str(number).ljust(size, "x"),
            )
            assert result["isError"] == is_refused, result

        add(0, 100)
        before = rig.resident_mb(worker)
        for number in range(DOCUMENTS):
            add(number, DOCUMENT_BYTES)
        print(f"{DOCUMENTS} documents of 5 MB, one at a time")
        rig.report("  a web process, before", [before], "MB")
        rig.report("  its growth, at its largest", [rig.peak_mb(worker) - before], "MB", under=60)
        rig.report("    and afterwards", [rig.resident_mb(worker) - before], "MB")


def writers(upstreams):
    """Two web and three stdio processes answer calls while the worker reads large feeds."""
    rig.empty_the_cache()
    NewsFeed.objects.all().delete()
    Incident.objects.all().delete()
    list_feeds(upstreams)
    key, is_over = rig.new_key(), threading.Event()

    def keep_calling(call):
        seconds, errors = [], 0
        while not is_over.wait(0.05):
            started = time.perf_counter()
            errors += "result" not in call()
            seconds.append(time.perf_counter() - started)
        return max(seconds), errors

    with ExitStack() as stack, ThreadPoolExecutor(8) as pool:
        log = stack.enter_context(tempfile.TemporaryFile("w+"))
        webs = [stack.enter_context(rig.web(**questions.SETTINGS)) for _ in range(2)]
        calls = [over_http(each.client(key)) for each in webs]
        calls += [over_stdio(stack, log) for _ in range(3)]
        assert all("result" in call() for call in calls)
        callers = [pool.submit(keep_calling, call) for call in calls]
        try:
            for role in ("worker", "beat"):
                stack.enter_context(closing(Server("--only", role)))
            wait_until(lambda: not NewsFeed.objects.filter(checked_at=None).exists(), 300)
            wait_until(lambda: FEEDS.rows().count() >= len(warnings.CAPITALS), 300)
            time.sleep(5)
        finally:
            is_over.set()
        slowest, errors = zip(*(each.result() for each in callers), strict=True)
        log.seek(0)
        outages = "".join([log.read(), *(each.log for each in webs)]).count("database down")

    print("Two web and three stdio processes, while the worker reads feeds")
    rig.report("  news feeds that it read", [NewsFeed.objects.exclude(read_at=None).count()])
    rig.report("  the slowest call", [1000 * max(slowest)], "ms")
    rig.report("  failed calls", [sum(errors)], under=1)
    rig.report("  times that a process called the database down", [outages], under=1)
    rig.report("  its incidents", [Incident.objects.filter(name="database").count()], under=1)
    NewsFeed.objects.all().delete()


def list_feeds(upstreams):
    """Gives the worker long news feeds to read, and ten MeteoAlarm feeds of 12 MB."""
    chance = random.Random(0)

    def words(count):
        return " ".join(f"é{chance.randbytes(3).hex()}" for _ in range(count))

    items = "".join(
        f"<item><title>{words(24)}</title><description>{words(50)}</description></item>"
        for _ in range(ARTICLES)
    )
    news = f'<rss version="2.0"><channel>{items}</channel></rss>'.encode()
    upstreams["news_feeds"].handler = lambda call: Response(news)
    for number in range(NEWS_FEEDS):
        NewsFeed.objects.create(name=str(number), url=f"{upstreams.url}/news_feeds/{number}")
    warnings.serve_large_feeds(upstreams, warnings.a_few_regions)
    markers.touch(*(f"demand:{FEEDS.name}:{code}" for code in warnings.CAPITALS))


def over_http(client):
    return lambda: client.call("get_weather", city="Tokyo").json()


def over_stdio(stack, log):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": log}
    process = stack.enter_context(subprocess.Popen([*PROGRAM, "stdio"], env=environment(), **pipes))
    asked = {"name": "get_weather", "arguments": {"city": "Tokyo"}}

    def call():
        process.stdin.write(json.dumps(message("tools/call", asked)).encode() + b"\n")
        process.stdin.flush()
        return json.loads(process.stdout.readline())

    return call
