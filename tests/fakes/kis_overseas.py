"""The US side of the fake KIS, as `kis.us`. Its requests are named "us/order", "us/inquire-ccnl" and so on.

    kis.us.add("NVDA", "엔비디아", "100.00", held=3, depth=4)
    kis.us.settle()     # under 통합증거금, the won that pays for the buys leaves

Dollars are Decimals. The hours and the ticks are written out apart from the product's.
"""

from dataclasses import dataclass
from datetime import datetime, time, timedelta
from decimal import ROUND_DOWN, Decimal
from zoneinfo import ZoneInfo

from tests.fakes.kis_account import BRANCH, Refusal

NEW_YORK, SEOUL = ZoneInfo("America/New_York"), ZoneInfo("Asia/Seoul")
CENT = Decimal("0.01")
QUOTED_AS = {"NASD": "NAS", "NYSE": "NYS", "AMEX": "AMS"}
SYMBOL, EXCHANGE, PRICE, COUNT = "[A-Z]+(/[A-Z])?", "NASD|NYSE|AMEX", r"\d+(\.\d{1,4})?", r"[1-9]\d*"
PAGED = {"CTX_AREA_FK200": ".*", "CTX_AREA_NK200": r"(\d+ *)?"}
SHARE = {"OVRS_EXCG_CD": EXCHANGE, "PDNO": SYMBOL, "ORD_QTY": COUNT, "ORD_SVR_DVSN_CD": "0"}
ORDER = SHARE | {"OVRS_ORD_UNPR": PRICE, "ORD_DVSN": "00"}
TRADING = "overseas-stock/v1/trading/"
# (live id, mock id): (path, the method that answers, a pattern for each field)
ROUTES = {
    ("HHDFS00000300", "HHDFS00000300"): ("overseas-price/v1/quotations/price", "_price",
                                         {"AUTH": "", "EXCD": "NAS|NYS|AMS", "SYMB": SYMBOL}),
    ("TTTT1002U", "VTTT1002U"): (TRADING + "order", "_buy", ORDER),
    ("TTTT1006U", "VTTT1001U"): (TRADING + "order", "_sell", ORDER | {"SLL_TYPE": "00"}),
    ("TTTT1004U", "VTTT1004U"): (TRADING + "order-rvsecncl", "_cancel", SHARE | {
        "ORGN_ODNO": r"\d{1,10}", "RVSE_CNCL_DVSN_CD": "02", "OVRS_ORD_UNPR": "0"}),
    ("TTTS3035R", "VTTS3035R"): (TRADING + "inquire-ccnl", "_fills", PAGED | {
        "ORD_STRT_DT": r"\d{8}", "ORD_END_DT": r"\d{8}", "PDNO": "%?", "OVRS_EXCG_CD": "%?",
        "SLL_BUY_DVSN": "00", "CCLD_NCCS_DVSN": "00", "SORT_SQN": "DS", "ORD_DT": "", "ORD_GNO_BRNO": "",
        "ODNO": ""}),
    ("TTTS3012R", "VTTS3012R"): (TRADING + "inquire-balance", "_balance",
                                 PAGED | {"OVRS_EXCG_CD": EXCHANGE, "TR_CRCY_CD": "USD"}),
    ("TTTS3007R", "VTTS3007R"): (TRADING + "inquire-psamount", "_buyable",
                                 {"OVRS_EXCG_CD": EXCHANGE, "ITEM_CD": SYMBOL, "OVRS_ORD_UNPR": PRICE}),
    ("TTTC2101R", None): (TRADING + "foreign-margin", "_cash", {}),
}  # fmt: skip
NOT_SIGNED_UP = Refusal(
    "APBK9999", "해외증권 거래 신청이 되지 않은 계좌입니다.", rt_cd="7"
)  # an invented code


@dataclass
class Share:
    name: str
    price: Decimal
    exchange: str = "NASD"
    depth: int | None = None  # shares on offer to us; None is any number
    base: Decimal | None = None  # the last close


@dataclass
class UsOrder:
    number: int
    at: datetime
    code: str
    side: str
    quantity: int
    price: Decimal
    remaining: int
    filled: int = 0
    amount: Decimal = Decimal(0)
    costs: Decimal = Decimal(0)
    cancels: int = 0  # the number of the order that this row cancels
    by_api: bool = True
    is_refused: bool = False

    @property
    def day(self):
        return self.at.astimezone(NEW_YORK).date()

    @property
    def cash(self):
        return (self.amount if self.side == "sell" else -self.amount) - self.costs

    def row(self):
        return {
            "ord_dt": f"{self.day:%Y%m%d}",
            "dmst_ord_dt": f"{self.at.astimezone(SEOUL):%Y%m%d}",
            "thco_ord_tmd": f"{self.at.astimezone(SEOUL):%H%M%S}",
            "ord_gno_brno": BRANCH,
            "odno": f"{self.number:010}",
            "orgn_odno": f"{self.cancels:010}" if self.cancels else "",
            "rvse_cncl_dvsn": "02" if self.cancels else "00",
            "pdno": self.code,
            "sll_buy_dvsn_cd": "01" if self.side == "sell" else "02",
            "ft_ord_qty": str(self.quantity),
            "ft_ord_unpr3": f"{self.price:.8f}",
            "ft_ccld_qty": str(self.filled),
            "ft_ccld_unpr3": f"{self.amount / (self.filled or 1):.8f}",
            "ft_ccld_amt3": f"{self.amount:.5f}",
            "nccs_qty": str(self.remaining),
            "prcs_stat_name": "거부" if self.is_refused else "완료",
        }


class Overseas:
    def __init__(self, kis):
        self.kis = kis
        self.signed_up = True
        self.won_pays = True  # 통합증거금
        self.rate = Decimal(1300)
        self.commission = Decimal("0.0025")
        self.deposit = Decimal(0)  # settled dollars
        self.stocks, self.shares, self.average = {}, {}, {}
        self.rows = []
        self.other_rows = []  # added to the order list as they are
        self._settled = Decimal(0)  # of the orders' cash

    # What a test drives

    def add(self, code, name, price, *, held=0, cost=None, **details):
        self.stocks[code] = Share(name, Decimal(price), **{"base": Decimal(price)} | details)
        if held:
            self.shares[code], self.average[code] = held, Decimal(cost or price)

    def trade(self, code, price=None, depth=None):
        """The market moves to `price` with `depth` shares on offer, and resting orders take what they can."""
        stock = self.stocks[code]
        stock.price, stock.depth = Decimal(price or stock.price), depth
        for order in self._resting():
            if order.code == code:
                self._match(order)

    def outside(self, code, side, quantity):
        """An order from the broker's own app."""
        return self.place(code, side, quantity, self.stocks[code].price, by_api=False)

    def exchange(self, dollars, rate=None):
        """Buy dollars with won, or sell them."""
        self.deposit += Decimal(dollars)
        self.kis.cash -= round(Decimal(dollars) * (rate or self.rate))

    def settle(self, rate=None):
        unsettled = self.dollars - self.deposit
        self.deposit, self._settled = self.deposit + unsettled, self._settled + unsettled
        if self.deposit < 0:
            self.exchange(-self.deposit, rate)

    @property
    def dollars(self):
        return self.deposit + sum(order.cash for order in self.rows) - self._settled

    @property
    def orders(self):
        """Every order that came through the API and was accepted."""
        return [row for row in self.rows if row.by_api and not row.cancels]

    @property
    def held(self):
        return {code: count for code, count in self.shares.items() if count}

    # The broker's rules

    @property
    def _today(self):
        return self.kis.now().astimezone(NEW_YORK).date()

    def _is_open(self):
        """From the pre-market until 07:00 in Korea."""
        there = self.kis.now().astimezone(NEW_YORK)
        ends = datetime.combine(there.date() + timedelta(days=1), time(7), SEOUL)
        return there.weekday() < 5 and there.time() >= time(4) and there < ends

    def _resting(self, side=None):
        today = [row for row in self.rows if row.day == self._today and side in (None, row.side)]
        return today if self._is_open() else []

    def sellable(self, code):
        return self.shares.get(code, 0) - sum(r.remaining for r in self._resting("sell") if r.code == code)

    def buyable(self, with_won):
        dollars = self.dollars - sum(row.remaining * row.price for row in self._resting("buy"))
        return max(0, dollars + (self.kis.buyable() / self.rate * Decimal("0.95") if with_won else 0))

    def place(self, code, side, quantity, price, by_api=True):
        if not self._is_open():
            raise Refusal("APBK0918", "장운영시간이 아닙니다.")
        if not price or (price >= 1 and price % CENT):
            raise Refusal("APBK1507", "주문단가를 확인하세요.")
        if side == "sell" and quantity > self.sellable(code):
            raise Refusal("APBK0988", "주문수량이 가능수량보다 큽니다.", rt_cd="7")
        if side == "buy" and quantity * price > self.buyable(self.won_pays):
            raise Refusal("APBK0952", "주문가능금액을 초과했습니다.", rt_cd="7")
        order = self._record(code, side, quantity, price, quantity, by_api=by_api)
        self._match(order)
        return order

    def _record(self, *details, **more):
        number = 4711 + sum(row.day == self._today for row in self.rows)  # Korean orders have these too
        self.rows.append(UsOrder(number, self.kis.now().replace(microsecond=0), *details, **more))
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
        order.costs = (order.amount * self.commission).quantize(CENT, ROUND_DOWN)
        self.shares[order.code] = before + (count if order.side == "buy" else -count)
        if order.side == "buy":
            self.average[order.code] = (self.average.get(order.code, 0) * before + amount) / (before + count)

    # The wire

    def route(self, tr_id):
        """The path, the function that answers, and a pattern for each field."""
        for ids, (where, answer, patterns) in ROUTES.items():
            if tr_id == ids[self.kis.is_mock]:
                if not self.signed_up and where.startswith(TRADING):
                    raise NOT_SIGNED_UP
                return f"/uapi/{where}", getattr(self, answer), patterns
        if self.kis.is_mock:
            raise Refusal("EGW02006", "모의투자 TR 이 아닙니다.", 500)
        return "", None, {}

    def _listed(self, code, exchange):
        if code not in self.stocks or self.stocks[code].exchange != exchange:
            raise Refusal("APBK0656", "해당종목정보가 없습니다.")
        return code

    def _buy(self, fields, side="buy"):
        code = self._listed(fields["PDNO"], fields["OVRS_EXCG_CD"])
        return self.kis.receipt(
            self.place(code, side, int(fields["ORD_QTY"]), Decimal(fields["OVRS_ORD_UNPR"]))
        )

    def _sell(self, fields):
        return self._buy(fields, "sell")

    def _cancel(self, fields):
        """There is no "all that is left": more than that is refused, and less leaves the rest working."""
        wanted = (int(fields["ORGN_ODNO"]), self._listed(fields["PDNO"], fields["OVRS_EXCG_CD"]))
        order = next((row for row in self._resting() if (row.number, row.code) == wanted), None)
        if not order or (count := int(fields["ORD_QTY"])) > order.remaining:
            raise Refusal("APBK0927", "정정취소 가능수량을 초과했습니다.")
        order.remaining -= count
        return self.kis.receipt(self._record(order.code, order.side, count, 0, 0, cancels=order.number))

    def _fills(self, fields):
        everything = "" if self.kis.is_mock else "%"
        asked = [r for r in self.rows if fields["ORD_STRT_DT"] <= f"{r.day:%Y%m%d}" <= fields["ORD_END_DT"]]
        rows = [row.row() for row in asked if fields["PDNO"] == fields["OVRS_EXCG_CD"] == everything]
        page = self.kis.page(rows + self.other_rows, fields, 15 if self.kis.is_mock else 20, 200)
        return page | {"output": page.pop("output1")}

    def _balance(self, fields):
        is_all = fields["OVRS_EXCG_CD"] == "NASD" and not self.kis.is_mock
        rows = [
            {
                "ovrs_pdno": code,
                "ovrs_item_name": stock.name,
                "ovrs_cblc_qty": str(count),
                "ord_psbl_qty": str(self.sellable(code)),
                "pchs_avg_pric": f"{self.average[code]:.4f}",
                "now_pric2": f"{stock.price:.6f}",
                "ovrs_excg_cd": stock.exchange,
            }
            for code, count in self.shares.items()
            if (stock := self.stocks[code]).exchange == fields["OVRS_EXCG_CD"] or is_all
        ]
        return self.kis.page(rows, fields, 100, 200)

    def _cash(self, fields):
        """It leaves out a night's trades until half an hour after the close."""
        there = self.kis.now().astimezone(NEW_YORK)
        late = sum(row.cash for row in self.rows if row.day == there.date() and there.time() < time(16, 30))
        unsettled = self.dollars - self.deposit - late
        deposit = {"crcy_cd": "USD", "frcr_dncl_amt1": f"{self.deposit:.6f}", "bass_exrt": f"{self.rate:.8f}"}
        trades = {"ustl_buy_amt": f"{max(0, -unsettled):.2f}", "ustl_sll_amt": f"{max(0, unsettled):.2f}"}
        none = dict.fromkeys(trades, "0.00")
        return {
            "output": [
                {"natn_name": "중국", **deposit, **none},
                {"natn_name": "미국", **deposit, **trades},
                {"natn_name": "", **dict.fromkeys(deposit, ""), **none},
            ]
        }

    def _buyable(self, fields):
        self._listed(fields["ITEM_CD"], fields["OVRS_EXCG_CD"])
        with_won = self.buyable(True) if self.won_pays else 0
        return {
            "output": {
                "ovrs_ord_psbl_amt": f"{self.buyable(False):.2f}",
                "frcr_ord_psbl_amt1": f"{with_won:.6f}",
            }
        }

    def _price(self, fields):
        stock = self.stocks.get(fields["SYMB"])
        if not stock or QUOTED_AS[stock.exchange] != fields["EXCD"]:
            return {"output": dict.fromkeys(("last", "base", "tvol"), "")}
        return {
            "output": {
                "last": f"{stock.price:.4f}",
                "base": f"{stock.base or stock.price:.4f}",
                "tvol": "900",
            }
        }
