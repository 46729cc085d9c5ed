from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from weathermcp.keys import snippets
from weathermcp.protocol.scopes import SCOPES
from weathermcp.protocol.tools import usable_tools


@require_safe
def landing_page(request: HttpRequest) -> HttpResponse:
    url = snippets.endpoint_url(request)
    context = {
        "url": url,
        "snippets": snippets.client_snippets(url, "YOUR_KEY"),
        "tools": usable_tools(SCOPES),
    }
    return render(request, "console/landing.html", context)
