"""The Try a tool tab."""

import json

import pytest
from django.contrib.auth.models import User
from django.utils.html import strip_tags

from tests.harness.console import opened
from tools.news.models import NewsFeed
from tools.weather.profiles import named_places, preferences, profile
from weathermcp.history.models import Record
from weathermcp.keys import allowances, limits
from weathermcp.keys.models import Owner
from weathermcp.protocol.tools import TOOLS
from weathermcp.simulation import Response

once = pytest.mark.once


@pytest.mark.usefixtures("constant_weather")
def test_every_example_works(admin, settings, upstreams):
    settings.FOOTBALL_DATA_API_KEY = "made-up"
    NewsFeed.objects.create(name="Wire", url=f"{upstreams.url}/news_feeds/world")
    settings.OPENAI_API_KEY, settings.OPEN_METEO_API_KEY = "sk-made-up", "made-up"
    assert all(tool.examples for tool in TOOLS.values() if tool.scope.name == "weather")
    for name, tool in {tool.name: tool for tool in TOOLS.values()}.items():
        for number in range(len(tool.examples)):
            page = admin.post(f"/admin/try/?tool={name}", {"_example": number})
            if tool.read_only:
                assert page.context["entry"].outcome == "ok", page.context["text"]
            else:
                assert "entry" not in page.context
                for value in tool.examples[number].values():
                    for typed in value if isinstance(value, list) else [value]:
                        assert f'value="{typed}"' in page.text


@once
@pytest.mark.parametrize(
    ("typed", "cities"),
    [
        (["London", "Paris", "Rome"], ["London", "Paris", "Rome"]),
        ([" London", "", "Paris ", " "], ["London", "Paris"]),
        (["Portland, OR", "Brighton and Hove"], ["Portland, OR", "Brighton and Hove"]),
    ],
)
def test_each_input_of_a_list_is_one_item_and_the_reply_has_a_table(operator, typed, cities):
    page = operator.post("/admin/try/?tool=compare_weather", {"cities": typed})
    assert json.loads(Record.objects.get().arguments) == {"cities": cities}
    assert page.context["text"].count("<tr>") == len(cities) + 1


@once
def test_an_upstreams_text_stays_text(admin, upstreams, settings):
    settings.OPENAI_API_KEY = "sk-made-up"
    store = {"object": "vector_store", "id": "vs_1", "name": "<img src=x> [a](https://example.org)"}
    upstreams["openai"].handler = lambda call: Response(store)
    page = admin.post("/admin/try/?tool=vector-store-get", {"vector_store_id": "vs_1"})
    assert "&lt;img src=x&gt; [a]" in page.context["text"]


def test_reloading_a_trial_does_not_make_a_second_store(admin, upstreams, settings):
    settings.OPENAI_API_KEY = "sk-made-up"
    url = "/admin/try/?tool=vector-store-create"
    run = opened(admin, url)
    run(name="Notes")
    again = run(name="Notes")
    assert (len(upstreams["openai"].calls), "nothing was done" in again.text) == (1, True)
    assert "Notes" in admin.get(again.context["trials_url"]).context["records"][0].answer
    opened(admin, url)(name="Notes")
    assert len(upstreams["openai"].calls) == 2


@once
def test_a_number_is_read_as_people_write_it_or_else_is_not_sent(operator):
    def sent(typed):
        page = operator.post("/admin/try/?tool=get_exchange_rate", {"amount": typed})
        return json.loads(page.context["arguments"])["amount"] if "entry" in page.context else None

    read = {"1,000": 1000, "1,234,567.5": 1234567.5, "1 000": 1000, "−2.5": -2.5, "0": 0}
    assert {typed: sent(typed) for typed in read} == read
    for typed in ("1,5", "0,500", "1,00", "1234,567", "1.000,50", "1 5", "nan", "1e999", "ten"):
        assert sent(typed) is None, typed
    assert Record.objects.count() == len(read)


@once
def test_a_point_that_could_mark_thousands_is_refused_only_where_it_could(operator):
    def tried(**typed):
        return operator.post("/admin/try/?tool=get_weather", typed)

    assert "Write 1500 or 1.5000." in tried(city="Zermatt", elevation_m="1.500").text
    assert not Record.objects.exists()
    page = tried(latitude="45.976", longitude="7.658", elevation_m="1.5000")
    sent = {"latitude": 45.976, "longitude": 7.658, "elevation_m": 1.5}
    assert json.loads(page.context["arguments"]) == sent
    page = tried(city="Amsterdam", elevation_m="-1.500")  # No place lies 1,500 m below the sea.
    assert json.loads(page.context["arguments"])["elevation_m"] == -1.5


@once
def test_the_everyday_fields_come_first_and_choices_are_listed_once(operator):
    for tool, first in (
        ("get_forecast", ["city", "start", "end", "days", "time_of_day"]),
        ("get_weather_history", ["city", "start", "end", "time_of_day", "interval"]),
    ):
        page = operator.get(f"/admin/try/?tool={tool}")
        assert list(page.context["form"].fields)[:5] == first
        assert strip_tags(page.text).count("dew_point") == 1


@once
def test_only_a_result_that_has_a_card_gets_a_frame(operator):
    def frames(tool, city):
        return operator.post(f"/admin/try/?tool={tool}", {"city": city}).text.count("card-trial")

    assert frames("get_weather", "London") == 1
    assert (frames("get_weather", "Qzxwvk"), frames("get_sun_and_moon", "London")) == (0, 0)


def test_a_try_has_the_users_own_preferences_and_places_and_charges_nobody(admin, operator):
    def tried(browser, tool, **arguments):
        page = opened(browser, f"/admin/try/?tool={tool}")(**arguments)
        return json.loads(page.context["reply"])["result"].get("structuredContent")

    def save(owner, name, text):
        found = named_places.find(profile.of_owner(owner), text)
        named_places.save(owner, [named_places.named(name, found)])

    person = User.objects.get(username="admin")
    allowances.change(person, {"team": "Travel"})
    preferences.change(Owner(Owner.STDIO), {"home": "Rome"})
    save(Owner(Owner.STDIO), "Zzyzx hut", "Rome")
    save(Owner.of_team("Travel"), "Qqq depot", "Paris")
    assert tried(admin, "get_weather") is None
    assert tried(admin, "get_weather", city="Zzyzx hut") is None

    tried(admin, "set_preferences", home="Oslo", units="imperial")
    tried(admin, "save_place", name="Xxq cabin", city="London")
    at_home = tried(admin, "get_weather")
    assert (at_home["place"]["name"], at_home["units"]["temperature"]) == ("Oslo", "°F")
    assert tried(admin, "get_weather", units="metric")["units"]["temperature"] == "°C"
    for name, town in (("Qqq depot", "Paris"), ("Xxq cabin", "London")):
        assert tried(admin, "get_weather", city=name)["place"]["name"] == town
        assert tried(operator, "get_weather", city=name) is None
    assert tried(admin, "forget_place", name="Xxq cabin")["place"]["name"] == "Xxq cabin"
    assert tried(operator, "get_weather") is None

    assert preferences.of(Owner.of_person(person.pk))["home"].startswith("Oslo")
    assert preferences.of(Owner(Owner.STDIO))["home"].startswith("Rome")
    assert limits.used_by_person(person.pk) == {"minute": 0, "day": 0}
    assert set(Record.objects.values_list("key_name", "key", "team")) == {
        ("console (admin)", None, None),
        ("console (operator)", None, None),
    }
