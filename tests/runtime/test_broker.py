"""The default broker, which keeps messages as files in the data folder."""

import errno
from contextlib import suppress
from pathlib import Path

import pytest
from celery.beat import Scheduler
from kombu.exceptions import OperationalError

from weathermcp.celery import app

pytestmark = pytest.mark.once


@pytest.fixture
def broker(tmp_path):
    app.loader.import_default_modules()
    with app.connection_for_write(transport_options={"folder": str(tmp_path)}) as connection:
        yield connection


def send_every_tick(broker):
    scheduler = Scheduler(app)
    for entry in scheduler.schedule.values():
        scheduler.apply_async(entry, producer=app.amqp.Producer(broker), advance=False)


def take_all(broker):
    return list(iter(lambda: broker.default_channel.basic_get("celery", no_ack=True), None))


def test_while_no_worker_runs_only_the_latest_tick_of_each_task_waits(broker, tmp_path):
    for _ in range(3):
        send_every_tick(broker)
    assert len(list(tmp_path.iterdir())) == len(app.conf.beat_schedule)
    ticks = [message.headers for message in take_all(broker)]
    assert sorted(tick["task"] for tick in ticks) == sorted(app.conf.beat_schedule)
    assert all(tick["expires"] for tick in ticks)
    assert list(tmp_path.iterdir()) == []


def test_other_tasks_are_all_delivered_in_order(broker):
    for number in range(3):
        app.send_task("acme.tasks.add", [number], connection=broker, ignore_result=True)
    assert [message.payload[0] for message in take_all(broker)] == [[0], [1], [2]]


@pytest.mark.parametrize("content", [b"", b'{"body": "W1td', b"\0\xff", b"[]"])
def test_a_damaged_file_is_dropped(broker, tmp_path, content):
    (tmp_path / "1_a.celery.msg").write_bytes(content)
    send_every_tick(broker)
    assert len(take_all(broker)) == len(app.conf.beat_schedule)
    assert list(tmp_path.iterdir()) == []


def test_a_full_disk_leaves_no_file_and_sending_works_afterwards(broker, tmp_path, monkeypatch):
    def fill_up(path, *args, **kwargs):
        path.touch()
        raise OSError(errno.ENOSPC, "No space left on device")

    def send():
        app.send_task("acme.tasks.add", connection=broker, ignore_result=True, retry=False)

    with monkeypatch.context() as full, suppress(OSError, OperationalError):
        full.setattr(Path, "write_text", fill_up)
        send()
    assert list(tmp_path.iterdir()) == []
    send()
    assert len(take_all(broker)) == 1
