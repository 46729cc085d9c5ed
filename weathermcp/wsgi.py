import os

from django import db
from django.core import cache, signals
from django.core.wsgi import get_wsgi_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "weathermcp.settings")
django_application = get_wsgi_application()

# These cost a tenth of a cached call, and have nothing to do: there is no query log and no Django
# cache, and each request closes its connection when it finishes.
signals.request_started.disconnect(db.reset_queries)
signals.request_started.disconnect(db.close_old_connections)
signals.request_finished.disconnect(cache.close_caches)

from weathermcp.gateway import edge  # noqa: E402 - it needs the apps that the line above loads.

application = edge.wrap(django_application)
