"""Channels, with a real mail server and a real HTTP server. It is Friday 25 December, 09:20 UTC."""

import io
import json
import shlex

import pytest
import requests
from django.core.management import CommandError, call_command

from tests.harness.company_network import HOST, CompanyNetwork, stand_in_for_the_resolver
from tests.harness.watches import CRANE, owner_of
from weathermcp.audit import trail
from weathermcp.keys.models import Owner
from weathermcp.notifications import channels, outbox
from weathermcp.notifications.models import Channel, Delivery, Notice
from weathermcp.storage import threads

pytestmark = pytest.mark.usefixtures("friday")
HOSTILE = "<b>A</b> @everyone [x](http://a.test)\r\nBcc: eve@example.org"


def command(line):
    output = io.StringIO()
    call_command("channels", *shlex.split(line), stdout=output, stderr=output)
    return output.getvalue()


@pytest.fixture
def breach(mcp, sky):
    """Makes a watch that tells of a breach at once."""
    sky({"2026-12-25T15:00Z": {"gusts": 70}})
    return lambda **change: mcp.answer("watch_weather", **CRANE | change)


def test_a_notice_goes_by_mail_and_names_stay_text(mcp, breach, mail):
    command(f"add Mail {mail.url} --key site")
    mcp.answer("save_place", name="<i>Yard</i> & Co", city="York, UK")
    breach(name=HOSTILE, cities=["<i>Yard</i> & Co"])
    outbox.deliver_due()
    outbox.deliver_due()
    (message,) = mail.messages
    assert (message["To"], message["Bcc"]) == ("ann@example.org", None)
    assert message["Subject"].endswith("Bcc: eve@example.org: out of limits at <i>Yard</i> & Co")
    text, html = (message.get_body([kind]) for kind in ("plain", "html"))
    assert text.get_content().startswith("<i>Yard</i> & Co is forecast to be out of limits")
    assert html is None or "<i>" not in html.get_content()


@pytest.mark.parametrize(
    "url",
    [
        "slack://T1JJ3T3L2/A1BRTD4JD/TIiajkdnlazkcOXrIdevi7FQ",
        f"discord://{'1' * 18}/{'a' * 64}",
        f"mmost://chat.test/{'a' * 26}",
        "workflows://teams.test:443/abcd/efgh",
        "tgram://123456789:abcdefg_hijklmnop/100",
    ],
)
@pytest.mark.once
def test_no_chat_service_gets_markup_a_link_or_a_mention(mcp, monkeypatch, url):
    """These have fixed hosts, so their requests are caught before they leave."""
    sent = []

    def catch(session, method, url, **options):
        sent.append(options["data"])
        response = requests.Response()
        response.status_code, response._content = 200, b"ok"
        return response

    monkeypatch.setattr(requests.Session, "request", catch)
    channels.send(channels.add("Chat", url, owner_of("site")), "@here [t](u)", HOSTILE)
    body = json.dumps(json.loads(sent[0]), ensure_ascii=False)
    assert "everyone" in body
    assert [each for each in ("<b>A", "@everyone", "@here", "](") if each in body] == []


def test_a_json_channel_gets_the_notices_fields_and_keeps_those_of_its_url(breach, receiver):
    channels.add("Room", f"{receiver.url}?:watch=mine&:message=text", owner_of("site"))
    breach()
    receiver.statuses = [503]
    outbox.deliver_due()
    Delivery.objects.update(due_at=Notice.objects.get().time)
    outbox.deliver_due()
    first, repeat = (post.json for post in receiver.posts)
    assert first == repeat
    assert (first["id"], first["kind"]) == (str(Notice.objects.get().pk), "breach")
    assert (first["watch"], first["text"]) == ("mine", Notice.objects.get().text)


def test_the_team_is_told_only_by_a_watch_that_says_so(breach, receiver):
    for owner in (owner_of("site"), Owner.of_team("cranes"), Owner.of_team("Others")):
        channels.add(owner.name, f"{receiver.url}/{owner.name}", owner)
    for tell_team, paths in ((False, ["/room/site"]), (True, ["/room/cranes", "/room/site"])):
        receiver.posts.clear()
        breach(tell_team=tell_team)
        outbox.deliver_due()
        assert sorted(post.path for post in receiver.posts) == paths


def test_a_failed_notice_is_tried_again_and_nothing_overtakes_it(mcp, breach, receiver, clock):
    channels.add("Room", receiver.url, owner_of("site"))
    breach(name="First")
    breach(name="Second")
    receiver.statuses = [500, 503]
    for moment, tries in (("09:20:30", 1), ("09:21:00", 1), ("09:21:40", 2), ("09:23:00", 2)):
        clock(f"2026-12-25T{moment}Z")
        outbox.deliver_due()
        assert len(receiver.posts) == tries
    assert "failing: it answered with status 503" in command("list")
    assert channels.failing_channels().startswith("1 of 1 cannot be sent to")
    assert "Sending to Room is failing" in mcp.text("list_watches")
    clock("2026-12-25T11:00Z")
    outbox.deliver_due()
    assert [post.json["title"].split(":")[0] for post in receiver.posts[2:]] == ["First", "Second"]
    assert receiver.texts[-1].endswith("(Sent late: this is from 2026-12-25 09:20 UTC.)")
    assert channels.failing_channels() == ""


def test_a_channel_is_given_up_after_a_day_and_a_notice_kept_for_thirty(breach, receiver, clock):
    channels.add("Room", receiver.url, owner_of("site"))
    breach()
    receiver.statuses = [500] * 3
    for day, state in (("26T09:00", "waiting"), ("26T09:30", "failed")):
        clock(f"2026-12-{day}Z")
        outbox.deliver_due()
        assert Delivery.objects.get().state == state
    for day, count in (("23", 1), ("25", 0)):
        clock(f"2027-01-{day}T09:00Z")
        outbox.prune()
        assert Notice.objects.count() == count


def test_a_message_that_is_rejected_holds_up_no_other(breach, receiver):
    channels.add("Room", receiver.url, owner_of("site"))
    breach(name="First")
    breach(name="Second")
    receiver.statuses = [413]
    outbox.deliver_due()
    assert [each.state for each in Delivery.objects.order_by("pk")] == ["failed", "sent"]


def test_workers_that_send_at_once_send_each_notice_once(breach, receiver):
    channels.add("Room", receiver.url, owner_of("site"))
    for number in range(5):
        breach(name=f"Crane {number}")
    threads.run_all(lambda _: outbox.deliver_due(), range(4))
    assert [post.json["title"][:7] for post in receiver.posts] == [f"Crane {n}" for n in range(5)]


def test_the_commands_never_show_or_store_the_address(mcp, receiver):
    said = command(f"add 'Site  office' {receiver.url}/hush --team Cranes")
    said += command("test 'site office'") + command("list") + command("list --json")
    assert json.loads(command("list --json")) == [
        {"name": "Site office", "owner": "team Cranes", "service": "JSON", "state": "working"}
    ]
    assert receiver.posts[0].path == "/room/hush"
    assert "hush" not in said + str([*Channel.objects.values(), *trail.entries().values()])
    receiver.statuses = [401]
    with pytest.raises(CommandError, match="Nothing was sent to Site office: it answered with"):
        command("test 'Site office'")
    command("remove 'Site office'")
    changes = map(trail.change_of, trail.entries().order_by("pk"))
    assert [each.action for each in changes if each.kind == "channel"] == ["create", "delete"]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("add Other hush://hush --key site", "not an address that Apprise can use"),
        ("add Other hush --key site", "not an address that Apprise can use"),
        ("add json://127.0.0.1/hush Other --key site", "Give the name first"),
        ("add room json://127.0.0.1/hush --key site", "Another channel has that name"),
        ("add Other json://127.0.0.1/hush", "one of the arguments"),
        ("remove Other", "No channel has that name"),
    ],
)
@pytest.mark.once
def test_a_bad_command_is_refused_without_repeating_the_address(mcp, receiver, line, words, capfd):
    command(f"add Room {receiver.url} --key site")
    with pytest.raises(CommandError, match=words) as refused:
        command(line)
    assert "hush" not in str(refused.value) + "".join(capfd.readouterr())


def test_a_lost_secret_key_shows_before_any_notice_fails(mcp, receiver, settings):
    channels.add("Room", receiver.url, owner_of("site"))
    settings.SECRET_KEY = "another"
    assert "stored under another SECRET_KEY" in command("list")
    assert "Nobody will be told" in mcp.text("watch_weather", **CRANE)


@pytest.mark.once
def test_a_channel_trusts_the_companys_authority(mcp, receiver, tmp_path, monkeypatch):
    stand_in_for_the_resolver(monkeypatch)[HOST] = ["127.0.0.1"]
    monkeypatch.setenv("no_proxy", "*")
    with CompanyNetwork(tmp_path) as company:
        url = f"jsons://{HOST}:{company.tls(receiver.server_port)}/room"
        channel = channels.add("Room", url, owner_of("site"))
        assert "could not be reached" in channels.test(channel)
        monkeypatch.setenv("SSL_CERT_FILE", str(company.authority))
        assert channels.test(channel) == ""
