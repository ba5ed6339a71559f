"""Korea Investment & Securities as a `Broker`, mock or live."""

from dataclasses import replace
from datetime import date
from functools import cached_property

from ledger.brokers import overseas, reading
from ledger.brokers.protocol import Balance, BrokerOrder
from ledger.terms import Mode
from market.kis import keys
from market.kis.client import Client, connect
from market.money import Money
from market.outages import CannotTrade, Outage, Rejected
from market.venues import KRX, Venue, venue_of

SIGN_UP = "한국투자증권 앱에서 해외증권 거래를 신청했는지 확인해 주세요"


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

    def balance(self, venue: Venue | None = None) -> Balance:
        """The Korean side never depends on the US one, which an account has to be signed up for."""
        domestic = reading.balance(self.client)
        if venue is KRX:
            return domestic
        try:
            return overseas.added_to(domestic, self.client)
        except Outage as outage:
            if venue is None:
                return replace(domestic, us_failure=str(outage))
            if isinstance(outage, Rejected):
                raise CannotTrade(f"{outage}. {SIGN_UP}") from None
            raise

    def orders(self, day: date, venue: Venue = KRX) -> dict[str, BrokerOrder]:
        return (reading if venue is KRX else overseas).orders(self.client, day)

    def buyable(self, ticker: str, price: Money) -> Money:
        if venue_of(ticker) is KRX:
            return Money(reading.buyable(self.client, ticker, price.units))
        return overseas.buyable(self.client, ticker, price)
