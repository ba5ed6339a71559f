"""Every kind of broker, and which one an account has."""

import os
from collections.abc import Callable
from typing import NoReturn

from ledger.brokers.kis import Kis
from ledger.brokers.protocol import Broker
from ledger.models import Account
from ledger.terms import FIRST_ACCOUNT, Mode
from market.kis.client import Client
from market.outages import NotSent


class Paper:
    """The rules fill its orders themselves, so there is nobody to ask."""

    about = "실제 시세에 가상의 돈으로 운용합니다. 키가 필요 없습니다."

    def __init__(self, mode: Mode) -> None:
        self.mode = mode

    def has_keys(self) -> bool:
        return False

    def _unconnected(self, *args: object, **kwargs: object) -> NoReturn:
        raise NotSent("증권사에 연결된 계좌가 아닙니다")

    masked_account = balance = orders = buyable = _unconnected


class Tracked(Paper):
    """The owner trades in the broker's own app, so there is nobody to ask here either."""

    about = "어느 증권사든 됩니다. 주문은 증권사 앱에서 직접 내고, 체결 결과만 적습니다."


BROKERS: dict[Mode, Callable[[Mode], Broker]] = {
    Mode.PAPER: Paper,
    Mode.TRACKED: Tracked,
    Mode.KIS_MOCK: Kis,
    Mode.KIS_LIVE: Kis,
}

BrokerLike = Broker | Client  # other programs may hand execution a bare client


def broker_for(mode: str) -> Broker:
    return BROKERS[Mode(mode)](Mode(mode))


def connected_account() -> Account | None:
    """The one account whose broker has an API. Orders are sent for it alone, and it alone is reconciled."""
    return next((row for row in Account.objects.filter(closed_at=None) if row.broker.has_api), None)


def connected_id() -> int:
    return account.pk if (account := connected_account()) else FIRST_ACCOUNT


def as_broker(given: BrokerLike) -> Broker:
    if not isinstance(given, Client):
        return given
    broker = Kis(Mode(given.keys.mode))
    broker.client = given
    return broker


def live_enabled() -> bool:
    """Real orders need a switch that no page, message or restored backup can turn on."""
    return os.environ.get("TRADING_ROOM_LIVE") == "1"
