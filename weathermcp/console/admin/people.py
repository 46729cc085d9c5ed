"""Users, and the logins that are locked out."""

from typing import Any

from axes.admin import AccessAttemptAdmin
from axes.models import AccessAttempt
from django.contrib import admin
from django.contrib.auth.admin import UserAdmin
from django.contrib.auth.models import Group, User
from django.http import HttpRequest

from weathermcp.console.operators import GROUP_NAME
from weathermcp.console.site import Tab, TabAdmin

admin.site.unregister([User, AccessAttempt])


@admin.register(User)
class ConsoleUserAdmin(TabAdmin[User], UserAdmin[User]):
    tab = Tab(80, "Users")
    list_display = ["username", "is_active", "is_superuser", "last_login"]
    filter_horizontal = ["user_permissions"]
    add_fieldsets = (
        (None, {"fields": ["username", "password1", "password2"]}),
        ("Role", {"fields": ["groups", "is_superuser"]}),
    )

    def get_changeform_initial_data(self, request: HttpRequest) -> dict[str, Any]:
        return {"groups": Group.objects.filter(name=GROUP_NAME)}

    def save_model(self, request: HttpRequest, obj: User, form: Any, change: bool) -> None:
        if not change:
            obj.is_staff = True  # The console is all that a user is for.
        super().save_model(request, obj, form, change)


@admin.register(AccessAttempt)
class LockoutAdmin(TabAdmin[AccessAttempt], AccessAttemptAdmin):
    tab = Tab(90, "Failed logins")
