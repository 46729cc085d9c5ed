"""Has a feed parsed in a process of its own.

A small malformed feed can keep the parser busy for minutes, and a thread cannot be stopped.
"""

import json
import subprocess
import sys
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

PACKAGES = Path(__file__).resolve().parents[2]  # The folder that holds `tools`.


class Story(NamedTuple):
    title: str
    link: str
    published: datetime | None
    summary: str


def stories_in(body: bytes, content_type: str, url: str, seconds: float) -> list[Story]:
    """Raises ValueError for what is no feed, and TimeoutError."""
    # Not as arguments, which other users can see: the address may hold a token.
    heading = json.dumps([content_type, url]).encode()
    try:
        done = subprocess.run(
            [sys.executable, "-m", "tools.news.parser"],
            input=heading + b"\n" + body,
            capture_output=True,
            cwd=PACKAGES,
            timeout=seconds,
        )
    except subprocess.TimeoutExpired:
        raise TimeoutError from None
    return [
        Story(title, link, published and datetime.fromisoformat(published), summary)
        for title, link, published, summary in json.loads(done.stdout)  # Empty if it failed.
    ]
