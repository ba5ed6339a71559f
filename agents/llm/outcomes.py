from django.db import models


class Outcome(models.TextChoices):
    RUNNING = "running", "응답 대기"
    ANSWERED = "answered", "정상"
    NOT_SET_UP = "not_set_up", "설정 안 됨"
    LOGGED_OUT = "logged_out", "로그인 필요"
    QUOTA = "quota", "사용량 소진"
    TIMEOUT = "timeout", "시간 초과"
    REFUSED = "refused", "답변 거부"
    INVALID = "invalid", "잘못된 답변"
    TOO_LONG = "too_long", "문맥 길이 초과"
    ERROR = "error", "오류"
    CAPPED = "capped", "하루 한도 도달"


# No model worked on these, so they do not use up the day's calls.
TURNED_AWAY = (Outcome.NOT_SET_UP, Outcome.LOGGED_OUT, Outcome.QUOTA, Outcome.ERROR)


class NoDecision(Exception):
    """No model gave a usable answer. Never to be read as HOLD. `cause` is one Korean line."""

    def __init__(self, cause: str, call_id: int | None = None, capped: bool = False) -> None:
        super().__init__(cause)
        self.cause = cause
        self.call_id = call_id
        self.capped = capped
