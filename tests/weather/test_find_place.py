"""find_place."""

import pytest

pytestmark = pytest.mark.once


def test_the_springfields_of_the_us(mcp):
    places = mcp.answer("find_place", query="Springfield", country="United States")["places"]
    assert [place["region"] for place in places[:3]] == ["Missouri", "Massachusetts", "Illinois"]
    assert {place["country_code"] for place in places} == {"US"}
