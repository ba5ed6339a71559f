"""The checks before every sale, and before every buy but for L2 and L3.

L6 (the audit row and alert) is kept by whoever saves a `Block`; L7 (reconciliation) feeds `Standing.disputed`.
"""

from collections.abc import Callable, Mapping
from datetime import timedelta

from msgspec import Struct, field

from ledger.portfolio import Portfolio
from ledger.preferences import TradingPreferences
from ledger.terms import BUY, PAPER, SELL, Mode, Side
from market.codes import is_us
from market.conditions import Conditions

LONGEST_US_CLOSURE = timedelta(days=5)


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


class Trade(Struct, frozen=True):
    ticker: str
    side: Side
    quantity: int
    mode: Mode
    rule_timed: bool = False
    already_sent: bool = False


class Case(Struct, frozen=True):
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
            reason = f"검사 중 오류가 났습니다({type(error).__name__})."
        if reason:
            return Block(layer, case.trade.ticker, case.trade.side, reason, _inputs(case))
    return None


def _price(case: Case) -> str | None:
    quote, now = case.market.quotes.get(case.trade.ticker), case.market.now
    if quote is None or quote.price <= 0:
        return "현재가를 받지 못했습니다."
    if quote.halted:
        return "거래 정지 종목입니다."
    if (plan := case.portfolio.plans.get(case.trade.ticker)) and plan.suspended:
        return "분할·병합 여부를 확인하는 중입니다. 그 안건부터 결정해 주세요."
    if not (quote.lower or 0) <= quote.price <= (quote.upper or quote.price):
        return "현재가가 오늘의 가격 제한폭을 벗어나 믿을 수 없습니다."
    if (now - quote.fetched_at).total_seconds() > case.preferences.quote_age_seconds:
        return "새 시세를 받지 못했습니다."
    if quote.at < (now - LONGEST_US_CLOSURE if is_us(quote.ticker) else case.market.session.opens):
        return "지난 장의 시세뿐입니다."
    return None


def _freshness(case: Case) -> str | None:
    if case.trade.side is BUY or not case.trade.rule_timed:
        return None
    minutes = case.preferences.bar_age_minutes
    if not case.market.has_bar_within(case.trade.ticker, minutes):
        return f"분봉이 {minutes}분 넘게 들어오지 않았습니다."
    return None


def _position(case: Case) -> str | None:
    ticker, portfolio = case.trade.ticker, case.portfolio
    if case.trade.side is BUY:
        return None
    free = sellable(ticker, portfolio, case.standing)
    return f"팔 수 있는 수량은 {free:,}주입니다." if case.trade.quantity > free else None


def sellable(ticker: str, portfolio: Portfolio, standing: Standing) -> int:
    free = portfolio.held(ticker) - portfolio.on_order(ticker, SELL)
    if standing.sellable is not None:
        free = min(free, standing.sellable.get(ticker, 0))
    return max(0, min(free, standing.disputed.get(ticker, free)))


def _duplicate(case: Case) -> str | None:
    trade = case.trade
    if trade.already_sent:
        return "이미 보낸 주문입니다."
    for other in case.portfolio.reservations:
        if other.ticker == trade.ticker and other.unknown and (other.side is trade.side or trade.side is BUY):
            return "결과를 아직 모르는 주문이 있습니다."
        if other.ticker == trade.ticker and other.side is trade.side:
            return f"같은 종목의 {trade.side.label} 주문이 진행 중입니다."
    return None


def _mode(case: Case) -> str | None:
    standing = case.standing
    if standing.mode is not PAPER and standing.broker_mode is PAPER:
        return "증권사 연결이 없습니다. 설정·상태의 증권사 탭에서 키를 입력하세요."
    if not case.trade.mode == standing.mode == standing.broker_mode:
        return "안건, 계좌, 증권사 연결의 모드가 서로 다릅니다."
    if standing.mode is Mode.KIS_LIVE and not standing.live_enabled:
        return "실전 주문이 꺼져 있습니다. TRADING_ROOM_LIVE=1로 다시 시작하세요."
    if standing.mode is not PAPER and is_us(case.trade.ticker):
        return "미국 주식은 가상 계좌에서만 거래합니다."
    return "거래 중지 상태입니다. 대시보드에서 재개할 수 있습니다." if standing.paused else None


def _reconciled(case: Case) -> str | None:
    if case.trade.side is BUY and case.trade.ticker in case.standing.disputed:
        return "장부와 증권사 잔고가 달라, 바로잡을 때까지 사지 않습니다."
    return None


LAYERS: tuple[tuple[str, str, Callable[[Case], str | None]], ...] = (
    ("L1", "가격", _price),
    ("L2", "최신성", _freshness),
    ("L3", "보유 수량", _position),
    ("L4", "중복", _duplicate),
    ("L5", "모드", _mode),
    ("L7", "잔고 대조", _reconciled),
)
LAYER_NAMES = {layer: name for layer, name, _ in LAYERS}


def _inputs(case: Case) -> dict[str, object]:
    trade, quote = case.trade, case.market.quotes.get(case.trade.ticker)
    return {
        "quantity": trade.quantity,
        "held": case.portfolio.held(trade.ticker),
        "on_order": case.portfolio.on_order(trade.ticker, trade.side),
        "sellable": (case.standing.sellable or {}).get(trade.ticker),
        "price": quote and quote.price,
        "traded_at": quote and quote.at.isoformat(),
        "fetched_at": quote and quote.fetched_at.isoformat(),
        "modes": [trade.mode, case.standing.mode, case.standing.broker_mode],
        "paused": case.standing.paused,
    }
