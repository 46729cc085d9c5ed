"""Warnings from national CAP feeds, through the endpoint."""

from dataclasses import replace

import pytest

from tests.harness.background import finish_background_fetches
from tests.harness.cap import NOW, alert, info, item, rss, serving
from tests.harness.client import Client
from tests.harness.needs import facts
from tests.harness.watches import SCOPES, look
from tools.weather import tasks
from tools.weather.datasets.feeds import failing_feeds
from tools.weather.domain.location import point_at
from tools.weather.sources.cap import client
from tools.weather.sources.meteoalarm import countries as meteoalarm
from weathermcp.datasets.models import StoredData
from weathermcp.datasets.tasks import prune_cached_datasets
from weathermcp.health import tasks as health_tasks
from weathermcp.simulation import Response
from weathermcp.storage import memory

UNREAD = "could not be read"
FROZEN = "may not be up to date"


@pytest.fixture(autouse=True)
def cap(upstreams, settings, monkeypatch, clock):
    """Switches the default feeds on. As in a demo, each URL is asked for under the simulator's."""
    clock(NOW)
    settings.CAP_FEEDS, settings.CAP_SIMULATOR = "AR,DZ,IN,MX,NZ,PH", f"{upstreams.url}/cap/"
    monkeypatch.setattr(client, "SERVICE", replace(client.SERVICE, url_setting="CAP_SIMULATOR"))
    yield upstreams["cap"]
    finish_background_fetches()


@pytest.fixture
def pages(cap):
    """What the feeds serve. Mexico's list is `cap.php`."""
    served = {"cap.php": rss(item("a.xml")), "a.xml": alert()}
    cap.handler = serving(served)
    return served


def asked(cap):
    return [call.path.rpartition("/")[2] for call in cap.calls]


def alerts(mcp, city="Monterrey"):
    return mcp.answer("get_alerts", city=city)


@pytest.mark.parametrize(
    ("city", "issuer"),
    [
        ("Buenos Aires", "Argentina, CC BY 4.0"),
        ("Algiers", "Algeria, CC BY 4.0"),
        ("Mumbai", "(SACHET), public domain"),
        ("Monterrey", "Mexico, CC BY 4.0"),
        ("Auckland", "(MetService), CC BY 4.0"),
        ("Manila", "PAGASA"),
    ],
)
def test_each_default_country_has_simulated_warnings(mcp, sky, city, issuer):
    sky(gusts=100)
    for answer in (alerts(mcp, city), mcp.answer("get_weather", city=city)):
        (warning,) = answer.get("alerts") or answer["warnings"]
        assert (warning["event"], warning["severity"]) == ("Strong wind", "Severe")
        assert issuer in answer["source"]["attribution"]


def test_a_warning_holds_for_its_towns_its_regions_and_its_country(mcp, pages):
    answer = alerts(mcp)
    assert (answer["alerts"][0]["ends"], answer["source"]["provider"]) == (
        "2026-10-20T18:00-06:00",
        "cap",
    )
    expected = {
        **{"Nuevo León": "active", "Mexico": "active", "Saltillo": "none", "Yucatán": "none"},
        "Coahuila": "not_covered",  # It is near, and its towns do not show where it ends.
    }
    assert {place: alerts(mcp, place)["status"] for place in expected} == expected
    assert alerts(mcp, "Coahuila")["unmatched_areas"] == ["Nuevo León"]
    assert mcp.answer("get_forecast", city="Saltillo")["warnings"] == []


def test_a_warning_for_the_empty_part_of_a_region_is_no_all_clear_for_it(mcp, pages):
    desert = {"areaDesc": "Sud", "polygon": "24,2 25,2 25,3 24,3 24,2"}
    pages.update({"rss_meteo_dz.xml": rss(item("a.xml")), "a.xml": alert(info(area=desert))})
    assert alerts(mcp, "Tamanrasset Province")["unmatched_areas"] == ["Sud"]


def test_a_feed_for_land_gives_no_all_clear_for_the_sea(mcp, pages):
    assert alerts(mcp, "Acapulco")["status"] == "none"
    marine = mcp.answer("get_marine", city="Acapulco")
    assert "warnings" not in marine
    assert "not an all-clear for the sea" in marine["summary"]


def test_a_park_or_an_island_has_an_all_clear_only_if_its_country_has(mcp, pages, settings, clock):
    settings.CAP_FEEDS = "ZA"
    cape = {"areaDesc": "Cape Town", "circle": "-33.9,18.4 30"}
    pages.update({"RssFeed": rss(item("a.xml")), "a.xml": alert(info(area=cape))})
    assert "looked up for one point" in alerts(mcp, "Kruger National Park")["summary"]
    clock("2026-10-21T01:00Z")
    assert alerts(mcp, "Kruger National Park")["status"] == "none"


def test_a_watch_tells_of_a_warning_by_its_severity(http, make_key, pages, clock):
    mcp = Client(http, make_key(scopes=SCOPES))
    pages["cap.php"] = rss()
    for level in ("orange", "red"):
        mcp.answer("watch_weather", name=level, cities=["Monterrey"], warning_level=level)
    clock("2026-10-20T17:06Z")
    pages["cap.php"] = rss(item("a.xml"))
    ((kind, text),) = look()
    assert (kind, "Storm until Tuesday 20 October 18:00" in text) == ("warning", True)
    assert "Servicio Meteorológico Nacional of Mexico" in text


def test_nothing_is_fetched_or_probed_until_its_country_is_asked_about(mcp, cap, pages, http):
    mcp.answer("get_weather", city="London")
    health_tasks.check_health()
    tasks.refresh_warning_feeds()
    assert asked(cap) == []
    assert http.get("/health", headers={"Accept": "application/json"}).json()["status"] == "ok"


def test_the_worker_renews_the_list_and_no_process_fetches_a_document_again(mcp, cap, pages, clock):
    alerts(mcp)
    memory.clear_all()
    clock("2026-10-20T17:03Z")
    cancel = alert(identifier="second", msgType="Cancel", references="a,first,b", info=None)
    pages.update({"cap.php": rss(item("a.xml"), item("b.xml")), "b.xml": cancel})
    tasks.refresh_warning_feeds()
    assert alerts(mcp)["status"] == "none"
    assert asked(cap) == ["cap.php", "a.xml", "cap.php", "b.xml"]


def test_a_document_is_fetched_again_if_its_item_has_no_date(mcp, pages, clock):
    pages["cap.php"] = rss(item("a.xml", pubDate=None))
    assert alerts(mcp, "Saltillo")["status"] == "none"
    clock("2026-10-20T17:06Z")
    pages["a.xml"] = alert(info(area={"circle": "25.43,-101 10"}))
    assert alerts(mcp, "Saltillo")["status"] == "active"


def test_a_refresh_that_runs_out_of_time_keeps_what_is_stored(mcp, cap, pages, clock, monkeypatch):
    alerts(mcp)
    clock("2026-10-20T17:06Z")
    monkeypatch.setattr(client, "SECONDS_TO_STORE", client.SECONDS)
    pages.update({"cap.php": rss(item("a.xml"), item("b.xml")), "b.xml": alert(status="Test")})
    answer = alerts(mcp)
    assert (answer["status"], UNREAD in answer["summary"]) == ("active", True)
    assert "b.xml" not in asked(cap)


def test_india_has_linked_polygons_and_new_versions_under_one_link(mcp, cap, pages, clock):
    outline = "FetchPolygonXMLFile?identifier=1792510737644028"
    recorded = (facts() / "captures/wmo-cap/india-cap.xml").read_bytes()
    pages.update({"rss_india.xml": rss(item("a.xml", guid="1")), "a.xml": recorded})
    pages[outline] = Response(b"", 403)
    assert alerts(mcp, "Mumbai")["unmatched_areas"] == ["Jaisalmer,Jhalawar districts of Rajasthan"]

    clock("2026-10-20T17:06Z")
    pages[outline] = b"<alert><polygon>26,70 28,70 28,72 26,72 26,70</polygon></alert>"
    assert [alerts(mcp, city)["status"] for city in ("Jaisalmer", "Mumbai")] == ["active", "none"]
    assert asked(cap).count("a.xml") == 1

    clock("2026-10-20T17:12Z")
    pages["rss_india.xml"] = rss(item("a.xml", guid="1", pubDate="Tue, 20 Oct 2026 17:10:00 GMT"))
    pages["a.xml"] = recorded.replace(b">Moderate<", b">Extreme<")
    assert alerts(mcp, "Jaisalmer")["alerts"][0]["severity"] == "Extreme"


@pytest.mark.parametrize(
    ("oldest", "status"),
    [("Tue, 20 Oct 2026 05:00:00 GMT", "not_covered"), ("Mon, 19 Oct 2026 05:00:00 GMT", "none")],
)
def test_a_full_list_of_the_latest_items_must_reach_back_a_day(mcp, pages, oldest, status):
    pages["rss_india.xml"] = rss(*[item("a.xml")] * 99, item("a.xml", pubDate=oldest))
    pages["a.xml"] = alert(status="Test")
    assert alerts(mcp, "Mumbai")["status"] == status


def test_a_long_list_is_read_newest_first_over_several_refreshes(
    mcp, cap, pages, clock, monkeypatch
):
    monkeypatch.setattr(client, "MAX_FETCHES", 2)
    monkeypatch.setattr(client, "FETCHED_AT_ONCE", 1)
    dated = (item(f"{n}.xml", pubDate=f"Tue, 20 Oct 2026 1{n}:00:00 GMT") for n in range(3))
    pages.update({"cap.php": rss(*dated)} | {f"{n}.xml": alert() for n in range(3)})
    assert UNREAD in alerts(mcp, "Saltillo")["summary"]
    assert alerts(mcp)["status"] == "active"
    clock("2026-10-20T17:06Z")
    assert alerts(mcp, "Saltillo")["status"] == "none"
    assert asked(cap) == ["cap.php", "2.xml", "1.xml", "cap.php", "0.xml"]


@pytest.mark.parametrize(
    "reply",
    [
        Response(b"", 404),
        Response(b"", 500),
        b"<html>Down for maintenance</html>",
        b"<alert/>",
        alert()[:-9],
        b" " * client.MAX_BYTES + alert(),
    ],
    ids=["missing", "failing", "html", "empty", "cut", "large"],
)
def test_one_unread_document_leaves_the_others_and_no_all_clear(mcp, pages, reply):
    pages.update({"cap.php": rss(item("a.xml"), item("b.xml")), "b.xml": reply})
    assert alerts(mcp)["status"] == "active"
    forecast = mcp.answer("get_forecast", city="Saltillo")
    assert "warnings" not in forecast
    assert UNREAD in forecast["summary"]


def test_neither_a_link_nor_a_redirect_leads_to_another_host(mcp, cap, pages, upstreams, settings):
    """The other host is the simulator again, under another name."""
    settings.CAP_FEEDS, settings.CAP_SIMULATOR = f"MX={upstreams.url}/cap/cap.php", ""
    other = f"{upstreams.url.replace('127.0.0.1', 'localhost')}/cap/a.xml"
    pages["cap.php"] = rss(item(other), item("moved.xml"))
    pages["moved.xml"] = Response(b"", 302, {"Location": other})
    answer = alerts(mcp)
    assert (answer["status"], asked(cap)) == ("not_covered", ["cap.php", "moved.xml"])
    assert UNREAD in answer["summary"]


@pytest.mark.parametrize(
    ("body", "status"),
    [
        (rss(), "none"),
        (rss(item("https://smn.conagua.gob.mx/tools/PHP/feedsmn/cap.php")), "none"),
        (rss(item("gone.xml", pubDate="Mon, 01 Jun 2026 00:00:00 GMT")), "none"),
        (rss(item("a.xml"), dated="Fri, 16 Oct 2026 09:00:00 GMT"), "none"),
        (rss(dated="Mon, 19 Oct 2026 16:00:00 GMT"), "not_covered"),
        (rss(dated="Fri, 01 Jan 2100 00:00:00 GMT"), "not_covered"),
        (rss(dated=None), "not_covered"),
    ],
    ids=["empty", "self", "old item", "new item", "old", "future", "undated"],
)
def test_a_quiet_feed_gives_an_all_clear_and_a_frozen_one_does_not(mcp, pages, body, status):
    pages["cap.php"] = body
    answer = alerts(mcp, "Saltillo")
    assert (answer["status"], FROZEN in answer["summary"]) == (status, status != "none")
    assert failing_feeds() == (
        None if status == "none" else "Mexico: it may have stopped being updated"
    )


def test_a_broken_list_fails_only_its_own_country(mcp, pages, http):
    pages["rss"] = b"<html>Down for maintenance</html>"
    assert "could not be read" in mcp.refusal("get_alerts", city="Auckland")
    assert alerts(mcp)["status"] == "active"
    checks = http.get("/health", headers={"Accept": "application/json"}).json()["checks"]
    assert checks["warning_feeds"]["detail"] == "New Zealand: its reply could not be read"


def test_a_country_that_is_switched_off_says_how_to_switch_it_on(mcp, cap, settings):
    answer = alerts(mcp, "São Paulo")
    assert answer["status"] == "not_covered"
    assert "India, Mexico, New Zealand and Philippines" in answer["summary"]
    assert "switch on warnings for Brazil, by adding BR to CAP_FEEDS" in answer["summary"]
    assert "CAP_FEEDS" not in alerts(mcp, "Nairobi")["summary"]
    assert asked(cap) == []
    settings.CAP_FEEDS = "br,au"
    assert alerts(mcp, "São Paulo")["status"] == "none"
    assert FROZEN in alerts(mcp, "Melbourne, Australia")["summary"]


def test_an_operators_own_feed_replaces_another_source(mcp, pages, settings, upstreams):
    settings.CAP_FEEDS = "GB=https://example.org/cap.php"
    pages["a.xml"] = alert(info(area={"areaDesc": "Clyde", "circle": "55.86,-4.25 20"}))
    answer = alerts(mcp, "Glasgow")
    assert (answer["status"], alerts(mcp, "Edinburgh")["status"]) == ("active", "none")
    assert "Warnings from example.org" in answer["source"]["attribution"]
    assert not upstreams["meteoalarm"].calls


@pytest.mark.parametrize(
    ("code", "town", "point"), [("IE", "Dublin", (51.0, -10.0)), ("FI", "Turku", (60.1, 19.94))]
)
def test_an_operators_own_feed_does_not_answer_for_meteoalarms_seas_or_for_aland(
    mcp, pages, settings, code, town, point
):
    settings.CAP_FEEDS = f"{code}=https://example.org/cap.php"
    pages["cap.php"] = rss()
    assert meteoalarm.country_of(point_at(*point)).id == code
    there = f"{point[0]},{point[1]}"
    statuses = [alerts(mcp, each)["status"] for each in (there, town, there)]
    assert statuses == ["not_covered", "none", "not_covered"]


def test_documents_that_keep_failing_do_not_hold_a_warning_back(mcp, pages, monkeypatch):
    monkeypatch.setattr(client, "FETCHED_AT_ONCE", 1)
    broken = dict.fromkeys(("1.xml", "2.xml", "3.xml"), Response(b"", 400))
    pages.update(broken | {"cap.php": rss(*map(item, broken), item("a.xml"))})
    assert alerts(mcp)["status"] == "active"


@pytest.mark.parametrize("links", [["cap.php#storm"], ["cap.php", "a.xml"]])
def test_only_a_lone_link_to_the_list_itself_means_that_it_is_quiet(mcp, pages, links):
    pages["cap.php"] = rss(*map(item, links))
    assert UNREAD in alerts(mcp, "Saltillo")["summary"]


def test_argentinas_documents_are_not_fetched_again_when_its_items_are_dated_anew(
    mcp, cap, pages, clock
):
    for minute in ("00", "10"):
        clock(f"2026-10-20T17:{minute}Z")
        dated = item("a.xml", pubDate=f"Tue, 20 Oct 2026 17:{minute}:00 GMT")
        pages["AR.php"] = rss(dated, item("b.xml", pubDate=None))
        pages["b.xml"] = alert(status="Test")
        assert alerts(mcp, "Argentina")["status"] == "active"
    assert sorted(asked(cap)) == ["AR.php", "AR.php", "a.xml", "b.xml"]
    assert cap.calls[0].headers["Accept"].startswith("application/rss+xml")


def test_a_philippine_link_by_address_is_asked_of_the_feeds_own_host(mcp, cap, pages):
    pages[""] = rss(item("https://121.58.193.10/output/gfa/a.xml"))
    pages["a.xml"] = alert(info(area={"circle": "14.6,121 30"}))
    assert alerts(mcp, "Manila")["status"] == "active"
    assert cap.calls[-1].path == "/https://publicalert.pagasa.dost.gov.ph/output/gfa/a.xml"


@pytest.mark.parametrize(
    ("last", "status"),
    [
        ({}, "not_covered"),
        ({"responseType": "AllClear"}, "none"),
        ({"expires": "2026-10-19T16:00:00Z"}, "none"),
    ],
)
def test_an_overdue_philippine_bulletin_is_no_all_clear(mcp, pages, last, status):
    pages[""] = rss(item("a.xml"))
    pages["a.xml"] = alert(info(**{"expires": "2026-10-20T16:00:00Z"} | last))
    assert alerts(mcp, "Manila")["status"] == status


def test_a_link_that_is_listed_twice_is_fetched_once(mcp, cap, pages):
    pages["cap.php"] = rss(item("a.xml", title="Storm"), item("a.xml", title="Tormenta"))
    assert alerts(mcp)["status"] == "active"
    assert asked(cap) == ["cap.php", "a.xml"]


def test_a_watch_tells_of_a_warning_once_through_updates_and_gaps(http, make_key, pages, clock):
    mcp = Client(http, make_key(scopes=SCOPES))
    pages["cap.php"] = rss()
    mcp.answer("watch_weather", name="Any", cities=["Monterrey"], warning_level="yellow")
    update = alert(identifier="second", msgType="Update", references="a,first,b")
    changes = [{"cap.php": rss(item("a.xml"))}, {}, {"cap.php": rss(item("b.xml"))}]
    told = []
    for step, change in enumerate([*changes, {"b.xml": update}], start=1):
        clock(f"2026-10-20T17:{step}0Z")
        pages.update(change)
        told.append([kind for kind, _ in look()])
    assert told == [["warning"], [], [], []]


def test_stored_documents_are_pruned(mcp, pages, clock):
    alerts(mcp)
    stored = StoredData.objects.filter(dataset=client.DOCUMENTS.name)
    for day, count in (("2026-11-03", 1), ("2026-11-05", 0)):
        clock(f"{day}T17:00Z")
        prune_cached_datasets()
        assert stored.count() == count
