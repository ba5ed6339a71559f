"""The fake KIS's account and matching, with KRX's rules written out apart from the product's."""

from dataclasses import dataclass
from datetime import date, datetime, time

BRANCH = "01234"
SHARE_TICKS = ((2_000, 1), (5_000, 5), (20_000, 10), (50_000, 50), (200_000, 100), (500_000, 500))


class Refusal(Exception):
    def __init__(self, code, message, status=200, rt_cd="1"):
        self.status, self.body = status, {"rt_cd": rt_cd, "msg_cd": code, "msg1": f"{message:<40}"}


def tick(price, etf):
    if etf:
        return 1 if price < 2_000 else 5
    return next((size for below, size in SHARE_TICKS if price < below), 1_000)


@dataclass
class Stock:
    name: str
    price: int
    base: int
    etf: bool = False
    halted: bool = False
    volume: int = 900
    depth: int | None = None  # shares on offer to us; None is any number
    previous_close: int | None = None  # where it is not the base price: after a split or a rights issue

    @property
    def limits(self):
        width = int(self.base * 3 / 10) // tick(self.base, self.etf) * tick(self.base, self.etf)
        upper = self.base + width
        return self.base - width, upper - upper % tick(upper, self.etf)


@dataclass
class Order:
    number: int
    at: datetime
    code: str
    side: str
    quantity: int
    price: int
    remaining: int
    filled: int = 0
    amount: int = 0
    costs: int = 0
    rejected: int = 0
    cancels: int = 0  # the number of the order that this row cancels
    by_api: bool = True
    route: str = "KRX"
    evening: bool = False  # in KRX's after-market

    @property
    def ends(self):
        last = time(15, 40) if self.route == "KRX" and not self.evening else time(20)
        return datetime.combine(self.at, last, self.at.tzinfo)

    def row(self, is_mock):
        """Where the live service leaves a blank, the mock one writes N, or the order's own number."""
        original = self.cancels or (self.number if is_mock else 0)
        return {
            "ord_dt": f"{self.at:%Y%m%d}",
            "ord_tmd": f"{self.at:%H%M%S}",
            "ord_gno_brno": BRANCH,
            "odno": f"{self.number:010}",
            "orgn_odno": f"{original:010}" if original else "",
            "pdno": self.code,
            "sll_buy_dvsn_cd": "01" if self.side == "sell" else "02",
            "ord_qty": str(self.quantity),
            "ord_unpr": str(self.price),
            "tot_ccld_qty": str(self.filled),
            "avg_prvs": str(self.amount // self.filled if self.filled else 0),
            "tot_ccld_amt": str(self.amount),
            "rmn_qty": str(self.remaining),
            "rjct_qty": str(self.rejected),
            "cncl_yn": "Y" if self.cancels else "N" * is_mock,
            "excg_id_dvsn_cd": self.route,
        }


class Account:
    def __init__(self, now, cash, is_mock):
        self.now, self.cash, self.is_mock = now, cash, is_mock
        self.stocks = {}
        self.shares = {}  # a sold-out code lingers at 0
        self.average = {}
        self.rows = []

    # What a test drives

    def add(self, code, name, price, *, held=0, cost=None, **details):
        self.stocks[code] = Stock(name, price, **{"base": price} | details)
        if held:
            self.shares[code], self.average[code] = held, cost or price
        return self.stocks[code]

    def trade(self, code, price=None, depth=None):
        """The market moves to `price` with `depth` shares on offer, and resting orders take what they can."""
        stock = self.stocks[code]
        stock.price, stock.depth = price or stock.price, depth
        for order in self.rows:
            if order.code == code and self.now() < order.ends:
                self._match(order)

    def outside(self, code, side, quantity, price=None, route=None):
        """An order from the broker's own app, which on the live service routes by SOR unless told."""
        route = route or ("KRX" if self.is_mock else "SOR")
        assert route == "KRX" or not self.is_mock, "the mock service has KRX alone"
        return self.place(code, side, quantity, price or self.stocks[code].price, by_api=False, route=route)

    def reject_at_exchange(self, order):
        order.rejected, order.remaining = order.remaining, 0

    @property
    def orders(self):
        """Every order that came through the API and was accepted."""
        return [row for row in self.rows if row.by_api and not row.cancels]

    @property
    def held(self):
        return {code: count for code, count in self.shares.items() if count}

    # The broker's rules

    def expire(self):
        """The live service lists what a day left unfilled as rejected. The mock one still shows a remainder."""
        for order in self.rows:
            if order.remaining and self.now() >= order.ends and not self.is_mock:
                self.reject_at_exchange(order)

    def _resting(self, side):
        """After the close an unfilled order ties up nothing."""
        now = self.now()
        today = [row for row in self.rows if row.side == side and row.at.date() == now.date()]
        return [row for row in today if now.time() < (time(20) if row.evening else time(15, 40))]

    def sellable(self, code):
        return self.shares.get(code, 0) - sum(r.remaining for r in self._resting("sell") if r.code == code)

    def buyable(self):
        return self.cash - sum(row.remaining * row.price for row in self._resting("buy"))

    def _require_session(self, route="KRX", evening=False):
        """Nothing says that the mock service has the after-market, so here it has not."""
        now = self.now()
        opens, closes = (time(9), time(15, 30)) if route == "KRX" else (time(8), time(20))
        if evening:
            opens, closes = time(16), time(0 if self.is_mock or now.date() < date(2026, 9, 14) else 20)
        if now.weekday() > 4 or not opens <= now.time() < closes:
            raise Refusal("40580000" if self.is_mock else "APBK0918", "장운영시간이 아닙니다.")

    def place(self, code, side, quantity, price, by_api=True, route="KRX", evening=False):
        self._require_session(route, evening)
        stock = self.stocks.get(code)
        if not stock or stock.halted or (evening and stock.etf):
            raise Refusal("APBK0656", "주문할 수 없는 종목입니다.")
        if price % tick(price, stock.etf) or not stock.limits[0] <= price <= stock.limits[1]:
            raise Refusal("40030000" if self.is_mock else "APBK0506", "호가단위 또는 가격제한폭 오류입니다.")
        if quantity < 1 or (side == "sell" and quantity > self.sellable(code)):
            raise Refusal(
                "40240000" if self.is_mock else "APBK0400", "주문 가능한 수량을 초과했습니다.", rt_cd="7"
            )
        # The mock service lets a buy overdraw the account.
        if side == "buy" and not self.is_mock and quantity * price > self.buyable():
            raise Refusal("APBK0952", "주문가능금액을 초과했습니다.", rt_cd="7")
        order = self._record(
            code, side, quantity, price, quantity, by_api=by_api, route=route, evening=evening
        )
        self._match(order)
        return order

    def cancel(self, number, evening=False):
        self._require_session(evening=evening)
        today = self.now().date()
        order = next((r for r in self.rows if r.number == number and r.at.date() == today), None)
        if not order or not order.remaining or order.evening != evening:
            raise Refusal("APBK0927", "정정취소 가능수량이 없습니다.")
        left, order.remaining = order.remaining, 0
        return self._record(order.code, order.side, left, 0, 0, cancels=number, route=order.route)

    def _record(self, *details, **more):
        now = self.now().replace(microsecond=0)
        number = 4711 + sum(row.at.date() == now.date() for row in self.rows)  # they start again each day
        self.rows.append(Order(number, now, *details, **more))
        return self.rows[-1]

    def _match(self, order):
        stock = self.stocks[order.code]
        crosses = order.price >= stock.price if order.side == "buy" else order.price <= stock.price
        count = min(order.remaining, order.remaining if stock.depth is None else stock.depth)
        if not crosses or not count:
            return
        if stock.depth is not None:
            stock.depth -= count
        amount, before = count * stock.price, self.shares.get(order.code, 0)
        order.filled, order.remaining = order.filled + count, order.remaining - count
        order.amount += amount
        costs = order.amount * 140_527 // 10**9
        if order.side == "sell" and not stock.etf:
            costs += order.amount * 20 // 10_000
        self.cash += (amount if order.side == "sell" else -amount) - (costs - order.costs)
        order.costs = costs
        self.shares[order.code] = before + (count if order.side == "buy" else -count)
        if order.side == "buy":
            self.average[order.code] = (self.average.get(order.code, 0) * before + amount) / (before + count)
