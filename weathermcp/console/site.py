"""The admin site: the dashboard as its front page, and a row of tabs in place of the sidebar."""

from typing import Any, NamedTuple

from django.conf import settings
from django.contrib import admin
from django.http import HttpRequest
from django.template.response import TemplateResponse
from django.urls import URLPattern, URLResolver, path, reverse


class Tab(NamedTuple):
    """Give a ModelAdmin a `tab` to list it in the header."""

    position: int
    label: str


class ConsoleSite(admin.AdminSite):
    site_header = site_title = settings.MCP_SERVER_NAME
    enable_nav_sidebar = False

    # Django makes the site before the models can be imported, so the pages are imported late.

    def index(self, request: HttpRequest, extra_context: Any = None) -> TemplateResponse:
        from weathermcp.console import dashboard

        if not request.user.has_perm("history.view_record"):
            return super().index(request, extra_context)
        context = self.each_context(request) | dashboard.context(request)
        return TemplateResponse(request, "console/dashboard.html", context)

    def get_urls(self) -> list[URLResolver | URLPattern]:
        from weathermcp.console.trial import try_a_tool

        return [path("try/", self.admin_view(try_a_tool), name="try"), *super().get_urls()]

    def each_context(self, request: HttpRequest) -> dict[str, Any]:
        return super().each_context(request) | {"tabs": self._tabs(request)}

    def _tabs(self, request: HttpRequest) -> list[dict[str, object]]:
        urls = {Tab(0, "Dashboard"): reverse("admin:index")}
        if request.user.has_perm("history.view_record"):
            urls[Tab(70, "Try a tool")] = reverse("admin:try")
        for model, model_admin in self._registry.items():
            if hasattr(model_admin, "tab") and model_admin.has_view_permission(request):
                name = f"admin:{model._meta.app_label}_{model._meta.model_name}_changelist"
                urls[model_admin.tab] = reverse(name)
        return [
            {
                "label": tab.label,
                "url": url,
                "is_current": request.path.startswith(url) if tab.position else request.path == url,
            }
            for tab, url in sorted(urls.items())
        ]
