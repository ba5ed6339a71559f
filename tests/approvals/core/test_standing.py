from datetime import timedelta
from decimal import Decimal

import pytest
from msgspec.structs import replace

from approvals.core import declining, standing, stops, triggers, upkeep
from approvals.core.cards import Author, Kind, Status
from approvals.core.conditions import Condition, Phase, Said, Trigger
from approvals.core.events import Action, CardEvent
from approvals.core.orders import State
from ledger.book import EntryKind
from ledger.postings import Posting
from ledger.reasons import Barred
from ledger.sizing import By, Intent
from ledger.terms import BUY, SELL, Mode
from market.money import Money
from tests.approvals.core.bench import GENERAL, ISA, Bench, refusal, with_accounts
from tests.scene import COMPANIES, SAMSUNG

OTHER = next(ticker for ticker in COMPANIES if ticker != SAMSUNG)


def at_100k(mode=Mode.PAPER, held=10, **more):
    bench = Bench(mode, {SAMSUNG: held} if held else None, **more)
    bench.desk.plans[SAMSUNG] = replace(bench.desk.plans[SAMSUNG], stop_loss_pct=None)
    bench.price(SAMSUNG, 100_000)
    return bench


def condition(trigger, price=None, shares=10, side=None, ticker=SAMSUNG, **more):
    side = side or (BUY if trigger is Trigger.BUY_BELOW else SELL)
    price = Money(price) if isinstance(price, int) else price
    return Condition(Intent(ticker, side, By.SHARES, Decimal(shares)), trigger, price, **more)


def raised(bench, *conditions):
    return bench.submit(kind=Kind.STANDING, conditions=conditions)


def stand(bench, *terms, **more):
    card = raised(bench, condition(*terms, **more))
    assert bench.approve(card).done
    return card


def trade(bench, *prices, **quoted):
    """A minute's check at each price, as the stop loop makes it."""
    for price in prices:
        bench.now += timedelta(minutes=1)
        bench.price(SAMSUNG, price, **quoted)
        upkeep.tidy(bench.desk)
        triggers.check(bench.desk)
        stops.check(bench.desk)


def fills(bench):
    return [
        (each.quantity, each.price) for each in bench.entries if each.kind in (EntryKind.BUY, EntryKind.SELL)
    ]


def watch(bench, card, index=0):
    return bench.card(card).watches[index]


def rung(bench):
    return [event.said for event in bench.events(CardEvent) if event.rings]


@pytest.mark.parametrize(
    ("trigger", "level", "short_of_it", "fill"),
    [
        (Trigger.BUY_BELOW, 98_000, 98_100, (10, 98_100)),
        (Trigger.TAKE_PROFIT, 102_000, 101_900, (-10, 101_900)),
        (Trigger.STOP, 98_000, 98_100, (-10, 97_900)),
    ],
)
def test_it_waits_for_its_price_and_trades_once(trigger, level, short_of_it, fill):
    bench = at_100k()
    card = stand(bench, trigger, level)
    trade(bench, short_of_it)
    assert (fills(bench), bench.card(card).status) == ([], Status.STANDING)
    trade(bench, level, level, 100_000, level)
    assert (fills(bench), bench.card(card).status) == ([fill], Status.FILLED)


def test_an_unapproved_card_trades_nothing_and_expires_in_three_days():
    bench = at_100k(expiry_hours=700)
    card = raised(bench, condition(Trigger.STOP, 98_000))
    trade(bench, 98_000, 98_000)
    assert not fills(bench)
    assert card.expires_at - card.raised_at == timedelta(days=3)
    assert Said.WHILE_RUNNING in card.preview.warning_codes


def test_a_trailing_stop_rises_with_the_price_but_not_with_a_wild_quote():
    bench = at_100k()
    card = stand(bench, Trigger.TRAILING, below_pct=Decimal(5))
    trade(bench, 102_000, 104_000, 125_000, 103_000, 101_000)
    assert (watch(bench, card).level, watch(bench, card).worst) == (Money(98_800), Money(95_900))
    trade(bench, 98_800)
    assert fills(bench) == [(-10, 98_700)]


def test_a_gap_through_the_worst_price_asks_again():
    bench = at_100k()
    card = stand(bench, Trigger.STOP, 98_000)
    trade(bench, 90_000, 90_000, 97_000, 97_000)
    assert not fills(bench)
    assert (bench.card(card).status, watch(bench, card).note_code) == (Status.ENDED, Said.PAST_WORST)
    (asked,) = bench.desk.open_cards()
    assert (asked.draft.parent, asked.legs[0].quantity, asked.legs[0].price) == (card.number, 10, 90_000)


def test_a_widened_worst_price_sells_into_a_gap_once_a_second_trade_shows_it():
    bench = at_100k()
    stand(bench, Trigger.STOP, 98_000, slack_pct=Decimal(15))
    trade(bench, 95_000)
    assert not fills(bench)
    trade(bench, 90_000)
    assert fills(bench) == [(-10, 89_900)]


@pytest.mark.parametrize("wild", [96_000, 50_000])
def test_one_wild_trade_neither_fires_nor_ends_it_however_often_it_is_quoted(wild):
    bench = at_100k()
    card = stand(bench, Trigger.STOP, 97_000)
    trade(bench, wild, wild, wild, at=bench.now + timedelta(seconds=30))
    trade(bench, 100_000, wild, 100_000)
    assert (fills(bench), watch(bench, card).phase) == ([], Phase.ARMED)


@pytest.mark.parametrize(
    ("flaw", "code"),
    [
        (lambda now: {"halted": True}, Barred.HALTED),
        (lambda now: {"fetched_at": now - timedelta(hours=1)}, Barred.STALE_QUOTE),
        (lambda now: {"at": now - timedelta(minutes=20)}, Said.OLD_TRADE),
        (lambda now: {"lower": 99_000}, Barred.OUTSIDE_LIMITS),
    ],
)
def test_a_flawed_quote_holds_it_and_rings_once(flaw, code):
    bench = at_100k()
    card = stand(bench, Trigger.STOP, 98_000)
    trade(bench, 98_000, 98_000, **flaw(bench.now))
    assert (fills(bench), watch(bench, card).note_code, len(rung(bench))) == ([], code, 1)
    trade(bench, 98_000)
    assert len(fills(bench)) == 1


def test_two_checks_in_the_same_moment_do_not_bear_each_other_out():
    bench = at_100k()
    stand(bench, Trigger.STOP, 97_000)
    trade(bench, 96_000)
    bench.wait(seconds=2)
    assert not triggers.check(bench.desk)


def test_nothing_fires_outside_the_session():
    bench = at_100k()
    stand(bench, Trigger.STOP, 98_000)
    bench.wait(hours=7)
    trade(bench, 98_000, 98_000)
    assert not fills(bench)


def test_a_split_that_nobody_noticed_buys_nothing():
    bench = at_100k()
    card = stand(bench, Trigger.BUY_BELOW, 95_000)
    trade(bench, 20_000, 20_000, 20_000)
    assert (fills(bench), watch(bench, card).note_code) == ([], Said.LEAPT)


def test_a_suspected_split_suspends_it_and_a_booked_one_offers_it_on_the_new_scale():
    bench = at_100k()
    card, desk = stand(bench, Trigger.STOP, 95_000, slack_pct=Decimal(30)), bench.desk
    desk.plans[SAMSUNG] = replace(desk.plans[SAMSUNG], suspended=True)
    trade(bench, 20_000, 20_000)
    assert (fills(bench), watch(bench, card).note_code, len(rung(bench))) == ([], Said.SPLIT, 1)
    split = Posting(EntryKind.SPLIT, SAMSUNG, new_shares=5, old_shares=1)
    assert bench.approve(bench.submit(kind=Kind.ENTRY, postings=(split,))).done
    assert bench.card(card).status is Status.ENDED
    (renewal,) = desk.open_cards()
    assert [(each.shares, each.level) for each in renewal.preview.watches] == [(50, Money(19_000))]


def test_a_pause_suspends_it_and_resuming_brings_it_back():
    bench = at_100k()
    card = stand(bench, Trigger.STOP, 98_000)
    declining.pause(bench.desk)
    assert watch(bench, card).note_code == Said.PAUSED
    trade(bench, 98_000, 98_000)
    assert not fills(bench)
    bench.stand(paused=False)
    trade(bench, 98_000)
    assert len(fills(bench)) == 1


def test_it_survives_other_fills_and_shrinks_but_never_grows():
    bench = at_100k()
    card = stand(bench, Trigger.STOP, 98_000)
    assert bench.approve(bench.sell(shares=4)).done
    assert bench.approve(bench.buy(shares=20)).done
    trade(bench, 98_000)
    assert (fills(bench)[-1][0], bench.card(card).status) == (-6, Status.FILLED)


@pytest.mark.parametrize(("stop", "left"), [(10, None), (20, 10)])
def test_a_take_profit_takes_its_shares_off_the_stop(stop, left):
    bench = at_100k(held=20)
    card = stand(bench, Trigger.STOP, 98_000, stop)
    stand(bench, Trigger.TAKE_PROFIT, 102_000)
    trade(bench, 102_000)
    assert [each.shares for each in bench.card(card).standing] == ([left] if left else [])


def test_a_stop_cancels_the_take_profit_on_its_own_card():
    bench = at_100k(held=20)
    card = raised(bench, condition(Trigger.STOP, 98_000), condition(Trigger.TAKE_PROFIT, 102_000))
    bench.approve(card)
    trade(bench, 98_000, 100_000, 102_000)
    assert (len(fills(bench)), bench.card(card).status) == (1, Status.FILLED)


def test_a_buy_reserves_its_cash_and_blocks_nothing_else():
    bench = at_100k()
    free = bench.desk.portfolio().free_cash
    card = stand(bench, Trigger.BUY_BELOW, 90_000)
    assert 927_000 <= free - bench.desk.portfolio().free_cash < 930_000
    assert refusal(raised, bench, condition(Trigger.BUY_BELOW, 90_000)) == (Said.TWICE,)
    assert refusal(bench.post, EntryKind.WITHDRAWAL, amount=free) == ("cash_reserved",)
    assert bench.approve(bench.post(EntryKind.DEPOSIT, amount=1)).done
    assert bench.approve(bench.buy(shares=1)).done
    assert declining.decline(bench.desk, card.number, Action.WITHDRAWN, "", "web").done
    assert bench.desk.portfolio().free_cash == bench.desk.book.cash
    trade(bench, 90_000, 90_000)
    assert len(fills(bench)) == 1


def test_two_buys_cannot_reserve_the_same_cash():
    bench = at_100k(held=0, cash=1_500_000)
    bench.desk.principles = replace(bench.desk.principles, max_weight_pct=Decimal(100))
    first, second = (raised(bench, condition(Trigger.BUY_BELOW, price)) for price in (90_000, 91_000))
    assert "short_together" in bench.approve(first, second).codes
    assert bench.approve(first).done
    assert not bench.approve(second).done


def test_a_buy_carries_its_stop_for_the_shares_that_filled():
    bench = at_100k(Mode.KIS_MOCK)
    guard = condition(Trigger.STOP, below_pct=Decimal(2), guards_buy=True)
    card = bench.buy(shares=8, conditions=(guard,))
    order = bench.send(card)
    trade(bench, 98_000)
    assert watch(bench, card).phase is Phase.PENDING
    bench.fill(order, 5, State.CANCELLED)
    trade(bench, 98_000)
    sale = bench.send()
    assert (sale.side, sale.quantity, sale.number) == (SELL, 5, card.number)


def test_a_card_that_has_bought_is_withdrawn_for_good():
    bench = at_100k()
    card = bench.buy(conditions=(condition(Trigger.STOP, 98_000, guards_buy=True),))
    bench.approve(card)
    assert bench.card(card).status is Status.STANDING
    declining.decline(bench.desk, card.number, Action.WITHDRAWN, "", "web")
    trade(bench, 98_000)
    assert (len(fills(bench)), bench.card(card).is_revivable(bench.now)) == (1, False)


def test_the_price_is_checked_again_as_it_leaves_for_the_broker():
    bench = at_100k(Mode.KIS_MOCK)
    card = stand(bench, Trigger.STOP, 98_000)
    trade(bench, 98_000)
    bench.price(SAMSUNG, 95_000)
    assert bench.send() is None
    assert (bench.card(card).status, len(bench.desk.open_cards())) == (Status.UNFILLED, 1)


def test_the_limit_sent_is_never_past_the_worst_price():
    bench = at_100k(Mode.KIS_MOCK)
    stand(bench, Trigger.STOP, 98_000)
    trade(bench, 98_000)
    bench.price(SAMSUNG, 95_100)
    assert bench.send().price == 95_100


def test_a_limit_trades_at_its_price_or_better_and_ends_with_the_session():
    bench = at_100k()
    stand(bench, Trigger.LIMIT, 100_000, side=BUY)
    assert fills(bench) == [(10, 100_000)]
    card = stand(bench, Trigger.LIMIT, 105_000, side=SELL)
    bench.wait(hours=6)
    upkeep.tidy(bench.desk)
    assert (bench.card(card).status, bench.desk.cards) == (Status.ENDED, {})


def test_after_its_term_it_trades_nothing_and_a_card_offers_to_renew_it():
    bench = at_100k()
    card = stand(bench, Trigger.STOP, 98_000, days=1)
    bench.wait(days=1)
    trade(bench, 99_000, 98_000)
    (renewal,) = bench.desk.open_cards()
    assert (fills(bench), renewal.draft.parent) == ([], card.number)
    assert renewal.preview.watches[0].level == Money(98_000)


def test_one_card_protects_every_holding_and_the_stop_card_is_not_needed():
    bench = Bench(held={SAMSUNG: 10, OTHER: 5})
    draft = standing.protection(bench.desk)
    card = bench.submit(kind=draft.kind, conditions=draft.conditions)
    bench.approve(card)
    assert refusal(standing.protection, bench.desk) == (Said.NOTHING_TO_PROTECT,)
    level = next(each.level.units for each in card.preview.watches if each.ticker == SAMSUNG)
    trade(bench, level * 105 // 100, level * 1025 // 1000, level)
    assert (bench.held(SAMSUNG), bench.held(OTHER), bench.desk.open_cards()) == (0, 5, [])
    assert [each.ticker for each in bench.card(card).standing] == [OTHER]


@pytest.mark.parametrize(("covered", "is_named"), [(3, True), (10, False)])
def test_protecting_all_names_a_holding_that_it_leaves_partly_bare(covered, is_named):
    bench = Bench(held={SAMSUNG: 10, OTHER: 5})
    bench.desk.plans[SAMSUNG] = replace(bench.desk.plans[SAMSUNG], stop_loss_pct=None)
    stand(bench, Trigger.STOP, 60_000, covered)
    assert (bench.desk.name(SAMSUNG) in standing.protection(bench.desk).reason) == is_named


def test_a_standing_sale_does_not_hide_the_stop_card_nor_sell_twice_with_it():
    bench = Bench(held={SAMSUNG: 10})
    price = bench.prices[SAMSUNG]
    card = stand(bench, Trigger.STOP, price * 85 // 100)
    assert bench.approve(bench.fall({SAMSUNG: price * 90 // 100})).done
    trade(bench, price * 85 // 100, price * 85 // 100)
    assert (len(fills(bench)), bench.card(card).status) == (1, Status.ENDED)


def test_on_a_tracked_account_the_trigger_becomes_a_todo():
    bench = with_accounts({GENERAL: 1_000_000, ISA: 0}, {(GENERAL, SAMSUNG): 4, (ISA, SAMSUNG): 6})
    level = bench.prices[SAMSUNG] * 98 // 100
    card = stand(bench, Trigger.STOP, level)
    trade(bench, card.preview.watches[0].level.units)
    todos = {
        order.account: order.quantity for order in bench.desk.orders.values() if order.state is State.TODO
    }
    assert (todos, bench.card(card).status) == ({GENERAL: 4, ISA: 6}, Status.TODO)


def test_a_us_order_waits_in_dollars_and_for_new_york():
    bench, ticker = Bench(), "NVDA"
    bench.desk.universe.add(ticker)

    def quote(dollars, rate=1400):
        bench.now += timedelta(minutes=1)
        bench.price(ticker, int(Decimal(dollars) * rate), usd_price=Decimal(dollars), usd_krw=Decimal(rate))
        triggers.check(bench.desk)

    quote("100")
    assert refusal(stand, bench, Trigger.BUY_BELOW, 137_000, ticker=ticker) == (Said.BAD_PRICE,)
    stand(bench, Trigger.BUY_BELOW, Money.dollars(98), ticker=ticker)
    quote("98")
    bench.wait(hours=14)
    quote("99", 1300)
    assert not fills(bench)
    quote("98")
    assert bench.entries[-1].own_price == Money.dollars("98.01")


@pytest.mark.parametrize(
    ("asked", "code"),
    [
        (condition(Trigger.STOP, 101_000), Said.REACHED),
        (condition(Trigger.STOP, 90_000, days=91), Said.BAD_TERMS),
        (condition(Trigger.STOP, 90_000, side=BUY), Said.BAD_SIDE),
        (condition(Trigger.TRAILING), Said.BAD_DISTANCE),
        (condition(Trigger.STOP, 90_000, guards_buy=True), Said.NO_BUY),
        (condition(Trigger.STOP, 1_000, ticker=OTHER), "nothing_to_sell"),
        (condition(Trigger.BUY_BELOW, 1_000, ticker="999999"), "outside_universe"),
    ],
)
def test_what_cannot_stand_is_refused(asked, code):
    assert code in refusal(raised, at_100k(), asked)


def test_an_agents_standing_buy_counts_towards_its_daily_limit():
    bench, asked = at_100k(daily_card_limit=0), (condition(Trigger.BUY_BELOW, 90_000),)
    assert refusal(bench.submit, author=Author.MANAGER, conditions=asked) == ("card_limit",)


def test_one_stock_past_its_stop_does_not_cost_the_others_their_renewal():
    bench = Bench(Mode.PAPER, {SAMSUNG: 10, OTHER: 10})
    for ticker in (SAMSUNG, OTHER):
        bench.price(ticker, 100_000)
    both = [condition(Trigger.STOP, 98_000, ticker=each, days=1) for each in (SAMSUNG, OTHER)]
    assert bench.approve(raised(bench, *both)).done
    bench.now += timedelta(days=1)
    bench.price(SAMSUNG, 97_000)
    upkeep.tidy(bench.desk)
    (renewal,) = bench.desk.open_cards()
    assert [each.ticker for each in renewal.preview.watches] == [OTHER]
    assert Said.REACHED in renewal.preview.warning_codes


@pytest.mark.parametrize(
    ("trigger", "level", "shares", "is_refused"),
    [
        (Trigger.TAKE_PROFIT, 110_000, 5, True),
        (Trigger.STOP, 90_000, 10, True),
        (Trigger.STOP, 90_000, 5, False),
    ],
)
def test_the_same_sale_stands_once_unless_it_is_a_stop_for_bare_shares(trigger, level, shares, is_refused):
    bench = at_100k()
    first, second = (raised(bench, condition(trigger, level, shares)) for _ in range(2))
    assert bench.approve(first).done
    assert (Said.TWICE in bench.approve(second).codes) is is_refused


@pytest.mark.parametrize(("limit", "warned"), [(99_000, True), (101_000, False)])
def test_a_limit_that_would_trade_at_once_says_so(limit, warned):
    card = raised(at_100k(), condition(Trigger.LIMIT, limit))
    assert (Said.AT_ONCE in card.preview.warning_codes) is warned


def test_a_stop_card_says_why_the_standing_stop_has_not_sold():
    bench = Bench(held={SAMSUNG: 10})
    stand(bench, Trigger.STOP, 65_100)
    trade(bench, 60_000)
    assert Said.DOUBTED in stops.stop_card(bench.desk).note_codes
    trade(bench, 60_000)
    assert Said.PAST_WORST in stops.stop_card(bench.desk).note_codes and not fills(bench)
