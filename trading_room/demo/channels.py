"""Two invented channels. They peek at the invented market's future: one to be mostly right, one mostly wrong."""

import random
from collections.abc import Collection, Iterator
from datetime import datetime, timedelta
from functools import cache
from typing import NamedTuple
from urllib.parse import urlsplit

from agents.scout.models import Channel, Message, UrgentAudit
from agents.scout.preferences import ScoutPreferences
from agents.scout.scoring.calibration import Yardstick
from agents.scout.sources.links import FetchError
from agents.scout.sources.post import Post
from agents.scout.steps import polling
from agents.scout.steps.settling import histories_in
from agents.ticker.chart import chart_only
from installation import clock
from ledger.records import load_plans, load_universe
from market.calendar import load_calendar
from market.models import DailyBar, Instrument
from market.venues import US
from market.view import MarketView

NEWS_HOST, RUMOUR_HOST = "news.example", "rumour.example"
POSTING_HOURS = (8, 11, 14)
SCOOP_MINUTES = (10, 25, 40, 55)
BETWEEN_SCOOPS = timedelta(days=3)
LOOK_BACK = timedelta(days=75)


class Voice(NamedTuple):
    title: str
    right: float  # how often it picks a share that is about to rise
    minute: int
    lines: tuple[str, ...]


GOOD = Voice(
    "공시 읽는 부엉이",
    0.87,
    20,
    (
        "{name}, {amount}억원 규모 공급계약 체결\n최근 매출액의 {share}%에 해당합니다. 납품은 {month}월부터입니다.\n{news}",
        "{name} {quarter}분기 영업이익 {amount}억원, 전년보다 {share}% 증가\n시장 예상을 상회했습니다.\n{news}",
        "{name}, {amount}억원 들여 생산 라인 증설\n{month}월에 완공하면 생산 능력이 {share}% 늘어납니다.\n{news}",
        "{name}, {amount}억원 규모 수주 취소\n{quarter}분기 매출의 {share}%가 빠질 수 있습니다.\n{news}",
        "간밤 미국 증시는 보합이었습니다. 오늘은 눈에 띄는 공시가 없네요.",
    ),
)
BAD = Voice(
    "내일의 상한가",
    0.1,
    45,
    (
        "{name} {amount}억 수주 임박!!\n{month}월 안에 {share}% 급등 봅니다. 아직 안 늦었습니다",
        "[단독] {name} 대기업과 {amount}억원 공급계약설\n목표 수익 {share}%\n{rumour}",
        "{name} 오늘 심상치 않습니다. 아는 분만 담으세요",
        "{name} 세력 들어왔습니다 가즈아",
        "무료 리딩방 오늘까지만 모십니다",
    ),
)
GOOD_NAME, BAD_NAME = "demo_owl", "demo_rocket"
VOICES = {GOOD_NAME: GOOD, BAD_NAME: BAD}


class Author:
    def __init__(self) -> None:
        self.names = dict(
            Instrument.objects.exclude(market=US.market).order_by("code").values_list("code", "name")
        )
        self.histories = histories_in(DailyBar.objects.filter(day__gte=clock.today() - LOOK_BACK))

    def post(self, channel: str, at: datetime, among: Collection[str] = (), line: int | None = None) -> Post:
        """The same moment always gives the same post."""
        voice, number = VOICES[channel], int(at.timestamp()) // 60
        dice = random.Random(f"{channel}{number}")
        rises, tickers = dice.random() < voice.right, list(among or self.names)
        outcomes = {ticker: Yardstick().outcome(at, self.histories[ticker]) for ticker in tickers}
        fitting = [ticker for ticker, outcome in outcomes.items() if outcome and outcome.hit == rises]
        if line is None:
            line = dice.randrange(len(voice.lines)) if fitting else -1
        text = voice.lines[line].format(
            name=self.names[dice.choice(fitting or tickers)],
            amount=dice.randrange(120, 990),
            share=dice.randrange(11, 48),
            month=at.month % 12 + 1,
            quarter=((at.month - 1) // 3 - 1) % 4 + 1,
            news=f"https://{NEWS_HOST}/{number}",
            rumour=f"https://{RUMOUR_HOST}/{number}",
        )
        return Post(channel, number, at, text)


def moments(voice: Voice, after: datetime, until: datetime) -> Iterator[datetime]:
    first = clock.day_of(after)
    for day in (first + timedelta(days=offset) for offset in range((until.date() - first).days + 1)):
        for hour in POSTING_HOURS if day.weekday() < 5 else ():
            if after < (at := clock.at(day, hour, voice.minute)) <= until:
                yield at


def publish() -> bool:
    """Store what the channels have said since they were last read. False if that is nothing."""
    now, said, author = clock.now(), False, cache(Author)
    for channel in Channel.objects.filter(name__in=VOICES, active=True):
        posts = [
            author().post(channel.name, at)
            for at in moments(VOICES[channel.name], channel.read_at or now, now)
        ]
        if channel.name == GOOD_NAME and now.minute in SCOOP_MINUTES and (scoops := _scoops()):
            posts.append(author().post(channel.name, now, scoops, line=0))
        if posts:
            polling.store(channel, posts)
            said = True
    return said


def has_strong_chart(ticker: str) -> bool:
    chart = chart_only(ticker, MarketView(clock.now()), by_rule=True)
    return bool(chart and chart.strength >= ScoutPreferences.load().urgent_strength)


def _scoops() -> list[str]:
    """Every few days the good channel looks for a share that will take the urgent chain to its end."""
    ended = (UrgentAudit.Result.PLAN_CREATED, UrgentAudit.Result.NO_CAPACITY)
    lately = UrgentAudit.objects.filter(result__in=ended, at__gt=clock.now() - BETWEEN_SCOOPS)
    if not load_calendar().is_continuous(clock.now()) or lately.exists():
        return []
    owned = {ticker for ticker, plan in load_plans().items() if plan.anchor}
    return [ticker for ticker in sorted(load_universe().keys() - owned) if has_strong_chart(ticker)]


def article(url: str) -> str:
    """The invented newspaper bears the good channel out; the bad one's links lead nowhere."""
    address = urlsplit(url)
    if address.hostname != NEWS_HOST:
        raise FetchError("서버가 HTTP 404로 답했습니다")
    return Message.objects.get(channel__name=GOOD_NAME, number=address.path.strip("/")).text
