"""One card that brings the holdings towards their targets: with cash first, and by sales only for what cash cannot do."""

from collections.abc import Collection, Mapping, Sequence
from datetime import timedelta
from decimal import Decimal
from typing import NamedTuple

from approvals.core import raising, standing
from approvals.core.cards import EXECUTING, RULES_LABEL, UNDECIDED, Author, Card, Draft, Kind, Status
from approvals.core.desk import Desk
from approvals.core.events import Action
from approvals.core.preview import preview_of, shares_within_order_cap
from approvals.reasons import Why
from installation.problems import Code, Problem, codes_of
from installation.wording import percent
from ledger.guard import Trade
from ledger.reasons import Barred
from ledger.sizing import By, Intent, Leg, Purse, shares_at
from ledger.terms import BUY, SELL, Side, Strategy

TITLE = "리밸런싱"
WORTH_A_SALE = 2  # points of weight from a target. A smaller gap is left to the next deposit
MOST_UNPRICED_PCT = 10  # of equity. With more of it at old prices, no weight can be trusted
MOST_NAMED = 6  # of the stocks left out
AFTER_A_STOP = timedelta(days=7)  # in which a stock is not bought back
STEPS = 400  # in which the cash is handed out
_UNPRICED = frozenset({Barred.NO_QUOTE.value, Barred.STALE_QUOTE.value, Barred.SPLIT_SUSPECTED.value})
_ALWAYS_HELD = (Strategy.THESIS, Strategy.BAND)  # the other rules choose when to be in a stock


class Balancing(Code):
    WITH_CASH = "rebalance_with_cash", "목표 비중에 많이 모자란 종목부터 현금으로 채웁니다. 팔지 않습니다."
    WITH_SALES = (
        "rebalance_with_sales",
        "현금만으로는 목표 비중을 채우지 못해, 목표를 넘은 종목을 필요한 만큼만 팝니다.",
    )
    TRIMS = "rebalance_trims", "목표 비중을 넘은 종목은 현금으로 맞출 수 없어 목표까지 팝니다."
    STILL_SHORT = "still_short", "현금과 원칙, 계좌와 주문의 한도 때문에 목표에 못 미치는 종목: {names}"
    STILL_OVER = "still_over", "목표를 넘지만 이번에 그대로 두는 종목: {names}"
    LEFT_OUT = "left_out", "{name} 제외: {cause}"
    MORE_LEFT_OUT = "more_left_out", "그 밖에 {count}종목도 제외했습니다."
    ON_A_CARD = "on_a_card", "{number}번 안건이 승인을 기다립니다."
    ON_ORDER = "on_order", "주문이 진행 중입니다."
    AT_ITS_STOP = "at_its_stop", "손절가 이하라 더 사지 않습니다."
    STOPPED_OUT = (
        "stopped_out",
        "최근 {days}일 안에 손절해 다시 사지 않습니다. 사려면 직접 안건을 올려 주세요.",
    )
    RULE_SAYS_SELL = "rule_says_sell", "규칙의 마지막 신호가 매도라 더 사지 않습니다."
    AWAITS_SIGNAL = "awaits_signal", "가진 주식이 없고, 규칙의 매수 신호를 기다립니다."
    NO_TARGETS = "no_targets", "목표 비중을 정한 종목이 없습니다. 내 종목에서 먼저 정해 주세요."
    UNPRICED = "unpriced", "비중을 계산할 현재가가 없습니다({names}). 시세가 들어온 뒤에 다시 해 주세요."
    UNDER_WAY = "rebalance_under_way", "{number}번 리밸런싱의 주문이 끝난 뒤에 다시 해 주세요."
    ON_TARGET = "on_target", "살 것도 팔 것도 없습니다. 맞출 수 있는 종목은 모두 목표 비중에 가깝습니다."
    NO_CASH = (
        "rebalance_no_cash",
        "현금 하한 {floor}와 예약·주문에 묶인 돈을 빼면, 담을 수 있는 계좌의 현금과 한도 안에서 1주도 살 수 없습니다.",
    )
    NOTHING = "nothing_to_rebalance", "{cause}\n{left_out}"
    REPLACED = "rebalance_replaced", "다시 계산한 {number}번 리밸런싱이 대신합니다."


class Gap(NamedTuple):
    """How far a stock is from its target, and the accounts in which it may move there."""

    side: Side
    shares: int
    price: int
    accounts: Sequence[int]


class Move(NamedTuple):
    account: int
    shares: int


Moves = Mapping[str, Move]


def is_rebalancing(card: Card) -> bool:
    return card.draft.kind is Kind.REBALANCE and card.draft.author is Author.SYSTEM


def submit(
    desk: Desk, after_deposit: bool = False, stopped: Collection[str] = (), told_to_sell: Collection[str] = ()
) -> Card:
    """The one open rebalancing card, or `Problem` with why there is nothing to do.

    It buys nothing that was lately `stopped` out, or whose rule's last signal was to sell.
    """
    earlier = [card for card in desk.cards.values() if is_rebalancing(card)]
    for card in earlier:
        if card.status in EXECUTING:
            raise Problem(Balancing.UNDER_WAY(number=card.number))
    draft = _Plan(desk, stopped, told_to_sell).draft(after_deposit)
    preview = preview_of(desk, draft, desk.portfolio())
    for card in earlier:
        if card.is_open(desk.now) and _trades(card.legs) == _trades(preview.legs):
            return card
    for card in [card for card in earlier if card.status in UNDECIDED]:
        note = Balancing.REPLACED(number=desk.next_number)
        desk.change_card(card, Action.REPLACED, status=Status.REPLACED, note=note, successor=desk.next_number)
    return raising.add(desk, draft, preview)


def _trades(legs: Sequence[Leg]) -> set[tuple[str, Side, int, int]]:
    return {(leg.ticker, leg.side, leg.quantity, leg.account) for leg in legs}


class _Plan:
    def __init__(self, desk: Desk, stopped: Collection[str], told_to_sell: Collection[str]) -> None:
        self.stopped, self.told_to_sell = stopped, told_to_sell
        self.desk, self.portfolio, self.quotes = desk, desk.portfolio(), desk.market.quotes
        self.gaps: dict[str, Gap] = {}
        self.left_out: list[str] = []
        targeted = [ticker for ticker, plan in desk.plans.items() if plan.anchor]
        if not targeted:
            raise Problem(Balancing.NO_TARGETS())
        if desk.standing.paused:
            raise Problem(Barred.PAUSED())
        self._check_prices()
        for ticker in targeted:
            try:
                if gap := self._gap(ticker):
                    self.gaps[ticker] = gap
            except Problem as problem:
                self.left_out.append(Balancing.LEFT_OUT(name=desk.name(ticker), cause=problem.reason))
        self.is_all_left_out = len(self.left_out) == len(targeted)
        if (more := len(self.left_out) - MOST_NAMED) > 1:
            self.left_out[MOST_NAMED:] = [Balancing.MORE_LEFT_OUT(count=more)]

    def draft(self, after_deposit: bool) -> Draft:
        """A deposit that buys nothing is no reason to sell, and only the owner's request trims for its own sake."""
        sales: Moves = {}
        buys, how = self._buys(sales), Balancing.WITH_CASH
        if not after_deposit and not self._far(BUY, {}):
            sales, how = self._trims(), Balancing.TRIMS
        elif (buys or not after_deposit) and self._far(BUY, buys):
            sales, how = self._funding(buys), Balancing.WITH_SALES
        if sales:
            buys = self._buys(sales)
        elif not buys:
            floor = percent(self.portfolio.principles.cash_floor_pct)
            cause = Balancing.NO_CASH(floor=floor) if self._on(BUY) else Balancing.ON_TARGET()
            if self.is_all_left_out:
                cause = Why.NO_CHANGE()
            raise Problem(Balancing.NOTHING(cause=cause, left_out="\n".join(self.left_out)))
        lines = ["입금이 있어 계산했습니다. " * after_deposit + (how if sales else Balancing.WITH_CASH)()]
        for say, far in (
            (Balancing.STILL_SHORT, self._far(BUY, buys)),
            (Balancing.STILL_OVER, self._far(SELL, sales)),
        ):
            lines += [say(names=self.desk.listed(far))] if far else []
        return Draft(
            Kind.REBALANCE,
            Author.SYSTEM,
            "\n".join([*lines, *self.left_out]),
            intents=tuple([self._intent(ticker, move) for ticker, move in {**sales, **buys}.items()]),
            model=RULES_LABEL,
            title=TITLE,
        )

    def _check_prices(self) -> None:
        portfolio = self.portfolio
        unpriced = [
            ticker
            for ticker in portfolio.book.positions
            if _UNPRICED.intersection(codes_of(self._barred(ticker, SELL, None)))
        ]
        if portfolio.share_of_equity(sum(map(portfolio.value, unpriced))) > MOST_UNPRICED_PCT:
            raise Problem(Balancing.UNPRICED(names=self.desk.listed(unpriced)))

    def _barred(self, ticker: str, side: Side, account: int | None) -> str | None:
        trade = Trade(ticker, side, 1, self.desk.standing_of(account).mode, account=account)
        block = self.desk.blocked(trade, self.portfolio)
        return block.reason if block else None

    def _target(self, ticker: str) -> Decimal:
        return min(self.portfolio.anchor(ticker), self.portfolio.principles.max_weight_pct)

    def _gap(self, ticker: str) -> Gap | None:
        """None at its target, and `Problem` if it has to be left out."""
        desk, portfolio, quote = self.desk, self.portfolio, self.quotes.get(ticker)
        held = portfolio.held(ticker)
        if not held and desk.plans[ticker].strategy not in _ALWAYS_HELD:
            raise Problem(Balancing.AWAITS_SIGNAL())
        if quote is None or quote.price <= 0:
            raise Problem(Barred.NO_QUOTE())
        target = shares_at(self._target(ticker), portfolio.equity, quote.price)
        coming = sum(w.shares for _, w in standing.watches(desk) if (w.ticker, w.side) == (ticker, BUY))
        short, over = target - Purse(portfolio, desk.costs).owned(ticker) - coming, int(held) - target
        if short < 1 and over < 1:
            return None
        side = BUY if short > 0 else SELL
        for card in desk.open_cards():
            if ticker in [leg.ticker for leg in card.legs] and not is_rebalancing(card):
                raise Problem(Balancing.ON_A_CARD(number=card.number))
        if portfolio.on_order(ticker, BUY) or portfolio.on_order(ticker, SELL):
            raise Problem(Balancing.ON_ORDER())
        if side is BUY and ticker not in desk.universe:
            raise Problem("유니버스에 없습니다.")
        if side is BUY and quote.price <= (portfolio.stop_price(ticker) or 0):
            raise Problem(Balancing.AT_ITS_STOP())
        if side is BUY and ticker in self.stopped:
            raise Problem(Balancing.STOPPED_OUT(days=AFTER_A_STOP.days))
        if side is BUY and ticker in self.told_to_sell and desk.plans[ticker].strategy not in _ALWAYS_HELD:
            raise Problem(Balancing.RULE_SAYS_SELL())
        barred = {account: self._barred(ticker, side, account) for account in portfolio.open_accounts}
        if not (accounts := [account for account, why in barred.items() if not why]):
            raise Problem(next(iter(barred.values()), Barred.CLOSED()))
        return Gap(side, max(short, over), quote.price, accounts)

    def _on(self, side: Side) -> list[str]:
        """Furthest from its target first."""
        tickers = [ticker for ticker, gap in self.gaps.items() if gap.side is side]
        return sorted(tickers, key=lambda ticker: -self._left(ticker, {}))

    def _left(self, ticker: str, moves: Moves) -> int:
        """The won between it and its target, after the moves."""
        gap = self.gaps[ticker]
        return (gap.shares - (moves[ticker].shares if ticker in moves else 0)) * gap.price

    def _lacking(self, buys: Moves) -> int:
        return sum([self._left(ticker, buys) for ticker in self._on(BUY)])

    def _far(self, side: Side, moves: Moves) -> list[str]:
        weight = self.portfolio.share_of_equity
        return [ticker for ticker in self._on(side) if weight(self._left(ticker, moves)) >= WORTH_A_SALE]

    def _purse(self, sales: Moves) -> Purse:
        purse = Purse(self.portfolio, self.desk.costs)
        for ticker, sale in sales.items():
            purse.trade(self.quotes[ticker], SELL, sale.shares, sale.account)
        return purse

    def _spare(self, purse: Purse) -> int:
        """Below zero when the cash is under its floor."""
        return purse.cash - int(self.portfolio.equity * self.portfolio.principles.cash_floor_pct / 100)

    def _buys(self, sales: Moves) -> Moves:
        """A little at a time to whichever stock is then furthest below its target."""
        purse, routes, buys = self._purse(sales), self._routes(sales), dict[str, Move]()
        step, wanting = min(self._lacking({}), self._spare(purse)) // STEPS, self._on(BUY)
        while wanting:
            ticker = max(wanting, key=lambda each: self._left(each, buys))
            gap, quote = self.gaps[ticker], self.quotes[ticker]
            account = routes.get(ticker) or max(gap.accounts, key=lambda a: purse.most_shares(quote, None, a))
            so_far, most = buys[ticker].shares if ticker in buys else 0, gap.shares
            if account == self.desk.standing.account:
                most = shares_within_order_cap(self.desk, ticker, most)
            shares = min(most - so_far, max(1, step // gap.price), purse.most_shares(quote, None, account))
            if shares < 1:
                wanting.remove(ticker)
                continue
            purse.trade(quote, BUY, shares, account)
            routes[ticker], buys[ticker] = account, Move(account, so_far + shares)
        return buys

    def _routes(self, sales: Moves) -> dict[str, int]:
        """A buy goes to one account. Stocks that few accounts may hold choose first, and each takes its part of the cash."""
        purse, routes = self._purse(sales), {}
        part = min(1, max(0, self._spare(purse)) / (self._lacking({}) or 1))
        for ticker in sorted(self._on(BUY), key=lambda each: len(self.gaps[each].accounts)):
            gap, quote = self.gaps[ticker], self.quotes[ticker]
            wanted = max(1, int(gap.shares * part))
            shares, _, account = max(
                (min(wanted, purse.most_shares(quote, None, each)), self.portfolio.held(ticker, each), -each)
                for each in gap.accounts
            )
            if shares:
                routes[ticker] = -account
                purse.trade(quote, BUY, shares, -account)
        return routes

    def _sale(self, ticker: str, accounts: Sequence[int], most: int) -> Move:
        account = max(accounts, key=lambda each: self.portfolio.sellable(ticker, each))
        return Move(account, min(most, self.gaps[ticker].shares, self.portfolio.sellable(ticker, account)))

    def _trims(self) -> Moves:
        gaps = self.gaps
        return {t: self._sale(t, gaps[t].accounts, gaps[t].shares) for t in self._far(SELL, {})}

    def _funding(self, buys: Moves) -> Moves:
        """Sales for what the cash left undone. One whose proceeds would buy nothing, as in another account, is not made."""
        sales = dict[str, Move]()
        for ticker in self._on(SELL):
            if not (short := self._far(BUY, buys)):
                break
            usable = {account for each in short for account in self.gaps[each].accounts}
            if accounts := [account for account in self.gaps[ticker].accounts if account in usable]:
                needed = self._lacking(buys) + max(0, -self._spare(self._purse(sales)))
                sales[ticker] = self._sale(ticker, accounts, -(-needed // self.gaps[ticker].price))
                buys = self._buys(sales)
        for ticker in reversed(list(sales)):
            others = {each: sale for each, sale in sales.items() if each != ticker}
            if self._lacking(self._buys(others)) <= self._lacking(buys):
                sales = others
        return sales

    def _intent(self, ticker: str, move: Move) -> Intent:
        """By weight, so that sizing it again on another book or at another price never passes the target."""
        gap, portfolio = self.gaps[ticker], self.portfolio
        if gap.side is BUY:
            shares = Purse(portfolio, self.desk.costs).owned(ticker) + move.shares
        else:
            shares = int(portfolio.held(ticker)) - move.shares
        weight = round((shares + Decimal("0.5")) * gap.price * 100 / portfolio.equity, 8)
        bounded = (min if gap.side is BUY else max)(weight, self._target(ticker))
        return Intent(ticker, gap.side, By.WEIGHT, bounded, move.account)
