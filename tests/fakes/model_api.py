"""A loopback server speaking Anthropic's Messages API and OpenAI's chat completions, strictly."""

import json
import threading

from tests.fakes.loopback import QuietHandler, Server
from tests.fakes.model_cli import FOUND_URL, PROGRESS, schema_fault, text_of

API_KEY = "sk-ant-fake-0123456789"
STATUSES = {"logged out": 401, "no credit": 402, "quota": 429, "overloaded": 529}


class FakeApi(Server):
    def __init__(self):
        super().__init__(_Handler, self)
        self.script, self.seen = [], []
        self.hanging, self.closing = threading.Event(), threading.Event()
        self.start()

    def load(self, script):
        self.script = script

    def close(self):
        self.closing.set()
        self.stop()


class _Handler(QuietHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        check, reply = {
            "/v1/messages": (_check_message, _message),
            "/v1/chat/completions": (_check_completion, _completion),
        }[self.path]
        if fault := check(body, self.headers):
            return self._fail(400, f"fake refuses: {fault}")
        self.server.seen.append(body)
        scene, answer = self.server.script[0]
        self.server.script = self.server.script[1:] or self.server.script
        if scene == "hang":
            self.server.hanging.set()
            return self.server.closing.wait(600)
        if scene == "spend limit":
            return self._fail(400, "You have reached your specified API usage limits.")
        if scene == "reasoning model" and "max_tokens" in body:
            return self._fail(
                400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."
            )
        if scene == "reasoning model" and "temperature" in body:
            return self._fail(400, "Unsupported value: 'temperature' does not support 0 with this model.")
        if scene == "takes no tools" and "tools" in body:  # Ollama's words
            return self._fail(400, f"registry.ollama.ai/library/{body['model']} does not support tools")
        if scene in STATUSES:
            return self._fail(STATUSES[scene], f"{scene} for {self.headers['Authorization']}")
        return self._send(200, {"choices": 7} if scene == "garbage" else reply(body, scene, answer))

    def _fail(self, status, message):
        self._send(status, {"type": "error", "error": {"type": "api_error", "message": message}})

    def _send(self, status, payload):
        content = json.dumps(payload).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(content)))
        if status == 429:
            self.send_header("retry-after", "7200")
        self.end_headers()
        self.wfile.write(content)


def _searches(body):
    return any(tool["name"] == "web_search" for tool in body.get("tools", []))


def _check_message(body, headers):
    if headers["Authorization"] != f"Bearer {API_KEY}" or headers["anthropic-version"] != "2026-10-21":
        return "headers"
    if unknown := set(body) - {"model", "max_tokens", "messages", "system", "tools", "output_config"}:
        return f"unknown fields {unknown}"
    blocks = [block for m in body["messages"] if isinstance(m["content"], list) for block in m["content"]]
    uses = [block["id"] for block in blocks if block["type"] == "tool_use"]
    if uses != [block["tool_use_id"] for block in blocks if block["type"] == "tool_result"]:
        return "a tool use has no result"
    if _searches(body):
        return "citations with a format" if "output_config" in body else None
    schemas = [body["output_config"]["format"]["schema"], *(t["input_schema"] for t in body.get("tools", []))]
    return next(filter(None, map(schema_fault, schemas)), None)


def _message(body, scene, answer):
    usage = {"input_tokens": 800, "cache_read_input_tokens": 100, "output_tokens": 40}
    stop = {"cut off": "max_tokens", "refusal": "refusal", "pause": "pause_turn"}.get(scene, "end_turn")
    content = [{"type": "text", "text": PROGRESS}, {"type": "text", "text": text_of(scene, answer)}]
    if scene == "tool":
        stop, content = "tool_use", [{"type": "tool_use", "id": f"use{len(body['messages'])}", **answer}]
    elif _searches(body):
        found = [{"type": "web_search_result", "url": FOUND_URL, "title": "t", "encrypted_content": "x"}]
        if scene == "search unavailable":
            found = {"type": "web_search_tool_result_error", "error_code": "unavailable"}
        usage["server_tool_use"] = {"web_search_requests": 1}
        content = [
            {"type": "server_tool_use", "id": "s1", "name": "web_search", "input": {"query": "q"}},
            {"type": "web_search_tool_result", "tool_use_id": "s1", "content": found},
            {"type": "text", "text": "The contract was confirmed."},
        ]
    message = {"id": "msg_1", "type": "message", "role": "assistant", "model": body["model"]}
    if scene == "refusal" or '"reasoning":' in json.dumps(body.get("output_config")):
        stop, message["stop_details"] = "refusal", {"type": "refusal", "category": "reasoning_extraction"}
    return message | {"content": content, "stop_reason": stop, "usage": usage}


def _check_completion(body, headers):
    if unknown := set(body) - {
        "model",
        "max_tokens",
        "max_completion_tokens",
        "temperature",
        "messages",
        "response_format",
        "tools",
    }:
        return f"unknown fields {unknown}"
    opening, later = body["messages"][:2], body["messages"][2:]
    if [message["role"] for message in opening] != ["system", "user"]:
        return "roles"
    calls = [call["id"] for message in later for call in message.get("tool_calls", [])]
    if calls != [message["tool_call_id"] for message in later if message["role"] == "tool"]:
        return "a tool call has no result"
    if "tools" in body:
        if "response_format" in body:
            return "a grammar rules out tool calls"
        return next(filter(None, (schema_fault(t["function"]["parameters"]) for t in body["tools"])), None)
    return schema_fault(body["response_format"]["json_schema"]["schema"])


def _completion(body, scene, answer):
    message = {"role": "assistant", "content": text_of(scene, answer), "reasoning_content": PROGRESS}
    if scene == "refusal":
        message |= {"content": None, "refusal": "I can't help with that."}
    if scene == "tool" and "tools" in body:
        function = {"name": answer["name"], "arguments": json.dumps(answer["input"])}
        call = {"id": f"call{len(body['messages'])}", "type": "function", "function": function}
        message |= {"content": None, "tool_calls": [call]}
    if scene == "prose" and "response_format" not in body:
        message["content"] = "I would buy it."
    choice = {"index": 0, "message": message, "finish_reason": "length" if scene == "cut off" else "stop"}
    tokens = max(900, sum(len(each["content"].encode()) for each in body["messages"]) * 2 // 5)
    if scene == "small context" and tokens > 4096:  # as Ollama does, without a word
        tokens = 2051
    return {"choices": [choice], "usage": {"prompt_tokens": tokens, "completion_tokens": 40}}
