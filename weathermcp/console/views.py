from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_http_methods

from weathermcp.keys import snippets
from weathermcp.protocol.scopes import SCOPES
from weathermcp.protocol.tools import usable_tools


@csrf_exempt
@require_http_methods(["GET", "HEAD", "POST"])
def landing_page(request: HttpRequest) -> HttpResponse:
    url = snippets.endpoint_url(request)
    if request.method == "POST":  # From an MCP client, which would hide a 404's or 405's text.
        return JsonResponse({"detail": f"The address for an MCP client is {url}"}, status=400)
    context = {
        "url": url,
        "snippets": snippets.client_snippets(url, "YOUR_KEY"),
        "tools": usable_tools(SCOPES),
    }
    return render(request, "console/landing.html", context)
