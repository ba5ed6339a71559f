"""Daily bars: Naver's, else Yahoo's or KIS's, closed with the official close from the stored minutes."""

from bisect import bisect_right
from collections.abc import Callable, Collection, Mapping
from datetime import date, timedelta
from functools import partial
from itertools import pairwise

from django.db import transaction
from django.db.models import Max, Min

from installation import clock
from market import store
from market.calendar import Calendar, load_calendar
from market.kis import prices as kis
from market.models import USD_PRICES, BarDay, DailyBar, Instrument, Level
from market.sources import health, yahoo
from market.sources.collect import kis_fallback, levels, marks, minutes
from market.sources.collect.batch import Batch
from market.sources.http import Outage
from market.sources.naver import prices
from market.sources.naver.replies import CANARY
from market.sources.preferences import DataPreferences
from market.sources.splits import detection, rescaling
from market.venues import KRX, US, venue_of
from market.view import stored_bars

KIND = marks.HISTORY
REACH = "reach"
YAHOO_PACE = 0.1  # of the usual requests a second: it shuts out an address that asks quickly
OVERLAP = timedelta(days=14)  # fetched again, to notice history that a split has rewritten


def due(tickers: Collection[str]) -> list[str]:
    """Those whose history lacks the latest close, in the order given."""
    now, calendar = clock.now(), load_calendar()
    stale = marks.due(KIND, KRX.among(tickers), KRX.close_known_at(now, calendar))
    if yahoo.enabled() and (symbols := US.among(tickers)):
        stale += marks.due(KIND, symbols, US.close_known_at(now, calendar))
    return sorted(stale, key={ticker: index for index, ticker in enumerate(tickers)}.__getitem__)


def catch_up(tickers: Collection[str], seconds: float = 30) -> bool:
    """Bring minute and daily bars that are behind up to the latest close. False if a source is down."""
    if not (stale := due(tickers)):
        return True
    collection = _Collection(stale)
    codes, symbols = KRX.among(stale), US.among(stale)
    minutes.refresh(codes, seconds)
    answered = collection.run(health.DAILY, collection.from_naver, codes, CANARY, seconds)
    if not answered and yahoo.enabled():
        answered = collection.run(health.YAHOO, collection.from_yahoo, due(codes), CANARY, seconds)
    if not answered:
        for code, bars in kis_fallback.each(collection.from_kis, due(codes)):
            collection.save(code, bars)
    if symbols:
        rates = _usd_krw_history()
        answered &= bool(rates) and collection.run(
            health.YAHOO, lambda symbol: collection.in_won(symbol, rates), symbols, yahoo.CANARY, seconds
        )
    return answered


def reach_back(wanted: Mapping[str, date], seconds: float = 60) -> date | None:
    """Extend each history to its day, leaving stored days as they are. Gives the earliest day added."""
    firsts = dict(DailyBar.objects.filter(ticker__in=wanted).values_list("ticker").annotate(Min("day")))
    asked = marks.collected_at(REACH, wanted)  # the mark of this kind is the day that was asked for
    short = [
        ticker
        for ticker in marks.due(REACH, sorted(firsts.keys() - rescaling.unresolved()), clock.now())
        if wanted[ticker] < min(firsts[ticker], clock.day_of(asked[ticker]) if ticker in asked else date.max)
    ]
    collection, added = _Collection(short, wanted), []
    batches = [Batch(health.DAILY, collection.from_naver, KRX.among(short), CANARY)]
    if (symbols := US.among(short)) and yahoo.enabled() and (rates := _usd_krw_history()):
        symbols = [each for each in symbols if rates[0][0] <= wanted[each] + OVERLAP]
        in_won = partial(collection.in_won, rates=rates)
        batches.append(Batch(health.YAHOO, in_won, symbols, yahoo.CANARY, pace=YAHOO_PACE))
    for batch in batches:
        for ticker, bars in batch.within(seconds):
            older = [bar for bar in bars if bar.day < firsts[ticker]]
            DailyBar.objects.bulk_create(older, ignore_conflicts=True, batch_size=500)
            marks.done(REACH, ticker, clock.at(wanted[ticker]))
            added += [bar.day for bar in older]
        marks.missed(REACH, batch.missing)
    return min(added, default=None)


class _Collection:
    def __init__(self, tickers: Collection[str], starts: Mapping[str, date] | None = None) -> None:
        self.starts = starts or {}
        self.now = clock.now()
        self.calendar = load_calendar()
        self.listed = Instrument.objects.in_bulk(tickers)
        self.earliest = self.now.date() - timedelta(days=366 * DataPreferences.load().history_years)
        # Bars that the owner imported may be on any scale: only our own are compared with the source's.
        ours = DailyBar.objects.filter(ticker__in=marks.collected_at(KIND, tickers), volume__gt=0)
        self.last_traded: dict[str, date] = dict(ours.values_list("ticker").annotate(Max("day")))

    def run(
        self,
        source: health.Source,
        fetch: Callable[[str], list[DailyBar]],
        tickers: list[str],
        canary: str,
        seconds: float,
    ) -> bool:
        batch = Batch(source, fetch, tickers, canary, pace=YAHOO_PACE if source is health.YAHOO else 1)
        for ticker, bars in batch.within(seconds):
            self.save(ticker, bars)
        marks.missed(KIND, batch.missing)
        return not batch.outage

    def since(self, ticker: str) -> date:
        if ticker in self.starts:
            return self.starts[ticker]
        return self.last_traded[ticker] - OVERLAP if ticker in self.last_traded else self.earliest

    def from_naver(self, code: str) -> list[DailyBar]:
        bars = prices.daily(code, self.since(code))
        if code in self.listed and self.listed[code].is_etf:  # they have no after-market
            for bar in bars:
                bar.official = True
        return bars

    def from_yahoo(self, code: str) -> list[DailyBar]:
        symbol = yahoo.krx_symbol(code, self.listed[code].market if code in self.listed else "KOSPI")
        return [_bar(code, candle) for candle in yahoo.daily(symbol, self.since(code))]

    def from_kis(self, code: str) -> list[DailyBar]:
        return kis.daily_bars(code, self.since(code))

    def in_won(self, ticker: str, rates: list[tuple[date, float]]) -> list[DailyBar]:
        """Each day at its own rate; days before the first known rate are left out."""
        return [
            _bar(ticker, candle, rates[known - 1][1])
            for candle in yahoo.daily(yahoo.us_symbol(ticker), self.since(ticker))
            if (known := bisect_right(rates, candle.day, key=lambda rate: rate[0]))
        ]

    @transaction.atomic
    def save(self, ticker: str, fetched: list[DailyBar]) -> None:
        settled = venue_of(ticker).close_known_at(self.now, self.calendar)
        bars = sorted((bar for bar in fetched if bar.day <= settled.date()), key=lambda bar: bar.day)
        stored: dict[date, DailyBar] = {}
        if ticker in self.last_traded:
            rows = DailyBar.objects.filter(ticker=ticker, day__gte=self.since(ticker)).order_by("day")
            stored = {bar.day: bar for bar in rows}
            detection.inspect_history(list(stored.values()), bars)
        # Days before a break keep their scale until the owner has said what happened.
        frozen = detection.last_day(ticker)
        new = [
            bar for bar in bars if bar.day > frozen and not (bar.day in stored and stored[bar.day].official)
        ]
        _close_officially(ticker, new, self.calendar)
        _carry_through_halts(new, stored)
        store.upsert(new, "ticker", "day")
        if ticker in self.last_traded:
            detection.inspect_jumps(bars, after=self.last_traded[ticker])
        if bars and bars[-1].day == settled.date():
            marks.done(KIND, ticker, self.now)
        else:
            marks.done(KIND, ticker, settled - timedelta(seconds=1))
            marks.missed(KIND, {ticker: Outage("최근 거래일의 일봉이 아직 없습니다")})


def _close_officially(ticker: str, bars: list[DailyBar], calendar: Calendar) -> None:
    """Replace a vendor's after-market high, low and close with the regular session's."""
    by_day = {bar.day: bar for bar in bars if bar.volume}
    if not by_day:
        return
    for run in stored_bars([ticker], max(min(by_day), max(by_day) - minutes.REACH), max(by_day)).values():
        for day, session_bars in run.by_day():
            if not (bar := by_day.get(day)) or not (session := calendar.session(day)):
                continue
            close = int(session_bars.close[-1])
            if not bar.low <= close <= bar.high:
                # Minutes from before a split, beside a day adjusted for it, would bend every average.
                BarDay.objects.filter(ticker=ticker, day=day).delete()
            elif session_bars.start[-1] >= session.closes.timestamp():
                bar.high = max(bar.open, int(session_bars.high.max()))
                bar.low = min(bar.open, int(session_bars.low.min()))
                bar.close, bar.official = close, True


def _carry_through_halts(new: list[DailyBar], stored: dict[date, DailyBar]) -> None:
    """A halted day repeats the close before it, whatever scale the vendor has moved it to."""
    every = sorted((stored | {bar.day: bar for bar in new}).values(), key=lambda bar: bar.day)
    for before, bar in pairwise(every):
        if not bar.volume:
            bar.open = bar.high = bar.low = 0
            bar.usd_open = bar.usd_high = bar.usd_low = None
            bar.close, bar.usd_close, bar.official = before.close, before.usd_close, before.official


def _bar(ticker: str, candle: yahoo.Candle, usd_krw: float | None = None) -> DailyBar:
    """With a rate, the candle is in dollars."""
    opening, high, low, close = (round(price * (usd_krw or 1)) for price in candle[1:5])
    dollars = {name: round(price, 4) for name, price in zip(USD_PRICES, candle[1:5], strict=True) if usd_krw}
    return DailyBar(
        ticker=ticker,
        day=candle.day,
        open=opening,
        high=high,
        low=low,
        close=close,
        volume=candle.volume,
        **dollars,
    )


def _usd_krw_history() -> list[tuple[date, float]]:
    if levels.usd_krw() is None:
        return []
    return list(Level.objects.filter(symbol=levels.USD_KRW).order_by("day").values_list("day", "value"))
