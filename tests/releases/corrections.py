"""Each way in which today's code is meant to differ from a release, on that release's data."""

import hashlib
import math
from copy import deepcopy
from datetime import UTC, datetime, timedelta


def rows(released, release, migrated_at):
    """The tables as the migrations should leave them."""
    if not release.is_before(3):
        return released
    tables = deepcopy(released)

    for name in ("airport", "area", "city", "cityname", "territory", "territoryname"):
        assert not tables.pop(f"weather_{name}", None)  # The gazetteer is a file.

    earlier = tables["keys_earliersecret"] = {}
    for pk, key in sorted(tables["keys_apikey"].items()):
        digest, until = key.pop("previous_digest"), key.pop("previous_valid_until")
        if digest:
            earlier[len(earlier) + 1] = {"key_id": pk, "digest": digest, "valid_until": until}
    assert earlier

    # Nothing reads version 1.0's totals for each set of places.
    rollups = tables["history_tally"].items()
    tables["history_tally"] = {pk: row for pk, row in rollups if row["dimension"] != "places"}

    for content_type in tables["django_content_type"].values():
        if content_type["model"] == "tally":
            content_type["model"] = "usagerollup"  # The model was renamed. Its table was not.

    sessions = tables["django_session"] = {}
    for cookie, row in released["django_session"].items():
        digest = hashlib.sha256(cookie.encode()).hexdigest()[:40]
        sessions[digest] = row | {"session_key": digest}
    assert sessions

    # A company person's 30 days start at the upgrade. SQLite holds a time as text.
    now = datetime.fromtimestamp(migrated_at, UTC)
    for account in tables.get("socialaccount_socialaccount", {}).values():
        account["last_login"] = f"{now:%F %T}" if isinstance(account["last_login"], str) else now

    # Each feed is read again, since its dates and titles may have been misread.
    for feed in tables.get("weathermcp_news_newsfeed", {}).values():
        feed["conditions"] = "{}" if isinstance(feed["conditions"], str) else {}

    del tables["weather_report"]  # Its rows have moved. The answers show that they are whole.
    for row in tables.get("weathermcp_datasets_storeddata", {}).values():
        if (row["dataset"], row["provider"]) == ("forecast", "open-meteo"):
            del row["data"]  # Its UV index has moved. The answers show that it is whole.
        elif row["dataset"] == "frosts":
            row["dataset"] = "climate"
    return tables


def seen(released, release, rollups, now):
    """What users should read back."""
    if not release.is_before(3):
        return released
    expected = deepcopy(released)
    expected["health"]["metrics"] |= _percentiles(rollups, now)
    for powers in expected["keys"].values():
        if powers["answered"]:
            powers.setdefault("hours", 24)  # Formats 1 and 2 always gave 24, and did not note it.
    answers = expected["answers"]
    if release.number == "1":
        # Version 1.0 had no source for it. Now it has one, and that is down like the rest.
        answers['get_alerts {"city": "London"}'] = {
            "refusal": "The list of weather alerts is unavailable right now, as its source failed: "
            "it answered with status 503"
        }
        # Its note that a name was not found, kept for a day, is under a digest of unknown text.
        answers['find_place {"query": "Qxzvwq"}'] = {
            "refusal": "Place not found among large cities, and the full place search is "
            "unavailable right now"
        }
    for question, answer in answers.items():
        if question.startswith("get_climate") or '"interval": "month"' in question:
            # Summed from days that could be an hour out, so served only while the source is down.
            answer["source"]["stale"] = True
    for answer in (*answers.values(), expected["demo"]):
        if answer.get("source", {}).get("provider") in ("open-meteo", "simulated"):
            _move_uv_an_hour_earlier(answer)
    return expected


def _percentiles(rollups, now):
    """Each call of the last hour counts with its rollup's mean. They could exceed the slowest."""
    durations = sorted(
        row["duration_ms"] / row["calls"]
        for row in rollups
        if (row["span"], row["dimension"], row["simulated"]) == ("minute", "latency", False)
        and row["starts"] > now - 3600
        for _ in range(row["calls"])
    )
    return {
        f"p{rank}_ms": round(durations[math.ceil(len(durations) * rank / 100) - 1], 3)
        for rank in (50, 95, 99)
    }


def _move_uv_an_hour_earlier(answer):
    hours = [row for row in answer.get("hourly", []) if "uv_index" in row]
    late = {datetime.fromisoformat(row["time"]): row.pop("uv_index") for row in hours}
    for row in hours:
        if (following := datetime.fromisoformat(row["time"]) + timedelta(hours=1)) in late:
            row["uv_index"] = late[following]
    if hours and "current" in answer and answer["source"]["stale"]:
        answer["current"]["uv_index"] = hours[0]["uv_index"]  # Then it is the present hour's.
