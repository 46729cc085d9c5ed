"""A stand-in for a language model, behind the APIs of OpenAI, Anthropic and Google.

It asks for get_weather once, keeps what the client hands back, and ends the conversation.
"""

import json
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

ARGUMENTS = {"city": "Mumbai"}
CALL_ID = "call_weather"
LAST_WORDS = "That is the weather."


@contextmanager
def scripted_model():
    """Yields the server. Its `results` gains each tool result that a client sends."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url, server.results = f"http://127.0.0.1:{server.server_port}", []
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        api = APIS.get(self.path.partition("?")[0].replace(":", "/").rpartition("/")[2])
        if not api:
            return self.send_error(404)
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        reply = api(request, self.server.results)
        is_stream = isinstance(reply, list)
        body = ("".join(map(event_text, reply)) if is_stream else json.dumps(reply)).encode()
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream" if is_stream else "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


def event_text(event):
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n"


def weather_tool(tools):
    """The name under which get_weather is offered, since most clients give it a prefix."""
    names = (tool.get("name", "") for tool in tools)
    return next((name for name in names if name.endswith("get_weather")), None)


def chat_completions(request, results):
    results += [each["content"] for each in request["messages"] if each["role"] == "tool"]
    name = weather_tool(tool["function"] for tool in request.get("tools", ()))
    if name and not results:
        function = {"name": name, "arguments": json.dumps(ARGUMENTS)}
        call = {"index": 0, "id": CALL_ID, "type": "function", "function": function}
        message, reason = {"role": "assistant", "tool_calls": [call]}, "tool_calls"
    else:
        message, reason = {"role": "assistant", "content": LAST_WORDS}, "stop"
    reply = {"id": "reply", "created": 1, "model": request["model"]}
    choice = {"index": 0, "finish_reason": reason}
    if request.get("stream"):
        return [reply | {"choices": [choice | {"delta": message}]}]
    return reply | {"object": "chat.completion", "choices": [choice | {"message": message}]}


def responses(request, results):
    results += [each["output"] for each in request["input"] if "output" in each]
    call = {"id": "item", "call_id": CALL_ID}
    if results:
        text = {"type": "output_text", "text": LAST_WORDS, "annotations": []}
        item = {"id": "last", "type": "message", "role": "assistant", "content": [text]}
    elif name := weather_tool(request.get("tools", ())):
        item = call | {"type": "function_call", "name": name, "arguments": json.dumps(ARGUMENTS)}
    else:  # Codex offers no MCP tool by name. Its model reaches them by writing JavaScript.
        code = f"text(await tools.mcp__weathermcp__get_weather({json.dumps(ARGUMENTS)}))"
        code = f'// @exec: {{"yield_time_ms": 120000}}\n{code}'
        item = call | {"type": "custom_tool_call", "name": "exec", "input": code}
    response = {"id": "reply", "object": "response", "status": "completed", "output": [item]}
    if not request.get("stream"):
        return response
    return [
        {"type": "response.output_item.done", "output_index": 0, "item": item},
        {"type": "response.completed", "response": response},
    ]


def messages(request, results):
    contents = [each["content"] for each in request["messages"]]
    blocks = [block for content in contents if isinstance(content, list) for block in content]
    results += [block["content"] for block in blocks if block.get("tool_use_id") == CALL_ID]
    tools = request.get("tools", ())
    searches = sum(block.get("name") == "ToolSearch" for block in blocks)
    if results or not tools or searches == 20:
        block = {"type": "text", "text": ""}
        delta, reason = {"type": "text_delta", "text": LAST_WORDS}, "end_turn"
    else:
        call_id, name, arguments = CALL_ID, weather_tool(tools), ARGUMENTS
        if not name:  # Claude Code offers an MCP tool only once its model has searched for it.
            time.sleep(min(searches, 1))  # The last search found the server still connecting.
            call_id, name = f"search_{searches}", "ToolSearch"
            arguments = {"query": "select:mcp__weathermcp__get_weather"}
        block = {"type": "tool_use", "id": call_id, "name": name, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(arguments)}
        reason = "tool_use"
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"reply_{len(contents)}", "type": "message", "role": "assistant"}
    message |= {"model": request["model"], "content": [], "usage": usage}
    return [
        {"type": "message_start", "message": message},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage},
        {"type": "message_stop"},
    ]


def generate_content(request, results):
    parts = [part for content in request["contents"] for part in content["parts"]]
    results += [part["functionResponse"] for part in parts if "functionResponse" in part]
    groups = request.get("tools", ())
    name = weather_tool(tool for group in groups for tool in group.get("functionDeclarations", ()))
    part = {"text": LAST_WORDS}
    if name and not results:
        part = {"functionCall": {"name": name, "args": ARGUMENTS}}
    content = {"role": "model", "parts": [part]}
    return [{"candidates": [{"index": 0, "content": content, "finishReason": "STOP"}]}]


# By the last word of the request's path.
APIS = {
    "completions": chat_completions,
    "responses": responses,
    "messages": messages,
    "streamGenerateContent": generate_content,
}
