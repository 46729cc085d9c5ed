"""The search of the Keys tab, which also finds a key by a pasted secret.

The form is posted and then redirected, so that a secret is never part of a URL, where a proxy's log
and the browser's history would keep it.
"""

import re

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils import timezone
from oauth2_provider.models import AccessToken, RefreshToken

from weathermcp.accounts.models import Connection
from weathermcp.core.redaction import KEY_PREFIX, redact
from weathermcp.keys import authentication
from weathermcp.keys.models import ApiKey, digest_of, environment_key

# More of a secret than the first characters, which are stored as its hint.
_BEYOND_THE_HINT = re.compile(f"({KEY_PREFIX}[A-Za-z0-9]{{4}})[A-Za-z0-9…]")
_SECRET = re.compile(r"wmcp[ar]?_[A-Za-z0-9]+")


def redirect_to_results(request: HttpRequest) -> HttpResponse | None:
    """Answer a search that was posted or has a secret. Return None for any other request."""
    is_posted = request.method == "POST"
    typed = (request.POST if is_posted else request.GET).get("q", "").strip()
    for secret in dict.fromkeys([*_SECRET.findall(typed)[:1], *typed.split()[-1:], typed]):
        if key := _key_with(secret):
            messages.info(request, _whose(key, secret))
            return redirect(f"{request.path}?id={key.pk}")
    if partial := _BEYOND_THE_HINT.search(typed):
        return redirect(f"{request.path}?q={partial[1]}")
    if not is_posted:
        return None
    query = request.GET.copy()  # The filters stay as they are.
    for name in ("id", "p"):
        query.pop(name, None)
    query["q"] = redact(typed)[:200]
    return redirect(f"{request.path}?{query.urlencode()}")


def _key_with(secret: str) -> ApiKey | None:
    """Find the key that has or had this secret, or the connection that has this token."""
    if authentication.from_environment(secret):
        return environment_key()
    if not _SECRET.fullmatch(secret):
        return None
    digest = digest_of(secret)
    for model in (AccessToken, RefreshToken):
        if token := model.objects.filter(token_checksum=digest).first():
            found = Connection.objects.of(token.user).filter(client=token.application_id).first()
            return found.key if found else None
    return ApiKey.objects.with_secret(digest).first()


def _whose(key: ApiKey, secret: str) -> str:
    if not (ends := key.end_of_secret(digest_of(secret))):
        return f"That secret belongs to {key}."
    verb = "ends" if ends > timezone.now() else "ended"
    return f"That is an old secret of {key}. Its overlap {verb} on {ends:%Y-%m-%d at %H:%M} UTC."
