"""Drives card_host.mjs in Chromium. The page's requests go to the service in this process."""

from tests.interop.peers import HERE

ORIGIN = "http://localhost"
ALL_CAPABILITIES = {"serverTools": {}, "openLinks": {}, "updateModelContext": {"text": {}}}


def bundled(node):
    return node.script("bundle.mjs", {"source": (HERE / "card_host.mjs").read_text()})


def serve_from(http, page):
    """Answers the page's requests from `http`, and gives the list of the URLs that it asked for."""
    asked = []

    def answer(route):
        sent = route.request
        asked.append(sent.url)
        if not sent.url.startswith(f"{ORIGIN}/"):
            route.abort()
        elif sent.url == f"{ORIGIN}/host":
            route.fulfill(content_type="text/html", body="<!doctype html><body style='margin: 0'>")
        else:
            reply = http.request(
                sent.method, sent.url, headers=sent.all_headers(), content=sent.post_data_buffer
            )
            route.fulfill(status=reply.status_code, headers=dict(reply.headers), body=reply.content)

    page.route("**/*", answer)
    return asked


class CardHost:
    def __init__(self, page, bundle, http, key):
        self.page, self.key = page, key
        self.asked = serve_from(http, page)
        page.goto(f"{ORIGIN}/host")
        page.add_script_tag(content=bundle)
        self.card = page.frame_locator("iframe").locator("body")
        self.errors = []
        page.on("pageerror", lambda error: self.errors.append(error))

    def reset(self):
        """For the next test. Connecting is slow, so the client stays."""
        self.errors.clear()
        self.page.set_viewport_size({"width": 700, "height": 1200})
        if not self.page.evaluate("'tools' in window"):
            self.connect()

    def connect(self, *, is_modern=False):
        """Gives the revision that the client and the service agreed on."""
        return self.page.evaluate("job => connect(job)", {"key": self.key, "isModern": is_modern})

    def open(self, tool, *, capabilities=ALL_CAPABILITIES, **context):
        context = {"theme": "light", "locale": "en-GB"} | context
        job = {"tool": tool, "capabilities": capabilities, "context": context}
        self.page.evaluate("job => openCard(job)", job)

    def call(self, tool, arguments):
        sent = {"name": tool, "arguments": arguments}
        return self.page.evaluate("sent => client.callTool(sent)", sent)

    def send(self, arguments, result):
        self.bridge("sendToolInput", {"arguments": arguments})
        self.bridge("sendToolResult", result)
        self.settle()

    def show(self, tool, **arguments):
        """Makes a real call, and hands its result to the card that is open."""
        result = self.call(tool, arguments)
        self.send(arguments, result)
        return result

    def bridge(self, method, params):
        return self.page.evaluate("([name, params]) => bridge[name](params)", [method, params])

    def change_context(self, **changes):
        self.bridge("sendHostContextChange", changes)
        self.settle()

    def text(self, selector):
        """Each match's text, with every kind of space as one plain space."""
        return [" ".join(each.split()) for each in self.card.locator(selector).all_inner_texts()]

    def settle(self):
        """The card takes messages in order, so its reply shows that it has had the earlier ones."""
        self.page.evaluate("bridge.request({method: 'ping'})")
        # A chart is drawn in the frame after the one that gives it a width.
        self.card.evaluate(
            "() => new Promise(done => requestAnimationFrame(() => requestAnimationFrame("
            "() => setTimeout(done))))"
        )
