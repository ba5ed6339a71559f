"""Setting a demo up: its market stored, some weeks already lived, and a card waiting."""

from collections import defaultdict
from datetime import date

from django.db import transaction

from agents.scan import live, log
from approvals.core import declining
from approvals.core.cards import Author, Card, Draft, Kind, Status
from approvals.core.events import Action
from approvals.execution.opening import open_account
from approvals.execution.saving import save
from installation import clock, state
from ledger.plans import add_to_universe
from ledger.sizing import By, Intent
from ledger.terms import Side
from market import store
from market.bars import Bars
from market.calendar import REGULAR, Calendar
from market.feed import current_feed
from market.models import CalendarOverride, DailyBar, Instrument, Level
from trading_room.demo.seeds import SEEDS
from trading_room.demo.world import Demo, World
from trading_room.replay.engine import Replay, Step
from trading_room.replay.setup import Setup

INDEX_START = 2_600
DECLINES_EVERY = 9


def stage(world: World) -> Demo:
    names = {instrument.code: instrument.name for instrument in world.instruments}
    abroad = {instrument.code: instrument for instrument in world.abroad.instruments}
    every_name = names | {ticker: each.name for ticker, each in abroad.items()}
    replay = Replay(world.bars, Setup(world.plans), names=every_name)
    opened_at = replay.desk.now
    history = _live_until_a_card_waits(replay, world)
    demo = Demo(world, names, opened_at, history[-1].at, max(bars.end_of(-1) for bars in world.bars.values()))
    with transaction.atomic():
        _store_market(world, replay)
        clock.simulate(opened_at)
        open_account(plans=world.plans.values())
        add_to_universe(world.themes | {ticker: each.sector for ticker, each in abroad.items()})
        log.save_signals([signal for step in history for signal in step.signals], waiting=False)
        for step in history:
            clock.simulate(step.at)
            save(step.events, every_name)
            if step.outcomes:
                log.save_outcomes(step.outcomes, step.at)
        state.put(
            "demo", {"label": world.label, "invented": world.invented, "ends_at": demo.ends_at.isoformat()}
        )
        current_feed().quotes(every_name)
        live.mark_scanned(demo.now, len(world.plans), len(history[-1].signals))
    for seed in SEEDS:
        seed(demo)
        clock.simulate(demo.now)
        current_feed().quotes(every_name)  # a seed that went back in time stored older ones
    return demo


def _live_until_a_card_waits(replay: Replay, world: World) -> list[Step]:
    """Up to the first buy card in session from the present day on; failing that, the last card there was."""
    history: list[Step] = []
    last_card, entries = None, list(world.abroad.history)
    for step in replay.steps():
        if not history and world.holdings:
            intents = tuple(
                Intent(ticker, Side.BUY, By.WEIGHT, weight) for ticker, weight in world.holdings.items()
            )
            replay.submit(
                Draft(Kind.TRADE, Author.OWNER, "오래 들고 갈 종목을 목표 비중만큼 삽니다.", intents=intents)
            )
        if entries and entries[0][0] <= step.at and not replay.cards():
            replay.submit(entries.pop(0)[1])
        history.append(step)
        waiting = [card for card in replay.cards().values() if card.status is Status.OPEN]
        last_card = len(history) if waiting else last_card
        buying = any(leg.side is Side.BUY for card in waiting for leg in card.legs)
        if buying and step.at.date() >= world.present and step.at < replay.desk.market.session.auction_starts:
            break
        if world.invented and step.at.date() < world.present:
            _decline_some(replay, waiting)
    return history[: last_card or 1]


def _decline_some(replay: Replay, waiting: list[Card]) -> None:
    """An owner who never says no would leave the scorecard nothing to say of vetoes."""
    for card in waiting:
        if card.draft.rule_timed and card.number % DECLINES_EVERY == 0:
            words = "조금 더 지켜보자" if card.legs[0].side is Side.SELL else "너무 급하게 올랐어"
            declining.decline(replay.desk, card.number, Action.REJECTED, words, "replay")


def _store_market(world: World, replay: Replay) -> None:
    Instrument.objects.bulk_create(world.instruments + world.abroad.instruments)
    Level.objects.bulk_create(world.abroad.levels)
    store.save_bars(world.bars)
    usual = Calendar()
    CalendarOverride.objects.bulk_create(
        CalendarOverride(day, REGULAR[0], REGULAR[1], "분봉 파일에 있는 날")
        for day in replay.timeline.days
        if not usual.is_trading_day(day)
    )
    daily = world.earlier + [
        daily_bar(ticker, day, bars) for ticker, run in world.bars.items() for day, bars in run.by_day()
    ]
    DailyBar.objects.bulk_create(daily + world.abroad.daily)
    if world.invented:
        _store_index(daily)


def daily_bar(ticker: str, day: date, bars: Bars) -> DailyBar:
    high, low, volume = int(bars.high.max()), int(bars.low.min()), int(bars.volume.sum())
    return DailyBar(None, ticker, day, int(bars.open[0]), high, low, int(bars.close[-1]), volume)


def _store_index(daily: list[DailyBar]) -> None:
    """The invented market's benchmark: all its companies, equally weighted on the first day."""
    first: dict[str, int] = {}
    relatives = defaultdict(list)
    for bar in daily:
        relatives[bar.day].append(bar.close / first.setdefault(bar.ticker, bar.close))
    Level.objects.bulk_create(
        Level(symbol="KOSPI", day=day, value=round(INDEX_START * sum(values) / len(values), 2))
        for day, values in relatives.items()
    )
