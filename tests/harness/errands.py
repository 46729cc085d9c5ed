from concurrent.futures import wait

from weathermcp.datasets import errands


def finish_errands():
    """Waits for the fetches that go on after their calls have ended."""
    wait([errand._result for errand in list(errands._errands.values())])
