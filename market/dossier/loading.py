"""Reads a dossier from what is stored. Nothing later than the view's moment is visible, and no network is used."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import date, datetime, timedelta
from itertools import pairwise
from statistics import median
from typing import Any

from django.db.models import Max, QuerySet, TextField, Value
from django.db.models.functions import Coalesce, Substr
from msgspec import convert
from msgspec.structs import replace

from installation import clock
from installation.queries import prepared
from market import financials, listing
from market.dossier import collect
from market.dossier.values import Dossier, Move, NetBuying, NextResults, Peers, Range, Story, Trend, Valuation
from market.financials import NAVER, Description, Document, Fact, Period, growth_pct, month_end
from market.models import Figure, Filing, Instrument, NewsItem, Profile, Ratio, Statement
from market.sources import dart
from market.ticks import BEYOND_LIMIT
from market.venues import KRX, venue_of
from market.view import MarketView

Closes = Sequence[tuple[date, float]]  # oldest first

MOST_QUARTERS, MOST_YEARS, MOST_NEWS, MOST_FILINGS, EXCERPT = 20, 5, 10, 10, 1500
MOST_NOTICES = 3
YEAR = timedelta(days=365)
MOVES = (("1주", 7), ("1개월", 30), ("3개월", 91), ("6개월", 182), ("1년", 365))
LONGEST_GAP = timedelta(days=10)  # between a day and the close that stands for it
FLOW_DAYS = (5, 20)
PEER_AGE, FEWEST_PEERS, FEWEST_POINTS = timedelta(days=45), 3, 12
OTHER_SCALE = 1.8  # a price this far from the one that a ratio was published at has been through a split
HUNDRED_MILLION = 100_000_000
STORED_PRICES = "저장된 일봉"


def load(ticker: str, view: MarketView, price: float | None = None) -> Dossier:
    """`price`, in the stock's own currency, replaces the stored one."""
    company = Instrument.objects.filter(code=ticker).first() or Instrument(ticker, ticker, "")
    described_on, description = descriptions([ticker], view).get(ticker, (None, None))
    (quarters, years), history = _results(ticker, view), closes(ticker, view, 3 * YEAR)
    price, priced_at = (price, view.at) if price else _price(ticker, view, history)
    is_fund = company.is_etf or bool(description and description.is_fund)
    valuation = None if is_fund else _valuation(ticker, view, price, described_on, description)
    if valuation:
        valuation = replace(valuation, past=_past_per(ticker, view, valuation.per, price, history, quarters))
    return Dossier(
        ticker=ticker,
        name=description.name
        if description and description.name and company.name == ticker
        else company.name,
        as_of=view.at,
        currency=venue_of(ticker).currency.value,
        sector=description.industry if description and description.industry else company.sector,
        is_fund=is_fund,
        price=price,
        priced_at=priced_at,
        description=description,
        described_on=described_on,
        trend=_trend(company, view, history),
        valuation=valuation,
        peers=None if is_fund else _peers(company, view, description),
        quarters=tuple(quarters[-MOST_QUARTERS:]),
        years=tuple(years[-MOST_YEARS:]),
        flows=_flows(ticker, view, description.source if description else NAVER),
        next_results=None if is_fund else _next_results(ticker, view, description, quarters, years),
        news=_news(ticker, view),
        filings=filings(ticker, view),
        gaps=collect.gaps(ticker, view.at, is_fund),
    )


def load_published(ticker: str, view: MarketView) -> Dossier:
    """Only the results, news and filings, which take a fraction of the time."""
    quarters, years = _results(ticker, view)
    return Dossier(
        ticker=ticker,
        name=ticker,
        as_of=view.at,
        currency=venue_of(ticker).currency.value,
        quarters=tuple(quarters[-MOST_QUARTERS:]),
        years=tuple(years[-MOST_YEARS:]),
        news=_news(ticker, view),
        filings=filings(ticker, view),
    )


def next_results(ticker: str, view: MarketView) -> NextResults | None:
    """The dossier's, without the rest of it."""
    _, description = descriptions([ticker], view).get(ticker, (None, None))
    if listing.etfs([ticker]) or (description and description.is_fund):
        return None
    return _next_results(ticker, view, description, *_results(ticker, view))


def _results(ticker: str, view: MarketView) -> tuple[list[Period], list[Period]]:
    facts = _facts([ticker], view, 7 * YEAR)[ticker]
    return financials.quarters_from(facts), financials.years_from(facts)


def quarters_of(tickers: Collection[str], view: MarketView) -> dict[str, list[Period]]:
    """The last three years' quarters, oldest first, of the tickers that have any."""
    found = {
        ticker: financials.quarters_from(facts) for ticker, facts in _facts(tickers, view, 3 * YEAR).items()
    }
    return {ticker: quarters for ticker, quarters in found.items() if quarters}


def descriptions(tickers: Collection[str], view: MarketView) -> dict[str, tuple[date, Description]]:
    return {
        row.ticker: (clock.day_of(row.seen_at), convert(row.description, Description))
        for row in _profiles(frozenset(tickers), view.at)
    }


@prepared
def _profiles(tickers: frozenset[str], at: datetime) -> QuerySet[Profile]:
    known = Profile.objects.filter(ticker__in=tickers, seen_at__lte=at)
    return Profile.objects.filter(pk__in=known.values("ticker").annotate(last=Max("pk")).values("last"))


def filings(ticker: str, view: MarketView, count: int = MOST_FILINGS) -> tuple[Document, ...]:
    """Newest first, each with the opening of its text. The newest periodic report is always among them."""
    rows = _filings(ticker, view.at, count, False) + _filings(ticker, view.at, 1, True)
    return tuple(Document(*row) for row in dict.fromkeys(rows))


@prepared
def _filings(ticker: str, at: datetime, count: int, reports_only: bool) -> QuerySet[Filing, Any]:
    known = Filing.objects.filter(ticker=ticker, known_at__lte=at).order_by("-filed", "-document")
    opening = Coalesce(Substr("text", 1, EXCERPT), Value(""), output_field=TextField())
    rows = known.values_list("document", "title", "url", "filed", "is_report", opening, "source", "known_at")
    return (rows.filter(is_report=True) if reports_only else rows)[:count]


def filing_text(ticker: str, document: str, view: MarketView) -> str:
    """The whole stored text of a `Document.id`; empty if it has not been read, or was not yet filed."""
    known = Filing.objects.filter(ticker=ticker, document=document, known_at__lte=view.at)
    return known.values_list("text", flat=True).first() or ""


def closes(ticker: str, view: MarketView, reach: timedelta) -> list[tuple[date, float]]:
    """In its own currency: the traded days since the last unadjusted split."""
    since = view.last_closed_day - reach - LONGEST_GAP
    traded = [each for each in view.closes([ticker], since, date.max) if each.volume > 0 and each.won > 0]
    if not venue_of(ticker).has_price_limits:
        return [(each.day, each.dollars) for each in traded if each.dollars]
    found: list[tuple[date, float]] = [(each.day, each.won) for each in traded]
    breaks = [at for at, (a, b) in enumerate(pairwise(found), 1) if abs(b[1] / a[1] - 1) > BEYOND_LIMIT]
    return found[max(breaks, default=0) :]


def close_on(history: Closes, day: date) -> float | None:
    at = bisect_right(history, day, key=lambda each: each[0])
    return history[at - 1][1] if at and day - history[at - 1][0] <= LONGEST_GAP else None


def _facts(tickers: Collection[str], view: MarketView, reach: timedelta) -> dict[str, list[Fact]]:
    since = clock.day_of(view.at) - reach
    found = defaultdict(list)
    for ticker, *fields in _figures(frozenset(tickers), since, view.at):
        found[ticker].append(Fact(*fields))
    for row in _statements(frozenset(tickers), since, view.at):
        found[row.ticker] += statement_facts(row, view.at)
    return found


@prepared
def _figures(tickers: frozenset[str], since: date, at: datetime) -> QuerySet[Figure, Any]:
    filed = Figure.objects.filter(ticker__in=tickers, known_at__lte=at, end__gte=since)
    return filed.values_list("ticker", *Fact.__struct_fields__)


@prepared
def _statements(tickers: frozenset[str], since: date, at: datetime) -> QuerySet[Statement]:
    return Statement.objects.filter(ticker__in=tickers, seen_at__lte=at, period__gte=f"{since:%Y%m}")


def statement_facts(row: Statement, at: datetime | None = None) -> list[Fact]:
    """Each version of a Naver quarter that was known by then."""
    end = month_end(int(row.period[:4]), int(row.period[4:]))
    start, seen = financials.months_to(end, 3), row.seen_at
    facts = []
    versions: list[list[Any]] = [*row.earlier, [None, row.revenue, row.operating_profit, row.net_profit]]
    for until, *values in versions:
        if at is None or seen <= at:
            facts += [
                Fact(
                    metric,
                    start,
                    end,
                    value * HUNDRED_MILLION,
                    "KRW",
                    NAVER,
                    "",
                    "",
                    clock.day_of(seen),
                    seen,
                )
                for metric, value in zip(financials.HEADLINE, values, strict=True)
                if value is not None
            ]
        seen = datetime.fromisoformat(until) if until else seen
    return facts


def _price(ticker: str, view: MarketView, history: Closes) -> tuple[float | None, datetime | None]:
    price = view.dated_prices([ticker]).get(ticker)
    if price and venue_of(ticker) is KRX:
        return price.won, price.at
    if price and price.dollars:
        return float(price.dollars.amount), price.at
    if history:  # the view prices only what is listed or quoted
        return history[-1][1], venue_of(ticker).calendar(view.calendar).close_of(history[-1][0])
    return None, None


def _trend(company: Instrument, view: MarketView, history: Closes) -> Trend | None:
    if len(history) < 2:
        return None
    day, close = history[-1]
    symbol = "KOSDAQ" if company.market.startswith("KOSDAQ") else "KOSPI"
    symbol, name = (symbol, symbol) if venue_of(company.code) is KRX else ("SP500", "S&P 500")
    index = view.levels(symbol, day - YEAR - LONGEST_GAP)
    moves = []
    for label, days in MOVES:
        since = day - timedelta(days=days)
        if (pct := growth_pct(close, close_on(history, since))) is not None:
            moves.append(Move(label, since, pct, growth_pct(close_on(index, day), close_on(index, since))))
    # From the close that the year's move is measured from, so that a chart ends on the same figure.
    before = [each for each in history if day - YEAR - LONGEST_GAP <= each[0] <= day - YEAR]
    year = before[-1:] + [each for each in history if each[0] > day - YEAR]
    prices = [value for _, value in year]
    points = tuple((each, value, close_on(index, each)) for each, value in year)
    return Trend(STORED_PRICES, day, close, name, tuple(moves), year[0][0], max(prices), min(prices), points)


def _valuation(
    ticker: str,
    view: MarketView,
    price: float | None,
    described_on: date | None,
    description: Description | None,
) -> Valuation | None:
    bps: float | None
    if ratio := view.ratio(ticker):
        day, bps = ratio.day, ratio.bps
        said = Description(
            description.source if description else NAVER,
            per=ratio.per,
            pbr=ratio.pbr,
            eps=ratio.eps,
            dps=ratio.dps,
            target=ratio.consensus_target,
        )
    elif description and described_on:
        day, said, bps = described_on, description, None
    else:
        return None
    published_at = (
        said.per * said.eps if said.per and said.eps else said.pbr * bps if said.pbr and bps else None
    )
    if price and published_at and not 1 / OTHER_SCALE < price / published_at < OTHER_SCALE:
        price = None

    def multiple(per_share: float | None, published: float | None) -> float | None:
        value = price / per_share if price and per_share else published
        return value if value and value > 0 else None

    return Valuation(
        source=said.source,
        day=day,
        per=multiple(said.eps, said.per),
        pbr=multiple(bps, said.pbr),
        forward_per=said.forward_per,
        eps=said.eps,
        dividend_yield_pct=said.dps * 100 / price if said.dps and price else None,
        target=said.target,
        target_gap_pct=growth_pct(said.target, price),
        analysts=said.analysts,
    )


def _past_per(
    ticker: str,
    view: MarketView,
    per: float | None,
    price: float | None,
    history: Closes,
    quarters: Sequence[Period],
) -> Range | None:
    """Published ratios once a year of them is stored. Until then, an estimate that no split can distort."""
    today = clock.day_of(view.at)
    rows = Ratio.objects.filter(ticker=ticker, day__range=(today - 3 * YEAR, today), per__gt=0).order_by(
        "day"
    )
    points, estimated = [(day, value) for day, value in rows.values_list("day", "per") if value], False
    profit = financials.trailing(quarters, "net_profit") or 0
    if per and price and profit > 0 and not (points and today - points[0][0] >= YEAR):
        reckoned, seen = [], [(clock.day_of(each.seen_at), each) for each in quarters]
        for day, close in history[::-5][::-1]:
            known = [each for seen_on, each in seen if seen_on <= day]
            if (then := financials.trailing(known, "net_profit") or 0) > 0:
                reckoned.append((day, per * close / price * profit / then))
        if len(reckoned) >= FEWEST_POINTS and not (points and points[0][0] <= reckoned[0][0]):
            points, estimated = reckoned, True
    if len(points) < FEWEST_POINTS:
        return None
    values = [value for _, value in points]
    return Range(min(values), median(values), max(values), estimated, tuple(points))


def _peers(company: Instrument, view: MarketView, description: Description | None) -> Peers | None:
    pers: list[float] = []
    if description and description.industry:
        alike = Profile.objects.filter(
            seen_at__range=(view.at - PEER_AGE, view.at), description__industry=description.industry
        )
        others = set(alike.values_list("ticker", flat=True)) - {company.code}
        pers = [said.per for _, said in descriptions(others, view).values() if said.per]
    elif company.sector:
        sector = Instrument.objects.filter(sector=company.sector, is_preferred=False).exclude(
            code=company.code
        )
        days = (view.last_closed_day - PEER_AGE, view.last_closed_day)
        recent = Ratio.objects.filter(ticker__in=sector.values("code"), day__range=days).order_by("day")
        pers = [per for per in dict(recent.values_list("ticker", "per")).values() if per and per > 0]
    return Peers(len(pers), median(pers)) if len(pers) >= FEWEST_PEERS else None


def _flows(ticker: str, view: MarketView, source: str) -> tuple[NetBuying, ...]:
    rows = view.flows(ticker, max(FLOW_DAYS))

    def total(party: str, days: int) -> int | None:
        daily = [getattr(row, party) for row in rows[:days]]
        return None if None in daily else sum(daily)

    return tuple(
        NetBuying(
            source,
            days,
            rows[days - 1].day,
            rows[0].day,
            total("foreign", days),
            total("institution", days),
            total("individual", days),
        )
        for days in sorted({min(days, len(rows)) for days in FLOW_DAYS} - {0})
    )


def _next_results(
    ticker: str,
    view: MarketView,
    description: Description | None,
    quarters: Sequence[Period],
    years: Sequence[Period],
) -> NextResults | None:
    today = venue_of(ticker).calendar(view.calendar).day_of(view.at)
    if description and description.results_on and description.results_on >= today:
        return NextResults(
            description.source, description.results_on, "추정" if description.results_estimated else "예정"
        )
    if venue_of(ticker) is not KRX or not quarters:
        return None
    # No source gives a Korean company's date. The law gives the last day for its report.
    end = month_end(quarters[-1].end.year, quarters[-1].end.month + 3)
    deadline = end + timedelta(days=90 if end.month == (years[-1].end.month if years else 12) else 45)
    return NextResults("자본시장법", deadline, "보고서 제출 기한") if deadline >= today else None


def _news(ticker: str, view: MarketView) -> tuple[Story, ...]:
    """With the filings that the hourly look at DART has seen, until the dossier's own copy arrives."""
    stories = (Story(*row) for row in _articles(ticker, view.at) + _notices(ticker, view.at))
    return tuple(sorted(stories, key=lambda each: each.published_at, reverse=True))


def _stories(ticker: str, at: datetime) -> QuerySet[NewsItem, Any]:
    known = NewsItem.objects.filter(ticker=ticker, seen_at__lte=at).order_by("-published_at", "-pk")
    return known.values_list("pk", "title", "body", "source", "url", "published_at", "seen_at")


@prepared
def _articles(ticker: str, at: datetime) -> QuerySet[NewsItem, Any]:
    return _stories(ticker, at).exclude(source=dart.SOURCE)[:MOST_NEWS]


@prepared
def _notices(ticker: str, at: datetime) -> QuerySet[NewsItem, Any]:
    listed = Filing.objects.filter(ticker=ticker, source=dart.SOURCE, known_at__lte=at).values("url")
    unlisted = _stories(ticker, at).filter(source=dart.SOURCE).exclude(url__in=listed)
    return unlisted.exclude(title__regex=dart.ROUTINE.pattern)[:MOST_NOTICES]
