from decimal import Decimal

from approvals.core import upkeep
from approvals.core.cards import Status
from approvals.core.events import Action, CardEvent
from approvals.core.renewal import Renewal
from approvals.reasons import Why
from ledger.book import EntryKind
from ledger.sizing import By, Intent
from ledger.terms import BUY, Mode
from tests.approvals.core.bench import Bench
from tests.scene import EPIS, HYNIX, SAMSUNG


def test_four_cards_one_by_one_take_four_approvals():
    bench = Bench(held={"005930": 10})
    bench.buy(HYNIX, 1), bench.buy(EPIS, 1), bench.sell(SAMSUNG, 1), bench.post(EntryKind.DEPOSIT, amount=1)
    for _ in range(4):
        assert bench.approve(bench.desk.open_cards()[0]).done
    assert not bench.desk.cards and len(bench.entries) == 4


def test_changes_are_marked_against_the_card_that_rang():
    bench = Bench()
    first = bench.submit(Intent(HYNIX, BUY, By.WEIGHT, Decimal(10)))
    bench.price(HYNIX, 125_000)
    for ticker in (SAMSUNG, EPIS):
        bench.approve(bench.buy(ticker, 1))
    (last,) = bench.desk.open_cards()
    assert (last.first_asked.number, last.expires_at, last.asked_at) == (1, first.expires_at, first.asked_at)
    assert "20주 → 15주" in last.note and "100,000원 → 125,000원" in last.note
    assert (bench.approve(first).done, bench.held(HYNIX), bench.desk.today.buy_cards) == (False, 0, 0)


def test_a_stale_quote_serves_but_the_approval_needs_a_fresh_one():
    bench = Bench()
    bench.buy(HYNIX)
    old = bench.desk.market.quotes[HYNIX]
    bench.wait(hours=11)
    bench.desk.market.quotes[HYNIX] = old
    bench.approve(bench.buy(SAMSUNG))
    (successor,) = bench.desk.open_cards()
    assert Why.HELD in bench.approve(successor).codes and not bench.held(HYNIX)


def test_with_no_quote_it_stays_void_until_there_is_one():
    bench = Bench()
    card = bench.buy(HYNIX)
    del bench.desk.market.quotes[HYNIX]
    bench.approve(bench.buy(SAMSUNG))
    assert bench.card(card).status is Status.VOID
    bench.wait(minutes=1)
    upkeep.tidy(bench.desk)
    assert [each.predecessor for each in bench.desk.open_cards()] == [card.number]


def test_partial_fills_and_the_orders_of_one_command_give_one_successor():
    bench = Bench(Mode.KIS_MOCK)
    card = bench.buy(HYNIX)
    order = bench.send(bench.buy(SAMSUNG), bench.buy(EPIS))
    for shares in (2, 5, 10):
        bench.fill(order, shares)
    assert bench.card(card).status is Status.VOID
    bench.fill(bench.send(), 10)
    raised = [each.card for each in bench.events(CardEvent) if each.action is Action.RAISED]
    assert [each.predecessor for each in raised] == [None, None, None, card.number]


def test_a_card_with_nothing_left_says_so_and_does_not_return_by_itself():
    bench = Bench(cash=1_000_000)
    card = bench.buy(HYNIX, 1)
    bench.approve(bench.post(EntryKind.WITHDRAWAL, amount=950_000))
    assert bench.card(card).note_codes == (Why.VOID_HELD, Why.NOTHING_TO_BUY)
    bench.approve(bench.post(EntryKind.DEPOSIT, amount=950_000))
    assert (bench.card(card).status, bench.desk.open_cards()) == (Status.VOID, [])


def test_an_entry_that_another_entry_voids_is_not_renewed():
    bench = Bench()
    first, again = (bench.post(EntryKind.DEPOSIT, amount=5) for _ in range(2))
    bench.approve(first)
    assert (bench.card(again).status, bench.card(again).note_codes) == (Status.VOID, (Renewal.OTHER_ENTRY,))


def test_successors_still_say_why_an_approval_bounced():
    bench = Bench()
    card = bench.buy(HYNIX, 1)
    bench.price(HYNIX, 115_000)
    assert Why.REPRICED in bench.approve(card).codes
    for ticker in (SAMSUNG, EPIS):
        bench.approve(bench.buy(ticker, 1))
    (last,) = bench.desk.open_cards()
    assert last.note.count("+15.00%") == 1
