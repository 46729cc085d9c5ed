"""One caller's preferences and names never reach another.

Callers take turns on one server, in a seeded order. Each reply must equal the one from a server
that has been emptied, and then told of that caller alone.
"""

import json
import random
from typing import NamedTuple

import pytest
from django.apps import apps

from tests.harness.background import finish_background_fetches
from tests.harness.client import Client
from tests.harness.profiles import EVERYONE, SCOPES, HintingClient, name_place
from weathermcp.core import process_state
from weathermcp.keys.models import Owner

STEPS = 240


class Caller(NamedTuple):
    preferences: dict
    places: dict
    team: str = ""
    location: dict | None = None


TEAMS = {"North": {"Depot": "Leeds, UK"}, "South": {"Depot": "Paris", "Hull": "Lima"}}
CALLERS = {
    "plain": Caller({}, {}),
    "british": Caller(
        {"home": "Leeds, UK", "country": "GB", "wind_unit": "mph"},
        {"Site 4": "53.5,-1.5", "Granny": "Paris"},
        team="North",
    ),
    "neighbour": Caller({"home": "Leeds, UK"}, {"Site 4": "53.5,-1.5"}, team="South"),
    "american": Caller({"units": "imperial", "country": "US"}, {"Paris": "Paris, TX"}),
    "australian": Caller({"language": "en-AU"}, {"Site 5": "Leeds, UK"}, team="North"),
    "hinted": Caller({}, {}, location={"city": "Hamilton", "country": "NZ"}),
    # This one gets the same places and units as the neighbour, but for another reason.
    "visitor": Caller({}, {}, location={"city": "Leeds", "latitude": 53.8, "longitude": -1.55}),
}
CITIES = [
    *(None, "home", "Leeds, UK", "Paris", "Hull", "Newcastle", "Hamilton", "53.5,-1.5"),
    *("Site 4", "Site 44", "Grannie", "Depot", "Mine", "Head office"),
]
OPENING = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "a"}}


def questions(draw):
    """Each is a method and its parameters. Many repeat, so that they fill the cache of answers."""

    def call(tool, **arguments):
        return "tools/call", {"name": tool, "arguments": arguments}

    pool = [call("get_weather", city=city) for city in CITIES] * 5
    pool += [call("get_forecast", city=city, days=1) for city in CITIES]
    pool += [call("find_place", query=city) for city in CITIES[1:]]
    pool += [call("compare_weather", cities=draw.sample(CITIES[1:], 3), days=1) for _ in range(8)]
    pool += [call("compare_weather", cities=["Mine", "Paris"], days=1), call("set_preferences")] * 2
    completion = {
        "ref": {"type": "ref/prompt", "name": "daily_briefing"},
        "argument": {"name": "city", "value": "Site"},
    }
    pool += [("initialize", OPENING), ("tools/list", {}), ("completion/complete", completion)]
    return draw.choices(pool, k=STEPS)


def set_up(http, key, caller):
    client = Client(http, key)
    if caller.preferences:
        client.answer("set_preferences", **caller.preferences)
    for name, city in caller.places.items():
        client.answer("save_place", name=name, city=city, group="Mine")
    for name, city in TEAMS.get(caller.team, {}).items():
        name_place(Owner.of_team(caller.team), name, city)
    name_place(EVERYONE, "Head office", "Zermatt")
    return HintingClient(client, caller.location)


def ask(client, question):
    method, params = question
    reply = client.rpc(method, params | {"_meta": client.meta}).json()
    return json.dumps(reply.get("result") or reply["error"], indent=1, ensure_ascii=False)


def forget_everything():
    finish_background_fetches()
    for model in (*apps.get_app_config("weather").get_models(), Owner):
        model.objects.all().delete()
    process_state.reset()


@pytest.mark.drill
@pytest.mark.once
def test_callers_in_turns_get_what_each_would_get_alone(http, make_key, clock):
    clock("2026-12-25T09:20:00Z").move_to(1_798_190_400, tick=False)
    draw = random.Random(27)
    keys = {name: make_key(name, scopes=SCOPES, team=CALLERS[name].team) for name in CALLERS}
    clients = {name: set_up(http, keys[name], caller) for name, caller in CALLERS.items()}
    turns = [(draw.choice(list(CALLERS)), question) for question in questions(draw)]
    # An answer is cached when it is asked for twice, so each caller leaves one for the next.
    for city in (None, "Paris", "Newcastle"):
        question = "tools/call", {"name": "get_weather", "arguments": {"city": city}}
        turns += [(name, question) for name in CALLERS for _ in range(2)]
    together = [(name, question, ask(clients[name], question)) for name, question in turns]

    for name, caller in CALLERS.items():
        forget_everything()
        alone = set_up(http, keys[name], caller)
        for asker, question, reply in together:
            if asker == name:
                assert reply == ask(alone, question), (name, question)

    # The callers must really differ, or the comparison above would show nothing.
    replies = {}
    for _, question, reply in together:
        replies.setdefault(json.dumps(question), set()).add(reply)
    assert sum(len(each) > 2 for each in replies.values()) >= 10
