from datetime import timedelta
from typing import Any

from django import forms

from weathermcp.keys.models import ApiKey
from weathermcp.protocol.scopes import SCOPES

OVERLAP_HOURS = {0: "Not at all", 1: "An hour", 24: "A day", 7 * 24: "A week"}


class KeyForm(forms.ModelForm[ApiKey]):
    scopes = forms.MultipleChoiceField(
        choices=lambda: [(name, f"{name}: {scope.description}") for name, scope in SCOPES.items()],
        widget=forms.CheckboxSelectMultiple,
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.initial.setdefault("scopes", self.instance.scopes)
        if self.instance.from_environment:
            self.fields.pop("scopes", None)
        if "note" in self.fields:
            self.fields["note"].widget.attrs["rows"] = 2


class RotationForm(forms.Form):
    overlap = forms.TypedChoiceField(
        label="The old key keeps working for",
        choices=list(OVERLAP_HOURS.items()),
        coerce=lambda hours: timedelta(hours=int(hours)),
        initial=24,
    )
    # Which secret is to be replaced, so that reloading the next page does not rotate twice.
    replaces = forms.CharField(widget=forms.HiddenInput)
