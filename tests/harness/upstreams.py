import os
from contextlib import contextmanager

from django.conf import settings

from weathermcp import simulation
from weathermcp.upstream.services import SERVICES


@contextmanager
def simulated_upstreams():
    """Points this process and its children at the simulator, without putting them in demo mode."""
    with simulation.running() as running:
        for service in SERVICES.values():
            # Photon's URL switches it on, which its fixture does. A news feed has its own.
            if service.url_setting in ("PHOTON_URL", ""):
                continue
            url = os.environ[service.url_setting] = f"{running.url}/{service.name}"
            setattr(settings, service.url_setting, url)
        yield running
