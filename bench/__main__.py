import argparse
import importlib
import os
import platform
import signal
import sys

import django

BENCHMARKS = [
    "speed",
    "mix",
    "crowds",
    "warnings",
    "watches",
    "fairness",
    "drill",
    "memory",
    "idle",
    "stress",
    "history",
    "starts",
    "places",
    "release",
]
IN_MIX = ("memory", "idle", "release")  # Each of the others is the `run` of its own module.
LONGEST_MINUTES = 45  # For each.

parser = argparse.ArgumentParser(prog="bin/bench")
parser.add_argument("names", nargs="*", metavar="name", help=f"Any of: {', '.join(BENCHMARKS)}.")
names = parser.parse_args().names or BENCHMARKS
if not set(names) <= set(BENCHMARKS):
    parser.error(f"choose from {', '.join(BENCHMARKS)}")

# The tests' settings: throwaway data, and no upstream that is not on loopback.
os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
os.environ.setdefault("TEST_DATABASE", "postgresql")
django.setup()

# Leaving by an exception stops the servers too.
signal.signal(signal.SIGALRM, lambda *_: sys.exit(f"Stopped after {LONGEST_MINUTES} minutes."))
signal.signal(signal.SIGTERM, signal.default_int_handler)
print(f"{os.cpu_count()} cores, Python {platform.python_version()}, {os.environ['TEST_DATABASE']}")
rig = importlib.import_module("bench.rig")
with importlib.import_module("tests.harness.upstreams").simulated_upstreams() as upstreams:
    for name in names:
        print(f"\n== {name}", flush=True)
        signal.alarm(60 * LONGEST_MINUTES)
        upstreams.reset()
        rig.start_afresh()
        module, function = ("mix", f"run_{name}") if name in IN_MIX else (name, "run")
        getattr(importlib.import_module(f"bench.{module}"), function)(upstreams)
if rig.missed_targets:
    sys.exit("\nMissed targets:\n" + "\n".join(f"  {label}" for label in rig.missed_targets))
