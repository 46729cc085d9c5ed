from collections.abc import Callable

from django.http import HttpRequest, HttpResponse

from weathermcp.audit import trail

View = Callable[[HttpRequest], HttpResponse]


def name_the_actor(view: View) -> View:
    """Middleware: what a form changes is the signed-in user's doing."""

    def with_an_actor(request: HttpRequest) -> HttpResponse:
        if request.method != "POST" or not request.path.startswith(("/admin/", "/accounts/")):
            return view(request)
        with trail.acting_as(request.user.get_username(), via="console"):
            return view(request)

    return with_an_actor
