import json
import re
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING, Any

from agents.llm.outcomes import Outcome
from agents.llm.providers.base import Failure, Meter, Question, outcome_of_status
from agents.llm.providers.cli import OPENING, SERVER_NAME, CliProvider, Finished
from installation import secrets

if TYPE_CHECKING:
    from agents.llm.mcp_server import LoopbackServer

SUBSCRIPTION_TOKEN = "CLAUDE_CODE_OAUTH_TOKEN"
FIXED_FLAGS = (
    *("--restricted", "--strict-mcp-config", "--disable-slash-commands"),
    *("--permission-mode", "dontAsk", "--no-session-persistence"),
    *("--input-format", "stream-json", "--output-format", "stream-json", "--verbose"),
)
ASSISTANT_ERRORS = {
    "authentication_failed": Outcome.LOGGED_OUT,
    "rate_limit": Outcome.QUOTA,
    "billing_error": Outcome.QUOTA,
}
QUOTA_OPENINGS = ("You've hit your", "You've reached your", "You're out of")
SUBSCRIPTION_KEY_SOURCES = (None, "none", "oauth")
INPUT_TOKENS = ("inputTokens", "cacheReadInputTokens", "cacheCreationInputTokens")
OUR_TOOLS = f"mcp__{SERVER_NAME}__"
FILE_AND_SHELL_TOOLS = {"Bash", "Read", "Write", "Edit", "Glob", "Grep", "NotebookEdit", "WebFetch"}
SPEAKERS = ("assistant", "user")
URL = re.compile(r"https?://[^\s\"'\\<>]+")


class ClaudeCli(CliProvider):
    name = "claude_cli"
    label = "Claude Code"
    summary = "Claude 구독으로 씁니다."
    secret_name = SUBSCRIPTION_TOKEN
    default_model = "sonnet"
    program = "claude"
    home_variable = "CLAUDE_CONFIG_DIR"
    login_arguments = "/login"

    def converse(
        self, question: Question, meter: Meter, scratch: Path, server: "LoopbackServer | None" = None
    ) -> str:
        built_in = ["WebSearch"] if question.web else []
        tools = ["--tools", ",".join(built_in)]
        if allowed := built_in + ([f"{OUR_TOOLS}*"] if server else []):
            tools += ["--allowedTools", ",".join(allowed)]
        if server:  # --safe-mode would drop this server too
            ours = {"type": "http", "url": server.url, "headers": server.headers}
            (scratch / "mcp.json").write_text(json.dumps({"mcpServers": {SERVER_NAME: ours}}))
            tools += ["--mcp-config", str(scratch / "mcp.json"), "--setting-sources", ""]
        else:
            tools.append("--safe-mode")
        arguments = [
            *("-p", "--model", question.model, "--system-prompt-file", str(scratch / "system.md")),
            *("--json-schema", json.dumps(question.schema), *tools, *FIXED_FLAGS),
        ]
        message = {
            "type": "user",
            "message": {"role": "user", "content": OPENING + question.prompt},
            "parent_tool_use_id": None,
            "client_composed": True,  # without it, "@path" in the text pulls in that file
        }
        token = secrets.get(SUBSCRIPTION_TOKEN)
        variables = {SUBSCRIPTION_TOKEN: token} if token else {}
        finished = self.run(arguments, json.dumps(message) + "\n", variables, scratch, question, server)
        return _answer(finished, meter)


def _answer(finished: Finished, meter: Meter) -> str:
    events = finished.events()
    result: dict[str, Any] = next((event for event in reversed(events) if event.get("type") == "result"), {})
    meter.cost += Decimal(str(result.get("total_cost_usd") or 0))
    for usage in (result.get("modelUsage") or {}).values():
        meter.input_tokens += sum(usage.get(kind, 0) for kind in INPUT_TOKENS)
        meter.output_tokens += usage.get("outputTokens", 0)
        meter.searches += usage.get("webSearchRequests", 0)
    meter.urls += _pages_found(events)
    for event in events:
        if left_on := [name for name in event.get("tools", []) if _is_forbidden(name)]:
            raise Failure.used_forbidden(left_on)
        if event.get("apiKeySource") not in SUBSCRIPTION_KEY_SOURCES:
            raise Failure(Outcome.LOGGED_OUT, "구독이 아닌 API 키로 로그인되어 있어 요금이 따로 나갑니다.")

    # Neither the exit code nor the subtype can be trusted: a spent quota comes back as "success".
    if not result.get("is_error") and result.get("structured_output") is not None:
        return json.dumps(result["structured_output"], ensure_ascii=False)
    text = result.get("result") or "; ".join(result.get("errors", [])) or finished.stderr
    if failure := _account_failure(events, text):
        raise failure
    if result.get("stop_reason") == "refusal":
        raise Failure.reported(Outcome.REFUSED, text)
    if result.get("subtype") == "error_max_structured_output_retries":
        raise Failure(Outcome.INVALID, text)
    if not result or result.get("is_error"):
        raise Failure.reported(outcome_of_status(result.get("api_error_status")), text)
    return text


def _is_forbidden(tool: str) -> bool:
    return tool in FILE_AND_SHELL_TOOLS or (tool.startswith("mcp__") and not tool.startswith(OUR_TOOLS))


def _pages_found(events: list[dict[str, Any]]) -> list[str]:
    """In what the search tool handed back. An address that one of our own tools quoted was not found."""
    contents = (event.get("message", {}).get("content") for event in events if event.get("type") in SPEAKERS)
    blocks = [block for content in contents if isinstance(content, list) for block in content]
    searches = {block["id"] for block in blocks if block.get("name") == "WebSearch"}
    found = [block for block in blocks if block.get("tool_use_id") in searches]
    return URL.findall(json.dumps(found, ensure_ascii=False))


def _account_failure(events: list[dict[str, Any]], text: str) -> Failure | None:
    for event in events:
        limit = event.get("rate_limit_info") or {}
        if limit.get("status") == "rejected":
            resets = datetime.fromtimestamp(limit["resetsAt"], UTC) if limit.get("resetsAt") else None
            return Failure.reported(Outcome.QUOTA, text, resets)
    for event in events:
        if event.get("type") == "assistant" and event.get("error") in ASSISTANT_ERRORS:
            return Failure.reported(ASSISTANT_ERRORS[event["error"]], text)
    if "Please run /login" in text:
        return Failure.reported(Outcome.LOGGED_OUT, text)
    return Failure.reported(Outcome.QUOTA, text) if text.startswith(QUOTA_OPENINGS) else None
