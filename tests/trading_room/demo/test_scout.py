from datetime import date, timedelta

from agents.scout import channels
from agents.scout.models import Message, Signal, UrgentAudit
from approvals import intake
from installation import clock
from trading_room.demo import invented, stage
from trading_room.demo.seeds import scout as scout_seed
from trading_room.work import scout
from trading_room.work.registry import run_pending


def test_the_demo_has_a_proven_and_a_quarantined_channel_and_their_news_leads_to_a_card(db, monkeypatch):
    monkeypatch.setattr(stage, "SEEDS", [scout_seed.seed])
    monkeypatch.setattr(invented, "DAYS_OF_HISTORY", 2)
    monkeypatch.setattr(invented, "DAYS_AHEAD", 8)
    try:
        demo = stage.stage(invented.invent(date(2026, 12, 25)))
        assert [each.status for each in channels.standings(demo.now).values()] == ["verified", "quarantined"]
        assert {"BUY_CANDIDATE", "REJECT"} <= set(Signal.objects.values_list("recommendation", flat=True))
        raised = UrgentAudit.objects.exclude(card=None)
        assert not raised.exists()
        while not raised.exists() and clock.now() < demo.now + timedelta(days=5):
            clock.simulate(clock.now() + timedelta(minutes=5))
            scout.poll()
            run_pending(["data", "models"])
        assert Message.objects.filter(posted_at__gt=demo.now).exists()
        assert intake.card(raised.get().card).draft.kind is intake.Kind.ROTATION
    finally:
        clock.simulate(None)
