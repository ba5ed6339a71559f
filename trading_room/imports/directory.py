"""The stored listing as imports see it."""

from collections.abc import Iterable

from installation import clock, state
from market import listing
from market.files.companies import Directory
from market.files.holdings import Holding
from market.files.universe import Member
from market.models import Instrument
from market.sources.collect.listing import LOADED
from market.venues import KRX, venue_of


def is_listing_complete() -> bool:
    return clock.is_simulated() or bool(state.get(LOADED))


def load_directory() -> Directory:
    return Directory(dict(Instrument.objects.values_list("code", "name")), is_listing_complete())


def code_for(text: str) -> str:
    """A typed name or code. With no listing to check it against, a well-formed code is believed."""
    code = listing.compact(text)
    return code if KRX.is_code(code) and not is_listing_complete() else listing.find(text).code


def enlist(companies: Iterable[Member | Holding]) -> None:
    """Give a name to what the listing lacks: US shares, and any share while the listing cannot be had."""
    rows = [Instrument(each.ticker, each.name, venue_of(each.ticker).market) for each in companies]
    Instrument.objects.bulk_create(rows, ignore_conflicts=True)
