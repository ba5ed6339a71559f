"""What KIS says is held, ordered and affordable in the US."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import date, datetime, timedelta
from decimal import Decimal

from installation import clock
from ledger.brokers.protocol import Balance, BrokerOrder, Holding, order_number
from ledger.brokers.reading import SIDES, by_number
from market.calendar import load_calendar
from market.kis.client import Client, whole
from market.kis.errors import NoAnswer
from market.kis.overseas import EXCHANGES, order_exchange, symbol_of, ticker_of
from market.money import DOLLAR, NO_DOLLARS, Money
from market.outages import expecting
from market.sources.collect.levels import usd_krw
from market.venues import US

Row = dict[str, str]

TRADING = "/uapi/overseas-stock/v1/trading/"
CURSOR = 200
LISTED_AS = {code: listed for listed, code in EXCHANGES.items()}
PRE_MARKET_OPENS = 17  # o'clock in Korea, in US summer time
CASH_IS_FINAL = timedelta(hours=8, minutes=45)  # into the Korean day after a US trade
CANCELLATION = "02"
REFUSED = "거부"


def written(price: Money) -> str:
    return f"{price.amount:.{2 if price.units >= DOLLAR else 4}f}"


def added_to(domestic: Balance, client: Client) -> Balance:
    """The balance with its US shares and its dollars, which the mock service does not report."""
    rows = _held(client)
    dollars, rate = _cash(client) if client.is_live else (None, None)
    if rows and not (rate := rate or usd_krw()):
        raise NoAnswer("환율을 알 수 없어 미국 주식을 평가하지 못했습니다")
    with expecting("한국투자증권 미국 잔고"):
        held = {ticker_of(row["ovrs_pdno"]): _holding(row, rate) for row in rows}
    return replace(
        domestic,
        holdings=domestic.holdings | held,
        has_us=True,
        dollars=dollars,
        usd_krw=rate,
        cash_final_at=_cash_final_at(client) if client.is_live else None,
    )


def _held(client: Client) -> list[Row]:
    # NASD is all of the US on the live service, and Nasdaq alone on the mock one.
    pages = [
        page
        for exchange in (["NASD"] if client.is_live else EXCHANGES.values())
        for page in client.pages(
            TRADING + "inquire-balance",
            "TTTS3012R",
            {**client.account, "OVRS_EXCG_CD": exchange, "TR_CRCY_CD": "USD"},
            CURSOR,
        )
    ]
    with expecting("한국투자증권 미국 잔고"):
        rows: dict[str, Row] = {}
        for row in _of_us_shares((row for page in pages for row in page["output1"]), "ovrs_pdno"):
            if rows.setdefault(row["ovrs_pdno"], row)["ovrs_cblc_qty"] != row["ovrs_cblc_qty"]:
                raise NoAnswer("잔고를 읽는 사이에 수량이 바뀌었습니다")
        return [row for row in rows.values() if Decimal(row["ovrs_cblc_qty"]) >= 1]


def _of_us_shares(rows: Iterable[Row], symbol: str) -> list[Row]:
    """Other countries' shares, and bonds, are in the same lists."""
    return [row for row in rows if US.is_code(ticker_of(row[symbol]))]


def _holding(row: Row, rate: Decimal | None) -> Holding:
    """Its whole shares: a fraction cannot be ordered through the API."""
    quantity, price = int(Decimal(row["ovrs_cblc_qty"])), Money.dollars(row["now_pric2"])
    cost = Money.dollars(Decimal(row["pchs_avg_pric"]) * quantity).rounded()
    return Holding(
        ticker=ticker_of(row["ovrs_pdno"]),
        name=row.get("ovrs_item_name", "").strip(),
        quantity=quantity,
        sellable=int(Decimal(row["ord_psbl_qty"])),
        cost=cost.in_won(rate),
        price=price.in_won(rate),
        usd_cost=cost,
        usd_price=price,
        exchange=LISTED_AS.get(row["ovrs_excg_cd"].strip(), ""),
    )


def _cash(client: Client) -> tuple[Money, Decimal | None]:
    """Once everything traded so far has settled, and KIS's rate. Below zero, won will pay (통합증거금)."""
    reply = client.get(TRADING + "foreign-margin", "TTTC2101R", client.account)
    with expecting("한국투자증권 달러 예수금"):
        # Each country that trades in dollars has a row, and all of them show the one deposit.
        rows = [row for row in reply["output"] if row["crcy_cd"].strip() == "USD"]
        if not rows:
            return NO_DOLLARS, None
        row = next((row for row in rows if row["natn_name"].strip() == "미국"), rows[0])
        dollars = Decimal(row["frcr_dncl_amt1"]) - Decimal(row["ustl_buy_amt"]) + Decimal(row["ustl_sll_amt"])
        return Money.dollars(dollars).rounded(), Decimal(row["bass_exrt"]) or None


def _cash_final_at(client: Client) -> datetime | None:
    """None unless something has filled tonight."""
    now = clock.now()
    day = clock.day_of(now - CASH_IS_FINAL)
    if now < clock.at(day, PRE_MARKET_OPENS) or not US.calendar(load_calendar()).is_trading_day(day):
        return None
    has_fills = any(order.filled for order in orders(client, day).values())
    return clock.at(day + timedelta(days=1)) + CASH_IS_FINAL if has_fills else None


def orders(client: Client, day: date) -> dict[str, BrokerOrder]:
    """A New York day's orders by number. The rows that stand for cancellations are left out."""
    params = {
        **client.account,
        **dict.fromkeys(("ORD_STRT_DT", "ORD_END_DT"), f"{day:%Y%m%d}"),
        **dict.fromkeys(("PDNO", "OVRS_EXCG_CD"), "%" if client.is_live else ""),
        **dict.fromkeys(("SLL_BUY_DVSN", "CCLD_NCCS_DVSN"), "00"),
        **dict.fromkeys(("ORD_DT", "ORD_GNO_BRNO", "ODNO"), ""),
        "SORT_SQN": "DS",
    }
    pages = list(client.pages(TRADING + "inquire-ccnl", "TTTS3035R", params, CURSOR))
    with expecting("한국투자증권 미국 체결 내역"):
        rows = _of_us_shares((row for page in pages for row in page["output"]), "pdno")
        return by_number(_order(row) for row in rows if row["rvse_cncl_dvsn"].strip() != CANCELLATION)


def _order(row: Row) -> BrokerOrder:
    quantity, filled = whole(row["ft_ord_qty"]), whole(row["ft_ccld_qty"])
    is_refused = row["prcs_stat_name"].strip() == REFUSED
    return BrokerOrder(
        number=order_number(row["odno"]),
        branch=row["ord_gno_brno"].strip(),
        placed_at=datetime.fromisoformat(f"{row['dmst_ord_dt']}T{row['thco_ord_tmd']}+09:00"),
        ticker=ticker_of(row["pdno"]),
        side=SIDES[row["sll_buy_dvsn_cd"]],
        quantity=quantity,
        price=0,
        filled=filled,
        amount=0,
        remaining=0 if is_refused else whole(row["nccs_qty"]),
        rejected=quantity - filled if is_refused else 0,
        usd_price=Money.dollars(row["ft_ord_unpr3"].strip() or 0),
        usd_amount=Money.dollars(row["ft_ccld_amt3"]).rounded(),
    )


def buyable(client: Client, ticker: str, price: Money) -> Money:
    """The dollars that a buy can use: under 통합증거금, those that the won would buy too."""
    params = {
        **client.account,
        "OVRS_EXCG_CD": order_exchange(ticker),
        "ITEM_CD": symbol_of(ticker),
        "OVRS_ORD_UNPR": written(price),
    }
    reply = client.get(TRADING + "inquire-psamount", "TTTS3007R", params)
    with expecting("한국투자증권 미국 매수 가능 금액"):
        output = reply["output"]
        return max(
            Money.dollars(output["ovrs_ord_psbl_amt"]),
            Money.dollars(output["frcr_ord_psbl_amt1"].strip() or 0),
        )
