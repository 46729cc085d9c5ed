"""Users and groups."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.contrib.auth.admin import GroupAdmin, UserAdmin
from django.contrib.auth.forms import AdminPasswordChangeForm, AdminUserCreationForm, UserChangeForm
from django.contrib.auth.hashers import UNUSABLE_PASSWORD_PREFIX
from django.contrib.auth.models import Group, User
from django.core.exceptions import ValidationError
from django.db import transaction
from django.http import HttpRequest
from django.shortcuts import redirect
from django.urls import URLPattern, path

from weathermcp.accounts.sign_in import sessions
from weathermcp.audit import trail
from weathermcp.console.admin.allowances import connections_page
from weathermcp.console.admin.sign_in import second_factor_page
from weathermcp.console.changes import AuditedAdmin
from weathermcp.console.edits import OnlyWhatWasEdited
from weathermcp.console.operators import GROUP_NAME
from weathermcp.console.tabs import M, Tab, TabAdmin

ADMIN_FLAGS = ("is_active", "is_staff", "is_superuser")
LAST_ADMIN = "That would leave no admin who can sign in. Make another user a superuser first."

admin.site.unregister([User, Group])


class NoAdminLeft(Exception):
    pass


def are_the_last_admins(users: Iterable[User]) -> bool:
    """The admins stay locked until the change is saved, so two cannot remove each other."""
    admins = User.objects.filter(**dict.fromkeys(ADMIN_FLAGS, True)).order_by("pk")
    admins = admins.exclude(password__startswith=UNUSABLE_PASSWORD_PREFIX)
    ids = set(admins.select_for_update().values_list("pk", flat=True))
    return bool(ids) and ids <= {user.pk for user in users}


class UserForm(OnlyWhatWasEdited, UserChangeForm[User]):
    def clean(self) -> dict[str, Any] | None:
        stays = all(self.cleaned_data.get(flag, True) for flag in ADMIN_FLAGS)
        if not stays and are_the_last_admins([self.instance]):
            raise ValidationError(LAST_ADMIN)
        return super().clean()


class NewUserForm(AdminUserCreationForm[User]):
    only_connects = forms.BooleanField(
        label="Only connects assistants",
        required=False,
        help_text=(
            "They sign in at /accounts/, and cannot open this console. Without this tick they get "
            "the role below, and an operator can read everyone's history."
        ),
    )

    def clean(self) -> dict[str, Any] | None:
        self.instance.is_staff = not self.cleaned_data.get("only_connects")
        if not self.instance.is_staff:
            self.cleaned_data |= {"groups": [], "is_superuser": False}
        return super().clean()


class PasswordForm(AdminPasswordChangeForm):  # type: ignore[type-arg]  # Only its stub is generic.
    def clean(self) -> dict[str, Any] | None:
        if self.cleaned_data.get("usable_password") == "false" and are_the_last_admins([self.user]):
            raise ValidationError({"usable_password": LAST_ADMIN})
        return super().clean()


class RightsAdmin(AuditedAdmin[M]):
    def save_related(self, request: HttpRequest, form: Any, formsets: Any, change: bool) -> None:
        """django-auditlog would note what was added and removed, but not from what to what."""

        def rights() -> dict[str, list[str]]:
            fields = (field.name for field in self.opts.many_to_many)
            return {name: sorted(map(str, getattr(form.instance, name).all())) for name in fields}

        before = rights()
        super().save_related(request, form, formsets, change)
        if changes := {n: (before[n], now) for n, now in rights().items() if now != before[n]}:
            trail.note(form.instance, "update", changes)


@admin.register(Group)
class ConsoleGroupAdmin(RightsAdmin[Group], GroupAdmin):
    form = OnlyWhatWasEdited


@admin.register(User)
class ConsoleUserAdmin(TabAdmin[User], RightsAdmin[User], UserAdmin[User]):
    tab = Tab(80, "Users")
    form = UserForm
    add_form = NewUserForm
    change_password_form = PasswordForm
    change_form_template = "console/user.html"
    list_display = ["username", "is_active", "is_staff", "is_superuser", "last_login"]
    filter_horizontal = ["user_permissions"]
    readonly_fields = ["last_login", "date_joined"]
    add_fieldsets = (
        (None, {"fields": ["username", "password1", "password2", "only_connects"]}),
        ("Role", {"fields": ["groups", "is_superuser"]}),
    )

    def get_changeform_initial_data(self, request: HttpRequest) -> dict[str, Any]:
        return {"groups": Group.objects.filter(name=GROUP_NAME)}

    def get_urls(self) -> list[URLPattern]:
        view = self.admin_site.admin_view
        return [
            path("<int:pk>/connections/", view(connections_page), name="auth_user_connections"),
            path("<int:pk>/second-factor/", view(second_factor_page), name="auth_user_factor"),
            *super().get_urls(),
        ]

    def save_model(self, request: HttpRequest, obj: User, form: Any, change: bool) -> None:
        super().save_model(request, obj, form, change)
        if change and {"is_active", "is_staff"} & set(form.changed_data):
            # Django only ignores an inactive user's sessions, so they would work again later.
            sessions.end_all(obj)

    @transaction.atomic
    def user_change_password(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        return super().user_change_password(request, *args, **kwargs)

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        if are_the_last_admins(objs):
            raise NoAdminLeft
        return super().get_deleted_objects(objs, request)

    def delete_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        return _keeping_an_admin(request, partial(super().delete_view, request, *args, **kwargs))

    def response_action(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        view = partial(super().response_action, request, *args, **kwargs)
        return _keeping_an_admin(request, view)


def _keeping_an_admin(request: HttpRequest, view: Callable[[], Any]) -> Any:
    try:
        with transaction.atomic():
            return view()
    except NoAdminLeft:
        messages.error(request, LAST_ADMIN)
        return redirect("admin:auth_user_changelist")
