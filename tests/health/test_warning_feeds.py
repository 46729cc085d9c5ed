"""What the status page says of a country's warning feed that was only partly read."""

from dataclasses import replace

from tests.harness.background import finish_background_fetches
from tests.harness.cap import NOW, alert, item, rss, serving
from tools.weather.sources.cap import client
from weathermcp.health import tasks


def test_a_partly_read_feed_degrades_health_until_it_is_whole(
    mcp, http, upstreams, settings, monkeypatch, clock
):
    settings.CAP_FEEDS, settings.CAP_SIMULATOR = "MX", f"{upstreams.url}/cap/"
    monkeypatch.setattr(client, "SERVICE", replace(client.SERVICE, url_setting="CAP_SIMULATOR"))
    pages = {"cap.php": rss(item("a.xml"), item("b.xml")), "a.xml": alert(), "b.xml": alert()[:-9]}
    upstreams["cap"].handler = serving(pages)

    def health_after_a_call():
        assert mcp.answer("get_alerts", city="Monterrey")["status"] == "active"
        finish_background_fetches()
        tasks.check_health()
        return http.get("/health", headers={"Accept": "application/json"}).json()

    clock(NOW)
    health = health_after_a_call()
    failing = {
        name: check["detail"]
        for name, check in health["checks"].items()
        if check["status"] in ("degraded", "down")
    }
    assert failing == {"warning_feeds": "Mexico: some of its warnings could not be read"}
    assert health["status"] == "degraded"

    clock("2026-10-20T17:06Z")
    pages["b.xml"] = alert(identifier="second")
    health = health_after_a_call()
    assert health["status"] == "ok"
    (incident,) = health["incidents"]
    assert (incident["check"], bool(incident["ended_at"])) == ("warning_feeds", True)
