"""What the broker last said, stored so that guards and pages need no network."""

from dataclasses import asdict, fields, replace
from datetime import date, datetime
from typing import Any

from django.db import transaction
from pydantic import BaseModel, ConfigDict

from installation import changes
from installation.clock import KST
from ledger.brokers.differences import Difference
from ledger.brokers.models import BrokerConnection, BrokerPosition, BrokerSnapshot
from ledger.brokers.protocol import Balance, Holding
from ledger.terms import Mode
from market.money import NO_DOLLARS
from market.venues import US

SPREAD_OUT = {"balance", "difference", "disputed"}  # every other field has a column of its own name
HOLDING = [each.name for each in fields(Holding)]
BALANCE = [each.name for each in fields(Balance) if each.name != "holdings"]


class Snapshot(BaseModel):
    model_config = ConfigDict(arbitrary_types_allowed=True)

    mode: Mode
    balance: Balance
    taken_at: datetime
    book_version: int | None = None  # the book it was last compared with
    compared_at: datetime | None = None
    agreed_at: datetime | None = None  # when the two last matched
    difference: Difference | None = None
    first_seen_at: datetime | None = None  # of that difference
    confirmed: bool = False  # it has been seen twice
    disputed: set[str] = set()
    asked_on: date | None = None  # when the owner was last asked about it
    account: str = ""  # its masked number, if known

    def shares(self, ticker: str) -> int:
        holding = self.balance.holdings.get(ticker)
        return holding.quantity if holding else 0

    @transaction.atomic
    def save(self) -> None:
        columns = self.model_dump(exclude=SPREAD_OUT)
        columns |= {
            **{name: getattr(self.balance, name) for name in BALANCE},
            "dollar_difference": self.difference.dollars if self.difference else NO_DOLLARS,
            "cash_difference": self.difference.cash if self.difference else None,
        }
        row, _ = BrokerSnapshot.objects.update_or_create(pk=1, defaults=columns)
        held, gaps = self.balance.holdings, self.difference.shares if self.difference else {}
        row.positions.all().delete()
        BrokerPosition.objects.bulk_create(
            BrokerPosition(
                snapshot=row,
                **asdict(held[ticker]) if ticker in held else {"ticker": ticker},
                difference=gaps.get(ticker, 0),
                disputed=ticker in self.disputed,
            )
            for ticker in dict.fromkeys([*held, *gaps, *self.disputed])
        )
        changes.announce("broker")


def load() -> Snapshot | None:
    plain = [name for name in Snapshot.model_fields if name not in SPREAD_OUT]
    joined = {name: f"positions__{name}" for name in (*HOLDING, "difference", "disputed")}
    # One query, so that the cash and the shares are of one moment.
    query: Any = BrokerSnapshot.objects.order_by("positions__pk")
    if not (
        rows := list(query.values(*plain, *BALANCE, "cash_difference", "dollar_difference", *joined.values()))
    ):
        return None
    positions = [{name: row[path] for name, path in joined.items()} for row in rows if row[joined["ticker"]]]
    held = {
        each["ticker"]: Holding(*(each[name] for name in HOLDING)) for each in positions if each["quantity"]
    }
    gaps = {each["ticker"]: each["difference"] for each in positions if each["difference"]}
    first = rows[0]
    first |= {name: value.astimezone(KST) for name, value in first.items() if isinstance(value, datetime)}
    cash = first["cash_difference"]
    return Snapshot(
        **{name: first[name] for name in plain},
        balance=Balance(holdings=held, **{name: first[name] for name in BALANCE}),
        difference=None if cash is None else Difference(gaps, cash, first["dollar_difference"]),
        disputed={each["ticker"] for each in positions if each["disputed"]},
    )


def refreshed(mode: Mode, balance: Balance, now: datetime, account: str = "") -> Snapshot:
    """The stored snapshot with a new balance in it, not yet saved. Another account's starts afresh."""
    news = {"mode": mode, "balance": balance, "taken_at": now} | ({"account": account} if account else {})
    stored = load()
    if stored is None or (account and stored.account not in ("", account)):
        return Snapshot.model_validate(news)
    if not balance.has_us:  # what was last heard of the US side stands
        known = stored.balance.holdings
        held = {ticker: known[ticker] for ticker in US.among(known)} | balance.holdings
        news["balance"] = replace(
            balance if balance.us_failure else stored.balance, cash=balance.cash, holdings=held
        )
    return stored.model_copy(update=news)


def want_reconciliation(wanted: bool = True) -> None:
    BrokerConnection.objects.update_or_create(pk=1, defaults={"reconciliation_wanted": wanted})


def reconciliation_wanted() -> bool:
    return BrokerConnection.objects.filter(reconciliation_wanted=True).exists()
