import pytest
from msgspec.structs import replace

from approvals.chat import describe
from approvals.core import declining, upkeep
from approvals.core.cards import Status
from approvals.core.events import Action, CardEvent
from approvals.core.orders import State
from approvals.reasons import Why
from ledger.reasons import Barred
from ledger.terms import Mode
from tests.approvals.core.bench import Bench
from tests.scene import EPIS, HYNIX, SAMSUNG

BOTH = {SAMSUNG: 65_000, HYNIX: 90_000}


@pytest.fixture
def bench():
    return Bench(held={SAMSUNG: 10, HYNIX: 10})


@pytest.fixture
def broker():
    return Bench(Mode.KIS_MOCK, held={SAMSUNG: 21})


def test_the_stop_fires_at_its_price_and_not_a_won_above(bench):
    assert bench.fall({SAMSUNG: 65_101}) is None
    assert bench.fall({SAMSUNG: 65_100}).legs[0].quantity == 10


def test_stops_share_one_card_and_replace_others(bench):
    others = bench.buy(HYNIX, 1), bench.sell(SAMSUNG, 1)
    first, second = bench.fall({SAMSUNG: 65_000}), bench.fall({HYNIX: 90_000})
    assert (second.number, second.revision, len(second.legs)) == (first.number, 2, 2)
    for other in map(bench.card, others):
        assert (other.status, other.successor) == (Status.WITHDRAWN, first.number)


def test_a_changed_book_reprices_it_instead_of_voiding(bench):
    card = bench.fall({SAMSUNG: 65_000})
    bench.approve(bench.buy(EPIS))
    assert (bench.card(card).status, bench.card(card).revision) == (Status.OPEN, 2)


def test_legs_execute_independently(bench):
    card = bench.fall(BOTH)
    bench.price(HYNIX, 80_000)
    assert bench.approve(card).codes == (Why.APPROVED_IN_PART, Why.STOP_NOT_SOLD)
    rest = bench.card(card)
    assert (rest.status, [(leg.ticker, leg.price) for leg in rest.legs]) == (Status.OPEN, [(HYNIX, 80_000)])
    assert (bench.held(SAMSUNG), bench.held(HYNIX)) == (0, 10)
    bench.approve(rest)
    assert (bench.held(HYNIX), bench.card(card).status) == (0, Status.FILLED)


@pytest.mark.parametrize(("price", "left"), [(75_000, 0), (95_000, 10)])
def test_the_approval_may_hold_at_any_lower_price_but_not_at_a_higher(price, left):
    bench = Bench(held={HYNIX: 10}, stop_holds_to_lower_limit=True)
    card = bench.fall({HYNIX: 90_000})
    bench.price(HYNIX, price)
    bench.approve(card)
    assert bench.held(HYNIX) == left


def test_a_suspended_ticker_leaves_the_card_and_cannot_be_sold_by_it(bench):
    card = bench.fall({SAMSUNG: 65_000})
    bench.desk.plans[SAMSUNG] = replace(bench.desk.plans[SAMSUNG], suspended=True)
    assert not bench.approve(card).done
    assert (bench.held(SAMSUNG), bench.fall({SAMSUNG: 14_000})) == (10, None)


def test_the_card_follows_what_the_broker_can_sell(broker):
    broker.stand(sellable={SAMSUNG: 20})
    card = broker.fall({SAMSUNG: 63_000})
    assert (card.legs[0].quantity, card.preview.warning_codes) == (20, (Why.PART_SELLABLE,))
    broker.stand(sellable={SAMSUNG: 21})
    card = broker.fall()
    assert (card.legs[0].quantity, card.revision, card.preview.warnings) == (21, 2, ())


def test_an_approved_stop_sells_what_is_still_sellable(broker):
    broker.approve(broker.fall({SAMSUNG: 63_000}))
    broker.stand(sellable={SAMSUNG: 20})
    order = broker.send()
    assert (order.approved, order.quantity, order.note_code) == (21, 20, Why.CUT)


def test_a_stop_with_nothing_sellable_is_reported(broker):
    broker.stand(sellable={SAMSUNG: 0})
    assert (broker.fall({SAMSUNG: 63_000}), broker.blocks) == (None, [Barred.NOT_SELLABLE])


@pytest.mark.parametrize(
    ("price", "quoted", "cause"), [(60_000, {}, Why.PRICE_MOVED), (65_000, {"halted": True}, Barred.HALTED)]
)
def test_an_approval_that_sold_nothing_says_so_first(bench, price, quoted, cause):
    card = bench.fall({SAMSUNG: 65_000})
    bench.price(SAMSUNG, price, **quoted)
    codes = bench.approve(card).codes
    assert codes == bench.card(card).note_codes
    assert (codes[0], codes[-1], bench.held(SAMSUNG)) == (Why.STOP_NOT_SOLD, cause, 10)


def test_so_does_one_whose_price_moved_before_its_order(broker):
    broker.approve(card := broker.fall({SAMSUNG: 65_000}))
    broker.price(SAMSUNG, 60_000)
    assert broker.send() is None
    assert (broker.card(card).status, broker.card(card).note_codes[0]) == (Status.OPEN, Why.STOP_NOT_SOLD)


def test_so_does_one_that_the_broker_did_not_fill(broker):
    card = broker.fall({SAMSUNG: 65_000})
    broker.fill(broker.send(card), 0, State.CANCELLED)
    assert broker.card(card).note_codes == (Why.STOP_UNFINISHED,)
    assert broker.fall().legs[0].quantity == 21


def test_it_says_while_a_price_is_back_above_its_stop(bench):
    bench.fall(BOTH)
    card = bench.fall({SAMSUNG: 65_200})
    said = f"{Why.STOP_RECOVERED(names=SAMSUNG)} 나머지만 팔려면 '1번 수정: {SAMSUNG} 빼고'라고 보내세요."
    assert (card.revision, describe.note(card, {})) == (1, said)
    bench.fall()
    assert [event.action for event in bench.events(CardEvent)] == [Action.RAISED, Action.NOTED]
    assert describe.note(bench.fall({SAMSUNG: 65_100}), {}) == ""


def test_a_stop_hit_during_a_pause_is_a_card_that_sells_only_after_the_resume(bench):
    declining.pause(bench.desk)
    card = bench.fall({SAMSUNG: 65_000})
    assert card.note_codes == (Why.STOP_IN_PAUSE,)
    assert Barred.PAUSED in bench.approve(card).codes
    bench.stand(paused=False)
    upkeep.tidy(bench.desk)
    assert (bench.card(card).note_codes, bench.held(SAMSUNG)) == ((Why.STOP_RESUMED,), 10)
    assert (bench.approve(card).done, bench.held(SAMSUNG)) == (True, 0)
