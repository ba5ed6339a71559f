"""A broker's history as postings: dated, without what the account has already, and made whole where it has gaps."""

import re
from bisect import bisect_right
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterable, Sequence
from datetime import date, datetime, timedelta
from decimal import Decimal
from fractions import Fraction
from functools import cache
from itertools import accumulate, islice
from typing import NamedTuple

from msgspec.structs import replace

from installation import clock, wording
from installation.problems import Problem
from ledger import tax
from ledger.book import Entry, EntryKind
from ledger.postings import FROM_BALANCE, PAID_WITHIN, Basis, Posting, after_split
from market.calendar import DAY, Calendar
from market.files.statement.model import EXCHANGES, TRADES, Event, Kind, Statement
from market.money import KRW, USD, Currency, Money, Quantity, exact_shares, rate_between, unsigned
from market.venues import venue_of

# The memos of what a file brings. A later file is compared with the book by them.
FROM_HISTORY = "거래내역 파일"
TOP_UP = "거래내역에 없어 채운 입금"
SESSION = timedelta(hours=15)  # from an open until its fills have been reported
OPENING = "거래내역이 시작될 때 있던 잔고"

NEAR = timedelta(days=5)  # between a trade and its settlement, or the owner's report of it
SPLIT_WITHIN = timedelta(days=90)
LOOKAHEAD = 200  # rows searched for the cash that paid for a trade
KINDS = {
    **{kind: EntryKind(kind.value) for kind in Kind if kind.value in set(EntryKind)},
    **dict.fromkeys(EXCHANGES, EntryKind.EXCHANGE),
    **dict.fromkeys((Kind.SHARES_IN, Kind.SHARES_OUT), EntryKind.HOLDING),
    Kind.BONUS: EntryKind.SPLIT,
}
_TRADES = (EntryKind.BUY, EntryKind.SELL)


class Setting(NamedTuple):
    """What a file is read against."""

    account: int
    entries: Sequence[Entry]  # the account's standing ones, oldest first
    now: datetime
    calendar: Calendar
    rate_on: Callable[[datetime], Decimal | None] = lambda at: None
    price_on: Callable[[str, datetime], int | None] = lambda ticker, at: None


class Booking(NamedTuple):
    postings: list[Posting]
    notes: list[str]
    known: int = 0  # the file's events that the book has already


def book_history(statement: Statement, setting: Setting) -> Booking:
    names = {event.ticker: event.name for event in statement.events}
    notes: list[str] = []
    read = sorted(_postings(statement, setting, notes), key=lambda pair: _at(pair[0]))
    unseen = _unseen([posting for posting, _ in read], setting.entries)
    new = _after_balances(unseen, setting.entries, notes)
    if not new:
        return Booking([], notes, len(read) - len(unseen))
    filler = _Filler(setting, names, notes)
    postings = filler.whole(new, read, statement.cash)
    return Booking(postings, list(dict.fromkeys(notes)), len(read) - len(unseen))


def _at(posting: Posting) -> datetime:
    assert posting.at
    return posting.at


def _currency(each: Posting | Entry) -> Currency:
    if each.ticker:
        return venue_of(each.ticker).currency
    return USD if each.usd_cash else KRW


# Events as postings


def trade_moment(ticker: str, day: date, settled: bool, home: Calendar, now: datetime) -> datetime:
    """The open of the session that a row of that day was traded in."""
    venue = venue_of(ticker)
    calendar = venue.calendar(home)

    def settles(opens: datetime) -> date:
        if tax.is_overseas(ticker):
            return tax.settlement_day(ticker, opens, home)
        return venue.settlement_day(calendar.day_of(opens), home)

    if not settled and venue.currency is KRW and not calendar.session(day):
        return min(now, clock.at(day, 9))  # the file knows better than the calendar
    session = calendar.latest_session(min(now, datetime.combine(day, datetime.max.time(), calendar.zone)))
    while settled and settles(session.opens) > day:
        session = calendar.session_before(session)
    return session.opens.astimezone(clock.KST)


def _postings(statement: Statement, setting: Setting, notes: list[str]) -> Iterable[tuple[Posting, Event]]:
    now, settled = setting.now, statement.dated_at_settlement
    traded_at = cache(lambda ticker, day: trade_moment(ticker, day, settled, setting.calendar, now))
    examples: dict[object, str] = {}  # one ticker stands for its venue
    last_rate = next((event.rate for event in statement.events if event.rate), None)
    for event in statement.events:
        assert event.day
        if event.kind in TRADES:
            at = traded_at(examples.setdefault(venue_of(event.ticker), event.ticker), event.day)
        else:
            at = min(now, clock.at(event.day, 9))
        if event.day > clock.day_of(now) + (NEAR if settled else DAY):
            raise Problem(f"{event.line}행: 아직 오지 않은 날짜입니다. 파일의 날짜를 확인해 주세요.")
        rate = None
        if event.currency == USD or (event.ticker and venue_of(event.ticker).currency is USD):
            rate = _stated_rate(event) or setting.rate_on(at)
            if not rate and event.currency == USD:
                rate = last_rate or setting.rate_on(now)
                notes.append("그날 환율을 모르는 달러 금액은 가까운 환전이나 오늘의 환율로 바꿨습니다.")
                if not rate:
                    raise Problem(
                        f"{event.line}행 {event.name}: 달러를 원으로 바꿀 수 없습니다. '환율' 열에 1,400처럼 적어 주세요."
                    )
            last_rate = rate or last_rate
        if event.quantity != exact_shares(event.quantity):
            raise Problem(f"{event.line}행 {event.name}: 수량은 소수 여섯째 자리까지만 적을 수 있습니다.")
        if event.quantity or event.amount:
            blank = Posting(KINDS[event.kind], event.ticker, at=at, memo=FROM_HISTORY, basis=Basis.IMPORTED)
            yield _posting(event, replace(blank, account=setting.account, rate=rate), notes), event
    if settled and statement.counts["buys"] + statement.counts["sells"]:
        notes.append("결제일로 적힌 매매는 체결한 날로 당겨 적습니다.")


def _stated_rate(event: Event) -> Decimal | None:
    if event.won and event.amount and abs(event.amount * (event.rate or 0) - event.won) >= 1:
        return rate_between(round(event.won), Money.dollars(event.amount))
    return event.rate and round(event.rate, 4)


def _posting(event: Event, blank: Posting, notes: list[str]) -> Posting:
    """A split's holds its change in shares as `quantity`, until the holding before it is known."""
    shares, moved = exact_shares(event.shares), event.cash[event.currency]
    if event.kind in EXCHANGES:
        return replace(blank, amount=abs(round(event.cash[KRW])), usd_amount=Money.dollars(moved), rate=None)
    if event.kind is Kind.SELL and not event.amount:
        notes.append(f"{event.name}: 판 가격이 없는 매도는 출고로 적습니다.")
        return replace(blank, kind=EntryKind.HOLDING, quantity=shares)
    if blank.kind is EntryKind.SPLIT or event.kind is Kind.SHARES_OUT:
        return replace(blank, quantity=shares)
    figures = {"amount": abs(moved)}
    if event.kind in TRADES:
        figures = {"amount": event.amount, "fee": event.fee, "tax": event.tax}
    elif event.kind is Kind.SHARES_IN:
        figures = {"amount": event.amount}
    elif event.kind in (Kind.DIVIDEND, Kind.INTEREST):
        figures["tax"] = event.tax
    blank = replace(blank, quantity=abs(shares))
    if event.currency == USD:
        return replace(blank, **{f"usd_{name}": Money.dollars(value) for name, value in figures.items()})
    return replace(blank, **{name: round(value) for name, value in figures.items()})


# What the book has already


def _own_cash(each: Posting | Entry) -> int:
    return each.usd_cash.units or each.cash


def _unseen(postings: list[Posting], entries: Sequence[Entry]) -> list[Posting]:
    """Each entry answers for one row. What came from a file must be of the row's day; what did not may be near it."""
    same: dict[tuple, list[int]] = defaultdict(list)
    for index, entry in enumerate(entries):
        same[_identity(entry, _day_in_file(entry) or clock.day_of(entry.at), entry.quantity)].append(index)
    rest, used = [], set()
    for posting in postings:
        if found := same.get(_identity(posting, clock.day_of(_at(posting)), posting.shares)):
            used.add(found.pop())
        else:
            rest.append(posting)
    left: dict[tuple[EntryKind, str], list[Entry]] = defaultdict(list)
    for index, entry in enumerate(entries):
        if index not in used and entry.memo not in (TOP_UP, OPENING, FROM_BALANCE):
            left[entry.kind, entry.ticker].append(entry)
    # Whole matches first, so that a fill is not used up by the smaller one of the day before.
    for days in (timedelta(), NEAR):
        rest = [each for each in rest if not _take(each, left[each.kind, each.ticker], days)]
    return [part for each in rest if (part := _less_fills(each, left[each.kind, each.ticker]))]


def _identity(each: Posting | Entry, day: date, shares: Quantity) -> tuple:
    return each.kind, each.ticker, day, shares, _own_cash(each)


def _is_near(posting: Posting, entry: Entry, within: timedelta) -> bool:
    day, filed = clock.day_of(_at(posting)), _day_in_file(entry)
    return day == filed if filed else abs(day - clock.day_of(entry.at)) <= within


def _day_in_file(entry: Entry) -> date | None:
    """None if it came from no history. One that was dated earlier, to pay for a trade, has its day in its memo."""
    if found := re.fullmatch(rf"{FROM_HISTORY}(?: (\d{{4}}-\d\d-\d\d))?", entry.memo):
        return date.fromisoformat(found[1]) if found[1] else clock.day_of(entry.at)
    return None


def _take(posting: Posting, entries: list[Entry], within: timedelta) -> bool:
    """Remove the entry that is this row as the owner, or another layout, put it."""
    if within and posting.kind in (EntryKind.DIVIDEND, EntryKind.SPLIT):
        within = PAID_WITHIN if posting.kind is EntryKind.DIVIDEND else SPLIT_WITHIN
    for entry in entries:
        if not _is_near(posting, entry, within):
            continue
        if posting.kind is EntryKind.DIVIDEND:  # one worked out from a source is only near what was paid
            paid = posting.amount or posting.usd_amount.in_won(posting.rate)
            is_same = entry.at <= _at(posting) + 2 * NEAR and abs(entry.cash - paid) <= paid / 4
        elif posting.quantity:
            is_same = posting.kind is EntryKind.SPLIT or entry.quantity == posting.shares
        else:
            is_same = (_currency(entry), _own_cash(entry)) == (_currency(posting), _own_cash(posting))
        if is_same:
            entries.remove(entry)
            return True
    return False


def _less_fills(posting: Posting, entries: list[Entry]) -> Posting | None:
    """One order may be three rows in the file and one entry in the book, or the other way round."""
    if posting.kind not in _TRADES:
        return posting
    left = posting.quantity
    for index, entry in enumerate(entries):
        if left and _is_near(posting, entry, DAY):
            covered = min(left, unsigned(entry.quantity))
            entries[index] = replace(entry, quantity=unsigned(entry.quantity) - covered)
            left -= covered
    if left == posting.quantity or not left:
        return posting if left else None
    won = {name: int(getattr(posting, name) * left // posting.quantity) for name in ("amount", "fee", "tax")}
    dollars = {f"usd_{name}": getattr(posting, f"usd_{name}").part(left, posting.quantity) for name in won}
    return replace(posting, quantity=exact_shares(left), **won, **dollars)


def _after_balances(postings: list[Posting], entries: Sequence[Entry], notes: list[str]) -> list[Posting]:
    """A balance in the book holds all that happened before it."""
    stated: dict[str, datetime] = {}
    for entry in entries:
        if entry.memo in (OPENING, FROM_BALANCE):
            stated[_currency(entry).lower()] = entry.at
        elif entry.kind is EntryKind.HOLDING and entry.quantity > 0 and entry.memo != FROM_HISTORY:
            stated[entry.ticker] = entry.at
    new = [
        each
        for each in postings
        if all(_at(each) >= stated.get(key, _at(each)) for key in (_currency(each).lower(), each.ticker))
    ]
    if skipped := len(postings) - len(new):
        notes.append(
            f"장부에 적은 잔고보다 앞선 {skipped:,}건은 그 잔고에 들어 있어 건너뜁니다. "
            "내역으로 넣으려면 잔고를 들여온 안건을 먼저 되돌려 주세요."
        )
    return new


# What the file leaves out


class _Balance:
    """One balance of the account through time, as its entries have it."""

    def __init__(self, changes: Iterable[tuple[datetime, Quantity]]) -> None:
        moves = list(changes)
        self.moments = [at for at, _ in moves]
        self.sums = [0, *accumulate(change for _, change in moves)]
        self.floors = list(accumulate(reversed(self.sums), min))[::-1]

    def at(self, moment: datetime) -> Quantity:
        return self.sums[bisect_right(self.moments, moment)]

    def spare(self, moment: datetime) -> Quantity:
        """What can be taken out then, without leaving a later entry short."""
        return self.floors[bisect_right(self.moments, moment)]


class _Filler:
    def __init__(self, setting: Setting, names: dict[str, str], notes: list[str]) -> None:
        self.setting, self.names, self.notes = setting, names, notes
        moves = defaultdict(list)
        for entry in setting.entries:
            moves[entry.ticker].append((entry.at, entry.quantity))
        self.shares = cache(lambda ticker: _Balance(moves[ticker]))
        self.cash = {
            KRW: _Balance((entry.at, entry.won_cash) for entry in setting.entries),
            USD: _Balance((entry.at, entry.usd_cash.units) for entry in setting.entries),
        }
        self.added: Counter[Currency] = Counter()
        self.placed: list[Posting] = []
        self.top_ups: dict[tuple[Currency, date], int] = {}  # their places

    def whole(
        self, new: list[Posting], read: list[tuple[Posting, Event]], stated: dict[str, Decimal]
    ) -> list[Posting]:
        first = _at(new[0])
        start = Posting(EntryKind.DEPOSIT, at=clock.at(clock.day_of(first)), memo=OPENING)
        start = replace(start, basis=Basis.IMPORTED, account=self.setting.account)
        rate = next((each.rate for each in new if each.rate), None)
        self.rate = self.setting.rate_on(first) or rate or self.setting.rate_on(self.setting.now)
        ends = {Currency(key): round(left * (10_000 if key == USD else 1)) for key, left in stated.items()}
        last = _at(read[-1][0])
        opening = [*self._opening_cash(start, new, ends, last), *self._opening_shares(start, new, read)]
        waiting = deque(self._priced([*opening, *new]))
        while waiting:
            self._place(waiting.popleft(), waiting)
        self._explain_top_ups()
        for currency, end in ends.items():
            # A row stands at its session's open, and the fill that the owner reported for it later that day.
            then, found = (
                int(self.cash[currency].at(at)) + self.added[currency] for at in (last, last + SESSION)
            )
            if end not in (then, found):
                self.notes.append(
                    f"파일의 마지막 예수금은 {Money(end, currency)}인데 장부는 그날 {Money(found, currency)}이 됩니다. "
                    f"{Money(abs(end - found), currency)} 차이입니다. 빠진 내역이나 수수료 차이가 없는지 확인해 주세요."
                )
        return self.placed

    def _deposit(self, blank: Posting, money: Money) -> Posting:
        if money.currency is USD:
            return replace(blank, usd_amount=money, rate=blank.rate or self.rate)
        return replace(blank, amount=money.units, rate=None)

    def _opening_cash(
        self, start: Posting, new: list[Posting], ends: dict[Currency, int], last: datetime
    ) -> Iterable[Posting]:
        """What the file ends with, less what its rows add up to, was there when it began."""
        for currency, end in ends.items():
            is_unused = not any(
                self.cash[currency].sums[: bisect_right(self.cash[currency].moments, last) + 1]
            )
            before = Money(end - sum(_moved(each).get(currency, 0) for each in new), currency)
            if is_unused and before.units > 0 and (currency is KRW or self.rate):
                self.notes.append(f"내역이 시작될 때 있던 예수금 {before}을 첫날의 입금으로 적습니다.")
                yield self._deposit(start, before)

    def _opening_shares(
        self, start: Posting, new: list[Posting], read: list[tuple[Posting, Event]]
    ) -> Iterable[Posting]:
        """Those sold without being bought, or that the file's own count of the holding shows."""
        added: dict[str, Quantity] = defaultdict(int)
        lacking: dict[str, Quantity] = defaultdict(int)
        for each in new:
            if each.quantity:
                added[each.ticker] += each.shares
                left = self.shares(each.ticker).spare(_at(each)) + added[each.ticker]
                lacking[each.ticker] = max(lacking[each.ticker], -left)
        rows: dict[str, list[tuple[Posting, Event]]] = defaultdict(list)
        for posting, event in read:
            if posting.quantity:
                rows[posting.ticker].append((posting, event))
        for ticker in added:
            (last, final), (_, earliest) = rows[ticker][-1], rows[ticker][0]
            counted = self.shares(ticker).at(_at(last) + DAY) + added[ticker]
            said = [event.held for _, event in rows[ticker] if event.day == final.day]
            if final.held and counted not in said:
                first_day = sum(event.shares for _, event in rows[ticker] if event.day == earliest.day)
                if (earliest.held or 0) > first_day:
                    lacking[ticker] = max(lacking[ticker], final.held - counted)
                if counted + lacking[ticker] not in said:
                    self.notes.append(
                        f"{self.names[ticker]}: 장부는 {wording.shares(counted + lacking[ticker])}가 되는데 파일의 잔고는 "
                        f"{wording.shares(final.held)}입니다. 증권사 잔고와 맞는지 확인해 주세요."
                    )
            if quantity := exact_shares(lacking[ticker]):
                rate = self.rate if venue_of(ticker).currency is USD else None
                yield replace(start, kind=EntryKind.HOLDING, ticker=ticker, quantity=quantity, rate=rate)

    def _priced(self, postings: list[Posting]) -> Iterable[Posting]:
        """With a ratio for each split, and a price for shares that come or go without one."""
        held: dict[str, Quantity] = {}
        prices: dict[str, int] = {}
        for index, each in enumerate(postings):
            if not each.quantity:
                yield each
                continue
            ticker = each.ticker
            before = exact_shares(held.get(ticker, self.shares(ticker).sums[-1]))
            held[ticker] = before + each.shares
            if price := _price(each):
                prices[ticker] = price
            if each.kind is EntryKind.SPLIT:
                prices.pop(ticker, None)
                yield from self._split(each, before)
            elif each.kind is not EntryKind.HOLDING:
                yield each
            elif each.quantity < 0 or price:
                yield replace(each, price=prices.get(ticker, 0))
            else:
                yield self._at_a_guess(each, postings[index:])

    def _split(self, posting: Posting, before: Quantity) -> Iterable[Posting]:
        if not before:
            raise Problem(
                f"{self.names[posting.ticker]}: 분할이나 무상증자 전에 가진 수량을 알 수 없습니다. "
                "처음 산 날부터 조회한 내역이나 잔고 파일을 올려 주세요."
            )
        yield from split_postings(posting, before, exact_shares(before + posting.quantity))

    def _at_a_guess(self, posting: Posting, later: list[Posting]) -> Posting:
        """Stored closes are adjusted for splits, so the next price in the file comes first if one follows."""
        ticker, name = posting.ticker, self.names[posting.ticker]
        own = [each for each in later if each.ticker == ticker and each.quantity]
        splits = [index for index, each in enumerate(own) if each.kind is EntryKind.SPLIT]
        in_file = next(filter(None, map(_price, own[: splits[0]] if splits else own)), 0)
        close = None if splits else self.setting.price_on(ticker, _at(posting))
        if close and in_file and not 1 / 2 < close / in_file < 2:
            close = None  # a split after the file's end
        if not (price := close or in_file):
            raise Problem(f"{name}: 들어온 주식을 산 가격이 없습니다. 단가를 적거나 잔고 파일을 올려 주세요.")
        what = "내역이 시작되기 전부터 있던" if posting.memo == OPENING else "단가 없이 입고된"
        self.notes.append(
            f"{name}: {what} {wording.shares(posting.quantity)}는 산 가격을 몰라 "
            f"{'그날 종가' if close else '내역에 처음 나오는 가격'} {wording.won(price)}으로 적습니다. "
            "평균 단가, 실현 손익과 세금이 실제와 다를 수 있습니다."
        )
        return replace(posting, amount=round(posting.quantity * price), price=price)

    def _place(self, posting: Posting, waiting: deque[Posting]) -> None:
        """After the cash that it needs: a row that the file has a little later, or else a deposit."""
        at = _at(posting)
        for currency, change in _moved(posting).items():
            while (
                change < 0
                and (short := -int(self.cash[currency].spare(at) + self.added[currency] + change)) > 0
            ):
                if (index := _paying_row(waiting, at, currency, posting.ticker)) is None:
                    self._top_up(posting, Money(short, currency))
                    continue
                source = waiting[index]
                del waiting[index]
                if (day := clock.day_of(_at(source))) != clock.day_of(at):
                    source = replace(source, memo=f"{FROM_HISTORY} {day}")
                    self.notes.append("매수 대금을 치른 입금과 환전은 그 매수한 날로 당겨 적습니다.")
                self._place(replace(source, at=at), waiting)
        self.added.update(_moved(posting))
        self.placed.append(posting)

    def _top_up(self, needy: Posting, money: Money) -> None:
        self.added[money.currency] += money.units
        place = self.top_ups.setdefault((money.currency, clock.day_of(_at(needy))), len(self.placed))
        if place == len(self.placed):
            blank = Posting(EntryKind.DEPOSIT, at=needy.at, memo=TOP_UP, basis=Basis.IMPORTED)
            self.placed.append(replace(blank, account=needy.account, rate=needy.rate))
        so_far = Money(_own_cash(self.placed[place]), money.currency)
        self.placed[place] = self._deposit(self.placed[place], so_far + money)

    def _explain_top_ups(self) -> None:
        for currency in Currency:
            if places := [place for (each, _), place in self.top_ups.items() if each is currency]:
                total = Money(sum(_own_cash(self.placed[place]) for place in places), currency)
                self.notes.append(
                    f"파일의 입금만으로는 돈이 모자라, 모자란 날마다 그만큼 입금한 것으로 적습니다({len(places):,}회, 모두 {total}). "
                    "남는 현금이 실제와 다르면 장부에서 입금이나 출금으로 맞춰 주세요."
                )


def split_postings(blank: Posting, before: Quantity, after: Quantity) -> list[Posting]:
    """A split drops the fraction of whole shares, so one that the broker kept comes in beside it."""
    ratio = Fraction(after) / Fraction(before)
    terms = {"new_shares": ratio.numerator, "old_shares": ratio.denominator}
    split = replace(blank, kind=EntryKind.SPLIT, quantity=0, **terms)
    rest = exact_shares(after - after_split(before, **terms))
    return [split, replace(blank, kind=EntryKind.HOLDING, quantity=rest)] if rest else [split]


def _moved(posting: Posting) -> dict[Currency, int]:
    if posting.kind is EntryKind.EXCHANGE:
        return {KRW: posting.cash, USD: posting.usd_cash.units}
    return {USD: posting.usd_cash.units} if posting.usd_amount else {KRW: posting.cash}


def _price(posting: Posting) -> int:
    amount = posting.amount or posting.usd_amount.in_won(posting.rate)
    return round(amount / unsigned(posting.quantity))


def _paying_row(waiting: deque[Posting], at: datetime, currency: Currency, ticker: str) -> int | None:
    """A buy is paid for at settlement, and a day's rows come in any order. No share's own rows change places."""
    passed = {ticker}
    for index, each in enumerate(islice(waiting, LOOKAHEAD)):
        if _at(each) > at + NEAR:
            break
        brings_cash = each.kind in (EntryKind.DEPOSIT, EntryKind.EXCHANGE)
        is_free = _at(each) == at and not (each.quantity and each.ticker in passed)
        if (brings_cash or is_free) and _moved(each).get(currency, 0) > 0:
            return index
        if each.quantity:
            passed.add(each.ticker)
    return None
