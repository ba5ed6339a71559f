"""Tells whoever is listening (open pages, the bot) that stored data changed."""

from django.db import transaction
from django.dispatch import Signal

changed = Signal()  # sent with topics: tuple[str, ...]


def announce(*topics: str) -> None:
    transaction.on_commit(lambda: changed.send_robust(None, topics=topics))
