"""The pages that act on one key: show its new secret, rotate it, revoke it, erase its details."""

from collections.abc import Callable
from typing import Any

from django.contrib import messages
from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils.cache import add_never_cache_headers, patch_cache_control

from weathermcp.console.admin.key_forms import RotationForm, new_seed, secret_for
from weathermcp.console.pages import page
from weathermcp.history import erasing
from weathermcp.keys import issuing, snippets
from weathermcp.keys.models import ApiKey, digest_of
from weathermcp.keys.scopes import ADMIN_READ, ADMIN_WRITE
from weathermcp.storage import leases

View = Callable[..., HttpResponse]

SHOWN_AGAIN_SECONDS = 120
FORM_SPENT_SECONDS = 365 * 86_400  # Or else a reload could bring a retired secret back.
ERASING_SECONDS = 10

_TO_READ = ["keys.view_apikey", "history.view_record", "auditlog.view_logentry"]
_TO_WRITE = [*_TO_READ, "keys.add_apikey", "keys.change_apikey"]


def held_by(request: HttpRequest) -> set[str]:
    """The admin scopes that this user may grant: those that their permissions fully cover."""
    needs = {ADMIN_READ.name: _TO_READ, ADMIN_WRITE.name: _TO_WRITE}
    return {name for name, permissions in needs.items() if request.user.has_perms(permissions)}


def kept_for_back(view: View) -> View:
    """Back must give the very form that was sent, or sending it again would make a second secret.

    So the browser may keep the form, though not the reply. The form is sent to `?sent=1`, as a
    POST to its own address would make the browser drop it.
    """

    def with_caching(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        response = view(request, *args, **kwargs)
        if request.method == "POST":
            add_never_cache_headers(response)
        else:
            patch_cache_control(response, private=True, no_cache=True)
        return response

    return with_caching


def making_a_secret(request: HttpRequest, make: Callable[[str], HttpResponse]) -> HttpResponse:
    """Run `make` with the form's secret, unless the same form has just been sent."""
    secret = secret_for(request)
    digest = digest_of(secret)
    made = ApiKey.objects.filter(digest=digest, revoked_at=None)
    with transaction.atomic():
        # A second click waits here for the first.
        User.objects.select_for_update().get(username=request.user.get_username())
        is_new = leases.take(f"secret-made:{digest[:16]}", FORM_SPENT_SECONDS)
        is_recent = not leases.take(f"secret-shown:{digest[:16]}", SHOWN_AGAIN_SECONDS)
        if is_new:
            response = make(secret)
            transaction.set_rollback(not made.exists())  # A form that was refused is not spent.
            return response
        if is_recent and (key := made.first()):
            return show_secret(request, key, secret)
        transaction.set_rollback(True)
    messages.warning(request, "That was done already. If the secret is lost, rotate the key.")
    return redirect("admin:keys_apikey_changelist")


def show_secret(request: HttpRequest, key: ApiKey, secret: str) -> HttpResponse:
    """Reply to the POST directly, since a redirect would need the secret to be stored."""
    return page(
        request,
        "console/key_secret.html",
        f"The key for {key}",
        key=key,
        secret=secret,
        warning=issuing.warning_for(key),
        snippets=snippets.client_snippets(snippets.endpoint_url(request), secret),
    )


def rotate(request: HttpRequest, pk: int) -> HttpResponse:
    key = _key_to_change(request, pk, from_environment=False, person__isnull=True)
    if key.revoked_at:
        return say_it_is_revoked(request, key)
    form = RotationForm(request.POST or None, initial={"replaces": key.hint})
    if not form.is_valid():
        return page(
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

    return making_a_secret(request, replace_the_secret)


def revoke(request: HttpRequest, pk: int) -> HttpResponse:
    key = _key_to_change(request, pk, from_environment=False)
    if key.revoked_at:
        return say_it_is_revoked(request, key)
    if request.method != "POST":
        return page(request, "console/key_revoke.html", f"Revoke {key}", key=key)
    issuing.revoke(key, held=held_by(request))
    messages.success(request, f"The key {key} is revoked.")
    return redirect("admin:keys_apikey_changelist")


def erase(request: HttpRequest, pk: int) -> HttpResponse:
    key = _key_to_change(request, pk)
    if request.method != "POST":
        return page(request, "console/key_erase.html", f"Erase the details of {key}", key=key)
    erasure = erasing.erase(key, ERASING_SECONDS)
    if not erasure.is_finished:
        messages.warning(request, f"Records erased: {erasure.records:,}. More remain: go on below.")
        return redirect(request.path)
    messages.success(request, f"Records of {key} erased: {erasure.records:,}.")
    return redirect("admin:keys_apikey_change", pk)


def say_it_is_revoked(request: HttpRequest, key: ApiKey) -> HttpResponse:
    messages.warning(request, f"The key {key} is revoked already, and cannot be changed any more.")
    return redirect("admin:keys_apikey_change", key.pk)


def _key_to_change(request: HttpRequest, pk: int, **conditions: bool) -> ApiKey:
    if not request.user.has_perm("keys.change_apikey"):
        raise PermissionDenied
    return get_object_or_404(ApiKey, pk=pk, **conditions)
