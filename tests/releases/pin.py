"""What bin/pin-release runs once the release is installed."""

import re
import subprocess
import tempfile
from pathlib import Path

from django.conf import settings

from tests.harness.upstreams import simulated_upstreams
from tests.releases import databases, offer, reading, scenario
from tests.releases.installs import Install
from tests.releases.pinned import Release


def page_of(release, name):
    return subprocess.check_output(["git", "show", f"{release.commit}:docs/{name}"], text=True)


def pin_offer(release, folder):
    install = Install(release.program, databases.empty_data(folder / "offer"))
    offered = offer.take(install, release.venv / "bin/python")
    # Python and the libraries read variables too, and those are not ours to keep.
    page = page_of(release, "settings.md")
    documented = set(re.findall(r"`([A-Z][A-Z_]+)`", page))
    offered["settings"] = {
        name: each for name, each in offered["settings"].items() if name in documented
    }
    release.write("offer.json", offered)
    release.write("manual.json", offer.words_in(page_of(release, "families.md")))
    return offered


def pin_data(release, offered, upstreams, folder, postgres):
    vendor = "postgresql" if postgres else "sqlite"
    data = databases.empty_data(folder / vendor, postgres)
    plan = scenario.play(Install(release.program, data), upstreams, offered["routes"])
    empty = [table for table in offered["columns"] if not databases.rows(data, table)]
    script = databases.dump(data)

    # What the release itself reads from the dump is what every later version must read.
    copy = databases.empty_data(folder / f"{vendor}-copy", postgres)
    reading.restore(copy, script, plan)
    seen = reading.read_back(Install(release.program, copy), upstreams, plan)
    release.write(f"{vendor}.sql.gz", script)
    release.write(f"{vendor}.json.gz", {"plan": plan, "seen": seen})

    asked = {record["tool"] for record in seen["history"]["jsonl"]}
    print(f"{vendor}: tables left empty: {', '.join(empty) or 'none'}.")
    print(
        f"{vendor}: tools never called: {', '.join(offered['arguments'].keys() - asked) or 'none'}."
    )


def pin(number):
    release = Release(number)
    with simulated_upstreams() as upstreams, tempfile.TemporaryDirectory() as folder:
        offered = pin_offer(release, Path(folder))
        for postgres in (None, settings.POSTGRES):
            pin_data(release, offered, upstreams, Path(folder), postgres)
