import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

from agents.llm.outcomes import Outcome
from agents.llm.providers.base import Failure, Meter, Question
from agents.llm.providers.cli import OPENING, SERVER_NAME, CliProvider, Finished

if TYPE_CHECKING:
    from agents.llm.mcp_server import LoopbackServer

TOKEN_VARIABLE = "ROOM_MCP_TOKEN"
DISABLED = (
    *("shell_tool", "unified_exec", "view_image", "multi_agent"),
    *("image_generation", "hooks", "apps", "plugins"),
)
# Codex has no single switch for its tools, so a run that used one is thrown away.
FORBIDDEN_ITEMS = {"command_execution", "file_change", "mcp_tool_call", "collab_tool_call"}
FAILURE_PHRASES = {
    "Not logged in": Outcome.LOGGED_OUT,
    "could not be refreshed": Outcome.LOGGED_OUT,
    "hit your usage limit": Outcome.QUOTA,
    "Quota exceeded": Outcome.QUOTA,
    "out of credits": Outcome.QUOTA,
}


class CodexCli(CliProvider):
    name = "codex_cli"
    label = "Codex"
    summary = "ChatGPT 구독으로 씁니다."
    default_model = "gpt-6.2-sol"
    program = "codex"
    home_variable = "CODEX_HOME"
    login_arguments = "login"

    def converse(
        self, question: Question, meter: Meter, scratch: Path, server: "LoopbackServer | None" = None
    ) -> str:
        (scratch / "schema.json").write_text(json.dumps(question.schema))
        overrides: dict[str, Any] = {
            "web_search": "live" if question.web else "disabled",
            "agents.enabled": False,
            "project_doc_max_bytes": 0,
            "model_instructions_file": str(scratch / "system.md"),
        }
        variables = {"CODEX_EXEC_SERVER_URL": "none"}
        if server:
            variables[TOKEN_VARIABLE] = server.token  # other users can read a command line
            ours = {
                "url": server.url,
                "bearer_token_env_var": TOKEN_VARIABLE,
                "enabled_tools": [tool.name for tool in question.tools],
                "default_tools_approval_mode": "approve",  # `exec` cancels a call that needs approval
                "required": True,
            }
            overrides |= {f"mcp_servers.{SERVER_NAME}.{key}": value for key, value in ours.items()}
        arguments = [
            *("exec", "--json", "-m", question.model, "--output-schema", str(scratch / "schema.json")),
            *("-C", str(scratch / "empty"), "-s", "read-only", "--skip-git-repo-check", "--ephemeral"),
            *("--ignore-user-config", "--ignore-rules"),
        ]
        for feature in DISABLED:
            arguments += ["--disable", feature]
        for key, value in overrides.items():
            arguments += ["-c", f"{key}={json.dumps(value, ensure_ascii=False)}"]
        finished = self.run(
            [*arguments, "-"], OPENING + question.prompt, variables, scratch, question, server
        )
        return _answer(finished, meter)


def _answer(finished: Finished, meter: Meter) -> str:
    events = finished.events()
    begun = [event["item"] for event in events if "item" in event]
    if used := FORBIDDEN_ITEMS & {item["type"] for item in begun if item.get("server") != SERVER_NAME}:
        raise Failure.used_forbidden(used)
    turn = next((event for event in events if event.get("type") == "turn.completed"), None)
    if turn is None or finished.code:
        errors = [e.get("error", e)["message"] for e in events if e.get("type") in ("error", "turn.failed")]
        text = " ".join([*dict.fromkeys(errors), finished.stderr]).strip()
        outcome = next((found for phrase, found in FAILURE_PHRASES.items() if phrase in text), Outcome.ERROR)
        raise Failure.reported(outcome, text)

    items = [event["item"] for event in events if event.get("type") == "item.completed"]
    meter.input_tokens += turn["usage"]["input_tokens"]
    meter.output_tokens += turn["usage"]["output_tokens"]
    meter.searches += sum(item["type"] == "web_search" for item in items)
    # Progress messages fit the schema too; only the last message is the answer.
    return next((item["text"] for item in reversed(items) if item["type"] == "agent_message"), "")
