from datetime import timedelta
from decimal import Decimal

import pytest

from agents.manager import alerts
from approvals.models import Message
from installation import clock
from ledger import plans
from ledger.models import PlanRow
from ledger.terms import Plan
from market import store
from market.models import DailyBar
from market.quotes import Quote
from market.sources.models import Dividend
from tests.agents.manager.office import news
from tests.scene import EPIS, HYNIX, MONDAY, SAMSUNG
from trading_room.work.registry import known_work


@pytest.fixture(autouse=True)
def held(scene):
    """삼성전자 is held with no target, SK하이닉스 targeted, and 삼성에피스홀딩스 only watched."""
    scene.hold(SAMSUNG, 10)
    PlanRow.objects.filter(ticker=SAMSUNG).update(anchor=0)


def spoken(prices=None, at=(11, 0), day=MONDAY, traded=None):
    """What is said of these prices, each against a last close of 100,000."""
    clock.simulate(now := clock.at(day, *at))
    store.save_quotes(
        Quote(ticker, price, traded or now, now, 100_000) for ticker, price in (prices or {}).items()
    )
    last = Message.objects.latest("pk").pk
    alerts.attend()
    return list(Message.objects.filter(pk__gt=last).values_list("text", flat=True))


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(("at", "edge"), [((11, 0), 3_000), ((15, 30), 4_000)])
def test_a_move_past_the_edge_speaks_once(sign, at, edge):
    assert spoken({SAMSUNG: 100_000 + sign * edge}, at) == []
    assert len(spoken({SAMSUNG: 100_000 + sign * (edge + 1)}, at)) == 1
    assert spoken({SAMSUNG: 100_000 + sign * edge * 3}, at) == []


def test_each_direction_kind_and_day_has_its_own_turn():
    assert "삼성전자 장중 +3.50% · 103,500원 · 10주 보유" in spoken({SAMSUNG: 103_500})[0]
    assert "장중 -5.00%" in spoken({SAMSUNG: 95_000}, (13, 0))[0]
    assert "종가 -5.00%" in spoken({SAMSUNG: 95_000}, (15, 31))[0]
    assert spoken(at=(9, 1), day=MONDAY + timedelta(days=1)) == []
    assert len(spoken({SAMSUNG: 95_000}, day=MONDAY + timedelta(days=1))) == 1


def test_moves_merge_into_one_quiet_message_without_other_stocks():
    [text] = spoken({SAMSUNG: 104_000, HYNIX: 90_000, EPIS: 120_000, "035720": 80_000})
    assert [line.split()[0] for line in text.splitlines()[1:]] == ["SK하이닉스", "삼성전자"]
    assert not Message.objects.latest("pk").rings


def test_other_stocks_and_news_never_speak(scene):
    for ticker in (SAMSUNG, EPIS, "035720"):
        news(ticker, "속보: 주가 급락")
    assert spoken({EPIS: 120_000, "035720": 80_000}) == []
    said = scene.said
    for kind in ("review", "earnings_notes", "move_alerts"):
        known_work()[kind].run()
    assert scene.said == said


def test_a_suspected_split_is_not_a_move():
    PlanRow.objects.filter(ticker=SAMSUNG).update(suspended=True)
    assert spoken({SAMSUNG: 20_000}) == []


def test_only_the_real_close_counts_as_the_close():
    assert spoken({SAMSUNG: 110_000}, (15, 30), traded=clock.at(MONDAY, 15, 19)) == []
    assert spoken({SAMSUNG: 110_000}, (18, 0)) == []
    DailyBar.objects.create(ticker=SAMSUNG, day=MONDAY, open=1, high=1, low=1, close=105_000, volume=1)
    assert "종가 +5.00%" in spoken(at=(18, 1))[0]


def test_a_us_session_is_one_day_across_korean_midnight():
    PlanRow.objects.create(ticker="NVDA", anchor=Decimal(5), owner_anchor=5, created_at=clock.now())
    tuesday = MONDAY + timedelta(days=1)
    assert "NVDA 장중" in spoken({"NVDA": 105_000}, (23, 0))[0]
    assert spoken({"NVDA": 106_000}, (1, 0), tuesday) == []
    assert "NVDA 종가" in spoken({"NVDA": 106_000}, (5, 0), tuesday)[0]


def closed_on_friday(ticker, won, **more):
    prices = dict.fromkeys(("open", "high", "low", "close"), won)
    DailyBar.objects.create(ticker=ticker, day=MONDAY - timedelta(days=3), volume=9, **prices, **more)


def spoken_of_qqq(dollars, hour, rate=1_400):
    """In Monday's New York session, after a close of $100 at 1,300 won."""
    plans.watch(Plan("QQQ"))
    PlanRow.objects.filter(ticker="QQQ").update(anchor=5)
    now = clock.at(MONDAY + timedelta(days=hour < 12), hour)
    quote = Quote("QQQ", dollars * rate, now, now, 100 * rate, usd_price=dollars, usd_krw=Decimal(rate))
    store.save_quotes([quote])
    return spoken(at=(hour, 0), day=now.date())


def test_a_us_move_is_in_dollars_and_speaks_once_across_korean_midnight():
    closed_on_friday("QQQ", 130_000, usd_close=100)
    assert spoken_of_qqq(100, 23) == []
    assert "장중 -5.00% · $95.00" in spoken_of_qqq(95, 23)[0]
    assert spoken_of_qqq(94, 2) == []


def test_a_distribution_is_no_fall():
    closed_on_friday("QQQ", 130_000, usd_close=100)
    Dividend.objects.create(ticker="QQQ", ex_day=MONDAY, per_share=5)
    assert spoken_of_qqq(95, 23) == []
    assert "장중 -5.26%" in spoken_of_qqq(90, 2)[0]


@pytest.mark.parametrize(("close", "price"), [(100_000, 95_000), (105_000, 100_000)])
def test_a_distribution_comes_off_a_korean_base_price_once(close, price):
    closed_on_friday(SAMSUNG, close)
    Dividend.objects.create(ticker=SAMSUNG, ex_day=MONDAY, per_share=5_000)
    assert spoken({SAMSUNG: price}) == []
