from typing import Any

from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse
from django.urls import URLPattern, path
from django.utils.html import format_html
from django.utils.timesince import timeuntil

from weathermcp.console import display
from weathermcp.console.admin.key_forms import KeyForm, RotationForm
from weathermcp.console.site import Tab, TabAdmin
from weathermcp.history.models import Record
from weathermcp.keys import issuing, limits, snippets
from weathermcp.keys.credentials import known_credentials
from weathermcp.keys.models import ApiKey

_TONES = {ApiKey.State.ACTIVE: "good", ApiKey.State.PAUSED: "warn"}


class StateFilter(admin.SimpleListFilter):
    title = parameter_name = "state"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [
            *((state.value, str(state.label)) for state in ApiKey.State),
            ("expiring", "Expiring soon"),
        ]

    def queryset(self, request: HttpRequest, queryset: Any) -> Any:
        if self.value() == "expiring":
            return queryset.expiring_soon()
        if self.value():
            return queryset.filter(pk__in=[key.pk for key in queryset if key.state == self.value()])
        return queryset


@admin.register(ApiKey)
class KeyAdmin(TabAdmin[ApiKey]):
    tab = Tab(20, "Keys")
    is_for_operators = True
    form = KeyForm
    change_form_template = "console/key.html"
    list_display = [
        "name",
        "status",
        "starts_with",
        "allowed",
        "this_minute",
        "today",
        "last_use",
        "requests",
    ]
    list_filter = [StateFilter]
    search_fields = ["name", "note", "hint"]
    actions = None

    def get_fieldsets(self, request: HttpRequest, obj: ApiKey | None = None) -> Any:
        is_editable = obj is None or (
            self.has_change_permission(request, obj) and not obj.from_environment
        )
        terms = [
            "name",
            "note",
            "scopes" if is_editable else "allowed",
            "per_minute",
            "per_day",
            "expires_at",
        ]
        if obj is None:
            return [(None, {"fields": terms})]
        use = [
            "status",
            "starts_with",
            "this_minute",
            "today",
            "last_use",
            "requests",
            "created_at",
        ]
        if obj.previous_valid_until:
            use.append("previous_valid_until")
        return [("Use", {"fields": use}), ("Terms", {"fields": [*terms, "paused"]})]

    def get_readonly_fields(self, request: HttpRequest, obj: ApiKey | None = None) -> list[str]:
        shown = [*self.list_display[1:], "created_at", "previous_valid_until"]
        return [*map(str, shown), *(["name"] if obj and obj.from_environment else [])]

    def has_change_permission(self, request: HttpRequest, obj: ApiKey | None = None) -> bool:
        return super().has_change_permission(request, obj) and not (obj and obj.revoked_at)

    def has_delete_permission(self, request: HttpRequest, obj: ApiKey | None = None) -> bool:
        has_history = obj and (obj.last_used_at or Record.objects.filter(key=obj).exists())
        return super().has_delete_permission(request, obj) and not has_history

    def save_model(self, request: HttpRequest, obj: ApiKey, form: Any, change: bool) -> None:
        if change:
            obj.save(update_fields=form.changed_data)
            known_credentials.invalidate()
        else:
            obj.new_secret = issuing.issue(obj)

    def delete_model(self, request: HttpRequest, obj: ApiKey) -> None:
        super().delete_model(request, obj)
        known_credentials.invalidate()

    def response_add(
        self, request: HttpRequest, obj: ApiKey, post_url_continue: Any = None
    ) -> HttpResponse:
        return self._show_once(request, obj, obj.new_secret)

    def get_urls(self) -> list[URLPattern]:
        guarded = self.admin_site.admin_view
        return [
            path("<int:pk>/rotate/", guarded(self.rotate_view), name="keys_apikey_rotate"),
            path("<int:pk>/revoke/", guarded(self.revoke_view), name="keys_apikey_revoke"),
            *super().get_urls(),
        ]

    def rotate_view(self, request: HttpRequest, pk: int) -> HttpResponse:
        key = self._changeable(request, pk)
        form = RotationForm(request.POST or None, initial={"replaces": key.hint})
        if not form.is_valid():
            return self._page(request, "console/key_rotate.html", f"Rotate {key}", key, form=form)
        if form.cleaned_data["replaces"] != key.hint:
            messages.warning(request, "That key has been rotated already.")
            return redirect("admin:keys_apikey_change", pk)
        secret = issuing.rotate(key, overlap=form.cleaned_data["overlap"])
        self.log_change(request, key, "Rotated.")
        return self._show_once(request, key, secret)

    def revoke_view(self, request: HttpRequest, pk: int) -> HttpResponse:
        key = self._changeable(request, pk)
        if request.method != "POST":
            return self._page(request, "console/key_revoke.html", f"Revoke {key}", key)
        issuing.revoke(key)
        self.log_change(request, key, "Revoked.")
        messages.success(request, f"The key {key} is revoked.")
        return redirect("admin:keys_apikey_changelist")

    @admin.display(description="state")
    def status(self, key: ApiKey) -> str:
        state = display.pill(_TONES.get(key.state, "quiet"), key.state.label)
        if key.expires_at and key.expires_soon:
            notice = display.pill("warn", f"Expires in {timeuntil(key.expires_at, depth=1)}")
            return format_html("{} {}", state, notice)
        return state

    @admin.display
    def starts_with(self, key: ApiKey) -> str:
        return format_html("<code>{}…</code>", key.hint) if key.hint else "From the environment"

    @admin.display(description="scopes")
    def allowed(self, key: ApiKey) -> str:
        return ", ".join(key.granted_scopes)

    @admin.display
    def this_minute(self, key: ApiKey) -> str:
        return display.meter(limits.used(key, "minute"), key.per_minute)

    @admin.display
    def today(self, key: ApiKey) -> str:
        return display.meter(limits.used(key, "day"), key.per_day)

    @admin.display(ordering="last_used_at")
    def last_use(self, key: ApiKey) -> str:
        return display.ago(key.last_used_at)

    @admin.display(description="history")
    def requests(self, key: ApiKey) -> str:
        return display.link(display.history_url(key=key.pk), "Requests")

    def _changeable(self, request: HttpRequest, pk: int) -> ApiKey:
        key = get_object_or_404(ApiKey, pk=pk, from_environment=False)
        if not self.has_change_permission(request, key):
            raise PermissionDenied
        return key

    def _show_once(self, request: HttpRequest, key: ApiKey, secret: str) -> HttpResponse:
        """The reply to the form itself: after a redirect the secret would have to be stored."""
        ready = snippets.client_snippets(snippets.endpoint_url(request), secret)
        title = f"The key for {key}"
        return self._page(
            request, "console/key_secret.html", title, key, secret=secret, snippets=ready
        )

    def _page(
        self, request: HttpRequest, template: str, title: str, key: ApiKey, **context: Any
    ) -> HttpResponse:
        context |= self.admin_site.each_context(request) | {"title": title, "key": key}
        return TemplateResponse(request, template, context)
