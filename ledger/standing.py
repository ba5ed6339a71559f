"""Loads what the guard needs to know of the account and its broker."""

from collections.abc import Mapping

from msgspec.structs import replace

from ledger.brokers import snapshot
from ledger.brokers.registry import broker_for, live_enabled
from ledger.guard import Standing
from ledger.models import Account
from ledger.records import load_accounts
from ledger.terms import AccountTerms, Mode


def load_standing(account: Account, accounts: Mapping[int, AccountTerms] | None = None) -> Standing:
    """Of the account whose broker has an API, or else of the oldest open one. `account` holds the pause."""
    in_use = [each for each in (accounts or load_accounts()).values() if not each.closed]
    main = max(in_use, key=lambda each: each.mode.broker.has_api, default=account.as_terms())
    mode = main.mode
    standing = Standing(mode, mode, live_enabled(), account.paused, account=main.id)
    if not mode.broker.has_api:
        return standing
    if not broker_for(mode).has_keys():
        return replace(standing, broker_mode=Mode.PAPER)
    if (seen := snapshot.load()) is None:
        return standing
    return replace(
        standing,
        broker_mode=seen.mode,
        sellable={ticker: holding.sellable for ticker, holding in seen.balance.holdings.items()},
        disputed={ticker: seen.shares(ticker) for ticker in seen.disputed},
    )
