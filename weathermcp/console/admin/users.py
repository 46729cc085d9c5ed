"""The Users tab: users and their roles, groups, and each user's connections and second factor."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, cast

import allauth.account.admin
import allauth.mfa.admin
import allauth.socialaccount.admin  # noqa: F401
import oauth2_provider.admin  # noqa: F401  These register the admins that are removed below.
from django import forms
from django.contrib import admin, messages
from django.contrib.auth.admin import GroupAdmin, UserAdmin
from django.contrib.auth.forms import AdminPasswordChangeForm, AdminUserCreationForm, UserChangeForm
from django.contrib.auth.hashers import UNUSABLE_PASSWORD_PREFIX, make_password
from django.contrib.auth.models import Group, User
from django.core.exceptions import PermissionDenied, ValidationError
from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import URLPattern, path
from django.utils.crypto import salted_hmac
from django.views.decorators.http import require_POST
from oauth2_provider.models import AccessToken, Application, Grant, IDToken, RefreshToken

from weathermcp.accounts import connecting, status
from weathermcp.accounts.models import Connection, Restriction
from weathermcp.accounts.oauth.tokens import connectable_scopes
from weathermcp.accounts.sign_in import company, second_factor, sessions
from weathermcp.audit import trail
from weathermcp.console.auditing import AuditedAdmin, OptimisticLockingForm
from weathermcp.console.tabs import OPERATORS_GROUP, M, Tab, TabAdmin, render_page
from weathermcp.keys import allowances
from weathermcp.keys.models import SHARED_TERMS, Allowance, ApiKey
from weathermcp.protocol.scopes import SCOPES

PASSWORD_HASH = "password_hash"  # noqa: S105
LAST_ADMIN = "That would leave no admin who can sign in. Make another user an admin first."
PASSWORD_CONFLICT = (
    "The password was changed after you opened this page, so nothing was saved. "  # noqa: S105
    "Send the form again to replace it."
)
ROLES = {"person": "Person", "operator": "Operator", "admin": "Admin"}
# The role of staff who have other groups or permissions. It can be kept, but not chosen.
CUSTOM = "custom"
CUSTOM_FIELDS = ["groups", "user_permissions"]


admin.site.unregister([User, Group])
# django-oauth-toolkit's pages would let an admin make a token for anyone, or an unchecked client.
admin.site.unregister([AccessToken, Application, Grant, IDToken, RefreshToken])
# django-allauth's pages would show secrets, and could link a company identity to any account.
admin.site.unregister(
    [model for model in admin.site._registry if model.__module__.startswith("allauth.")]
)


class NoAdminLeft(Exception):
    pass


def are_the_last_admins(users: Iterable[User]) -> bool:
    """Return whether no admin who can sign in would be left without these users.

    The admins' rows stay locked until the transaction ends, so that two cannot remove each other.
    """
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
    return "operator" if groups == [OPERATORS_GROUP] and not user.user_permissions.all() else CUSTOM


class RoleForm(forms.ModelForm[User]):
    """Offers one role in place of `is_staff`, `is_superuser`, groups and permissions.

    Those are written only when the role is changed.
    """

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
            operators = Group.objects.filter(name=OPERATORS_GROUP)
            self.instance.groups.set(operators if self.new_role == "operator" else [])
            self.instance.user_permissions.clear()


class UserForm(OptimisticLockingForm, RoleForm, UserChangeForm[User]):
    def clean(self) -> dict[str, Any] | None:
        stays = self.cleaned_data.get("is_active", True) and not self.new_role
        if not stays and are_the_last_admins([self.instance]):
            raise ValidationError(LAST_ADMIN)
        return super().clean()


class HashedPasswordForm(forms.BaseForm):
    """Stores the hash that `_hash_the_password` has made, where Django would make one."""

    def set_password_and_save(self, user: User, commit: bool = True) -> User:
        if self.cleaned_data["set_usable_password"]:
            user.password = self.data[PASSWORD_HASH]
            vars(user)["_password"] = self.cleaned_data["password1"]  # As `set_password` does.
        else:
            user.set_unusable_password()
        if commit:
            user.save()
        return user


def _hash_the_password(request: HttpRequest) -> None:
    """Hash a posted password before the view's transaction, for which other writers would wait."""
    if password := request.POST.get("password1"):
        sent = request.POST.copy()
        sent[PASSWORD_HASH] = make_password(password)
        request.POST = sent  # type: ignore[assignment]


class NewUserForm(HashedPasswordForm, RoleForm, AdminUserCreationForm[User]):  # type: ignore[misc]
    pass


class PasswordForm(HashedPasswordForm, AdminPasswordChangeForm):  # type: ignore[type-arg]
    @property
    def fingerprint(self) -> str:
        """A digest of the current password, by which an old page is kept from undoing a reset."""
        return salted_hmac("weathermcp.password-form", self.user.password).hexdigest()

    def clean(self) -> dict[str, Any] | None:
        if self.data.get("replaces", self.fingerprint) != self.fingerprint:
            raise ValidationError({"password1": PASSWORD_CONFLICT})
        if self.cleaned_data.get("usable_password") == "false" and are_the_last_admins([self.user]):
            raise ValidationError({"usable_password": LAST_ADMIN})
        return super().clean()

    def save(self, commit: bool = True) -> User:
        """Save only the password, so as not to undo a deactivation made during the hashing."""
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


class PermissionsAuditedAdmin(AuditedAdmin[M]):
    def save_related(self, request: HttpRequest, form: Any, formsets: Any, change: bool) -> None:
        """Audit groups and permissions as whole lists. django-auditlog notes only differences."""

        def rights() -> dict[str, list[str]]:
            fields = (field.name for field in self.opts.many_to_many)
            return {name: sorted(map(str, getattr(form.instance, name).all())) for name in fields}

        before = rights()
        super().save_related(request, form, formsets, change)
        if changes := {n: (before[n], now) for n, now in rights().items() if now != before[n]}:
            trail.note(form.instance, "update", changes)


@admin.register(Group)
class ConsoleGroupAdmin(PermissionsAuditedAdmin[Group], GroupAdmin):
    form = OptimisticLockingForm


@admin.register(User)
class ConsoleUserAdmin(TabAdmin[User], PermissionsAuditedAdmin[User], UserAdmin[User]):
    tab = Tab(22, "Users", under="Access")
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
        return super().get_queryset(request).prefetch_related(*CUSTOM_FIELDS)

    def get_fieldsets(self, request: HttpRequest, obj: User | None = None) -> Any:
        if obj is None:
            return [(None, {"fields": ["username", "password1", "password2", "role"]})]
        access = ["role", "is_active", *(CUSTOM_FIELDS if role_of(obj) == CUSTOM else [])]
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
        # Save only the edited fields, so that a password that was just reset is not overwritten.
        obj.save(update_fields=edited | ({"is_staff", "is_superuser"} if form.new_role else set()))
        if obj.is_staff != was_staff:
            sessions.end_all(obj)

    def add_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        _hash_the_password(request)
        return super().add_view(request, *args, **kwargs)

    def user_change_password(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        _hash_the_password(request)
        with transaction.atomic():
            return super().user_change_password(request, *args, **kwargs)

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        if are_the_last_admins(objs):
            raise NoAdminLeft
        return super().get_deleted_objects(objs, request)

    def delete_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        return _unless_last_admin(request, partial(super().delete_view, request, *args, **kwargs))

    def response_action(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        view = partial(super().response_action, request, *args, **kwargs)
        return _unless_last_admin(request, view)


def _unless_last_admin(request: HttpRequest, view: Callable[[], Any]) -> Any:
    try:
        with transaction.atomic():
            return view()
    except NoAdminLeft:
        messages.error(request, LAST_ADMIN)
        return redirect("admin:auth_user_changelist")


class AllowanceForm(OptimisticLockingForm):
    scopes = forms.MultipleChoiceField(
        label="May allow an assistant",
        required=False,
        widget=forms.CheckboxSelectMultiple,
        choices=lambda: [
            (name, f"{name}: {SCOPES[name].description}") for name in connectable_scopes()
        ],
    )

    class Meta:
        model = Allowance
        fields = ["scopes", *SHARED_TERMS]

    def clean_team(self) -> str:
        return ApiKey.objects.exclude(person=self.instance.person).spelling_of_team(
            self.cleaned_data["team"]
        )


def connections_page(request: HttpRequest, pk: int) -> HttpResponse:
    """Edit a user's allowance, and list their connections and restricted clients."""
    person = person_to_change(request, pk)
    sent: Any = request.POST if request.method == "POST" else None
    form = AllowanceForm(sent, instance=allowances.of(person))
    if form.is_valid():
        if edits := {name: form.cleaned_data[name] for name in form.changed_data}:
            allowances.change(person, edits)
        messages.success(request, f"Saved. It holds for every connection of {person}.")
        return redirect(request.path)
    return render_page(
        request,
        "console/allowance.html",
        f"Connections of {person}",
        form=form,
        person=person,
        connections=status.of_all(each.key for each in Connection.objects.of(person).not_ended()),
        restrictions=Restriction.objects.filter(person=person).order_by("client_name"),
        has_lapsed=company.has_lapsed(person),
        sign_in_days=company.SIGN_IN_LIFETIME.days,
    )


@require_POST
def lift_restriction(request: HttpRequest, pk: int, restriction_id: int) -> HttpResponse:
    person = person_to_change(request, pk)
    for restriction in Restriction.objects.filter(person=person, pk=restriction_id):
        if request.POST.get("shown", restriction.terms) != restriction.terms:
            messages.error(
                request, "That was changed after you opened this page, so it still holds."
            )
        else:
            connecting.lift(restriction)
            messages.success(request, f"Lifted the restriction of “{restriction.client_name}”.")
    return redirect("admin:auth_user_connections", pk)


def second_factor_page(request: HttpRequest, pk: int) -> HttpResponse:
    """Let an admin remove the second factor of another user, who has lost it."""
    person = person_to_change(request, pk)
    if person == request.user:
        return redirect("mfa_index")  # Their own page makes an old session reauthenticate first.
    if request.method == "POST":
        if second_factor.remove(person):
            messages.success(request, f"Removed the second factor of {person}.")
        return redirect("admin:auth_user_change", person.pk)
    return render_page(
        request,
        "console/second_factor.html",
        f"Second factor of {person}",
        person=person,
        is_set_up=second_factor.is_set_up(person),
    )


def person_to_change(request: HttpRequest, pk: int) -> User:
    if not request.user.has_perm("auth.change_user"):
        raise PermissionDenied
    return get_object_or_404(User, pk=pk)
