"""The toolkit reads a Django request, so it is handed one with only what we mean it to see.

oauthlib makes an attribute of every parameter, those that it sets itself included, such as `user`.
"""

import io
from collections.abc import Collection
from urllib.parse import urlencode

from django.contrib.auth.models import AnonymousUser
from django.core.handlers.wsgi import WSGIRequest
from django.http import HttpRequest, QueryDict

FORM = "application/x-www-form-urlencoded"


def only(names: Collection[str], sent: QueryDict) -> dict[str, str]:
    """An empty parameter counts as left out, and so does one that could not be stored."""
    values = {name: str(sent.get(name, "")) for name in names}
    return {name: value for name, value in values.items() if value and value.isprintable()}


def as_get(request: HttpRequest, query: dict[str, str]) -> HttpRequest:
    changes = {"REQUEST_METHOD": "GET", "QUERY_STRING": urlencode(query)}
    rewritten = WSGIRequest(request.META | changes)
    rewritten.user = request.user
    return rewritten


def as_post(request: HttpRequest, body: bytes, content_type: str = FORM) -> HttpRequest:
    changes = {"CONTENT_TYPE": content_type, "CONTENT_LENGTH": str(len(body)), "QUERY_STRING": ""}
    rewritten = WSGIRequest(request.META | changes | {"wsgi.input": io.BytesIO(body)})
    rewritten.user = AnonymousUser()
    return rewritten
