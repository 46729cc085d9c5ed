"""The `history export` command."""

from datetime import timedelta

import pytest
from django.core.management import CommandError, call_command
from django.utils import timezone

from tests.harness.client import Client, message
from tests.harness.history import exported
from weathermcp.history import export, recording
from weathermcp.history.entries import Entry


def test_csv_cells_never_start_a_formula(mcp):
    mcp.post(message("=1+1"), headers={"User-Agent": '@SUM(1,2)"'})
    (row,) = exported("csv")
    assert (row["method"], row["client"]) == ("'=1+1", "'@SUM(1,2)\"")


def test_export_pages_through_records_of_the_same_instant(monkeypatch):
    monkeypatch.setattr(export, "PAGE", 2)
    now = timezone.now()
    entries = [Entry(time=now - timedelta(seconds=ago)) for ago in (0, 5, 5, 5, 9)]
    recording.write(entries, 5)
    assert [row["request_id"] for row in exported()] == [
        entries[n].request_id for n in (4, 1, 2, 3, 0)
    ]


def test_an_empty_key_does_not_export_everyones_records():
    with pytest.raises(CommandError, match="--key: It is empty"):
        call_command("history", "export", "--key", "")


@pytest.mark.parametrize(
    ("flags", "hours"),
    [
        ("--since 2026-12-25", [0, 14, 16]),
        ("--until 2026-12-24", [23]),
        ("--since 2026-12-25T14:00 --until 2026-12-25T16:00", [14]),
        ("--since 2026-12-25T15:00+01:00 --key bob", [16]),
    ],
)
def test_export_takes_times_and_a_key(http, make_key, clock, flags, hours):
    alice, bob = Client(http, make_key("alice")), Client(http, make_key("bob"))
    for at, caller in (("24T23", bob), ("25T00", alice), ("25T14", alice), ("25T16", bob)):
        clock(f"2026-12-{at}:00:00.1Z")
        caller.rpc("ping")
    assert [int(row["time"][11:13]) for row in exported("jsonl", *flags.split())] == hours


@pytest.mark.parametrize("flag", ["--since=03/04/2026", "--until=2026-02-30", "--key=nobody"])
def test_export_names_a_flag_that_it_cannot_use(flag):
    with pytest.raises(CommandError, match=flag.partition("=")[0]):
        exported("csv", flag)
