"""Which providers the owner has switched on, and the order in which each agent tries them."""

from typing import Self

from pydantic import BaseModel, Field

from installation import state

KEY = "llm.routing"
AGENTS = {"scout": "스카우트", "ticker": "종목 에이전트", "strategy": "전략 에이전트", "manager": "매니저"}
DEFAULT_CHAINS = {
    "scout": ["claude_cli", "codex_cli", "gemini_cli", "claude_sdk", "openai_compatible"],
    "ticker": ["claude_cli", "claude_sdk", "openai_compatible"],
    "strategy": ["claude_sdk", "claude_cli", "openai_compatible"],
    "manager": ["codex_cli", "claude_cli", "claude_sdk", "openai_compatible"],
}


class Link(BaseModel):
    provider: str
    model: str = ""  # empty: the provider's own model setting


def _default_chains() -> dict[str, list[Link]]:
    return {agent: [Link(provider=name) for name in names] for agent, names in DEFAULT_CHAINS.items()}


class Routing(BaseModel):
    switched_on: set[str] = set()
    models: dict[str, str] = {}
    chains: dict[str, list[Link]] = Field(default_factory=_default_chains)
    base_url: str = ""

    @classmethod
    def load(cls) -> Self:
        return cls.model_validate(state.get(KEY, {}))

    def save(self) -> None:
        state.put(KEY, self.model_dump(mode="json"))

    def chain(self, agent: str) -> list[Link]:
        """The links in use, each with the owner's choice of model if there is one."""
        return [
            Link(provider=link.provider, model=link.model or self.models.get(link.provider, ""))
            for link in self.chains[agent]
            if link.provider in self.switched_on
        ]
