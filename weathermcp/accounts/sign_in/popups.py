from collections.abc import Callable

from django.http import HttpRequest, HttpResponse

View = Callable[[HttpRequest], HttpResponse]

# What a person passes through on the way to an MCP client's consent page.
PAGES = {
    "account_login",
    "account_logout",
    "company_login",
    "company_callback",
    "company_reauthenticate",
    "mfa_authenticate",
}


def keep_the_opener(view: View) -> View:
    """Middleware: Django's default policy would cut a client off from its sign-in popup.

    It is not a decorator of the views, since a redirect or an error page needs the header too.
    """

    def with_the_policy(request: HttpRequest) -> HttpResponse:
        response = view(request)
        if request.resolver_match and request.resolver_match.view_name in PAGES:
            response["Cross-Origin-Opener-Policy"] = "unsafe-none"
        return response

    return with_the_policy
