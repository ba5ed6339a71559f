"""The broker connection as last seen. Nothing here touches the network."""

from typing import Literal

from installation.checks import Check
from installation.wording import moment, signed_won
from ledger.brokers import differences, snapshot, trouble
from ledger.brokers.registry import broker_for, connected_account, live_enabled
from ledger.records import load_book
from ledger.terms import Mode

KEYS_FIX = "설정·상태의 증권사 탭에서 키와 계좌번호를 입력하세요."


def summary() -> list[Check]:
    account = connected_account()
    if account is None:
        return [Check("증권사", "skipped", "가상 계좌라서 증권사로 주문을 보내지 않습니다.")]
    seen = snapshot.load()
    found = [_connection(Mode(account.mode), seen), _reconciliation(seen, account.pk)]
    return [*found, live_switch()] if account.broker.orders_real_money else found


def live_switch() -> Check:
    if live_enabled():
        return Check("실전 주문", "ok", "켜져 있습니다. 승인한 안건은 실제 돈으로 주문합니다.")
    fix = "주문하려면 환경 변수 TRADING_ROOM_LIVE=1을 주고 다시 시작하세요."
    return Check("실전 주문", "warning", "꺼져 있어 손절을 포함한 어떤 주문도 나가지 않습니다.", fix)


def _connection(mode: Mode, seen: snapshot.Snapshot | None) -> Check:
    if not broker_for(mode).has_keys():
        return Check(mode.label, "failed", "키가 없어 주문할 수 없습니다.", KEYS_FIX)
    if failing := trouble.current():
        detail = f"{moment(failing.since)}부터 실패하고 있습니다. {failing.cause}"
        return Check(mode.label, "failed", detail, "증권사 탭의 연결 확인이 원인을 알려 줍니다.")
    if seen is None:
        return Check(mode.label, "warning", "아직 잔고를 읽지 않았습니다.")
    return Check(mode.label, "ok", f"{moment(seen.taken_at)}에 잔고를 읽었습니다.")


def _reconciliation(seen: snapshot.Snapshot | None, account: int) -> Check:
    name = "잔고 대조"
    if seen is None or seen.compared_at is None:
        return Check(name, "warning", "아직 대조하지 않았습니다.")
    when = moment(seen.compared_at)
    if why := differences.why_cash_waits(load_book().of(account), seen.balance):
        result: Literal["ok", "warning"] = "warning" if seen.difference or seen.balance.us_failure else "ok"
        shares = (
            f"{len(seen.difference.shares):,}종목의 수량이 달랐" if seen.difference else "수량만 맞춰 보았"
        )
        return Check(name, result, f"{when}에 {shares}습니다. {why}")
    if not seen.difference:
        return Check(name, "ok", f"{when}에 장부와 맞았습니다.")
    parts = [f"{len(seen.difference.shares):,}종목의 수량"] if seen.difference.shares else []
    parts += [f"현금 {signed_won(seen.difference.cash)}"] if seen.difference.cash else []
    parts += [f"달러 {seen.difference.dollars.signed()}"] if seen.difference.dollars else []
    fix = (
        "결재함의 장부 기입 안건을 확인하세요. 안건이 없으면 증권사 탭의 지금 대조로 다시 올립니다."
        if seen.confirmed
        else "잠시 뒤 한 번 더 확인합니다."
    )
    return Check(name, "warning", f"{when}에 장부와 달랐습니다: {', '.join(parts)}", fix)
