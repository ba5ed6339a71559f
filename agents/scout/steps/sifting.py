"""Put new messages through the free steps, and record the bullish calls among them as samples."""

from collections import defaultdict
from datetime import datetime, timedelta

from django.db import transaction

from agents.scout.companies.listed import companies
from agents.scout.companies.matcher import fold
from agents.scout.models import FRESH, Message, Sample, Signal
from agents.scout.preferences import ScoutPreferences
from agents.scout.scoring.calibration import SAMPLE_SPACING, is_new_sample
from agents.scout.scoring.reposts import MEMORY, Stories, Story
from agents.scout.scoring.screening import Screened, screen
from installation import changes, clock
from ledger.records import load_account
from market.calendar import load_calendar
from market.feed import current_feed
from market.venues import KRX, venue_of

Stage = Message.Stage

JUST_POSTED = timedelta(minutes=10)
BATCH = 500


def sift() -> list[Message]:
    """One batch, oldest first, so that the first to tell a story is its original."""
    new = Message.objects.filter(stage=Stage.NEW).exclude(
        backfilled=True, channel__backfill_before__isnull=False
    )
    messages = list(new.select_related("channel").order_by("posted_at", "pk")[:BATCH])
    if not messages or not (matcher := companies()).names:
        return []
    gate, now = ScoutPreferences.load().gate, clock.now()
    stories = _stories_around(messages)
    for message in messages:
        screened = screen(message.post, matcher, gate)
        message.stage = _stage(screened, fresh=now - message.posted_at <= FRESH)
        message.subjects = screened.subjects
        message.reliability, message.reliability_reason = (
            screened.reliability.score,
            screened.reliability.reason,
        )
        if message.stage in (Stage.WAITING, Stage.HISTORY):
            story = screened.story(message.posted_at)
            message.repost_of_id = stories.original_of(story)
            if not message.repost_of_id:
                stories.add(message.pk, story)
    samples = _samples(messages)
    _note_prices(samples, now)
    rejected = [
        unchecked_signal(message, ticker, matcher.names[ticker])
        for message in messages
        if message.stage == Stage.UNRELIABLE and now - message.posted_at <= FRESH
        for ticker in message.subjects
    ]
    with transaction.atomic():
        fields = ["stage", "subjects", "reliability", "reliability_reason", "repost_of"]
        Message.objects.bulk_update(messages, fields, batch_size=50)
        Sample.objects.bulk_create(samples)
        Signal.objects.bulk_create(rejected)
        changes.announce("scout")
    return messages


def unchecked_signal(message: Message, ticker: str, name: str) -> Signal:
    """A signal as it stands at the reliability gate: rejected, until later steps say more."""
    account = load_account()
    return Signal(
        message=message,
        ticker=ticker,
        company_name=name,
        source_reliability=message.reliability,
        reliability_reason=message.reliability_reason,
        stance=message.subjects[ticker],
        recommendation="REJECT",
        evidence_kr="신뢰도가 기준에 못 미쳐 링크도 모델도 쓰지 않았습니다.",
        mode="demo" if clock.is_simulated() else account.mode if account else "",
        session_id=clock.today().isoformat(),
        as_of=clock.now(),
    )


def _stage(screened: Screened, fresh: bool) -> Stage:
    if not screened.post.text:
        return Stage.NO_TEXT
    if not screened.subjects:
        return Stage.IN_PASSING if screened.tickers else Stage.NO_COMPANY
    if not screened.reliability.passed:
        return Stage.UNRELIABLE
    return Stage.WAITING if fresh else Stage.HISTORY


def _stories_around(messages: list[Message]) -> Stories[int]:
    stories: Stories[int] = Stories()
    told = Message.objects.filter(
        stage__in=(Stage.HISTORY, Stage.WAITING, Stage.JUDGED),
        repost_of=None,
        posted_at__range=(messages[0].posted_at - MEMORY, messages[-1].posted_at),
    )
    for each in told.select_related("channel").defer("raw_html").order_by("posted_at"):
        stories.add(
            each.pk, Story.of(each.posted_at, list(each.subjects), fold(each.text), each.post.sources)
        )
    return stories


def _samples(messages: list[Message]) -> list[Sample]:
    """The stance is the rule's for live and back-filled posts alike, so that their samples are comparable."""
    sampled = defaultdict(list)
    near = Sample.objects.filter(called_at__gt=messages[0].posted_at - SAMPLE_SPACING)
    for channel, ticker, at in near.values_list("channel", "ticker", "called_at"):
        sampled[channel, ticker].append(at)
    samples = []
    for message in messages:
        if message.stage not in (Stage.WAITING, Stage.HISTORY) or message.repost_of_id:
            continue
        for ticker, stance in message.subjects.items():
            if stance == "bullish" and is_new_sample(message.posted_at, sampled[message.channel_id, ticker]):
                sampled[message.channel_id, ticker].append(message.posted_at)
                samples.append(
                    Sample(
                        message=message,
                        channel=message.channel,
                        ticker=ticker,
                        called_at=message.posted_at,
                        backfilled=message.backfilled,
                    )
                )
    return samples


def _note_prices(samples: list[Sample], now: datetime) -> None:
    """A quote is the first tradable price only if the post is minutes old and the market is open.

    A US share is taken at its next open, since each of its quotes is a request.
    """
    calendar = load_calendar()
    live = [
        each
        for each in samples
        if now - each.called_at <= JUST_POSTED
        and calendar.is_open(each.called_at)
        and venue_of(each.ticker) is KRX
    ]
    if not live or not calendar.is_open(now):
        return
    quotes = current_feed().quotes({sample.ticker for sample in live})
    for sample in live:
        quote = quotes.get(sample.ticker)
        if (
            quote
            and not quote.halted
            and quote.price != quote.upper
            and clock.day_of(quote.at) == clock.day_of(now)
        ):
            sample.seen_price, sample.seen_base = quote.price, quote.base_price
