"""What the scenario's callers save for themselves: preferences, named places and watches, and the
notices that reach their channels and webhooks."""

import base64
import json

from tests.harness.client import MODERN, headers_for, message

KEY_FLAGS = ["--scope", "weather", "--scope", "preferences", "--scope", "watches", "--team", "Łódź"]
PREFERENCES = {
    "home": "Leeds, UK",
    "units": "imperial",
    "wind_unit": "kn",
    "country": "CA",
    "language": "de",
    "detail": "summary",
}
# Each of these is answered with the help of something that was saved.
QUESTIONS = [
    ("set_preferences", {}),
    ("get_weather", {}),
    ("get_weather", {"city": "London"}),
    ("get_weather", {"city": "Zoë's cabin"}),
    ("get_weather", {"city": "Depot"}),
    ("get_weather", {"city": "Head office"}),
    ("compare_weather", {"cities": ["Huts"], "start": "tomorrow"}),
]
EVENT = {"name": "weather.notice"}
WEBHOOK = {
    "mode": "webhook",
    "url": "https://hooks.invalid/made-up-token",
    "secret": f"whsec_{base64.b64encode(b'a made-up secret for signing').decode()}",
}
WINDY = {"cities": ["Huts"], "max_wind_gusts": 1, "tell_team": True}

# A stored address outlives any server that a test could start, and a webhook's must be public. So
# these scripts replace the last step of sending, and print what would have gone where.
FAKE_SENDERS = """
import json
from unittest.mock import patch
from weathermcp.celery import app
from weathermcp.notifications import channels, webhooks
from weathermcp.notifications.models import NotDelivered
app.loader.import_default_modules()
sent = []
def send(*message):
    if IS_DOWN:
        raise NotDelivered("it answered with status 503")
    sent.append(message)
patch.object(channels, "_notify", lambda url, title, text, *_: send(url, title, text) or "").start()
patch.object(webhooks.Webhook, "post", lambda to, *post: send(to.url, to.secret, *post)).start()
patch.object(webhooks.Webhook, "verify").start()
"""
CALL = """
import httpx
from weathermcp.wsgi import application
http = httpx.Client(transport=httpx.WSGITransport(application), base_url="http://localhost")
for body, headers in REQUESTS:
    reply = http.post("/mcp", json=body, headers=headers).json()
    assert not reply.get("result", {"isError": True}).get("isError"), reply
"""
CHECK_AND_DELIVER = """
for name in ("tools.weather.tasks.check_watches", "weathermcp.notifications.tasks.deliver_notices"):
    app.tasks[name].apply(throw=True)
print(json.dumps(sorted(sent, key=lambda each: each[0])))
"""


def play(install, mcp):
    """Return the questions that read it back."""
    install.run("places", "add", "Head office", "Paris, TX")
    install.run("places", "add", "Depot", "53.5,-2.25", "--team", "Łódź")
    mcp.answer("set_preferences", **PREFERENCES)
    mcp.answer("save_place", name="Zoë's cabin", city="Ben Nevis", elevation_m=900, group="Huts")
    mcp.answer("save_place", name="Boathouse", latitude=54.5, longitude=-3.0, group="Huts")
    mcp.answer("save_place", name="Sold", city="York, UK")
    mcp.answer("forget_place", name="Sold")
    for tool, arguments in QUESTIONS:
        mcp.answer(tool, **arguments)

    mcp.answer("watch_weather", name="Crane", **WINDY, time_of_day="07-17", until="2026-12-31")
    mcp.answer("watch_weather", name="Storms", cities=["Houston, TX"], warning_level="yellow")
    mcp.answer("watch_weather", name="Stopped", **WINDY)
    mcp.answer("stop_watch", name="Stopped")
    assert all(watch["notices"] for watch in mcp.answer("list_watches")["watches"])
    return [*QUESTIONS, ("list_watches", {})]


def leave_notices_waiting(install, key):
    """Add two channels and a webhook, each with a notice whose first try has failed."""
    install.run("channels", "add", "Own room", "json://chat.invalid/own", "--key", "personal")
    install.run("channels", "add", "Team room", "json://chat.invalid/team", "--team", "Łódź")
    watch = {"name": "watch_weather", "arguments": {"name": "Scaffold", **WINDY}}
    bodies = [
        message("events/subscribe", EVENT | {"delivery": WEBHOOK}, MODERN),
        message("tools/call", watch, MODERN),
    ]
    bearer = {"Authorization": f"Bearer {key}"}
    requests = [(body, headers_for(body, MODERN) | bearer) for body in bodies]
    install.python(f"IS_DOWN, REQUESTS = True, {requests!r}{FAKE_SENDERS}{CALL}{CHECK_AND_DELIVER}")


def deliver(install):
    """Return what is sent now. A watch that had forgotten what it has told would add to it."""
    sent = json.loads(install.python(f"IS_DOWN = False{FAKE_SENDERS}{CHECK_AND_DELIVER}"))
    assert len({address for address, *_ in sent}) == 3, sent
    return sent


def polled(mcp, now):
    """Return all of the caller's notices, as events."""
    reply = mcp.rpc("events/poll", EVENT | {"cursor": f"0.{now:.0f}"}, MODERN)
    return reply.json()["result"]["events"]
