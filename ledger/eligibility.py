"""What each kind of account may hold."""

import re

from ledger.reasons import Barred
from ledger.terms import AccountKind, AccountTerms
from market.venues import KRX, venue_of

# The exchange has every leveraged or inverse fund say so in its name.
GEARED = re.compile("레버리지|인버스|2X", re.IGNORECASE)


def why_not_held(account: AccountTerms, ticker: str, name: str, is_etf: bool) -> str | None:
    kind = account.kind
    if kind is AccountKind.GENERAL:
        return None
    if venue_of(ticker) is not KRX:
        return Barred.LISTED_ABROAD(kind=kind.label)
    if kind is AccountKind.ISA:
        return None
    if not is_etf:
        return Barred.FUNDS_ONLY(kind=kind.label)
    return Barred.GEARED(kind=kind.label) if GEARED.search(name) else None
