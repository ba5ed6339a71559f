from benchmarks.pages import history, tour


def test_no_page_asks_more_queries_of_a_longer_history(demo, owner_client, settings):
    settings.DEMO = False
    days = history.days_before(demo.opened_at, 30)
    history.add_history(days[-10:], plans=15)
    before = {path: tour.visit(owner_client, path) for _, path in tour.routes()}
    history.add_history(days[:-10], plans=30)
    after = {path: tour.visit(owner_client, path) for path in before}
    assert before["/"] > 0
    assert {path: (before[path], count) for path, count in after.items() if count > before[path]} == {}
