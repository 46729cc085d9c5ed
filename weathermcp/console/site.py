"""The admin site: the dashboard as its front page, and a row of tabs in place of the sidebar."""

from collections.abc import Iterator
from typing import Any, TypedDict, cast

from django.conf import settings
from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.urls import URLPattern, URLResolver, path, reverse

from weathermcp.console.tabs import PAGES, VIEW_HISTORY, Tab, TabAdmin

FRONT = Tab(0, "Dashboard")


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
        """Add `tabs`, which has a link for each group, and `subtabs`, the current group's tabs."""
        every = sorted(self._tabs(request))
        parents = {tab.label: tab.under for tab, _, _ in every}
        groups: dict[str, list[TabLink]] = {}
        for tab, url, is_allowed in every:
            if is_allowed:
                is_current = request.path == url or (tab != FRONT and request.path.startswith(url))
                link = TabLink(label=tab.label, url=url, is_current=is_current)
                # There are only two rows, so a tab under one of the second row goes beside that.
                group = parents.get(tab.under) or tab.under or tab.label
                groups.setdefault(group, []).append(link)
        tabs, subtabs = [], []
        for label, links in groups.items():
            is_current = any(link["is_current"] for link in links)
            heading = TabLink(label=label, url=links[0]["url"], is_current=is_current)
            tabs.append(heading if len(links) > 1 else links[0])
            if is_current and len(links) > 1:
                subtabs = links
        return super().each_context(request) | {"tabs": tabs, "subtabs": subtabs}

    def _tabs(self, request: HttpRequest) -> Iterator[tuple[Tab, str, bool]]:
        """Yield each tab with its URL, and whether this user may open it."""
        may = request.user.has_perm
        yield FRONT, reverse("admin:index"), True
        yield Tab(80, "Admin API", under="Tools"), reverse("api:openapi-view"), may(VIEW_HISTORY)
        for name, page in PAGES.items():
            if page.tab:
                yield page.tab, reverse(f"admin:{name}"), may(page.permission)
        for model, model_admin in self._registry.items():
            if isinstance(model_admin, TabAdmin):
                url = reverse(f"admin:{model._meta.app_label}_{model._meta.model_name}_changelist")
                yield model_admin.tab, url, model_admin.has_view_permission(request)
