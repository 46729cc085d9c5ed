"""The summaries that have been reworded since a release, each with exactly what it may now be."""

import json
import os
from pathlib import Path

FILE = Path(__file__).with_name("reworded.json")


def is_agreed(released, today):
    """With UPDATE_WORDING=1 any wording is, and is written down for the change's reviewer."""
    agreed = json.loads(FILE.read_text())
    if os.environ.get("UPDATE_WORDING") and today not in agreed.setdefault(released, []):
        agreed[released].append(today)
        FILE.write_text(json.dumps(agreed, indent=1, ensure_ascii=False, sort_keys=True) + "\n")
    return today in agreed.get(released, ())
