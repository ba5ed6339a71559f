"""Brokers' files, from their bytes to an approved card and the book."""

from datetime import date, timedelta
from decimal import Decimal

import pytest

from approvals import door, intake
from approvals.core.cards import Author, Draft, Kind, Status
from approvals.execution.opening import add_account, open_account
from installation import clock
from installation.problems import Problem
from ledger import records, tax
from ledger.book import EntryKind
from ledger.performance import valuations
from ledger.performance.models import Valuation
from ledger.performance.scales import standing_entries
from ledger.postings import Posting
from ledger.terms import Mode
from market.calendar import Calendar
from market.files.companies import Directory
from market.files.statement.reader import read_statement
from market.models import Level
from market.money import KRW, USD, Money
from market.sources.collect import daily
from market.venues import US
from tests.fakes.naver import naver, trading_days  # noqa: F401
from tests.market.files.test_statements import CASES, EXPECTED
from trading_room.imports import booking, prices, statements
from trading_room.upkeep import verify

DIRECTORY = Directory({}, complete=False)
SAMSUNG = "005930"
HEAD = "날짜,구분,종목,수량,단가,거래금액\n"


@pytest.fixture(autouse=True)
def tracked(db):
    clock.simulate(clock.at(date(2026, 3, 9), 12))
    Level.objects.create(symbol="USDKRW", day=date(2026, 3, 9), value=1400)
    open_account(Mode.TRACKED, 0, name="키움")
    yield
    clock.simulate(None)


def approve(card):
    seen = {card.number: card.revision}
    with door.deciding(seen) as desk:
        return door.approve(desk, seen, "web")[0]


def propose(source, account=1):
    terms = records.load_accounts()[account]
    statement = read_statement(source.encode() if isinstance(source, str) else source, DIRECTORY)
    return statements.raise_card(statements.work_out(statement, DIRECTORY, terms), terms)


def bring(source, account=1):
    card = propose(source, account)
    assert approve(card).done
    assert verify.verify() == []
    return card


def by_hand(*postings):
    assert approve(intake.submit(Draft(Kind.ENTRY, Author.OWNER, "직접", postings=postings))).done


def broker_file(name):
    return (CASES / "brokers" / name).read_bytes()


def held(account=1):
    return {t: [each.quantity, each.cost] for t, each in records.load_book().of(account).positions.items()}


def booked(kind):
    return [row.entry for row in standing_entries().filter(kind=kind).order_by("at", "version")]


@pytest.mark.parametrize("name", [name[8:] for name in EXPECTED if name.startswith("brokers/")])
def test_every_layout_comes_in_whole_and_once(name):
    bring(broker_file(name))
    assert held() == EXPECTED[f"brokers/{name}"]["holdings"]
    statement, book = read_statement(broker_file(name), DIRECTORY), records.load_book()
    assert all(
        {KRW: book.cash, USD: book.dollars.amount}[each] == left for each, left in statement.cash.items()
    )
    with pytest.raises(Problem, match="이미 장부에 있는"):
        propose(broker_file(name))


def test_two_brokers_are_two_accounts_with_their_own_cash_and_one_set_of_weights():
    bring(broker_file("kiwoom_domestic_history.csv"))
    bring(broker_file("toss_statement.txt"), add_account("토스"))
    book, portfolio = records.load_book(), intake.portfolio()
    assert (book.of(1).cash, book.of(2).cash) == (11_514_792, 8_381_662)
    assert book.of(2).dollars == Money.dollars("799.37")
    assert clock.day_of(booked(EntryKind.BUY)[0].at) == date(2025, 3, 5)  # Kiwoom wrote the 7th
    assert sum(entry.cash for entry in booked(EntryKind.DEPOSIT)) == 40_000_000
    assert float(portfolio.anchor(SAMSUNG)) == pytest.approx(portfolio.weight(SAMSUNG), abs=0.01)


@pytest.mark.parametrize(
    ("day", "settled", "traded"),
    [
        (date(2025, 7, 15), False, date(2025, 7, 15)),
        (date(2025, 7, 5), False, date(2025, 7, 3)),  # a Saturday, after Independence Day
        (date(2025, 7, 15), True, date(2025, 7, 11)),
        (date(2026, 1, 2), True, date(2025, 12, 30)),
    ],
)
def test_a_us_trade_is_dated_inside_its_session(day, settled, traded):
    home = Calendar()
    at = booking.trade_moment("NVDA", day, settled, home, clock.now())
    assert US.calendar(home).is_open(at) and US.calendar(home).day_of(at) == traded
    assert not settled or tax.settlement_day("NVDA", at, home) == day


def test_without_deposits_each_day_s_shortfall_is_paid_in():
    card = bring(
        HEAD + "2026-01-05,매수,삼성전자,10,50000,\n" * 3 + "2026-01-20,매도,삼성전자,10,60000,\n"
        "2026-02-02,매수,삼성전자,10,70000,\n"
    )
    assert len(booked(EntryKind.BUY)) == 4
    assert [entry.cash for entry in booked(EntryKind.DEPOSIT)] == [1_500_000, 100_000]
    assert "2회, 모두 1,600,000원" in card.draft.reason


def test_a_deposit_that_came_by_settlement_pays_for_its_buy():
    bring(HEAD + "2026-01-05,매수,삼성전자,10,50000,\n2026-01-07,입금,,,,600000\n")
    assert [entry.cash for entry in booked(EntryKind.DEPOSIT)] == [600_000]


def test_a_history_that_starts_midway_opens_with_what_it_shows_was_there():
    card = bring("날짜,구분,종목,수량,단가,유가잔고,예수금\n2026-01-05,매도,삼성전자,10,50000,30,700000\n")
    assert (held(), records.load_book().cash) == ({SAMSUNG: [30, 1_500_000]}, 700_000)
    assert "40주는 산 가격을 몰라" in card.draft.reason and "예수금 200,000원" in card.draft.reason
    with pytest.raises(Problem, match="잔고보다 앞선 1건"):
        propose(HEAD + "2025-12-01,매수,삼성전자,40,45000,\n")


def test_an_overlapping_file_adds_only_what_is_new():
    first = HEAD + "2026-01-02,입금,,,,9000000\n" + "2026-01-05,매수,삼성전자,10,50000,\n" * 2
    bring(first)
    bring(first + "2026-01-05,매수,삼성전자,10,50000,\n2026-01-06,매수,삼성전자,10,50000,\n")
    bring(HEAD + "2026-01-07,매수,삼성전자,10,50000,\n")
    assert (held(), records.load_book().cash) == ({SAMSUNG: [50, 2_500_000]}, 6_500_000)


def test_what_the_owner_reported_by_hand_is_not_added_again():
    bring(HEAD + "2026-01-02,입금,,,,9000000\n")
    by_hand(
        Posting(EntryKind.BUY, SAMSUNG, 10, 501_000, at=clock.at(date(2026, 1, 5), 21)),
        Posting(EntryKind.BUY, SAMSUNG, 5, 250_000, at=clock.at(date(2026, 1, 15), 9)),
        Posting(EntryKind.DIVIDEND, SAMSUNG, amount=4_500, at=clock.at(date(2026, 2, 10), 9)),
    )
    rows = ["01-05,매수,삼성전자,3,50000,", "01-05,매수,삼성전자,7,50100,", "01-13,매수,삼성전자,5,50000,"]
    rows += ["02-20,배당금입금,삼성전자,,,4580", "02-23,매수,삼성전자,1,50000,"]
    card = bring(HEAD + "".join(f"2026-{row}\n" for row in rows))
    assert [(each.kind, each.quantity) for each in card.draft.postings] == [(EntryKind.BUY, 1)]


def test_the_last_cash_balance_counts_a_fill_reported_later_that_day():
    bring(HEAD + "2026-01-02,입금,,,,1000000\n")
    by_hand(Posting(EntryKind.BUY, SAMSUNG, 10, 500_000, at=clock.at(date(2026, 1, 5), 12)))
    rows = "2026-01-05,매수,삼성전자,10,50000,500000\n2026-01-05,매수,SK하이닉스,1,100000,{}\n"
    for left, notes in ((400_000, 0), (300_000, 1)):
        statement = read_statement(
            ("날짜,구분,종목,수량,단가,예수금\n" + rows.format(left)).encode(), DIRECTORY
        )
        found = statements.work_out(statement, DIRECTORY, records.load_accounts()[1])
        assert sum("마지막 예수금" in note for note in found.notes) == notes


def test_a_card_is_not_asked_again_once_its_fill_was_reported_by_hand():
    bring(HEAD + "2026-01-02,입금,,,,9000000\n")
    card = propose(HEAD + "2026-03-09,매수,삼성전자,10,50000,\n")
    by_hand(Posting(EntryKind.BUY, SAMSUNG, 10, 500_000))
    assert "booked_since" in approve(card).codes
    assert intake.cards(statuses=[Status.OPEN]) == []


def test_a_balance_that_names_no_broker_goes_to_the_account_that_holds_its_shares(owner_client):
    bring("종목,수량,단가\n삼성전자,1,70000\n")
    bring("종목,수량,단가\nSK하이닉스,1,70000\n", other := add_account(name="ISA"))
    pasted = {"kind": "holdings", "holdings-text": "종목,수량,단가\nSK하이닉스,2,70000\n"}
    assert owner_client.post("/imports/", pasted, follow=True).context["account"].id == other


def test_splits_transfers_and_fractions_are_exact():
    rows = ["01-05,매수,NVDA,0.333333,$900,", "01-06,매수,삼성전자,3,500000,", "01-12,분할출고,삼성전자,3,,"]
    rows += ["01-12,분할입고,삼성전자,30,,", "01-14,매도,NVDA,0.1,$950,", "02-02,무상입고,삼성전자,3,,"]
    rows += ["02-05,타사대체출고,삼성전자,11,,"]
    bring(HEAD + "".join(f"2026-{row}\n" for row in rows))
    assert held()["NVDA"][0] == Decimal("0.233333")
    assert held()[SAMSUNG] == [22, 1_000_000]


def test_a_rejected_or_reversed_import_can_be_made_again():
    file = broker_file("toss_statement.txt")
    card = propose(file)
    with pytest.raises(Problem, match="1번 안건이 있습니다"):
        propose(file)
    clock.simulate(card.expires_at)
    card = bring(file)
    assert approve(statements.raise_reversal(card)).done
    book = records.load_book()
    assert (book.positions, book.cash, book.dollars.units) == ({}, 0, 0)
    assert not any(intake.portfolio().anchors.values())
    bring(file)
    assert held() == EXPECTED["brokers/toss_statement.txt"]["holdings"]


def test_a_newer_balance_is_one_difference_and_older_rows_stay_out():
    bring("종목,수량,평균단가\n삼성전자,10,50000\nSK하이닉스,2,100000\n한미반도체,4,80000\n")
    card = bring("종목,수량,평균단가\n삼성전자,15,60000\n한미반도체,8,40000\n")
    assert held() == {SAMSUNG: [15, 900_000], "042700": [8, 320_000]}
    assert [each.kind for each in card.draft.postings] == ["holding", "split", "holding"]
    with pytest.raises(Problem, match="잔고보다 앞선"):
        propose(HEAD + "2026-03-03,매수,삼성전자,5,80000,\n")


def test_a_dollar_cost_that_the_file_lacks_is_said_to_be_an_estimate():
    Level.objects.update_or_create(
        symbol="USDKRW", day=clock.today() - timedelta(days=3), defaults={"value": 1400}
    )
    assert "엔비디아: " in propose(broker_file("mirae_holdings.xlsx")).draft.reason


def test_a_whole_history_replaces_the_cash_that_the_account_was_opened_with():
    account = add_account("토스", cash=8_000_000)
    bring(broker_file("toss_statement.txt"), account)
    assert records.load_book().of(account).cash == 8_381_662


def test_the_return_starts_at_the_first_day_once_its_prices_are_fetched(naver):  # noqa: F811
    clock.simulate(None)
    days = trading_days(clock.today() - timedelta(days=1), 700)
    naver.add(
        SAMSUNG, "삼성전자", 60_000, days=[(day, *[50_000 + 5_000 * (day > days[5])] * 4, 9) for day in days]
    )
    bring(HEAD + f"{days[0]},매수,삼성전자,10,50000,\n")
    daily.catch_up([SAMSUNG])
    valuations.refresh(clock.now())
    assert Valuation.objects.get(day=days[6]).equity == 500_000
    prices.reach_back()
    valuations.refresh(clock.now())
    assert [Valuation.objects.get(day=days[n]).equity for n in (0, 6)] == [500_000, 550_000]
    asked = naver.count(f"item/{SAMSUNG}/day")
    prices.reach_back()
    assert naver.count(f"item/{SAMSUNG}/day") == asked
