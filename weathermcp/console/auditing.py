"""Editing with the audit trail: an admin base class, a list of changes, and a conflict-safe form.

`EditForm` keeps a page that has long been open from undoing someone else's change. The page carries
the values that it was opened with, and only the fields that the user edited are saved. If one of
those has changed since, the form is refused. `OptimisticLockingForm` is the same for a model. It
learns of changes from the audit trail, so it also sees one that was undone again, and it protects
only audited fields.
"""

from collections import Counter
from functools import cached_property
from typing import Any

from auditlog.models import LogEntry
from django import forms
from django.contrib import admin
from django.contrib.admin.utils import unquote
from django.db.models import Max, QuerySet
from django.http import HttpRequest, HttpResponse, QueryDict
from django.utils.html import format_html
from django.utils.safestring import SafeString

from weathermcp.audit import trail
from weathermcp.console import display
from weathermcp.console.tabs import CHANGE_KEYS, M, render_page
from weathermcp.history import selection
from weathermcp.storage import paging

# The hidden input that holds the id of the latest audit entry when the page was rendered.
REVISION = "form-revision"
CONFLICT = (
    "This was changed after you opened this page, so nothing was saved. "
    "It shows the present value. Edit it again if you need to, and save."
)
# The stored value of a field with one of these widgets must never be sent to the browser.
_NEVER_SHOWN = (forms.PasswordInput, forms.FileInput)

PAGE = 50
MAX_SEARCH = 200


class _VersionedBoundField(forms.BoundField):
    form: "EditForm"

    def build_widget_attrs(self, attrs: Any, widget: forms.Widget | None = None) -> Any:
        """Turn autocomplete off, so that the browser does not restore old values.

        After Back or a reload it would restore the visible inputs but not the hidden initial
        values, and the old values would then look like edits.
        """
        attrs = super().build_widget_attrs(attrs, widget)
        return attrs | {"autocomplete": "off"} if self.field.show_hidden_initial else attrs

    def as_hidden(self, attrs: Any = None, **kwargs: Any) -> SafeString:
        """Add the revision to every field, since a template may render only some of them."""
        revision = forms.HiddenInput().render(REVISION, self.form.revision, {"autocomplete": "off"})
        return format_html("{}{}", super().as_hidden(attrs, **kwargs), revision)


class EditForm(forms.Form):
    """A form whose `initial` is what is stored now, and whose `changed_data` is what to save."""

    bound_field_class = _VersionedBoundField

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        # A POST without the hidden initial values, as from a script, sets every field.
        has_initials = any(name.startswith("initial-") for name in self.data)
        self.revision = 0
        if self.is_an_edit and (has_initials or not self.is_bound):
            self.revision = self._latest_revision()
            for field in self.fields.values():
                is_shown = not isinstance(field.widget, _NEVER_SHOWN)
                field.show_hidden_initial = is_shown and not field.disabled

    @property
    def is_an_edit(self) -> bool:
        """False if the form adds something, whose initial values are only suggestions."""
        return True

    def _latest_revision(self) -> int:
        return 0

    def full_clean(self) -> None:
        conflicts = []
        # `edited` is what the user changed on the page. After rebasing, `changed_data` leaves out
        # an edit that someone else has made too.
        self.edited = self.changed_data if self.is_bound else []
        if self.is_an_edit and isinstance(sent := self.data, QueryDict):
            self._use(rebased := self._rebased(sent, self.changed_data))
            if conflicts := self._conflicting_edits(sent):
                kept = [name for name in self.changed_data if name not in conflicts]
                self._use(self._rebased(rebased, kept))
        super().full_clean()
        for name in conflicts:
            self.add_error(name, CONFLICT)

    def _use(self, data: QueryDict) -> None:
        self.data = data
        vars(self).pop("changed_data", None)

    def _rebased(self, sent: QueryDict, edited: list[str]) -> QueryDict:
        """Return the data that would be sent if `edited` were applied to the values stored now."""
        data = sent.copy()
        for bound in self:
            if not bound.field.show_hidden_initial:
                continue
            for suffix, now in _inputs(bound).items():
                name, opened_with = bound.html_name + suffix, bound.html_initial_name + suffix
                if bound.name not in edited:
                    data.setlist(name, now)
                elif _is_a_list(bound):
                    before, after = set(sent.getlist(opened_with)), set(sent.getlist(name))
                    data.setlist(name, sorted(set(now) - (before - after) | (after - before)))
                data.setlist(opened_with, now)
        return data

    def _conflicting_edits(self, sent: QueryDict) -> list[str]:
        """Return the edited fields that someone has changed since the page was rendered."""
        return [
            bound.name
            for bound in self
            if bound.field.show_hidden_initial
            and bound.name in self.changed_data
            and bound.field.has_changed(bound.initial, sent.get(bound.html_initial_name))
        ]


class OptimisticLockingForm(forms.ModelForm[Any], EditForm):
    """A ModelForm that saves only what was edited, and refuses to overwrite a later change."""

    @property
    def is_an_edit(self) -> bool:
        return bool(self.instance.pk)

    @cached_property
    def _trail(self) -> QuerySet[LogEntry]:
        """The entries about the object, and about its person, whose allowance it may share."""
        entries = trail.entries_about(self.instance)
        person = getattr(self.instance, "person", None)
        return entries | trail.entries_about(person) if person else entries

    def _latest_revision(self) -> int:
        latest: int = self._trail.aggregate(latest=Max("pk", default=0))["latest"]
        return latest

    def _conflicting_edits(self, sent: QueryDict) -> list[str]:
        revision = sent.get(REVISION, "")
        opened_at = int(revision) if revision.isdecimal() and len(revision) < 19 else 0
        later = self._trail.filter(pk__gt=opened_at).values_list("changes", flat=True)
        times_changed = Counter(name for changes in later for name in changes or ())
        # A form field that the model lacks, such as the role, stands for model fields that the form
        # lacks. A change to any of those conflicts with it.
        stored = {field.name for field in self.instance._meta.get_fields()}
        off_the_form = sum(times_changed[name] for name in stored - self.fields.keys())
        return [
            bound.name
            for bound in self
            if bound.field.show_hidden_initial
            and bound.name in self.changed_data
            # A list is merged item by item, so one change cannot conflict. Two can: an item may
            # have been added and then removed again.
            and (times_changed[bound.name] if bound.name in stored else off_the_form)
            >= (2 if _is_a_list(bound) else 1)
        ]


def _is_a_list(bound: forms.BoundField) -> bool:
    return getattr(bound.field.widget, "allow_multiple_selected", False)


def _inputs(bound: forms.BoundField) -> dict[str, list[str]]:
    """Return the field's stored value as its inputs would post it, keyed by input-name suffix."""
    value, widget = bound.field.prepare_value(bound.initial), bound.field.widget
    parts = {"": value}
    if isinstance(widget, forms.MultiWidget):
        parts = {f"_{index}": part for index, part in enumerate(widget.decompress(value) or ())}
    return {
        suffix: [
            str(each) for each in (part if isinstance(part, list) else [part]) if each is not None
        ]
        for suffix, part in parts.items()
    }


class AuditedAdmin(admin.ModelAdmin[M]):
    """A ModelAdmin whose history is the audit trail, and whose edit form detects conflicts.

    Django's own admin log holds no values, and is deleted with its user.
    """

    def get_form(
        self, request: HttpRequest, obj: M | None = None, change: bool = False, **kwargs: Any
    ) -> Any:
        """Mix `OptimisticLockingForm` into any edit form that lacks it."""
        form = super().get_form(request, obj, change=change, **kwargs)
        if obj is None or issubclass(form, OptimisticLockingForm):
            return form
        return type(form.__name__, (form, OptimisticLockingForm), {})

    def log_addition(self, *args: Any, **kwargs: Any) -> Any:
        """Write nothing to Django's log, which would repeat the trail without redacting secrets."""

    log_change = log_deletions = log_addition

    def history_view(
        self, request: HttpRequest, object_id: str, extra_context: Any = None
    ) -> HttpResponse:
        target = self.get_object(request, unquote(object_id))
        if target is None or not self.has_view_permission(request, target):
            return super().history_view(request, object_id)
        return changes_page(request, f"Changes to {target}", trail.entries_about(target))


def _change_for(request: HttpRequest, entry: LogEntry) -> trail.Change:
    """A private entry's values, such as a home, are only for those who may change keys."""
    if entry.additional_data.get("private") and not request.user.has_perm(CHANGE_KEYS):
        entry.changes = trail.without_values(entry.changes)
    return trail.change_of(entry)


def changes_page(request: HttpRequest, title: str, entries: QuerySet[LogEntry]) -> HttpResponse:
    """Render a searchable, paged list of audit entries."""
    given = {name: request.GET.get(name) for name in ("since", "until", "q")}
    try:
        chosen = selection.select(selection.tidy(given | {"q": None}))
        entries = trail.matching(entries, (given["q"] or "")[:MAX_SEARCH])
        entries = trail.between(entries, chosen.since, chosen.until)
        found = paging.newest_first(entries, "timestamp", request.GET.get("cursor"), PAGE)
    except (selection.BadFilter, paging.BadCursor) as error:
        return render_page(
            request,
            "console/changes.html",
            title,
            status=400,
            given=given,
            problem=display.problem(error),
        )
    return render_page(
        request,
        "console/changes.html",
        title,
        given=given,
        changes=[_change_for(request, entry) for entry in found.rows],
        older_url=found.next and f"?{display.query(**given, cursor=found.next)}",
    )
