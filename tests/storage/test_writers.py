"""SQLite has one writer at a time. Ours take turns, and do their slow work outside the lock."""

import subprocess
import threading
from contextlib import contextmanager

import pytest
from django.contrib.auth.hashers import get_hasher
from django.contrib.auth.models import User
from django.db import connection, transaction

from tests.harness.console import opened, user_page
from tests.harness.processes import PROGRAM, environment
from tests.harness.programs import wait_until
from tools.news import feeds
from tools.news.models import Article, NewsFeed
from tools.news.tasks import refresh_feeds
from weathermcp.simulation import Response
from weathermcp.storage import markers, threads
from weathermcp.storage.models import Marker

pytestmark = pytest.mark.once

# Its next transaction begins as soon as the last has ended, until its input is closed.
GREEDY_WRITER = """
import select, sys, time
from django.db import transaction
from weathermcp.storage import markers
while not select.select([sys.stdin], [], [], 0)[0]:
    with transaction.atomic():
        markers.touch("greedy")
        time.sleep(0.1)
"""


@contextmanager
def greedy_process():
    command = [*PROGRAM, "shell", "--command", GREEDY_WRITER]
    with subprocess.Popen(command, env=environment(), stdin=subprocess.PIPE) as writer:
        yield
    assert writer.returncode == 0


@contextmanager
def greedy_thread():
    stop = threading.Event()

    def write():
        while not stop.is_set():
            with transaction.atomic():
                markers.touch("greedy")
                stop.wait(0.02)

    writer = threads.start("greedy", write)
    try:
        yield
    finally:
        stop.set()
        writer.join()


@pytest.mark.parametrize(
    "greedy", [greedy_thread, pytest.param(greedy_process, marks=pytest.mark.drill)]
)
def test_a_writer_that_never_pauses_starves_no_other(greedy):
    def turns():
        return sum(Marker.objects.filter(name="greedy").values_list("version", flat=True))

    with greedy():
        for _ in range(5):
            seen = turns()
            before = wait_until(lambda seen=seen: turns() > seen and turns(), 60)
            with transaction.atomic():
                assert turns() - before <= 3  # One, unless this thread was slow to join the queue.


@pytest.fixture
def under_the_lock(monkeypatch):
    """Watches a function. The list gets, for each call, whether its thread held the write lock."""

    def watch(owner, name):
        calls, function = [], getattr(owner, name)

        def watched(*arguments):
            calls.append(connection.has_lock)
            return function(*arguments)

        monkeypatch.setattr(owner, name, watched)
        return calls

    return watch


def test_articles_are_indexed_outside_the_lock(upstreams, under_the_lock):
    feed = b'<rss version="2.0"><channel><item><title>Rate cut</title></item></channel></rss>'
    upstreams["news_feeds"].handler = lambda call: Response(feed)
    NewsFeed.objects.create(name="Money", url=f"{upstreams.url}/news_feeds/money")
    calls = under_the_lock(feeds, "search_text")
    refresh_feeds()
    assert (calls, Article.objects.get().words) == ([False], " rate cut ")


def test_passwords_are_hashed_outside_the_lock(admin, under_the_lock, settings):
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]  # For its speed.
    calls = under_the_lock(get_hasher(), "encode")
    first, second = "a long first password", "a long second password"
    opened(admin, "/admin/auth/user/add/")(username="bea", password1=first, password2=first)
    opened(admin, user_page("bea", "password"))(
        password1=second, password2=second, password_hash="md5$chosen$by-the-browser"
    )
    assert calls == [False, False]
    assert User.objects.get(username="bea").check_password(second)
