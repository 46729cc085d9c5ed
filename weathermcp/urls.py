from django.contrib import admin
from django.urls import include, path

from weathermcp.api.root import api as admin_api
from weathermcp.console import public
from weathermcp.console.public import landing_page
from weathermcp.gateway.endpoint import api
from weathermcp.health import views as health

# `gateway.middleware` has already turned /mcp/ and /mcp/{key} into /mcp.
urlpatterns = [
    path("", landing_page, name="landing"),
    path("accounts/", include("weathermcp.accounts.views")),
    path("accounts/", include("weathermcp.accounts.sign_in.urls")),
    path("admin/", admin.site.urls),
    path("api/v1/", admin_api.urls),
    path("health", health.status_page, name="health"),
    path("healthz", health.alive),
    path("readyz", health.ready),
    path("metrics", health.prometheus),
    path("", api.urls),
    path("", include("weathermcp.accounts.oauth.endpoints")),
]

handler400 = public.bad_request
handler403 = public.forbidden
handler404 = public.not_found
handler500 = public.server_error
