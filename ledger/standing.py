"""Loads what the guard needs to know of the account and its broker."""

from ledger.brokers import snapshot
from ledger.brokers.registry import broker_for, live_enabled
from ledger.guard import Standing
from ledger.models import Account
from ledger.terms import Mode


def load_standing(account: Account) -> Standing:
    mode = Mode(account.mode)
    if not mode.broker.has_api:
        return Standing(mode, mode, live_enabled(), account.paused)
    if not broker_for(mode).has_keys():
        return Standing(mode, Mode.PAPER, live_enabled(), account.paused)
    if (seen := snapshot.load()) is None:
        return Standing(mode, mode, live_enabled(), account.paused)
    return Standing(
        mode,
        seen.mode,
        live_enabled(),
        account.paused,
        sellable={ticker: holding.sellable for ticker, holding in seen.balance.holdings.items()},
        disputed={ticker: seen.shares(ticker) for ticker in seen.disputed},
    )
