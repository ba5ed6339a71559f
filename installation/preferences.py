"""Numbers and switches the owner may change. Each package declares its own group."""

from typing import ClassVar, Self

from pydantic import BaseModel, ConfigDict


class Preferences(BaseModel):
    """Built with no arguments it holds the defaults, and needs no database."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    key: ClassVar[str]
    title: ClassVar[str]

    @classmethod
    def load(cls) -> Self:
        from installation import state

        return cls.model_validate(state.get(f"preferences:{cls.key}", {}))

    def save(self) -> None:
        from installation import state

        state.put(f"preferences:{self.key}", self.model_dump(mode="json"))
