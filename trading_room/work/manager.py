from agents.manager import alerts, conversation, earnings
from agents.manager.discovery import run as discovery
from agents.manager.review import run as review
from installation import clock
from trading_room.work.registry import job, routine


@job("converse", queue="models")
def converse(message_id: int) -> None:
    conversation.converse(message_id)


@routine("review", minutes=60, queue="models", demo=True)
def review_holdings() -> None:
    review.attend()


@routine("discovery", minutes=60, queue="models", demo=True)
def discover() -> None:
    discovery.attend()


@routine("earnings_notes", minutes=60, queue="models", demo=True)
def note_earnings() -> None:
    earnings.attend()


@routine("move_alerts", minutes=1, queue="market", demo=True)
def alert_on_moves() -> None:
    alerts.attend()


@routine("research_feeds", minutes=60, queue="data")
def read_feeds(feed_id: int | None = None) -> None:
    from agents.manager.research import feeds

    if not clock.is_simulated():
        feeds.read_feeds(feed_id)
