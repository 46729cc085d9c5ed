"""Model-written CAP documents and lists, for what no recorded reply has."""

from weathermcp.simulation import Response

NOW = "2026-10-20T17:00Z"
# Monterrey is inside, and Saltillo is 30 km outside.
MONTERREY = "25.4,-100.7 26,-100.7 26,-100 25.4,-100 25.4,-100.7"


def elements(**fields):
    """XML for the fields. A list repeats its element, a dict nests, and None leaves it out."""
    return "".join(
        f"<{name}>{elements(**each) if isinstance(each, dict) else each}</{name}>"
        for name, value in fields.items()
        for each in (value if isinstance(value, list) else [value])
        if each is not None
    )


def info(**fields):
    return {
        "language": "en",
        "event": "Storm",
        "severity": "Severe",
        "onset": "2026-10-20T09:00:00-06:00",
        "expires": "2026-10-20T18:00:00-06:00",
        "area": {"areaDesc": "Nuevo León", "polygon": MONTERREY},
    } | fields


def alert(*infos, **fields):
    usual = {
        "identifier": "first",
        "sender": "a@example.org",
        "sent": "2026-10-20T08:00:00-06:00",
        "status": "Actual",
        "msgType": "Alert",
        "info": list(infos) or [info()],
    }
    body = elements(**usual | fields)
    return f'<alert xmlns="urn:oasis:names:tc:emergency:cap:1.2">{body}</alert>'.encode()


def item(link, **fields):
    return {"link": link, "pubDate": "Tue, 20 Oct 2026 14:00:00 GMT"} | fields


def rss(*items, dated="Tue, 20 Oct 2026 16:50:00 GMT"):
    return elements(rss={"channel": {"pubDate": dated, "item": list(items)}}).encode()


def serving(pages):
    """A handler for the simulator. `pages` has each reply by the last part of its URL."""

    def respond(call):
        query = "".join(f"?{name}={value}" for name, value in call.query.items())
        page = pages.get(call.path.rpartition("/")[2] + query, Response(b"", 404))
        return page if isinstance(page, Response) else Response(page)

    return respond
