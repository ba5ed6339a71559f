"""Telling the owner that all is running before the open, and of what has stopped during the session."""

from datetime import datetime, timedelta

from agents.scan import stops
from approvals import intake
from approvals.preferences import CardPreferences
from installation import clock, secrets, state
from installation.models import Job
from installation.wording import span
from ledger.following import followed
from ledger.records import load_account
from market.calendar import Session, load_calendar
from market.sources import checks, health
from market.sources.preferences import DataPreferences
from trading_room import vitals

BEFORE_THE_OPEN = timedelta(minutes=10)
OUTAGE_RINGS_AFTER = timedelta(minutes=10)
ASLEEP_AFTER = timedelta(minutes=4)


def watch() -> None:
    now = clock.now()
    session = load_calendar().session(now.date())
    if not session or not load_account():
        return
    if session.opens - BEFORE_THE_OPEN <= now < session.opens:
        _greet(session)
    elif session.opens <= now < session.closes:
        _report_outages(session)


def sound_alarms() -> None:
    """What cannot wait for the data queue. Each rings once for an incident."""
    if not _has_just_woken() and (lapse := stops.lapse()):
        check = vitals.unchecked_stops(lapse)
        tell = intake.note if CardPreferences.load().hushes_stops(clock.now()) else intake.fault
        tell(f"{check.detail} {check.fix}", key=f"stops:{lapse.since.timestamp():.0f}", link="/status/")
    if damage := secrets.damage():
        intake.fault(f"{damage.detail} {damage.fix}", key=f"secrets:{clock.today()}", link="/status/")


def _has_just_woken() -> bool:
    """After a start or a sleep the stops are late, but are about to be checked."""
    now, last = clock.now(), state.get("alarms.at")
    state.put("alarms.at", now.isoformat())
    return bool(last) and now - datetime.fromisoformat(last) > ASLEEP_AFTER


def _greet(session: Session) -> None:
    if not DataPreferences.load().morning_message:
        return
    if not clock.is_simulated():
        checks.recheck([source.key for source in health.ESSENTIAL])
    opening = f"오늘 장은 {session.opens:%H:%M}에 열립니다."
    if troubles := _troubles():
        text = "\n".join([f"{opening} 확인할 것이 있습니다.", *(f"· {trouble}" for trouble in troubles)])
    elif intake.BriefingPreferences.load().holds_back:  # the briefing shows that all is running
        return
    else:
        tickers, waiting = followed(), len(intake.cards(statuses=[intake.Status.OPEN]))
        text = f"모두 정상입니다. {opening} {len(tickers.owned + tickers.watched):,}종목을 지켜봅니다."
        text += f" 승인을 기다리는 안건이 {waiting}건 있습니다." if waiting else ""
    intake.note(text, key=f"morning:{session.day}", link="/status/")


def _troubles() -> list[str]:
    troubles = [f"{row.name}: {row.error}" for row in health.failing().values()]
    troubles += [
        f"{each.name}: {each.detail}"
        for each in (*vitals.broker(), *vitals.upkeep())
        if each.result in ("warning", "failed")
    ]
    if failed := Job.objects.filter(state=Job.State.FAILED).count():
        troubles.append(f"실패한 작업 {failed}건")
    return troubles


def _report_outages(session: Session) -> None:
    failing = health.failing()
    for source, lost in ((health.QUOTES, "손절과 주문이"), (health.MINUTES, "매매 신호가")):
        if (row := failing.get(source.key)) and row.failing_since:
            length = clock.now() - row.failing_since
            if length >= OUTAGE_RINGS_AFTER:
                text = f"{row.name} 자료가 {span(length)}째 끊겨 {lost} 멈출 수 있습니다. {row.error}."
                intake.fault(text, key=f"outage:{source.key}:{session.day}", link="/status/")
                return
