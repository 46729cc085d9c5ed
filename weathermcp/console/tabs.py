"""What a tab of the console is built from, and which tabs the Operators group may read."""

from typing import Any, NamedTuple, TypeVar

from django.contrib import admin
from django.contrib.auth.management import create_permissions
from django.contrib.auth.models import Group, Permission
from django.db.models import Model, QuerySet
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse

from weathermcp.storage.models import DemoFlagged, is_demo

M = TypeVar("M", bound=Model)

OPERATORS_GROUP = "Operators"


class Tab(NamedTuple):
    """An entry in the console's header. Tabs are shown in order of position."""

    position: int
    label: str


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


class ReadOnlyAdmin(TabAdmin[M]):
    """A tab in which nobody can add, change or delete."""

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: M | None = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: M | None = None) -> bool:
        return False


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
