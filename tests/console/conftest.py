import pytest

from tests.harness.client import Client
from tests.harness.sign_in import quick_passwords  # noqa: F401  It applies to every test.


@pytest.fixture
def traffic(mcp, http, make_key):
    for city in ("London", "London", "Qqqqzz"):
        mcp.call("get_weather", city=city)
    Client(http, make_key("other")).call("compare_weather", cities=["London", "Oslo"])
    Client(http, "wrong").rpc("ping")
