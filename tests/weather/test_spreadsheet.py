"""Reading named places from a CSV file, as people save it."""

import io

import pytest
from django.core.exceptions import ValidationError
from django.core.files.uploadedfile import SimpleUploadedFile

from tools.weather.domain.location import point_at
from tools.weather.profiles import named_places, spreadsheet
from tools.weather.profiles.profile import Profile
from tools.weather.profiles.saved import Saved
from tools.weather.sources.open_meteo import client as open_meteo
from weathermcp.family.storage import Owner

EVERYONE = Owner(Owner.EVERYONE)
CLEAN = """\
name,place,latitude,longitude,group,elevation_m
Café Nord,"Paris, TX",,,Offices,
Site 4,,54.4542,-3.2116,Sites,1200
"""
SEMICOLONS = """\
name;place;latitude;longitude;group;elevation_m
Café Nord;Paris, TX;;;Offices;
Site 4;;54,4542;-3,2116;Sites;1200,0
"""
POINTS = "name,latitude,longitude\n"


@pytest.fixture(autouse=True)
def geocoder(upstreams):
    return upstreams["open_meteo_geocoding"]


def read(contents, **options):
    data = contents.encode() if isinstance(contents, str) else contents
    return spreadsheet.read(EVERYONE, io.BytesIO(data), **options).rows


def matched(contents):
    return [row.place.location.label for row in read(contents)]


def refusal(contents):
    with pytest.raises(ValidationError) as raised:
        read(contents)
    return raised.value.messages


def test_a_place_and_its_point_agree_across_the_date_line():
    (row,) = read('name,place,lat,lon\nTaveuni,"-16.8,179.99",-16.8,-179.99')
    # 0.02° of 111.2 km each, times the cosine of 16.8°.
    assert row.place.location.km_from(point_at(-16.8, 179.99)) == pytest.approx(2.13, abs=0.01)


def test_the_ways_in_which_a_file_is_saved_give_the_same_places():
    files = [
        CLEAN,
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("é", "e\u0301"),
        CLEAN.replace(",,,", ", , , ").replace(',"', ', "'),
        CLEAN.replace("54.4542,-3.2116", "54.4542° N,3.2116 W").replace("1200", "1 200 m"),
        CLEAN.replace(",,,", ",N/A,-,").replace("54.4542", "5.44542E+01"),
        CLEAN.replace("\n", ",\n") + ",,,,,\n\n  \n",
        "Our sites, 2027\n\n" + CLEAN,
        SEMICOLONS,
        "sep=;\n" + SEMICOLONS,
        SEMICOLONS.replace(";", "\t").encode("utf-16"),
        "Notes, Site Name ,CITY,State,Lat,Lng,Group,Elevation (m)\n"
        '"Two\nlines",Café Nord,Paris,TX,,,Offices\n,Site 4,,,54.4542,\u22123.2116,Sites,1200',
    ]
    for file in files:
        places = [
            (each.name, each.group, named_places.describe(each)) for _, _, each, *_ in read(file)
        ]
        assert places == [
            ("Café Nord", "Offices", "Paris, Texas, United States"),
            ("Site 4", "Sites", "54.4542,-3.2116, at 1200 m"),
        ], file


def test_a_row_shows_its_number_its_rivals_and_what_it_replaces():
    first, point = read(spreadsheet.EXAMPLE)
    named_places.save(EVERYONE, [first.place])

    (row,) = read("sep=,\nname,place\n\nHEAD OFFICE,Portland\n")

    assert (row.number, row.asked, row.replaces) == (3, "Portland", first.place)
    assert row.place.location.region == "Oregon"
    assert "Portland, Maine" in row.notes
    assert point.notes == "That is in United Kingdom (Europe/London)."


def test_a_file_means_the_same_after_it_has_been_saved():
    file = 'name,place\nParis,"Paris, TX"\nOffice,Paris\n'
    named_places.save(EVERYONE, [row.place for row in read(file)])

    assert [row.place.location.country_code for row in read(file)] == ["US", "FR"]


def test_the_other_rows_decide_between_namesakes():
    towns = "name,place\nA,Leeds\nB,Sheffield\nC,Bradford\nD,Hull\n"
    points = "name,place,lat,lon\nA,,53.8,-1.5\nB,,53.4,-1.4\nC,,53.9,-1.1\nD,Newcastle\n"

    assert matched(towns)[-1] == "Kingston upon Hull, England, United Kingdom"
    assert matched(points)[-1] == "Newcastle upon Tyne, England, United Kingdom"


def test_in_a_long_file_the_nearest_rows_count():
    england = [f"E{number},,52.{number:02},-1\n" for number in range(21)]
    new_england = [f"N{number},,42.{number:02},-72\n" for number in range(21)]
    rows = ["A,Worcester\n", *england, *new_england, "B,Boston\n"]

    first, *_, last = read("name,place,lat,lon\n" + "".join(rows))

    assert (first.place.location.region, last.place.location.region) == ("England", "Massachusetts")


def test_other_columns_say_which_place_is_meant():
    file = "name,city,zip,country\nA,London,,CA\nB,Springfield,62701,US\nC,,10001,US\n"
    regions = [row.place.location.region for row in read(file)]
    assert regions == ["Ontario", "Illinois", "New York"]
    assert matched("name,place,group\nA,Paris,France\n")[0].endswith("France")
    assert matched("name,city,lat,lon\nA,Leeds,53.8,-1.5\n") == ["53.8,-1.5"]
    assert matched(POINTS + "Buoy,35 N,18\nRig,57,2\n") == ["35,18", "57,2"]


@pytest.mark.parametrize(
    ("file", "message"),
    [
        ("name,place\nA,Paris, TX", "Row 2: “TX” is beyond the header's last column. Put quot"),
        ("name,place,group\nA,Paris,TX", "with the next column it is Paris, Texas"),
        ("name,place,group\nA,51.5,-0.12", "Row 2, place: “51.5,-0.12” is spread over 2 columns"),
        ("name,lat,lon,group,elevation_m\nA,51,5,-0,12", "“51,5,-0,12” is spread over 4 columns"),
        ("name,place,elevation_m,group\nA,Zermatt,1,200", "“1,200” is spread over 2 columns"),
        ('name,place,elevation_m\nA,Zermatt,"1,200"', "“1,200” could be 1200 m or about 1 m"),
        ("name;place;elevation_m\nA;Zermatt;1.200", "“1.200” could be 1200 m or about 1 m"),
        ("name,place,elevation_m\nA,Zermatt,900 ft", "“900 ft” is not a number of metres"),
        ("name,place,elevation_m\nA,Zermatt,12000", "Row 2, elevation_m: Give metres from"),
        ("name,place,Elevation\nA,Denver,5280", "Row 1: The elevation may not be in metres"),
        ("name,place\nA,2134", "“2134” may be a postcode that has lost a leading zero"),
        ("name,place\nA,home", "Row 2, place: Name the place itself"),
        ("name,place\nA,NaN", "Row 2, place: Give a place"),
        ("name,place\n#REF!,Leeds", "Row 2, name: “#REF!” is the error of a formula"),
        ("name,place\n?ód?,Leeds", "“?ód?” has a garbled letter"),
        ("name,place\nZÃ¼rich,Leeds", "has a garbled letter"),
        ("name,place,group\nA,VIENNA,VA", "with the next column it is Vienna, Virginia"),
        (POINTS + "A,151.21,-33.87", "seem to be swapped: a latitude is from -90 to 90"),
        (POINTS + "A,-0.12,51.5", "is on the open sea, and the reverse is in United Kingdom"),
        ("name,lat,lon,country\nA,12.5,41.9,IT", "and the reverse is in Italy"),
        (POINTS + "A,0,0", "Gulf of Guinea"),
        (POINTS + "A,51.5,", "Row 2, longitude: Give both"),
        (POINTS + "A,3.2 W,54.4 N", "Row 2, latitude: “3.2 W” is not a latitude"),
        (POINTS + "A,515074,-1278", "“515074” is not a number of degrees"),
        ("name,place,lat,lon\nA,Leeds,48.86,2.35", "The place and the coordinates disagree"),
        ("name,place\nSite 4,Leeds\nsite-4,York", "Row 3, name: “site-4” is the name in row 2 too"),
        ("name,place,group\nA,Leeds,\nB,York,a", "Row 3, group: “a” cannot be the name of both"),
        ('name,place,notes\nA,Leeds,"open\nB,York,', "Row 2: A quotation mark is not closed"),
        ("name,city,town\nA,Leeds,York", "Columns 2 and 3 could both be the place"),
        ("name,place\n,,\n", "no rows under its header"),
        ("Depot,Leeds\n", "needs a header row with the columns name, and place or both"),
        ("Location,Lat,Lon\n", "needs a header row with a column called name"),
        ("Site,Manager\n", "needs a header row with a column called place"),
        ("name,city,region\nA,Leeds,EMEA", "regions of your own, call it group"),
        ("name,lat,lon,country\nA,39.74,104.99,US", "A minus sign seems to be missing"),
        ("", "It is empty."),
        ("name,place\nCafé,Leeds".encode("cp1252"), "line 2 could be misread. Save it as “CSV U"),
        (b"PK\x03\x04\x14\x00", "That is a workbook, not a CSV file"),
    ],
)
def test_what_could_be_misread_is_refused(file, message):
    (said,) = refusal(file)
    assert message in said


def test_headings_as_firms_write_them_and_those_that_are_not_used():
    file = b"Site,Town/City,GPS Latitude,Long (deg),Groups,Manager\nA,Leeds,53.75,-1.5,North,Jo\n"
    (row,), unused = spreadsheet.read(EVERYONE, io.BytesIO(file))
    assert (row.place.location.id, row.place.group, unused) == ("53.75,-1.5", "North", ["Manager"])
    assert matched('Name,Coordinates\nA,"53.75, -1.5"') == ["53.75,-1.5"]
    assert matched("Name,Address,City\nA,1 High St,Otley") == ["Otley, England, United Kingdom"]


def test_a_point_that_may_have_lost_its_minus_sign_is_marked():
    points = ["39.74,104.99", "53.8,1.55", "40.7,-74", "41.9,-87.6", "47.6,-122.3", "30.3,-97.7"]
    rows = read(POINTS + "".join(f"P{at},{point}\n" for at, point in enumerate(points)))
    assert [row.is_doubtful for row in rows] == [True, True, False, False, False, False]
    assert "39.74,-104.99 is in United States" in rows[0].notes
    assert "53.8,-1.55 is in United Kingdom" in rows[1].notes


def test_every_bad_row_is_named_at_once():
    said = refusal('name,place,notes\nA,Leeds,"1\n2"\n\nB,Xqzzyville\n,York\nC,\n')
    assert [each.partition(":")[0] for each in said] == [
        "Row 4, place",
        "Row 5, name",
        "Row 6, place",
    ]
    assert "“Xqzzyville”: Place not found." in said[0]


def test_too_much_is_refused_before_any_search(geocoder):
    named_places.save(EVERYONE, [row.place for row in read(POINTS + "Rig,57,2")])
    rows = [f"Site {number},Otley\n" for number in range(501)]

    assert "more than 500 rows" in refusal("name,place\n" + "".join(rows))[0]
    assert "would make 501 named places" in refusal("name,place\n" + "".join(rows[1:]))[0]
    assert "over 1 MB" in refusal("name,place\nA,Otley\n" + " " * 10**6)[0]
    assert not geocoder.calls


@pytest.mark.drill
def test_without_the_geocoder_a_name_is_not_taken_for_its_namesake(geocoder):
    geocoder.fault = "error"
    briton = Profile([Saved(country="GB")])

    (said,) = refusal("name,place\nA,Woodstock\n")
    with pytest.raises(ValidationError, match="full place search is unavailable"):
        named_places.find(briton, "Denver")  # There is a village in Norfolk.

    assert "To save that place, give its id, geonames:" in said
    assert named_places.find(briton, "Leeds").location.country_code == "GB"
    rows = read("name,place\nA,geonames:4781708\nB,LHR\nC,Denver\n")
    ids = [row.place.location.id for row in rows]
    assert ids == ["geonames:4781708", "airport:EGLL", "geonames:5419384"]


def test_a_long_list_waits_for_the_next_minutes_calls(monkeypatch, clock):
    waits = []

    def sleep(seconds):
        waits.append(seconds)
        clock(f"2026-12-25T11:0{len(waits)}:01Z")

    clock("2026-12-25T11:00:01Z")
    monkeypatch.setitem(open_meteo.FREE_LIMITS, "minute", 4)
    monkeypatch.setattr(named_places, "sleep", sleep)
    towns = ["Otley", "Ilkley", "Skipton", "Wetherby", "Keighley", "Knaresborough"]

    rows = read("name,place\n" + "".join(f"{town} depot,{town}\n" for town in towns), waits=4)

    assert [row.place.location.name for row in rows] == towns
    assert waits
    assert all(50 < seconds <= 60 for seconds in waits)


def test_a_page_does_not_wait_and_leaves_half_of_the_quota_to_callers(
    alice, mcp, monkeypatch, clock, upstreams
):
    def upload():
        towns = ["Otley", "Ilkley", "Skipton", "Wetherby", "Keighley", "Knaresborough"]
        text = "name,place\n" + "".join(f"{town} depot,{town}\n" for town in towns)
        section = "tools.weather.admin.named_places.import_own_places"
        file = SimpleUploadedFile("depots.csv", text.encode())
        return alice.post("/accounts/", {"_section": section, "file": file}).text

    clock("2026-12-25T11:00:01Z")
    monkeypatch.setitem(open_meteo.FREE_LIMITS, "minute", 8)
    mcp.answer("get_sun_and_moon", city="51.5,0")

    assert "with 2 of 6 places left. Send the same file in a minute" in upload()
    assert mcp.answer("get_sun_and_moon", city="Zermatt")["place"]["name"] == "Zermatt"
    clock("2026-12-25T11:01:01Z")
    assert "Knaresborough, England" in upload()
    assert len(upstreams["open_meteo_geocoding"].calls) == 7
