"""The Dashboard tab."""

import pytest

from tests.harness.console import listed
from weathermcp.console.display import percent


def test_a_share_never_hides_a_failure():
    assert (percent(99.999), percent(0.001, of_failures=True)) == ("99.9%", "0.1%")
    assert (percent(100), percent(0, of_failures=True)) == ("100%", "0%")
    assert (percent(100 * 7 / 100, of_failures=True), percent(100 * 0.29)) == ("7%", "29%")


@pytest.mark.parametrize("span", ["hour", "day", "week", "month"])
def test_each_dashboard_figure_links_to_as_many_requests(operator, traffic, span):
    context = operator.get(f"/admin/?range={span}").context
    tiles = {tile.label: (tile.value, listed(operator, tile.url)) for tile in context["tiles"]}
    assert (tiles["Requests"], tiles["Errors"]) == (("5", 5), ("2", 2))
    assert (tiles["Cache hits"], tiles["Availability"]) == (("33.3%", 1), ("100%", 4))
    assert 1 <= tiles["p99 latency"][1] <= 4
    ranked = {
        row.label or row.value: (row.calls, listed(operator, url))
        for ranking in context["rankings"]
        for row, url, _ in ranking["rows"]
    }
    assert ranked == {
        "tester": (3, 3),
        "other": (1, 1),
        "get_weather": (3, 3),
        "compare_weather": (1, 1),
        "London, England, United Kingdom": (3, 3),
        "Oslo, Norway": (1, 1),
    }
    assert sum(listed(operator, column.url) for column in context["charts"][0].columns[-2:]) == 5


def test_an_empty_install_shows_the_next_step_and_what_is_unset(admin):
    page = admin.get("/admin/").text
    assert "Create a key" in page
    assert "OPERATOR_CONTACT" in page
