"""The accounts at another broker, where the owner places each to-do by hand. Their sums are kept apart from the product's."""

import random
from collections import Counter
from collections.abc import Iterator

from approvals import todos
from approvals.core.orders import Order, State
from approvals.execution.opening import add_account
from approvals.models import OrderRow
from ledger.records import load_book
from ledger.terms import AccountKind, Side

ISA_CASH, PENSION_CASH = 6_000_000, 2_000_000


class Elsewhere:
    def __init__(self, chance: random.Random) -> None:
        self.chance = chance
        self.isa = add_account("키움 ISA", AccountKind.ISA, cash=ISA_CASH)
        self.pension = add_account("연금저축", AccountKind.PENSION, cash=PENSION_CASH)
        self.cash, self.shares = ISA_CASH, Counter[str]()

    def answer_todos(self) -> None:
        """Most fill whole, some in part, and some not at all. One that has lapsed was never placed."""
        for row in OrderRow.objects.filter(state__in=(State.TODO, State.UNANSWERED)).order_by("-side", "pk"):
            order = row.order
            shares = self.chance.choice([*[order.quantity] * 4, order.quantity // 2, 0])
            if shares and order.state is State.TODO and self._can_pay(order, shares):
                self._trade(order, shares)
                todos.press(order.key, "web", shares)
            todos.press(order.key, "web", 0)

    def _can_pay(self, order: Order, shares: int) -> bool:
        return self.cash + self._cash_for(order, shares) >= 0

    def _trade(self, order: Order, shares: int) -> None:
        self.cash += self._cash_for(order, shares)
        self.shares[order.ticker] += shares if order.side is Side.BUY else -shares

    @staticmethod
    def _cash_for(order: Order, shares: int) -> int:
        amount = shares * order.price
        fee = amount * 15 // 100_000
        return -amount - fee if order.side is Side.BUY else amount - fee - amount * 20 // 10_000

    def faults(self) -> Iterator[str]:
        """Only shares trade in the drill, so the pension account may buy nothing."""
        book = load_book()
        held = {ticker: shares for ticker, shares in self.shares.items() if shares}
        for account, theirs in ((self.isa, (self.cash, held)), (self.pension, (PENSION_CASH, {}))):
            own = book.of(account)
            if (ours := (own.cash, {t: each.quantity for t, each in own.positions.items()})) != theirs:
                yield f"the book has {ours} in account {account}, its broker {theirs}"
