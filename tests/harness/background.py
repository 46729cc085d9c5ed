from concurrent.futures import wait

from weathermcp.datasets import background


def finish_background_fetches():
    """Waits for the fetches that go on after their calls have ended."""
    wait([fetch._result for fetch in list(background._fetches.values())])
