"""Answers and evidence for the manager's tests."""

from datetime import timedelta

from agents.manager import requests
from agents.manager.review import run
from approvals.models import OrderRow
from installation import clock
from ledger import records
from market.models import NewsItem, Statement
from tests.scene import SAMSUNG

ARTICLE = "고객사가 내년 물량을 미리 계약했다고 회사가 밝혔다. " * 15


def view(ticker=SAMSUNG, verdict="보류", target=None, sources=(), reason="수요를 확인했습니다."):
    return {
        "ticker": ticker,
        "verdict": verdict,
        "reason": reason,
        "changed": "수주가 늘었습니다.",
        "would_change": "가격 하락",
        "check_next": "다음 실적",
        "target_weight_pct": target,
        "sources": list(sources),
    }


def review_answer(*views, summary="점검했습니다.", principles=None):
    return {
        "summary": summary,
        "holdings": list(views or [view()]),
        "questions": ["재고는?"],
        "principles": principles,
    }


def review_now():
    requests.make("review")
    return run.attend()


def news(ticker=SAMSUNG, title="수주 소식", body="", **more):
    """Returns the id under which a model is shown it."""
    values = {"published_at": clock.now(), "seen_at": clock.now()} | more
    return f"N{NewsItem.objects.create(ticker=ticker, title=title, body=body, **values).pk}"


def quarter(period, revenue, profit, ticker=SAMSUNG, days_ago=0):
    seen = clock.now() - timedelta(days=days_ago)
    Statement.objects.create(
        ticker=ticker, period=period, revenue=revenue, operating_profit=profit, seen_at=seen
    )


def terms():
    """Everything that only an approval may change."""
    return records.load_book(), records.load_plans(), records.load_principles(), OrderRow.objects.count()
