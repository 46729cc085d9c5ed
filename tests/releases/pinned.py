"""The pinned releases: each is a folder here, and a venv in .envs."""

import gzip
import json
from pathlib import Path
from typing import NamedTuple

from tests.harness.processes import ROOT

FOLDER = Path(__file__).parent


class Release(NamedTuple):
    number: str

    def __str__(self):
        return f"release-{self.number}"

    @property
    def commit(self):
        return self.read("commit").strip()

    @property
    def venv(self):
        return ROOT / ".envs" / str(self)

    @property
    def program(self):
        return (str(self.venv / "bin/weathermcp"),)

    def is_before(self, number):
        return int(self.number) < number

    def read(self, name):
        content = (FOLDER / self.number / name).read_bytes()
        text = (gzip.decompress(content) if name.endswith(".gz") else content).decode()
        return json.loads(text) if ".json" in name else text

    def write(self, name, value):
        text = json.dumps(value, indent=1, ensure_ascii=False) + "\n" if ".json" in name else value
        content = gzip.compress(text.encode(), mtime=0) if name.endswith(".gz") else text.encode()
        (FOLDER / self.number / name).write_bytes(content)


RELEASES = [
    Release(number)
    for number in sorted((pin.parent.name for pin in FOLDER.glob("*/commit")), key=int)
]
