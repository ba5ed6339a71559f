from datetime import datetime, timedelta

from installation import changes, clock, state
from market import store
from market.models import Instrument
from market.sources import health, master

LOADED = "listing_loaded"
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


def is_due() -> bool:
    loaded = state.get(LOADED)
    published = clock.at((clock.now() - PUBLISHED_BY).date()) + PUBLISHED_BY
    return not loaded or datetime.fromisoformat(loaded) < published
