"""An order goes by the hours, tick and costs of its own venue."""

from decimal import Decimal

from ledger.terms import Plan
from tests.approvals.core.bench import Bench


def approved_us_buy(**preferences):
    """On Monday at 10:00 in Seoul. New York opens at 22:30, on its first day of summer time."""
    bench = Bench(**preferences)
    bench.desk.plans["NVDA"] = Plan("NVDA", Decimal(20))
    bench.desk.universe.add("NVDA")
    bench.price("NVDA", 280_000, usd_krw=Decimal(1400))
    assert bench.approve(bench.buy("NVDA", 10)).done
    return bench


def test_a_us_buy_approved_in_the_korean_day_waits_for_new_york():
    bench = approved_us_buy(paper_waits_for_open=True)
    for length, held in (({}, 0), ({"hours": 12, "minutes": 29}, 0), ({"minutes": 1}, 10)):
        bench.wait(**length)
        bench.send()
        assert bench.held("NVDA") == held
    (entry,) = bench.entries
    assert (entry.price, entry.fee, entry.memo) == (280_014, 7_000, "")


def test_a_paper_fill_outside_new_yorks_hours_is_marked_while_seoul_trades():
    bench = approved_us_buy(paper_waits_for_open=False)
    bench.send()
    assert [entry.memo for entry in bench.entries] == ["장외 시간"]
