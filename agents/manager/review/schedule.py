"""Whether an automatic review is due. No model is asked, and nothing is read here."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from decimal import Decimal

from pydantic import BaseModel

from agents.manager.preferences import ManagerPreferences
from installation import clock
from installation.wording import signed_percent


class Observation(BaseModel):
    """All that a review's conclusions could depend on, in a form that can be compared."""

    at: datetime
    prices: dict[str, int]  # of the holdings, in won
    usd_krw: Decimal | None
    newest_evidence: datetime | None
    book_version: int
    principles_version: int
    memos: str  # digests
    plans: str
    usd_prices: dict[str, Decimal] = {}
    broken: dict[str, str] = {}  # each break of a thesis's check, with its ticker


def may_review(now: datetime, earlier: Sequence[tuple[datetime, bool]], rules: ManagerPreferences) -> bool:
    """`earlier` holds the time of each recent review, failed ones too, and whether it was automatic."""
    quiet_hours = (rules.quiet_until_hour - rules.quiet_from_hour) % 24
    if (now.astimezone(clock.KST).hour - rules.quiet_from_hour) % 24 < quiet_hours:
        return False
    if any(now - at < timedelta(hours=rules.review_gap_hours) for at, _ in earlier):
        return False
    today = sum(automatic and clock.day_of(at) == clock.day_of(now) for at, automatic in earlier)
    return today < rules.reviews_a_day


def triggers(
    last: Observation | None, seen: Observation, names: dict[str, str], rules: ManagerPreferences
) -> list[str]:
    """The reasons for a review, as the owner reads them."""
    daily = clock.at(clock.day_of(seen.at), rules.daily_review_hour)
    newly = (ticker for key, ticker in seen.broken.items() if not (last and key in last.broken))
    broken = [f"{names[ticker]} 틀릴 조건" for ticker in dict.fromkeys(newly)]
    if last is None:
        return ["첫 리뷰", *broken] if seen.at >= daily else broken
    newest, known = seen.newest_evidence, last.newest_evidence
    changes = {
        "새 뉴스·자료": newest and (not known or newest > known),
        "장부 변동": seen.book_version != last.book_version,
        "메모 변경": seen.memos != last.memos,
        "원칙 변경": seen.principles_version != last.principles_version,
    }
    found = broken + [label for label, changed in changes.items() if changed]
    for ticker, price in seen.prices.items():
        if ticker in seen.usd_prices:  # the rate has a trigger of its own
            found += _move(
                names[ticker], last.usd_prices.get(ticker), seen.usd_prices[ticker], rules.review_price_pct
            )
        else:
            found += _move(names[ticker], last.prices.get(ticker), price, rules.review_price_pct)
    found += _move("원/달러", last.usd_krw, seen.usd_krw, rules.review_fx_pct)
    drifted = (seen.prices, seen.usd_krw, seen.plans) != (last.prices, last.usd_krw, last.plans)
    if last.at < daily <= seen.at and (found or drifted):
        found.insert(0, "정기 리뷰")
    return found


def _move(name: str, before: int | Decimal | None, now: int | Decimal | None, limit: Decimal) -> list[str]:
    if not (before and now):
        return []
    change = (Decimal(now) - before) * 100 / before
    return [f"{name} {signed_percent(change, 1)}"] if abs(change) > limit else []
