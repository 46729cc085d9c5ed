from collections.abc import Callable

from django.http import HttpRequest, HttpResponse

from weathermcp.audit import trail
from weathermcp.console.no_database import status_page
from weathermcp.storage.connections import UNAVAILABLE

View = Callable[[HttpRequest], HttpResponse]


def name_the_actor(view: View) -> View:
    """Middleware: what a form changes is the signed-in user's doing."""

    def with_an_actor(request: HttpRequest) -> HttpResponse:
        if request.method != "POST" or not request.path.startswith(("/admin/", "/accounts/")):
            return view(request)
        try:
            name = request.user.get_username()
        except UNAVAILABLE as error:  # `StatusInsteadOfError` hears only of a view's errors.
            return status_page(request, error)
        with trail.acting_as(name, via="console"):
            return view(request)

    return with_an_actor
