import pytest

from approvals import intake, room
from approvals.core.cards import Status
from installation import clock
from installation.problems import Problem
from ledger.models import BookEntry
from market.models import StoredQuote
from trading_room.demo import controls, stage, world
from trading_room.upkeep.verify import verify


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
