"""Pydantic AI and the OpenAI Agents SDK put one question to the same server.

    pip install -r examples/requirements.txt
    WEATHERMCP_KEY=... python examples/interop.py http://127.0.0.1:8000/mcp

Each model is a script, so no model provider is called: it asks for get_weather, then words its
answer from whatever the framework hands back. To use a real model, change the `model` argument.
"""

import argparse
import asyncio
import json
import os
from typing import Any

import agents
import pydantic_ai
from agents.mcp import MCPServerStreamableHttp
from agents.testing import ModelCall, ModelStep, ScriptedModel, assistant_message, function_call
from pydantic_ai.mcp import MCPToolset
from pydantic_ai.messages import ModelMessage, ModelResponse, TextPart, ToolCallPart, ToolReturnPart
from pydantic_ai.models.function import AgentInfo, FunctionModel

CITY = "Mumbai"
QUESTION = f"How warm is it in {CITY}?"


def answer_from(weather: Any) -> str:
    temperature, unit = weather["current"]["temperature"], weather["units"]["temperature"]
    return f"It is {temperature} {unit} in {weather['place']['name']}."


async def ask_pydantic_ai(url: str, headers: dict[str, str]) -> str:
    def script(messages: list[ModelMessage], info: AgentInfo) -> ModelResponse:
        latest = messages[-1].parts[-1]
        if isinstance(latest, ToolReturnPart):
            return ModelResponse([TextPart(answer_from(latest.content))])
        return ModelResponse([ToolCallPart("get_weather", {"city": CITY})])

    server = MCPToolset(url, headers=headers)
    agent = pydantic_ai.Agent(model=FunctionModel(script), toolsets=[server])
    return (await agent.run(QUESTION)).output


async def ask_openai_agents(url: str, headers: dict[str, str]) -> str:
    def conclude(call: ModelCall) -> ModelStep:
        weather = json.loads(call.input[-1]["output"])
        return ModelStep(output=[assistant_message(answer_from(weather))])

    ask = function_call("get_weather", {"city": CITY}, call_id="1")
    script = ScriptedModel([[ask], ModelStep.respond(conclude)])
    async with MCPServerStreamableHttp(
        {"url": url, "headers": headers},
        use_structured_content=True,
        client_session_timeout_seconds=30,  # The default of 5 is too short for a slow upstream.
    ) as server:
        agent = agents.Agent(name="Forecaster", model=script, mcp_servers=[server])
        return str((await agents.Runner.run(agent, QUESTION)).final_output)


async def main(url: str, key: str) -> None:
    # Else the Agents SDK uploads every run to OpenAI. Pydantic AI traces only when asked to.
    agents.set_tracing_disabled(True)
    headers = {"Authorization": f"Bearer {key}"}
    print(QUESTION)
    print("Pydantic AI:", await ask_pydantic_ai(url, headers))
    print("OpenAI Agents SDK:", await ask_openai_agents(url, headers))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Two agent frameworks on one weathermcp server.")
    parser.add_argument("url", help="the endpoint, such as http://127.0.0.1:8000/mcp")
    url = parser.parse_args().url
    if not os.environ.get("WEATHERMCP_KEY"):
        parser.error("set WEATHERMCP_KEY to an API key")
    asyncio.run(main(url, os.environ["WEATHERMCP_KEY"]))
