import json
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from agents.llm.outcomes import Outcome
from agents.llm.providers.base import Failure, Meter, Question
from agents.llm.providers.cli import OPENING, SERVER_NAME, CliProvider, Finished

if TYPE_CHECKING:
    from agents.llm.mcp_server import LoopbackServer

OUR_TOOLS = f"mcp_{SERVER_NAME}_"
SEARCH_TOOL = "google_web_search"
# A Code Assist Standard or Enterprise login works only with its project named.
PROJECT_VARIABLES = ("GOOGLE_CLOUD_PROJECT", "GOOGLE_CLOUD_PROJECT_ID")
EXIT_CODES = {41: Outcome.LOGGED_OUT, 401 % 256: Outcome.LOGGED_OUT, 429 % 256: Outcome.QUOTA}


class GeminiCli(CliProvider):
    name = "gemini_cli"
    label = "Gemini CLI"
    summary = "Gemini Code Assist Standard·Enterprise 계정으로 씁니다."
    default_model = "flash"
    program = "gemini"
    home_variable = "GEMINI_CLI_HOME"

    def converse(
        self, question: Question, meter: Meter, scratch: Path, server: "LoopbackServer | None" = None
    ) -> str:
        # Tools are set in a file, so each call gets a home of its own that links to the one login.
        folder = scratch / "home" / ".gemini"
        folder.mkdir(parents=True)
        (folder / "settings.json").write_text(json.dumps(_settings(question, server)))
        for saved in self.config_home().glob(".gemini/*.json"):
            if saved.name != "settings.json":
                (folder / saved.name).symlink_to(saved)
        variables = {
            self.home_variable: str(folder.parent),
            "GEMINI_SYSTEM_MD": str(scratch / "system.md"),
            "NO_BROWSER": "true",
            **{name: os.environ[name] for name in PROJECT_VARIABLES if name in os.environ},
        }
        arguments = [
            *("-m", question.model, "-o", "json", "--skip-trust", "-e", "none"),
            *("--allowed-mcp-server-names", SERVER_NAME if server else "none"),
            *("-p", "Answer the task above with the JSON object only."),
        ]
        task = f"{OPENING}{question.prompt}\n\nJSON Schema of the answer:\n{json.dumps(question.schema)}"
        # "@path" reads a file even with every tool off.
        finished = self.run(arguments, task.replace("@", "＠"), variables, scratch, question, server)
        return _answer(finished, meter)


def _settings(question: Question, server: "LoopbackServer | None") -> dict[str, Any]:
    settings: dict[str, Any] = {
        "tools": {"core": [SEARCH_TOOL] if question.web else []},
        "hooksConfig": {"enabled": False},
        "skills": {"enabled": False},
        "experimental": {"enableAgents": False},
        "general": {"maxAttempts": 1},
        "advanced": {"ignoreLocalEnv": True},
        "billing": {"overageStrategy": "never"},
        "security": {"auth": {"selectedType": "oauth-personal"}},
    }
    if server:
        names = [tool.name for tool in question.tools]
        ours = {"httpUrl": server.url, "headers": server.headers, "includeTools": names}
        settings["mcpServers"] = {SERVER_NAME: ours}
        settings["tools"]["allowed"] = [f"{OUR_TOOLS}*"]  # a list of core tools denies every other
    return settings


def _answer(finished: Finished, meter: Meter) -> str:
    if finished.code:
        if "GOOGLE_CLOUD_PROJECT" in finished.stderr:
            raise Failure(
                Outcome.NOT_SET_UP, "환경 변수 GOOGLE_CLOUD_PROJECT에 프로젝트 ID를 넣고 다시 시작해 주세요."
            )
        spent = "QuotaError" in finished.stderr
        outcome = Outcome.QUOTA if spent else EXIT_CODES.get(finished.code, Outcome.ERROR)
        raise Failure.reported(outcome, finished.stderr)
    output = json.loads(finished.stdout[finished.stdout.find("{") :])
    stats = output.get("stats", {})
    for usage in stats.get("models", {}).values():
        meter.input_tokens += usage["tokens"]["prompt"]
        meter.output_tokens += usage["tokens"]["candidates"] + usage["tokens"].get("thoughts", 0)
    tools = stats.get("tools", {}).get("byName", {})
    if used := [name for name in tools if name != SEARCH_TOOL and not name.startswith(OUR_TOOLS)]:
        raise Failure.used_forbidden(used)
    meter.searches += tools.get(SEARCH_TOOL, {}).get("count", 0)
    if error := output.get("error"):
        raise Failure.reported(Outcome.QUOTA if "Quota" in error["type"] else Outcome.ERROR, error["message"])
    return output.get("response") or ""
