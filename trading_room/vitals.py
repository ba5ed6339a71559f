"""The room's vital signs, from stored state alone: for the status page and the morning message."""

from datetime import datetime, timedelta

from django.utils import timezone

from agents.scan import stops
from approvals.telegram import pairing
from installation import clock, secrets, state
from installation.checks import Check
from installation.wording import moment, span
from ledger.brokers.status import summary
from ledger.records import load_account, load_book, load_plans
from market import listing
from market.calendar import Calendar, load_calendar
from market.sources.collect import minutes
from trading_room.work.heartbeat import is_beating, last_heartbeat, set_back, set_back_text

SCAN_OVERDUE_AFTER = timedelta(minutes=12)
MOST_NAMES = 3


def health() -> str:
    """Either "ok", or the one thing that keeps the room from doing its work."""
    if not is_beating():
        return "scheduler silent"
    if (damage := secrets.damage()) and damage.result == "failed":
        return "secrets unreadable"
    return "stops unchecked" if stops.lapse() else "ok"


def running() -> list[Check]:
    calendar = load_calendar()
    return [_market(calendar), _scheduler(), _stops(), _scan(calendar), *_bars(calendar)]


def broker() -> list[Check]:
    account = load_account()
    paused = Check("주문", "warning", "거래 중지 중입니다.", "화면 위쪽의 버튼으로 재개할 수 있습니다.")
    return [*summary(), paused] if account and account.paused else summary()


def upkeep() -> list[Check]:
    """The clock and the key file when something is wrong with them, and the bot when there is one."""
    back = set_back()
    lines = (Check("시계", "warning", set_back_text(back)) if back else None, secrets.damage(), _telegram())
    return [line for line in lines if line]


def _some_names(tickers: list[str]) -> str:
    names = ", ".join(listing.names(tickers[:MOST_NAMES]).values())
    return f"{names} 외 {more}종목" if (more := len(tickers) - MOST_NAMES) > 0 else names


def unchecked_stops(lapse: stops.Lapse) -> Check:
    return Check(
        "손절 감시",
        "failed",
        f"{_some_names(lapse.tickers)}의 손절가를 {span(clock.now() - lapse.since)}째 확인하지 못했습니다.",
        "그동안은 증권사 앱에서 가격을 직접 봐 주세요. 자료 출처가 정상인데도 계속되면 프로그램을 다시 시작하세요.",
    )


def _stops() -> Check:
    if clock.is_simulated():
        return Check("손절 감시", "ok", "데모에서는 스캔할 때마다 확인합니다.")
    if lapse := stops.lapse():
        return unchecked_stops(lapse)
    plans = load_plans()
    held = (plans[ticker] for ticker in load_book().positions if ticker in plans)
    if off := [plan.ticker for plan in held if plan.suspended and plan.stop_loss_pct]:
        return Check(
            "손절 감시",
            "warning",
            f"{_some_names(off)}의 손절 감시를 멈췄습니다. 분할·병합인지 확인 중입니다.",
            "결재함의 분할·병합 안건을 승인하거나 반려하면 다시 감시합니다.",
        )
    return Check("손절 감시", "ok", "장중에 1분마다 현재가로 확인합니다.")


def _telegram() -> Check | None:
    if not pairing.token():
        return None
    if problem := state.get("telegram", {}).get("problem"):
        return Check("텔레그램", "failed", problem)
    if owner := pairing.owner():
        return Check("텔레그램", "ok", f"{owner.name} 님과 연결됐습니다.")
    return Check(
        "텔레그램",
        "skipped",
        "아직 연결한 사람이 없습니다.",
        "설정 > 텔레그램의 연결 코드를 봇에게 보내세요.",
    )


def _market(calendar: Calendar) -> Check:
    now = clock.now()
    if calendar.is_open(now):
        return Check("장", "ok", f"열려 있습니다. {calendar.latest_session(now).closes:%H:%M}에 닫습니다.")
    return Check(
        "장", "skipped", f"닫혀 있습니다. 다음 개장은 {moment(calendar.next_session(now).opens)}입니다."
    )


def _scheduler() -> Check:
    if clock.is_simulated():
        return Check("스케줄러", "ok", "데모의 시계에 맞춰 돕니다.")
    if is_beating():
        return Check("스케줄러", "ok", "돌고 있습니다.")
    last = last_heartbeat()
    detail = (
        f"{span(abs(timezone.now() - last))}째 응답이 없습니다." if last else "아직 응답한 적이 없습니다."
    )
    return Check("스케줄러", "failed", detail, "이대로면 스캔과 알림이 멈춥니다. 프로그램을 다시 시작하세요.")


def _bars(calendar: Calendar) -> list[Check]:
    left, total = minutes.backlog()
    if not (left and calendar.is_open(clock.now())):
        return []
    first = listing.names(left[:1])[left[0]]
    detail = (
        f"지난 스캔에서 {total:,}종목 중 {first} 등 {len(left):,}종목의 분봉을 받을 차례가 오지 않았습니다."
    )
    advice = "다음 스캔에서 먼저 받으니 신호가 그만큼 늦습니다. 손절은 현재가로 따로 봅니다. 계속되면 관심 종목을 줄이세요."
    return [Check("분봉", "warning", detail, advice)]


def _scan(calendar: Calendar) -> Check:
    last, account = state.get("last_scan"), load_account()
    if not last:
        detail, since = "아직 없습니다. 장중에 5분마다 돕니다.", account.opened_at if account else clock.now()
    else:
        since = datetime.fromisoformat(last["at"])
        detail = f"{moment(since)} · 종목 {last['plans']:,}개, 신호 {last['signals']:,}개"
    if calendar.trading_time(since, clock.now()) > SCAN_OVERDUE_AFTER:
        return Check("마지막 스캔", "warning", detail, "그 뒤의 장중에는 신호를 보지 못했습니다.")
    return Check("마지막 스캔", "ok" if last else "skipped", detail)
