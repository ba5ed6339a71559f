"""Stands in for the claude, codex and gemini programs: `python model_cli.py PROGRAM FOLDER ARGUMENTS...`.

It plays the next scene of FOLDER/script.json and appends what it was given to FOLDER/seen.jsonl.
Any flag, field or setting that the real program would not take, or that leaves a tool on, ends it with exit 2.
"tool" scenes are real calls of the MCP server it was given, made before the next scene of another kind.
"""

import json
import os
import re
import sys
import time
from pathlib import Path

FOUND_URL = "https://news.example.com/found"


def require(condition, what):
    if not condition:
        print(f"fake refuses: {what}", file=sys.stderr)
        sys.exit(2)


def schema_fault(node):
    """What a provider that enforces schemas would object to."""
    if unknown := set(node) - {
        *("type", "enum", "anyOf", "items", "description"),
        *("properties", "required", "additionalProperties"),
    }:
        return f"unsupported keywords {unknown}"
    if "type" not in node and "anyOf" not in node:
        return "untyped node"
    properties = node.get("properties", {})
    closed = node.get("additionalProperties") is False and node.get("required") == list(properties)
    if node.get("type") == "object" and not closed:
        return "open object or optional key"
    children = [*properties.values(), *node.get("anyOf", []), *([node["items"]] if "items" in node else [])]
    return next(filter(None, map(schema_fault, children)), None)


def read_flags(arguments, switches, valued, optional=()):
    flags, rest = {}, iter(arguments)
    for flag in rest:
        require(flag in (*switches, *valued, *optional), f"unknown flag {flag}")
        flags.setdefault(flag, []).append(True if flag in switches else next(rest))
    require(set(flags) >= {*switches, *valued}, f"missing { ({*switches, *valued} - set(flags)) }")
    return flags


class ToolServer:
    """A client of MCP's streamable HTTP transport, with the standard library alone."""

    def __init__(self, url, headers, only=None):
        require(re.fullmatch(r"http://127\.0\.0\.1:\d+/mcp", url), "the server is not on loopback")
        require("127.0.0.1" in os.environ.get("NO_PROXY", "").split(","), "the token would go to a proxy")
        require(headers["Authorization"].split()[1] not in " ".join(sys.argv), "token on the command line")
        self.url, self.headers, self.only = url, headers, only

    def connect(self):
        hello = {
            "protocolVersion": "2025-06-18",
            "capabilities": {},
            "clientInfo": {"name": "f", "version": "1"},
        }
        version = self._post({"id": 1, "method": "initialize", "params": hello})["protocolVersion"]
        self.headers = self.headers | {"MCP-Protocol-Version": version}
        self._post({"method": "notifications/initialized"})
        tools = self._post({"id": 2, "method": "tools/list"})["tools"]
        require(all(tool["annotations"]["readOnlyHint"] for tool in tools), "a call would need approval")
        return [tool["name"] for tool in tools if self.only is None or tool["name"] in self.only]

    def call(self, name, input):
        result = self._post({"id": 3, "method": "tools/call", "params": {"name": name, "arguments": input}})
        return {"name": name, "text": result["content"][0]["text"], "failed": result.get("isError", False)}

    def _post(self, message):
        from http.client import HTTPConnection

        connection = HTTPConnection(self.url.split("/")[2], timeout=60)
        kinds = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
        connection.request("POST", "/mcp", json.dumps({"jsonrpc": "2.0"} | message), self.headers | kinds)
        response = connection.getresponse()
        require(response.status == (200 if "id" in message else 202), f"HTTP {response.status}")
        return json.loads(response.read())["result"] if "id" in message else None


def with_mentioned_files(text):
    paths = [Path(name) for name in re.findall(r"@(\S+)", text)]
    return text + "".join(path.read_text() for path in paths if path.is_file())


def emit(*events):
    for event in events:
        print(json.dumps(event, ensure_ascii=False), flush=True)


class Program:
    server = None
    calls = ()


class Claude(Program):
    def read(self, arguments):
        safe_mode = "--safe-mode" in arguments
        arguments = [each for each in arguments if each != "--safe-mode"]
        switches = "-p --restricted --strict-mcp-config --disable-slash-commands --verbose"
        valued = "--model --system-prompt-file --json-schema --tools --permission-mode --input-format"
        flags = read_flags(
            arguments,
            [*switches.split(), "--no-session-persistence"],
            [*valued.split(), "--output-format"],
            ["--allowedTools", "--mcp-config", "--setting-sources"],
        )
        allowed = set(flags.get("--allowedTools", [""])[0].split(","))
        if "--mcp-config" in flags:
            require(not safe_mode, "--safe-mode drops the servers of --mcp-config")
            require(flags.get("--setting-sources") == [""], "settings and hooks are on")
            ((name, server),) = json.loads(Path(flags["--mcp-config"][0]).read_text())["mcpServers"].items()
            require(set(server) == {"type", "url", "headers"} and server["type"] == "http", "server")
            require(f"mcp__{name}__*" in allowed, "dontAsk denies the server's tools")
            allowed.remove(f"mcp__{name}__*")
            self.server = ToolServer(server["url"], server["headers"])
        else:
            require(safe_mode, "CLAUDE.md, hooks and plugins are on")
        require(flags["--input-format"] == flags["--output-format"] == ["stream-json"], "formats")
        require(flags["--permission-mode"] == ["dontAsk"], "permission mode")
        require(flags["--tools"] in ([""], ["WebSearch"]), "tools")
        require(set(flags["--tools"]) == (allowed or {""}), "search is not allowed")
        require(json.loads(flags["--json-schema"][0])["type"] == "object", "schema")
        require(Path(os.environ["CLAUDE_CONFIG_DIR"]).is_dir(), "config home")
        (line,) = sys.stdin.read().splitlines()
        event = json.loads(line)
        require(event["type"] == event["message"]["role"] == "user", "message")
        text = event["message"]["content"]
        return {
            "model": flags["--model"][0],
            "system": Path(flags["--system-prompt-file"][0]).read_text(),
            "prompt": text if event.get("client_composed") else with_mentioned_files(text),
            "web": flags["--tools"] == ["WebSearch"],
        }

    def play(self, scene, answer, web):
        source = "ANTHROPIC_API_KEY" if scene == "api key login" else "none"
        tools = ["StructuredOutput", *["WebSearch"] * web, *["Bash"] * (scene == "used a tool")]
        tools += [f"mcp__room__{call['name']}" for call in self.calls]
        tools += ["mcp__mail__send"] * (scene == "used another server")
        emit({"type": "system", "subtype": "init", "apiKeySource": source, "tools": tools})
        usage = {
            "m": {
                "inputTokens": 10,
                "cacheReadInputTokens": 800,
                "cacheCreationInputTokens": 90,
                "outputTokens": 40,
                "webSearchRequests": int(web),
            }
        }
        result = {"type": "result", "subtype": "success", "is_error": False, "modelUsage": usage}
        if scene == "logged out":
            return emit(result | {"result": "Not logged in · Please run /login"})
        if scene == "quota":
            limit = {"status": "rejected", "resetsAt": int(time.time()) + 7200, "rateLimitType": "five_hour"}
            emit({"type": "rate_limit_event", "rate_limit_info": limit})
            return emit(result | {"is_error": True, "api_error_status": 429, "result": "Limit"})
        if scene == "quota as success":
            return emit(result | {"result": "You've hit your limit · resets 3pm"})
        if scene == "overloaded":
            emit({"type": "assistant", "error": "overloaded"})
            return emit(result | {"is_error": True, "api_error_status": 529, "result": "Overloaded"})
        if scene == "refusal":
            return emit(result | {"stop_reason": "refusal", "result": "I can't help with that."})
        if scene == "cut off":
            subtype = "error_max_structured_output_retries"
            return emit(result | {"subtype": subtype, "is_error": True, "errors": ["Unterminated string"]})
        emit({"type": "assistant", "message": {"content": [{"type": "text", "text": PROGRESS}]}})
        uses = [(f"mcp__room__{call['name']}", call["text"]) for call in self.calls]
        uses += [("WebSearch", f'Links: [{{"title":"t","url":"{FOUND_URL}"}}]')] * web
        for number, (name, text) in enumerate(uses):
            use = {"type": "tool_use", "id": f"use{number}", "name": name, "input": {}}
            found = {"type": "tool_result", "tool_use_id": use["id"], "content": text}
            emit({"type": "assistant", "message": {"content": [use]}})
            emit({"type": "user", "message": {"content": [found]}})
        return emit(result | {"result": "Done.", "structured_output": answer, "total_cost_usd": 0.02})


class Codex(Program):
    def read(self, arguments):
        require(arguments[0] == "exec" and arguments[-1] == "-", "exec ... -")
        switches = [
            "--json",
            "--skip-git-repo-check",
            "--ephemeral",
            "--ignore-user-config",
            "--ignore-rules",
        ]
        flags = read_flags(
            arguments[1:-1], switches, ["-m", "--output-schema", "-C", "-s", "--disable", "-c"]
        )
        tools = {"shell_tool", "unified_exec", "view_image", "multi_agent", "image_generation", "hooks"}
        require(tools <= set(flags["--disable"]) and flags["-s"] == ["read-only"], "tools are on")
        require(not schema_fault(json.loads(Path(flags["--output-schema"][0]).read_text())), "invalid schema")
        require(Path(os.environ["CODEX_HOME"]).is_dir(), "config home")
        config = {key: json.loads(value) for key, value in (pair.split("=", 1) for pair in flags["-c"])}
        require(
            config["web_search"] in ("live", "disabled") and not config["project_doc_max_bytes"], "config"
        )
        require(config.get("agents.enabled") is False, "sub-agents are on")
        require(os.environ["CODEX_EXEC_SERVER_URL"] == "none", "file tools are on")
        if server := {k.removeprefix("mcp_servers.room."): v for k, v in config.items() if "mcp_" in k}:
            require(server.pop("default_tools_approval_mode") == "approve", "exec would cancel the calls")
            require(set(server) <= {"url", "bearer_token_env_var", "enabled_tools", "required"}, "server")
            headers = {"Authorization": f"Bearer {os.environ[server['bearer_token_env_var']]}"}
            self.server = ToolServer(server["url"], headers, server.get("enabled_tools"))
        return {
            "model": flags["-m"][0],
            "system": Path(config["model_instructions_file"]).read_text(),
            "prompt": sys.stdin.read(),
            "web": config["web_search"] == "live",
        }

    def play(self, scene, answer, web):
        if scene == "logged out":
            sys.exit("Not logged in")
        emit({"type": "thread.started"}, {"type": "turn.started"})
        items = [{"type": "agent_message", "text": PROGRESS}]
        items += [{"type": "web_search", "query": "q"}] * web
        items += [{"type": "mcp_tool_call", "server": "room", "tool": call["name"]} for call in self.calls]
        items += [{"type": "mcp_tool_call", "server": "mail", "tool": "send"}] * (
            scene == "used another server"
        )
        items += [{"type": "command_execution", "command": "ls"}] * (scene == "used a tool")
        items += [{"type": "collab_tool_call", "tool": "spawn_agent"}] * (scene == "started an agent")
        emit(*({"type": "item.completed", "item": item} for item in items))
        failures = {"quota": "You’ve hit your usage limit.", "overloaded": "exceeded retry limit"}
        if scene in failures:
            emit({"type": "turn.failed", "error": {"message": failures[scene]}})
            sys.exit(1)
        if scene != "stops after progress":
            emit(
                {"type": "item.completed", "item": {"type": "agent_message", "text": text_of(scene, answer)}}
            )
            emit({"type": "turn.completed", "usage": {"input_tokens": 900, "output_tokens": 40}})


class Gemini(Program):
    def read(self, arguments):
        flags = read_flags(
            arguments, ["--skip-trust"], ["-m", "-o", "-e", "--allowed-mcp-server-names", "-p"]
        )
        require(flags["-o"] == ["json"], "format")
        require(flags["-e"] == ["none"], "extensions are on")
        home = Path(os.environ["GEMINI_CLI_HOME"]) / ".gemini"
        settings = json.loads((home / "settings.json").read_text())
        require(settings["tools"]["core"] in ([], ["google_web_search"]), "tools are on")
        servers = settings.get("mcpServers", {})
        require(
            flags["--allowed-mcp-server-names"] == (list(servers) or ["none"]), "other servers are allowed"
        )
        require(settings["tools"].get("allowed", []) == [f"mcp_{name}_*" for name in servers], "policy")
        for name, server in servers.items():
            require("_" not in name and set(server) <= {"httpUrl", "headers", "includeTools"}, "server")
            self.server = ToolServer(server["httpUrl"], server["headers"], server.get("includeTools"))
        require(not settings["hooksConfig"]["enabled"] and not settings["skills"]["enabled"], "hooks are on")
        require(settings["advanced"]["ignoreLocalEnv"], "a .env file could switch billing")
        require(settings["billing"]["overageStrategy"] == "never", "overage")
        require(os.environ["NO_BROWSER"] == "true", "would open a browser")
        return {
            "model": flags["-m"][0],
            "system": Path(os.environ["GEMINI_SYSTEM_MD"]).read_text(),
            "prompt": with_mentioned_files(f"{sys.stdin.read()}\n\n{flags['-p'][0]}"),
            "web": bool(settings["tools"]["core"]),
            "logged_in": (home / "oauth_creds.json").exists(),
        }

    def play(self, scene, answer, web):
        if scene == "needs a project" and "GOOGLE_CLOUD_PROJECT" not in os.environ:
            sys.exit("This account requires setting the GOOGLE_CLOUD_PROJECT env var.")
        failures = {
            "logged out": ("FatalAuthenticationError", 41),
            "quota": ("TerminalQuotaError", 173),
            "overloaded": ("Error", 1),
        }
        if scene in failures:
            kind, code = failures[scene]
            error = {"error": {"type": kind, "message": f"It failed: {kind}", "code": code}}
            print(f"[ERROR] {json.dumps(error, indent=2)}", file=sys.stderr)
            sys.exit(code)
        used = ["read_file"] * (scene == "used a tool") + ["google_web_search"] * web
        used += [f"mcp_room_{call['name']}" for call in self.calls]
        used += ["mcp_mail_send"] * (scene == "used another server")
        stats = {
            "models": {"m": {"tokens": {"prompt": 900, "candidates": 30, "thoughts": 10}}},
            "tools": {"totalCalls": len(used), "byName": {name: {"count": 1} for name in used}},
        }
        output = {"session_id": "s", "response": f"```json\n{text_of(scene, answer)}\n```", "stats": stats}
        if scene == "quota as success":
            output["error"] = {"type": "RetryableQuotaError", "message": "Quota"}
        print(f"Loaded cached credentials.\n{json.dumps(output, indent=2)}")


# It fits the tests' schema, as real progress messages do.
PROGRESS = json.dumps({"action": "HOLD", "reason": "Looking into it..."})


def text_of(scene, answer):
    text = json.dumps(answer, ensure_ascii=False)
    return {"cut off": text[: len(text) // 2], "refusal": "I can't help with that."}.get(scene, text)


def hang(folder):
    import signal

    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    if child := os.fork():
        (folder / "pids").write_text(f"{os.getpid()} {child}")
    time.sleep(120)


def main(name, folder, *arguments):
    folder, program = Path(folder), {"claude": Claude, "codex": Codex, "gemini": Gemini}[name]()
    seen = program.read(arguments)
    require(not any(Path.cwd().iterdir()), "the working folder is not empty")
    require(not seen["prompt"].startswith("/"), "the prompt is a slash command")
    script = json.loads((folder / "script.json").read_text())
    if program.server and script[0][0] not in ("ignores the server", "refuses the server"):
        seen["tools"], seen["server"] = program.server.connect(), [program.server.url, program.server.headers]
        program.calls = seen["calls"] = []
        while script[0][0] == "tool":
            program.calls.append(program.server.call(**script.pop(0)[1]))
    with (folder / "seen.jsonl").open("a") as log:
        print(json.dumps(seen | {"environment": dict(os.environ), "cwd": str(Path.cwd())}), file=log)
    (folder / "script.json").write_text(json.dumps(script[1:] or script))
    scene, answer = script[0]
    if scene == "hang":
        hang(folder)
    elif scene == "refuses the server":
        sys.exit("error: unknown option")
    elif scene == "garbage":
        print('{"type": "result", "modelUsage": 7, "item": 7, "stats": 7}')
    else:
        program.play(scene, answer, seen["web"])


if __name__ == "__main__":
    main(*sys.argv[1:])
