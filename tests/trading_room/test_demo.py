import pytest

from approvals import intake, room
from approvals.chat import waiting
from approvals.core.cards import Status
from approvals.models import Message
from installation import clock, tasks
from installation.problems import Problem
from ledger.models import BookEntry
from market.models import StoredQuote
from trading_room.demo import controls, stage, tour, world
from trading_room.upkeep.verify import verify
from trading_room.work.registry import Work


@pytest.fixture(autouse=True)
def demo_mode(db, settings):
    settings.DEMO = True
    yield
    clock.simulate(None)


def test_on_a_holiday_it_opens_with_history_and_a_card_that_fills(demo):
    assert BookEntry.objects.count() > 20
    assert set(StoredQuote.objects.values_list("fetched_at", flat=True)) == {demo.now}
    card = intake.cards(statuses=[Status.OPEN])[0]
    room.hear(room.Line(f"{card.number}번 승인"))
    assert intake.card(card.number).status is Status.FILLED
    controls.advance("bar")
    assert (clock.now() - demo.now).seconds == 300
    before = len(intake.cards())
    controls.advance("card")
    assert len(intake.cards()) > before
    assert verify() == []


def test_every_stop_of_the_tour_has_what_it_tells_of(demo, owner_client):
    assert len(intake.cards(statuses=[Status.OPEN])) >= 3 and intake.standing_orders()
    assert waiting.is_briefing(Message.objects.latest("pk"))
    assert tour.STOPS[0].title in owner_client.get("/").text
    for number, stop in enumerate(tour.STOPS):
        page = owner_client.post("/demo/tour/", {"stop": number}, follow=True).text
        assert stop.title in page and f'id="{stop.part or "content"}"' in page
    closed = owner_client.post("/demo/tour/", {"stop": "", "at": "//elsewhere.invalid/"}, follow=True)
    assert closed.redirect_chain == [("/", 302)] and 'class="tour"' not in closed.text


def test_a_file_plays_a_day_at_a_time_to_its_end(tmp_path):
    path = tmp_path / "bars.csv"
    lines = [
        f"005930,2026-03-{day:02} 09:{minute:02},100,100,100,100,5" for day in (9, 10) for minute in (0, 5)
    ]
    path.write_text("\n".join(["ticker,time,open,high,low,close,volume", *lines]))
    assert stage.stage(world.from_file(path)).names == {"005930": "삼성전자"}
    assert "bars.csv" in controls.label()
    assert controls.advance("day") == "3월 10일 09:05입니다."
    assert "새 안건이 없었습니다" in controls.advance("card")
    with pytest.raises(Problem, match="끝났습니다"):
        controls.advance("bar")


def test_a_routine_does_not_run_beside_a_job_of_its_own_kind(demo, monkeypatch):
    beside = []
    asks = Work("asks", tasks.JUDGE_SIGNALS.enqueue, "market", 5)
    judges = Work(
        tasks.JUDGE_SIGNALS.kind, lambda: beside.append(tasks.JUDGE_SIGNALS.is_waiting()), "models", 5
    )
    monkeypatch.setattr(controls, "routines", lambda: [asks, judges])
    controls.advance("bar")
    assert beside and not any(beside)
