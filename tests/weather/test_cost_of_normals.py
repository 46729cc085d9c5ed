"""What normals cost of the quota, and when places share them. It is Friday 25 December."""

import pytest

from tools.weather.sources.open_meteo import client as open_meteo
from tools.weather.sources.open_meteo import simulator
from weathermcp.storage import memory
from weathermcp.upstream import budget

pytestmark = pytest.mark.usefixtures("friday_at_11", "constant_weather")


@pytest.fixture
def cost_of(mcp):
    def call(tool, **arguments):
        before = budget.used(open_meteo.quota())["day"]
        mcp.answer(tool, **arguments)
        return round(budget.used(open_meteo.quota())["day"] - before, 1)

    return call


# A year's part costs 3 variables / 10 * days / 14, and at least 1. It has a day more at each end.
@pytest.mark.once
@pytest.mark.parametrize(
    ("tool", "arguments", "cost"),
    [
        ("get_forecast", {"start": "April"}, 10),
        ("get_forecast", {"start": "2027-04-20", "days": 7}, 13.5),  # April and May: 63 days.
        ("get_forecast", {"start": "2027-04-12", "days": 7}, 20.1),  # March too: 94 days.
        ("get_forecast", {"start": "February", "end": "November"}, 78.3),
        ("get_weather_history", {"start": "2026-05-03", "include": ["normal"]}, 1 + 13.5),
    ],
)
def test_only_the_months_that_a_question_needs_are_fetched(cost_of, tool, arguments, cost):
    assert cost_of(tool, city="10,10", **arguments) == cost
    assert cost_of(tool, city="10,10", **arguments) == 0


@pytest.mark.once
def test_the_months_around_new_year_are_those_of_the_same_ten_years(mcp, upstreams):
    mcp.answer("get_forecast", city="10,10", start="2027-12-30")
    (call,) = upstreams["open_meteo_archive"].calls
    starts, ends = (call.query[name].split(",") for name in ("start_date", "end_date"))
    assert (starts[:2], ends[:2]) == (["2015-12-31", "2016-11-30"], ["2016-02-01", "2017-02-01"])
    assert (len(starts), starts[-1], ends[-1]) == (11, "2025-11-30", "2026-01-01")


@pytest.mark.once
def test_a_day_past_the_forecast_is_not_worth_a_climate(cost_of):
    assert cost_of("get_forecast", city="10,10", start="tomorrow", days=16) == 2.7


def test_stored_months_serve_any_question_within_them(cost_of):
    cost_of("get_climate", city="10,10")
    memory.clear_all()
    assert cost_of("get_forecast", city="10,10", start="May") == 0


@pytest.mark.parametrize(
    ("neighbour", "cost"),
    [
        ({"city": "10.03,9.98"}, 1),  # 4 km away. The one call finds its height.
        ({"city": "10.03,9.98", "elevation_m": 640}, 0),
        ({"city": "10.04,9.96"}, 10),  # 6 km away.
        ({"city": "10,10", "elevation_m": 700}, 10),
        ({"city": "9.99,10"}, 1 + 10),  # On the mountain.
    ],
)
def test_a_neighbour_at_the_same_height_shares_them(cost_of, upstreams, neighbour, cost):
    def with_a_mountain_to_the_south(call):
        reply = simulator.archive(call)
        for document in reply.body if isinstance(reply.body, list) else [reply.body]:
            document.setdefault("elevation", 600 if document["latitude"] >= 10 else 1800)
        return reply

    upstreams["open_meteo_archive"].handler = with_a_mountain_to_the_south
    assert cost_of("get_forecast", city="10,10", start="April") == 10
    assert cost_of("get_forecast", **neighbour, start="April") == cost


@pytest.mark.once
def test_the_sites_of_one_comparison_share_them(cost_of):
    sites = ["10,10", "10.01,10", "10,10.02"]
    assert cost_of("compare_weather", cities=sites, start="April") == 10 + 1 + 1
