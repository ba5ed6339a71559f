"""An approved leg may wait for a price: what its author asks for, and the watch that is kept for it."""

from datetime import datetime
from decimal import Decimal
from enum import StrEnum

from msgspec import Struct

from installation.problems import Code
from installation.wording import moment, percent, signed_percent
from ledger.portfolio import Reservation
from ledger.sizing import By, Intent
from ledger.terms import BUY, SELL, Side
from market.money import KRW, NO_DOLLARS, Money
from market.venues import venue_of

SLACK_PCT, MOST_SLACK_PCT = Decimal(3), Decimal(30)
DAYS, MOST_DAYS = 30, 90


class Trigger(StrEnum):
    BUY_BELOW = "buy_below"
    TAKE_PROFIT = "take_profit"
    STOP = "stop"
    TRAILING = "trailing"
    LIMIT = "limit"  # an ordinary trade, at this price or better, for one session

    @property
    def label(self) -> str:
        return _LABELS[self]

    @property
    def is_stop(self) -> bool:
        return self in (Trigger.STOP, Trigger.TRAILING)


_LABELS = dict(zip(Trigger, ("예약 매수", "익절", "손절", "추적 손절", "지정가"), strict=True))


class Condition(Struct, frozen=True):
    """Kept on the draft, so that it can be sized again on another book."""

    intent: Intent
    trigger: Trigger
    price: Money | None = None  # in the share's own currency
    below_pct: Decimal | None = None  # a stop's distance instead: from the high, or from its buy's price
    slack_pct: Decimal = SLACK_PCT  # from the trigger to the worst price
    days: int = DAYS
    guards_buy: bool = False  # a stop for the shares that the same card buys


def stop_for(ticker: str, below_pct: Decimal, days: int = DAYS) -> Condition:
    """The stop that a buy carries."""
    everything = Intent(ticker, SELL, By.RATIO, Decimal(1))
    return Condition(everything, Trigger.STOP, None, below_pct, days=days, guards_buy=True)


class Phase(StrEnum):
    PENDING = "pending"  # its buy has yet to end
    ARMED = "armed"
    FIRED = "fired"  # it has become its one order
    ENDED = "ended"


class Seen(Struct, frozen=True):
    price: Money
    at: datetime  # when it traded


class Watch(Struct, frozen=True):
    """A condition in whole shares of one account. Prices are in the share's own currency."""

    leg: int  # of its order: it follows the card's legs
    ticker: str
    side: Side
    account: int
    shares: int  # the most it may trade. It only ever falls
    trigger: Trigger
    level: Money
    slack_pct: Decimal
    days: int
    last: Seen  # the last price that was believed
    is_etf: bool = False
    trail_pct: Decimal | None = None
    after: int | None = None  # the leg of the buy that it guards
    cash: int = 0  # won set aside for each share of a buy, at the worst price and with its fee
    phase: Phase = Phase.ARMED
    since: datetime | None = None  # its approval
    until: datetime | None = None
    doubted: Seen | None = None  # a leap that no later trade has borne out yet
    fired: Seen | None = None
    note: str = ""  # why it is held back, or how it ended
    note_code: str = ""

    @property
    def stands(self) -> bool:
        return self.phase is Phase.ARMED or self.phase is Phase.PENDING

    @property
    def falls(self) -> bool:
        """Whether it waits for the price to come down."""
        return self.side is BUY or self.trigger.is_stop

    @property
    def worst(self) -> Money:
        venue, level = venue_of(self.ticker), self.level
        slack = int(level.units * self.slack_pct / 100)
        if self.side is BUY:
            return Money(venue.round_down(level.units + slack, self.is_etf), level.currency)
        return Money(venue.round_up(level.units - slack, self.is_etf), level.currency)

    @property
    def reservation(self) -> Reservation:
        """Cash alone, under no ticker: no rule may take it for a buy under way."""
        cash = self.cash * self.shares
        dollars = NO_DOLLARS if self.level.currency is KRW else self.worst * self.shares
        return Reservation("", BUY, 0, cash, account=self.account, dollars=dollars)

    def is_reached(self, price: Money) -> bool:
        return price <= self.level if self.falls else price >= self.level

    def is_past_worst(self, price: Money) -> bool:
        return price > self.worst if self.side is BUY else price < self.worst

    @property
    def when(self) -> str:
        """Such as "250,000원 이하"."""
        reach = f"{self.level} {'이하' if self.falls else '이상'}"
        return f"고점에서 {percent(self.trail_pct)} 아래({reach})" if self.trail_pct else reach

    def distance_from(self, price: Money) -> str:
        """How far the price has to go, which shows a mistyped trigger at a glance."""
        if self.is_reached(price):
            return "이미 닿음"
        return f"조건까지 {signed_percent((self.level.units - price.units) * 100 / price.units, 1)}"

    @property
    def bound(self) -> str:
        return f"{self.worst}보다 {'비싸게는 사지' if self.side is BUY else '싸게는 팔지'} 않음"

    @property
    def terms(self) -> str:
        """Its worst price and how long it stands."""
        unapproved = (
            "승인 뒤 첫 장이 끝날 때까지" if self.trigger is Trigger.LIMIT else f"승인부터 {self.days}일"
        )
        term = f"{moment(self.until)}까지" if self.until else unapproved
        return f"{self.bound} · {term}" + (" · 매수가 체결된 뒤부터" if self.phase is Phase.PENDING else "")

    def words(self, name: str) -> str:
        what = f"지정가 {self.side.label}" if self.trigger is Trigger.LIMIT else self.trigger.label
        return f"{name} {self.shares:,}주 {what} · {self.when}"


def below(ticker: str, price: Money, pct: Decimal, etf: bool) -> Money:
    return Money(venue_of(ticker).round_down(int(price.units * (100 - pct) / 100), etf), price.currency)


class Said(Code):
    """What is said of standing orders."""

    # Raising
    BAD_TERMS = (
        "standing_terms",
        f"기간은 1일에서 {MOST_DAYS}일, 허용 폭은 0%에서 {MOST_SLACK_PCT}% 사이여야 합니다.",
    )
    BAD_SIDE = "standing_side", "예약 매수는 매수에만, 익절과 손절은 매도에만 걸 수 있습니다."
    BAD_PRICE = "standing_price", "{name}: 조건 가격을 {currency} 적어 주세요."
    BAD_DISTANCE = "standing_distance", "손절 폭은 1%에서 50% 사이여야 합니다."
    NO_BUY = "standing_no_buy", "{name}: 손절을 붙일 매수가 없습니다."
    REACHED = (
        "standing_reached",
        "{name}: 현재가 {price}, 이미 {when}입니다. 바로 거래하려면 조건 없이 올리거나 지정가를 쓰세요.",
    )
    TWICE = "standing_twice", "{name}: 같은 예약이 {number}번에 이미 있습니다."
    NOTHING_TO_PROTECT = (
        "nothing_to_protect",
        "새로 손절을 예약할 종목이 없습니다. 이미 예약했거나 이미 손절가 아래인 종목은 뺍니다.{more}",
    )
    NO_STOP_PRICE = (
        "no_stop_price",
        "손절가가 없어 뺀 종목: {names}. 종목 화면의 계획에 손절 기준을 적으면 함께 걸 수 있습니다.",
    )
    AT_ONCE = "limit_at_once", "{name}: 현재가 {price}, 이미 {when}입니다. 장중에 승인하면 바로 주문합니다."
    WHILE_RUNNING = (
        "while_running",
        "예약은 증권사가 아니라 이 프로그램이 1분마다 지켜봅니다. 꺼져 있는 동안에는 주문하지 않습니다.",
    )
    BY_HAND = (
        "standing_by_hand",
        "직접 주문 계좌에서는 가격에 닿으면 할 일로 알리고, 주문은 직접 넣어야 합니다.",
    )

    # Standing
    APPROVED = (
        "standing_approved",
        "승인했습니다. 가격에 닿을 때까지 지켜봅니다. 거두려면 '{number}번 철회'라고 보내세요.",
    )
    GUARDING = "guarding", "{what}: 매수가 끝나 손절을 걸었습니다."
    TRIGGERED = "triggered", "{what}: {price}에 닿았습니다."
    SHRUNK = "shrunk", "{what}: {cause} 예약을 {shares:,}주로 줄였습니다."
    PAUSED = "standing_paused", "거래 중지 중이라 예약을 멈췄습니다. 재개하면 다시 지켜봅니다."
    SPLIT = (
        "standing_split",
        "{name}: 분할·병합인지 확인할 때까지 예약을 멈췄습니다. 그 안건부터 결정해 주세요.",
    )
    RESUMED = "standing_resumed", "멈췄던 예약을 다시 지켜봅니다."
    HELD = "standing_held", "{what}: 가격에 닿았지만 주문하지 않았고, 계속 지켜봅니다. {cause}"
    DOUBTED = (
        "standing_doubted",
        "{name}: 가격이 급변해 {number}번 예약은 다음 체결을 기다립니다. 그때 {worst} 이상이면 예약대로 팝니다.",
    )
    OLD_TRADE = "old_trade", "마지막 체결이 {minutes}분 넘게 지난 시세입니다."
    BEING_SOLD = "being_sold", "같은 종목을 파는 안건이나 주문이 있습니다."
    UNWATCHED = (
        "unwatched",
        "{since}부터 장중 {length} 동안 예약을 지켜보지 못했습니다({names}). 그사이 닿았다 돌아간 가격에는 주문하지 않았습니다.",
    )

    # Ending
    ENDED = "standing_ended", "{what}: 예약이 끝났습니다. {cause}"
    TERM = "standing_term", "기한까지 주문하지 않았습니다."
    SOLD = "standing_sold", "보유 수량이 줄었습니다."
    OFFSET = "standing_offset", "{number}번 {label} 주문이 체결됐습니다."
    NOT_BOUGHT = "not_bought", "매수가 다 체결되지 않았습니다."
    PAST_WORST = "past_worst", "현재가 {price}, 허용한 {worst} 밖이라 주문하지 않았습니다."
    LEAPT = "leapt", "가격이 {before}에서 {after}까지 한 번에 달라져, 분할·병합일 수 있습니다."
    SPLIT_BOOKED = "split_booked", "분할·병합으로 가격과 수량의 기준이 바뀌었습니다."
    ACCOUNT_CHANGED = "standing_account", "승인할 때의 계좌가 닫혔거나 바뀌었습니다."
    RESTORED = "standing_restored", "백업에서 복원하면 예약은 남지 않습니다. 필요하면 새로 올려 주세요."
    WITHDRAWN = "standing_withdrawn", "예약을 철회했습니다."
    WITHDRAWN_LATE = (
        "standing_withdrawn_late",
        "예약을 철회했습니다. 이미 나간 주문은 남은 수량의 취소를 요청합니다. 직접 넣은 주문은 앱에서 취소해 주세요.",
    )
    NOT_REVISABLE = (
        "standing_not_revisable",
        "승인한 예약은 고칠 수 없습니다. '{number}번 철회' 뒤에 새로 올려 주세요.",
    )
    NOT_ASKED = "standing_not_asked", "새 안건은 올리지 못했습니다. {cause}"
