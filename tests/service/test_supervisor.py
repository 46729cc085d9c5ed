import sys
import threading
from itertools import count

import pytest

from weathermcp.runtime import supervisor


@pytest.mark.once
@pytest.mark.parametrize("moment", range(8))
def test_a_signal_stops_it_at_any_moment(moment):
    """A handler runs on the thread that it interrupts, so it cannot wait for that one's locks."""
    stopping, moments = threading.Event(), count()

    def interrupt(frame, event, argument):
        if frame.f_globals is vars(threading) and event == "call" and next(moments) == moment:
            stopping.set()

    sys.setprofile(interrupt)
    try:
        assert supervisor.supervise({}, stopping)
    finally:
        sys.setprofile(None)
