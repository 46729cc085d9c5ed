"""What a CAP message means: whether it is real, which hazards it has, and what it withdraws.

A message is a dict with CAP's own names, as MeteoAlarm sends it in JSON.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence
from typing import Any, Generic, NamedTuple, TypeVar

from tools.weather.domain.alerts import (
    Alert,
    AlertText,
    closest_language,
    is_actual,
    parse_each,
    parse_grade,
    parse_time,
)
from tools.weather.sources.feeds.feed import parse_ring

Json = dict[str, Any]
Translations = dict[str, Json]  # One hazard's `info` blocks, by language tag in lower case.
T = TypeVar("T")


class Message(NamedTuple, Generic[T]):
    identifier: str
    replaces: set[str]
    entries: list[T]  # One for each hazard that it warns of.
    is_whole: bool


def parse_message(
    message: Json, kind_of: Callable[[Json], Hashable], parse: Callable[[Translations], T | None]
) -> Message[T] | None:
    """None for a test, an exercise, a draft or a receipt. It may raise for a damaged message.

    `kind_of` gives what an `info` block shares with its translations, apart from its times. `parse`
    makes the entry of one hazard, or None if that is no warning.
    """
    if not is_actual(message["status"]) or message.get("msgType") == "Ack":
        return None
    entries: list[T] = []
    is_whole = True
    if message.get("msgType") != "Cancel":
        entries, is_whole = parse_each(_hazards(message, kind_of), parse)
    return Message(str(message["identifier"]), _replaced_by(message), entries, is_whole)


def in_force(messages: Sequence[Message[T]]) -> list[Message[T]]:
    """The messages that no other replaces. Even an update that is no warning replaces one."""
    withdrawn = {each for message in messages if message.is_whole for each in message.replaces}
    return [message for message in messages if message.identifier not in withdrawn]


def main_info(translations: Translations) -> Json:
    return translations[closest_language("en", translations) or next(iter(translations))]


def parse_alert(message: Json, translations: Translations, colour: str) -> Alert | None:
    """One hazard's warning, without its areas. None if it says that the hazard is over."""
    info = main_info(translations)
    if "AllClear" in (info.get("responseType") or ()):
        return None
    return Alert(
        id=message["identifier"],
        **parse_grade(colour, info.get("severity")),
        issued=parse_time(message.get("sent")),
        starts=parse_time(info.get("onset") or info.get("effective")),
        ends=parse_time(info.get("expires")),
        translations={language: _text(each) for language, each in translations.items()},
        **_text(info).model_dump(),
    )


def parameters(info: Json) -> dict[str, str]:
    return {each.get("valueName"): str(each.get("value")) for each in info.get("parameter") or ()}


def geocodes(area: Json) -> list[tuple[str, str]]:
    """An area's geocodes as (scheme, code). One code can mean two regions in two schemes."""
    return [(each["valueName"], each["value"]) for each in area.get("geocode") or ()]


def polygons(area: Json) -> list[list[float]]:
    """The rings of an area's polygons.

    If one is damaged, return none of them. Using the rest would give a false all-clear to a place
    in the damaged one.
    """
    try:
        return [parse_ring(polygon) for polygon in dict.fromkeys(area.get("polygon") or ())]
    except (ValueError, TypeError, AttributeError):
        return []


def _replaced_by(message: Json) -> set[str]:
    """The ids of the messages that this one replaces. A reference is "sender,id,sent"."""
    references = (each.split(",") for each in (message.get("references") or "").split())
    return {parts[-2] for parts in references if len(parts) > 2} - {message["identifier"]}


def _hazards(message: Json, kind_of: Callable[[Json], Hashable]) -> list[Translations]:
    """Group a message's `info` blocks by hazard. CAP allows several, though most have one."""
    hazards: defaultdict[object, Translations] = defaultdict(dict)
    seen: Counter[object] = Counter()
    if not message["info"]:
        raise ValueError("it does not say what it warns of")
    for info in message["info"]:
        language = (info.get("language") or "en").lower()
        hazard = (kind_of(info), info.get("onset"), info.get("expires"))
        seen[hazard, language] += 1  # A repeated block is for other areas.
        hazards[hazard, seen[hazard, language]][language] = info
    return list(hazards.values())


def _text(info: Json) -> AlertText:
    return AlertText(
        event=info.get("event") or info.get("headline") or "Warning",
        headline=info.get("headline"),
        description=info.get("description"),
        instruction=info.get("instruction"),
        sender=info.get("senderName"),
    )
