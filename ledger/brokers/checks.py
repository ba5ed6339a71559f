"""Proves a KIS connection with every kind of read that an order relies on, and no order."""

from collections.abc import Callable
from datetime import timedelta

from installation import clock
from installation.checks import Check
from installation.problems import Problem
from installation.wording import won
from ledger.brokers import overseas, reading
from ledger.brokers.kis import SIGN_UP
from ledger.brokers.protocol import Balance
from ledger.brokers.registry import connected_account
from ledger.brokers.status import KEYS_FIX, live_switch
from market.kis import keys, prices
from market.kis.client import Client
from market.outages import Outage

SAMPLE = "005930"
ACCOUNT_KIND_FIX = "뒤 두 자리가 01(일반·ISA)이나 22(연금저축)인 계좌번호를 넣으세요."
FIXES = {
    "EGW00103": "KIS Developers에서 App Key를 다시 복사하세요. 키는 1년마다 갱신해야 합니다.",
    "EGW00105": "KIS Developers에서 App Secret을 다시 복사하세요.",
    "EGW00304": "KIS Developers에서 App Secret을 다시 복사하세요.",
    "APBK1744": ACCOUNT_KIND_FIX,
    "EGW00133": "1분 뒤에 다시 확인하세요.",
    "초 뒤에": "기다렸다가 다시 확인하세요.",
    "EGW00201": "설정에서 초당 호출 수를 낮추고, 같은 키를 쓰는 다른 프로그램을 끄세요.",
    "EGW02004": "모의투자와 실전투자는 키와 계좌가 따로입니다. 맞는 칸에 넣었는지 확인하세요.",
    "40910000": "모의투자 기간이 끝났습니다. 다시 신청하고 새 계좌와 키를 넣으세요.",
    "연결할 수 없습니다": "인터넷 연결과, 방화벽이 9443·29443 포트를 막는지 확인하세요.",
}
OTHER_FIX = "계좌번호가 이 키를 신청한 계좌인지, 증권사 점검 시간이 아닌지 확인하세요."


def checks() -> list[Check]:
    account, found = connected_account(), []
    for mode, label in keys.LABELS.items():
        if keys.exist(mode) or (account and account.mode == mode):
            try:
                found += probe(keys.load(mode))
            except Problem as problem:
                found.append(Check(f"KIS {label}", "failed", str(problem), KEYS_FIX))
    if account and account.mode == keys.LIVE:
        found.append(live_switch())
    return found or [Check("한국투자증권", "skipped", "키가 없습니다. 가상 계좌에는 필요하지 않습니다.")]


def probe(credentials: keys.Keys) -> list[Check]:
    """Stops at the first failure: the rest would fail for the same reason."""
    if fault := credentials.account_fault:
        return [Check(f"KIS {keys.LABELS[credentials.mode]} 계좌", "failed", fault, ACCOUNT_KIND_FIX)]
    client, found = Client(credentials), []
    steps: dict[str, Callable[[], str]] = {
        "잔고": lambda: _balance(client),
        "주문 내역": lambda: f"오늘 주문 {len(reading.orders(client, clock.today())):,}건",
        "주문 가능 금액": lambda: won(reading.buyable(client, SAMPLE, prices.last_price(client, SAMPLE))),
    }
    for step, read in steps.items():
        name = f"KIS {keys.LABELS[credentials.mode]} {step}"
        try:
            found.append(Check(name, "ok", read()))
        except Outage as outage:
            fix = next((fix for sign, fix in FIXES.items() if sign in str(outage)), OTHER_FIX)
            return [*found, Check(name, "failed", str(outage), fix)]
    return [*found, _us_side(client)]


def _us_side(client: Client) -> Check:
    """Never a failure: Korean shares trade without it."""
    name = f"KIS {keys.LABELS[client.keys.mode]} 미국 주식"
    try:
        balance = overseas.added_to(Balance(0, {}), client)
        overseas.orders(client, clock.today() - timedelta(days=1))
    except Outage as outage:
        return Check(name, "warning", str(outage), f"미국 주식도 거래하려면 {SIGN_UP}.")
    dollars = "" if balance.dollars is None else f"달러 {balance.dollars} · "
    return Check(name, "ok", f"{dollars}{len(balance.holdings):,}종목")


def _balance(client: Client) -> str:
    balance = reading.balance(client)
    return f"{client.keys.masked_account} · 현금 {won(balance.cash)} · {len(balance.holdings):,}종목"
