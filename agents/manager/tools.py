"""The one list of what a model may look up. Every tool only reads, and sees nothing after the view's moment."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import accumulate
from math import ceil
from typing import Literal

from pydantic import Field

from agents.dossier import portfolio as portfolio_dossier
from agents.dossier import stock
from agents.llm import rehearsal
from agents.llm.gateway import Answer, Tool, render
from agents.llm.prompts import untrusted
from agents.manager import briefing
from agents.manager.discovery.screen import screen
from agents.manager.models import Discovery, Review
from agents.manager.research import evidence
from agents.reports import scores
from approvals import intake
from installation import clock
from installation.problems import Problem
from installation.wording import moment, percent, shares, signed_percent, signed_won, won
from ledger import plans, records
from ledger.book import EntryKind
from ledger.models import BookEntry
from ledger.performance.period import Period, load_period
from ledger.performance.profits import profits_of
from ledger.portfolio import Portfolio
from market import listing
from market.dossier import loading, text
from market.venues import venue_of
from market.view import MarketView

INDICES = ("KOSPI", "KOSDAQ", "SP500", "USDKRW")
USUAL_SPAN = timedelta(days=30)
MOST_CLOSES, MOST_CARDS, MOST_ENTRIES, MOST_MONTHS = 60, 12, 40, 24
FILING_PAGE, BEFORE_A_MATCH = 8_000, 300
COMPANY = "Its code, US symbol or exact name."


class OneCompany(Answer):
    company: str = Field(min_length=1, max_length=100, description=COMPANY)


class AnyCompany(Answer):
    company: str = Field("", max_length=100, description=f"{COMPANY} Empty for all.")


class Days(Answer):
    first: date | None = Field(None, description="YYYY-MM-DD. A change counts from the close before it.")
    last: date | None = Field(None, description="YYYY-MM-DD, or null for today.")


class PriceQuery(Days):
    companies: list[str] = Field(
        [], max_length=20, description=f"Codes or names, or {', '.join(INDICES)}. Empty for every holding."
    )


class BookQuery(AnyCompany, Days):
    pass


class FilingQuery(OneCompany):
    id: str = Field("", max_length=30, description="From the list. Empty gives the list.")
    start: int = Field(0, ge=0, description="The character to read from.")
    find: str = Field("", max_length=100, description="Skip to these words. Empty to read from `start`.")


class DecisionQuery(AnyCompany):
    card: int | None = Field(None, ge=1, le=10**9, description="One card's number, for all of it.")


class ScreenQuery(Answer):
    theme: str = Field("", max_length=100, description="Part of a theme's name. Empty for all.")
    order: Literal["종합", "성장", "가치", "모멘텀", "추세", "수급", "안정성", "유동성"] = "종합"
    count: int = Field(10, ge=1, le=25)


def tools(portfolio: Portfolio, view: MarketView) -> list[Tool]:
    """A replay has a book of its own, so it gets none of the real owner's records."""
    read = _Reader(portfolio, view, is_replay=bool(rehearsal.current()))
    always = [
        Tool(
            "dossier",
            "One stock: trend against its index, valuation, quarterly results, foreign and institutional "
            "buying, analysts' target, next results date, headlines, and the owner's plan and history with it.",
            read.dossier,
            OneCompany,
        ),
        Tool(
            "prices",
            "Change, high, low and deepest fall of daily closes between two days (the last 30 by default), in "
            "each stock's own currency. For a single stock, the closes too.",
            read.prices,
            PriceQuery,
        ),
        Tool(
            "filing", "A company's DART or EDGAR filings, or a page of one's text.", read.filing, FilingQuery
        ),
        Tool(
            "portfolio",
            "Cash, principles, every holding with its value, profit, weight, target and stop, exposure by "
            "theme, sector and currency, what moves together, and the watchlist.",
            read.account,
        ),
        Tool(
            "screen",
            "The owner's universe ranked by code, with each factor's figure.",
            read.screen,
            ScreenQuery,
        ),
    ]
    real = [
        Tool(
            "performance",
            "The account's return between two days (its whole life by default) against the benchmark, by "
            "month and by holding, with drawdown, costs and dividends.",
            read.performance,
            Days,
        ),
        Tool(
            "decisions",
            "Past cards with their reasons and the owner's words, the latest review and discovery, and how "
            "decisions scored.",
            read.decisions,
            DecisionQuery,
        ),
        Tool("book", "The book's entries, newest first: trades, dividends, deposits.", read.book, BookQuery),
        Tool(
            "news",
            "The owner's memos, and two weeks of news, Telegram posts and research, with text for one company.",
            read.news,
            AnyCompany,
        ),
    ]
    return always if read.is_replay else always + real


def period_lines(period: Period) -> list[str]:
    """A period's result, in Korean."""
    result, benchmark = period.result, period.benchmark
    lines = [
        f"{period.first} ~ {period.last} 수익률 {signed_percent(period.return_pct)} · 손익 {signed_won(period.profit)}",
        f"총자산 {won(period.equity)}{period.view.old_price_note(period.closing.holdings)}"
        + (f" · 순입금 {signed_won(period.paid_in)}" if period.paid_in else "")
        + f" · 최대 낙폭 {signed_percent(period.drawdown.pct)}",
    ]
    if result.benchmark_pct is not None:
        behind = " (지수는 더 이른 날의 종가)" if period.benchmark_is_behind else ""
        lines.append(f"{benchmark.name} {signed_percent(result.benchmark_pct)}{behind}")
    return lines


def plan_lines(ticker: str, portfolio: Portfolio) -> list[str]:
    if not (plan := portfolio.plans.get(ticker)):
        return [] if ticker in portfolio.universe else ["Outside the universe, so it cannot be bought."]
    stop, philosophy = portfolio.stop_price(ticker), plans.philosophy(ticker)
    parts = {
        "Strategy": plan.strategy.label,
        "Target price": plan.target_price and won(plan.target_price),
        "Stop price": stop and won(stop),
        "Thesis": plan.thesis or "not written",
        "Disproved by": plan.disproof or "not written",
        "The owner's philosophy": philosophy and philosophy.text,
    }
    return [f"{title}: {value}" for title, value in parts.items() if value]


def holding_lines(portfolio: Portfolio, view: MarketView, tickers: list[str]) -> dict[str, str]:
    names, standings = listing.names(tickers), briefing.standings_of(portfolio, view, tickers)
    suspended = {ticker for ticker, plan in portfolio.plans.items() if plan.suspended}
    return {
        ticker: f"{names[ticker]}({ticker}) {standings[ticker]}"
        + (" · a split is suspected, so these are unreliable" if ticker in suspended else "")
        for ticker in tickers
    }


def card_text(card: intake.Card) -> str:
    return render("manager_card.txt", line=briefing.card_line(card), card=card, at=moment(card.raised_at))


def ruling_line(ruling: intake.Ruling) -> str:
    said = ruling.words or "(no reason given)"
    return f"{moment(ruling.at)} {briefing.card_line(ruling.card)} → {ruling.action.label}: {said}"


@dataclass(frozen=True)
class _Reader:
    portfolio: Portfolio
    view: MarketView
    is_replay: bool

    def dossier(self, company: str) -> str:
        ticker = _ticker(company)
        if self.is_replay:
            return untrusted(text.compact(loading.load(ticker, self.view)))
        found = stock.load(ticker, self.view)
        return "\n".join([untrusted(found.compact()), *plan_lines(ticker, self.portfolio)])

    def prices(self, companies: list[str], first: date | None, last: date | None) -> str:
        last = min(last or date.max, self.view.last_closed_day)
        first = _checked(first or max(last, date(2000, 1, 1)) - USUAL_SPAN, last)
        lines = []
        for company in companies or briefing.holdings(self.portfolio):
            name, history = self._history(company, first)
            before = [each for each in history if first - loading.LONGEST_GAP <= each[0] < first][-1:]
            if not (within := [each for each in history if first <= each[0] <= last]):
                lines.append(f"{name}: no close is stored for those days.")
                continue
            short = "" if before else " (nothing comparable is stored for earlier days)"
            lines.append(f"{name}: {_course(before + within)}{short}")
            if len(companies) == 1:
                step = ceil(len(within) / MOST_CLOSES)
                lines += [f"{day} {_figure(close)}" for day, close in within[::-step][::-1]]
        return "\n".join(lines) or "Nothing is held."

    def _history(self, company: str, first: date) -> tuple[str, Sequence[tuple[date, float]]]:
        if (symbol := company.strip().upper()) in INDICES:
            return symbol, self.view.levels(symbol, first - loading.LONGEST_GAP)
        ticker = _ticker(company)
        name = f"{listing.names([ticker])[ticker]}({ticker}, {venue_of(ticker).currency.value})"
        return name, loading.closes(ticker, self.view, self.view.last_closed_day - first)

    def filing(self, company: str, id: str, start: int, find: str) -> str:
        ticker = _ticker(company)
        if not id:
            listed = [
                f"{each.id} {each.filed} {each.title}" for each in loading.filings(ticker, self.view, 30)
            ]
            return untrusted("\n".join(listed)) if listed else "No filing is stored."
        if not (whole := loading.filing_text(ticker, id, self.view)):
            raise Problem("No text is stored for that id.")
        if find:
            if (found := whole.lower().find(find.lower(), start)) < 0:
                raise Problem("Those words do not occur from there on.")
            start = max(start, found - BEFORE_A_MATCH)
        if not (page := whole[start : start + FILING_PAGE]):
            raise Problem(f"It has only {len(whole)} characters.")
        return f"Characters {start} to {start + len(page)} of {len(whole)}:\n{untrusted(page)}"

    def account(self) -> str:
        portfolio, principles = self.portfolio, self.portfolio.principles
        held = holding_lines(portfolio, self.view, briefing.held_or_targeted(portfolio))
        watched = listing.names(ticker for ticker in portfolio.plans if ticker not in held)
        lines = [
            f"{self.view.at.astimezone(clock.KST):%Y-%m-%d %H:%M} KST. Equity {won(portfolio.equity)}. "
            f"Cash {won(portfolio.cash)} ({percent(portfolio.share_of_equity(portfolio.cash))}), "
            f"{won(portfolio.free_cash)} free of open orders. Realised profit {won(portfolio.book.realised)}.",
            f"Principles: cash at least {percent(principles.cash_floor_pct)}, no target weight above "
            f"{percent(principles.max_weight_pct)}. {principles.text}",
            untrusted(portfolio_dossier.load(portfolio, self.view).text),
        ]
        for ticker, line in held.items():
            stop = portfolio.stop_price(ticker)
            lines.append(
                f"{line} · 평가액 {won(portfolio.value(ticker))}" + (f" · 손절가 {won(stop)}" if stop else "")
            )
        return "\n".join([*lines, f"Watchlist: {', '.join(watched.values()) or 'empty'}"])

    def screen(self, theme: str, order: str, count: int) -> str:
        themes = records.load_universe()
        universe = self.portfolio.universe
        found = screen(universe, self.view, {})
        ranked = [each for each in found.ranked if theme in themes.get(each.company.ticker, "")]
        if order != "종합":
            ranked.sort(key=lambda each: -next(f["score"] or 0 for f in each.factors if f["label"] == order))
        names = listing.names(each.company.ticker for each in ranked[:count])
        lines = [
            f"{len(ranked)} of {len(universe)} stocks, by {order}. Left out: {dict(found.left_out)}. "
            f"Themes: {', '.join(sorted({themes.get(each, '') for each in universe} - {''}))}"
        ]
        for each, (ticker, name) in zip(ranked, names.items(), strict=False):
            figures = ", ".join(f"{factor['label']} {factor['figure']}" for factor in each.factors)
            held = " held" if self.portfolio.held(ticker) else ""
            lines.append(f"{name}({ticker}){held} {each.score} points at {each.company.last_day}: {figures}")
        return "\n".join(lines)

    def performance(self, first: date | None, last: date | None) -> str:
        if not (period := load_period(first or date.min, last or date.max, self.view.at)):
            return "The account has no trading day in that span."
        profits = profits_of(period)
        months = (
            f"{day:%Y-%m} {signed_percent(own)}" + ("" if market is None else f" ({signed_percent(market)})")
            for day, own, market in period.months()[-MOST_MONTHS:]
        )
        return "\n".join(
            [
                *period_lines(period),
                f"By month (benchmark): {', '.join(months)}",
                f"{profits.fills} fills; fees {won(profits.fees)}, sale tax {won(profits.sale_tax)}; "
                f"dividends after tax {won(profits.dividends)}.",
                "Profit by holding, best first:",
                *(f"{line.name} {signed_won(line.profit)}" for line in profits.lines),
            ]
        )

    def decisions(self, company: str, card: int | None) -> str:
        if card:
            if not (found := intake.card(card)):
                raise Problem("There is no such card.")
            return "\n".join([card_text(found), *map(ruling_line, intake.rulings(numbers=[card]))])
        ticker, at = company and _ticker(company), self.view.at
        cards = [each for each in intake.cards() if not ticker or ticker in each.draft.tickers]
        lines = [f"Cards, newest first ({len(cards)} in all):"]
        lines += [
            f"{clock.day_of(each.raised_at)} {briefing.card_line(each)} {untrusted(each.draft.reason[:150])}"
            for each in cards[::-1][:MOST_CARDS]
        ]
        lines += ["Turned down by the owner:", *map(ruling_line, intake.rulings(ticker=ticker))]
        if review := Review.objects.filter(failure="", at__lte=at).order_by("pk").last():
            verdicts = review.verdicts.filter(ticker=ticker) if ticker else review.verdicts.all()
            lines.append(f"Latest review, {moment(review.at)}: {untrusted(review.summary[:600])}")
            lines += [
                f"{each.ticker} {each.stance} {untrusted(each.reason[: 1000 if ticker else 100])}"
                for each in verdicts
            ]
        if not ticker and (discovery := Discovery.objects.filter(at__lte=at).order_by("pk").last()):
            picks = list(discovery.picks.all())
            names = listing.names(each.ticker for each in picks)
            listed = (
                f"{names[p.ticker]} {p.score:.0f} points{', backed' if p.backed else ''}" for p in picks
            )
            lines.append(f"Latest discovery, {moment(discovery.at)}: {'; '.join(listed)}")
        return "\n".join(lines if ticker else [*lines, scores.summary(at)])

    def book(self, company: str, first: date | None, last: date | None) -> str:
        days = (first or date.min, last or date.max)
        rows = BookEntry.objects.filter(at__lte=self.view.at).order_by("-at", "-version")
        rows = rows.exclude(account__in=self.portfolio.book.apart)
        rows = rows.filter(ticker=_ticker(company)) if company else rows
        entries = [each for each in rows if days[0] <= clock.day_of(each.at) <= days[1]]
        names = listing.names(each.ticker for each in entries[:MOST_ENTRIES])
        lines = [f"{len(entries)} entries; up to {MOST_ENTRIES} of the newest follow."]
        for row in entries[:MOST_ENTRIES]:
            parts = (
                f"{clock.day_of(row.at)} {EntryKind(row.kind).label}",
                "취소" if row.reverses else "",
                names[row.ticker],
                shares(row.quantity, signed=True) if row.quantity else "",
                f"at {row.usd_price if row.usd_price.units else won(row.price)}" if row.price else "",
                f"cash {signed_won(row.cash)}",
                f"(dollars {row.usd_cash.signed()} at {row.rate})" if row.usd_cash.units else "",
                f"(card {row.proposal})" if row.proposal else "",
            )
            lines.append(" ".join(filter(None, parts)))
        return "\n".join(lines)

    def news(self, company: str) -> str:
        tickers = [_ticker(company)] if company else briefing.holdings(self.portfolio)
        sources = evidence.gather(tickers, self.view)
        return render("manager_news.txt", sources=sources, length=500 if company else 0)


def _ticker(company: str) -> str:
    return listing.find(company).code


def _checked(first: date, last: date) -> date:
    if first > last:
        raise Problem(f"No close is known after {last}.")
    return max(first, date(1990, 1, 1))


def _course(closes: Sequence[tuple[date, float]]) -> str:
    (first, start), (last, end) = closes[0], closes[-1]
    prices = [close for _, close in closes]
    fall = min(close / peak for close, peak in zip(prices, accumulate(prices, max), strict=True))
    high, low = (choose(closes, key=lambda each: each[1]) for choose in (max, min))
    return (
        f"{_figure(start)} on {first} → {_figure(end)} on {last}, {signed_percent((end / start - 1) * 100)}; "
        f"high {_figure(high[1])} on {high[0]}, low {_figure(low[1])} on {low[0]}; "
        f"deepest fall {signed_percent((fall - 1) * 100)}"
    )


def _figure(value: float) -> str:
    return f"{value:,.2f}".removesuffix(".00")
