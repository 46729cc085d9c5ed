"""The console, as a browser uses it."""

import html
import re

import httpx


def browser(server, session=None):
    cookies = {"sessionid": session} if session else {}
    return httpx.Client(
        base_url=server.url, cookies=cookies, follow_redirects=True, timeout=30, trust_env=False
    )


def submit(visitor, path, **fields):
    """Open a page, and send its form with the hidden fields that it came with."""
    page = visitor.get(path)
    return visitor.post(page.url, data=hidden_fields(page) | fields)


def hidden_fields(page):
    found = re.findall(r'<input type="hidden" name="([^"]+)" value="([^"]*)"', page.text)
    return {name: html.unescape(value) for name, value in found}


def log_in(server, username, password):
    """The session's cookie, or None when the login is refused."""
    with browser(server) as visitor:
        submit(visitor, "/admin/login/?next=/admin/", username=username, password=password)
        return visitor.cookies.get("sessionid") if visit(visitor, "/admin/") == 200 else None


def visit(visitor, path):
    """The status after any redirects. The login form has a 200 too, so it is told apart."""
    page = visitor.get(path)
    return "login form" if "login" in page.url.path.split("/") else page.status_code


def reachable_pages(visitor, routes):
    """These routes, and one of each kind of page that they lead to."""
    by_kind, waiting = {}, list(routes)
    while waiting:
        path = waiting.pop(0)
        kind = re.sub(r"\d+", "N", path)
        # Django has routes, such as adding a record, that nobody is allowed to use.
        if kind not in by_kind and (page := visitor.get(path)).status_code not in (403, 404):
            by_kind[kind] = path
            waiting += re.findall(r'<a [^>]*href="(/admin/[^"?#]*)', page.text)
    return sorted(by_kind.values())


def key_page(visitor, name):
    """The path under which a key's own pages are."""
    listing = visitor.get("/admin/keys/apikey/").text
    return re.search(rf'href="(/admin/keys/apikey/\d+/)change/"[^>]*>{name}<', listing)[1]


def secret_on(page, like):
    prefix, _, rest = like.rpartition("_")
    return re.search(rf"{prefix}_\w{{{len(rest)}}}", page.text)[0]
