import hmac
import secrets
from datetime import datetime, timedelta
from typing import Any

from django import forms
from django.conf import settings
from django.contrib.admin.widgets import AdminSplitDateTime
from django.http import HttpRequest
from django.utils.crypto import RANDOM_STRING_CHARS

from weathermcp.console.edits import OnlyWhatWasEdited
from weathermcp.core.redaction import KEY_PREFIX
from weathermcp.keys import issuing
from weathermcp.protocol.scopes import SCOPES

OVERLAP_HOURS = {0: "Not at all", 1: "An hour", 24: "A day", 7 * 24: "A week"}


class ExpiryField(forms.SplitDateTimeField):
    def compress(self, data_list: Any) -> datetime | None:
        if data_list and data_list[0] and data_list[1] is None:
            return issuing.read_expiry(data_list[0].isoformat())
        if data_list and data_list == [None, issuing.END_OF_DAY]:  # We filled that time in.
            return None
        return super().compress(data_list)


class KeyForm(OnlyWhatWasEdited):
    scopes = forms.MultipleChoiceField(widget=forms.CheckboxSelectMultiple)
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
            if self.instance.is_a_connection:  # Only its person can give it more.
                described = {name: described[name] for name in self.instance.scopes}
            field.choices = [(name, f"{name}: {words}") for name, words in described.items()]
        if "note" in self.fields:
            self.fields["note"].widget.attrs["rows"] = 2


class RotationForm(forms.Form):
    overlap = forms.TypedChoiceField(
        label="The old key keeps working for",
        choices=list(OVERLAP_HOURS.items()),
        coerce=lambda hours: timedelta(hours=int(hours)),
        initial=issuing.DEFAULT_OVERLAP_HOURS,
        help_text="Any older secret stops by then too.",
    )
    # Which secret is to be replaced, so that reloading the next page does not rotate twice.
    replaces = forms.CharField(widget=forms.HiddenInput)


def new_seed() -> str:
    """For the hidden input `seed` of a form that makes a secret."""
    return secrets.token_urlsafe(32)


def secret_for(request: HttpRequest) -> str:
    """The same for each sending of one form, so a double click shows the secret that was made.

    Its seed is stored nowhere, so the secret cannot be worked out afterwards.
    """
    seed = request.POST.get("seed", "")
    sent = sorted(item for item in request.POST.lists() if item[0] != "csrfmiddlewaretoken")
    # A form that was sent without its seed gets a random one, so its secret is not predictable.
    stand_in = len(seed) < 32 and new_seed()
    form = ascii([request.session.session_key, request.path, sent, stand_in])
    digest = hmac.digest(settings.SECRET_KEY.encode(), form.encode(), "sha512")
    letters = (RANDOM_STRING_CHARS[byte % len(RANDOM_STRING_CHARS)] for byte in digest)
    return KEY_PREFIX + "".join(letters)[: issuing.SECRET_LENGTH]
