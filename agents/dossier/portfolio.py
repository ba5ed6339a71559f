"""The portfolio's own dossier: what it is exposed to, what moves together, its drift, and who earned its return."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import date, datetime, timedelta
from functools import cache, lru_cache
from itertools import combinations, product, starmap
from statistics import StatisticsError, correlation, fmean

from django.db.models import Q, QuerySet
from msgspec import Struct

from installation.queries import prepared
from installation.wording import percent, signed_won
from ledger.performance.period import Period
from ledger.performance.profits import profits_of
from ledger.portfolio import Portfolio
from ledger.records import load_universe, themes_from
from ledger.themes import themes_in
from market import listing
from market.calendar import DAY
from market.dossier.loading import descriptions
from market.dossier.sectors import korean_sector
from market.models import DailyBar, Instrument
from market.venues import KRX, US, venue_of
from market.view import ISO_DAY, MarketView

THEME, SECTOR, COUNTRY, CURRENCY = "테마", "업종", "국가", "통화"
UNKNOWN, FUND = "미분류", "ETF"
WON, DOLLARS, KOREA = "원화", "달러", "한국"
PLAIN = {UNKNOWN, FUND, WON, KOREA}  # groups that are no bet
COUNTRIES = {
    "United States": "미국",
    "Taiwan": "대만",
    "Netherlands": "네덜란드",
    "China": "중국",
    "Japan": "일본",
}
WEEKS, FEWEST_WEEKS, TOGETHER = 52, 26, 0.6
SPLIT_LIKE = 0.45  # a week's move this large is more likely an unadjusted split
CONCENTRATED_PCT, DRIFTED_POINTS = 20, 2
WEDNESDAY = 2

Close = tuple[str, str, int]  # ticker, ISO day, won


class Group(Struct, frozen=True):
    name: str
    pct: float  # of equity
    tickers: tuple[str, ...]  # largest first

    @property
    def is_concentrated(self) -> bool:
        return self.pct >= CONCENTRATED_PCT and len(self.tickers) > 1 and self.name not in PLAIN


class Cluster(Struct, frozen=True):
    group: Group
    correlation: float  # the mean over its pairs, of weekly returns in won


class Drift(Struct, frozen=True):
    ticker: str
    name: str
    weight_pct: float
    target_pct: float

    @property
    def points(self) -> float:
        return self.weight_pct - self.target_pct


class Contribution(Struct, frozen=True):
    ticker: str  # blank: interest and corrections of cash
    name: str
    profit: int  # won
    points: float | None  # its share of the period's profit, times the period's return


class PortfolioDossier(Struct, frozen=True):
    as_of: datetime
    names: Mapping[str, str]
    exposures: Mapping[str, tuple[Group, ...]]  # by THEME, SECTOR, COUNTRY and CURRENCY; largest first
    clusters: tuple[Cluster, ...]
    drifts: tuple[Drift, ...]  # of every stock with a target, furthest first
    contributions: tuple[Contribution, ...] = ()  # best first
    since: date | None = None  # of the contributions

    @property
    def drifted(self) -> list[Drift]:
        return [each for each in self.drifts if abs(each.points) >= DRIFTED_POINTS]

    @property
    def extremes(self) -> list[Contribution]:
        return list(dict.fromkeys([*self.contributions[:3], *self.contributions[-3:]]))

    @property
    def telling(self) -> dict[str, tuple[Group, ...]]:
        """The exposures that say something: no repeat of another, nor an all-Korean portfolio's currency."""
        found: dict[str, tuple[Group, ...]] = {}
        for kind, groups in self.exposures.items():
            if {each.name for each in groups} - PLAIN and groups not in found.values():
                found[kind] = groups
        return found

    @property
    def text(self) -> str:
        lines = [
            f"{kind}별 비중: "
            + ", ".join(
                f"{each.name} {percent(each.pct)}" + (f"({len(each.tickers)}종목)" if each.tickers else "")
                for each in groups[:6]
            )
            for kind, groups in self.telling.items()
        ]
        lines += [
            f"함께 움직임(주간 수익률 상관 {each.correlation:.2f}): {each.group.name}, 합계 {percent(each.group.pct)}"
            for each in self.clusters[:3]
        ]
        if drifted := [f"{each.name} {each.points:+.1f}%p" for each in self.drifted[:6]]:
            lines.append(f"목표 비중과의 차이: {', '.join(drifted)}")
        if shown := self.extremes:
            parts = (
                f"{each.name} {signed_won(each.profit)}"
                + ("" if each.points is None else f"({each.points:+.2f}%p)")
                for each in shown
            )
            lines.append(f"{self.since} 이후 수익 기여(위아래 3개까지): {', '.join(parts)}")
        return "\n".join(lines)


def load(portfolio: Portfolio, view: MarketView, period: Period | None = None) -> PortfolioDossier:
    """Contributions are over `period`, if one is given. An ETF is not looked through."""
    held = sorted(portfolio.book.positions, key=lambda ticker: (-portfolio.value(ticker), ticker))
    targeted = [ticker for ticker, anchor in portfolio.anchors.items() if anchor]
    names, labels = listing.names([*held, *targeted]), _labels(held, view)
    drifts = (
        Drift(each, names[each], portfolio.weight(each), float(portfolio.anchor(each))) for each in targeted
    )
    exposures = {kind: _groups(portfolio, labelled) for kind, labelled in labels.items()}
    if portfolio.book.dollars.units:
        cash = Group("달러 현금", portfolio.share_of_equity(portfolio.cash - portfolio.book.cash), ())
        exposures[CURRENCY] = tuple(sorted((*exposures[CURRENCY], cash), key=lambda each: -each.pct))
    return PortfolioDossier(
        as_of=view.at,
        names=names,
        exposures=exposures,
        clusters=_clusters(held, names, portfolio, view),
        drifts=tuple(sorted(drifts, key=lambda each: -abs(each.points))),
        contributions=_contributions(period) if period else (),
        since=period.first if period else None,
    )


@prepared
def _kinds(tickers: frozenset[str]) -> QuerySet[Instrument, tuple[str, bool, str]]:
    return Instrument.objects.filter(code__in=tickers).values_list("code", "is_etf", "sector")


def _labels(held: Sequence[str], view: MarketView) -> dict[str, dict[str, str]]:
    themes = themes_from(load_universe())
    kinds = {ticker: (is_etf, sector) for ticker, is_etf, sector in _kinds(frozenset(held))}
    described = descriptions(held, view)
    labels: dict[str, dict[str, str]] = {kind: {} for kind in (THEME, SECTOR, COUNTRY, CURRENCY)}
    for ticker in held:
        (is_etf, sector), is_home = kinds.get(ticker, (False, "")), venue_of(ticker) is KRX
        _, said = described.get(ticker, (None, None))
        is_fund = is_etf or bool(said and said.is_fund)
        country = COUNTRIES.get(said.country, said.country) if said else ""
        labels[THEME][ticker] = next(iter(themes_in(themes.get(ticker, ""))), UNKNOWN)
        labels[SECTOR][ticker] = FUND if is_fund else (said and korean_sector(said)) or sector or UNKNOWN
        labels[COUNTRY][ticker] = FUND if is_fund else country or (KOREA if is_home else "미국")
        labels[CURRENCY][ticker] = WON if is_home else DOLLARS
    return labels


def _group(name: str, tickers: Iterable[str], portfolio: Portfolio) -> Group:
    members = tuple(sorted(tickers, key=lambda ticker: -portfolio.value(ticker)))
    return Group(name, portfolio.share_of_equity(sum(map(portfolio.value, members))), members)


def _groups(portfolio: Portfolio, labels: Mapping[str, str]) -> tuple[Group, ...]:
    members = defaultdict(list)
    for ticker, label in labels.items():
        members[label].append(ticker)
    groups = (_group(label, tickers, portfolio) for label, tickers in members.items())
    return tuple(sorted(groups, key=lambda each: -each.pct))


def _clusters(
    held: Sequence[str], names: Mapping[str, str], portfolio: Portfolio, view: MarketView
) -> tuple[Cluster, ...]:
    closes = _weekly_closes(frozenset(held), view.last_closed_day, view.last_closed_us_day)
    clusters = [
        Cluster(_group(" · ".join(names[each] for each in held if each in members), members, portfolio), mean)
        for members, mean in _moving_together(tuple(closes))
    ]
    return tuple(sorted(clusters, key=lambda each: -each.group.pct))


@lru_cache(4)  # the closes change once a week
def _moving_together(closes: tuple[Close, ...]) -> list[tuple[tuple[str, ...], float]]:
    """Joins the two closest groups for as long as their members' mean correlation is high."""
    returns = _weekly_returns(closes)
    pairs = {
        frozenset(pair): _correlation(*map(returns.__getitem__, pair)) for pair in combinations(returns, 2)
    }

    def closeness(among: Iterable[tuple[str, ...]]) -> float:
        return fmean(pairs[frozenset(pair)] for pair in among)

    between = cache(lambda first, second: (closeness(product(first, second)), first, second))
    groups: list[tuple[str, ...]] = [(ticker,) for ticker in sorted(returns)]
    while len(groups) > 1:
        closest, first, second = max(starmap(between, combinations(groups, 2)))
        if closest < TOGETHER:
            break
        groups = [each for each in groups if each not in (first, second)] + [first + second]
    return [(members, closeness(combinations(members, 2))) for members in groups if len(members) > 1]


@prepared
def _weekly_closes(tickers: frozenset[str], last_day: date, last_us_day: date) -> QuerySet[DailyBar, Close]:
    """Wednesday's close in New York is paired with Thursday's in Seoul, which follows it by hours."""
    last = last_day - timedelta(days=(last_day.weekday() - WEDNESDAY) % 7)
    wednesdays = [last - timedelta(weeks=back) for back in range(WEEKS + 1)]
    # The days are bounded here: given a bound as well as a list, SQLite reads every day up to it.
    abroad = [day for day in wednesdays if day <= last_us_day]
    at_home = [day + DAY for day in wednesdays if day < last_day]
    sampled = Q(ticker__in=US.among(tickers), day__in=abroad) | Q(
        ticker__in=KRX.among(tickers), day__in=at_home
    )
    rows = DailyBar.objects.filter(sampled, volume__gt=0, close__gt=0)
    return rows.values_list("ticker", ISO_DAY, "close")


def _weekly_returns(rows: Iterable[Close]) -> dict[str, dict[int, float]]:
    """By week."""
    closes: dict[str, dict[int, int]] = defaultdict(dict)
    for ticker, day, close in rows:
        closes[ticker][date.fromisoformat(day).toordinal() // 7] = close
    return {
        ticker: {
            week: move
            for week, close in weeks.items()
            if week - 1 in weeks and abs(move := close / weeks[week - 1] - 1) < SPLIT_LIKE
        }
        for ticker, weeks in closes.items()
    }


def _correlation(first: Mapping[int, float], second: Mapping[int, float]) -> float:
    """Zero when there is too little to tell."""
    if len(weeks := sorted(first.keys() & second.keys())) < FEWEST_WEEKS:
        return 0
    try:
        return correlation([first[week] for week in weeks], [second[week] for week in weeks])
    except StatisticsError:  # a price that never moved
        return 0


def _contributions(period: Period) -> tuple[Contribution, ...]:
    """The points add up to the return. Deposits can set profit and return far apart, and then there are none."""
    capital = period.profit * 100 / period.return_pct if period.return_pct else 0
    equities = [each.equity for each in period.days]
    is_sound = min(equities) / 2 < capital < max(equities) * 2
    return tuple(
        Contribution(line.ticker, line.name, line.profit, line.profit * 100 / capital if is_sound else None)
        for line in profits_of(period).lines
        if line.profit
    )
