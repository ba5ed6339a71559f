from agents.llm.providers.base import Provider
from agents.llm.providers.claude_cli import ClaudeCli
from agents.llm.providers.claude_sdk import ClaudeSdk
from agents.llm.providers.codex_cli import CodexCli
from agents.llm.providers.gemini_cli import GeminiCli
from agents.llm.providers.openai_compatible import OpenAiCompatible

PROVIDERS: dict[str, Provider] = {
    provider.name: provider
    for provider in (ClaudeCli(), CodexCli(), GeminiCli(), ClaudeSdk(), OpenAiCompatible())
}
