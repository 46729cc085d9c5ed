"""The Notices and Channels tabs. Both are for admins alone, since a notice names places."""

from typing import Any

from django import forms
from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied, ValidationError
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import URLPattern, path, reverse
from django.utils.html import format_html, format_html_join
from django.views.decorators.http import require_POST

from weathermcp.console import display
from weathermcp.console.auditing import AuditedAdmin
from weathermcp.console.owners import OwnerField, owner_label
from weathermcp.console.tabs import ReadOnlyAdmin, Tab, TabAdmin, render_page
from weathermcp.keys.models import Owner
from weathermcp.notifications import channels
from weathermcp.notifications.models import Channel, Delivery, Notice

UNDER = "Watches"  # The tab of the one built-in family that makes notices.
CHANNELS = "admin:weathermcp_notifications_channel"
_TONES = {"sent": "good", "waiting": "warn", "failed": "bad"}


@admin.register(Notice)
class NoticesTab(ReadOnlyAdmin[Notice]):
    tab = Tab(46, "Notices", under=UNDER)
    when_empty = "No notices yet. A watch makes one when it has something to tell."
    list_display = ["when", "whose", "message", "sent_to"]
    list_display_links = None
    list_select_related = ["owner__key", "owner__person"]
    list_per_page = 50
    search_fields = ["title", "text", "owner__key__name", "owner__person__username"]
    ordering = ["-pk"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Notice]:
        return super().get_queryset(request).prefetch_related("deliveries__channel")

    @admin.display(description="time", ordering="pk")
    def when(self, notice: Notice) -> str:
        return display.ago(notice.time)

    @admin.display(description="owner")
    def whose(self, notice: Notice) -> str:
        return owner_label(notice.owner) if notice.owner else "Deleted"

    @admin.display(description="notice")
    def message(self, notice: Notice) -> str:
        return format_html('<div class="prose"><b>{}</b><br>{}</div>', notice.title, notice.text)

    def sent_to(self, notice: Notice) -> str:
        def cells(each: Delivery) -> tuple[object, ...]:
            pill = display.pill(_TONES[each.state], each.get_state_display())
            return pill, each.channel or "A webhook", each.failure

        line = '<div class="prose">{} {} <span class="quiet">{}</span></div>'
        lines = format_html_join("", line, map(cells, notice.deliveries.all()))
        return lines or display.pill("quiet", "No channel")


class ChannelForm(forms.Form):
    name = forms.CharField(help_text="As Site office mail.")
    url = forms.CharField(
        label="Address",
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
        help_text="An Apprise URL, as ntfys://ntfy.example.org/topic or "
        "mailtos://user:password@example.org?to=ann@example.org. It is stored encrypted, and is "
        "not shown again.",
    )

    def __init__(self, request: HttpRequest) -> None:
        super().__init__(request.POST or None, label_suffix="")
        owners = [each for each in Owner.choices() if each.id != Owner.EVERYONE]
        whose = "Whose notices it gets. A team's gets those of watches that tell the team."
        self.fields["owner"] = OwnerField(owners, help_text=whose)


@admin.register(Channel)
class ChannelsTab(TabAdmin[Channel], AuditedAdmin[Channel]):
    tab = Tab(47, "Channels", under=UNDER)
    when_empty = (
        "No channels yet, so notices reach only clients that ask for them. "
        "Add one to send them by mail, ntfy, Slack, Teams and more."
    )
    list_display = ["name", "whose", "service", "state", "last_tried", "buttons"]
    list_display_links = None

    def get_queryset(self, request: HttpRequest) -> QuerySet[Channel]:
        return channels.listed()

    def has_change_permission(self, request: HttpRequest, obj: Channel | None = None) -> bool:
        return False  # An address is never shown, so a channel is removed and added again.

    def get_urls(self) -> list[URLPattern]:
        view = self.admin_site.admin_view(require_POST(self.test_view))
        name = f"{CHANNELS.partition(':')[2]}_test"
        return [path("<int:pk>/test/", view, name=name), *super().get_urls()]

    def add_view(
        self, request: HttpRequest, form_url: str = "", extra_context: Any = None
    ) -> HttpResponse:
        if not self.has_add_permission(request):
            raise PermissionDenied
        if (form := ChannelForm(request)).is_valid():
            try:
                channel = channels.add(**form.cleaned_data)
            except ValidationError as error:
                form.add_error(None, error)
            else:
                messages.success(request, f"“{channel}” is added. Press Test to try it.")
                return redirect(f"{CHANNELS}_changelist")
        return render_page(request, "console/channel.html", "Add a channel", form=form)

    def change_view(
        self, request: HttpRequest, object_id: str, form_url: str = "", extra_context: Any = None
    ) -> HttpResponse:
        return redirect(f"{CHANNELS}_changelist")

    def test_view(self, request: HttpRequest, pk: int) -> HttpResponse:
        if not self.has_add_permission(request):
            raise PermissionDenied
        channel = get_object_or_404(channels.listed(), pk=pk)
        if failure := channels.test(channel):
            messages.error(request, f"Nothing was sent to “{channel}”: {failure}.")
        else:
            messages.success(request, f"A test message was sent to “{channel}”.")
        return redirect(f"{CHANNELS}_changelist")

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """Leave the deliveries off the confirmation page."""
        return [str(each) for each in objs], {"channels": len(objs)}, set(), []

    @admin.display(description="owner")
    def whose(self, channel: Channel) -> str:
        return owner_label(channel.owner) if channel.owner else ""

    def state(self, channel: Channel) -> str:
        if problem := channels.problem_of(channel):
            return format_html("{} {}", display.pill("bad", "Failing"), problem)
        return display.pill(*(("good", "Working") if channel.tried_at else ("quiet", "Not tried")))

    @admin.display(ordering="tried_at")
    def last_tried(self, channel: Channel) -> str:
        return display.ago(channel.tried_at)

    @admin.display(description="")
    def buttons(self, channel: Channel) -> str:
        """The button posts the list's own form, which has the CSRF token, to another address."""
        return format_html(
            '<button class="button" formaction="{}" aria-label="Test {}">Test</button> {}',
            reverse(f"{CHANNELS}_test", args=[channel.pk]),
            channel,
            display.link(reverse(f"{CHANNELS}_delete", args=[channel.pk]), "Remove"),
        )
