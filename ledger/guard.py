"""The checks before every sale, and before every buy but for L2 and L3.

L6 (the audit row and alert) is kept by whoever saves a `Block`; L7 (reconciliation) feeds `Standing.disputed`.
"""

from collections.abc import Callable, Mapping

from msgspec import Struct, field
from msgspec.structs import replace

from ledger.portfolio import Portfolio
from ledger.preferences import TradingPreferences
from ledger.reasons import Barred
from ledger.terms import BUY, FIRST_ACCOUNT, PAPER, Mode, Side
from market.conditions import Conditions


class Standing(Struct, frozen=True):
    """Whether the account may trade, and what the broker last said."""

    mode: Mode = PAPER
    broker_mode: Mode = PAPER
    live_enabled: bool = False
    paused: bool = False
    sellable: Mapping[str, int] | None = None  # None: no broker, or it has not been asked yet
    buyable_cash: int | None = None
    disputed: Mapping[str, int] = field(
        default_factory=dict
    )  # the broker's shares, where they differ from ours
    account: int = FIRST_ACCOUNT


class Trade(Struct, frozen=True, gc=False):
    ticker: str
    side: Side
    quantity: int
    mode: Mode
    rule_timed: bool = False
    already_sent: bool = False
    account: int | None = None  # None while it has yet to be given one


class Case(Struct, frozen=True, gc=False):
    trade: Trade
    portfolio: Portfolio  # without this trade's own reservation
    standing: Standing
    market: Conditions
    preferences: TradingPreferences


class Block(Struct, frozen=True):
    layer: str
    ticker: str
    side: Side
    reason: str
    inputs: dict[str, object]

    @property
    def may_clear(self) -> bool:
        """Whether waiting for fresher data could be enough."""
        return self.layer in ("L1", "L2")


def check(case: Case) -> Block | None:
    for layer, _, find_fault in LAYERS:
        try:
            reason = find_fault(case)
        except Exception as error:  # a guard that breaks must not wave the order through
            reason = Barred.CHECK_FAILED(error=type(error).__name__)
        if reason:
            return Block(layer, case.trade.ticker, case.trade.side, reason, _inputs(case))
    return None


def _price(case: Case) -> str | None:
    quote, now = case.market.quotes.get(case.trade.ticker), case.market.now
    if quote is None or quote.price <= 0:
        return Barred.NO_QUOTE()
    if quote.halted:
        return Barred.HALTED()
    if (plan := case.portfolio.plans.get(case.trade.ticker)) and plan.suspended:
        return Barred.SPLIT_SUSPECTED()
    if quote.is_outside_limits:
        return Barred.OUTSIDE_LIMITS()
    if (now - quote.fetched_at).total_seconds() > case.preferences.quote_age_seconds:
        return Barred.STALE_QUOTE()
    if quote.at < case.market.session_of(quote.ticker).opens:
        return Barred.EARLIER_SESSION()
    return None


def _freshness(case: Case) -> str | None:
    if case.trade.side is BUY or not case.trade.rule_timed:
        return None
    minutes = case.preferences.bar_age_minutes
    if not case.market.has_bar_within(case.trade.ticker, minutes):
        daily = case.trade.ticker in case.market.on_daily_bars
        return Barred.STALE_DAYS() if daily else Barred.STALE_BARS(minutes=minutes)
    return None


def _position(case: Case) -> str | None:
    trade = case.trade
    if trade.side is BUY:
        return None
    free = sellable(trade.ticker, case.portfolio, case.standing, trade.account)
    return Barred.NOT_SELLABLE(shares=free) if trade.quantity > free else None


def sellable(ticker: str, portfolio: Portfolio, standing: Standing, account: int | None = None) -> int:
    said = caps, most, at_broker = standing.disputed, standing.sellable, standing.account
    if said != (portfolio.sale_caps, portfolio.broker_sellable, portfolio.broker_account):
        portfolio = replace(portfolio, sale_caps=caps, broker_sellable=most, broker_account=at_broker)
    return portfolio.sellable(ticker, account)


def _duplicate(case: Case) -> str | None:
    trade = case.trade
    if trade.already_sent:
        return Barred.ALREADY_SENT()
    for other in case.portfolio.reservations:
        if trade.side is not BUY and trade.account not in (None, other.account):
            continue  # each account sells its own shares
        if other.ticker == trade.ticker and other.unknown and (other.side is trade.side or trade.side is BUY):
            return Barred.OTHER_UNKNOWN()
        if other.ticker == trade.ticker and other.side is trade.side:
            return Barred.OTHER_WORKING(side=trade.side.label)
    return None


def _mode(case: Case) -> str | None:
    standing, broker = case.standing, case.standing.mode.broker
    if broker.has_api and not standing.broker_mode.broker.has_api:
        return Barred.NO_BROKER()
    if not case.trade.mode == standing.mode == standing.broker_mode:
        return Barred.MODES_DIFFER()
    if broker.orders_real_money and not standing.live_enabled:
        return Barred.LIVE_OFF()
    return Barred.PAUSED() if standing.paused else None


def _reconciled(case: Case) -> str | None:
    if case.trade.side is BUY and case.trade.ticker in case.standing.disputed:
        return Barred.DISPUTED()
    return None


def _account(case: Case) -> str | None:
    return _account_fault(case) if case.portfolio.accounts else None


def _account_fault(case: Case) -> str | None:
    trade, portfolio = case.trade, case.portfolio
    accounts = [each for each in portfolio.open_accounts if trade.account in (None, each)]
    if not accounts:
        return Barred.CLOSED()
    if trade.side is not BUY:
        return None
    faults = [portfolio.why_not_held(case.market.quotes[trade.ticker], each) for each in accounts]
    return faults[0] if all(faults) else None


LAYERS: tuple[tuple[str, str, Callable[[Case], str | None]], ...] = (
    ("L1", "가격", _price),
    ("L2", "최신성", _freshness),
    ("L3", "보유 수량", _position),
    ("L4", "중복", _duplicate),
    ("L5", "모드", _mode),
    ("L7", "잔고 대조", _reconciled),
    ("L8", "계좌", _account),
)
LAYER_NAMES = {layer: name for layer, name, _ in LAYERS}


def _inputs(case: Case) -> dict[str, object]:
    trade, quote = case.trade, case.market.quotes.get(case.trade.ticker)
    return {
        "quantity": trade.quantity,
        "held": float(held) if (held := case.portfolio.held(trade.ticker, trade.account)) % 1 else held,
        "on_order": case.portfolio.on_order(trade.ticker, trade.side),
        "sellable": (case.standing.sellable or {}).get(trade.ticker),
        "price": quote and quote.price,
        **({"usd_price": str(quote.usd_price)} if quote and quote.rate else {}),
        "traded_at": quote and quote.at.isoformat(),
        "fetched_at": quote and quote.fetched_at.isoformat(),
        "modes": [trade.mode, case.standing.mode, case.standing.broker_mode],
        "paused": case.standing.paused,
    }
