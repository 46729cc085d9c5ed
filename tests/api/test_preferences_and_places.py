"""The admin API's routes for a key's preferences and for named places."""

import pytest

from tests.harness.client import Client
from weathermcp.keys.models import ApiKey

pytestmark = pytest.mark.usefixtures("upstreams")

UNSET = dict.fromkeys(["home", "units", "wind_unit", "country", "language", "detail"])


@pytest.fixture
def api(http, make_key):
    writer = make_key("robot", scopes=["admin:write"])

    def request(method, path, body=None, secret=writer):
        headers = {"Authorization": f"Bearer {secret}"}
        return http.request(method, f"/api/v1/{path}", json=body, headers=headers)

    return request


def wrong_field(response):
    assert response.status_code == 422, response.text
    return response.json()["detail"][0]["loc"][-1]


def test_preferences_are_changed_and_can_be_sent_back(api, mcp):
    key = ApiKey.objects.get(name="tester").pk
    path = f"keys/{key}/preferences"
    assert api("GET", path).json() == UNSET

    sent = {"home": "Portland, ME", "units": "imperial", "country": "usa", "language": "en"}
    api("PATCH", path, sent)
    shown = api("PATCH", path, {"units": None, "language": "", "detail": "summary"}).json()
    changes = api("GET", "audit").json()["items"]

    kept = {"home": "Portland, Maine, United States", "country": "US"}
    assert shown == UNSET | kept | {"detail": "summary"}
    assert "summary" in str(changes[0]["changes"]["detail"])
    assert (changes[0]["actor"], changes[0]["via"]) == ("robot", "api")
    assert mcp.answer("get_weather")["place"]["region"] == "Maine"
    assert api("PATCH", path, shown).json() == shown
    assert wrong_field(api("PATCH", path, {"units": "metric", "home": "Xqzzyville"})) == "home"
    assert wrong_field(api("PATCH", path, {"unit": "metric"})) == "unit"
    assert wrong_field(api("PATCH", path, {"detail": "brief"})) == "detail"
    assert api("GET", "audit").json()["items"] == changes
    assert api("GET", "keys/999/preferences").status_code == 404
    api("POST", f"keys/{key}/revoke")
    assert api("PATCH", path, {"units": "metric"}).status_code == 409


def test_a_place_through_its_life(api, http, make_key):
    crew = Client(http, make_key("crew", team="Field"))
    point = {"name": "Site 4", "latitude": 54.4542, "longitude": -3.2116, "elevation_m": 978}

    created = api("POST", "places", point | {"team": "field", "group": "Sites"})
    place = created.json()

    assert created.status_code == 201
    assert place == point | {
        **{"id": place["id"], "place": "54.4542,-3.2116", "place_id": "54.4542,-3.2116"},
        **{"group": "Sites", "owner": "team", "key": None, "person": None, "team": "Field"},
        **{"notes": "That is in United Kingdom (Europe/London).", "warning": None},
    }
    assert crew.answer("get_weather", city="site 4")["place"]["elevation_m"] == 978
    moved = api("POST", "places", {"name": "site 4", "city": "Leeds", "team": "Field"})
    assert (moved.status_code, moved.json()["id"]) == (200, place["id"])
    assert crew.answer("get_weather", city="site 4")["place"]["name"] == "Leeds"
    assert [api("DELETE", f"places/{place['id']}").status_code for _ in range(2)] == [204, 404]


def test_places_are_listed_by_owner_and_in_pages(api, alice):
    key = ApiKey.objects.get(name="robot").pk
    owners = {"A": {}, "B": {"key": key}, "C": {"person": "alice"}, "D": {"team": "Travle"}}
    for name, owner in owners.items():
        last = api("POST", "places", {"name": name, "place": "Leeds"} | owner).json()

    def names(query):
        return [item["name"] for item in api("GET", f"places?{query}").json()["items"]]

    assert "check its spelling" in last["warning"]
    queries = ["limit=3", f"key={key}", "person=alice", "team=TRAVLE", "team=other"]
    assert list(map(names, queries)) == [["A", "B", "C"], ["B"], ["C"], ["D"], []]
    assert names(f"cursor={api('GET', 'places?limit=3').json()['next']}") == ["D"]
    for query in ("key=999", "key=", "person=%00", "team=", "owner=key"):
        assert wrong_field(api("GET", f"places?{query}")) == query.partition("=")[0]


def test_a_bad_place_is_refused_by_its_field(api, make_key):
    leeds = {"name": "Depot", "place": "Leeds"}
    mistakes = [
        ({"name": "Depot"}, "place"),
        ({"name": "Depot", "latitude": 151.2, "longitude": -33.9}, "latitude"),
        ({"name": "Depot", "latitude": True, "longitude": 1}, "latitude"),
        (leeds | {"latitude": 1, "longitude": 2}, "place"),
        (leeds | {"city": "York"}, "city"),
        (leeds | {"name": "home"}, "name"),
        (leeds | {"elevation_m": "1,200"}, "elevation_m"),
        (leeds | {"key": 10**30}, "key"),
        (leeds | {"team": ""}, "team"),
        (leeds | {"person": "robot", "team": "Field"}, "team"),
        (leeds | {"country": "GB"}, "country"),
    ]
    for body, field in mistakes:
        assert wrong_field(api("POST", "places", body)) == field
    reader = make_key(scopes=["admin:read"])
    assert api("POST", "places", leeds, reader).status_code == 403
    assert api("GET", "places", secret=reader).json()["items"] == []


@pytest.mark.drill
def test_a_search_that_is_down_is_no_mistake_of_the_callers(api, upstreams):
    upstreams["open_meteo_geocoding"].fault = "error"

    response = api("POST", "places", {"name": "Depot", "place": "Woodstock"})

    assert response.status_code == 503
    assert "full place search is unavailable" in response.json()["detail"]
