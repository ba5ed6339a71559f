from agents.manager import alerts, conversation, daily_briefing, earnings, price_alerts, reporting
from agents.manager.discovery import run as discovery
from agents.manager.review import run as review
from agents.manager.theses import drafting, watching
from installation import clock
from ledger.following import followed
from market.dossier import collect


def converse(message_id: int) -> None:
    conversation.converse(message_id)


def review_holdings() -> None:
    review.attend()


def discover() -> None:
    discovery.attend()


def note_earnings() -> None:
    earnings.attend()


def draft_theses() -> None:
    drafting.attend()


def watch_theses() -> None:
    watching.attend()


def write_report(ticker: str) -> None:
    reporting.serve(ticker)


def alert_on_moves() -> None:
    alerts.attend()
    price_alerts.attend()


def brief() -> None:
    daily_briefing.attend()


def read_feeds(feed_id: int | None = None) -> None:
    from agents.manager.research import feeds

    if not clock.is_simulated():
        feeds.read_feeds(feed_id)


def collect_dossiers() -> None:
    tickers = followed()
    collect.refresh(tickers.owned + tickers.watched, tickers.universe)
