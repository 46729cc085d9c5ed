"""How often a query leads to the right place, over towns, airports and areas drawn by seed."""

import math
import os
import random
from collections import Counter, defaultdict
from dataclasses import replace

from bench import place_cases, rig
from tools.weather.sources.geocoder import simulator
from weathermcp.simulation import Response

SEED = int(os.environ.get("SEED", 20261225))
HOME_WITHIN_KM = 100


def run(upstreams):
    world, draw = place_cases.World(), random.Random(SEED)
    by_name = list(place_cases.town_names(world, draw))
    postcodes = place_cases.made_up_postcodes(world, draw)
    others = [
        *place_cases.airports(world, draw),
        *place_cases.foreign_countries(world, draw),
        *place_cases.spellings(world, draw),
        *place_cases.counties(world, draw),
        *place_cases.with_postcodes(world, postcodes),
    ]
    own_towns = list(place_cases.own_towns(world, draw))
    upstreams["open_meteo_geocoding"].handler = geocoder_with(postcodes)
    with rig.web(**rig.PAID) as server:
        client = server.client(rig.new_key())
        judged = [(case, ask(client, case)) for case in [*by_name, *others]]
        report_callers(client, own_towns, list(place_cases.famous_abroad(world)), draw)

    tally = defaultdict(Counter)
    for case, verdict in judged:
        is_ambiguous = not case.is_settled and not case.form.startswith("typo")
        tally[f"{case.form}, ambiguous" if is_ambiguous else case.form][verdict] += 1
    for group, verdicts in sorted(tally.items()):
        shares = ", ".join(
            f"{verdict} {count} ({100 * count / verdicts.total():.1f}%)"
            for verdict, count in verdicts.most_common()
        )
        print(f"{group} ({verdicts.total()}): {shares}")
    settled = [(case, verdict) for case, verdict in judged if case.is_settled]
    report("Right where the query settles it", settled, "right", at_least=99)
    report("Silently wrong, of towns by name", judged[: len(by_name)], "wrong", under=0.2)
    report("Silently wrong, of all", judged, "wrong", under=0.2)


def report_callers(client, own_towns, famous, draw):
    """The caller's country and home are sent as a client's hint."""

    def point_near(case):
        km, bearing = draw.uniform(0, HOME_WITHIN_KM), draw.uniform(0, math.tau)
        north, east = km / 111 * math.cos(bearing), km / 111 * math.sin(bearing)
        latitude, longitude = case.point
        east /= math.cos(math.radians(latitude))
        return {"latitude": latitude + north, "longitude": longitude + east}

    def verdicts(label, cases, location):
        judged = []
        for code, case in cases:
            params = {"name": "find_place", "arguments": {"query": case.query}}
            if hint := location(code, case):
                params["_meta"] = {"openai/userLocation": hint}
            result = client.rpc("tools/call", params).json()["result"]
            judged.append((case, judge(result, case._replace(point=None))))
            if hint and judged[-1][1] != "right":
                said = result["content"][0]["text"].partition("\n")[0]
                print(f"  {label}, {code}: {case.query}: {said}")
        return judged

    for label, location, target in [
        ("with nothing", lambda code, case: {}, {}),
        ("with a country", lambda code, case: {"country": code}, {"at_least": 98}),
        ("with a home", lambda code, case: {"country": code} | point_near(case), {"at_least": 98}),
    ]:
        judged = verdicts(label, own_towns, location)
        report(f"Own town, {label}", judged, "right", **target)
        settled = [(case, verdict) for case, verdict in judged if case.is_settled]
        report("  Of those with no such namesake at home", settled, "right")
    judged = verdicts("famous", famous, lambda code, case: {"country": code})
    report("Famous city abroad, taken for a namesake", judged, "a namesake")


def report(label, judged, wanted, **target):
    count = sum(verdict == wanted for _, verdict in judged)
    rig.report(f"{label}: {count} of {len(judged)}", [100 * count / len(judged)], "%", 2, **target)


def geocoder_with(postcodes):
    """The simulator, with a postcode for each of those towns. It has only a few of its own."""
    towns = {listed: number for number, (listed, _) in postcodes.items()}

    def respond(call):
        if call.path != "/search":
            return simulator.respond(call)
        if number := towns.get(call.query["name"]):
            town = simulator.respond(replace(call, path="/get", query={"id": number}))
            body = {"results": [town.body]}
        else:
            body = simulator.respond(call).body
        for hit in body.get("results", []):
            if postcode := postcodes.get(str(hit["id"])):
                hit["postcodes"] = [postcode[0]]
        return Response(body)

    return respond


def ask(client, case):
    result = client.result("find_place", query=case.query)
    verdict = judge(result, case)
    if verdict == "wrong" or (case.is_settled and verdict != "right"):
        said = result["content"][0]["text"].partition("\n")[0]
        print(f"  {verdict}: {case.query} (meant {case.name}): {said}")
    return verdict


def judge(result, case):
    if result["isError"]:
        is_suggested = any(f"({id})" in result["content"][0]["text"] for id in case.meant)
        return "suggested" if is_suggested else "not found"
    answer = result["structuredContent"]
    found, summary = answer["places"][0], answer["summary"]
    if found["id"] in case.meant or is_the_airport(found, case):
        return "right"
    if found["id"] in case.namesakes:
        return "a namesake"
    if case.name in summary.partition("It could also mean")[2]:
        return "named as the rival"
    if "taken as another name" in summary:
        return "another name, and said so"
    return "a region, and said so" if "so this is for" in summary else "wrong"


def is_the_airport(found, case):
    """The geocoder lists airports too, under ids of its own."""
    return case.point is not None and all(
        abs(found[axis] - degrees) < 0.01
        for axis, degrees in zip(("latitude", "longitude"), case.point, strict=True)
    )
