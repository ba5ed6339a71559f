"""What a correction card books, and when."""

import pytest

from approvals import door, intake
from approvals.core.cards import Author, Draft, Kind, Status
from approvals.telegram.layout import card_text
from installation import clock
from ledger import dividends
from ledger.book import EntryKind, Position
from ledger.brokers import snapshot
from ledger.models import BookEntry
from ledger.performance.period import load_period
from ledger.postings import Posting
from ledger.records import load_plans
from market.models import Instrument
from market.sources.models import Dividend
from tests.approvals.broker.test_reconciliation import entries, look_twice
from tests.fakes.kis import BAD_FIELD
from tests.scene import EPIS, HYNIX, SAMSUNG


def test_a_round_trip_at_the_broker_is_two_trades_and_a_loss(desk):
    desk.kis.outside(EPIS, "buy", 1_000)
    desk.price(EPIS, 9_000)
    desk.kis.outside(EPIS, "sell", 1_000)
    card = look_twice(desk)
    assert [each[:3] for each in entries(card) if each[1]] == [("buy", EPIS, 1_000), ("sell", EPIS, -1_000)]
    desk.order(card)
    assert desk.agrees() and load_period().profit == desk.book.realised == desk.kis.cash - 20_000_000
    desk.kis.cash += 500_000  # the same day: the two are not booked again
    assert entries(look_twice(desk)) == [("deposit", "", 0, 500_000)]


def test_a_small_round_trip_does_not_pass_for_a_fee_difference(desk):
    desk.order(desk.buy(HYNIX, 50))
    desk.kis.outside(EPIS, "buy", 10)
    desk.kis.outside(EPIS, "sell", 10)
    assert [each[0] for each in entries(look_twice(desk)) if each[1]] == ["buy", "sell"]


def test_a_deposit_is_dated_before_the_purchase_it_funded_and_without_its_fee_rounding(desk):
    desk.wait(minutes=1)
    desk.kis.cash += 20_000_000
    bought = desk.kis.outside(HYNIX, "buy", 350)
    card = look_twice(desk)
    assert [(each[0], each[3]) for each in entries(card)[:2]] == [
        ("deposit", 20_000_000),
        ("adjustment", 332),
    ]
    desk.wait(hours=2)
    desk.price(HYNIX, 110_000)
    desk.order(card)
    assert BookEntry.objects.filter(kind="deposit").latest("version").at == bought.at
    assert load_period().return_pct == pytest.approx((3_500_000 - bought.costs) / 41_470_000 * 100)


@pytest.mark.parametrize("beside", ["nothing", "a trade", "a deposit", "our own fill"])
def test_cash_that_equals_an_earned_dividend_is_that_dividend(desk, beside):
    desk.order(desk.buy(HYNIX, 50))
    desk.wait(days=1)
    per_share = 3 if beside == "our own fill" else 361  # small enough to pass for a fee difference
    Dividend.objects.create(ticker=HYNIX, ex_day=clock.today(), per_share=per_share)
    net, tax = (130, 20) if per_share == 3 else (15_280, 2_770)
    desk.kis.cash += net + 500_000 * (beside == "a deposit")
    if beside == "a trade":
        desk.kis.outside(EPIS, "buy", 1_000)
    card = look_twice(desk)
    (paid,) = [each for each in card.preview.entries if each.kind is EntryKind.DIVIDEND]
    assert (paid.ticker, paid.cash, paid.tax) == (HYNIX, net, tax)
    desk.order(card)
    assert desk.agrees() and dividends.unbooked(clock.now()) == []


def test_what_an_etf_paid_beyond_the_expected_is_stated(desk):
    desk.order(desk.buy(HYNIX, 50))
    desk.wait(days=8)  # or it would be that fill's fee difference
    Instrument.objects.filter(code=HYNIX).update(is_etf=True)
    Dividend.objects.create(ticker=HYNIX, ex_day=clock.today(), per_share=361)
    desk.kis.cash += 15_280 + 181
    card = look_twice(desk)
    assert [(each.cash, each.tax) for each in card.preview.entries] == [(15_461, 2_589)]
    assert " 181원" in card.draft.reason


def test_a_dividend_that_the_owner_calls_a_deposit_loses_its_tax(desk):
    desk.order(desk.buy(HYNIX, 50))
    desk.wait(days=1)
    Dividend.objects.create(ticker=HYNIX, ex_day=clock.today(), per_share=361)
    desk.kis.cash += 15_280
    assert door.request_revision(look_twice(desk).number, "입금", "web").done
    assert [(each.kind, each.cash, each.tax) for each in desk.newest.preview.entries] == [
        ("deposit", 15_280, 0)
    ]


def test_cash_keeps_its_date_and_the_owners_choice_when_more_happens(desk):
    desk.kis.cash += 7_581
    first = look_twice(desk)
    assert door.request_revision(first.number, "이자", "web").done
    desk.wait(days=1)
    desk.kis.cash += 1_000_000
    card = look_twice(desk)
    assert entries(card) == [("interest", "", 0, 7_581), ("deposit", "", 0, 1_000_000)]
    assert [clock.day_of(entry.at).day for entry in card.preview.entries] == [9, 10]


@pytest.mark.parametrize(
    ("cash", "words", "kind", "ticker"),
    [
        (7_581, "배당 삼성전자", "dividend", SAMSUNG),
        (7_581, "배당금", "dividend", SAMSUNG),  # the only stock ever held
        (7_581, "7,581원 이자", "interest", ""),
        (-7_581, "수수료", "fee", ""),
        (-7_581, "세금", "tax", ""),
    ],
)
def test_the_owner_says_what_the_cash_was(desk, cash, words, kind, ticker):
    desk.kis.cash += cash
    card = look_twice(desk)
    assert f"'{card.number}번 수정: " in card_text(card)[1]
    desk.type(f"{card.number}번 수정: {words}")
    assert (entries(desk.newest), desk.newest.revision) == ([(kind, ticker, 0, cash)], 2)
    assert not desk.agrees()
    desk.order(card)
    assert desk.agrees() and load_period().profit == cash


@pytest.mark.parametrize("words", ["배당 아님", "수수료", "배당 SK하이닉스", "500원 이자", "이자 배당"])
def test_words_that_name_no_choice_change_nothing(desk, words):
    desk.kis.cash += 7_581
    card = look_twice(desk)
    assert not door.request_revision(card.number, words, "web").done and desk.newest == card


def test_the_dashboard_offers_the_choice_and_brings_a_rejected_card_back(desk, owner_client):
    desk.kis.cash += 7_581
    card = look_twice(desk)
    assert f'value="#1 배당 {SAMSUNG}"' in owner_client.get(f"/cards/{card.number}/").text
    owner_client.post(f"/cards/{card.number}/decline/", {"decision": "revise", "words": f"#1 배당 {SAMSUNG}"})
    assert (
        '">배당 · 삼성전자</p>' in owner_client.get(f"/cards/{card.number}/").text
    )  # not the option's value
    assert "증권사" in door.reject(card.number, "", "web").text
    owner_client.post("/settings/broker/reconcile/")
    desk.run()
    assert (desk.newest.number, entries(desk.newest)) == (card.number + 1, [("dividend", SAMSUNG, 0, 7_581)])


@pytest.mark.parametrize("is_ours", [True, False])
def test_what_is_withheld_on_an_etf_sale_is_tax(desk, is_ours):
    Instrument.objects.filter(code=SAMSUNG).update(is_etf=True)
    desk.kis.stocks[SAMSUNG].etf = True
    desk.wait(minutes=10)
    desk.price(SAMSUNG, 80_000)
    desk.order(desk.sell(SAMSUNG, 10)) if is_ours else desk.kis.outside(SAMSUNG, "sell", 10)
    desk.kis.cash -= 15_400
    card = look_twice(desk)
    assert entries(card)[-1][:2] == ("tax", SAMSUNG)
    desk.order(card)
    assert desk.agrees() and load_period().paid_in == 21_470_000


def test_the_fee_allowance_is_used_up(desk):
    desk.order(card := desk.buy(HYNIX, 50))
    desk.kis.cash -= 1_400
    assert look_twice(desk).number == card.number and desk.agrees()
    desk.kis.cash -= 1_400
    assert entries(look_twice(desk)) == [("withdrawal", "", 0, -1_400)]


def test_a_correction_is_booked_only_if_the_broker_still_shows_it(desk):
    desk.kis.cash += 50_000
    card = look_twice(desk)
    desk.kis.fail("inquire-balance", BAD_FIELD)
    assert not desk.approve(card)[0].done and desk.status(card) is Status.OPEN
    desk.kis.cash -= 50_000
    assert not desk.approve(card)[0].done and desk.status(card) is Status.WITHDRAWN and desk.agrees()


def test_a_purchase_from_before_a_booked_split_is_counted_in_new_shares(desk):
    desk.wait(minutes=1)
    desk.kis.outside(SAMSUNG, "buy", 4)
    desk.wait(minutes=1)
    desk.kis.shares[SAMSUNG], desk.kis.average[SAMSUNG] = 125, 14_000
    desk.price(SAMSUNG, 14_000)
    split = Posting(EntryKind.SPLIT, SAMSUNG, new_shares=5)
    desk.approve(intake.submit(Draft(Kind.ENTRY, Author.OWNER, "분할", postings=(split,))))
    desk.order(look_twice(desk))
    assert desk.agrees() and desk.book.position(SAMSUNG) == Position(125, 25 * 70_000)


def test_shares_that_vanish_can_be_written_off_on_the_card(desk):
    desk.kis.shares[SAMSUNG] = 0
    card = look_twice(desk)
    assert door.request_revision(card.number, "상각", "web").done
    desk.order(card)
    assert desk.agrees() and load_period().profit == -1_470_000 and load_plans()[SAMSUNG].anchor == 0


def test_shares_written_off_are_not_brought_back_while_the_broker_lists_them(desk, owner_client):
    owner_client.post("/book/new/write-off/", {"ticker": SAMSUNG})
    desk.order(card := desk.newest)
    assert look_twice(desk).number == card.number and desk.held == {}
    page = owner_client.get("/settings/broker/").text
    assert "맞았습니다" in page and ">상각<" in page and ">다름<" not in page


def test_a_fill_that_the_stored_balance_predates_is_no_difference(desk, owner_client):
    look_twice(desk)
    before = snapshot.load()
    desk.order(desk.buy(HYNIX, 5))
    before.save()
    page = owner_client.get("/settings/broker/").text
    assert ">다름<" not in page and "다음 대조까지는" in page
    desk.kis.outside(EPIS, "buy", 10)
    look_twice(desk)
    assert owner_client.get("/settings/broker/").text.count(">다름<") == 2
