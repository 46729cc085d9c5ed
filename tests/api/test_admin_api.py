"""The admin API under /api/v1: keys, lists, scopes and errors."""

import io
import json
import re

import pytest
from django.core.management import call_command

from tests.harness.client import Client
from weathermcp.family import scope
from weathermcp.keys.models import ApiKey
from weathermcp.keys.scopes import ADMIN_WRITE
from weathermcp.protocol.scopes import SCOPES

LISTS = ["keys", "history", "usage", "audit"]


@pytest.fixture
def api_as(http):
    def bound(secret):
        def request(path, body=None, method="", **options):
            method = method or ("GET" if body is None and "content" not in options else "POST")
            headers = {"Authorization": f"Bearer {secret}"}
            return http.request(method, f"/api/v1/{path}", json=body, headers=headers, **options)

        return request

    return bound


@pytest.fixture
def api(api_as, make_key):
    return api_as(make_key("robot", scopes=["admin:write"]))


def every_page(api, path, **query):
    pages, cursor = [], {}
    while cursor.get("cursor", "") is not None:
        pages.append(api(path, params=query | cursor).raise_for_status().json())
        cursor = {"cursor": pages[-1]["next"]}
    return [page["items"] for page in pages]


def test_a_key_through_its_life(api, http):
    def status(secret):
        return Client(http, secret).rpc("ping").status_code

    created = api("keys", {"name": " alice ", "team": "Travel", "expires_at": "2099-01-31"})
    key = created.json()
    first, path = key.pop("secret"), f"keys/{key['id']}"
    assert (created.status_code, key.pop("warning")) == (201, None)
    assert "no-store" in created.headers["Cache-Control"]
    assert key | {"id": 0, "created_at": 0} == {
        **{"id": 0, "name": "alice", "team": "Travel", "note": "", "scopes": ["weather"]},
        **{"per_minute": 120, "per_day": 10_000, "expires_at": "2099-01-31T23:59:59+00:00"},
        **{"paused": False, "state": "active", "created_at": 0, "last_used_at": None},
        "status": "active",
        "tools": [],
    }
    assert api(path).json() == key
    paused = {"paused": True, "state": "paused", "status": "paused"}
    assert api(path, {"paused": True}, "PATCH").json() == key | paused
    assert status(first) == 401
    assert api(path, {"paused": False, "expires_at": None}, "PATCH").json()["expires_at"] is None
    second = api(f"{path}/rotate", method="POST").json()["secret"]
    assert (status(first), status(second)) == (200, 200)
    third = api(f"{path}/rotate", {"overlap_hours": 0}).json()["secret"]
    assert (status(second), status(third)) == (401, 200)
    assert [api(f"{path}/revoke", {}).json()["state"] for _ in range(2)] == ["revoked"] * 2
    assert (status(third), api(path, {"note": "x"}, "PATCH").status_code) == (401, 409)

    trail = api("audit").json()["items"][-2::-1]
    assert {(each["actor"], each["via"], each["target"]) for each in trail} == {
        ("robot", "api", "alice")
    }
    actions = ["create", "pause", "update", "rotate", "rotate", "revoke"]
    assert [each["action"] for each in trail] == actions
    assert trail[2]["changes"] == {
        "expires_at": ["2099-01-31T23:59:59+00:00", None],
        "paused": [True, False],
    }
    assert "wmcp_" not in "".join(api(name).text for name in LISTS)


BAD_TERMS = [
    *(
        {"name": bad}
        for bad in ("", " ", None, 7, "x" * 101, "robot", "MCP_API_KEY", "a\0", "a\nb")
    ),
    *({"per_day": bad} for bad in (-1, 2**31, True, 1.5, "many", None)),
    *({"scopes": bad} for bad in ([], ["root"], "weather", [1])),
    *({"expires_at": bad} for bad in ("soon", "01/02/2027", 1800000000, "2027-02-30", "")),
    *({"note": bad} for bad in ("a\0", "x" * 10_001)),
    *({"paused": "maybe"}, {"team": "a\tb"}, {"nmae": "x"}, {"secret": "mine"}),
]


def test_a_bad_body_gets_a_422_that_names_the_field_and_changes_nothing(api):
    path = f"keys/{api('keys', {'name': 'alice'}).json()['id']}"
    before = api(path).json(), api("audit").json()
    for terms in BAD_TERMS:
        body = json.dumps({"name": "fine", "per_minute": 7} | terms)
        for reply in (api("keys", content=body), api(path, method="PATCH", content=body)):
            assert reply.status_code == 422, terms
            assert reply.json()["detail"][0]["loc"][:2] == ["body", *terms], reply.text
    for body in ("", "{", "[]", "null", '"alice"', "name=alice", b"\xff", "[" * 100_000):
        for reply in (api("keys", content=body), api(path, method="PATCH", content=body)):
            assert reply.status_code == 422, body[:10]
    half_a_pair = api("keys", content=json.dumps({"name": "fine", "note": "\ud800"}))
    assert (half_a_pair.status_code, "surrogate" in half_a_pair.text) == (422, True)
    assert "name" in api("keys", {}).json()["detail"][0]["loc"]
    assert (
        "overlap_hours" in api(f"{path}/rotate", {"overlap_hours": -1}).json()["detail"][0]["loc"]
    )
    assert (api(path).json(), api("audit").json()) == before


@pytest.mark.parametrize(
    "query",
    [
        *("history?since=lately", "history?outcome=fine", "history?key=nobody"),
        *("history?cursor=x", "history?sinse=2026-01-01", "history?tool=a&tool=b"),
        *("usage?by=colour", "usage?cursor=1", "audit?until=x", "keys?limit=0"),
        *("history?key=", "usage?since=%20"),
    ],
)
def test_a_bad_query_gets_a_422_that_names_the_parameter(api, query):
    reply = api(query)
    assert reply.status_code == 422
    assert reply.json()["detail"][0]["loc"][-1] == re.search(r"\?(\w+)", query)[1]


def test_only_a_bearer_key_with_an_admin_scope_gets_in(api_as, make_key, http, settings, admin):
    settings.MCP_API_KEY = "from-the-environment"
    reader = make_key(scopes=["admin:read"])
    secrets = [
        "wrong",
        make_key(scopes=["admin:read"], paused=True),
        make_key(),
        settings.MCP_API_KEY,
    ]
    for name in LISTS:
        assert [api_as(each)(name).status_code for each in (*secrets, reader)] == [
            401,
            401,
            403,
            403,
            200,
        ]
        assert http.get(f"/api/v1/{name}", headers={"X-API-Key": reader}).status_code == 401
        assert admin.get(f"/api/v1/{name}")["WWW-Authenticate"] == "Bearer"
    assert api_as(reader)("keys", {"name": "new"}).status_code == 403
    for path in (f"{reader}/keys", "keys/0", f"keys/{10**30}"):
        missing = api_as(reader)(path)
        assert (missing.status_code, list(missing.json())) == (404, ["detail"])


def test_an_admin_scope_is_given_and_touched_only_by_who_holds_it(api, make_key):
    make_key("reader", scopes=["admin:read"])
    reader = f"keys/{ApiKey.objects.get(name='reader').pk}"
    plain = f"keys/{api('keys', {'name': 'plain'}).json()['id']}"
    refused = [
        api("keys", {"name": "new", "scopes": ["admin:read"]}),
        api(plain, {"scopes": ["admin:read"]}, "PATCH"),
        api(reader, {"scopes": ["weather"]}, "PATCH"),
        *(api(f"{reader}/{verb}", {}) for verb in ("rotate", "revoke")),
    ]
    assert [reply.status_code for reply in refused] == [403] * 5
    assert api(plain, {"scopes": ["admin:write"]}, "PATCH").json()["scopes"] == ["admin:write"]


def test_an_operators_own_scope_of_that_name_wins_and_opens_nothing(api, monkeypatch):
    monkeypatch.setitem(SCOPES, ADMIN_WRITE.name, ADMIN_WRITE)  # So that it is put back.
    monkeypatch.setattr(SCOPES, "_custom", set())
    assert scope("admin:write", "The operator's own") is SCOPES["admin:write"]
    assert api("keys").status_code == 403


def test_calls_share_the_keys_limits_with_its_tool_calls(api_as, make_key, http, clock):
    clock("2026-12-25T10:00Z")
    secret = make_key(scopes=["admin:read", "weather"], per_minute=3)
    mcp, api = Client(http, secret), api_as(secret)
    replies = [
        api("keys"),
        mcp.call("get_weather"),
        api("usage"),
        mcp.call("get_weather"),
        api("keys"),
    ]
    assert [reply.status_code for reply in replies] == [200, 200, 200, 429, 429]
    assert 0 < int(replies[-1].headers["Retry-After"]) <= 60


def test_history_pages_by_cursor_and_has_the_exports_items(api, mcp, http, make_key):
    for city in ("Oslo", "Qqqqzz", "Oslo"):
        mcp.call("get_weather", city=city)
    Client(http, make_key("other")).rpc("tools/list")
    call_command("history", "export", stdout=(output := io.StringIO()))
    exported = list(map(json.loads, output.getvalue().splitlines()))[::-1]
    assert every_page(api, "history", limit=3) == [exported[:3], exported[3:]]
    first = api("history?limit=1").json()
    mcp.rpc("ping")  # It must not shift the next page.
    assert api(f"history?limit=1&cursor={first['next']}").json()["items"] == exported[1:2]
    for query, wanted in {
        "key=other": [0],
        f"key={ApiKey.objects.get(name='other').pk}": [0],
        "tool=getWeather&outcome=ok": [1, 3],
        f"since={exported[2]['time']}&until={exported[0]['time']}": [1, 2],
    }.items():
        assert api(f"history?{query}").json()["items"] == [exported[n] for n in wanted]
    assert [len(page) for page in every_page(api, "keys", limit=2)] == [2, 1]
    assert [len(page) for page in every_page(api, "audit", limit=1)] == [1, 1, 1]
    assert [page[0]["name"] for page in every_page(api, "usage", limit=1)] == ["other", "tester"]


@pytest.mark.parametrize("paid", ["", "made-up"])
def test_usage_gives_each_key_the_quota_that_its_own_calls_spent(
    api, http, make_key, settings, paid
):
    settings.OPEN_METEO_API_KEY = paid
    alice, bob = Client(http, make_key("alice", team="Travel")), Client(http, make_key("bob"))
    alice.answer("compare_weather", cities=["10,10", "20,20"])
    bob.answer("get_weather", city="10,10")
    bob.refusal("get_weather")
    # A forecast weighs 2.67, and points need no place search.
    figures = [(2, 1, 0), (1, 0, pytest.approx(2 * 2.67, abs=0.02))]
    for by, names in {
        "key": ["bob", "alice"],
        "team": ["", "Travel"],
        "tool": ["get_weather", "compare_weather"],
    }.items():
        items = [tuple(item.values()) for item in api(f"usage?by={by}").json()["items"]]
        assert {name: tuple(rest) for name, *rest in items} == dict(
            zip(names, figures, strict=True)
        )


def test_the_schema_and_its_page_need_no_key_and_no_other_host(http):
    schema = http.get("/api/v1/openapi.json").json()
    one_key = "keys/{id}"
    paths = {*LISTS, one_key, f"{one_key}/rotate", f"{one_key}/revoke"}
    paths |= {f"{one_key}/preferences", "places", "places/{id}"}
    assert {path.removeprefix("/api/v1/") for path in schema["paths"]} == paths
    assert schema["components"]["schemas"]["NewKey"]["required"] == ["name"]
    page = http.get("/api/v1/docs").text
    assert all(re.match("#|/(?!/)", url) for url in re.findall(r'<a [^>]*href="([^"]+)"', page))
    files = re.findall(r'<(?!a )[^>]*(?:src|href)="([^"#][^"]*)"', page)
    assert files
    assert all(url.startswith("/static/") and http.get(url).is_success for url in files)
