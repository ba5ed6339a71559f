"""Trading in the evening market, for an owner who has turned that on. What cannot waits for the open."""

from collections.abc import Sequence
from datetime import datetime

from approvals.core.desk import Desk
from approvals.core.orders import Order
from installation.problems import Code
from ledger.sizing import Leg
from ledger.terms import BUY
from market.calendar import Calendar, Session
from market.venues import venue_of


class Evening(Code):
    TRADES = "trades_in_the_evening", "{names}: 거래일 {hours}에 승인하면 애프터마켓에서 지정가로 거래합니다."
    WAITS = (
        "no_evening_market",
        "{names}: 애프터마켓에서는 거래하지 않습니다. 저녁에 승인하면 다음 장에서 거래합니다.",
    )
    LAST_PRICE = (
        "evening_at_last_price",
        "{names}: 애프터마켓에서는 거래하지 않습니다. 저녁에 승인하면 마지막 가격으로 체결합니다.",
    )
    NO_PRICE = (
        "no_evening_price",
        "애프터마켓 시세를 기다립니다. 애프터마켓이 끝날 때까지 없으면 다음 개장에 가격을 다시 확인하고 주문합니다.",
    )


def session_of(ticker: str, moment: datetime, home: Calendar) -> Session | None:
    """The evening that follows the ticker's session under way at that moment, or else its last one."""
    venue = venue_of(ticker)
    return venue.evening_after(venue.calendar(home).latest_session(moment))


def is_open(ticker: str, moment: datetime, home: Calendar) -> bool:
    """Whether an order could still reach it in time."""
    session = session_of(ticker, moment, home)
    return session is not None and session.opens <= moment < session.auction_starts


def sent_in(order: Order, home: Calendar) -> Session | None:
    return session_of(order.ticker, order.sent_at, home) if order.evening and order.sent_at else None


def allowed(desk: Desk, legs: Sequence[Leg], rule_timed: bool) -> list[Leg]:
    """Those whose share and broker allow it. A daily rule keeps to the open, and a buy to the sales that pay for it."""
    return _able(desk, legs, rule_timed) if desk.rules.evening_market else []


def _able(desk: Desk, legs: Sequence[Leg], rule_timed: bool) -> list[Leg]:
    quotes = desk.market.quotes
    able = [
        leg
        for leg in legs
        if leg.ticker in quotes
        and venue_of(leg.ticker).trades_in_the_evening(quotes[leg.ticker].is_etf)
        and desk.broker_of(leg.account).trades_in_the_evening
        and not (rule_timed and desk.is_timed_daily(leg.ticker))
    ]
    is_funded = all(leg.side is BUY or leg in able for leg in legs)
    return [leg for leg in able if is_funded or leg.side is not BUY]


def may_go(desk: Desk, order: Order) -> bool:
    """Whether it was approved for this evening, which has not ended."""
    return (
        order.evening and desk.rules.evening_market and is_open(order.ticker, desk.now, desk.market.calendar)
    )


def is_quoted(desk: Desk, ticker: str) -> bool:
    """The day's close, however freshly fetched, is no evening price."""
    quote, session = desk.market.quotes.get(ticker), session_of(ticker, desk.now, desk.market.calendar)
    return quote is not None and session is not None and quote.at >= session.opens


def notices(desk: Desk, legs: Sequence[Leg], rule_timed: bool) -> list[str]:
    """What an evening's approval would do, for each leg on a venue that has one."""
    going, said = allowed(desk, legs, rule_timed), dict[tuple[Evening, str], dict[str, None]]()
    for leg in legs:
        if not (hours := venue_of(leg.ticker).evening_hours):
            continue
        at_once = desk.broker_of(leg.account).fills_at_once and not desk.paper_waits(leg.ticker, rule_timed)
        say = Evening.TRADES if leg in going else Evening.LAST_PRICE if at_once else Evening.WAITS
        said.setdefault((say, "{:%H:%M}~{:%H:%M}".format(*hours)), {})[leg.ticker] = None
    return [say(names=desk.listed(tickers), hours=hours) for (say, hours), tickers in said.items()]
