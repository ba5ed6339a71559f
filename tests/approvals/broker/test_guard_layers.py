"""Each layer stops a sale that every other layer would let through: one row, one alert, no order."""

from datetime import timedelta

import pytest
from msgspec.structs import replace

from approvals.core.cards import Author
from installation import clock
from installation.problems import Problem
from ledger import guard
from ledger.models import SellBlock
from market.feed import SimulatedFeed
from tests.scene import SAMSUNG


def with_quotes(monkeypatch, **changes):
    quotes = SimulatedFeed.quotes

    def changed(feed, tickers):
        return {ticker: replace(quote, **changes) for ticker, quote in quotes(feed, tickers).items()}

    monkeypatch.setattr(SimulatedFeed, "quotes", changed)


def quote_from_an_earlier_session(desk, monkeypatch):
    with_quotes(monkeypatch, at=clock.now() - timedelta(days=3))


def halted(desk, monkeypatch):
    with_quotes(monkeypatch, halted=True)


def bars_stopped(desk, monkeypatch):
    clock.simulate(clock.now() + timedelta(minutes=21))


def shares_tied_up_at_the_broker(desk, monkeypatch):
    desk.kis.outside(SAMSUNG, "sell", 15, 80_000)


def live_switch_off(desk, monkeypatch):
    monkeypatch.delenv("TRADING_ROOM_LIVE")


@pytest.fixture
def objections(monkeypatch):
    """Every layer that would have blocked, not only the first."""
    found, check = set(), guard.check

    def recording(case):
        found.update(layer for layer, _, find_fault in guard.LAYERS if find_fault(case))
        return check(case)

    monkeypatch.setattr(guard, "check", recording)
    return found


def assert_blocked_alone(desk, layer, objections, owner_client):
    assert objections == {layer}
    row = SellBlock.objects.order_by("pk").first()
    assert (row.layer, row.ticker, row.inputs["quantity"], row.inputs["held"]) == (layer, SAMSUNG, 10, 21)
    assert len([text for text in desk.faults if f"안전장치({layer}" in text]) == 1
    assert row.reason in owner_client.get("/blocks/", {"layer": layer}).text
    assert "막은 거래가 없습니다" in owner_client.get("/blocks/", {"layer": "L7"}).text


@pytest.mark.parametrize(
    ("layer", "happen"),
    [
        ("L1", quote_from_an_earlier_session),
        ("L1", halted),
        ("L2", bars_stopped),
        ("L3", shares_tied_up_at_the_broker),
        ("L5", live_switch_off),
    ],
)
def test_what_changes_between_approval_and_order(
    live_desk, monkeypatch, objections, owner_client, layer, happen
):
    desk = live_desk
    assert desk.approve(desk.sell(SAMSUNG, 10, author=Author.TICKER, rule_timed=True))[0].done
    happen(desk, monkeypatch)
    desk.run()
    desk.run()
    assert (desk.kis.orders, SellBlock.objects.count()) == ([], 1)
    assert_blocked_alone(desk, layer, objections, owner_client)


def test_l4_a_second_sale_while_one_is_working(desk, objections, owner_client):
    desk.price(SAMSUNG, 70_000, depth=0)
    desk.order(desk.sell(SAMSUNG, 5))
    for _ in range(2):
        with pytest.raises(Problem, match="진행 중"):
            desk.sell(SAMSUNG, 10)
    desk.run()
    assert (len(desk.kis.orders), SellBlock.objects.count()) == (1, 2)
    assert_blocked_alone(desk, "L4", objections, owner_client)
