"""Uses a new install until its database holds every kind of row.

A pin keeps its own copy of the questions, so add to them freely for the next release.
"""

import json
from contextlib import contextmanager
from datetime import datetime
from unittest.mock import patch

from tests.releases import accounts, clock, console, databases, personal
from tests.releases.installs import ENVIRONMENT_KEY
from weathermcp.simulation import Response
from weathermcp.upstream.services import SERVICES

NOW = datetime.fromisoformat("2026-12-26T09:20Z").timestamp()
EARLIER = NOW - 3 * 3600  # A forecast from then is stale by now, and still usable.
READ_AT = NOW + 60  # Alerts are fresh for two minutes.

# The tables that `play` fills and that the latest pin does not have. When you add a table, make
# `play` fill it and `reading` read it back, and then name it here.
NEW_TABLES = {
    *("accounts_deletedidentity", "accounts_restriction", "keys_earliersecret", "keys_owner"),
    "storage_marker",
    *("vector_stores_borrowedfile", "weather_namedplace", "weather_preferences", "weather_watch"),
    *(
        f"weathermcp_notifications_{name}"
        for name in ("channel", "delivery", "notice", "subscription")
    ),
}
# Their rows last only while work is under way.
TRANSIENT_TABLES = {"history_receipt", "storage_lease"}
MISSED_PLACE = "Vwqxz Yard"

STALE = [
    ("get_weather", {"city": "Lisbon"}),
    ("get_air_quality", {"city": "Lisbon"}),
]
FRESH = [
    ("get_weather", {"city": "London"}),
    ("getWeather", {"city": "France"}),
    ("get_forecast", {"city": "London", "start": "tomorrow", "days": 15}),
    ("get_forecast", {"city": "Paris, TX", "start": "tomorrow", "units": "imperial"}),
    ("get_forecast", {"city": "London", "start": "tomorrow", "time_of_day": "22-06"}),
    ("compare_weather", {"cities": ["London", "Paris, TX"], "start": "tomorrow"}),
    ("get_weather_history", {"city": "London", "start": "yesterday"}),
    ("get_weather_history", {"city": "London", "start": "2020-02-28", "end": "2020-03-01"}),
    ("get_weather_history", {"city": "London", "start": "2026-12-01", "interval": "month"}),
    ("get_weather_history", {"city": "London", "start": "2020-02-01", "interval": "month"}),
    ("get_weather_history", {"city": "London", "start": "last 48 hours", "include": ["humidity"]}),
    ("get_weather_history", {"city": "London", "start": "2020-02-28", "include": ["sunshine"]}),
    ("get_forecast", {"city": "Ben Nevis", "include": ["visibility", "normal", "confidence"]}),
    ("find_weather_window", {"city": "ORD", "max_wind_gusts": 20, "wind_unit": "kn"}),
    ("check_weather_limits", {"cities": ["London"], "start": "tomorrow", "max_wind_gusts": 20}),
    ("get_sun_and_moon", {"city": "Mailand, Italien", "language": "de"}),
    ("get_climate", {"city": "London", "units": "imperial"}),
    ("get_air_quality", {"city": "London"}),
    ("get_marine", {"latitude": 45.0, "longitude": -20.0}),
    ("get_alerts", {"city": "Houston"}),  # The simulator has gales at these two then.
    ("get_alerts", {"city": "Skien"}),
    ("get_alerts", {"city": "Tromsø"}),
    ("get_alerts", {"city": "London"}),
    ("find_place", {"query": "Springfield", "country": "US"}),
    ("get_observations", {"city": "KJFK"}),
    ("find_place", {"query": "10001"}),
    ("find_place", {"query": "Zermatt"}),  # Too small for the gazetteer.
    ("find_place", {"query": "Qxzvwq"}),
    ("get_weather", {"city": MISSED_PLACE}),
]
# MET Norway gives hours at first, and then periods of six.
FAILED_OVER = [
    ("get_weather", {"city": "Bergen"}),
    ("get_forecast", {"city": "Bergen", "start": "2026-12-31", "time_of_day": "all"}),
    ("get_forecast", {"city": "Bergen", "start": "tomorrow", "days": 7, "units": "imperial"}),
]
IN_DEMO = ("get_weather", {"city": "Albuquerque"})

PASSWORDS = {
    name: f"made-up password of {name}"
    for name in ("boss", "operator", "viewer", "departed", "locked-out")
}
PEOPLE = f"""
from django.contrib.auth.models import Group, Permission, User
users = {{
    name: User.objects.create_user(
        name, password=password, is_staff=True, is_superuser=name == "boss"
    )
    for name, password in {PASSWORDS!r}.items()
}}
users["operator"].groups.add(Group.objects.get(name="Operators"))
allowed = Permission.objects.filter(codename__in=["view_place", "view_report"])
users["viewer"].user_permissions.set(allowed)
"""
KEYS = {
    "active": ["--scope", "weather", "--scope", "metrics"],
    "stores": ["--scope", "vector_stores:read", "--scope", "vector_stores:write"],
    "personal": personal.KEY_FLAGS,
    "listed": ["--tool", "get_weather"],
    "spent": ["--per-day", "1"],
    **{name: [] for name in ("unused", "rotated", "replaced", "paused", "expired", "revoked")},
}
LATER_CHANGES = """
from django.contrib.auth.models import User
from django.utils import timezone
from weathermcp.keys.models import ApiKey
ApiKey.objects.filter(name="paused").update(paused=True, note="Zoë's laptop")
ApiKey.objects.filter(name="expired").update(expires_at=timezone.now())
User.objects.filter(username="departed").update(is_active=False)
"""
CHECK_HEALTH = ["weathermcp.health.tasks.check_health"]


def play(install, upstreams, routes):
    """Return the plan for reading it all back: the secrets, the pages and the questions."""
    upstreams.reset()
    install = install.with_settings(accounts.SETTINGS)
    with clock.stopped_at(EARLIER):
        keys = {name: install.run("keys", "create", name, *KEYS[name]).strip() for name in KEYS}
        install.python(PEOPLE)
        with install.serving() as server:
            _ask(server.client(keys["active"]), STALE)
        with failing(upstreams, ["nws", "open_meteo_marine"]):
            install.run_tasks(CHECK_HEALTH)
    with clock.stopped_at(NOW):
        with failing(upstreams, ["nws"]):  # One incident ends, and one stays open.
            install.run_tasks(CHECK_HEALTH)
        install.ask_demo(*IN_DEMO)
        with install.serving() as server, accounts.company_provider():
            sessions = _log_people_in(server)
            with console.browser(server, sessions["boss"]) as boss:
                keys |= _administer(boss, keys)
                _make_calls(server, keys, upstreams)
                _use_the_other_families(server.client(ENVIRONMENT_KEY), boss, upstreams)
                personal_questions = personal.play(install, server.client(keys["personal"]))
                people = accounts.play(install, server, boss)
                # The first key in the list is the environment's, which has fewer pages.
                key_page = f"{console.key_page(boss, 'active')}change/"
                pages = console.reachable_pages(boss, [key_page, *routes])
        install.python(LATER_CHANGES)
        personal.leave_notices_waiting(install, keys["personal"])
        install.run("keys", "create", "announced", "--expires", "2026-12-31")
        assert "announced" in send_notices(install, upstreams)
        install.run("keys", "create", "unannounced", "--expires", "2026-12-31")
        spool = _spool_a_record(install, keys["active"])  # Last, since any start would move it.
    return {
        "time": READ_AT,
        "secret_key": (install.settings["WEATHERMCP_HOME"] / "secret-key").read_text(),
        "keys": keys | {"environment": ENVIRONMENT_KEY},
        "passwords": PASSWORDS,
        "sessions": sessions,
        "pages": pages,
        "questions": [*FRESH, *FAILED_OVER, *STALE],
        "demo_question": IN_DEMO,
        "settings": accounts.SETTINGS,
        "people": people,
        "personal_questions": personal_questions,
        "missed_place": MISSED_PLACE,
        "spool": spool,
    }


@contextmanager
def failing(upstreams, names=SERVICES):
    for name in names:
        upstreams[name].fault = "error"
    try:
        yield
    finally:
        for name in names:
            upstreams[name].fault = None


def send_notices(install, upstreams):
    """Return the subjects of those that the webhook is sent."""
    hook = upstreams["openai"]  # Any simulator can stand in for a webhook.
    hook.calls.clear()
    with patch.object(hook, "handler", lambda call: Response({})):
        hooked = install.with_settings({"NOTICE_WEBHOOK_URL": f"{upstreams.url}/openai/hook"})
        hooked.run_tasks(["weathermcp.health.tasks.send_notices"])
    return sorted(json.loads(call.body)["subject"] for call in hook.calls)


def _spool_a_record(install, key):
    """Return a dump of the spool."""
    with install.with_settings({"DATABASE_OUTAGE_SECONDS": 600}).serving() as server:
        mcp = server.client(key)
        mcp.answer("get_weather", city="London")
        with databases.refusing_records(install.settings):
            mcp.answer("get_weather", city="London", units="imperial")
            server.kill()
    with databases.spool_of(install.settings) as spool:
        assert spool.execute("SELECT count(*) FROM spooled").fetchone() == (1,)
        return "\n".join(spool.iterdump())


def _ask(mcp, questions):
    for tool, arguments in questions:
        mcp.result(tool, **arguments)


def _log_people_in(server):
    for _ in range(5):
        console.log_in(server, "locked-out", "a wrong guess")
    sessions = {
        name: console.log_in(server, name, password)
        for name, password in PASSWORDS.items()
        if name != "locked-out"
    }
    assert all(sessions.values()), sessions
    return sessions


def _administer(boss, keys):
    """Return the secrets that rotation gives."""
    console.submit(boss, "/admin/weather/place/add/", place="London").raise_for_status()
    console.submit(boss, f"{console.key_page(boss, 'revoked')}revoke/").raise_for_status()
    secrets = {}
    for name, hours in (("rotated", 24), ("replaced", 0)):
        page = console.submit(boss, f"{console.key_page(boss, name)}rotate/", overlap=hours)
        secrets[f"{name}, new secret"] = console.secret_on(page, like=keys[name])
    return secrets


def _make_calls(server, keys, upstreams):
    mcp = server.client(keys["active"])
    _ask(mcp, FRESH)
    with failing(upstreams, ["open_meteo_forecast"]):
        _ask(mcp, FAILED_OVER)
    with failing(upstreams, ["open_meteo_air_quality"]):
        _ask(mcp, [STALE[-1], ("get_air_quality", {"city": "Bergen"})])

    stores = server.client(keys["stores"])
    store = stores.answer("vector-store-create", name="=Notes", metadata={"owner": "Zoë"})
    stores.answer("vector-store-list")
    stores.answer("vector-store-get", vector_store_id=store["id"])
    stores.answer("vector-store-delete", vector_store_id=store["id"])

    client = {"name": "=client, in Łódź", "version": "1"}
    mcp.rpc(
        "initialize", {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}
    )
    mcp.rpc("resources/read", {"uri": "weather://current/London"})
    mcp.rpc("prompts/get", {"name": "daily_briefing", "arguments": {"city": "London"}})
    mcp.rpc("no/such/method")
    mcp.call("get_weather", city="too long " * 2000)
    callers = [keys[name] for name in keys if name != "unused"]
    for secret in (*callers, keys["spent"], ENVIRONMENT_KEY, "no-such-key"):
        server.client(secret).call("get_weather", city="London")


def _use_the_other_families(mcp, boss, upstreams):
    feed = {"name": "Wire", "url": f"{upstreams.url}/news_feeds/world", "topic": "world"}
    console.submit(boss, "/admin/weathermcp_news/newsfeed/add/", **feed).raise_for_status()
    mcp.answer("get_news")
    mcp.answer("get_exchange_rate", from_currency="USD", to_currency="JPY")
    mcp.answer("get_soccer_matches", team="Arsenal")

    store = {"vector_store_id": mcp.answer("vector-store-create")["id"]}
    file_id = mcp.answer("vector-store-file-add", **store, filename="a.md", text="Rain")["id"]
    mcp.answer("vector-store-update", **store, name="Notes")
    mcp.answer("vector-store-file-list", **store)
    mcp.answer("vector-store-search", **store, query="rain")
    mcp.answer("vector-store-file-remove", **store, file_id=file_id)
    # A file is noted as someone else's before it is attached, even if OpenAI then cannot find it.
    mcp.refusal("vector-store-file-add", **store, file_id="file-elsewhere")
