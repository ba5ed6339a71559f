"""Fetch a channel's public preview from t.me."""

from agents.scout.sources.page import Page, Unavailable, parse_page
from installation.addresses import base_url
from market.sources import http


def read_channel(name: str, before: int | None = None) -> Page:
    """About 20 posts: the newest, or those before a number. Raises Unavailable for the channel, Outage for t.me."""
    base = base_url("TRADING_ROOM_TME_URL", "https://t.me")
    try:
        return parse_page(http.fetch(f"{base}/s/{name}", {"before": before} if before else None))
    except http.Refused as refusal:
        if 300 <= refusal.status < 400 or refusal.status == 404:
            raise Unavailable from None
        raise
