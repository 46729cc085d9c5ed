"""Assembles the API from its routers, and turns each kind of exception into a JSON response."""

from collections.abc import Mapping, Sequence
from typing import Any

import ninja.errors
import orjson
from django.contrib import admin
from django.core.exceptions import PermissionDenied, ValidationError
from django.http import HttpRequest, HttpResponse, UnreadablePostError
from django.shortcuts import render
from django.views.decorators.cache import never_cache
from ninja import NinjaAPI, Swagger
from ninja.errors import HttpError
from ninja.parser import Parser
from ninja.renderers import JSONRenderer

from weathermcp import __version__
from weathermcp.api import keys, lists
from weathermcp.api.access import FAMILY_ROUTERS, AdminKey, as_the_calling_key
from weathermcp.history.selection import BadFilter
from weathermcp.keys import authentication, limits
from weathermcp.keys.models import Unchangeable
from weathermcp.protocol.errors import RpcError
from weathermcp.protocol.messages import decode_json
from weathermcp.storage import availability, connections
from weathermcp.storage.paging import BadCursor


class StrictParser(Parser):
    def parse_body(self, request: HttpRequest) -> Any:
        """Read a body as /mcp does. django-ninja would accept text that is not Unicode."""
        return decode_json(request.body)


class ExactRenderer(JSONRenderer):
    def render(self, request: HttpRequest, data: Any, *, response_status: int) -> bytes:
        """Keep a time's microseconds, as the export does. Django's encoder drops them."""
        return orjson.dumps(data, default=str, option=orjson.OPT_NON_STR_KEYS)


class LocalSwagger(Swagger):
    """The API's page, in the console's frame and with its scripts from this server."""

    def render_page(self, request: HttpRequest, api: NinjaAPI, **kwargs: Any) -> HttpResponse:
        context = admin.site.each_context(request) if request.user.is_staff else {}
        options = self.settings | {"url": self.get_openapi_url(api, kwargs)}
        context |= {"title": "Admin API", "swagger_settings": options}
        return render(request, "console/api.html", context)


api = NinjaAPI(
    title="weathermcp admin API",
    version=__version__,
    description="Send a key with the scope `admin:read` or `admin:write` as a Bearer token.",
    urls_namespace="api",
    auth=AdminKey(),
    parser=StrictParser(),
    renderer=ExactRenderer(),
    docs=LocalSwagger({"validatorUrl": None}),  # Or Swagger UI sends our URL to swagger.io.
)
api.add_decorator(never_cache, mode="view")
api.add_decorator(as_the_calling_key)
api.add_router("/keys", keys.router)
api.add_router("", lists.router)
admin.autodiscover()  # A family adds its routes in its `admin` module.
for prefix, router in FAMILY_ROUTERS:
    api.add_router(prefix, router, auth=api.auth)


def _reply(request: HttpRequest, status: int, detail: Any, **headers: object) -> HttpResponse:
    response = api.create_response(request, {"detail": detail}, status=status)
    for name, value in headers.items():
        response[name.replace("_", "-")] = str(value)
    return response


def _invalid(
    request: HttpRequest, where: str, problems: Mapping[str, Sequence[str]]
) -> HttpResponse:
    detail = [
        {"type": "value_error", "loc": list(dict.fromkeys([where, field])), "msg": " ".join(said)}
        for field, said in problems.items()
    ]
    return _reply(request, 422, detail)


@api.exception_handler(authentication.KeyRefused)
def key_refused(request: HttpRequest, error: Any) -> HttpResponse:
    return _reply(request, 401, str(error), WWW_Authenticate=authentication.CHALLENGE)


@api.exception_handler(PermissionDenied)
def forbidden(request: HttpRequest, error: Any) -> HttpResponse:
    return _reply(request, 403, str(error))


@api.exception_handler(Unchangeable)
def unchangeable(request: HttpRequest, error: Any) -> HttpResponse:
    return _reply(request, 409, str(error))


@api.exception_handler(limits.OverLimit)
def over_limit(request: HttpRequest, error: Any) -> HttpResponse:
    return _reply(request, 429, str(error), Retry_After=error.retry_after)


@api.exception_handler(ninja.errors.ValidationError)
def bad_input(request: HttpRequest, error: Any) -> HttpResponse:
    """Report invalid input, without the repeat in django-ninja's ["body", "body", field]."""
    detail = [
        {
            "type": each["type"],
            "loc": list(dict.fromkeys(each["loc"])),
            "msg": each["msg"].removeprefix("Value error, "),
        }
        for each in error.errors
    ]
    return _reply(request, 422, detail)


@api.exception_handler(ValidationError)
def invalid_values(request: HttpRequest, error: Any) -> HttpResponse:
    by_field = error.message_dict if hasattr(error, "error_dict") else {"body": error.messages}
    return _invalid(request, "body", by_field)


@api.exception_handler(BadFilter)
def bad_filter(request: HttpRequest, error: Any) -> HttpResponse:
    return _invalid(request, "query", {error.name: [error.problem]})


@api.exception_handler(BadCursor)
def bad_cursor(request: HttpRequest, error: Any) -> HttpResponse:
    return _invalid(request, "query", {"cursor": [str(error)]})


@api.exception_handler(HttpError)
def refused(request: HttpRequest, error: Any) -> HttpResponse:
    if isinstance(error.__cause__, RpcError):  # django-ninja wraps what `StrictParser` raises.
        return _invalid(request, "body", {"body": [str(error.__cause__)]})
    return _reply(request, error.status_code, str(error))


@api.exception_handler(UnreadablePostError)
def cut_short(request: HttpRequest, error: Any) -> HttpResponse:
    return _reply(request, 400, "The body did not arrive whole. Nothing was changed.")


def no_database(request: HttpRequest, error: Any) -> HttpResponse:
    cause = availability.public_cause(error)
    return _reply(request, 503, f"The database is down: {cause}.", Retry_After=5)


for unavailable in connections.UNAVAILABLE:
    api.add_exception_handler(unavailable, no_database)
