"""Edit forms that undo nobody's change, however old the page is that they were filled in on.

The page carries the values that it was opened with, and its place in the audit trail. Only the
fields that were edited are saved. If one of those has been changed since, the form is refused.
"""

from collections import Counter
from functools import cached_property
from typing import Any

from auditlog.models import LogEntry
from django import forms
from django.db.models import Max, QuerySet
from django.http import QueryDict
from django.utils.html import format_html
from django.utils.safestring import SafeString

from weathermcp.audit import trail

REVISION = "form-revision"  # The id of the latest audit entry when the page was made.
OVERTAKEN = (
    "This was changed after you opened this page, so nothing was saved. "
    "It shows the present value. Edit it again if you need to, and save."
)
# A page must not hold the stored value of these.
_NEVER_SHOWN = (forms.PasswordInput, forms.FileInput)


class _FieldOfAnEditForm(forms.BoundField):
    form: "OnlyWhatWasEdited"

    def build_widget_attrs(self, attrs: Any, widget: forms.Widget | None = None) -> Any:
        """After Back or a reload, a browser would put the old values into the new page.

        It leaves the hidden inputs fresh, so the old values would look like edits.
        """
        attrs = super().build_widget_attrs(attrs, widget)
        return attrs | {"autocomplete": "off"} if self.field.show_hidden_initial else attrs

    def as_hidden(self, attrs: Any = None, **kwargs: Any) -> SafeString:
        """Each field carries the revision, since a template may show any few of the fields."""
        revision = forms.HiddenInput().render(REVISION, self.form.revision, {"autocomplete": "off"})
        return format_html("{}{}", super().as_hidden(attrs, **kwargs), revision)


class OnlyWhatWasEdited(forms.ModelForm[Any]):
    bound_field_class = _FieldOfAnEditForm

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        # A script that posts the fields alone means every one of them.
        has_initials = any(name.startswith("initial-") for name in self.data)
        self.revision = 0
        if self.instance.pk and (has_initials or not self.is_bound):
            self.revision = self._trail.aggregate(latest=Max("pk", default=0))["latest"]
            for field in self.fields.values():
                is_shown = not isinstance(field.widget, _NEVER_SHOWN)
                field.show_hidden_initial = is_shown and not field.disabled

    def full_clean(self) -> None:
        overtaken = []
        # Unlike `changed_data` below, it keeps a field whose edit someone else has made too.
        self.edited = self.changed_data if self.is_bound else []
        if self.instance.pk and isinstance(self.data, QueryDict):
            self._use(self._as_if_opened_now(self.data, self.changed_data))
            if overtaken := self._overtaken_edits():
                kept = [name for name in self.changed_data if name not in overtaken]
                self._use(self._as_if_opened_now(self.data, kept))
        super().full_clean()
        for name in overtaken:
            self.add_error(name, OVERTAKEN)

    @cached_property
    def _trail(self) -> QuerySet[LogEntry]:
        """Changes to an allowance, which a connection shares, are filed under the person."""
        entries = trail.entries_about(self.instance)
        person = getattr(self.instance, "person", None)
        return entries | trail.entries_about(person) if person else entries

    def _use(self, data: QueryDict) -> None:
        self.data = data
        vars(self).pop("changed_data", None)

    def _as_if_opened_now(self, sent: QueryDict, edited: list[str]) -> QueryDict:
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

    def _overtaken_edits(self) -> list[str]:
        """The edited fields that have been changed since the page was made."""
        sent = self.data.get(REVISION, "")
        opened_at = int(sent) if sent.isdecimal() and len(sent) < 19 else 0
        later = self._trail.filter(pk__gt=opened_at).values_list("changes", flat=True)
        times_changed = Counter(name for changes in later for name in changes or ())
        # A field that the model lacks, such as a role, stands for some that the form lacks.
        stored = {field.name for field in self.instance._meta.get_fields()}
        off_the_form = sum(times_changed[name] for name in stored - self.fields.keys())
        return [
            bound.name
            for bound in self
            if bound.field.show_hidden_initial
            and bound.name in self.changed_data
            # Lists are merged item by item, and it takes two changes to put an item back.
            and (times_changed[bound.name] if bound.name in stored else off_the_form)
            >= (2 if _is_a_list(bound) else 1)
        ]


def _is_a_list(bound: forms.BoundField) -> bool:
    return getattr(bound.field.widget, "allow_multiple_selected", False)


def _inputs(bound: forms.BoundField) -> dict[str, list[str]]:
    """The field's stored value as its inputs would send it, by the ends of their names."""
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
