"""The bundle's entry point: `weathermcp stdio`, with the settings that the user gave the host."""

import os
import sys

from weathermcp.__main__ import main

sys.argv = ["weathermcp", "stdio"]
if url := os.environ.get("BUNDLE_URL", "").strip():
    sys.argv += ["--url", url]
if os.environ.get("BUNDLE_DEMO") == "true":
    sys.argv += ["--demo"]
main()
