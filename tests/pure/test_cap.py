"""Reading national CAP feeds: their setting, their lists, their messages and their areas."""

import math
from datetime import datetime

import pytest
from django.core.exceptions import ImproperlyConfigured

from tests.harness.cap import MONTERREY, NOW, alert, info, item, rss
from tests.harness.needs import facts
from tools.weather import gazetteer
from tools.weather.domain.location import point_at
from tools.weather.domain.names import key_of
from tools.weather.sources.cap import countries, documents, parser
from tools.weather.sources.cap.countries import KNOWN, Country
from tools.weather.sources.feeds.feed import Feed

pytestmark = pytest.mark.once

REPLACES_FIRST = "a@example.org,first,2026-10-20T08:00:00-06:00"


@pytest.fixture(autouse=True)
def now(clock):
    clock(NOW)


def recorded(name):
    return (facts() / f"captures/{name}.xml").read_bytes()


def feed(*bodies, code="MX", linked=None):
    country = KNOWN.get(code) or Country(code, "https://example.org/", "example.org")
    sent = list(map(documents.parse_document, bodies))
    entries, is_whole = parser.parse_messages(
        sent, country, lambda message, link: (linked or {}).get(link, [])
    )
    return Feed(country_code=code, entries=entries, is_whole=is_whole, is_for_land=True)


def verdict(read, city="Monterrey"):
    if isinstance(city, str):
        named = gazetteer.cities_named(key_of(city))
        city = next(each for each in named if each.country_code == read.country_code)
    found = read.at(city)
    if found.alerts:
        return "warned"
    return "unmatched" if found.unmatched else "clear" if found.is_whole else "unread"


@pytest.mark.parametrize(
    ("typed", "codes"),
    [
        ("AR,DZ,IN,MX,NZ,PH", "AR DZ IN MX NZ PH"),
        (" mx , Br  za,", "MX BR ZA"),
        ("MX,mx", "MX"),
        ("None", ""),
        ("nz, ke = https://example.org/Feed.xml?a=B", "NZ KE"),
    ],
)
def test_the_setting_is_read_as_people_type_it(typed, codes):
    found = countries.parse_setting(typed)
    assert list(found) == codes.split()
    assert "KE" not in found or found["KE"].url == "https://example.org/Feed.xml?a=B"


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("MX,KE", "Entry 2 of CAP_FEEDS must be one of AR, AU, "),
        ("none,MX", "Entry 1 of CAP_FEEDS must be one of"),
        ("https://example.org/secret", "Entry 1 of CAP_FEEDS must be one of"),
        ("UK=https://example.org/secret", "two-letter ISO code"),
        ("KE=example.org/secret", "must have a URL"),
        ("KE=https://example.org:secret/", "must have a URL"),
        ("KE=", "must have a URL"),
        ("MX,MX=https://example.org/secret", "a second feed"),
        (",", "names no country"),
    ],
)
def test_a_bad_setting_is_refused_without_being_shown(typed, message):
    with pytest.raises(ImproperlyConfigured, match=message) as refusal:
        countries.parse_setting(typed)
    assert "secret" not in str(refusal.value)


@pytest.mark.parametrize(
    ("link", "url"),
    [
        ("a.xml", "https://caps.weathersa.co.za/Home/a.xml"),
        ("http://www.weathersa.co.za/a.xml#top", "https://www.weathersa.co.za/a.xml"),
        ("https://CAPS.weathersa.co.za:443/a.xml", "https://caps.weathersa.co.za/a.xml"),
        ("https://example.org/a.xml", None),
        ("//example.org/a.xml", None),
        ("https://caps.weathersa.co.za.example.org/a.xml", None),
        ("https://caps.weathersa.co.za@example.org/a.xml", None),
        ("https://caps.weathersa.co.za:8443/a.xml", None),
        ("ftp://caps.weathersa.co.za/a.xml", None),
        ("https://[broken/", None),
        ("", None),
    ],
)
def test_only_links_to_the_feeds_own_hosts_are_followed(link, url):
    assert KNOWN["ZA"].own_url(link) == url


def test_a_feeds_password_goes_with_the_links_to_its_own_host():
    country = Country("KE", "http://ann:secret@example.org:8080/rss", "example.org")
    assert country.own_url("http://example.org:8080/a") == "http://ann:secret@example.org:8080/a"
    assert country.own_url("http://example.org/a") is None


def test_the_recorded_lists():
    def instant(text):
        return datetime.fromisoformat(text).timestamp()

    mexico = documents.parse_list(recorded("wmo-cap/mexico-atom"))
    assert [each.dated for each in mexico.items] == [
        instant("2026-10-19T15:40Z"),
        instant("2026-10-18T12:30Z"),
    ]
    assert all(KNOWN["MX"].own_url(each.link) == each.link for each in mexico.items)
    quiet = documents.parse_list(recorded("wmo-cap/new-zealand-empty-rss"))
    assert (quiet.items, quiet.dates) == ([], [instant("2026-10-20T11:55:28Z")])
    (wind,) = documents.parse_list(recorded("wmo-cap/australia-mirror-rss")).items
    assert KNOWN["AU"].own_url(wind.link).endswith("3aa6bd3b8.xml")


def test_atom_gives_the_link_that_is_typed_as_cap_and_shows_further_pages():
    listing = documents.parse_list(
        b'<feed xmlns="http://www.w3.org/2005/Atom"><link rel="next" href="2"/><entry>'
        b'<link href="page.html"/><link rel="related" type="application/cap+xml" href="a.cap"/>'
        b"</entry></feed>"
    )
    assert ([each.link for each in listing.items], listing.has_more_pages) == (["a.cap"], True)


@pytest.mark.parametrize(
    "body",
    [
        b"",
        b"<html><body>Down for maintenance</body></html>",
        b"<rss/>",
        rss(item("a"))[:-20],
        b'<?xml version="1.0" encoding="made-up"?>' + rss(),
        b'<!DOCTYPE rss [<!ENTITY a "b">]>' + rss(item("&a;")),
    ],
)
def test_what_is_no_list_is_not_taken_for_an_empty_one(body):
    with pytest.raises(ValueError, match=r"it is|DTD"):
        documents.parse_list(body)


def test_the_recorded_mexican_warning_has_no_onset(clock):
    clock("2026-10-19T18:00Z")
    read = feed(recorded("wmo-cap/mexico-cap"))
    (warning,) = read.everywhere().alerts
    assert (warning.event, warning.severity, warning.area) == (
        "Aviso de lluvias",
        "Severe",
        "TAB, VER",
    )
    assert warning.starts == datetime.fromisoformat("2026-10-19T15:40Z")
    assert [verdict(read, city) for city in ("Minatitlán", "Monterrey")] == ["warned", "clear"]
    clock("2026-10-20T12:00:01Z")
    assert feed(recorded("wmo-cap/mexico-cap")).entries == []


def test_the_recorded_indian_warning_without_its_polygons_is_placed_by_its_districts():
    read = feed(recorded("wmo-cap/india-cap"), code="IN")
    assert [verdict(read, city) for city in ("Jaisalmer", "Mumbai")] == ["warned", "unmatched"]
    (warning,) = read.everywhere().alerts
    assert (warning.above_m, warning.below_m) == (None, None)


def test_recorded_messages_of_countries_that_we_do_not_list(clock):
    clock("2025-03-06T16:00Z")
    read = feed(recorded("wmo-cap/kazakhstan-cap"), code="KZ")
    assert [verdict(read, point_at(48.75, 82.39)), verdict(read, "Astana")] == ["warned", "clear"]
    clock("2025-04-12T23:00Z")
    lifted = feed(recorded("fpas/macao-monsoon"), code="MO")
    assert (lifted.entries, lifted.is_whole) == ([], True)


@pytest.mark.parametrize(
    ("second", "expected"),
    [
        ({"msgType": "Cancel", "info": None}, "clear"),
        ({"msgType": "Cancel"}, "clear"),
        ({"msgType": "Update", "info": info(responseType="AllClear")}, "clear"),
        ({"msgType": "Update", "info": info(expires="2026-10-20T10:00:00-06:00")}, "clear"),
        ({"msgType": "Cancel", "status": "Test"}, "warned"),
        ({"msgType": "Ack", "info": None}, "warned"),
        ({"msgType": "Alert", "info": info(area={"circle": "19.4,-99.1 10"})}, "warned"),
        ({"msgType": "Update", "info": info(area={"circle": "19.4,-99.1 10"})}, "clear"),
        # The message with that id was sent later, so the id has been used again.
        ({"msgType": "Cancel", "sent": "2026-10-19T08:00:00-06:00"}, "warned"),
        ({"msgType": "Update", "info": info(expires="soon")}, "warned"),
    ],
)
def test_only_a_real_and_readable_message_withdraws_another(second, expected):
    later = alert(identifier="second", references=REPLACES_FIRST, **second)
    assert verdict(feed(later, alert())) == verdict(feed(alert(), later)) == expected


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        *((alert(status=status), "clear") for status in ("Test", "Exercise", "Draft", "System")),
        (alert(status="Real"), "unread"),
        (alert(info=None), "unread"),
        (alert(identifier=None), "unread"),
        (alert(info(expires="2026-10-20T18:00:00")), "unread"),
        (alert(info(onset=None, expires="", language=None)), "warned"),
        (alert(info(expires=None), sent="2026-10-01T08:00:00-06:00"), "clear"),
        (alert(info(expires="2569-10-20T10:00:00-06:00")), "clear"),
        (alert(info(onset="2569-10-20T09:00:00-06:00")), "warned"),
    ],
)
def test_a_messages_status_and_times(body, expected):
    assert verdict(feed(body)) == expected


@pytest.mark.parametrize(
    ("area", "monterrey", "saltillo"),
    [
        ({"polygon": MONTERREY}, "warned", "clear"),
        # The two are 74 km apart.
        ({"circle": "25.68,-100.32 65"}, "warned", "clear"),
        ({"circle": "25.68,-100.32 80"}, "warned", "warned"),
        ({"circle": "25.68,-100.32 0"}, "unmatched", "unmatched"),
        ({"polygon": MONTERREY, "circle": "nan,nan 5"}, "warned", "unmatched"),
        ({"polygon": [MONTERREY, "1,2 3"]}, "unmatched", "unmatched"),
        ({"polygon": MONTERREY.rpartition(" ")[0]}, "warned", "unmatched"),
        ({"polygon": "-100.7,25.4 -100.7,26 -100,26 -100.7,25.4"}, "unmatched", "unmatched"),
        ({"polygon": "25,170 26,170 26,-99 25,-99 25,170"}, "unmatched", "unmatched"),
        ({"geocode": {"valueName": "SAME", "value": "019"}}, "unmatched", "unmatched"),
        (None, "unmatched", "unmatched"),
    ],
)
def test_an_area_that_cannot_be_placed_clears_nobody(area, monterrey, saltillo):
    read = feed(alert(info(area=area)))
    assert [verdict(read), verdict(read, "Saltillo")] == [monterrey, saltillo]


def test_a_finely_drawn_polygon_is_thinned_and_still_holds_its_towns():
    angles = [math.tau * step / 20_000 for step in (*range(20_000), 0)]
    ring = " ".join(f"{25.7 + math.cos(a) / 2:.5f},{-100.3 + math.sin(a) / 2:.5f}" for a in angles)
    read = feed(alert(info(area={"polygon": ring})))
    assert [verdict(read), verdict(read, "Saltillo")] == ["warned", "clear"]
    assert len(read.entries[0].areas[0].polygons[0]) < 10_000


def test_just_outside_a_polygon_there_is_no_all_clear():
    """Monterrey is at 25.684 N. A tenth of a degree is 11 km, and coordinates may be at sea."""
    read = feed(alert(info(area={"polygon": MONTERREY.replace("25.4,", "25.695,")})))
    assert verdict(read) == "unmatched"
    assert [verdict(read, point_at(y, -100.6)) for y in (26.1, 26.3)] == ["unmatched", "clear"]


def test_the_chatham_islands_are_across_the_date_line():
    ring = "-44.5,-177 -43.5,-177 -43.5,-176 -44.5,-176 -44.5,-177"
    read = feed(alert(info(area={"polygon": ring})), code="NZ")
    assert [verdict(read, point_at(-43.95, -176.56)), verdict(read, "Auckland")] == [
        "warned",
        "clear",
    ]


def test_an_area_with_no_name_is_named_after_its_towns():
    read = feed(alert(info(area={"areaDesc": "", "polygon": MONTERREY})))
    assert read.everywhere().alerts[0].area == "part of Mexico around Nuevo León"


def test_a_philippine_typhoon_is_placed_by_its_provinces_and_has_no_end():
    area = {"areaDesc": "Batanes, Cagayan, Isabela, Catanduanes"}
    read = feed(alert(info(headline="Typhoon Signal #1", area=area)), code="PH")
    cities = ("Tuguegarao", "Cagayan de Oro", "Manila")
    assert [verdict(read, city) for city in cities] == ["warned", "unmatched", "unmatched"]
    (warning,) = read.everywhere().alerts
    assert (warning.event, warning.ends) == ("Typhoon Signal #1", None)
    assert warning.expires == datetime.fromisoformat("2026-10-21T00:00Z")


def test_new_zealands_colour_outranks_its_severity():
    colour = {"valueName": "ColourCode", "value": "Orange"}
    body = alert(info(event="rain", headline="Heavy Rain", severity="Moderate", parameter=colour))
    (warning,) = feed(body, code="NZ").everywhere().alerts
    assert (warning.event, warning.level, warning.severity) == ("Heavy Rain", "orange", "Severe")


def test_translations_are_one_warning_whether_in_one_file_or_in_two():
    spanish = info(language="es-MX", event="Tormenta")
    for bodies in ([alert(spanish, info())], [alert(spanish, identifier="es"), alert()]):
        (warning,) = feed(*bodies).everywhere().alerts
        assert (warning.event, warning.in_language("es").event) == ("Storm", "Tormenta")


def test_hazards_that_differ_are_not_taken_for_translations():
    elsewhere = info(language="es", event="Calor", area={"circle": "25.43,-101 10"})
    read = feed(alert(info(), elsewhere), alert(info(event="Fog"), identifier="fog"))
    assert sorted(each.event for each in read.everywhere().alerts) == ["Calor", "Fog", "Storm"]
    assert verdict(read, "Saltillo") == "warned"


def test_every_linked_polygon_counts():
    def linking(*links, **fields):
        named = [{"valueName": "Polygon URL", "value": link} for link in links]
        return info(parameter=named, area={"areaDesc": "Some districts"}, **fields)

    linked = {"a": [MONTERREY], "b": ["19,-100 20,-100 20,-99 19,-100"]}
    assert verdict(feed(alert(linking("a", "b")), linked=linked)) == "warned"
    assert verdict(feed(alert(linking("missing", "b")), linked=linked)) == "unmatched"
    two = alert(linking("a", language="hi"), identifier="other"), alert(linking("b"))
    assert verdict(feed(*two, linked=linked)) == "warned"


@pytest.mark.parametrize("area", [{"circle": "32.9,24.09 30"}, {"circle": "24.09,32.9 30"}])
def test_swapped_coordinates_clear_nobody_even_if_they_are_near_the_country(area):
    """Aswan is at 24.09 N, 32.9 E. The other point is in the sea off Libya."""
    assert verdict(feed(alert(info(area=area)), code="EG"), point_at(24.09, 32.9)) != "clear"
