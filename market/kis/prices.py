"""Market data from KIS. Real keys are preferred: they allow more calls, and more kinds."""

from collections.abc import Collection
from datetime import date, datetime, timedelta
from typing import Any

from installation import clock
from market.calendar import Calendar, load_calendar
from market.kis import keys
from market.kis.client import Client, connect, whole
from market.models import DailyBar, Flow, Instrument, Ratio
from market.outages import expecting
from market.quotes import Quote

QUOTATIONS = "/uapi/domestic-stock/v1/quotations/"
ONE_BY_ONE = 10  # only the single quote says whether trading is halted
AT_ONCE = 30
HALTED = "58"
MOST_CALLS = 40
DAILY_PAGE = 100
MINUTE = timedelta(minutes=1)
LATEST_CLOSING_BAR = timedelta(minutes=10)  # a volatility pause delays the closing auction

MinuteBar = tuple[datetime, int, int, int, int, int]  # start, open, high, low, close, volume


def available() -> bool:
    return keys.exist(keys.LIVE) or keys.exist(keys.MOCK)


def has_real_keys() -> bool:
    return keys.exist(keys.LIVE)


def quoting_client() -> Client:
    return connect(keys.LIVE if has_real_keys() else keys.MOCK)


def _ask(client: Client, path: str, tr_id: str, code: str, market: str = "J", **more: str) -> dict[str, Any]:
    fields = {"COND_MRKT_DIV_CODE": market, "INPUT_ISCD": code, **more}
    return client.get(QUOTATIONS + path, tr_id, {f"FID_{name}": value for name, value in fields.items()})


def quotes(tickers: Collection[str]) -> dict[str, Quote]:
    """A code that KIS does not know is left out."""
    client, calendar, codes = quoting_client(), load_calendar(), sorted(set(tickers))
    etfs = set(Instrument.objects.filter(code__in=codes, is_etf=True).values_list("code", flat=True))
    found = []
    with expecting("한국투자증권 시세"):
        if client.is_live and len(codes) > ONE_BY_ONE:
            for row in _many_prices(client, codes):
                names = ("inter2_prpr", "inter2_sdpr", "inter2_llam", "inter2_mxpr", "acml_vol")
                code = row["inter_shrn_iscd"].strip()
                found.append(_quote(code, [row[name] for name in names], False, code in etfs, calendar))
        else:
            for code in codes:
                row = _ask(client, "inquire-price", "FHKST01010100", code)["output"]
                names = ("stck_prpr", "stck_sdpr", "stck_llam", "stck_mxpr", "acml_vol")
                halted = row["iscd_stat_cls_code"] == HALTED or row["temp_stop_yn"] == "Y"
                found.append(_quote(code, [row[name] for name in names], halted, code in etfs, calendar))
    return {quote.ticker: quote for quote in found if quote.price > 0}


def last_price(client: Client, ticker: str) -> int:
    reply = _ask(client, "inquire-price", "FHKST01010100", ticker)
    with expecting("한국투자증권 시세"):
        return whole(reply["output"]["stck_prpr"])


def _many_prices(client: Client, codes: list[str]) -> list[dict[str, str]]:
    rows = []
    for first in range(0, len(codes), AT_ONCE):
        params: dict[str, str] = {}
        for place, code in enumerate(codes[first : first + AT_ONCE], 1):
            params |= {f"FID_COND_MRKT_DIV_CODE_{place}": "J", f"FID_INPUT_ISCD_{place}": code}
        rows += client.get(QUOTATIONS + "intstock-multprice", "FHKST11300006", params)["output"]
    return [row for row in rows if row["inter_shrn_iscd"].strip()]


def _quote(code: str, figures: list[str], halted: bool, is_etf: bool, calendar: Calendar) -> Quote:
    """KIS gives no time. A price is today's only if the day has volume."""
    price, base, lower, upper, volume = map(whole, figures)
    now = clock.now()
    session = calendar.latest_session(now)
    if session.day == now.date() and not volume:
        session = calendar.latest_session(session.opens - MINUTE)
    return Quote(
        ticker=code,
        price=price,
        at=min(now, session.closes),
        fetched_at=now,
        # Overnight the base moves on to the next session, and no longer belongs with this price.
        base_price=base if base and session.day == now.date() else None,
        lower=lower or None,
        upper=upper or None,
        halted=halted,
        is_etf=is_etf,
    )


def minute_bars(ticker: str, since: datetime) -> list[MinuteBar]:
    """Finished minutes of regular sessions, oldest first. Mock keys reach back only to today's open."""
    client, calendar = quoting_client(), load_calendar()
    finished = clock.now().replace(second=0, microsecond=0) - MINUTE
    if not client.is_live:
        since = max(since, clock.at(clock.today()))
    bars: dict[datetime, MinuteBar] = {}
    until = finished
    for _ in range(MOST_CALLS):
        session = calendar.latest_session(until)
        until = min(until, session.closes + LATEST_CLOSING_BAR - MINUTE)
        if until < since:
            break
        page = [bar for bar in _minute_page(client, ticker, until) if session.opens <= bar[0] <= until]
        bars |= {bar[0]: bar for bar in page if bar[0] >= since}
        until = min((bar[0] for bar in page), default=session.opens) - MINUTE
    return sorted(bars.values())


def _minute_page(client: Client, ticker: str, until: datetime) -> list[MinuteBar]:
    when = {"INPUT_HOUR_1": f"{until:%H%M%S}", "PW_DATA_INCU_YN": "N"}
    if client.is_live:
        when |= {"INPUT_DATE_1": f"{until:%Y%m%d}", "FAKE_TICK_INCU_YN": ""}
        reply = _ask(client, "inquire-time-dailychartprice", "FHKST03010230", ticker, **when)
    else:
        reply = _ask(client, "inquire-time-itemchartprice", "FHKST03010200", ticker, ETC_CLS_CODE="", **when)
    with expecting("한국투자증권 분봉"):
        return [
            (
                datetime.fromisoformat(f"{row['stck_bsop_date']}T{row['stck_cntg_hour']}+09:00"),
                whole(row["stck_oprc"]),
                whole(row["stck_hgpr"]),
                whole(row["stck_lwpr"]),
                whole(row["stck_prpr"]),
                whole(row["cntg_vol"]),
            )
            for row in reply["output2"]
            if row
        ]


def daily_bars(ticker: str, since: date) -> list[DailyBar]:
    """Split-adjusted, oldest first, before today: today's close can still be an after-market price."""
    client, until = quoting_client(), clock.today() - timedelta(days=1)
    bars: dict[date, DailyBar] = {}
    for _ in range(MOST_CALLS):
        span = {"INPUT_DATE_1": f"{since:%Y%m%d}", "INPUT_DATE_2": f"{until:%Y%m%d}"}
        span |= {"PERIOD_DIV_CODE": "D", "ORG_ADJ_PRC": "0"}
        reply = _ask(client, "inquire-daily-itemchartprice", "FHKST03010100", ticker, **span)
        with expecting("한국투자증권 일봉"):
            rows = [row for row in reply["output2"] if row]
            for row in rows:
                day = date.fromisoformat(row["stck_bsop_date"])
                bars[day] = DailyBar(
                    ticker=ticker,
                    day=day,
                    open=whole(row["stck_oprc"]),
                    high=whole(row["stck_hgpr"]),
                    low=whole(row["stck_lwpr"]),
                    close=whole(row["stck_clpr"]),
                    volume=whole(row["acml_vol"]),
                )
        if len(rows) < DAILY_PAGE or (until := min(bars) - timedelta(days=1)) < since:
            break
    return [bars[day] for day in sorted(bars)]


def flows(ticker: str) -> list[Flow]:
    reply = _ask(quoting_client(), "inquire-investor", "FHKST01010900", ticker)
    with expecting("한국투자증권 투자자별 매매"):
        return [
            Flow(
                ticker=ticker,
                day=date.fromisoformat(row["stck_bsop_date"]),
                foreign=whole(row["frgn_ntby_qty"]),
                institution=whole(row["orgn_ntby_qty"]),
                individual=whole(row["prsn_ntby_qty"]),
            )
            for row in reversed(reply["output"])
            if row["frgn_ntby_qty"].strip()  # today's row is blank until the close
        ]


def ratio(ticker: str) -> Ratio:
    reply = _ask(quoting_client(), "inquire-price", "FHKST01010100", ticker)
    with expecting("한국투자증권 투자지표"):
        # An ETF has none of these, and 0 stands for unknown.
        per, pbr, eps, bps = (
            float(reply["output"].get(name, "").strip() or 0) for name in ("per", "pbr", "eps", "bps")
        )
    return Ratio(
        ticker=ticker,
        day=clock.today(),
        per=per if per > 0 else None,
        pbr=pbr if pbr > 0 else None,
        eps=round(eps) or None,
        bps=round(bps) or None,
    )


def vkospi() -> float | None:
    """KOSPI 200's implied volatility, which only real keys can read."""
    if not has_real_keys():
        return None
    reply = _ask(quoting_client(), "inquire-index-price", "FHPUP02100000", "0503", market="U")
    with expecting("한국투자증권 VKOSPI"):
        return float(reply["output"]["bstp_nmix_prpr"]) or None
