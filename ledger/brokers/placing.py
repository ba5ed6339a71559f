"""Sends and cancels orders. KIS has no idempotency key, so whoever calls `place` calls it once.

Both raise NotSent (nothing reached the broker), Rejected (it said no) or NoAnswer (the order may exist).
"""

from dataclasses import dataclass
from datetime import datetime

from ledger.brokers.kis import Kis
from ledger.brokers.protocol import Broker, LimitOrder, Receipt, Trader, order_number
from ledger.brokers.reading import ROUTE, TRADING
from ledger.brokers.registry import live_enabled
from ledger.terms import Side
from market import ticks
from market.kis.client import Client
from market.kis.errors import NoAnswer, NotSent
from market.venues import KRX

TR_IDS = {Side.BUY: "TTTC0012U", Side.SELL: "TTTC0011U"}
LIMIT_ORDER = {"ORD_DVSN": "00", "EXCG_ID_DVSN_CD": ROUTE}


def trader_for(broker: Broker) -> Trader:
    if isinstance(broker, Kis):
        return _KisTrader(broker.client)
    raise NotSent("주문을 보낼 수 있는 증권사가 아닙니다")


@dataclass(frozen=True)
class _KisTrader:
    client: Client

    def place(self, order: LimitOrder, by: datetime) -> Receipt:
        return place(
            self.client, order.ticker, order.side, order.quantity, order.price, etf=order.is_etf, by=by
        )

    def cancel(self, unfilled: LimitOrder, receipt: Receipt) -> None:
        cancel(self.client, receipt.number, receipt.branch)


def place(
    client: Client,
    ticker: str,
    side: Side,
    quantity: int,
    price: int,
    *,
    etf: bool = False,
    by: datetime | None = None,
) -> Receipt:
    if client.is_live and not live_enabled():
        raise NotSent("실전 주문이 꺼져 있습니다 (TRADING_ROOM_LIVE=1 필요)")
    if not KRX.is_code(ticker):
        raise NotSent("증권사 주문은 국내 종목만 낼 수 있습니다")
    if quantity < 1 or price < 1 or price % ticks.tick_size(price, etf):
        raise NotSent("수량이나 호가 단위가 맞지 않습니다")
    fields = {
        **client.account,
        **LIMIT_ORDER,
        "PDNO": ticker,
        "ORD_QTY": str(quantity),
        "ORD_UNPR": str(price),
    }
    reply = client.call("POST", TRADING + "order-cash", TR_IDS[side], by=by, json=fields)
    try:
        output = {name.upper(): value for name, value in reply.body["output"].items()}
        if number := order_number(output["ODNO"]):
            return Receipt(number, output["KRX_FWDG_ORD_ORGNO"].strip())
    except (KeyError, AttributeError):
        pass
    raise NoAnswer("주문이 접수됐다는 응답에 주문번호가 없습니다")


def cancel(client: Client, number: str, branch: str) -> None:
    """Ask to cancel whatever is left. It is safe to repeat, and only the order list says what came of it."""
    fields = {
        **client.account,
        **LIMIT_ORDER,
        "KRX_FWDG_ORD_ORGNO": branch,
        "ORGN_ODNO": number.zfill(10),
        "RVSE_CNCL_DVSN_CD": "02",
        "ORD_QTY": "0",
        "ORD_UNPR": "0",
        "QTY_ALL_ORD_YN": "Y",
    }
    client.call("POST", TRADING + "order-rvsecncl", "TTTC0013U", json=fields)
