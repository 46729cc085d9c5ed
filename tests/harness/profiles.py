"""What the tests of preferences and named places share."""

from tests.harness.client import Client
from tools.weather.profiles import named_places, profile
from weathermcp.keys.models import Owner

SCOPES = ["weather", "preferences"]
EVERYONE = Owner(Owner.EVERYONE)


class HintingClient(Client):
    """A client that sends the same `_meta` with each call, as ChatGPT does."""

    def __init__(self, client, location=None, locale=None):
        super().__init__(client.http, client.key)
        hints = {"openai/userLocation": location, "openai/locale": locale}
        self.meta = {name: value for name, value in hints.items() if value is not None}

    def call(self, tool, /, **arguments):
        return self.rpc("tools/call", {"name": tool, "arguments": arguments, "_meta": self.meta})


def name_place(owner, name, text, **more):
    found = named_places.find(profile.of_owner(owner), text)
    named_places.save(owner, [named_places.named(name, found, **more)])
