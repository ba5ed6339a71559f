"""Sends and cancels orders. KIS has no idempotency key, so whoever calls `place` calls it once.

Both raise NotSent (nothing reached the broker), Rejected (it said no) or NoAnswer (the order may exist).
"""

from dataclasses import dataclass
from datetime import datetime

from installation import clock
from ledger.brokers import overseas
from ledger.brokers.kis import Kis
from ledger.brokers.protocol import Broker, LimitOrder, Receipt, Trader, order_number
from ledger.brokers.reading import ROUTE, TRADING
from ledger.brokers.registry import live_enabled
from ledger.terms import Side
from market import ticks
from market.calendar import load_calendar
from market.kis.client import Client
from market.kis.errors import NoAnswer, NotSent, Rejected
from market.kis.overseas import order_exchange, symbol_of
from market.kis.wire import Reply
from market.money import CENT, DOLLAR, USD
from market.venues import KRX, US

TR_IDS = {Side.BUY: "TTTC0012U", Side.SELL: "TTTC0011U"}
US_TR_IDS = {Side.BUY: "TTTT1002U", Side.SELL: "TTTT1006U"}
LIMIT_ORDER = {"ORD_DVSN": "00", "EXCG_ID_DVSN_CD": ROUTE}
EVENING_LIMIT_ORDER = LIMIT_ORDER | {"ORD_DVSN": "41"}


def trader_for(broker: Broker) -> Trader:
    if isinstance(broker, Kis):
        return _KisTrader(broker.client)
    raise NotSent("주문을 보낼 수 있는 증권사가 아닙니다")


@dataclass(frozen=True)
class _KisTrader:
    client: Client

    def place(self, order: LimitOrder, by: datetime) -> Receipt:
        if US.is_code(order.ticker):
            return _place_in_us(self.client, order, by)
        return place(
            self.client,
            order.ticker,
            order.side,
            order.quantity,
            order.price.units,
            etf=order.is_etf,
            by=by,
            evening=order.evening,
        )

    def cancel(self, unfilled: LimitOrder, receipt: Receipt) -> None:
        if US.is_code(unfilled.ticker):
            _cancel_in_us(self.client, unfilled, receipt.number)
        else:
            cancel(self.client, receipt.number, receipt.branch, unfilled.evening)


def place(
    client: Client,
    ticker: str,
    side: Side,
    quantity: int,
    price: int,
    *,
    etf: bool = False,
    by: datetime | None = None,
    evening: bool = False,
) -> Receipt:
    """At KRX."""
    _require_switch(client)
    if not KRX.is_code(ticker):
        raise NotSent("국내 주문은 국내 종목만 낼 수 있습니다")
    if quantity < 1 or price < 1 or price % ticks.tick_size(price, etf):
        raise NotSent("수량이나 호가 단위가 맞지 않습니다")
    fields = {
        **client.account,
        **(EVENING_LIMIT_ORDER if evening else LIMIT_ORDER),
        "PDNO": ticker,
        "ORD_QTY": str(quantity),
        "ORD_UNPR": str(price),
    }
    return _receipt(client.call("POST", TRADING + "order-cash", TR_IDS[side], by=by, json=fields))


def _place_in_us(client: Client, order: LimitOrder, by: datetime) -> Receipt:
    _require_switch(client)
    price = order.price
    is_on_tick = (
        price.currency is USD and price.units > 0 and (price.units < DOLLAR or not price.units % CENT)
    )
    if order.quantity < 1 or not is_on_tick:
        raise NotSent("수량이나 호가 단위가 맞지 않습니다")
    fields = _us_fields(client, order.ticker, order.quantity)
    fields |= {"ORD_DVSN": "00", "OVRS_ORD_UNPR": overseas.written(price)}
    fields |= {"SLL_TYPE": "00"} if order.side is Side.SELL else {}
    return _receipt(
        client.call("POST", overseas.TRADING + "order", US_TR_IDS[order.side], by=by, json=fields)
    )


def _us_fields(client: Client, ticker: str, quantity: int) -> dict[str, str]:
    return {
        **client.account,
        "OVRS_EXCG_CD": order_exchange(ticker),
        "PDNO": symbol_of(ticker),
        "ORD_QTY": str(quantity),
        "ORD_SVR_DVSN_CD": "0",
    }


def _require_switch(client: Client) -> None:
    if client.is_live and not live_enabled():
        raise NotSent("실전 주문이 꺼져 있습니다 (TRADING_ROOM_LIVE=1 필요)")


def _receipt(reply: Reply) -> Receipt:
    try:
        output = {name.upper(): value for name, value in reply.body["output"].items()}
        if number := order_number(output["ODNO"]):
            return Receipt(number, output["KRX_FWDG_ORD_ORGNO"].strip())
    except (KeyError, AttributeError):
        pass
    raise NoAnswer("주문이 접수됐다는 응답에 주문번호가 없습니다")


def cancel(client: Client, number: str, branch: str, evening: bool = False) -> None:
    """Ask to cancel whatever is left. It is safe to repeat, and only the order list says what came of it."""
    fields = {
        **client.account,
        **(EVENING_LIMIT_ORDER if evening else LIMIT_ORDER),
        "KRX_FWDG_ORD_ORGNO": branch,
        "ORGN_ODNO": number.zfill(10),
        "RVSE_CNCL_DVSN_CD": "02",
        "ORD_QTY": "0",
        "ORD_UNPR": "0",
        "QTY_ALL_ORD_YN": "Y",
    }
    client.call("POST", TRADING + "order-rvsecncl", "TTTC0013U", json=fields)


def _cancel_in_us(client: Client, unfilled: LimitOrder, number: str) -> None:
    """A US cancel has to name what is left, which a fill may have changed since we last looked."""

    def ask(quantity: int) -> None:
        fields = _us_fields(client, unfilled.ticker, quantity)
        fields |= {"ORGN_ODNO": number.zfill(10), "RVSE_CNCL_DVSN_CD": "02", "OVRS_ORD_UNPR": "0"}
        client.call("POST", overseas.TRADING + "order-rvsecncl", "TTTT1004U", json=fields)

    try:
        ask(unfilled.quantity)
    except Rejected:
        listed = overseas.orders(client, US.calendar(load_calendar()).day_of(clock.now())).get(number)
        if not (listed and 0 < listed.remaining < unfilled.quantity):
            raise
        ask(listed.remaining)
