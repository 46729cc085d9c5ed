"""Watches with real web and worker processes."""

from datetime import timedelta

import pytest
from django.contrib.auth.models import User
from django.utils import timezone

from tests.harness.processes import manage
from tests.harness.programs import wait_until
from tests.harness.watches import CRANE, forget_the_weather, owner_of
from tools.weather.models import Watch
from weathermcp.notifications import channels
from weathermcp.notifications.models import Delivery, Notice

pytestmark = pytest.mark.drill


def test_a_notice_survives_a_kill_in_mid_delivery_and_two_workers_make_it_once(
    serve, mcp, sky, receiver, mail
):
    sky()
    channels.add("Room", receiver.url, owner_of("site"))
    mcp.answer("watch_weather", **CRANE)
    receiver.may_answer.clear()
    sky(gusts=70)
    forget_the_weather()
    server = serve(WATCH_INTERVAL_SECONDS=1)
    wait_until(lambda: receiver.posts, 90)
    server.kill()
    assert Delivery.objects.get().state == "waiting"

    receiver.may_answer.set()
    channels.add("Mail", mail.url, owner_of("site"))
    Delivery.objects.update(due_at=timezone.now())  # In place of waiting a minute.
    servers = [serve(WATCH_INTERVAL_SECONDS=1), serve("--only", "worker", WATCH_INTERVAL_SECONDS=1)]
    for each in servers:
        each.pid_of("worker")
    sky()
    forget_the_weather()
    wait_until(lambda: mail.messages and len(receiver.posts) == 3, 90)
    assert [each.fields["kind"] for each in Notice.objects.order_by("pk")] == ["breach", "cleared"]
    assert [post.json["title"].split()[1] for post in receiver.posts] == ["out", "out", "cleared"]


@pytest.mark.once
def test_with_no_worker_a_web_process_tells_the_owner_by_mail(serve, mcp, mail):
    channels.add("Mail", mail.url, owner_of("site"))
    mcp.answer("watch_weather", **CRANE | {"max_wind_gusts": 500})
    long_ago = timezone.now() - timedelta(hours=3, minutes=1)
    Watch.objects.update(looked_at=long_ago, checked_at=long_ago)
    server = serve("--only", "web", HEALTH_INTERVAL_SECONDS=1).ready()
    wait_until(lambda: mail.messages, 60)
    assert mail.messages[0]["Subject"] == "Crane: not being checked"
    assert server.health()["checks"]["watches"]["status"] == "degraded"


@pytest.mark.once
def test_the_demos_sample_watch_fires_and_stays_out_of_the_real_data(serve, mail):
    User.objects.create_superuser("admin")
    assert manage("channels", "add", "Mail", mail.url, "--person", "admin").returncode == 0
    serve("--demo")
    wait_until(lambda: mail.messages, 120)
    assert mail.messages[0]["Subject"].startswith("[simulated] Sample crane lift: out of limits")
    assert [model.objects.in_this_mode().count() for model in (Watch, Notice)] == [0, 0]
