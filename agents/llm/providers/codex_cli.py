import json
from pathlib import Path

from agents.llm.outcomes import Outcome
from agents.llm.providers.base import Failure, Meter, Question
from agents.llm.providers.cli import OPENING, CliProvider, Finished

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

    def converse(self, question: Question, meter: Meter, scratch: Path) -> str:
        (scratch / "schema.json").write_text(json.dumps(question.schema))
        overrides = {
            "web_search": "live" if question.web else "disabled",
            "agents.enabled": False,
            "project_doc_max_bytes": 0,
            "model_instructions_file": str(scratch / "system.md"),
        }
        arguments = [
            *("exec", "--json", "-m", question.model, "--output-schema", str(scratch / "schema.json")),
            *("-C", str(scratch / "empty"), "-s", "read-only", "--skip-git-repo-check", "--ephemeral"),
            *("--ignore-user-config", "--ignore-rules"),
        ]
        for feature in DISABLED:
            arguments += ["--disable", feature]
        for key, value in overrides.items():
            arguments += ["-c", f"{key}={json.dumps(value, ensure_ascii=False)}"]
        variables = {"CODEX_EXEC_SERVER_URL": "none"}
        finished = self.run([*arguments, "-"], OPENING + question.prompt, variables, scratch, question)
        return _answer(finished, meter)


def _answer(finished: Finished, meter: Meter) -> str:
    events = finished.events()
    if used := FORBIDDEN_ITEMS & {event["item"]["type"] for event in events if "item" in event}:
        raise Failure(Outcome.ERROR, f"꺼 둔 도구를 써서 답을 버렸습니다: {', '.join(sorted(used))}")
    turn = next((event for event in events if event.get("type") == "turn.completed"), None)
    if turn is None or finished.code:
        errors = [e.get("error", e)["message"] for e in events if e.get("type") in ("error", "turn.failed")]
        text = " ".join([*dict.fromkeys(errors), finished.stderr]).strip()
        outcome = next((found for phrase, found in FAILURE_PHRASES.items() if phrase in text), Outcome.ERROR)
        raise Failure.reported(outcome, text)

    items = [event["item"] for event in events if event.get("type") == "item.completed"]
    meter.input_tokens = turn["usage"]["input_tokens"]
    meter.output_tokens = turn["usage"]["output_tokens"]
    meter.searches = sum(item["type"] == "web_search" for item in items)
    # Progress messages fit the schema too; only the last message is the answer.
    return next((item["text"] for item in reversed(items) if item["type"] == "agent_message"), "")
