from datetime import timedelta
from decimal import Decimal

import pytest
from pydantic import ValidationError

from agents.manager import alerts, conversation, daily_briefing
from approvals import intake
from approvals.chat.waiting import BriefingPreferences
from approvals.core.cards import Author, Draft, Kind
from approvals.models import Message
from approvals.telegram import outbox
from approvals.telegram.models import Outgoing, Pairing
from installation import clock
from ledger.book import EntryKind
from ledger.postings import Posting
from ledger.records import load_portfolio
from market import store
from market.feed import SimulatedFeed
from market.models import DailyBar, Instrument, Level, NewsItem
from market.quotes import Quote
from market.view import MarketView
from tests.scene import EPIS, HYNIX, MONDAY, SAMSUNG


@pytest.fixture(autouse=True)
def looks_twice(scene):
    scene.hold(SAMSUNG, 10)
    BriefingPreferences(times="21:00 12:30").save()


def briefed(hour, minute=0, days=0, price=None):
    clock.simulate(now := clock.at(MONDAY + timedelta(days), hour, minute))
    store.save_quotes([Quote(SAMSUNG, price or 70_000, now, now, 70_000)])
    last = Message.objects.latest("pk").pk
    alerts.attend()
    daily_briefing.attend()
    return list(Message.objects.filter(pk__gt=last).values_list("text", flat=True))


def story(title):
    at = clock.at(MONDAY, 9)
    return NewsItem.objects.create(
        ticker=SAMSUNG, title=title, source="한국경제", published_at=at, seen_at=at
    )


def test_times_are_tidied_or_refused():
    assert BriefingPreferences(times="21:00,8:05 21:00").times == "08:05, 21:00"
    with pytest.raises(ValidationError):
        BriefingPreferences(times="점심")


def test_it_comes_once_at_each_time_and_is_one_line_with_nothing_to_say():
    assert briefed(12, 25) == []
    [lunch] = briefed(12, 30)
    assert "삼성전자 10주 매수 · 70,100원" in lunch and "오늘 -1,105원" in lunch
    assert briefed(12, 35) == []
    [night] = briefed(21)
    assert "\n" not in night and "총자산 19,998,895원" in night


def test_a_long_missed_one_and_an_empty_weekend_are_passed_over():
    assert briefed(17) == []
    assert len(briefed(21, days=4)) == 1
    assert briefed(12, 30, days=5) == []


def test_a_move_waits_for_it_and_comes_with_its_source(scene):
    story("HBM 공급\n계약")
    assert briefed(11, price=73_500) == []
    card = scene.buy(HYNIX, 3, author=Author.TICKER)
    [text] = briefed(12, 30, price=73_500)
    assert "삼성전자 +5.00% · 73,500원\n  최근 기사: HBM 공급 계약 (한국경제)" in text
    assert f"{card.number}번 SK하이닉스 3주 매수" in text


def test_a_model_gives_reasons_in_one_call_and_only_from_real_stories(model):
    real = story("HBM 공급 계약")
    model.answers(
        {
            "explanations": [
                {"story_id": 999, "reason": "지어낸 말"},
                {"story_id": real.pk, "reason": "공급 계약 소식"},
            ]
        }
    )
    [text] = briefed(12, 30, price=73_500)
    assert "공급 계약 소식 (한국경제)" in text and "지어낸" not in text
    model.fails()
    [unexplained] = briefed(21, price=75_000)[-1:]
    assert "최근 기사: HBM 공급 계약" in unexplained


def test_on_telegram_an_agents_card_waits_for_it_and_a_stop_does_not(scene):
    owner = Pairing.objects.create(bot_id=1, user_id=2, name="주인")

    def delivered():
        letters = outbox.due(Pairing.objects.get(pk=owner.pk))
        for letter in letters:
            outbox.sent(letter, 1)
        return [letter.row.number for letter in letters]

    scene.wait(hours=1)
    idea = scene.buy(HYNIX, 3, author=Author.TICKER)
    assert delivered() == []
    scene.prices[SAMSUNG] = 60_000
    intake.check_stops(scene.wait(minutes=5))
    assert delivered() == [idea.number + 1]
    briefed(12, 30)
    assert delivered() == [None]
    assert set(Outgoing.objects.get(rings=True, ticks__isnull=False).ticks) == {"2", "3"}
    briefed(21)
    assert delivered() == [None]
    again = Outgoing.objects.filter(ticks__isnull=False).latest("pk")
    assert (set(again.ticks), again.rings) == ({"2", "3"}, False)
    assert again.text.endswith(intake.TO_DECIDE)  # the list has the cards, so their lines are left out
    scene.type("현황")
    delivered()
    asked_for = scene.buy(EPIS, 1, author=Author.MANAGER)
    assert delivered() == [asked_for.number]


def test_its_figures_are_at_the_prices_that_it_has_just_fetched(monkeypatch):
    def slow_quotes(_, tickers):
        clock.simulate(now := clock.now() + timedelta(seconds=2))
        store.save_quotes([quote := Quote(SAMSUNG, 60_000, now, now, 70_000)])
        return {SAMSUNG: quote}

    monkeypatch.setattr(SimulatedFeed, "quotes", slow_quotes)
    clock.simulate(clock.at(MONDAY, 12, 30))
    daily_briefing.attend()
    assert "총자산 19,898,895원, 오늘 -101,105원" in Message.objects.latest("pk").text


def test_news_is_only_what_was_held_back_and_is_told_once(scene):
    scene.type("현황")
    intake.report("바로 받은 리뷰\n본문", link="/reviews/1/")
    scene.wait(hours=1)
    intake.report("기다린 리뷰\n본문", link="/reviews/2/")
    [lunch] = briefed(12, 30)
    assert lunch.endswith("새 소식\n· 기다린 리뷰")
    assert "새 소식" not in briefed(21)[0]


def test_the_first_line_has_what_the_us_holdings_did_together(scene):
    Level.objects.create(symbol="USDKRW", day=MONDAY - timedelta(days=3), value=1_000)
    Instrument.objects.bulk_create([Instrument("NVDA", "엔비디아"), Instrument("AAPL", "애플")])
    held = [Posting(EntryKind.HOLDING, each, 1, 100_000, 100_000) for each in ("NVDA", "AAPL")]
    scene.approve(intake.submit(Draft(Kind.ENTRY, Author.OWNER, "", postings=tuple(held))))
    close = clock.at(MONDAY + timedelta(days=1), 5)
    store.save_quotes(
        Quote(ticker, now * 1_000, close, close, base * 1_000, usd_price=Decimal(now), usd_krw=Decimal(1_000))
        for ticker, base, now in [("NVDA", 300, 306), ("AAPL", 100, 98)]
    )
    assert "미국장 내 종목 +1.00%" in briefed(12, 30, days=1)[0]
    assert "미국장" not in briefed(21, days=1)[0]


def test_asking_for_it_gives_the_last_day_and_leaves_the_next_one_whole(scene):
    scene.type("브리핑해줘")
    conversation.converse(Message.objects.latest("pk").pk)
    assert "삼성전자 10주 매수" in scene.said[-1]
    assert "삼성전자 10주 매수" in briefed(12, 30)[0]


def test_a_move_is_told_again_only_if_it_has_changed_or_is_another_days():
    assert "+5.00%" in briefed(12, 30, price=73_500)[0]
    assert "크게 움직인" not in briefed(21, price=73_600)[0]
    assert "+5.00%" in briefed(12, 30, days=1, price=73_500)[0]
    assert "+7.00%" in briefed(21, days=1, price=74_900)[0]


def test_a_quote_outside_the_days_limits_is_no_move_and_values_nothing():
    prices = dict.fromkeys(("open", "high", "low", "close"), 70_000)
    DailyBar.objects.create(ticker=SAMSUNG, day=MONDAY, volume=1, **prices)
    clock.simulate(now := clock.at(MONDAY + timedelta(days=1), 12, 30))
    store.save_quotes([Quote(SAMSUNG, 18_200, now, now, 70_000, 49_000, 91_000)])
    text, _ = daily_briefing.write(MarketView(now), now - timedelta(hours=4))
    assert "크게 움직인" not in text and "종가 포함), 오늘 0원" in text
    assert load_portfolio(MarketView(now)).equity == intake.portfolio().equity == 19_998_895


def test_the_night_counts_us_shares_that_were_sold_in_it(scene):
    Level.objects.create(symbol="USDKRW", day=MONDAY - timedelta(days=3), value=1_000)
    Instrument.objects.create(code="NVDA", name="엔비디아")
    held = Posting(EntryKind.HOLDING, "NVDA", 2, 100_000, 100_000)
    scene.approve(intake.submit(Draft(Kind.ENTRY, Author.OWNER, "", postings=(held,))))
    clock.simulate(now := clock.at(MONDAY + timedelta(days=1), 2))
    store.save_quotes(
        [Quote("NVDA", 95_000, now, now, 100_000, usd_price=Decimal(95), usd_krw=Decimal(1_000))]
    )
    scene.type("엔비디아 2주 92달러에 팔았어")
    scene.approve(*intake.cards(statuses=[intake.Status.OPEN]))
    assert "NVDA" not in scene.book.positions, scene.said
    assert "미국장 내 종목 -8.00%" in briefed(12, 30, days=1)[0]
