"""The room's vital signs, from stored state alone: for the status page and the morning message."""

from datetime import datetime, timedelta

from django.utils import timezone

from installation import clock, state
from installation.checks import Check
from installation.wording import moment, span
from ledger.brokers.status import summary
from ledger.records import load_account
from market.calendar import Calendar, load_calendar
from trading_room.work.heartbeat import is_beating, last_heartbeat

SCAN_OVERDUE_AFTER = timedelta(minutes=12)


def running() -> list[Check]:
    calendar = load_calendar()
    return [_market(calendar), _scheduler(), _scan(calendar)]


def broker() -> list[Check]:
    account = load_account()
    paused = Check("주문", "warning", "거래 중지 중입니다.", "화면 위쪽의 버튼으로 재개할 수 있습니다.")
    return [*summary(), paused] if account and account.paused else summary()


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
    detail = f"{span(timezone.now() - last)}째 응답이 없습니다." if last else "아직 응답한 적이 없습니다."
    return Check("스케줄러", "failed", detail, "이대로면 스캔과 손절이 멈춥니다. 프로그램을 다시 시작하세요.")


def _scan(calendar: Calendar) -> Check:
    last, account = state.get("last_scan"), load_account()
    if not last:
        detail, since = "아직 없습니다. 장중에 5분마다 돕니다.", account.opened_at if account else clock.now()
    else:
        since = datetime.fromisoformat(last["at"])
        detail = f"{moment(since)} · 종목 {last['plans']:,}개, 신호 {last['signals']:,}개"
    if calendar.trading_time(since, clock.now()) > SCAN_OVERDUE_AFTER:
        return Check("마지막 스캔", "warning", detail, "그 뒤의 장중에는 신호와 손절을 보지 못했습니다.")
    return Check("마지막 스캔", "ok" if last else "skipped", detail)
