"""The Keys tab: the list of keys and connections, and the form that creates or edits one."""

from collections.abc import Sequence
from datetime import datetime
from functools import partial
from typing import Any, NamedTuple

from django import forms
from django.conf import settings
from django.contrib import admin, messages
from django.contrib.admin.views.main import ChangeList
from django.contrib.admin.widgets import AdminSplitDateTime
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.urls import URLPattern, path
from django.utils import timezone
from django.utils.html import format_html, format_html_join
from django.utils.timesince import timeuntil

from weathermcp.accounts import status
from weathermcp.accounts.models import Connection
from weathermcp.accounts.sections import KEY_SECTIONS, SECTION_INPUT, as_get
from weathermcp.console import display
from weathermcp.console.admin import key_actions, key_search
from weathermcp.console.admin.key_actions import View, held_by, new_seed
from weathermcp.console.auditing import CONFLICT, AuditedAdmin, OptimisticLockingForm
from weathermcp.console.tabs import Tab, TabAdmin
from weathermcp.core.redaction import KEY_PREFIX
from weathermcp.history.models import Record
from weathermcp.keys import issuing, limits
from weathermcp.keys.models import TERMS, ApiKey
from weathermcp.protocol.scopes import SCOPES
from weathermcp.protocol.tools import TOOLS

# The entry of `request.META` that carries a new key's secret between the admin's methods.
_NEW_SECRET = "weathermcp.new_secret"  # noqa: S105


class ExpiryField(forms.SplitDateTimeField):
    """A date and a time. A date alone means the end of that day."""

    def compress(self, data_list: Any) -> datetime | None:
        if data_list and data_list[0] and data_list[1] is None:
            return issuing.read_expiry(data_list[0].isoformat())
        # The user cleared the date, and left the end-of-day time that we had filled in.
        if data_list == [None, issuing.END_OF_DAY]:
            return None
        return super().compress(data_list)


class KeyForm(OptimisticLockingForm):
    scopes = forms.MultipleChoiceField(widget=forms.CheckboxSelectMultiple)
    tools = forms.MultipleChoiceField(
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text="Tick none for all that the scopes allow. Fewer tools take fewer tokens.",
    )
    expires_at = ExpiryField(
        label="Expires",
        required=False,
        widget=AdminSplitDateTime,
        error_messages={"invalid_date": "Write the date as 2027-06-30."},
        help_text="As 2027-06-30, in UTC. With no time, the key works through that whole day.",
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.initial.setdefault("scopes", self.instance.scopes)
        if self.instance.from_environment:
            self.fields.pop("scopes", None)
        if isinstance(field := self.fields.get("scopes"), forms.MultipleChoiceField):
            described = {name: scope.description for name, scope in SCOPES.items()}
            described |= {name: "Not in use" for name in self.instance.scopes if name not in SCOPES}
            if self.instance.is_a_connection:  # Only the person can add a scope, by consenting.
                held = status.of(self.instance).scopes
                described = {
                    name: described[name] if name in held else "It can no longer use this"
                    for name in self.instance.scopes
                }
            field.choices = [(name, f"{name}: {words}") for name, words in described.items()]
        if "note" in self.fields:
            self.fields["note"].widget.attrs["rows"] = 2
        if isinstance(field := self.fields.get("tools"), forms.MultipleChoiceField):
            field.choices = _tool_choices(self.instance)
        self.has_ticked_tools = "tools" in self.data

    def clean(self) -> None:
        super().clean()
        if "tools" not in self.edited or "tools" in self.errors:
            return
        tools = self.cleaned_data["tools"]
        # Merging two people's edits can empty the list, which would give the key every tool.
        if self.has_ticked_tools and not tools:
            raise forms.ValidationError({"tools": CONFLICT})
        scopes = self.cleaned_data.get("scopes", self.instance.granted_scopes)
        self.cleaned_data["tools"] = issuing.tool_list(tools, scopes, self.instance.tools)


def _tool_choices(key: ApiKey) -> list[tuple[str, list[tuple[str, str]]]]:
    """Group the tools by scope. The key's other listed tools follow, so that a save keeps them."""
    can_gain_scopes = not (key.is_a_connection or key.from_environment)
    groups: dict[str, list[tuple[str, str]]] = {}
    offered = {
        name: tool.scope.name
        for name, tool in TOOLS.items()
        if name == tool.name and (can_gain_scopes or tool.scope.name in key.granted_scopes)
    }
    for name in dict.fromkeys([*offered, *key.tools]):
        groups.setdefault(offered.get(name, "Not in use"), []).append((name, name))
    return list(groups.items())


class StateFilter(admin.SimpleListFilter):
    title = parameter_name = "state"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [
            *((state.value, str(state.label)) for state in ApiKey.State),
            ("expiring", "Expiring soon"),
            *([status.SIGNED_OUT] if Connection.objects.exists() else []),
            *([status.LAPSED] if settings.OIDC_ISSUER else []),
        ]

    def queryset(self, request: HttpRequest, queryset: Any) -> Any:
        if self.value() == "expiring":
            return queryset.expiring_soon()
        if chosen := self.value():
            found = [key.pk for key, state, _ in status.of_all(queryset) if state.value == chosen]
            return queryset.filter(pk__in=found)
        return queryset


class KeyKindFilter(admin.SimpleListFilter):
    title = parameter_name = "kind"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        kinds = [("key", "Keys"), ("connection", "Connections")]
        return kinds if Connection.objects.exists() else []

    def queryset(self, request: HttpRequest, queryset: Any) -> Any:
        if not self.value():
            return queryset
        return queryset.filter(connection__isnull=self.value() == "key")


class _Use(NamedTuple):
    """What the tab shows about a key that is not in the key's own row."""

    state: status.State
    scopes: list[str]
    this_minute: float
    today: float


def _prefetch_use(keys: Sequence[ApiKey]) -> None:
    """Keep each key's `_Use` on it, since the admin gives a column's method only the one key."""
    minute, day = limits.used_by(keys, "minute"), limits.used_by(keys, "day")
    for key, state, scopes in status.of_all(keys):
        vars(key)["use"] = _Use(state, scopes, minute[key], day[key])


def _use_of(key: ApiKey) -> _Use:
    if "use" not in vars(key):
        _prefetch_use([key])
    use: _Use = vars(key)["use"]
    return use


@admin.register(ApiKey)
class KeyAdmin(TabAdmin[ApiKey], AuditedAdmin[ApiKey]):
    tab = Tab(20, "Keys", under="Access")
    is_for_operators = True
    when_empty = "No keys yet. Each caller needs one, and its calls are recorded under its name."
    form = KeyForm
    change_list_template = "console/keys.html"
    change_form_template = "console/key.html"
    list_display = [
        "name",
        "status",
        "team",
        "starts_with",
        "allowed",
        "this_minute",
        "today",
        "last_use",
        "requests",
    ]
    list_filter = [StateFilter, KeyKindFilter, "team"]
    search_fields = ["name", "team", "note", "hint", "earlier_secrets__hint"]
    actions = None

    def get_fieldsets(self, request: HttpRequest, obj: ApiKey | None = None) -> Any:
        is_editable = obj is None or self.has_change_permission(request, obj)
        term_fields = [
            "name",
            "team",
            "note",
            "scopes" if is_editable and not (obj and obj.from_environment) else "allowed",
            *(["tools"] if is_editable else []),
            "per_minute",
            "per_day",
            "expires_at",
        ]
        if obj is None:
            return [(None, {"fields": term_fields})]
        use = [
            "status",
            "starts_with",
            "this_minute",
            "today",
            "last_use",
            "requests",
            "created_at",
        ]
        if obj.is_a_connection:
            use[1:2] = ["connected", *(["allowed"] if is_editable else [])]
            note = (
                "The team and the limits are its person's, and hold for all their connections. "
                "Fewer scopes, a tool list or an expiry hold for this client, even after a new "
                "consent. "
                "The person's allowance is what limits every client: it is under Users, "
                "their name, Connections."
            )
            fields = [*term_fields, "paused"]
            return [("Use", {"fields": use}), ("Terms", {"fields": fields, "description": note})]
        if not obj.revoked_at and (obj.overlap_ends_at or obj.created_at) > timezone.now():
            use.append("old_secrets")
        return [("Use", {"fields": use}), ("Terms", {"fields": [*term_fields, "paused"]})]

    def get_readonly_fields(self, request: HttpRequest, obj: ApiKey | None = None) -> list[str]:
        shown = [name for name in map(str, self.list_display) if name not in TERMS]
        shown += ["connected", "created_at", "old_secrets"]
        return [*shown, *(["name"] if obj and obj.from_environment else [])]

    def has_change_permission(self, request: HttpRequest, obj: ApiKey | None = None) -> bool:
        return super().has_change_permission(request, obj) and not (obj and obj.revoked_at)

    def has_delete_permission(self, request: HttpRequest, obj: ApiKey | None = None) -> bool:
        has_history = obj and (obj.last_used_at or Record.objects.filter(key=obj).exists())
        return super().has_delete_permission(request, obj) and not has_history

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        if not self.has_view_permission(request):
            raise PermissionDenied
        results = key_search.redirect_to_results(request)
        return results or super().changelist_view(request, extra_context)

    def get_changelist_instance(self, request: HttpRequest) -> ChangeList:
        page = super().get_changelist_instance(request)
        _prefetch_use(list(page.result_list))
        return page

    def add_view(
        self, request: HttpRequest, form_url: str = "", extra_context: Any = None
    ) -> HttpResponse:
        if not self.has_add_permission(request):
            raise PermissionDenied
        form_view = partial(super().add_view, request, "?sent=1", {"seed": new_seed()})
        if request.method != "POST":
            return form_view()

        def create(secret: str) -> HttpResponse:
            request.META[_NEW_SECRET] = secret
            return form_view()

        return key_actions.make_secret_once(request, create)

    def change_view(
        self, request: HttpRequest, object_id: str, form_url: str = "", extra_context: Any = None
    ) -> HttpResponse:
        """Show the key's own form and the families' sections, and pass a POST to its form."""
        key = self.get_object(request, object_id)
        if key is None or not self.has_view_permission(request, key):
            return super().change_view(request, object_id)
        if request.method == "POST" and not self.has_change_permission(request):
            raise PermissionDenied
        if request.method == "POST" and key.revoked_at:
            return key_actions.already_revoked(request, key)
        for_sections, for_the_key = as_get(request), request
        if SECTION_INPUT in request.POST:
            for_sections, for_the_key = request, as_get(request)
        sections = KEY_SECTIONS.render(for_sections, key)
        if isinstance(sections, HttpResponse):
            return sections
        context = {
            "sections": sections,
            "sections_are_read_only": not self.has_change_permission(request, key),
        }
        return super().change_view(for_the_key, object_id, form_url, context)

    def save_model(self, request: HttpRequest, obj: ApiKey, form: Any, change: bool) -> None:
        if not change:
            issuing.issue(obj, held=held_by(request), secret=request.META[_NEW_SECRET])
        else:
            edits = {name: form.cleaned_data[name] for name in form.edited}
            issuing.update(obj, edits, held=held_by(request))
        if change and obj.state == ApiKey.State.EXPIRED:
            messages.warning(request, issuing.warning_for(obj))
        if warning := issuing.tool_list_warning(obj):
            messages.warning(request, warning)

    def delete_model(self, request: HttpRequest, obj: ApiKey) -> None:
        issuing.delete(obj, held=held_by(request))

    def response_add(
        self, request: HttpRequest, obj: ApiKey, post_url_continue: Any = None
    ) -> HttpResponse:
        return key_actions.show_secret(request, obj, request.META[_NEW_SECRET])

    def get_urls(self) -> list[URLPattern]:
        def guarded(
            route: str, name: str, view: View, *, makes_a_secret: bool = False
        ) -> URLPattern:
            view = key_actions.cacheable_form(view) if makes_a_secret else view
            view = self.admin_site.admin_view(view, cacheable=makes_a_secret)
            return path(route, view, name=f"keys_apikey_{name}")

        return [
            guarded("add/", "add", self.add_view, makes_a_secret=True),
            guarded("<int:pk>/rotate/", "rotate", key_actions.rotate, makes_a_secret=True),
            guarded("<int:pk>/revoke/", "revoke", key_actions.revoke),
            guarded("<int:pk>/erase/", "erase", key_actions.erase),
            *super().get_urls(),
        ]

    @admin.display(description="state")
    def status(self, key: ApiKey) -> str:
        now = _use_of(key).state
        state = display.pill(now.tone, now.label)
        if key.expires_at and key.expires_soon:
            notice = display.pill("warn", f"Expires in {timeuntil(key.expires_at, depth=1)}")
            return format_html("{} {}", state, notice)
        return state

    @admin.display
    def starts_with(self, key: ApiKey) -> str:
        if key.is_a_connection:
            return display.pill("accent", "Connection")
        return format_html("<code>{}…</code>", key.hint) if key.hint else "From the environment"

    @admin.display
    def old_secrets(self, key: ApiKey) -> str:
        working = key.earlier_secrets.filter(valid_until__gt=timezone.now()).order_by("pk")
        return format_html_join(
            "",
            "<div><code>{}…</code> until {} UTC</div>",
            ((each.hint or KEY_PREFIX, f"{each.valid_until:%Y-%m-%d %H:%M}") for each in working),
        )

    @admin.display(description="connection")
    def connected(self, key: ApiKey) -> str:
        person = key.person or "a user who has been deleted"
        if not (connection := Connection.objects.filter(key=key).first()):
            return f"Allowed by {person}"
        return format_html(
            "Allowed by {} to an app at {} that calls itself <q><bdi>{}</bdi></q>",
            *(person, connection.destination, connection.client_name),
        )

    @admin.display(description="scopes")
    def allowed(self, key: ApiKey) -> str:
        held = _use_of(key).scopes
        lost = [name for name in key.granted_scopes if name not in held]
        notes = [("No longer", lost), ("Only", key.tools)]
        lines = ((label, ", ".join(names)) for label, names in notes if names)
        details = format_html_join("", '<div class="quiet">{} {}</div>', lines)
        return format_html("{}{}", ", ".join(held) or "None", details)

    @admin.display
    def this_minute(self, key: ApiKey) -> str:
        return display.meter(_use_of(key).this_minute, key.per_minute)

    @admin.display
    def today(self, key: ApiKey) -> str:
        return display.meter(_use_of(key).today, key.per_day)

    @admin.display(ordering="last_used_at")
    def last_use(self, key: ApiKey) -> str:
        return display.ago(key.last_used_at)

    @admin.display(description="history")
    def requests(self, key: ApiKey) -> str:
        return display.link(display.history_url(key_id=key.pk), "Requests")
