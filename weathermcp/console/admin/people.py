"""Users and groups."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, cast

from django import forms
from django.contrib import admin, messages
from django.contrib.auth.admin import GroupAdmin, UserAdmin
from django.contrib.auth.forms import AdminPasswordChangeForm, AdminUserCreationForm, UserChangeForm
from django.contrib.auth.hashers import UNUSABLE_PASSWORD_PREFIX
from django.contrib.auth.models import Group, User
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest
from django.shortcuts import redirect
from django.urls import URLPattern, path
from django.utils.crypto import salted_hmac

from weathermcp.accounts.sign_in import sessions
from weathermcp.audit import trail
from weathermcp.console.admin.allowances import connections_page, lift_restriction
from weathermcp.console.admin.sign_in import second_factor_page
from weathermcp.console.changes import AuditedAdmin
from weathermcp.console.edits import OnlyWhatWasEdited
from weathermcp.console.operators import GROUP_NAME
from weathermcp.console.tabs import M, Tab, TabAdmin

LAST_ADMIN = "That would leave no admin who can sign in. Make another user an admin first."
PASSWORD_OVERTAKEN = (
    "The password was changed after you opened this page, so nothing was saved. "  # noqa: S105
    "Send the form again to replace it."
)
ROLES = {"person": "Person", "operator": "Operator", "admin": "Admin"}
CUSTOM = "custom"  # Staff with hand-picked groups or permissions. It can be kept, but not chosen.
HAND_PICKED = ["groups", "user_permissions"]

admin.site.unregister([User, Group])


class NoAdminLeft(Exception):
    pass


def are_the_last_admins(users: Iterable[User]) -> bool:
    """The admins stay locked until the change is saved, so two cannot remove each other."""
    admins = User.objects.filter(is_active=True, is_staff=True, is_superuser=True).order_by("pk")
    admins = admins.exclude(password__startswith=UNUSABLE_PASSWORD_PREFIX)
    ids = set(admins.select_for_update().values_list("pk", flat=True))
    return bool(ids) and ids <= {user.pk for user in users}


def role_of(user: User) -> str:
    if not user.is_staff:
        return "person"
    if user.is_superuser:
        return "admin"
    groups = [group.name for group in user.groups.all()]
    return "operator" if groups == [GROUP_NAME] and not user.user_permissions.all() else CUSTOM


class RoleForm(forms.ModelForm[User]):
    """One choice stands for two flags, the groups and the permissions. Only a change sets them."""

    role = forms.ChoiceField(
        choices=ROLES,
        required=False,
        help_text=(
            "A person connects assistants, and cannot open this console. An operator can also "
            "read and export everyone's history. An admin can change everything."
        ),
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.initial["role"] = role_of(self.instance)
        if self.initial["role"] == CUSTOM:
            cast(forms.ChoiceField, self.fields["role"]).choices = ROLES | {CUSTOM: "Custom"}

    @property
    def new_role(self) -> str | None:
        chosen = self.cleaned_data.get("role")
        return chosen if chosen and chosen != self.initial["role"] else None

    def save(self, commit: bool = True) -> User:
        if self.new_role:
            self.instance.is_staff = self.new_role != "person"
            self.instance.is_superuser = self.new_role == "admin"
        return super().save(commit)

    def _save_m2m(self) -> None:
        super()._save_m2m()  # type: ignore[misc]  # Django's stubs leave it out.
        if self.new_role:
            operators = Group.objects.filter(name=GROUP_NAME)
            self.instance.groups.set(operators if self.new_role == "operator" else [])
            self.instance.user_permissions.clear()


class UserForm(OnlyWhatWasEdited, RoleForm, UserChangeForm[User]):
    def clean(self) -> dict[str, Any] | None:
        stays = self.cleaned_data.get("is_active", True) and not self.new_role
        if not stays and are_the_last_admins([self.instance]):
            raise ValidationError(LAST_ADMIN)
        return super().clean()


class NewUserForm(RoleForm, AdminUserCreationForm[User]):
    pass


class PasswordForm(AdminPasswordChangeForm):  # type: ignore[type-arg]  # Only its stub is generic.
    @property
    def fingerprint(self) -> str:
        """The page carries it, so that an old tab cannot undo a later reset."""
        return salted_hmac("weathermcp.password-form", self.user.password).hexdigest()

    def clean(self) -> dict[str, Any] | None:
        if self.data.get("replaces", self.fingerprint) != self.fingerprint:
            raise ValidationError({"password1": PASSWORD_OVERTAKEN})
        if self.cleaned_data.get("usable_password") == "false" and are_the_last_admins([self.user]):
            raise ValidationError({"usable_password": LAST_ADMIN})
        return super().clean()

    def save(self, commit: bool = True) -> User:
        """Django's would save the whole user, and undo a deactivation made during the hashing."""
        user: User = super().save(commit=False)
        if commit:
            user.save(update_fields=["password"])
        return user


class RoleFilter(admin.SimpleListFilter):
    title = parameter_name = "role"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return list(ROLES.items())

    def queryset(self, request: HttpRequest, queryset: Any) -> Any:
        if not self.value():
            return queryset
        return queryset.filter(
            pk__in=[each.pk for each in queryset if role_of(each) == self.value()]
        )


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
    change_user_password_template = "console/user_password.html"  # noqa: S105
    list_display = ["username", "role", "is_active", "last_login"]
    list_filter = [RoleFilter, "is_active"]
    filter_horizontal = ["user_permissions"]
    readonly_fields = ["last_login", "date_joined"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[User]:
        return super().get_queryset(request).prefetch_related(*HAND_PICKED)

    def get_fieldsets(self, request: HttpRequest, obj: User | None = None) -> Any:
        if obj is None:
            return [(None, {"fields": ["username", "password1", "password2", "role"]})]
        access = ["role", "is_active", *(HAND_PICKED if role_of(obj) == CUSTOM else [])]
        return [
            (None, {"fields": ["username", "password", *access]}),
            ("Personal info", {"fields": ["first_name", "last_name", "email"]}),
            ("Dates", {"fields": self.readonly_fields}),
        ]

    @admin.display
    def role(self, user: User) -> str:
        return role_of(user).capitalize()

    def get_urls(self) -> list[URLPattern]:
        view = self.admin_site.admin_view
        return [
            path("<int:pk>/connections/", view(connections_page), name="auth_user_connections"),
            path(
                "<int:pk>/connections/<int:restriction_id>/lift/",
                view(lift_restriction),
                name="auth_user_lift",
            ),
            path("<int:pk>/second-factor/", view(second_factor_page), name="auth_user_factor"),
            *super().get_urls(),
        ]

    def save_model(self, request: HttpRequest, obj: User, form: Any, change: bool) -> None:
        if not change:
            return super().save_model(request, obj, form, change)
        was_staff = form.initial["role"] != "person"
        edited = {field.name for field in self.opts.fields} & set(form.changed_data)
        # Only these, so that a password that was reset a moment ago is not written back.
        obj.save(update_fields=edited | ({"is_staff", "is_superuser"} if form.new_role else set()))
        if obj.is_staff != was_staff:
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
