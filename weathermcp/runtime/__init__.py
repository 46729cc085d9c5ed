"""Running the service: `serve`, `stdio` and `doctor`."""

GRACE_SECONDS = 17  # A stopping process has this long, which is enough for any call to end.
CANNOT_START = 78  # The Celery process exits with this, having said why. It is BSD's EX_CONFIG.
