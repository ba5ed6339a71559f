"""Take the scout's stories that passed the gate through the web check, the chart and the judge."""

import time
from dataclasses import asdict, replace
from datetime import timedelta

from django.db import transaction
from django.db.models import QuerySet

from agents.llm import gateway
from agents.llm.allowance import Priority
from agents.scan import urgent
from agents.scout.models import FRESH, RULES, Message, Signal
from agents.scout.preferences import ScoutPreferences
from agents.scout.steps import checking
from agents.scout.steps.checking import Finding, ReadArticle
from agents.scout.steps.sifting import unchecked_signal
from agents.ticker.chart import chart_only
from installation import changes, clock, wording
from ledger import plans
from ledger.records import load_book, load_universe
from ledger.terms import Plan
from market import listing
from market.feed import current_feed
from market.venues import venue_of
from market.view import MarketView

Stage = Message.Stage

MOST_ATTEMPTS = 2
TURN_SECONDS = 30  # then other users of the models queue get theirs


def judge_waiting(read_article: ReadArticle) -> bool:
    """Holdings first, then the universe. True if time ran out before the stories did."""
    waiting = Message.objects.filter(stage=Stage.WAITING)
    stale = clock.now() - FRESH
    waiting.filter(posted_at__lt=stale).exclude(retried_at__gte=stale).update(stage=Stage.UNDECIDED)
    urgent.run_waiting()
    if not (messages := list(waiting.select_related("channel").order_by("posted_at", "pk"))):
        return False
    judge, deadline = _Judge(read_article), time.monotonic() + TURN_SECONDS
    for message in sorted(messages, key=judge.rank):
        if time.monotonic() > deadline and judge.judged:
            return True
        judge.take(message)
    return False


class _Judge:
    def __init__(self, read_article: ReadArticle) -> None:
        self.read_article = read_article
        self.preferences = ScoutPreferences.load()
        self.held, self.universe = load_book().positions.keys(), load_universe().keys()
        self.judged = 0
        self.model_is_down = False

    def rank(self, message: Message) -> tuple[bool, bool, bool]:
        """Reposts come last, when their originals have been checked."""
        subjects = message.subjects
        return bool(message.repost_of_id), self.held.isdisjoint(subjects), self.universe.isdisjoint(subjects)

    def take(self, message: Message) -> None:
        names = listing.names(message.subjects)
        if not (findings := self._check(message, names)):
            return
        current_feed().refresh_bars(list(findings))
        signals = [self._signal(message, ticker, names[ticker], found) for ticker, found in findings.items()]
        with transaction.atomic():
            if Message.objects.filter(pk=message.pk, stage=Stage.WAITING).update(stage=Stage.JUDGED):
                for signal in signals:
                    signal.save()
                    self._watch(signal)
                    _unwatch(signal)
            changes.announce("scout")
        self.judged += 1
        urgent.run_waiting()

    def _priority(self, message: Message) -> Priority:
        return "routine" if self.held.isdisjoint(message.subjects) else "holding"

    def _check(self, message: Message, names: dict[str, str]) -> dict[str, Finding] | None:
        """None leaves the story waiting."""
        if message.repost_of_id:
            if Message.objects.filter(pk=message.repost_of_id, stage=Stage.WAITING).exists():
                return None
            return checking.as_before(message) or checking.unchecked(
                message, "지난 소식을 다시 올린 글입니다."
            )
        if not gateway.has_model("scout"):
            return checking.by_rule(message, names, self.read_article)
        if why := self._why_no_model(message):
            return checking.unchecked(message, why)
        if self.model_is_down:
            return None
        try:
            return checking.by_model(message, names, self.read_article, self._priority(message))
        except gateway.NoDecision as failure:
            if failure.capped:
                return checking.unchecked(message, failure.cause)
            self.model_is_down = True
            attempts = message.attempts + bool(failure.call_id)
            stage = Stage.UNDECIDED if attempts >= MOST_ATTEMPTS else Stage.WAITING
            Message.objects.filter(pk=message.pk).update(attempts=attempts, stage=stage)
            changes.announce("scout")
            return None

    def _why_no_model(self, message: Message) -> str:
        if message.backfilled:
            return "채널을 추가할 때 불러온 글에는 모델을 쓰지 않습니다."
        buyable = (self.held | self.universe) & message.subjects.keys()
        if not buyable and not self.preferences.model_outside_universe:
            return "유니버스 밖 종목이라 모델 호출을 아꼈습니다."
        if not gateway.may_call("scout", self._priority(message)):
            return "오늘 쓸 수 있는 스카우트 호출을 다 써서 확인하지 못했습니다."
        return ""

    def _signal(self, message: Message, ticker: str, name: str, finding: Finding) -> Signal:
        if clock.now() - message.posted_at > FRESH and finding.ceiling == "BUY_CANDIDATE":
            finding = replace(
                finding, ceiling="WATCH", evidence_kr=f"하루 넘게 지난 소식입니다. {finding.evidence_kr}"
            )
        signal = unchecked_signal(message, ticker, name)
        for field, value in asdict(finding).items():
            setattr(signal, field, value)
        scale, web = self.preferences.scale, finding.web_verified
        signal.scale = asdict(scale)
        # A model reads the chart only where its answer could make a candidate of a story it has just checked.
        promising = scale.grade(1, web, finding.stance, finding.ceiling) == "BUY_CANDIDATE"
        by_rule = finding.llm_provider == RULES or bool(message.repost_of_id) or not promising
        try:
            chart = chart_only(ticker, MarketView(clock.now()), by_rule=by_rule)
            signal.chart_summary = chart.summary if chart else _why_no_chart(ticker)
        except gateway.NoDecision as failure:
            chart, signal.chart_summary = None, f"종목 에이전트가 답하지 못해 0으로 칩니다. {failure.cause}"
        if chart:
            signal.chart_strength, signal.chart_call = chart.strength, chart.call_id
        signal.conviction = scale.conviction(message.reliability, web, signal.chart_strength or 0)
        signal.recommendation = scale.grade(signal.conviction, web, finding.stance, finding.ceiling)
        return signal

    def _watch(self, signal: Signal) -> None:
        if signal.recommendation != "BUY_CANDIDATE" or signal.ticker not in self.universe:
            return
        story = signal.message.repost_of or signal.message
        if _confirmed_bad_news(signal.ticker).filter(message__posted_at__gt=story.posted_at).exists():
            return
        # A plan's thesis reaches prompts as the owner's own words, so none of the post goes into it.
        thesis = f"스카우트 매수 후보 ({wording.moment(signal.as_of)}, 확신도 {signal.conviction:.2f})"
        until = signal.as_of + timedelta(days=self.preferences.watch_days)
        if plans.watch(Plan(signal.ticker, thesis=thesis), until=until):
            Signal.objects.filter(pk=signal.pk).update(watch_until=until)
            changes.announce("plans")


def _why_no_chart(ticker: str) -> str:
    venue = venue_of(ticker)
    if venue.has_minute_bars:
        return "분봉이 없어 0으로 칩니다."
    return f"{venue.label} 주식은 분봉을 받지 않아 차트를 읽지 않았습니다. 확신도는 소식만으로 매깁니다."


def _confirmed_bad_news(ticker: str) -> QuerySet[Signal]:
    return Signal.objects.filter(ticker=ticker, stance="bearish", web_verified=1, message__repost_of=None)


def _unwatch(signal: Signal) -> None:
    """Only the scout's own watch ends, and only if no better news has been posted since."""
    if not _confirmed_bad_news(signal.ticker).filter(pk=signal.pk).exists():
        return
    candidates = Signal.objects.filter(ticker=signal.ticker, recommendation="BUY_CANDIDATE")
    later = candidates.filter(message__repost_of=None, message__posted_at__gt=signal.message.posted_at)
    if not later.exists() and plans.end_watch(signal.ticker):
        candidates.filter(watch_until__gt=signal.as_of).update(watch_until=signal.as_of)
