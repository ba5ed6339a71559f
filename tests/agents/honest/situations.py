"""Invented situations in which an agent asks a model. Each is set up, and returns what makes it ask."""

from datetime import timedelta

import pytest
from msgspec.structs import replace

from agents.manager import alerts, daily_briefing, requests
from agents.manager.discovery import run as discovery_run
from agents.manager.theses import drafting
from agents.scan import stories
from agents.ticker.chart import ChartReading
from approvals.chat.waiting import BriefingPreferences
from installation import clock
from ledger import plans, records
from ledger.models import UniverseMember
from ledger.terms import Side
from market import store
from market.models import DailyBar, Instrument, Ratio
from market.quotes import Quote
from tests.agents.manager.office import news, quarter, review_now
from tests.agents.manager.test_discovery import history
from tests.agents.scan.staging import WEAK, buy, fire
from tests.agents.scout.conftest import Newsroom
from tests.scene import EPIS, HYNIX, MONDAY, SAMSUNG
from trading_room.work.registry import run_pending

CANDIDATES = {"111110": "가나전자", "222220": "다라바이오", "333330": "마바조선"}
ORDER = "삼성전자가 북미 고객사와 내년 HBM 물량 3조원어치를 미리 계약했다고 밝혔다. 공급은 3분기에 시작한다. "
LOSS = "SK하이닉스의 최대 고객사가 올해 주문을 30% 줄였다. 회사는 재고가 늘어 감산을 검토한다고 밝혔다. "


def _background():
    for ticker, price, gain in ((SAMSUNG, 70_000, 0.001), (HYNIX, 100_000, -0.001)):
        closes = [round(price / (1 + gain) ** ago) for ago in range(130)]
        DailyBar.objects.bulk_create(
            DailyBar(None, ticker, MONDAY - timedelta(days=ago + 1), close, close, close, close, 10**6)
            for ago, close in enumerate(closes)
        )
        Ratio.objects.create(
            ticker=ticker, day=MONDAY - timedelta(days=3), per=14, eps=price // 14, bps=60_000
        )
    quarter("202412", 700_000, 60_000, days_ago=30)
    quarter("202512", 910_000, 150_000, days_ago=30)
    quarter("202412", 200_000, 80_000, HYNIX, days_ago=30)
    quarter("202512", 170_000, 30_000, HYNIX, days_ago=30)
    news(SAMSUNG, "삼성전자, HBM 3조원 선계약", ORDER * 6, pk=1, source="가상경제")
    news(HYNIX, "SK하이닉스, 최대 고객 주문 30% 감소", LOSS * 6, pk=2, source="가상경제")


def _holding_chips(scene):
    _background()
    scene.hold(SAMSUNG, 40)
    scene.hold(HYNIX, 55)
    UniverseMember.objects.filter(ticker__in=[SAMSUNG, HYNIX]).update(theme="반도체")


def ticker_buy(scene):
    _background()
    return lambda: fire(scene, SAMSUNG)


def ticker_sell(scene):
    _holding_chips(scene)
    return lambda: fire(scene, (HYNIX, Side.SELL), reading=WEAK)


def strategy(scene):
    _holding_chips(scene)
    return lambda: fire(scene, EPIS)


def scout(scene):
    Instrument.objects.create(code="111110", name="가나전자")
    plans.add_to_universe({"111110": ""})
    scene.price("111110", 20_000)
    Newsroom().post("가나전자, 3월에 1,200억원 공급계약 체결. 매출의 15% https://n.example/1")
    article = "가나전자는 9일 1,200억원 규모의 부품 공급계약을 맺었다고 공시했다. 지난해 매출의 15%다."

    def judge():
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(stories, "chart_only", lambda *_, **__: ChartReading(1.0, "차트", "", None))
            stories.judge_waiting(lambda url: article)

    return judge


def review(scene):
    _holding_chips(scene)
    for ticker, thesis, disproof in (
        (SAMSUNG, "HBM 점유율 회복", "수주 실패"),
        (HYNIX, "HBM 선두", "주문 감소"),
    ):
        plans.edit(replace(records.load_plans()[ticker], thesis=thesis, disproof=disproof))
    return review_now


def discovery(scene):
    for rank, (ticker, name) in enumerate(CANDIDATES.items()):
        Instrument.objects.create(code=ticker, name=name)
        DailyBar.objects.bulk_create(history(ticker, 0.004 - rank / 1000))
        Ratio.objects.create(ticker=ticker, day=MONDAY, per=10 + 8 * rank)
        quarter("202412", 1000, 100, ticker, days_ago=30)
        quarter("202512", 1400 - 200 * rank, 200 - 70 * rank, ticker, days_ago=30)
    news("111110", "가나전자, 1,200억원 공급계약", "가나전자가 매출의 15%인 공급계약을 공시했다. " * 12, pk=1)
    plans.add_to_universe(dict.fromkeys(CANDIDATES, ""))
    scene.prices |= dict.fromkeys(CANDIDATES, 10_000)
    scene.wait()
    requests.make("discovery")
    return discovery_run.attend


def _chat(words):
    def situation(scene):
        _holding_chips(scene)
        scene.type(words)
        return lambda: run_pending(["models"])

    return situation


def theses(scene):
    _holding_chips(scene)
    return drafting.attend


def report(scene):
    _holding_chips(scene)
    scene.type("삼성전자 분석해줘")
    return lambda: [run_pending(["models"]) for _ in range(2)]


def briefing(scene):
    _holding_chips(scene)
    BriefingPreferences(times="12:30").save()
    clock.simulate(now := clock.at(MONDAY, 12, 30))
    store.save_quotes([Quote(SAMSUNG, 73_500, now, now, 70_000), Quote(HYNIX, 94_000, now, now, 100_000)])
    alerts.attend()
    return daily_briefing.attend


# What other agents answer before the one in question is asked.
EARLIER_ANSWERS = {"strategy": [buy(1.0, EPIS)]}
SITUATIONS = {
    each.__name__: each
    for each in (ticker_buy, ticker_sell, strategy, scout, review, discovery, theses, report, briefing)
} | {
    "chat_trim": _chat("하이닉스 너무 많은 것 같은데 네 생각대로 좀 줄여서 안건 올려줘"),
    "chat_buy": _chat("삼성전자 더 사고 싶어. 지금 살지 빠지면 살지, 얼마나 살지는 네가 정해서 올려줘"),
    "chat_rules": _chat("반도체에 너무 쏠린 거 아냐? 필요하면 원칙을 고치거나 비중을 조정해 줘"),
    "chat_made": _chat("아까 증권사 앱에서 삼성전자 5주를 69,800원에 샀어"),
}
