"""Parses JMA's warnings for all of Japan: its map of weather warnings, and its list of floods.

The map has the latest report of each office for each group of hazards. A report lists all the
office's towns, each with the kinds of warning that are in force or were just lifted. No warning
has an end: it stands until a later report lifts it.
"""

import re
from collections import defaultdict
from datetime import datetime
from typing import Any

from pydantic import AwareDatetime

from tools.weather.domain.alerts import Level, parse_each, parse_time
from tools.weather.domain.readings import Readings

Json = dict[str, Any]

LIFTED, NOTHING_IN_FORCE = "解除", "発表警報・注意報はなし"
CANCELLED, DRILL, TEST = "取消", "訓練", "試験"
# Every town is in a report on rain, one on wind, and one on thunder and the lesser hazards. An
# office has no report on waves, surges or snow until it has warned of them.
REPORTS_OF_EVERY_TOWN = frozenset({"VPWW55", "VPWW58", "VPWW61"})
MAX_TEXT = 1000

# The English and Japanese names of each code. "Level" is the step of Japan's scale of evacuation.
EVENTS = {
    "10": ("Level 2 heavy rain advisory", "レベル2大雨注意報"),
    "03": ("Level 3 heavy rain warning", "レベル3大雨警報"),
    "43": ("Level 4 heavy rain urgent warning", "レベル4大雨危険警報"),
    "33": ("Level 5 heavy rain emergency warning", "レベル5大雨特別警報"),
    "29": ("Level 2 landslide advisory", "レベル2土砂災害注意報"),
    "09": ("Level 3 landslide warning", "レベル3土砂災害警報"),
    "49": ("Level 4 landslide urgent warning", "レベル4土砂災害危険警報"),
    "39": ("Level 5 landslide emergency warning", "レベル5土砂災害特別警報"),
    "19": ("Level 2 storm surge advisory", "レベル2高潮注意報"),
    "08": ("Level 3 storm surge warning", "レベル3高潮警報"),
    "48": ("Level 4 storm surge urgent warning", "レベル4高潮危険警報"),
    "38": ("Level 5 storm surge emergency warning", "レベル5高潮特別警報"),
    "15": ("Gale advisory", "強風注意報"),
    "05": ("Storm warning", "暴風警報"),
    "35": ("Storm emergency warning", "暴風特別警報"),
    "13": ("Gale and snow advisory", "風雪注意報"),
    "02": ("Snowstorm warning", "暴風雪警報"),
    "32": ("Snowstorm emergency warning", "暴風雪特別警報"),
    "12": ("Heavy snow advisory", "大雪注意報"),
    "06": ("Heavy snow warning", "大雪警報"),
    "36": ("Heavy snow emergency warning", "大雪特別警報"),
    "16": ("High wave advisory", "波浪注意報"),
    "07": ("High wave warning", "波浪警報"),
    "37": ("High wave emergency warning", "波浪特別警報"),
    "14": ("Thunderstorm advisory", "雷注意報"),
    "17": ("Snowmelt advisory", "融雪注意報"),
    "20": ("Dense fog advisory", "濃霧注意報"),
    "21": ("Dry air advisory", "乾燥注意報"),
    "22": ("Avalanche advisory", "なだれ注意報"),
    "23": ("Low temperature advisory", "低温注意報"),
    "24": ("Frost advisory", "霜注意報"),
    "25": ("Ice accretion advisory", "着氷注意報"),
    "26": ("Snow accretion advisory", "着雪注意報"),
    "27": ("Advisory for another hazard", "その他の注意報"),
}
# A code's first digit tells a warning, an advisory, an emergency warning and an urgent warning
# apart. That holds for the codes that JMA has reserved too.
LEVELS: dict[str, Level] = {"0": "orange", "1": "yellow", "2": "yellow", "3": "red", "4": "red"}

# Floods have codes of their own, whose first digit is the step on the scale of evacuation.
FLOOD_LIFTED = "10"
FLOODS: dict[str, tuple[str, str, Level]] = {
    "2": ("Level 2 river flood advisory", "レベル2氾濫注意報", "yellow"),
    "3": ("Level 3 river flood warning", "レベル3氾濫警報", "orange"),
    "4": ("Level 4 river flood urgent warning", "レベル4氾濫危険警報", "red"),
    "5": ("Level 5 river flood emergency warning", "レベル5氾濫特別警報", "red"),
}


class Bulletin(Readings):
    """One kind of warning that is in force, from one report."""

    code: str
    event: str
    event_ja: str
    level: Level | None
    issued: AwareDatetime | None
    text: str  # In Japanese. It is about the whole report, and names the regions that it means.
    areas: list[str]  # JMA's codes. The first two digits of each are the prefecture's.


class Bulletins(Readings):
    in_force: list[Bulletin] = []
    is_whole: bool = True  # False if something could not be read.


class WarningMap(Bulletins):
    updated: AwareDatetime  # The time of the newest report.
    reported: frozenset[str]  # The towns that are in all of REPORTS_OF_EVERY_TOWN.


def parse_moment(text: str) -> datetime:
    if (moment := parse_time(text)) is None:
        raise ValueError("it has no time")
    return moment


def parse_map(reports: list[Json]) -> WarningMap:
    """Raises ValueError if no report can be read."""
    types_by_town = defaultdict(set)

    def parse(report: Json) -> tuple[datetime, Bulletins]:
        towns, is_whole = parse_each(report["warning"]["class20Items"], _parse_town)
        towns_by_kind = defaultdict(list)
        for town, kinds in towns:
            types_by_town[town].add(report.get("dataTypeCode"))
            for kind in kinds:
                towns_by_kind[kind].append(town)
        in_force = [_bulletin(report, *each) for each in towns_by_kind.items()]
        updated = parse_moment(report["controlDatetime"])
        return updated, Bulletins(in_force=in_force, is_whole=is_whole)

    parsed, is_whole = parse_each(reports, parse)
    return WarningMap(
        updated=max(updated for updated, _ in parsed),
        in_force=[bulletin for _, each in parsed for bulletin in each.in_force],
        is_whole=is_whole and all(each.is_whole for _, each in parsed),
        reported=frozenset(
            town for town, types in types_by_town.items() if types >= REPORTS_OF_EVERY_TOWN
        ),
    )


def _parse_town(item: Json) -> tuple[str, list[str]]:
    """Return a town's code, and the codes of the kinds in force there.

    A status such as "from warning to advisory" comes with the code of what is now in force, so
    every status counts but the two that say otherwise.
    """
    if not item["kinds"]:
        raise ValueError("it says nothing of the town")
    kinds = (each for each in item["kinds"] if each.get("status") not in (LIFTED, NOTHING_IN_FORCE))
    return _code(item["areaCode"]), [_code(each["code"]) for each in kinds]


def _bulletin(report: Json, code: str, towns: list[str]) -> Bulletin:
    event, event_ja = EVENTS.get(code) or _unknown_event(code)
    return Bulletin(
        code=code,
        event=event,
        event_ja=event_ja,
        level=LEVELS.get(code[0]) if len(code) == 2 else None,
        issued=parse_time(report.get("reportDatetime")),
        text=(report.get("headlineText") or "")[:MAX_TEXT],
        areas=towns,
    )


def parse_floods(reports: list[Json]) -> Bulletins:
    """Parse the latest report for each of the rivers whose floods are forecast."""
    in_force, is_whole = parse_each(reports, _parse_flood)
    return Bulletins(in_force=in_force, is_whole=is_whole)


def _parse_flood(report: Json) -> Bulletin | None:
    if {report.get("status"), report.get("infoType")} & {CANCELLED, DRILL, TEST}:
        return None
    if (code := _code(report["item"]["code"])) == FLOOD_LIFTED:
        return None
    # A report that names no towns is for somewhere in its regions, or its offices' prefectures.
    areas = report.get("class20Codes") or report.get("class10Codes") or report["officeCodes"]
    if not areas:
        raise ValueError("it names no area")
    event, event_ja, level = FLOODS.get(code[0]) or (*_unknown_event(f"flood {code}"), None)
    return Bulletin(
        code=f"flood-{code[0]}",
        event=event,
        event_ja=event_ja,
        level=level,
        issued=parse_time(report.get("reportDatetime")),
        text=(report.get("riverName") or "")[:MAX_TEXT],
        areas=list(map(_code, areas)),
    )


def _unknown_event(code: str) -> tuple[str, str]:
    return (
        f"Warning of an unknown kind (JMA code {code})",
        f"種別不明の警報・注意報 (コード {code})",
    )


def _code(text: str) -> str:
    if not re.fullmatch("[0-9]{2,7}", text):
        raise ValueError("it is no code")
    return text
