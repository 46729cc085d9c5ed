import pytest

from weathermcp.history import privacy
from weathermcp.history.entries import Entry


def coarse(settings, **fields):
    settings.HISTORY_DETAIL = "coarse"
    privacy.apply(entry := Entry(**fields))
    return entry


@pytest.mark.parametrize(
    ("sent", "kept"),
    [
        ('{"latitude":"59.96","longitude":10.71}', '{"latitude":"60.0","longitude":10.7}'),
        ('{"latitude":"59,9139"}', '{"latitude":"59.9"}'),
        (r'"{\"lat\": -33.92, \"lng\": 18.42}"', r'"{\"lat\": -33.9, \"lng\": 18.4}"'),
        ('{"city":"(33.92 S; 18.42 E)"}', '{"city":"(33.9 S; 18.4 E)"}'),
        ('{"city":"51.51 \N{MINUS SIGN}0.13"}', '{"city":"51.5 \N{MINUS SIGN}0.1"}'),
        ('{"city":"51.51 ,  -0.13"}', '{"city":"51.5 ,  -0.1"}'),
        ('{"city":"51, -0.13"}', '{"city":"51, -0.1"}'),
        ('{"city":"51°30\'26N 0°7\'39W"}', '{"city":"51.5°N 0.1°W"}'),
        ('{"uri":"weather://current/51.51%2C%20-0.13"}', '{"uri":"weather://current/51.5, -0.1"}'),
        ('{"point":[59.91,10.74]}', '{"point":[59.9,10.7]}'),
        ('{"y":59.9139}', '{"y":59.9}'),
        ('{"city":"51°30’26”N 0º07\'39W"}', '{"city":"51.5°”N 0.1°W"}'),
        ('{"city":"51 30 26 N 0 7 39 W"}', '{"city":"51.5° N 0.1° W"}'),
        ('{"city":"51.51N0.13W"}', '{"city":"51.5N0.1W"}'),
        ('{"city":"51,51 -0,13"}', '{"city":"51.5 -0.1"}'),
        ('{"city":"51,13"}', None),
        ('{"city":"114 55 Stockholm"}', None),
        ('{"max_precipitation":0.025,"start":"2026-12-28T18:00:00.000Z"}', None),
    ],
)
def test_a_point_is_rounded_however_it_is_written(settings, sent, kept):
    assert coarse(settings, arguments=sent, tool="find_weather_window").arguments == (kept or sent)


def test_the_other_figures_in_an_answer_are_not(settings):
    said = "{}: 0.04 in of rain, 0.25 in of snow; 29.92 inHg. Driest: Oslo 0.02, Rome 0.13."
    entry = coarse(settings, answer=said.format("51.5074,-0.1278"))
    assert entry.answer == said.format("51.5,-0.1")


def test_two_figures_in_a_summary_are_no_point(settings):
    said = "Until 13:45, {}: 3 days dry of 7; 1.35 in of rain. From 14:00, 0.04 in."
    entry = coarse(settings, answer=said.format("51.5074,-0.1278"), provider="open-meteo")
    assert entry.answer == said.format("51.5,-0.1")


@pytest.mark.parametrize(
    ("address", "network"),
    [("2001:db8:1:2::7", "2001:db8:1::/48"), ("::ffff:192.0.2.7", "192.0.2.0/24"), ("", "")],
)
def test_an_address_is_cut_to_its_network(settings, address, network):
    assert coarse(settings, address=address).address == network
