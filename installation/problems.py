"""Why something was refused, held or changed: a code for programs, and a sentence for the owner."""

from enum import StrEnum


class Code(StrEnum):
    """Base of a table of reasons. A member is the code that is stored, and the sentence that words it.

    class Why(Code):
        TOO_MANY = "too_many", "{most:,}주까지 살 수 있습니다."

    raise Problem(Why.TOO_MANY(most=60))
    """

    sentence: str

    def __new__(cls, code: str, sentence: str) -> "Code":
        member = str.__new__(cls, code)
        member._value_, member.sentence = code, sentence
        return member

    def __call__(self, **params: object) -> "Reason":
        reason = Reason(self.sentence.format_map(params).strip())
        reason.code, reason.params = self, params
        return reason


class Reason(str):
    """A code with its parameters. It reads as its sentence, so it goes wherever text does.

    Compare its `code`, never its words. `str(reason)` is the bare sentence, which msgspec needs.
    """

    code: Code
    params: dict[str, object]


def codes_of(text: object) -> tuple[str, ...]:
    """A reason's code, then those of the reasons among its parameters. Plain words have none."""
    if not isinstance(text, Reason):
        return ()
    return (text.code.value, *[code for param in text.params.values() for code in codes_of(param)])


class Problem(Exception):
    """Something the owner can put right. Its message is one line of Korean, fit to show as it is."""

    @property
    def reason(self) -> str:
        """The message, still with its code if it was raised with a `Reason`."""
        return self.args[0] if self.args and isinstance(self.args[0], Reason) else str(self)
