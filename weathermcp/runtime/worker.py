"""The Celery process: `python -m weathermcp.runtime.worker ROLE SUPERVISOR_PID [--demo]`.

The role is `worker` or `beat` for `serve --only`. A plain `serve` gives `both`, and starts this
process after a web process has set everything up.
"""

import os
import sys
import traceback
from contextlib import chdir

from django.conf import settings

from weathermcp.runtime import CANNOT_START, child
from weathermcp.storage import threads


def main(role: str, supervisor: int, demo: bool) -> None:
    try:
        with child.starting(supervisor):
            _load(role, demo)
    except child.CannotStart as error:
        print(f"weathermcp: {error}", file=sys.stderr)
        sys.exit(CANNOT_START)
    except Exception:
        traceback.print_exc()
        sys.exit(CANNOT_START)
    _run(role)


def _load(role: str, demo: bool) -> None:
    is_alone = role != "both"
    if is_alone:
        child.set_up_data(for_calls=demo)  # The simulators read the same files.
    if demo:
        from weathermcp import simulation

        # The web processes' simulator would look like an outage whenever they stop first.
        simulation.start_demo()
    if is_alone:
        from weathermcp.gateway import recovery

        recovery.keep_running()  # This lets a machine with no web process empty its spool too.
    os.environ["CELERY_SKIP_CHECKS"] = "1"  # Django's checks would load every page's code.
    # Celery imports from the working folder before any other. Afterwards, a relative path in a
    # setting must mean what it does in a web process.
    with chdir(settings.WEATHERMCP_HOME):
        from weathermcp.celery import app

        app.loader.init_worker()


def _run(role: str) -> None:
    from celery.beat import Service

    from weathermcp.celery import app

    def beat() -> None:
        # Service does not read this setting, and its default would keep a file.
        Service(app, scheduler_cls=app.conf.beat_scheduler).start()

    if role == "beat":
        beat()
        return
    worker = app.Worker(
        quiet=True, without_gossip=True, without_mingle=True, without_heartbeat=True
    )
    if role == "both":  # Celery's own `--beat` would add a process, and refuses Windows.
        threads.Loop("beat", beat).keep_running()
    worker.start()
    sys.exit(worker.exitcode)


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), "--demo" in sys.argv)
