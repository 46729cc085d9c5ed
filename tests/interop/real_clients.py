"""Has real clients ask the demo for the weather, each with its entry from docs/clients.md.

A client passes if the answer in the server's history is the one that its model was given.
These programs call their makers, so everything runs in a network namespace that has only loopback,
with a new home folder, made-up keys and none of the caller's environment.
"""

import argparse
import fcntl
import json
import os
import platform
import re
import shlex
import shutil
import signal
import socket
import struct
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, closing, suppress
from pathlib import Path

from tests.harness.processes import PROGRAM, ROOT, Server
from tests.interop.scripted_model import ARGUMENTS, LAST_WORDS, scripted_model

ENVS = ROOT / ".envs"
PACKAGES = ENVS / "assistants/node_modules"
PROCESSOR = "arm64" if platform.machine() == "aarch64" else "x64"
ISOLATED = ("unshare", "--net", "--map-root-user")
QUESTION = f"What is the weather in {ARGUMENTS['city']}?"
TIMEOUT_ARGUMENT = re.compile(r"\b\w+_timeout\w*=\d+,?")
HANG_SECONDS = 240


class Failure(Exception):
    pass


class User:
    """Someone with an empty home folder, whose `weathermcp` serves simulated weather."""

    def __init__(self):
        self.home = Path(tempfile.mkdtemp(prefix="weathermcp-client-"))
        self.env = {"HOME": str(self.home), "PATH": f"{self.home}/bin:{os.environ['PATH']}"}
        program = self.write("bin/weathermcp", f'#!/bin/sh\nexec {shlex.join(PROGRAM)} "$@" --demo')
        program.chmod(0o700)

    def write(self, name, text):
        path = self.home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def install(self, name, program):
        (self.home / "bin" / name).symlink_to(program.resolve(strict=True))

    def run(self, *command, **env):
        # Files, because a child that outlives the client would keep a pipe open.
        with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
            process = subprocess.Popen(
                command,
                env=self.env | env,
                cwd=self.home,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=errors,
                start_new_session=True,
            )
            try:
                status = process.wait(HANG_SECONDS)
            except subprocess.TimeoutExpired:
                status = "a hang"
            finally:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
            output.seek(0)
            errors.seek(0)
            if status != 0:
                raise Failure(f"{command[0]} ended with {status}:\n{output.read()}{errors.read()}")
            return output.read()

    def answers(self, key_name=None):
        """What get_weather has answered, by the history in this user's data folder."""
        only = ("--key", key_name) if key_name else ()
        lines = self.run(*PROGRAM, "history", "export", *only).splitlines()
        records = [record for record in map(json.loads, lines) if record["tool"] == "get_weather"]
        return [record["answer"] for record in records if record["outcome"] == "ok"]

    def close(self):
        shutil.rmtree(self.home, ignore_errors=True)


def section(heading):
    manual = (ROOT / "docs/clients.md").read_text()
    return re.search(rf"^### {heading}\n(.*?)(?=^##|\Z)", manual, re.DOTALL | re.MULTILINE)[1]


def manual_entry(heading, transport):
    blocks = re.findall(r"```\w+\n(.*?)```", section(heading), re.DOTALL)
    (entry,) = [block for block in blocks if ("stdio" in block) == (transport == "stdio")]
    return entry


def manual_file(heading):
    return re.search(r"`~/(.+?)`", section(heading))[1]


# Each of these gives a client its entry, points it at the model, and returns what it prints.
# The installers of Claude Code and opencode are never run, so their binaries are named here.


def claude_code(user, entry, model):
    user.install("claude", PACKAGES / f"@anthropic-ai/claude-code-linux-{PROCESSOR}/claude")
    user.env |= {"ANTHROPIC_API_KEY": "made-up", "ANTHROPIC_BASE_URL": model}
    user.env |= {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1", "DISABLE_AUTOUPDATER": "1"}
    user.run("sh", "-c", entry)
    return user.run("claude", "-p", QUESTION, "--allowedTools", "mcp__weathermcp")


def codex(user, entry, model):
    user.install("codex", PACKAGES / ".bin/codex")
    own = f"""
        model_provider = "script"
        model_providers.script = {{name = "script", base_url = "{model}/v1", env_key = "MODEL_KEY"}}
        check_for_update_on_startup = false
        analytics.enabled = false
    """
    user.write(manual_file("Codex"), own + entry)
    return user.run("codex", "exec", "--skip-git-repo-check", QUESTION, MODEL_KEY="made-up")


def gemini_cli(user, entry, model):
    user.install("gemini", PACKAGES / ".bin/gemini")
    own = {
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "privacy": {"usageStatisticsEnabled": False},
        "general": {"enableAutoUpdate": False},
    }
    user.write(".gemini/settings.json", json.dumps(own))
    user.write(".gemini/trustedFolders.json", json.dumps({str(user.home): "TRUST_FOLDER"}))
    user.env |= {"GEMINI_API_KEY": "made-up", "GOOGLE_GEMINI_BASE_URL": model}
    user.run("sh", "-c", entry)
    allowed = "--allowed-tools=mcp_weathermcp_get_weather"
    return user.run("gemini", "-m", "gemini-2.5-flash", allowed, "-p", QUESTION)


def opencode(user, entry, model):
    user.install("opencode", PACKAGES / f"opencode-linux-{PROCESSOR}/bin/opencode")
    user.write(manual_file("opencode"), entry)
    provider = {"npm": "@ai-sdk/openai-compatible", "models": {"script": {}}}
    provider["options"] = {"baseURL": f"{model}/v1", "apiKey": "made-up"}
    own = {"model": "script/script", "provider": {"script": provider}}
    user.env |= {"OPENCODE_CONFIG_CONTENT": json.dumps(own), "npm_config_offline": "true"}
    for download in ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD"):
        user.env[f"OPENCODE_DISABLE_{download}"] = "1"
    return user.run("opencode", "run", "--title", "Weather", QUESTION)


def openai_agents(user, entry, model):
    rest = f"""
import agents, asyncio
agents.set_tracing_disabled(True)
async def main():
    async with server:
        agent = agents.Agent(name="Forecaster", mcp_servers=[server])
        print((await agents.Runner.run(agent, {QUESTION!r})).final_output)
asyncio.run(main())
"""
    return run_agent(user, entry + rest, model)


def pydantic_ai(user, entry, model):
    rest = f"""
from pydantic_ai import Agent
print(Agent("openai-chat:script", toolsets=[server]).run_sync({QUESTION!r}).output)
"""
    return run_agent(user, entry + rest, model)


def run_agent(user, source, model):
    user.env |= {"OPENAI_API_KEY": "made-up", "OPENAI_BASE_URL": f"{model}/v1"}
    return user.run(ENVS / "agents/bin/python", user.write("agent.py", source))


# Each client's heading in the manual, and the function that runs it.
CLIENTS = {
    "claude-code": ("Claude Code", claude_code),
    "codex": ("Codex", codex),
    "gemini-cli": ("Gemini CLI", gemini_cli),
    "opencode": ("opencode", opencode),
    "openai-agents": ("OpenAI Agents SDK", openai_agents),
    "pydantic-ai": ("Pydantic AI", pydantic_ai),
}


def words(text):
    """The ASCII words and numbers, which stay the same however often a client quotes the text."""
    return " ".join(re.findall(r"[A-Za-z0-9]+", re.sub(r"\\+(u[0-9a-f]{4}|n)", " ", text)))


def try_client(name, operator, default_timeouts):
    """Returns the answer that reached the model: from the operator's server, or else over stdio."""
    heading, ask = CLIENTS[name]
    entry = manual_entry(heading, "http" if operator else "stdio")
    if default_timeouts:
        entry = TIMEOUT_ARGUMENT.sub("", entry)
    if operator:
        entry = entry.replace("KEY", operator.run(*PROGRAM, "keys", "create", name).strip())
    with closing(User()) as user, scripted_model() as model:
        printed = ask(user, entry, model.url)
        answers = operator.answers(name) if operator else user.answers()
    given = json.dumps(model.results)
    if len(answers) != 1 or ARGUMENTS["city"] not in answers[0]:
        raise Failure(f"The server answered {answers}, and the model was given {given}")
    if words(answers[0]) not in words(given):
        raise Failure(f"The server answered {answers[0]!r}, but the model was given {given}")
    if LAST_WORDS not in printed:
        raise Failure(f"The client did not print the model's last words, but {printed!r}")
    return answers[0]


def try_clients(names, transport, default_timeouts):
    """Prints a line for each client, and returns the number that failed."""
    failures, operator = 0, None
    with ExitStack() as stack:
        if transport == "http":
            operator = stack.enter_context(closing(User()))
            server = Server("--demo", "--only", "web", port=8000, cwd=operator.home, **operator.env)
            stack.enter_context(closing(server)).ready()
        for name in names:
            started = time.monotonic()
            try:
                verdict, detail = "passed", try_client(name, operator, default_timeouts)[:90] + "…"
            except Failure as failure:
                verdict, detail = "FAILED", failure
                failures += 1
            seconds = time.monotonic() - started
            print(f"{name:<14} {transport:<6} {verdict} {seconds:3.0f} s  {detail}", flush=True)
    return failures


def isolate():
    """Runs this program again in a namespace of its own, and there brings loopback up."""
    if sys.argv[1:2] != ["--isolated"]:
        command = [*ISOLATED, sys.executable, "-m", __spec__.name, "--isolated", *sys.argv[1:]]
        node = Path(shutil.which("node") or "/usr/bin/node").parent
        path = f"{ENVS}/node/bin:{node}:/usr/bin:/bin"
        os.execvpe(command[0], command, {"PATH": path, "LANG": "C.UTF-8"})  # noqa: S606
    del sys.argv[1]
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        sys.exit("This network namespace has more than loopback.")
    set_flags, up = 0x8914, 1  # SIOCSIFFLAGS and IFF_UP: `ip link set lo up`, without iproute2.
    with socket.socket() as handle:
        fcntl.ioctl(handle, set_flags, struct.pack("16sH22x", b"lo", up))


def main():
    isolate()
    parser = argparse.ArgumentParser("bin/try-clients", description=__doc__)
    parser.add_argument("clients", nargs="*", metavar="CLIENT", help=", ".join(CLIENTS))
    parser.add_argument("--transport", choices=["http", "stdio"], help="both by default")
    parser.add_argument(
        "--default-timeouts",
        action="store_true",
        help="take the timeouts out of the Python entries, which then wait 5 seconds",
    )
    options = parser.parse_args()
    if unknown := set(options.clients) - set(CLIENTS):
        parser.error(f"no such client: {', '.join(unknown)}. Choose from {', '.join(CLIENTS)}.")
    failures = sum(
        try_clients(options.clients or CLIENTS, transport, options.default_timeouts)
        for transport in ([options.transport] if options.transport else ["http", "stdio"])
    )
    sys.exit(1 if failures else 0)


if __name__ == "__main__":
    main()
