"""A broker's file enters one account as one card: a history whole, a balance as its difference from the book."""

from collections import Counter
from collections.abc import Iterable
from datetime import datetime
from decimal import Decimal
from functools import cache
from typing import NamedTuple

from django.db.models import Q
from msgspec.structs import replace

from approvals import intake
from approvals.core.cards import UNDECIDED, Author, Card, Draft, Kind
from approvals.execution.opening import OPENING_CASH
from installation import clock
from installation.problems import Problem
from ledger import records
from ledger.book import Book, Entry, EntryKind, Position
from ledger.models import AnchorOverride, BookEntry
from ledger.performance.scales import standing_entries
from ledger.portfolio import Portfolio
from ledger.postings import FROM_BALANCE, Basis, Posting, entries_for, is_import, reversal_of
from ledger.terms import AccountTerms, Plan, Strategy
from market import listing
from market.calendar import LONGEST_CLOSURE, load_calendar
from market.feed import current_feed
from market.files.companies import Directory
from market.files.statement.model import Statement
from market.files.universe import Member
from market.money import KRW, NO_DOLLARS, USD, Money, exact_shares, rate_between, unsigned
from market.names import key
from market.sources.collect import levels
from market.venues import venue_of
from market.view import MarketView
from trading_room.imports import booking
from trading_room.imports.booking import Booking, Setting
from trading_room.imports.directory import enlist
from trading_room.imports.holdings import todays_dollar_rate

NOTHING_NEW = "모두 이미 장부에 있는 내용입니다. 달라지는 것이 없습니다."
MEMOS = (booking.FROM_HISTORY, booking.TOP_UP, booking.OPENING, FROM_BALANCE)
UNOPENED = 0  # stands for an account that is opened once the owner confirms
NOTES_ON_CARD = 8


class Import(NamedTuple):
    """What a file would do to an account."""

    is_history: bool
    postings: list[Posting]
    entries: list[Entry]
    before: Book  # the account's
    after: Book
    names: dict[str, str]
    notes: list[str]
    known: int
    version: int

    @property
    def counts(self) -> str:
        kinds = Counter(entry.kind for entry in self.entries if not entry.reverses)
        return ", ".join(f"{kind.label} {kinds[kind]:,}건" for kind in EntryKind if kinds[kind])

    @property
    def period(self) -> str:
        days = [clock.day_of(entry.at) for entry in self.entries if not entry.reverses]
        return " ~ ".join(map(str, dict.fromkeys((min(days), max(days)))))


def _open_accounts() -> list[AccountTerms]:
    if not (accounts := records.load_accounts()):
        raise Problem("아직 계좌가 없습니다. 대시보드에서 계좌를 먼저 만들어 주세요.")
    return [each for each in accounts.values() if not each.closed]


def file_accounts() -> list[AccountTerms]:
    """Those that take files. One with an API is kept true by its broker's own balance."""
    return [each for each in _open_accounts() if not each.mode.broker.has_api]


def account_named(name: str) -> AccountTerms | None:
    """None for a name that no open account has. No name means the only account."""
    accounts = _open_accounts()
    if not name and len(accounts) > 1:
        raise Problem(f"--account로 계좌를 골라 주세요: {', '.join(each.label for each in accounts)}")
    return next((each for each in accounts if not name or key(each.label) == key(name)), None)


def work_out(statement: Statement, directory: Directory, account: AccountTerms | None) -> Import:
    """Nothing is stored. With no `account`, it is for a new one."""
    if account and account.mode.broker.has_api:
        raise Problem("증권사에 연결한 계좌의 보유 종목은 파일이 아니라 증권사 잔고에서 가져옵니다.")
    now, book, number = clock.now(), records.load_book(), account.id if account else UNOPENED
    rows = standing_entries(number).order_by("at", "version") if account else ()
    standing = {row.version: row.entry for row in rows}
    is_real = account is None or account.mode.broker.holds_real_money
    is_history = statement.is_history and all(event.day for event in statement.events)
    undoing = []
    if is_history:
        _fetch_rates(statement)
        if is_real and KRW in statement.cash:
            undoing = _starting_cash(statement, standing)
        kept = [entry for version, entry in standing.items() if version not in {each for each, _ in undoing}]
        setting = Setting(number, kept, now, load_calendar(), cache(records.rate_on), _close_on)
        booked = booking.book_history(statement, setting)
    else:
        booked = _difference(statement, book.of(number), number, is_whole=is_real)
    notes = [*statement.notes, *booked.notes]
    if not booked.postings:
        raise Problem(" ".join([NOTHING_NEW, *(notes[-1:] if not booked.known else ())]))
    postings = [*booked.postings, *(posting for _, posting in undoing)]
    notes += ["계좌를 열 때 적은 시작 현금은 취소하고, 파일의 입출금으로 바꿉니다."] * len(undoing)
    names = listing.names(book.of(number).positions) | {each.ticker: each.name for each in statement.events}
    notes += [
        f"{ticker}: 상장 종목 목록에 없는 코드입니다. 맞는지 확인해 주세요."
        for ticker in names
        if ticker and directory.is_unlisted(ticker)
    ]
    entries, after = [], book
    for entry, after in entries_for(postings, book, now, lambda since: standing, records.rate_on):  # noqa: B007
        entries.append(entry)
    own = (book.of(number), after.of(number))
    return Import(is_history, postings, entries, *own, names, notes, booked.known, book.version)


def _fetch_rates(statement: Statement) -> None:
    unrated = [each.day for each in statement.events if each.day and each.currency == USD and not each.rate]
    if unrated and not clock.is_simulated():
        levels.reach_back(min(unrated) - LONGEST_CLOSURE, [levels.USD_KRW])


def _close_on(ticker: str, moment: datetime) -> int | None:
    day = clock.day_of(moment)
    bars = MarketView(clock.now()).daily_rows().filter(ticker=ticker, day__range=(day - LONGEST_CLOSURE, day))
    return bars.order_by("day").values_list("close", flat=True).last()


def _starting_cash(statement: Statement, standing: dict[int, Entry]) -> list[tuple[int, Posting]]:
    """A history that reaches back before the account was opened here has that cash in it."""
    first = min(event.day for event in statement.events if event.day)
    return [
        (version, reversal_of(entry, version))
        for version, entry in standing.items()
        if (entry.kind, entry.memo) == (EntryKind.DEPOSIT, OPENING_CASH) and clock.day_of(entry.at) > first
    ]


def _difference(statement: Statement, book: Book, account: int, is_whole: bool) -> Booking:
    """A real account's balance `is_whole` for the markets that it names: what it lacks has gone."""
    rate = cache(todays_dollar_rate)
    positions, notes = statement.positions(rate)
    prices = MarketView(clock.now()).prices({*book.positions, *(each.ticker for each in positions)})
    blank = Posting(EntryKind.HOLDING, memo=FROM_BALANCE, basis=Basis.IMPORTED, account=account)
    postings = []
    for each in positions:
        dollars = Money.dollars(each.dollars) if each.dollars else NO_DOLLARS
        stated, held = Position(exact_shares(each.quantity), each.cost, dollars), book.position(each.ticker)
        if stated.quantity != each.quantity:
            raise Problem(f"{each.name}: 수량은 소수 여섯째 자리까지만 적을 수 있습니다.")
        price = prices.get(each.ticker) or max(1, round(stated.average_cost))
        paid_at = rate_between(each.cost, dollars) if dollars and not rate() else None
        posting = replace(blank, ticker=each.ticker, rate=paid_at)
        if held.quantity != stated.quantity:
            postings += _to_match(posting, held, stated, price)
            if stated.quantity > held.quantity and venue_of(each.ticker).currency is USD and not dollars:
                notes.append(
                    f"{each.name}: 매입 금액이 원화뿐이라 달러 평균 단가는 오늘 환율로 어림합니다. 손절가도 그 값을 따릅니다."
                )
        elif not _costs_the_same(held, stated):
            notes.append(
                f"{each.name}: 수량은 같고 매입 금액만 다릅니다(장부 {held.own_cost}, 파일 {stated.own_cost}). 그대로 둡니다."
            )
    listed = {each.ticker for each in positions}
    venues = set(map(venue_of, listed)) if is_whole else set()
    for ticker, held in book.positions.items():
        if ticker not in listed and venue_of(ticker) in venues:
            postings.append(
                replace(blank, ticker=ticker, quantity=-held.quantity, price=prices.get(ticker, 0))
            )
            notes.append(f"{listing.names([ticker])[ticker]}: 파일에 없어 모두 출고합니다.")
    if is_whole and KRW in statement.cash and (gap := round(statement.cash[KRW]) - book.cash):
        kind = EntryKind.DEPOSIT if gap > 0 else EntryKind.WITHDRAWAL
        postings.append(replace(blank, kind=kind, amount=abs(gap)))
    elif KRW not in statement.cash:
        notes.append("파일에 예수금이 없어 현금은 그대로 둡니다.")
    if is_whole and book.positions and postings:
        notes.append(
            "차이는 오늘의 입고와 출고로 적습니다. 매매 손익까지 맞추려면 거래내역 파일을 올려 주세요."
        )
    return Booking(postings, notes)


def _costs_the_same(held: Position, stated: Position) -> bool:
    ours, theirs = (held.cost, stated.cost)
    if held.usd_cost and stated.usd_cost:
        ours, theirs = held.usd_cost.units, stated.usd_cost.units
    return abs(ours - theirs) <= ours / 1000


def _to_match(blank: Posting, held: Position, stated: Position, price: int) -> list[Posting]:
    if (
        held.quantity
        and _costs_the_same(held, stated)
        and unsigned(stated.quantity - held.quantity) * 20 > held.quantity
    ):
        return booking.split_postings(blank, held.quantity, stated.quantity)
    more = exact_shares(stated.quantity - held.quantity)
    posting = replace(blank, quantity=more, price=price)
    if more < 0:
        return [posting]
    if stated.cost > held.cost and (not stated.usd_cost or stated.usd_cost > held.usd_cost):
        dollars = stated.usd_cost - held.usd_cost if stated.usd_cost else NO_DOLLARS
        return [replace(posting, amount=stated.cost - held.cost, usd_amount=dollars)]
    return [replace(posting, amount=stated.cost_of(more), usd_amount=stated.usd_cost_of(more))]


def require_none_waiting() -> None:
    """One at a time: each is worked out on the book that the last one left."""
    for card in intake.cards(statuses=UNDECIDED):
        if is_import(card.draft.postings) and card.expires_at > clock.now():
            raise Problem(f"파일을 들여오는 {card.number}번 안건이 있습니다. 먼저 승인하거나 반려해 주세요.")


def raise_card(found: Import, account: AccountTerms) -> Card:
    """What is held afterwards becomes a long-term plan, unless it has a plan already."""
    require_none_waiting()
    postings = tuple(replace(each, account=account.id, missing_at=found.version) for each in found.postings)
    enlist(Member(ticker, name, "") for ticker, name in found.names.items() if ticker)
    current_feed().quotes(found.after.positions)
    portfolio = intake.portfolio(found.after.positions)
    notes = [f"· {note}" for note in found.notes[:NOTES_ON_CARD]]
    if len(found.notes) > NOTES_ON_CARD:
        notes.append(f"· 그 밖에 {len(found.notes) - NOTES_ON_CARD:,}가지는 미리 보기에 있던 대로입니다.")
    if found.is_history:
        title = f"거래내역 {len(postings):,}건 들여오기"
        summary = f"{found.period}의 {found.counts}입니다."
    else:
        title = (
            "잔고와 맞추기"
            if found.before.positions
            else f"보유 종목 {len(found.after.positions):,}개 들여오기"
        )
        summary = "파일에서 읽은 잔고입니다."
    return intake.submit(
        Draft(
            Kind.ENTRY,
            Author.OWNER,
            "\n".join([f"{summary} 주문은 나가지 않습니다.", *notes]),
            "수량, 평균 단가나 현금이 증권사 잔고와 다르면 반려하세요.",
            anchors=_anchors(found, portfolio),
            plans=tuple(
                Plan(each, strategy=Strategy.THESIS, stop_loss_pct=None) for each in found.after.positions
            ),
            postings=postings,
            title=f"{account.name} {title}".strip(),
        )
    )


def _anchors(found: Import, portfolio: Portfolio) -> dict[str, Decimal]:
    """Each new holding's weight. A whole account moves every weight, so those that a file set are set again."""
    book = portfolio.book
    positions = dict(book.positions)
    for entry in found.entries:
        if entry.quantity:
            positions[entry.ticker] = positions.get(entry.ticker, Position()).after(entry)
    moved = found.after.cash - found.before.cash, found.after.dollars - found.before.dollars
    rate = next((entry.rate for entry in reversed(found.entries) if entry.rate), book.rate)
    after = replace(
        portfolio,
        book=Book(book.cash + moved[0], positions, dollars=book.dollars + moved[1], rate=rate),
    )
    by_files = _anchored_by_files(positions)
    wanted = {
        ticker for ticker in found.after.positions if not (portfolio.anchor(ticker) or portfolio.held(ticker))
    }
    wanted |= {ticker for ticker in by_files if not (found.before.positions and positions[ticker].quantity)}
    weights = {
        ticker: Decimal(after.value(ticker) * 10_000 // max(1, after.equity)) / 100 for ticker in wanted
    }
    return {
        ticker: min(weights[ticker], Decimal(100)) for ticker in sorted(wanted, key=after.value, reverse=True)
    }


def _anchored_by_files(tickers: Iterable[str]) -> set[str]:
    last = dict(AnchorOverride.objects.order_by("pk").values_list("ticker", "proposal"))
    imports = set(BookEntry.objects.filter(memo__in=MEMOS).values_list("proposal", flat=True).distinct())
    return {ticker for ticker in tickers if last.get(ticker) in imports}


def raise_reversal(card: Card) -> Card:
    """Take back all that an import booked, and the anchors that it set and nobody has changed."""
    require_none_waiting()
    rows = list(
        standing_entries(card.draft.postings[0].account).filter(proposal=card.number).order_by("-version")
    )
    if not (rows and is_import(card.draft.postings)):
        raise Problem("되돌릴 기록이 없습니다.")
    later = standing_entries(rows[0].account).filter(~Q(proposal=card.number), version__gt=rows[0].version)
    if newest := later.order_by("version").last():
        raise Problem(
            f"이 계좌에 그 뒤로 적은 기록이 {later.count():,}건 있습니다. {newest.proposal}번 안건의 것부터 취소해 주세요."
        )
    last = {each.ticker: each for each in AnchorOverride.objects.order_by("pk")}
    return intake.submit(
        Draft(
            Kind.ENTRY,
            Author.OWNER,
            f"{card.number}번 안건으로 적은 {len(rows):,}건을 모두 취소합니다. 같은 파일을 다시 올릴 수 있습니다.",
            anchors={ticker: each.before for ticker, each in last.items() if each.proposal == card.number},
            postings=tuple(
                replace(reversal_of(row.entry, row.version), basis=Basis.IMPORTED) for row in rows
            ),
            title=f"들여오기 되돌리기({card.number}번)",
        )
    )
