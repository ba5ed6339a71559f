"""Execution knows a broker only by the protocol, and the rules only by what it can do."""

import re
from pathlib import Path

import pytest

from approvals.core.cards import Status
from approvals.execution.broker import following, reconciling, sending
from installation import clock
from ledger.brokers import placing, registry
from ledger.terms import Mode
from market.kis.client import connect
from market.outages import NotSent
from tests.scene import HYNIX

ROOT = Path(__file__).parents[3]


def test_no_rule_asks_which_broker_it_has():
    files = [*ROOT.glob("approvals/core/*.py"), ROOT / "ledger/guard.py"]
    asks = re.compile(r"(is|is not|==|!=) (Mode\.)?PAPER|KIS|kis_")
    assert len(files) > 5 and [path.name for path in files if asks.search(path.read_text("utf-8"))] == []


def test_every_mode_has_its_broker_and_only_one_with_an_api_trades(kis, live_kis):
    brokers = [registry.broker_for(mode) for mode in Mode]
    assert [(each.mode, each.has_keys()) for each in brokers] == [
        (mode, mode.broker.has_api) for mode in Mode
    ]
    paper = registry.broker_for(Mode.PAPER)
    for ask in (paper.balance, lambda: paper.orders(clock.today()), lambda: placing.trader_for(paper)):
        with pytest.raises(NotSent):
            ask()


def test_a_bare_client_still_sends_and_follows(desk):
    desk.approve(card := desk.buy(HYNIX, 5))
    sending.send(connect("kis_mock"), *sending.due())
    following.poll(connect("kis_mock"))
    reconciling.reconcile(connect("kis_mock"))
    assert desk.status(card) is Status.FILLED and desk.agrees()
