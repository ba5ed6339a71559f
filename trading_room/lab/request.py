"""What the owner asks a replay to be."""

from datetime import date
from typing import Literal

from pydantic import BaseModel

from approvals.preferences import CardPreferences
from ledger.preferences import TradingPreferences
from ledger.terms import DEFAULT_CASH


class Request(BaseModel):
    """Files are named as `uploads` keeps them. With no bars file, the stored bars between the dates are played."""

    bars_file: str = ""
    first: date = date.min
    last: date = date.max
    plans: Literal["own", "default", "file"] = "own"
    plans_file: str = ""
    posts_file: str = ""
    cash: int = DEFAULT_CASH
    values: dict[str, int]
    most_model_calls: int = 0  # 0: the rules policy
    daily: bool = False  # the stored daily bars instead of the minutes; of a file, known once it was read
    rule: str = ""  # a daily rule for every plan; none leaves each its own
    parameters: dict[str, int | float] = {}
    rule_label: str = ""

    @property
    def files(self) -> set[str]:
        return {self.bars_file, self.plans_file, self.posts_file} - {""}

    @property
    def label(self) -> str:
        delay = self.values["approval_delay_minutes"]
        parts = [
            self.rule_label
            or ("계획의 규칙" if self.daily else f"EMA {self.values['ema_fast']}/{self.values['ema_slow']}"),
            f"{delay}분 뒤 승인" if delay else "" if self.daily or self.rule else "바로 승인",
            "글 반영" if self.posts_file else "",
            "모델" if self.most_model_calls else "",
        ]
        return " · ".join(filter(None, parts))


class SweepRequest(BaseModel):
    rule: str
    label: str
    ranges: dict[str, str]
    bars_file: str = ""
    tickers: list[str] | None = None  # of the stored bars; None is all
    last: date = date.max  # fixed at the start, so that every worker reads the same stored days
    edition: str = ""  # of the owner's rule file at the start
    # As they stood at the start, so that every part is scored at the same costs.
    trading: TradingPreferences | None = None
    cards: CardPreferences | None = None
