"""Reads back what has been recorded."""

import csv
import io
import json

from django.core.management import call_command

from weathermcp.history import usage


def exported(form="jsonl", *flags):
    """Run `history export`, and return its rows."""
    output = io.StringIO(newline="")
    call_command("history", "export", "--format", form, *flags, stdout=output)
    output.seek(0)
    return list(csv.DictReader(output)) if form == "csv" else [json.loads(line) for line in output]


def counted(dimension):
    """Return the all-time number of calls for each value of a dimension of the usage rollups."""
    return {row.value: row.calls for row in usage.ranking(usage.all_time(), dimension)}
