"""What a tab of the console is built from, and which tabs the Operators group may read.

A tab is either a `TabAdmin`, which lists a model, or a plain view that `console_page` registers.
"""

from collections.abc import Callable
from functools import wraps
from typing import Any, NamedTuple, TypeVar

from django.contrib import admin
from django.contrib.auth.management import create_permissions
from django.contrib.auth.models import Group, Permission
from django.core.exceptions import ImproperlyConfigured, PermissionDenied
from django.db.models import Model, QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect
from django.template.response import TemplateResponse

from weathermcp.storage.models import DemoFlagged, is_demo

M = TypeVar("M", bound=Model)
View = Callable[..., HttpResponseBase]

OPERATORS_GROUP = "Operators"
# Permissions for a page that has no model. Admins have both, and operators have the first.
VIEW_HISTORY = "history.view_record"
CHANGE_KEYS = "keys.change_apikey"


class Tab(NamedTuple):
    """An entry in the console's header. Tabs are shown in order of position."""

    position: int
    label: str
    # The label of another tab or of a group, if this one is in a second row beneath that.
    under: str = ""


class TabAdmin(admin.ModelAdmin[M]):
    """A ModelAdmin whose list is a tab. For a `DemoFlagged` model it lists this mode's rows."""

    tab: Tab
    is_for_operators = False  # Whether `migrate` lets the Operators group read it.
    show_facets = admin.ShowFacets.NEVER
    when_empty = "Nothing is here yet."  # Shown in place of an empty list.

    def get_queryset(self, request: HttpRequest) -> QuerySet[M]:
        rows = super().get_queryset(request)
        return rows.filter(simulated=is_demo()) if issubclass(self.model, DemoFlagged) else rows

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        return super().changelist_view(request, {"title": self.tab.label} | (extra_context or {}))

    def response_delete(self, request: HttpRequest, obj_display: str, obj_id: int) -> HttpResponse:
        """Go back to the list. Django would go to the front page if rows cannot be changed."""
        response = super().response_delete(request, obj_display, obj_id)
        if self.has_change_permission(request):
            return response
        return redirect(f"admin:{self.opts.app_label}_{self.opts.model_name}_changelist")


class ReadOnlyAdmin(TabAdmin[M]):
    """A tab in which nobody can add, change or delete."""

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: M | None = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: M | None = None) -> bool:
        return False


class Page(NamedTuple):
    route: str
    view: View
    permission: str
    tab: Tab | None


PAGES: dict[str, Page] = {}  # By URL name.


def console_page(
    route: str, *, permission: str, post_permission: str = "", tab: Tab | None = None
) -> Callable[[View], View]:
    """Serve a view at /admin/`route`, under the URL name `admin:` and the view's name.

    Only signed-in staff who have `permission` see the tab and reach the view. A POST needs
    `post_permission` too, and is refused if there is none, so that a page is read-only by default.
    """

    def register(view: View) -> View:
        if view.__name__ in PAGES or any(page.route == route for page in PAGES.values()):
            raise ImproperlyConfigured(
                f"Another console page has the route {route} or the name {view.__name__}."
            )

        @wraps(view)
        def guarded(request: HttpRequest, **arguments: Any) -> HttpResponseBase:
            may = request.user.has_perm
            # The audit trail attributes only a POST to its user, so PUT and DELETE are refused.
            may_post = request.method == "POST" and bool(post_permission) and may(post_permission)
            if not (may(permission) and (request.method in ("GET", "HEAD") or may_post)):
                raise PermissionDenied
            return view(request, **arguments)

        PAGES[view.__name__] = Page(route, guarded, permission, tab)
        return view

    return register


def render_page(
    request: HttpRequest, template: str, title: str, *, status: int = 200, **context: Any
) -> HttpResponse:
    """Render a template that extends admin/base_site.html, with the console's header and tabs."""
    context |= admin.site.each_context(request) | {"title": title}
    return TemplateResponse(request, template, context, status=status)


def update_operators_group() -> None:
    """Create the Operators group, and let it view each tab that has `is_for_operators`."""
    group, _ = Group.objects.get_or_create(name=OPERATORS_GROUP)
    for model, model_admin in admin.site._registry.items():
        if isinstance(model_admin, TabAdmin) and model_admin.is_for_operators:
            meta = model._meta
            # Django may not have created this app's permissions yet.
            create_permissions(meta.app_config, verbosity=0)
            viewing = Permission.objects.filter(
                content_type__app_label=meta.app_label, codename=f"view_{meta.model_name}"
            )
            group.permissions.add(*viewing)
