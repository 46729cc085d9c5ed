"""Python runs this first in each process that has this folder on its path."""

import os

import time_machine

time_machine.travel(float(os.environ["STOPPED_CLOCK"]), tick=False).start()
