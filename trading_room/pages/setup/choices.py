"""What the owner has chosen so far. It lives in the session until the last step opens the account."""

from decimal import Decimal

from django.db import transaction
from msgspec import Struct, field

from approvals.core.cards import Card
from approvals.execution.opening import open_account
from installation import clock, tasks
from installation.problems import Problem
from ledger.brokers.protocol import Balance
from ledger.brokers.registry import broker_for
from ledger.plans import add_to_universe
from ledger.terms import DEFAULT_CASH, FIRST_ACCOUNT, AccountKind, Mode, Plan, Principles
from market.files.holdings import Holding
from market.files.universe import Member, Universe
from market.money import Money
from market.sources.http import Outage
from market.view import MarketView
from trading_room.imports import holdings
from trading_room.imports.directory import enlist
from trading_room.imports.starter import STARTER


class Choices(Struct):
    mode: Mode = Mode.PAPER
    cash: int = DEFAULT_CASH
    held: list[Holding] = []
    held_notes: list[str] = []
    prices: dict[str, int] = {}  # the broker's, for what is held
    starter: bool = True
    own: Universe = field(default_factory=lambda: Universe([], [], []))
    plans: list[tuple[str, Plan]] = []  # each with its company's name
    usd_costs: dict[str, Money] = {}  # of what is held
    name: str = ""
    kind: AccountKind = AccountKind.GENERAL

    @property
    def members(self) -> list[Member]:
        members = {each.ticker: each for each in STARTER} if self.starter else {}
        for each in self.own.members:
            members[each.ticker] = each if each.theme else members.get(each.ticker, each)
        return list(members.values())

    @property
    def anchors(self) -> dict[str, Decimal]:
        return {plan.ticker: plan.anchor for _, plan in self.plans}

    def held_rows(self) -> list[tuple[Holding, int | None, Decimal]]:
        """Each holding with its price, if known, and its weight."""
        prices = MarketView(clock.now()).prices([each.ticker for each in self.held]) | self.prices
        weights = holdings.weights(self.held, prices, self.cash)
        return [(each, prices.get(each.ticker), weights[each.ticker]) for each in self.held]

    def held_table(self) -> list[tuple[Holding, str, str, Decimal]]:
        """Each holding with its average cost and price in words, and its weight."""
        rows = self.held_rows()
        prices = holdings.prices_in_words(
            self.held, self.usd_costs, {each.ticker: price for each, price, _ in rows if price}
        )
        return [(each, *worded, weight) for (each, _, weight), worded in zip(rows, prices, strict=True)]

    def check_plans(self) -> None:
        """Holdings may break a principle already; new plans may not make that worse."""
        held = {each.ticker: weight for each, _, weight in self.held_rows()}
        for name, plan in self.plans:
            if plan.ticker in held:
                raise Problem(
                    f"{name}: 보유 종목은 장기 보유 계획으로 들어옵니다. 계획은 시작한 뒤에 바꿀 수 있습니다."
                )
        if breaches := Principles().breaches(held | self.anchors, before=held):
            raise Problem(breaches[0])

    def read_broker(self) -> Balance:
        try:
            found = broker_for(self.mode).balance()
        except Outage as outage:
            raise Problem(f"증권사 잔고를 읽지 못했습니다. {outage}") from None
        if found.cash < 0:
            raise Problem("예수금이 마이너스(미수)인 계좌입니다. 증권사에서 채운 뒤에 시작해 주세요.")
        if found.dollars and found.dollars.units < 0:
            raise Problem("미국 주식 대금이 아직 환전되지 않은 계좌입니다. 결제가 끝난 뒤에 시작해 주세요.")
        self.cash, self.held_notes = found.cash, []
        if found.dollars:
            self.held_notes.append(f"달러 예수금 {found.dollars}도 함께 들여옵니다.")
        if found.us_failure:
            self.held_notes.append(f"미국 주식 잔고는 읽지 못했습니다. {found.us_failure}")
        self.held = [
            Holding(ticker, each.name or ticker, each.quantity, each.cost)
            for ticker, each in found.holdings.items()
        ]
        self.prices = {ticker: each.price for ticker, each in found.holdings.items() if each.price}
        return found

    def open(self) -> Card | None:
        """Open the account. Returns the card that brings in the holdings, if there are any."""
        balance = self.read_broker() if self.mode.broker.has_api else None
        self.check_plans()
        with transaction.atomic():
            open_account(
                self.mode, self.cash, [plan for _, plan in self.plans], name=self.name, kind=self.kind
            )
            enlist([*self.members, *(Member(plan.ticker, name, "") for name, plan in self.plans)])
            add_to_universe({each.ticker: each.theme for each in self.members})
        tasks.WARM_UP.enqueue()
        return self.bring_in(balance)

    def bring_in(self, balance: Balance | None, account: int = FIRST_ACCOUNT) -> Card | None:
        source = "증권사 잔고에 있는" if self.mode.broker.has_api else "처음 설정에서 올린"
        if not (self.held or (balance and balance.dollars)):
            return None
        return holdings.raise_card(
            self.held, f"{source} 보유 종목입니다.", self.prices, balance, self.usd_costs, account
        )
