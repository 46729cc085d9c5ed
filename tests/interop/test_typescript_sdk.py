import pytest

from tests.harness.client import MODERN
from tools.news.models import NewsFeed

pytestmark = [pytest.mark.drill, pytest.mark.once]

# The version of the SDK, its options, and the revision that they lead to.
CLIENTS = {
    "sdk-1": (1, {}, "2025-11-25"),
    "client-2-legacy": (2, {}, "2025-11-25"),
    "client-2-modern": (2, {"versionNegotiation": {"mode": "auto"}}, MODERN),
}


@pytest.fixture(params=CLIENTS)
def client(request):
    return CLIENTS[request.param]


@pytest.fixture
def typescript(node, client, endpoint, key):
    def run(calls, key=key):
        sdk, options, _ = client
        job = {"sdk": sdk, "options": options, "url": endpoint, "key": key, "calls": calls}
        return node.script("typescript_client.mjs", job)

    return run


def test_every_tool_passes_the_sdks_check_of_its_output(typescript, client, direct, upstreams):
    NewsFeed.objects.create(name="Wire", url=f"{upstreams.url}/news_feeds/world")
    store = {"vector_store_id": direct.answer("vector-store-create")["id"]}
    file_id = direct.answer("vector-store-file-add", **store, filename="a.md", text="Rain")["id"]
    calls = [
        ("get_weather", {"city": "Mumbai"}),
        ("get_weather", {"latitude": 51.5, "longitude": -0.1, "units": "imperial"}),
        ("get_forecast", {"city": "Chennai", "days": 3}),
        ("get_forecast", {"city": "Springfield", "start": "tomorrow", "time_of_day": "06-11"}),
        ("compare_weather", {"cities": ["Mumbai", "Chennai", "Qzxwvk"]}),
        ("get_weather_history", {"city": "Mumbai", "start": "last week"}),
        (
            "get_weather_history",
            {"city": "Mumbai", "start": "2024-01-01", "end": "2024-03-31", "interval": "month"},
        ),
        ("get_forecast", {"city": "BOM", "time_of_day": "9", "include": ["visibility", "normal"]}),
        ("compare_weather", {"cities": ["Mumbai", "Chennai"], "dates": ["today", "tomorrow"]}),
        ("find_weather_window", {"city": "Mumbai", "min_temperature": 0, "daylight_only": True}),
        ("check_weather_limits", {"cities": ["Mumbai", "Qzxwvk"], "max_wind_gusts": 20}),
        ("get_sun_and_moon", {"city": "Mumbai", "days": 2}),
        ("get_climate", {"city": "Mumbai"}),
        ("get_air_quality", {"city": "Mumbai"}),
        ("get_marine", {"city": "Mumbai"}),
        ("get_alerts", {"city": "Miami, FL"}),
        ("get_alerts", {"city": "Mumbai"}),
        ("get_alerts", {"city": "Germany"}),
        ("get_observations", {"city": "BOM"}),
        ("find_place", {"query": "Springfield"}),
        ("vector-store-create", {"name": "a", "expires_after_days": 7, "metadata": {"b": "c"}}),
        ("vector-store-list", {}),
        ("vector-store-get", store),
        ("vector-store-update", store | {"name": "b"}),
        (
            "vector-store-file-add",
            store | {"filename": "b.md", "text": "Snow", "attributes": {"a": 1}},
        ),
        ("vector-store-file-list", store),
        ("vector-store-search", store | {"query": "rain"}),
        ("vector-store-file-remove", store | {"file_id": file_id}),
        ("vector-store-delete", store),
        ("get_exchange_rate", {"from_currency": "USD", "to_currency": "INR"}),
        ("get_news", {}),
        ("get_soccer_matches", {"team": "Arsenal", "timezone": "Asia/Kolkata"}),
    ]

    report = typescript(calls)

    assert "error" not in report, report["error"]
    assert report["revision"] == client[-1]
    with_schema = {tool["name"] for tool in report["tools"] if "outputSchema" in tool}
    assert {name for name, _ in calls} == with_schema == set(direct.tool_names())
    for call, result in zip(calls, report["results"], strict=True):
        assert result.get("structuredContent"), (call, result)


def test_an_unknown_city_shows_our_message(typescript):
    (result,) = typescript([("get_weather", {"city": "Qzxwvk"})])["results"]

    assert result["isError"]
    assert "Place not found. Check the spelling" in result["content"][0]["text"]


def test_a_wrong_key_brings_our_message(typescript, client):
    report = typescript([], key="wrong")

    # While it negotiates a revision, the client words the error itself and attaches our reply.
    assert "The API key is not valid." in report["body" if client[-1] == MODERN else "error"]
