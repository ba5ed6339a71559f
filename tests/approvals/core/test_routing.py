from decimal import Decimal

import pytest
from msgspec.structs import replace

from approvals.core.cards import Status
from approvals.core.orders import State
from approvals.reasons import Why
from ledger.book import EntryKind
from ledger.eligibility import why_not_held
from ledger.postings import Posting
from ledger.reasons import Barred
from ledger.sizing import By, Intent
from ledger.splits import in_every_account
from ledger.terms import BUY, SELL, AccountKind, Mode
from tests.approvals.core.bench import GENERAL, ISA, PENSION, refusal, with_accounts
from tests.scene import EPIS, HYNIX, SAMSUNG


def routes(card):
    return [(leg.account, leg.quantity) for leg in card.legs]


def test_a_buy_goes_to_the_account_that_can_pay_and_may_hold_it():
    bench = with_accounts({GENERAL: 100_000, ISA: 5_000_000, PENSION: 20_000_000})
    card = bench.buy(SAMSUNG, 10)
    assert routes(card) == [(ISA, 10)]
    assert card.preview.accounts == {ISA: "ISA"}


def test_a_buy_never_spends_another_accounts_cash():
    bench = with_accounts({GENERAL: 500_000, ISA: 500_000, PENSION: 20_000_000})
    assert Why.TOO_MANY_FOR_ONE in refusal(bench.buy, SAMSUNG, 10)
    first, second = (bench.submit(Intent(each, BUY, By.SHARES, Decimal(4), ISA)) for each in (SAMSUNG, HYNIX))
    assert Why.SHORT_TOGETHER in bench.approve(first, second).codes
    assert bench.approve(first).done
    assert not bench.approve(second).done
    assert routes(bench.card(second)) == [(ISA, 2)]


@pytest.mark.parametrize(
    ("kind", "ticker", "name", "etf", "code"),
    [
        (AccountKind.GENERAL, "NVDA", "엔비디아", False, None),
        (AccountKind.ISA, "SPY", "SPDR S&P 500", True, Barred.LISTED_ABROAD),
        (AccountKind.ISA, "122630", "KODEX 레버리지", True, None),
        (AccountKind.PENSION, SAMSUNG, "삼성전자", False, Barred.FUNDS_ONLY),
        (AccountKind.PENSION, "360750", "TIGER 미국S&P500", True, None),
        (AccountKind.IRP, "114800", "KODEX 인버스", True, Barred.GEARED),
    ],
)
def test_what_each_kind_may_hold(kind, ticker, name, etf, code):
    reason = why_not_held(replace(with_accounts({ISA: 1}).desk.accounts[ISA], kind=kind), ticker, name, etf)
    assert (reason and reason.code) == code


def test_a_named_account_must_be_open_and_of_the_right_kind():
    bench = with_accounts({GENERAL: 9_000_000, PENSION: 9_000_000})
    assert Barred.FUNDS_ONLY in refusal(bench.submit, Intent(SAMSUNG, BUY, By.SHARES, Decimal(1), PENSION))
    card = bench.buy(SAMSUNG, 1)
    bench.desk.accounts[GENERAL] = replace(bench.desk.accounts[GENERAL], closed=True)
    assert Barred.CLOSED in bench.approve(card).codes


def test_a_sale_takes_the_fewest_accounts_and_weighs_the_whole():
    bench = with_accounts({GENERAL: 0, ISA: 0}, {(GENERAL, SAMSUNG): 10, (ISA, SAMSUNG): 30})
    assert Barred.NOT_SELLABLE in refusal(
        bench.submit, Intent(SAMSUNG, SELL, By.SHARES, Decimal(11), GENERAL)
    )
    card = bench.sell(SAMSUNG, 36)
    assert routes(card) == [(ISA, 30), (GENERAL, 6)]
    assert [(leg.weight_before, leg.weight_after) for leg in card.legs] == [(100, 25), (25, 10)]
    assert bench.approve(card).done
    assert [order.state for order in bench.desk.orders.values()] == [State.TODO] * 2


def test_a_stop_covers_every_account_and_a_blocked_broker_holds_back_only_its_own():
    held = {(GENERAL, SAMSUNG): 10, (ISA, SAMSUNG): 30}
    bench = with_accounts({GENERAL: 0, ISA: 0}, held, kis=ISA)
    bench.stand(sellable={SAMSUNG: 20}, live_enabled=False)
    card = bench.fall({SAMSUNG: 64_000})
    assert routes(card) == [(GENERAL, 10), (ISA, 20)]
    assert Why.APPROVED_IN_PART in bench.approve(card).codes
    assert [(each.account, each.state) for each in bench.desk.orders.values()] == [(GENERAL, State.TODO)]
    assert (bench.card(card).status, routes(bench.card(card))) == (Status.OPEN, [(ISA, 20)])


def test_the_live_switch_and_caps_go_by_the_legs_own_broker():
    bench = with_accounts({GENERAL: 20_000_000, ISA: 20_000_000}, kis=ISA, live_order_cap=300_000)
    by_hand = bench.submit(Intent(SAMSUNG, BUY, By.SHARES, Decimal(10), GENERAL))
    sent = bench.submit(Intent(HYNIX, BUY, By.SHARES, Decimal(10), ISA))
    assert (by_hand.mode, routes(by_hand)) == (Mode.TRACKED, [(GENERAL, 10)])
    assert (sent.mode, routes(sent)) == (Mode.KIS_LIVE, [(ISA, 2)])
    assert bench.send(by_hand) is None
    order = bench.send(sent)
    bench.fill(bench.desk.orders[by_hand.number, 1, 0], 10)
    assert (order.account, bench.desk.today.ordered_won) == (ISA, 2 * order.price)
    bench.stand(live_enabled=False)
    assert Barred.LIVE_OFF in refusal(bench.submit, Intent(EPIS, BUY, By.SHARES, Decimal(1), ISA))
    assert bench.submit(Intent(EPIS, BUY, By.SHARES, Decimal(1), GENERAL))


def test_a_split_reaches_every_account_that_holds_the_share():
    bench = with_accounts({GENERAL: 0, ISA: 0, PENSION: 0}, {(GENERAL, SAMSUNG): 10, (ISA, SAMSUNG): 3})
    split = Posting(EntryKind.SPLIT, SAMSUNG, amount=500, new_shares=1, old_shares=2)
    bench.approve(bench.submit(postings=in_every_account(split, bench.desk.book)))
    books = [bench.desk.book.of(each) for each in (GENERAL, ISA)]
    assert [(book.position(SAMSUNG).quantity, book.cash) for book in books] == [(5, 0), (1, 500)]
