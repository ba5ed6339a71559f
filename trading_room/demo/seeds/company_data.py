"""Invented results, ratios, flows and news for the invented companies. Real ones get none."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import date, datetime, timedelta
from random import Random
from typing import Any

from django.db.models import Model
from msgspec import to_builtins
from msgspec.structs import asdict, replace

from installation import clock
from market.dossier.loading import statement_facts
from market.dossier.text import amount
from market.financials import INVENTED, Description
from market.models import DailyBar, Figure, Filing, Flow, Instrument, NewsItem, Profile, Ratio, Statement
from market.ticks import round_down
from trading_room.demo.world import Demo

HUNDRED_MILLION = 100_000_000
REPORTED_AFTER = timedelta(days=44)
LEAD_IN = timedelta(days=14)
US_SHARES = 2 * 10**9  # so many that a quarter's profit is a good number of hundreds of millions
FUND = Description(
    INVENTED,
    is_fund=True,
    tracks="가상 AI 인프라 30 지수",
    category="기술주",
    issuer="나무늘보자산운용",
    expense_pct=0.25,
    holdings=(("범고래칩스", 21.4), ("번개파워", 14.2), ("오로라클라우드", 11.8), ("솔개네트웍스", 7.5)),
)
PAPERS = ("가상경제", "상상일보", "허구증권 리서치")
GOOD_NEWS = (
    "{name}, {amount:,}억원 규모 {sector} 공급 계약",
    "{name}, {sector} 생산 능력 {percent}% 늘린다",
    "{name} 신제품, 해외 고객사 품질 인증 통과",
    "{name}, 자사주 {amount:,}억원어치 사들이기로",
)
BAD_NEWS = (
    "{name}, 주요 고객사 발주 한 분기 미뤄져",
    "{sector} 경쟁 심해져… {name} 판가 {percent}% 인하 압박",
    "{name}, 원재료 값 올라 이익률 둔화 우려",
)


def seed(demo: Demo) -> None:
    """Rows dated ahead stay hidden until the demo's clock reaches them."""
    if not demo.invented:
        return
    days = defaultdict(list)
    for bar in DailyBar.objects.filter(day__gte=demo.opened_at.date() - LEAD_IN).order_by("day"):
        days[bar.ticker].append(bar)
    rows: list[Any] = []
    for company in demo.world.instruments:
        random, bars = Random(company.code), days[company.code]
        quarters = list(_quarters(random, company, bars[0].day, bars[-1].day, company.market_cap or 0))
        rows += quarters
        rows += _figures(Random(f"{company.code} figures"), quarters)
        rows += map(_filing, quarters)
        rows.append(_profile(company, clock.at(bars[0].day)))
        rows += _ratios(random, company, bars, quarters)
        rows += [_flow(random, bar) for bar in bars]
        rows += [_story(random, company, bar) for bar in bars if random.random() < 0.15]
    for company in demo.world.abroad.instruments:
        rows += _us_company(company, days[company.code])
    kinds: tuple[type[Model], ...] = (Statement, Figure, Filing, Profile, Ratio, Flow, NewsItem)
    for model in kinds:
        model._default_manager.bulk_create(row for row in rows if isinstance(row, model))


def _us_company(company: Instrument, bars: list[DailyBar]) -> Iterator[Model]:
    """As abroad: figures in dollars, ratios in the profile, and no flows."""
    random, first, price = Random(company.code), bars[0].day, bars[0].usd_close or 0
    if company.is_etf:
        yield _profile(company, clock.at(first), FUND)
        return
    quarters = list(_quarters(random, company, first, bars[-1].day, price * US_SHARES))
    yield from _figures(random, quarters, "USD")
    yield from (_filing(each, "USD") for each in quarters)
    yield from (_story(random, company, bar) for bar in bars if random.random() < 0.15)
    target = round(price * random.uniform(1.15, 1.4))
    for seen_at in (clock.at(first), *(each.seen_at for each in quarters if each.seen_at.date() > first)):
        year = [each for each in quarters if each.seen_at <= seen_at][-4:]
        eps = round(sum(each.net_profit or 0 for each in year) * HUNDRED_MILLION / US_SHARES, 2)
        following = next((each.seen_at.date() for each in quarters if each.seen_at > seen_at), None)
        said = Description(INVENTED, eps=eps, target=target, analysts=24, results_on=following)
        yield _profile(company, seen_at, said)


def _quarters(
    random: Random, company: Instrument, first: date, last: date, worth: float
) -> Iterator[Statement]:
    """In hundreds of millions of the currency that the company's `worth` is in."""
    margin, growth = random.uniform(0.07, 0.24), random.uniform(-0.01, 0.08)
    revenue = worth / HUNDRED_MILLION / random.uniform(14, 34) / (4 * 0.78 * margin)
    for year in range(first.year - 2, last.year + 1):
        for month in (3, 6, 9, 12):
            reported = date(year, month, 30) + REPORTED_AFTER
            sales = revenue * (1 + growth) ** ((reported - first).days / 91 + 2) * random.uniform(0.96, 1.04)
            operating = sales * margin * random.uniform(0.85, 1.15)
            yield Statement(
                ticker=company.code,
                period=f"{year}{month:02}",
                revenue=round(sales),
                operating_profit=round(operating),
                net_profit=round(operating * 0.78),
                seen_at=clock.at(reported, 17),
            )


def _figures(random: Random, quarters: list[Statement], currency: str = "KRW") -> Iterator[Figure]:
    """What a regulator would add to those quarters: their cash flow."""
    for quarter in quarters:
        facts = statement_facts(quarter)
        cash = (quarter.operating_profit or 0) * HUNDRED_MILLION * random.uniform(0.9, 1.4)
        more = {"operating_cash_flow": cash, "capex": cash * random.uniform(0.3, 0.8)}
        facts += [replace(facts[0], metric=metric, value=round(value)) for metric, value in more.items()]
        for fact in facts:
            yield Figure(ticker=quarter.ticker, **asdict(replace(fact, source=INVENTED, currency=currency)))


def _filing(quarter: Statement, currency: str = "KRW") -> Filing:
    revenue, profit = (
        amount((each or 0) * HUNDRED_MILLION, currency)
        for each in (quarter.revenue, quarter.operating_profit)
    )
    return Filing(
        ticker=quarter.ticker,
        source=INVENTED,
        document=f"{quarter.ticker}-{quarter.period}",
        title=f"영업(잠정)실적 ({quarter.period[:4]}.{quarter.period[4:]})",
        filed=quarter.seen_at.date(),
        known_at=quarter.seen_at,
        text=f"데모를 위해 지어낸 공시입니다.\n매출액 {revenue}\n영업이익 {profit}",
    )


def _profile(company: Instrument, seen_at: datetime, said: Description | None = None) -> Profile:
    kind = "ETF" if company.is_etf else f"{company.sector} 회사"
    said = replace(said or Description(INVENTED), summary=f"데모를 위해 지어낸 {kind}입니다.")
    return Profile(ticker=company.code, seen_at=seen_at, description=to_builtins(said))


def _ratios(
    random: Random, company: Instrument, bars: list[DailyBar], quarters: list[Statement]
) -> Iterator[Ratio]:
    shares = (company.market_cap or 0) / bars[0].close
    bps, upside = round(bars[0].close / random.uniform(1.2, 4.5)), random.uniform(1.05, 1.4)
    for bar in bars[::3]:
        year = [each for each in quarters if each.seen_at.date() <= bar.day][-4:]
        eps = round(sum(each.net_profit or 0 for each in year) * HUNDRED_MILLION / shares)
        yield Ratio(
            ticker=company.code,
            day=bar.day + timedelta(days=1),  # it rests on that day's close
            per=round(bar.close / eps, 2),
            pbr=round(bar.close / bps, 2),
            eps=eps,
            bps=bps,
            dps=round(eps / 5, -1),
            consensus_target=round_down(round(bars[0].close * upside)),
        )


def _flow(random: Random, bar: DailyBar) -> Flow:
    lean = (bar.close / bar.open - 1) * 3
    foreign, institution = (round(bar.volume * random.gauss(lean, 0.04)) for _ in range(2))
    return Flow(
        ticker=bar.ticker,
        day=bar.day,
        foreign=foreign,
        institution=institution,
        individual=-foreign - institution,
    )


def _story(random: Random, company: Instrument, bar: DailyBar) -> NewsItem:
    title = random.choice(GOOD_NEWS if bar.close >= bar.open else BAD_NEWS).format(
        name=company.name,
        sector=company.sector,
        amount=random.randrange(100, 2_000, 10),
        percent=random.randint(5, 30),
    )
    published = clock.at(bar.day, 16, random.randrange(60))
    return NewsItem(
        ticker=company.code,
        title=title,
        body="데모를 위해 지어낸 기사입니다.",
        source=f"{random.choice(PAPERS)}(지어낸 기사)",
        published_at=published,
        seen_at=published,
    )
