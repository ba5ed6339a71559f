import csv
import gzip
from datetime import date
from decimal import Decimal
from fractions import Fraction
from itertools import pairwise

import pytest

from agents.scan import live
from approvals import door, intake, splits
from approvals.execution.opening import open_account
from approvals.intake import Author, Draft, Kind, Status
from approvals.models import Message
from installation import clock
from installation.problems import Problem
from ledger import plans
from ledger.book import EntryKind
from ledger.models import BookEntry
from ledger.postings import Posting, reversal_of
from ledger.records import load_book, load_plans
from ledger.sizing import By, Intent
from ledger.terms import Plan, Side
from market.feed import current_feed
from market.models import Instrument
from market.sources.collect import daily
from market.sources.splits.detection import likely_ratio
from market.view import MarketView
from tests.fakes.naver import at, naver, trading_days  # noqa: F401
from trading_room import vitals

TICKER = "005930"
MONDAY, TUESDAY = date(2026, 12, 21), date(2026, 12, 22)


class Room:
    def __init__(self, fake, time_machine):
        self.naver, self.time_machine = fake, time_machine

    def go(self, day, hour=9, minute=5):
        self.time_machine.move_to(at(day, hour, minute), tick=False)

    def hold(self, ticker, quantity, price, **details):
        stock = self.naver.add(ticker, "어느회사", price, **details)
        plans.watch(Plan(ticker, target_price=price * 2))
        self.book(Posting(EntryKind.HOLDING, ticker, quantity, quantity * price, price))
        self.scan()
        return stock

    def scan(self):
        quotes = current_feed().quotes(load_plans())
        splits.check(quotes)
        intake.check_stops(quotes)

    def book(self, posting):
        self.approve(intake.submit(Draft(Kind.ENTRY, Author.OWNER, "직접 기입", postings=(posting,))))

    def approve(self, card):
        with door.deciding([card.number]) as desk:
            door.approve(desk, {card.number: card.revision}, "web")

    def open_cards(self):
        return intake.cards(statuses=[Status.OPEN, Status.VOID])

    def closes(self, ticker=TICKER):
        view = MarketView(clock.now())
        return {bar.close for bar in view.daily(ticker)} | set(view.bars(ticker).close.tolist())


@pytest.fixture
def room(db, naver, time_machine):  # noqa: F811
    made = Room(naver, time_machine)
    made.go(MONDAY, 16)
    open_account()
    return made


@pytest.fixture
def split(room):
    """Tuesday morning, after a 50-for-1 split of a holding."""
    stock = room.hold(TICKER, 3, 2_650_000)
    room.go(TUESDAY)
    stock.price = stock.base = 53_000
    live.scan()
    return stock


def real_splits(path):
    """The history before each change of share count, and the first row after it."""
    with gzip.open(path, "rt") as file:
        rows = list(csv.DictReader(file))
    for index, (before, after) in enumerate(pairwise(rows), 1):
        ratio = Fraction(int(after["shares"]), int(before["shares"])).limit_denominator(20)
        if before["ticker"] == after["ticker"] and not 0.8 < ratio < 1.25:
            yield [row for row in rows[:index] if row["ticker"] == after["ticker"]], after, ratio


def rung():
    return list(Message.objects.filter(kind=Message.Kind.FAULT).values_list("text", flat=True))


def as_day(row):
    return (
        date.fromisoformat(row["date"]),
        *(int(row[key]) for key in ("open", "high", "low", "close", "volume")),
    )


@pytest.mark.parametrize("sample", ["data", "data/more"])
def test_real_splits_fire_no_stop_or_alert_and_once_booked_leave_value_unchanged(room, shared, sample):
    events = list(real_splits(shared / sample / "daily_unadjusted_splits.csv.gz"))
    assert len(events) >= 7
    for history, after, ratio in events:
        ticker, day, close = after["ticker"], as_day(after)[0], int(history[-1]["close"])
        # The samples start inside some halts and skip days of others; Naver has a row for each day.
        known = {row[0]: row for row in map(as_day, history)}
        first, *rest = (
            trading_days(min(known), 2)[0],
            *(d for d in trading_days(day, 60)[:-1] if d >= min(known)),
        )
        days = [(first, *[int(history[0]["close"])] * 4, 1)]
        for each in rest:
            days.append(known.get(each, (each, 0, 0, 0, days[-1][4], 0)))
        room.go(rest[-1], 16)
        room.naver.stocks.clear()
        stock = room.hold(ticker, 301, close, days=days, minutes=[], halted=True)
        cash, value = load_book().cash, 301 * close

        room.go(day, 10, 5)
        stock.halted = after["volume"] == "0"
        stock.price = stock.base = int(after["close"] if stock.halted else after["open"])
        room.scan()
        (card,) = room.open_cards()
        posting = card.draft.postings[0]
        assert Fraction(posting.new_shares, posting.old_shares) == ratio, ticker
        assert load_plans()[ticker].suspended

        room.approve(card)
        book, plan = load_book(), load_plans()[ticker]
        shares, last_close = book.position(ticker).quantity, MarketView(clock.now()).daily(ticker)[-1].close
        assert shares == int(301 * ratio) and book.position(ticker).cost == value
        assert abs(shares * last_close + book.cash - cash - value) <= shares / 2 + 1  # closes are whole won
        assert not plan.suspended and plan.target_price == round(close * 2 / ratio)
        room.book(Posting(EntryKind.HOLDING, ticker, -shares))
        plans.drop(ticker)
    assert not any(card.is_stop for card in intake.cards())
    assert len(rung()) == len(events)  # that each stop was suspended, and nothing else


def test_a_split_raises_one_card_and_rescales_once(room, split):
    room.scan()
    (card,) = room.open_cards()
    assert card.draft.title.endswith("분할 1주 → 50주")
    equity = 20_000_000 + 3 * 2_650_000
    room.approve(card)
    assert intake.portfolio().equity == equity and room.closes() == {53_000}

    split.flat_at = 53_000  # Naver rewrites its history that evening
    room.go(TUESDAY, 16)
    room.scan()
    room.go(date(2026, 12, 23))
    room.scan()
    assert room.closes() == {53_000} and room.open_cards() == []

    split.price = 49_000
    room.scan()
    assert room.open_cards()[0].legs[0].quantity == 150


@pytest.mark.parametrize("adjusted", [True, False])
def test_a_split_during_downtime_is_caught_before_the_first_stop(room, adjusted):
    stock = room.hold(TICKER, 3, 500_000)
    room.go(date(2026, 12, 29))
    days = trading_days(clock.today(), 30)
    stock.days = [(day, *[100_000 if adjusted or day > TUESDAY else 500_000] * 4, 9) for day in days]
    stock.minutes = [(at(day, 15, 30), *[100_000 if day > TUESDAY else 500_000] * 4, 9) for day in days[-5:]]
    stock.price = stock.base = 100_000
    room.scan()
    (card,) = room.open_cards()
    room.approve(card)
    assert load_book().position(TICKER).quantity == 15 and room.closes() == {100_000}


def test_the_status_page_names_a_suspended_stop_until_the_split_is_booked(room, split):
    def watch():
        return next(check for check in vitals.running() if check.name == "손절 감시")

    room.scan()
    assert watch().result == "warning" and TICKER in watch().detail
    room.approve(*room.open_cards())
    assert watch().result == "ok"


def test_an_unbooked_split_is_not_shown_as_a_crash(room, split, owner_client):
    def shown():
        page = owner_client.get("/").context
        (line,) = page["lines"]
        return page["portfolio"].equity - load_book().cash, line.value, line.price, line.dated

    room.scan()
    assert shown() == (7_950_000, 7_950_000, 2_650_000, "12월 21일 종가")
    room.approve(*room.open_cards())
    assert shown() == (7_950_000, 7_950_000, 53_000, "")


def test_a_suspended_stop_rings_once_and_again_after_a_reversal(room, split):
    room.scan()
    (text,) = rung()
    assert "손절 감시를 멈췄습니다" in text and f"{room.open_cards()[0].number}번" in text
    room.approve(*room.open_cards())
    entry = BookEntry.objects.latest("version")
    room.book(reversal_of(entry.entry, entry.version))
    room.scan()
    assert len(rung()) == 2


@pytest.mark.parametrize(
    ("etf", "base"), [(True, 48_750), (True, 45_455), (False, 46_300), (False, 45_000), (False, 40_000)]
)
@pytest.mark.parametrize("while_off", [False, True])
def test_a_distribution_or_a_rights_issue_leaves_the_stop_on(room, etf, base, while_off):
    Instrument.objects.create(code=TICKER, name="어느회사", is_etf=etf)
    stock = room.hold(TICKER, 100, 50_000)
    room.go(date(2026, 12, 29) if while_off else TUESDAY)
    stock.price, stock.base = max(base, 48_000), base
    if while_off:
        stock.flat_at = base
    for _ in range(2):
        room.scan()
    assert room.open_cards() == [] and rung() == [] and not load_plans()[TICKER].suspended
    assert Message.objects.filter(text__contains="분배락" if etf else "권리락").count() == 1
    stock.price = 38_000
    room.scan()
    (card,) = room.open_cards()
    assert card.is_stop and card.legs[0].quantity == 100


def test_a_bonus_issue_of_a_round_ratio_is_asked_about(room):
    stock = room.hold(TICKER, 100, 50_000)
    room.go(TUESDAY)
    stock.price = stock.base = 41_700
    room.scan()
    (card,) = room.open_cards()
    assert card.draft.title.endswith("5주 → 6주")


def test_nothing_trades_until_the_split_is_decided(room, split):
    sale = Intent(TICKER, Side.SELL, By.SHARES, Decimal(3))
    with pytest.raises(Problem, match="분할"):
        intake.submit(Draft(Kind.TRADE, Author.OWNER, "판다", intents=(sale,)))


def test_rejecting_the_card_resumes_stops_and_changes_nothing(room, split):
    door.reject(room.open_cards()[0].number, "분할 아님", "web")
    room.scan()
    (card,) = room.open_cards()
    assert card.is_stop and card.legs[0].quantity == 3 and room.closes() == {2_650_000}


def test_a_lapsed_or_voided_card_is_asked_again(room, split):
    numbers = [room.open_cards()[0].number]
    for disturb in (
        lambda: room.book(Posting(EntryKind.DEPOSIT, amount=1)),
        lambda: room.go(date(2026, 12, 26)),
    ):
        disturb()
        splits.attend()
        (card,) = room.open_cards()
        assert card.number not in numbers and card.status is Status.OPEN and load_plans()[TICKER].suspended
        numbers.append(card.number)


def test_the_owners_own_entry_settles_it_and_can_be_reversed(room, split):
    room.book(Posting(EntryKind.SPLIT, TICKER, new_shares=25))
    splits.attend()
    assert room.open_cards() == [] and room.closes() == {106_000}

    mistake = BookEntry.objects.latest("version")
    room.book(reversal_of(mistake.entry, mistake.version))
    room.scan()
    assert room.closes() == {2_650_000} and load_plans()[TICKER].target_price == 5_300_000
    room.approve(*room.open_cards())
    assert load_book().position(TICKER).quantity == 150


def test_a_split_booked_during_its_halt_is_not_booked_again(room):
    stock = room.hold(TICKER, 3, 500_000, halted=True)
    equity = intake.portfolio().equity
    room.book(Posting(EntryKind.SPLIT, TICKER, new_shares=5))
    assert intake.portfolio().equity == equity
    room.go(TUESDAY)
    stock.price, stock.base, stock.halted = 100_000, 100_000, False
    room.scan()
    assert room.open_cards() == [] and room.closes() == {100_000} and not load_plans()[TICKER].suspended


def test_a_ticker_with_no_plan_is_rescaled_without_asking(room):
    stock = room.naver.add(TICKER, "어느회사", 500_000)
    daily.catch_up([TICKER])
    room.go(TUESDAY)
    stock.price = stock.base = 100_000
    splits.check(current_feed().quotes([TICKER]))
    assert room.open_cards() == [] and room.closes() == {100_000}


def test_a_halted_day_fires_no_stop(room):
    days = [(MONDAY, *[50_000] * 4, 9), (TUESDAY, 0, 0, 0, 50_000, 0)]
    stock = room.hold(TICKER, 10, 50_000, days=days, minutes=[(at(TUESDAY, 9), 0, 0, 0, 0, 0)])
    stock.halted = True
    for moment in ((TUESDAY, 9, 5), (TUESDAY, 16), (date(2026, 12, 23),)):
        room.go(*moment)
        room.scan()
    assert room.open_cards() == [] and room.closes() == {50_000} and not load_plans()[TICKER].suspended


@pytest.mark.parametrize("case", ["limit down", "after-market slide", "before the open", "delisting sale"])
def test_a_real_fall_is_no_split(room, case):
    minutes = [(at(MONDAY, 9), *[50_000] * 4, 9), (at(MONDAY, 15, 30), *[50_000] * 4, 9)]
    vendor_close = 40_000 if case == "after-market slide" else 50_000
    stock = room.hold(
        TICKER, 10, 50_000, minutes=minutes, days=[(MONDAY, 50_000, 50_000, vendor_close, vendor_close, 9)]
    )
    stock.price = 35_000
    if case == "before the open":
        room.go(TUESDAY, 8, 40)
        stock.base = 35_000
        splits.check(current_feed().quotes([TICKER]))
        stock.base = 50_000
    if case == "delisting sale":
        Instrument.objects.create(code=TICKER, name="어느회사", warning="정리매매")
        stock.price = stock.base = 5_000
    room.go(TUESDAY)
    room.scan()
    (card,) = room.open_cards()
    assert card.is_stop


@pytest.mark.parametrize(
    ("close", "base", "ratio"),
    [
        (2_650_000, 53_000, "50"),
        (15_130, 7_570, "2"),
        (3_585, 10_760, "1/3"),
        (13_000, 10_000, "13/10"),
        (10_500, 10_000, "21/20"),
    ],
)
def test_the_likely_ratio(close, base, ratio):
    assert likely_ratio(close, base) == Fraction(ratio)
