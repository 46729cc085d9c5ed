"""get_climate. It is Friday 25 December, 11:20 UTC."""

import pytest

from tests.harness.weather import frosts_between, rain

pytestmark = [pytest.mark.once, pytest.mark.usefixtures("friday_at_11")]


def test_kyoto_in_april(mcp, sky, upstreams):
    warm_and_wet = {
        f"{year}-04-{day}T03:00Z": rain(year - 2010, temperature=40)
        for year in range(2016, 2026)
        for day in (10, 20, 30)
    }
    sky(warm_and_wet)
    answer = mcp.answer("get_climate", city="Kyoto", month="April")
    # Three days of thirty reach 40 and the rest 10. Each of the three has 6 to 15 mm, by the year.
    assert answer["summary"].endswith(
        "a typical April (2016 to 2025). Highs of 13°C and lows of 10°C. "
        "32 mm of precipitation on 3 wet days, a 10% chance each day."
    )
    assert answer["monthly"][0]["precipitation"] == 31.5
    whole_year = mcp.answer("get_climate", city="Kyoto")
    assert "Warmest in April" in whole_year["summary"]
    briefly = mcp.answer("get_climate", city="Kyoto", detail="summary")["summary"]
    assert "Mar 10°C, 0 mm; Apr 10 to 13°C, 32 mm; May 10°C, 0 mm" in briefly
    assert briefly.count(" mm; ") == 11
    assert (len(whole_year["monthly"]), len(upstreams["open_meteo_archive"].calls)) == (12, 1)


def test_the_last_frost_in_portland_maine(says, upstreams):
    # 03:00 UTC on 3 May is still 2 May there.
    upstreams.state["sky"] = frosts_between((10, 11), (5, 3))
    answer = says("get_climate", ["Portland, Maine", "2 May"], city="Portland, Maine")
    assert answer["last_frost"] == "05-02"


@pytest.mark.parametrize(
    ("point", "first", "last", "expected", "words"),
    [
        ("52,0", (11, 5), (4, 20), ("11-05", "04-20"), "Last frost around 20 April"),
        ("37,0", (1, 10), (2, 5), ("01-10", "02-05"), "first around 10 January"),
        ("-40,0", (5, 12), (9, 30), ("05-12", "09-30"), "around 30 September"),
        ("80,0", (1, 1), (12, 31), (None, None), "in any month"),
        ("5,0", (2, 30), (2, 31), (None, None), "No frost in 9 winters"),
    ],
)
def test_frost_dates(mcp, upstreams, point, first, last, expected, words):
    upstreams.state["sky"] = frosts_between(first, last)
    answer = mcp.answer("get_climate", city=point)
    assert (answer.get("first_frost"), answer.get("last_frost")) == expected
    assert words in answer["summary"]
