from datetime import date

from benchmarks.pages import history, tour
from installation import clock
from trading_room.demo import invented, stage


def test_no_page_asks_more_queries_of_a_longer_history(owner_client, monkeypatch):
    monkeypatch.setattr(invented, "DAYS_AHEAD", 2)
    try:
        days = history.days_before(stage.stage(invented.invent(date(2026, 12, 22))).opened_at, 30)
        history.add_history(days[-10:], plans=15)
        before = {path: tour.visit(owner_client, path) for _, path in tour.routes()}
        history.add_history(days[:-10], plans=30)
        after = {path: tour.visit(owner_client, path) for path in before}
    finally:
        clock.simulate(None)
    assert before["/"] > 0
    assert {path: (before[path], count) for path, count in after.items() if count > before[path]} == {}
