"""Watches, notices and channels in the console, and on a person's own page."""

import pytest
from django.contrib.auth.models import User

from tests.harness.client import Client
from tests.harness.console import PASSWORD, log_in, open_tab, opened, user_page
from tests.harness.oauth import App
from tests.harness.watches import CRANE, owner_of
from tools.weather.models import Watch
from weathermcp.audit import trail
from weathermcp.notifications import channels, outbox
from weathermcp.notifications.models import Channel, Notice

WATCHES = "/admin/weather/watch/"
NOTICES, CHANNELS = (f"/admin/weathermcp_notifications/{name}/" for name in ("notice", "channel"))
ALWAYS_BROKEN = CRANE | {"name": "<b>Crane</b>", "max_wind_gusts": 1}


def test_an_admin_sees_each_watch_with_its_notices_and_can_stop_it(mcp, admin, receiver):
    channels.add("<i>Room</i>", receiver.url, owner_of("site"))
    mcp.answer("watch_weather", **ALWAYS_BROKEN)
    outbox.deliver_due()
    own_page = f"{WATCHES}{Watch.objects.get().pk}/"
    expected = {
        WATCHES: ["Breached", "Key site", "No worker is running", "use 1 of the 74 places"],
        f"{own_page}change/": ["is forecast to be out of limits", "the channel &lt;i&gt;Room"],
        NOTICES: ["is forecast to be out of limits", "Sent</span> &lt;i&gt;Room"],
    }
    for url, words in expected.items():
        text = admin.get(url).text
        assert [each for each in [*words, "&lt;b&gt;Crane"] if each not in text] == [], url
        assert "<b>Crane" not in text
    opened(admin, f"{own_page}delete/")()
    assert not Watch.objects.exists()
    assert "as an admin has ended it" in Notice.objects.latest("pk").text
    change = trail.change_of(trail.entries().latest("pk"))
    assert (change.action, change.actor, change.target) == ("stop_watch", "admin", "site")


def test_an_operator_sees_none_of_it(mcp, operator, receiver):
    channel = channels.add("Room", receiver.url, owner_of("site"))
    mcp.answer("watch_weather", **CRANE)
    urls = [
        WATCHES,
        f"{WATCHES}{Watch.objects.get().pk}/change/",
        NOTICES,
        CHANNELS,
        f"{CHANNELS}add/",
    ]
    assert [operator.get(url).status_code for url in urls] == [403] * 5
    assert operator.post(f"{CHANNELS}{channel.pk}/test/").status_code == 403
    assert receiver.posts == []


def test_a_refused_address_is_not_sent_back(mcp, admin):
    page = opened(admin, f"{CHANNELS}add/")(
        name="Room", url="hush://hush", owner=owner_of("site").id
    )
    assert "not an address that Apprise can use" in page.text
    assert ("hush" in page.text, Channel.objects.count()) == (False, 0)


def test_a_person_sees_and_stops_only_their_own(http, oauth, alice, mcp, admin):
    assert "You have none. Ask your assistant" in alice.get("/accounts/").text
    mcp.answer("watch_weather", **CRANE | {"name": "The key's"})
    assistant = Client(http, App(http).connect(alice).tokens["access_token"])
    for name in ("<b>Crane</b>", "Other"):
        assistant.answer("watch_weather", **ALWAYS_BROKEN | {"name": name})
    text = alice.get("/accounts/").text
    shown = ["&lt;b&gt;Crane", "Breached", "is forecast to be out of limits", "Nobody will be told"]
    assert [each for each in shown if each not in text] == []
    assert "The key" not in text
    stop = opened(alice, "/accounts/", "Watches")
    assert (
        "no watch of that name" in stop(stop=Watch.objects.get(name="The key's").folded_name).text
    )
    stop(stop=Watch.objects.get(name="<b>Crane</b>").folded_name)
    assert sorted(each.name for each in Watch.objects.all()) == ["Other", "The key's"]
    opened(admin, user_page("alice", "delete"))()
    assert [each.name for each in Watch.objects.all()] == ["The key's"]


@pytest.mark.drill
@pytest.mark.once
def test_an_admin_adds_a_channel_and_presses_test(serve, page, mcp, mail):
    User.objects.create_superuser("admin", password=PASSWORD)
    log_in(page, serve("--only", "web").ready(), "admin")
    open_tab(page, "Watches")
    page.get_by_role("link", name="Channels").click()
    page.get_by_role("link", name="Add channel").click()
    page.get_by_label("Name").fill("Site office")
    page.get_by_label("Address").fill(mail.url)
    page.get_by_label("Owner").select_option(label="Team Cranes")
    page.get_by_role("button", name="Save").click()
    page.get_by_role("button", name="Test Site office").click()
    page.get_by_text("A test message was sent").wait_for()
    assert [message["Subject"] for message in mail.messages] == ["Test"]
    page.get_by_role("link", name="Remove").click()
    page.get_by_role("button", name="Yes").click()
    page.get_by_text("No channels yet").wait_for()
