from datetime import datetime, timedelta

from installation import changes, clock, state
from market import store
from market.listing import enlist_starter
from market.models import Instrument
from market.sources import health, master

LOADED, US_LOADED = "listing_loaded", "us_listing_loaded"
PUBLISHED_BY = timedelta(hours=8, minutes=20)  # the day's halts and warnings are in the files by then


def refresh() -> None:
    """Raises `Outage`. A company that has left the listing stays, since the book may still name it."""
    with health.watching(*health.LISTING):
        listed = master.instruments()
    sectors = dict(Instrument.objects.values_list("code", "sector"))
    for instrument in listed:
        instrument.sector = instrument.sector or sectors.get(instrument.code, "")
    store.upsert(listed, "code")
    state.put(LOADED, clock.now().isoformat())
    changes.announce("listing")


def refresh_us() -> None:
    """Raises `Outage`. The starter companies are known whether or not the files arrive."""
    enlist_starter()
    with health.watching(*health.US_LISTING):
        store.upsert(master.us_instruments(), "code")
    state.put(US_LOADED, clock.now().isoformat())
    changes.announce("listing")


def is_due(mark: str = LOADED) -> bool:
    loaded = state.get(mark)
    published = clock.at((clock.now() - PUBLISHED_BY).date()) + PUBLISHED_BY
    return not loaded or datetime.fromisoformat(loaded) < published
