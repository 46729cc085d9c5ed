import os

from django.core.wsgi import get_wsgi_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "weathermcp.settings")
django_application = get_wsgi_application()

from weathermcp.gateway import middleware  # noqa: E402 - it needs the apps that the line above loads.

application = middleware.wrap(django_application)
