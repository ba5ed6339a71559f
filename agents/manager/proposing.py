"""From what the manager wants to drafts. Handing one in is all it can do about the book."""

from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Literal

from msgspec.structs import replace
from pydantic import Field

from agents.llm.gateway import Answer
from approvals import intake
from approvals.intake import Author, Card, Condition, Draft, Evidence, Kind, Trigger
from installation.problems import Problem
from ledger import records
from ledger.portfolio import Portfolio
from ledger.sizing import By, Intent
from ledger.terms import Plan, Principles, Side, Strategy
from market import listing
from market.money import USD, Money
from market.venues import venue_of


class When(Answer):
    trigger: Literal["buy_below", "take_profit", "stop", "trailing", "limit"] = Field(
        description="limit is an ordinary trade at this price or better, for one session. The others stand."
    )
    price: float | None = Field(
        ge=0, le=1e10, description="In won, or dollars for a US share. Null for trailing."
    )
    below_pct: float | None = Field(
        ge=0, le=100, description="For trailing: percent under the high. Else null."
    )
    days: int | None = Field(ge=1, le=intake.MOST_DAYS, description="Null unless the owner said how long.")


class Move(Answer):
    company: str = Field(max_length=100, description="Its ticker, or its exact listed name.")
    action: Literal["buy_shares", "buy_won", "sell_shares", "sell_won", "sell_percent", "target_weight"] = (
        Field(
            description="sell_percent is of the holding. target_weight, in percent of equity, also trades to it."
        )
    )
    amount: float = Field(ge=0, le=1e13)
    when: When | None = Field(None, description="Null to trade now. Not with target_weight.")
    stop_pct: float | None = Field(
        None, ge=1, le=50, description="A buy's own stop, in percent under its price, if asked for."
    )


class Proposal(Answer):
    moves: list[Move] = Field(min_length=1, max_length=20, description="Each company once. Code sizes them.")
    reason: str = Field(min_length=1, max_length=1000)
    disproof: str = Field(max_length=600, description="What would show this to be wrong.")


class ThemeCap(Answer):
    theme: str = Field(min_length=1, max_length=100, description="Its name, exactly as given.")
    cap_pct: float | None = Field(ge=0, le=100, description="Percent of equity, or null to lift its cap.")


class PrincipleChange(Answer):
    cash_floor_pct: float | None = Field(ge=0, le=100, description="New least cash, or null to keep it.")
    max_weight_pct: float | None = Field(ge=1, le=100, description="New largest weight, or null to keep it.")
    added_text: str = Field(
        max_length=500, description="A sentence to add to the written principles, or empty."
    )
    reason: str = Field(min_length=1, max_length=600)
    theme_caps: list[ThemeCap] = Field(
        [],
        max_length=10,
        description="Themes whose cap changes. Code buys no theme past its cap, and enforces no added_text.",
    )

    def applied_to(self, principles: Principles) -> Principles:
        """Raises Problem."""
        caps = dict(principles.theme_caps)
        for each in self.theme_caps:
            records.check_theme(each.theme)
            if each.cap_pct is None:
                caps.pop(each.theme, None)
            else:
                caps[each.theme] = as_weight(each.cap_pct)
        principles = replace(principles, theme_caps=tuple(sorted(caps.items())))
        numbers = {"cash_floor_pct": self.cash_floor_pct, "max_weight_pct": self.max_weight_pct}
        floor, cap = (
            getattr(principles, name) if new is None else as_weight(new) for name, new in numbers.items()
        )
        text = (
            principles.text if self.added_text in principles.text else f"{principles.text}\n{self.added_text}"
        )
        return replace(principles, cash_floor_pct=floor, max_weight_pct=cap, text=text.strip())


def as_weight(value: float) -> Decimal:
    return Decimal(f"{value:.2f}")


def towards(targets: Mapping[str, Decimal], portfolio: Portfolio) -> tuple[Intent, ...]:
    """The trades that bring each weight to its target."""
    return tuple(
        Intent(ticker, Side.BUY if target > portfolio.weight(ticker) else Side.SELL, By.WEIGHT, target)
        for ticker, target in targets.items()
        if target or portfolio.held(ticker)
    )


def long_term_plan(ticker: str, thesis: str, disproof: str) -> Plan:
    return Plan(ticker, strategy=Strategy.THESIS, stop_loss_pct=None, thesis=thesis, disproof=disproof)


def call_evidence(call: int | None) -> tuple[Evidence, ...]:
    return (Evidence("call", "매니저의 모델 호출", call),) if call else ()


def dropped_note(dropped: int) -> str:
    return f"확인할 수 없는 출처 {dropped}건을 뺐습니다." if dropped else ""


def trade_draft(blank: Draft, proposal: Proposal, parent: Card | None = None) -> Draft:
    """`blank` names the author. Raises Problem."""
    moves = [(listing.find(move.company).code, move) for move in proposal.moves]
    portfolio = intake.portfolio(ticker for ticker, _ in moves)
    anchors = {ticker: as_weight(move.amount) for ticker, move in moves if move.action == "target_weight"}
    if any(move.when and move.action == "target_weight" for _, move in moves):
        raise Problem("목표 비중에는 가격 조건을 걸 수 없습니다. 수량이나 금액으로 말씀해 주세요.")
    sized = [
        (_intent(ticker, move, portfolio), move) for ticker, move in moves if move.action != "target_weight"
    ]
    intents = towards(anchors, portfolio) + tuple(intent for intent, move in sized if not move.when)
    conditions = [_condition(intent, move.when) for intent, move in sized if move.when]
    conditions += [
        intake.stop_for(ticker, as_weight(move.stop_pct)) for ticker, move in moves if move.stop_pct
    ]
    planned = {plan.ticker: plan for plan in parent.draft.plans} if parent else {}
    plans = tuple(
        planned.get(each.ticker) or long_term_plan(each.ticker, proposal.reason, proposal.disproof)
        for each in (*intents, *(condition.intent for condition in conditions))
        if each.side is Side.BUY and (each.ticker in planned or each.ticker not in portfolio.plans)
    )
    kind = Kind.INCLUSION if plans and anchors else Kind.REBALANCE if anchors else Kind.TRADE
    if conditions and not (intents or anchors):
        kind = Kind.STANDING
    if parent and parent.draft.kind is Kind.INCLUSION and planned.keys() & {each.ticker for each in plans}:
        kind, anchors = Kind.INCLUSION, parent.draft.anchors | anchors  # with the room it had made
    return replace(
        blank,
        kind=kind,
        reason=proposal.reason,
        disproof=proposal.disproof,
        intents=intents,
        anchors=anchors,
        plans=plans,
        conditions=tuple(conditions),
    )


def standing_draft(author: Author, reason: str, conditions: Sequence[Condition], disproof: str = "") -> Draft:
    """A stock with no plan gets one, since splits are looked for only in what has a plan."""
    tickers = list(dict.fromkeys(each.intent.ticker for each in conditions))
    portfolio = intake.portfolio()
    plans = tuple(
        long_term_plan(ticker, "", "")
        for ticker in tickers
        if ticker not in portfolio.plans and ticker in portfolio.universe
    )
    return Draft(Kind.STANDING, author, reason, disproof, plans=plans, conditions=tuple(conditions))


def _condition(intent: Intent, when: When) -> Condition:
    trigger, price = Trigger(when.trigger), Decimal(str(when.price or 0))
    own = Money.dollars(price) if venue_of(intent.ticker).currency is USD else Money(int(price))
    below_pct = None if when.below_pct is None else as_weight(when.below_pct)
    return Condition(intent, trigger, own or None, below_pct, days=when.days or intake.DAYS)


def _intent(ticker: str, move: Move, portfolio: Portfolio) -> Intent:
    verb, unit = move.action.split("_")
    side, amount = Side(verb.upper()), Decimal(str(move.amount))
    if unit == "percent":
        return Intent(ticker, side, By.RATIO, amount / 100)
    if unit == "won":
        if ticker not in portfolio.prices:
            raise Problem("가격을 몰라 금액을 수량으로 바꾸지 못했습니다. 수량으로 말씀해 주세요.")
        amount /= portfolio.prices[ticker]
    if amount < 1:
        raise Problem("1주가 되지 않는 수량입니다.")
    return Intent(ticker, side, By.SHARES, Decimal(int(amount)))
