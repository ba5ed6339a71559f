"""Replies that KIS really gave, served to the real client."""

import json
from datetime import date

import pytest

from installation import clock
from ledger.brokers import placing, reading
from ledger.terms import Side
from market.kis import prices
from market.kis.client import connect
from market.outages import Outage
from market.sources import master

DAY = date(2026, 12, 22)
TOTALS = {"tot_ord_qty": "1"}


@pytest.fixture
def recorded(shared):
    return lambda name: json.loads((shared / f"data/recorded/kis/{name}.json").read_bytes())


def listed(fake, body):
    fake.canned["inquire-daily-ccld"] = body
    return reading.orders(connect(fake.mode), DAY)


def test_receipts(live_kis, recorded, monkeypatch):
    monkeypatch.setenv("TRADING_ROOM_LIVE", "1")
    live_kis.canned = {
        "order-cash": recorded("live_order_receipt"),
        "order-rvsecncl": recorded("live_cancel_receipt"),
    }
    receipt = placing.place(connect("kis_live"), "088350", Side.BUY, 1, 3_145)
    placing.cancel(connect("kis_live"), receipt.number, receipt.branch)
    assert (receipt, live_kis.refusals) == (placing.Receipt("85100", "01234"), [])


def test_a_balance_row(live_kis, recorded):
    rows = {"output1": recorded("live_balance_output1")}
    live_kis.canned["inquire-balance"] = rows | {"output2": [{"prvs_rcdl_excc_amt": "0"}]}
    held = reading.balance(connect("kis_live")).holdings
    assert held == {"088350": reading.Holding("088350", "한화생명", 1, 1, 3_145, 3_145)}
    live_kis.canned["inquire-balance"] = rows
    with pytest.raises(Outage):
        reading.balance(connect("kis_live"))


def test_live_order_lists(live_kis, recorded):
    placed_at = clock.at(date(2025, 12, 17), 9, 44).replace(second=14)
    market_order = reading.BrokerOrder(
        "85100", "01234", placed_at, "088350", Side.BUY, 1, 0, 1, 3_145, 0, 0, True
    )
    assert listed(live_kis, recorded("live_daily_ccld_sor")) == {"85100": market_order}
    found = listed(live_kis, {"output1": recorded("live_daily_ccld_output1"), "output2": TOTALS}).values()
    assert [(each.side, each.price, each.amount, each.routed_elsewhere) for each in found] == [
        (Side.SELL, 3_330, 3_330, False),
        (Side.BUY, 3_375, 3_330, False),
    ]


def test_a_mock_order_list_whose_rows_name_themselves_as_the_original(kis, recorded):
    found = listed(kis, {"output1": recorded("mock_daily_ccld_output1"), "output2": TOTALS})
    assert (len(found), found["8"].ticker, found["5"].amount) == (15, "00680K", 15_800_000)


def test_the_list_of_cancellable_orders_never_passes_for_a_days_orders(live_kis, recorded):
    with pytest.raises(Outage):
        listed(live_kis, recorded("live_cancellable_orders"))


def test_a_quote_and_its_ratios(kis, recorded):
    kis.canned["inquire-price"] = recorded("mock_inquire_price_005930")
    quote, ratio = prices.quotes(["005930"])["005930"], prices.ratio("005930")
    assert (quote.price, quote.base_price, quote.lower, quote.upper) == (76_300, 78_600, 55_100, 102_100)
    assert (quote.halted, ratio.per, ratio.pbr, ratio.eps, ratio.bps) == (False, 35.8, 1.47, 2_131, 52_002)


def test_the_fake_writes_an_orders_row_as_the_real_services_do(kis, live_kis, recorded):
    for fake, name in ((kis, "mock_daily_ccld_output1"), (live_kis, "live_daily_ccld_output1")):
        real = recorded(name)[0]
        fake.add(real["pdno"], "종목", int(real["avg_prvs"]), held=1)
        order = fake.outside(real["pdno"], "sell", 1, route="KRX")
        order.number, order.price = 1, int(real["ord_unpr"])
        row = order.row(fake.is_mock) | {"ord_dt": real["ord_dt"], "ord_tmd": real["ord_tmd"]}
        assert row.items() <= real.items()


def test_the_master_files(shared, monkeypatch):
    folder = shared / "data/recorded/master"
    monkeypatch.setattr(master, "fetch", lambda url, **_: (folder / url.rpartition("/")[2]).read_bytes())
    found = {each.name: each for each in master.instruments()}
    flags = [each.warning.split(", ") for each in found.values()]
    assert (len(found), found["삼성전자"].sector, found["KODEX 200"].is_etf) == (3_917, "전기·전자", True)
    assert [
        sum(flag in each for each in flags) for flag in ("투자주의환기", "단기과열", "단기과열 예고")
    ] == [90, 11, 3]
    assert flags.count(["투자주의환기"]) == 33
    assert "투자주의환기" in found["푸른저축은행"].warning and "단기과열" in found["대호특수강우"].warning
    assert found["한국쉘석유"].warning == ""  # on KOSPI that offset marks the energy index
