"""One quiet evening message: the day's candidates, and bad news on holdings."""

from collections import Counter
from datetime import datetime, timedelta

from django.db import transaction

from agents.scout.models import Signal
from agents.scout.preferences import ScoutPreferences
from approvals import intake
from installation import clock, state
from ledger.records import load_book, load_universe

COVERED_UNTIL = "scout.digest"
LONGEST_REACH = timedelta(days=3)
MOST_LINES = 10


@transaction.atomic
def send_if_due() -> None:
    """It covers everything since the last digest, so a night's posts are in the next one."""
    now = clock.now()
    due = clock.at(now.date(), ScoutPreferences.load().digest_hour)
    last = state.get(COVERED_UNTIL)
    since = max(datetime.fromisoformat(last), now - LONGEST_REACH) if last else due - timedelta(days=1)
    if not since < due <= now:
        return
    state.put(COVERED_UNTIL, now.isoformat())
    signals = Signal.objects.filter(
        as_of__gt=since, as_of__lte=now, web_verified__gte=0, message__repost_of=None
    )
    ranked = list(signals.order_by("-conviction", "pk"))
    if lines := _bad_news(ranked) + _candidates(ranked):
        intake.report(
            "\n".join(["스카우트 저녁 요약", *lines]), link="/scout/", key=f"scout.digest.{now.date()}"
        )


def _bad_news(signals: list[Signal]) -> list[str]:
    held = load_book().positions
    counts = Counter(
        each.company_name for each in signals if each.stance == "bearish" and each.ticker in held
    )
    return _section("보유 종목 악재", [f"{name} {count}건" for name, count in counts.most_common()])


def _candidates(signals: list[Signal]) -> list[str]:
    """Names and numbers only: this message is code's, and carries no stranger's words."""
    universe, lines = load_universe(), dict[str, str]()
    for each in sorted(signals, key=lambda signal: signal.ticker not in universe):
        if each.recommendation == "BUY_CANDIDATE":
            outside = "" if each.ticker in universe else " (유니버스 밖)"
            lines.setdefault(each.ticker, f"{each.company_name} 확신도 {each.conviction:.2f}{outside}")
    return _section("매수 후보", list(lines.values()))


def _section(title: str, lines: list[str]) -> list[str]:
    more = [f"· 외 {len(lines) - MOST_LINES}종목"] if len(lines) > MOST_LINES else []
    return [f"\n{title}", *(f"· {line}" for line in lines[:MOST_LINES]), *more] if lines else []
