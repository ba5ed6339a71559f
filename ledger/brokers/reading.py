"""What KIS says is held, ordered and affordable in Korea. An error never reads as an empty account."""

from collections.abc import Iterable
from datetime import date, datetime
from decimal import Decimal

from ledger.brokers.protocol import Balance, BrokerOrder, Holding, order_number
from ledger.terms import Side
from market.kis.client import Client, whole
from market.kis.errors import NoAnswer
from market.outages import expecting

TRADING = "/uapi/domestic-stock/v1/trading/"
ROUTE = "KRX"  # of every order that we send
SIDES = {"01": Side.SELL, "02": Side.BUY}


def balance(client: Client) -> Balance:
    params = {
        **client.account,
        "AFHR_FLPR_YN": "N",
        "OFL_YN": "",
        "INQR_DVSN": "01",
        "UNPR_DVSN": "01",
        "FUND_STTL_ICLD_YN": "N",
        "FNCG_AMT_AUTO_RDPT_YN": "N",
        "PRCS_DVSN": "00",
    }
    pages = list(client.pages(TRADING + "inquire-balance", "TTTC8434R", params))
    with expecting("한국투자증권 잔고"):
        # Shares bought on credit have rows of their own. Any other second row is the first one again.
        lots: dict[tuple[str, str, str], dict[str, str]] = {}
        for row in (row for page in pages for row in page["output1"]):
            lot = (row["pdno"].strip(), row.get("trad_dvsn_name", "").strip(), _loan_day(row))
            if whole(lots.setdefault(lot, row)["hldg_qty"]) != whole(row["hldg_qty"]):
                raise NoAnswer("잔고를 읽는 사이에 수량이 바뀌었습니다")
        held: dict[str, list[dict[str, str]]] = {}
        for (ticker, _, _), row in lots.items():
            if whole(row["hldg_qty"]):
                held.setdefault(ticker, []).append(row)
        cash = whole(pages[-1]["output2"][0]["prvs_rcdl_excc_amt"])
        return Balance(cash, {ticker: _holding(ticker, rows) for ticker, rows in held.items()})


def _loan_day(row: dict[str, str]) -> str:
    return row.get("loan_dt", "").strip().lstrip("0")


def _holding(ticker: str, lots: list[dict[str, str]]) -> Holding:
    return Holding(
        ticker=ticker,
        name=lots[0].get("prdt_name", "").strip(),
        quantity=sum(whole(lot["hldg_qty"]) for lot in lots),
        sellable=sum(whole(lot["ord_psbl_qty"]) for lot in lots if not _loan_day(lot)),
        cost=round(sum(Decimal(lot["pchs_avg_pric"]) * whole(lot["hldg_qty"]) for lot in lots)),
        price=whole(lots[0]["prpr"]),
    )


def orders(client: Client, day: date) -> dict[str, BrokerOrder]:
    """A day's orders by number. The rows that stand for cancellations are left out."""
    params = {
        **client.account,
        **dict.fromkeys(("INQR_STRT_DT", "INQR_END_DT"), f"{day:%Y%m%d}"),
        **dict.fromkeys(("SLL_BUY_DVSN_CD", "CCLD_DVSN", "INQR_DVSN_3"), "00"),
        **dict.fromkeys(("PDNO", "ODNO", "ORD_GNO_BRNO", "INQR_DVSN_1"), ""),
        "INQR_DVSN": "01",
        # The broker's own app routes by SOR or to NXT. The mock service has KRX alone.
        "EXCG_ID_DVSN_CD": "ALL" if client.is_live else ROUTE,
    }
    pages = list(client.pages(TRADING + "inquire-daily-ccld", "TTTC0081R", params))
    with expecting("한국투자증권 체결 내역"):
        rows = [row for page in pages for row in page["output1"]]
        if not rows and Decimal((pages[-1].get("output2") or {}).get("tot_ord_qty", "").strip() or 0):
            raise NoAnswer("체결 내역이 합계만 오고 주문 목록이 비어 있습니다")
        return by_number(_order(row) for row in rows if not _is_cancellation(row))


def by_number(listed: Iterable[BrokerOrder]) -> dict[str, BrokerOrder]:
    """Of two rows for one order, the one that is further along wins."""
    ordered = sorted(listed, key=lambda each: (each.filled, -each.remaining))
    if any(
        not 0 <= each.filled <= each.quantity or bool(each.filled) != (each.own_amount.units > 0)
        for each in ordered
    ):
        raise ValueError("a fill does not add up")
    return {order.number: order for order in ordered}


def _is_cancellation(row: dict[str, str]) -> bool:
    """An order's own row names no original on the live service, and itself on the mock one."""
    original = order_number(row["orgn_odno"])
    return row["cncl_yn"].strip() == "Y" and original not in ("", order_number(row["odno"]))


def _order(row: dict[str, str]) -> BrokerOrder:
    return BrokerOrder(
        number=order_number(row["odno"]),
        branch=row["ord_gno_brno"].strip(),
        placed_at=datetime.fromisoformat(f"{row['ord_dt']}T{row['ord_tmd']}+09:00"),
        ticker=row["pdno"].strip(),
        side=SIDES[row["sll_buy_dvsn_cd"]],
        quantity=whole(row["ord_qty"]),
        price=whole(row["ord_unpr"].strip() or "0"),
        filled=whole(row["tot_ccld_qty"]),
        amount=whole(row["tot_ccld_amt"]),
        remaining=whole(row["rmn_qty"]),
        rejected=whole(row["rjct_qty"].strip() or "0"),
        routed_elsewhere=row.get("excg_id_dvsn_cd", "").strip() not in ("", ROUTE),
    )


def buyable(client: Client, ticker: str, price: int) -> int:
    """The won that a buy can use without borrowing."""
    params = {
        **client.account,
        "PDNO": ticker,
        "ORD_UNPR": str(price),
        "ORD_DVSN": "01",
        "CMA_EVLU_AMT_ICLD_YN": "N",
        "OVRS_ICLD_YN": "N",
    }
    reply = client.get(TRADING + "inquire-psbl-order", "TTTC8908R", params)
    with expecting("한국투자증권 매수 가능 금액"):
        return whole(reply["output"]["nrcvb_buy_amt"])
