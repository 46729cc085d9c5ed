"""An operator's work in the Usage, History and Health tabs, in Chromium."""

import csv
import time
from datetime import UTC, datetime, timedelta

import pytest
from django.contrib.auth.models import User
from playwright.sync_api import expect

from tests.harness import outages
from tests.harness.console import PASSWORD, log_in, open_tab
from tests.harness.programs import wait_until
from weathermcp.health import gaps
from weathermcp.health.models import Incident
from weathermcp.history import recording
from weathermcp.history.entries import Entry
from weathermcp.keys.models import Owner
from weathermcp.notifications import channels
from weathermcp.storage import counters
from weathermcp.storage.models import Marker

pytestmark = [pytest.mark.drill, pytest.mark.usefixtures("far_from_midnight")]


@pytest.fixture
def start(page, serve):
    User.objects.create_superuser("admin", password=PASSWORD)

    def start(**env):
        server = serve("--only", "web", **env).ready()
        page.context.clear_cookies()
        log_in(page, server, "admin")
        return server

    return start


def export(page):
    """Press Export CSV, and return the file's name and rows."""
    with page.expect_download() as download:
        page.get_by_role("button", name="Export CSV").click()
    lines = download.value.path().read_text("utf-8-sig").splitlines()
    return download.value.suggested_filename, list(csv.DictReader(lines))


def test_usage_and_history_give_what_their_forms_show(page, start, make_key):
    midnight = datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0)
    yesterday, month_end = midnight - timedelta(days=1), midnight.replace(day=1) - timedelta(days=1)
    month = f"{month_end:%Y-%m}"
    entries = [
        Entry(time=yesterday + timedelta(hours=11, minutes=minute), key_name="ann", tool="early")
        for minute in (39, 40, 59)
    ]
    entries.append(Entry(time=month_end.replace(day=1), key_name="bob", tool="old"))
    entries += [Entry(duration_ms=ms, is_metered=True) for ms in [6] * 20 + [1100]]
    assert recording.write(entries, 10)
    server = start()

    for name, shown in (("p50", "6.0 ms"), ("p99", "1.1 s")):
        expect(page.locator(".tile", has_text=name).locator("strong")).to_have_text(shown)
    assert server.health()["metrics"]["p99_ms"] == 1100

    open_tab(page, "Usage")
    page.get_by_label("From").fill("yesterday 11:40")
    page.get_by_label("To", exact=True).fill("noon")
    page.get_by_role("button", name="By tool").click()
    expect(page.locator("#usage tbody tr > *")).to_have_text(["early", "2", "0", "0.0"])
    page.get_by_label("From").fill("yesterday")
    name, rows = export(page)
    assert name == f"usage-by-tool-{yesterday:%F}-to-{yesterday:%F}T1200.csv"
    assert [(row["name"], row["calls"]) for row in rows] == [("early", "3")]
    page.get_by_label("From").press("Enter")
    expect(page.locator("#usage tbody tr > *")).to_have_text(["early", "3", "0", "0.0"])
    page.get_by_role("link", name="This month").click()
    expect(page.get_by_label("From")).to_have_value(f"{midnight:%Y-%m}-01")
    page.get_by_role("link", name="Last month").click()
    name, rows = export(page)
    assert name == f"usage-by-tool-{month}-01-to-{month_end:%F}.csv"
    assert "old" in [row["name"] for row in rows]

    open_tab(page, "History")
    page.get_by_label("From").fill("today")
    page.get_by_label("Duration").select_option("1000")
    name, rows = export(page)
    assert (name, len(rows)) == (f"history-{midnight:%F}-to-{midnight:%F}.csv", 1)

    if time.time() % 3600 > 3590:  # The cap on records begins again with each hour.
        time.sleep(10)
    paused = server.client(make_key("paused", paused=True))
    assert {paused.rpc("ping").status_code for _ in range(80)} == {401}
    open_tab(page, "History")
    page.get_by_label("Key", exact=True).select_option(label="paused")
    for span, outcome in (("hour", ""), ("week", ""), ("hour", "unauthorized")):
        page.get_by_label("Time", exact=True).select_option(span)
        page.get_by_label("Outcome").select_option(outcome)
        page.get_by_role("button", name="Filter").click()
        expect(page.locator("#extent")).to_contain_text("60 requests. 20 more were only counted")
    expect(page.locator("#result_list td.wide").first).to_contain_text("paused")
    name, rows = export(page)
    assert (name.endswith("-without-20-only-counted.csv"), len(rows)) == (True, 60)
    page.get_by_label("Outcome").select_option("ok")
    page.get_by_role("button", name="Filter").click()
    expect(page.locator("#extent")).not_to_contain_text("only counted")


@pytest.mark.once
def test_health_gives_its_reasons_and_opens_its_requests(page, start, make_key, primary, upstreams):
    server = start()
    client = server.client(make_key("ann"))
    client.answer("get_forecast", city="1,1")
    down = channels.add(
        "Room", f"json://{upstreams.url.partition('//')[2]}/none", Owner.of_team("Ops")
    )
    assert channels.test(down)
    assert server.health()["checks"]["channels"]["status"] == "ok"

    primary.fault = "html"
    for number in range(6):
        client.answer("get_forecast", city=f"{10 + number},10")
    client.answer("get_forecast", city="1,1")  # It is cached, so the outage does not touch it.
    open_tab(page, "Health")
    page.get_by_role("link", name="6 from a fallback").click()
    expect(page.locator("#result_list tbody tr")).to_have_count(6)
    page.go_back()
    page.locator("#result_list tr", has_text="Open-Meteo").get_by_role("link").click()
    expect(page.locator("#result_list tbody tr")).to_have_count(6)
    expect(page.locator("#result_list .pill", has_text="fallback")).to_have_count(6)


@pytest.mark.once
def test_time_while_stopped_is_unknown_and_a_refusal_by_the_budget_is_explained(
    page, start, make_key
):
    stopped_at = datetime.now(UTC) - timedelta(hours=8, seconds=20)
    gaps.note_running()
    Marker.objects.filter(name="running").update(touched_at=stopped_at.timestamp())
    began, ended = stopped_at - timedelta(seconds=40), stopped_at + timedelta(hours=3)
    Incident.objects.create(name="nws", title="NWS", started_at=began, ended_at=ended)
    counters.add({counters.window("quota:open-meteo", "day", time.time()): 8500})
    server = start(HEALTH_INTERVAL_SECONDS=600)
    open_tab(page, "Health")
    expect(page.locator("#unknown")).to_contain_text("unknown for 8 hours")
    expect(page.locator(".field-lasted")).to_have_text("40 s and 3 hours unknown")
    assert server.health()["incidents"][0]["unknown_seconds"] == 3 * 3600

    server.client(make_key()).refusal("get_climate", city="10,10")
    page.goto(f"{server.url}/health")
    expect(page.locator(".verdict")).to_contain_text("An upstream could not be asked: ")
    expect(page.locator(".verdict")).not_to_contain_text("10,10")


def test_keyless_requests_in_an_outage_are_all_counted_after_a_stop(page, serve, start):
    server = serve("--only", "web").ready()
    with outages.any_outage():
        assert {server.http.post("/mcp").status_code for _ in range(100)} <= {401, 503}
        assert server.stop() == 0
    start().http.post("/mcp")
    open_tab(page, "Usage")

    def total():
        page.reload()
        return page.locator("#usage tfoot td").all_inner_texts()[:1]

    wait_until(lambda: total() == ["101"])
