"""The Keys tab's pages that act on one key: show a new secret, rotate, revoke and erase.

A secret is shown once and never stored, so a double click or a reload must neither lose it nor make
a second one. It is therefore derived from the posted form, which carries a random seed: posting the
same form again gives the same secret.
"""

import hmac
import secrets
from collections.abc import Callable
from datetime import timedelta
from typing import Any

from django import forms
from django.conf import settings
from django.contrib import messages
from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils.cache import add_never_cache_headers, patch_cache_control
from django.utils.crypto import RANDOM_STRING_CHARS

from weathermcp.console.tabs import render_page
from weathermcp.core.redaction import KEY_PREFIX
from weathermcp.history import erasing
from weathermcp.keys import issuing, snippets
from weathermcp.keys.authentication import credential_of
from weathermcp.keys.models import ApiKey, digest_of
from weathermcp.keys.scopes import ADMIN_READ, ADMIN_WRITE
from weathermcp.protocol.tools import tools_of
from weathermcp.storage import leases

OVERLAP_HOURS = {0: "Not at all", 1: "An hour", 24: "A day", 7 * 24: "A week"}

View = Callable[..., HttpResponse]

# How long posting the same form again shows its secret again.
SHOWN_AGAIN_SECONDS = 120
# How long a form stays used, so that posting it again cannot restore a revoked secret.
FORM_SPENT_SECONDS = 365 * 86_400
ERASING_SECONDS = 10

_READ_PERMISSIONS = ["keys.view_apikey", "history.view_record", "auditlog.view_logentry"]
_WRITE_PERMISSIONS = [*_READ_PERMISSIONS, "keys.add_apikey", "keys.change_apikey"]


class RotationForm(forms.Form):
    overlap = forms.TypedChoiceField(
        label="The old key keeps working for",
        choices=list(OVERLAP_HOURS.items()),
        coerce=lambda hours: timedelta(hours=int(hours)),
        initial=issuing.DEFAULT_OVERLAP_HOURS,
        help_text="Any older secret stops by then too.",
    )
    # The start of the secret to replace, so that posting the form again does not rotate twice.
    replaces = forms.CharField(widget=forms.HiddenInput)


def new_seed() -> str:
    """Return a value for the hidden `seed` input of a form that makes a secret."""
    return secrets.token_urlsafe(32)


def secret_for(request: HttpRequest) -> str:
    """Derive a secret from the posted form and the session.

    The form's seed is stored nowhere, so the secret cannot be derived again afterwards.
    """
    seed = request.POST.get("seed", "")
    sent = sorted(item for item in request.POST.lists() if item[0] != "csrfmiddlewaretoken")
    # A form that was sent without its seed gets a random one, so its secret is not predictable.
    random_seed = len(seed) < 32 and new_seed()
    form = ascii([request.session.session_key, request.path, sent, random_seed])
    digest = hmac.digest(settings.SECRET_KEY.encode(), form.encode(), "sha512")
    letters = (RANDOM_STRING_CHARS[byte % len(RANDOM_STRING_CHARS)] for byte in digest)
    return KEY_PREFIX + "".join(letters)[: issuing.SECRET_LENGTH]


def held_by(request: HttpRequest) -> set[str]:
    """Return the admin scopes that this user may grant: those that their permissions cover."""
    needs = {ADMIN_READ.name: _READ_PERMISSIONS, ADMIN_WRITE.name: _WRITE_PERMISSIONS}
    return {name for name, permissions in needs.items() if request.user.has_perms(permissions)}


def cacheable_form(view: View) -> View:
    """Let the browser cache the form, but never the reply that shows the secret.

    Back must restore the form with the same seed, or posting it again would make a second secret.
    The form posts to `?sent=1`, because a POST to its own URL would evict it from the cache.
    """

    def with_caching(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        response = view(request, *args, **kwargs)
        if request.method == "POST":
            add_never_cache_headers(response)
        else:
            patch_cache_control(response, private=True, no_cache=True)
        return response

    return with_caching


def make_secret_once(request: HttpRequest, make: Callable[[str], HttpResponse]) -> HttpResponse:
    """Call `make` with the form's secret. A repeated form shows the secret again, or a warning."""
    secret = secret_for(request)
    digest = digest_of(secret)
    made = ApiKey.objects.filter(digest=digest, revoked_at=None)
    with transaction.atomic():
        # Locking the user makes a second click wait for the first.
        User.objects.select_for_update().get(username=request.user.get_username())
        is_new = leases.take(f"secret-made:{digest[:16]}", FORM_SPENT_SECONDS)
        is_recent = not leases.take(f"secret-shown:{digest[:16]}", SHOWN_AGAIN_SECONDS)
        if is_new:
            response = make(secret)
            # If the form was invalid, roll the leases back so that it can be posted again.
            transaction.set_rollback(not made.exists())
            return response
        if is_recent and (key := made.first()):
            return show_secret(request, key, secret)
        transaction.set_rollback(True)
    messages.warning(request, "That was done already. If the secret is lost, rotate the key.")
    return redirect("admin:keys_apikey_changelist")


def show_secret(request: HttpRequest, key: ApiKey, secret: str) -> HttpResponse:
    """Reply to the POST directly, since a redirect would need the secret to be stored."""
    tools = [tool.name for tool in tools_of(credential_of(key, key.digest).caller)]
    url = snippets.endpoint_url(request)
    return render_page(
        request,
        "console/key_secret.html",
        f"The key for {key}",
        key=key,
        secret=secret,
        warning=issuing.warning_for(key),
        snippets=snippets.client_snippets(url, secret, has_get_weather="get_weather" in tools),
    )


def rotate(request: HttpRequest, pk: int) -> HttpResponse:
    key = _key_to_change(request, pk, from_environment=False, person__isnull=True)
    if key.revoked_at:
        return already_revoked(request, key)
    form = RotationForm(request.POST or None, initial={"replaces": key.hint})
    if not form.is_valid():
        return render_page(
            request,
            "console/key_rotate.html",
            f"Rotate {key}",
            key=key,
            form=form,
            seed=new_seed(),
        )

    def replace_the_secret(secret: str) -> HttpResponse:
        key.refresh_from_db()
        if form.cleaned_data["replaces"] != key.hint:
            messages.warning(request, "That key has been rotated already.")
            return redirect("admin:keys_apikey_change", pk)
        overlap = form.cleaned_data["overlap"]
        issuing.rotate(key, overlap=overlap, held=held_by(request), secret=secret)
        return show_secret(request, key, secret)

    return make_secret_once(request, replace_the_secret)


def revoke(request: HttpRequest, pk: int) -> HttpResponse:
    key = _key_to_change(request, pk, from_environment=False)
    if key.revoked_at:
        return already_revoked(request, key)
    if request.method != "POST":
        return render_page(request, "console/key_revoke.html", f"Revoke {key}", key=key)
    issuing.revoke(key, held=held_by(request))
    messages.success(request, f"The key {key} is revoked.")
    return redirect("admin:keys_apikey_changelist")


def erase(request: HttpRequest, pk: int) -> HttpResponse:
    key = _key_to_change(request, pk)
    if request.method != "POST":
        return render_page(
            request, "console/key_erase.html", f"Erase the details of {key}", key=key
        )
    erasure = erasing.erase(key, ERASING_SECONDS)
    if not erasure.is_finished:
        messages.warning(request, f"Records erased: {erasure.records:,}. More remain: go on below.")
        return redirect(request.path)
    said = f"Records of {key} erased: {erasure.records:,}."
    messages.success(request, f"{said} Any home and named places of its own are removed.")
    return redirect("admin:keys_apikey_change", pk)


def already_revoked(request: HttpRequest, key: ApiKey) -> HttpResponse:
    messages.warning(request, f"The key {key} is revoked already, and cannot be changed any more.")
    return redirect("admin:keys_apikey_change", key.pk)


def _key_to_change(request: HttpRequest, pk: int, **conditions: bool) -> ApiKey:
    if not request.user.has_perm("keys.change_apikey"):
        raise PermissionDenied
    return get_object_or_404(ApiKey, pk=pk, **conditions)
