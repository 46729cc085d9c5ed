"""The admin site: the dashboard as its front page, and a row of tabs in place of the sidebar."""

from typing import Any, TypedDict, cast

from django.conf import settings
from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.urls import URLPattern, URLResolver, path, reverse

from weathermcp.console.tabs import PAGES, VIEW_HISTORY, Tab, TabAdmin


class TabLink(TypedDict):
    label: str
    url: str
    is_current: bool


class ConsoleSite(admin.AdminSite):
    site_header = site_title = settings.MCP_SERVER_NAME
    enable_nav_sidebar = False

    # The views are imported late, because their modules use this site as they load.

    def index(self, request: HttpRequest, extra_context: Any = None) -> TemplateResponse:
        from weathermcp.console.admin import dashboard

        if not request.user.has_perm(VIEW_HISTORY):
            return super().index(request, extra_context)
        context = self.each_context(request) | dashboard.context(request)
        return TemplateResponse(request, "console/dashboard.html", context)

    def login(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        from weathermcp.console.login import ConsoleLoginView

        context = self.each_context(request) | {"title": "Log in", "subtitle": None}
        view = ConsoleLoginView.as_view(extra_context=context | (extra_context or {}))
        return cast(HttpResponse, view(request))

    def password_change(self, request: HttpRequest, extra_context: Any = None) -> TemplateResponse:
        from weathermcp.console.login import OwnPasswordView

        view = OwnPasswordView.as_view(extra_context=self.each_context(request))
        return cast(TemplateResponse, view(request))

    def get_urls(self) -> list[URLResolver | URLPattern]:
        from weathermcp.console.admin import try_a_tool, usage  # noqa: F401  They register pages.

        admin.autodiscover()
        pages = [
            path(page.route, self.admin_view(page.view), name=name) for name, page in PAGES.items()
        ]
        return [*pages, *super().get_urls()]

    def each_context(self, request: HttpRequest) -> dict[str, Any]:
        rows: dict[str, list[TabLink]] = {}
        for tab, url in sorted(self._tab_urls(request).items()):
            is_current = request.path.startswith(url) if tab.position else request.path == url
            link = TabLink(label=tab.label, url=url, is_current=is_current)
            rows.setdefault(tab.under or tab.label, []).append(link)
        tabs, subtabs = [], []
        for label, links in rows.items():
            is_current = any(link["is_current"] for link in links)
            tabs.append(TabLink(label=label, url=links[0]["url"], is_current=is_current))
            if is_current and len(links) > 1:
                subtabs = links
        return super().each_context(request) | {"tabs": tabs, "subtabs": subtabs}

    def _tab_urls(self, request: HttpRequest) -> dict[Tab, str]:
        urls = {Tab(0, "Dashboard"): reverse("admin:index")}
        for name, page in PAGES.items():
            if page.tab and request.user.has_perm(page.permission):
                urls[page.tab] = reverse(f"admin:{name}")
        for model, model_admin in self._registry.items():
            if isinstance(model_admin, TabAdmin) and model_admin.has_view_permission(request):
                name = f"admin:{model._meta.app_label}_{model._meta.model_name}_changelist"
                urls[model_admin.tab] = reverse(name)
        return urls
