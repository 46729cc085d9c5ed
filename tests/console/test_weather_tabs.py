"""The Places and Forecasts tabs."""

from tests.harness.console import listed
from tools.weather.models import Place
from weathermcp.datasets.models import StoredData


def test_list_actions_pin_refresh_and_purge(admin, mcp, upstreams):
    mcp.answer("get_weather", city="London")
    forecasts = upstreams["open_meteo_forecast"]

    def act(action, model=Place, page="place", **which):
        form = {"action": action, "_selected_action": model.objects.get(**which).pk}
        return admin.post(f"/admin/weather/{page}/", form, follow=True).text

    assert "Pinned: 1" in act("pin")
    assert "Unpinned: 1" in act("unpin")
    assert "Refreshed: 1" in act("refresh_now")
    assert "purged: 1" in act("purge", StoredData, "report", dataset="forecast")
    mcp.answer("get_weather", city="London")
    assert len(forecasts.calls) == 3
    forecasts.fault = upstreams["met_norway"].fault = "html"
    assert "Refreshed 0 of 1" in act("refresh_now")


def test_stored_data_is_listed_by_kind_and_place(operator, mcp):
    for tool, city in (("get_weather", "Oslo"), ("get_weather", "Rome"), ("get_alerts", "Oslo")):
        mcp.answer(tool, city=city)
    queries = ("", "kind=forecast", "q=oslo", "provider=met-norway")
    assert [listed(operator, f"/admin/weather/report/?{query}") for query in queries] == [
        5,  # With Italy's feed of warnings, and Oslo's radar.
        2,
        3,
        2,
    ]
    oslo = f"/admin/weather/place/{Place.objects.get(name='Oslo').pk}/change/"
    assert oslo in operator.get("/admin/weather/report/").text


def test_places_and_forecasts_are_found_as_people_type_them(operator, mcp):
    for city in ("São Paulo", "Oslo", "Mumbai"):
        mcp.answer("get_forecast", city=city)
    searches = {"sao paulo": "São Paulo", "SÃO": "São Paulo", "Oslo, Norway": "Oslo"}
    for tab, only in (
        ("/admin/weather/place/", {}),
        ("/admin/weather/report/", {"kind": "forecast"}),
    ):
        for typed, name in (searches | {"Mumbai, India": "Mumbai"}).items():
            page = operator.get(tab, {"q": typed} | only)
            assert page.context["cl"].result_count == 1, (tab, typed)
            assert f">{name}, " in page.text
