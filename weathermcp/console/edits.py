"""Forms that save only what was edited, so that an old tab undoes nobody's change."""

from typing import Any

from django import forms
from django.http import QueryDict


class OnlyWhatWasEdited(forms.ModelForm[Any]):
    """The page carries the values that it was opened with, as Django's hidden initial inputs."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        # A script that posts the fields alone means every one of them.
        has_initials = any(name.startswith("initial-") for name in self.data)
        if self.instance.pk and (has_initials or not self.is_bound):
            for field in self.fields.values():
                field.show_hidden_initial = not field.disabled

    def full_clean(self) -> None:
        if self.instance.pk and isinstance(self.data, QueryDict):
            self.data = self._as_if_opened_now(self.data)
            vars(self).pop("changed_data", None)
        super().full_clean()

    def _as_if_opened_now(self, sent: QueryDict) -> QueryDict:
        data = sent.copy()
        for bound in self:
            if not bound.field.show_hidden_initial:
                continue
            for suffix, now in _inputs(bound).items():
                name, opened_with = bound.html_name + suffix, bound.html_initial_name + suffix
                if bound.name not in self.changed_data:
                    data.setlist(name, now)
                elif getattr(bound.field.widget, "allow_multiple_selected", False):
                    before, after = set(sent.getlist(opened_with)), set(sent.getlist(name))
                    data.setlist(name, sorted(set(now) - (before - after) | (after - before)))
                data.setlist(opened_with, now)
        return data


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
