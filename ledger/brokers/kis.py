"""Korea Investment & Securities as a `Broker`, mock or live."""

from datetime import date
from functools import cached_property

from ledger.brokers import reading
from ledger.brokers.protocol import Balance, BrokerOrder
from ledger.terms import Mode
from market.kis import keys
from market.kis.client import Client, connect


class Kis:
    def __init__(self, mode: Mode) -> None:
        self.mode = mode

    @property
    def about(self) -> str:
        if self.mode.broker.orders_real_money:
            return "실제 돈으로 주문합니다. 환경 변수 TRADING_ROOM_LIVE=1도 있어야 주문이 나갑니다."
        return "한국투자증권 모의투자 계좌로 주문을 냅니다."

    @cached_property
    def client(self) -> Client:
        """The keys are read once, so that an order goes to the account that was checked for it."""
        return connect(self.mode)

    def has_keys(self) -> bool:
        return keys.exist(self.mode)

    def masked_account(self) -> str:
        return self.client.keys.masked_account

    def balance(self) -> Balance:
        return reading.balance(self.client)

    def orders(self, day: date) -> dict[str, BrokerOrder]:
        return reading.orders(self.client, day)

    def buyable(self, ticker: str, price: int) -> int:
        return reading.buyable(self.client, ticker, price)
