"""The weather family's resources and prompts."""

import pytest

pytestmark = pytest.mark.once


def test_resources_and_prompts(mcp, sky):
    sky(temperature=3.5)
    (content,) = mcp.rpc("resources/read", {"uri": "weather://current/S%C3%A3o%20Paulo"}).json()[
        "result"
    ]["contents"]
    assert content["text"].startswith("São Paulo, Brazil, ")
    assert "Now: 3.5°C" in content["text"]
    assert "CC BY 4.0" in mcp.rpc("resources/read", {"uri": "weather://sources"}).text
    for name, arguments, words in [
        ("daily_briefing", {"city": "Oslo"}, '{"city": "Oslo"}'),
        (
            "trip_plan",
            {"city": "Oslo", "days": "4"},
            'get_forecast with {"city": "Oslo", "days": 4}',
        ),
    ]:
        (message,) = mcp.rpc("prompts/get", {"name": name, "arguments": arguments}).json()[
            "result"
        ]["messages"]
        assert words in message["content"]["text"]
