"""What companies report, and the arithmetic that turns reported figures into quarters and years."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import date, datetime, timedelta
from functools import lru_cache

from msgspec import Struct
from msgspec.structs import replace

METRICS = ("revenue", "gross_profit", "operating_profit", "net_profit", "operating_cash_flow", "capex")
HEADLINE = ("revenue", "operating_profit", "net_profit")  # a period has at least one
QUARTER_DAYS = range(77, 121)  # a retailer's quarters run from 12 to 17 weeks
YEAR_DAYS = range(350, 381)
NEAR = timedelta(days=20)  # vendors round a quarter's end to the month's, and a 53-week year moves it
EDGAR, CONSOLIDATED, SEPARATE, NAVER, YAHOO = "EDGAR", "DART 연결", "DART 별도", "네이버", "Yahoo"
INVENTED = "지어낸 자료"  # the demo's
SOURCES = (INVENTED, EDGAR, CONSOLIDATED, SEPARATE, NAVER, YAHOO)  # the most trusted first
ANNUAL_FORMS = ("10-K", "20-F", "40-F", "사업보고서")


class Fact(Struct, frozen=True):
    """One figure for one span of days, as one document gave it."""

    metric: str
    start: date
    end: date
    value: int  # whole units of the currency
    currency: str
    source: str
    form: str
    document: str
    filed: date
    known_at: datetime


class Period(Struct, frozen=True, kw_only=True):
    """A quarter or a year, in whole units of `currency`. None is a figure that was not reported."""

    end: date
    currency: str
    source: str
    filed: date  # of the newest document that changed a figure; for a vendor, the day it was fetched
    seen_at: datetime  # when the period was first known
    revenue: int | None = None
    gross_profit: int | None = None
    operating_profit: int | None = None
    net_profit: int | None = None
    operating_cash_flow: int | None = None
    capex: int | None = None
    free_cash_flow: int | None = None
    gross_margin_pct: float | None = None
    operating_margin_pct: float | None = None
    net_margin_pct: float | None = None
    revenue_growth_pct: float | None = None  # over the same period a year before
    operating_profit_growth_pct: float | None = None
    derived: tuple[str, ...] = ()  # the metrics that are a longer span less a shorter one

    @property
    def period(self) -> str:
        """YYYYMM of the nearest month's end."""
        return f"{self.end - timedelta(days=14):%Y%m}"


class Document(Struct, frozen=True):
    """A filing, as a regulator lists it."""

    id: str
    title: str
    url: str
    filed: date
    is_report: bool = False
    text: str = ""  # in a dossier: its opening only
    source: str = ""
    seen_at: datetime | None = None


class Description(Struct, frozen=True, omit_defaults=True):
    """What a vendor says of a company or a fund. Amounts are in the currency that it trades in."""

    source: str
    name: str = ""
    summary: str = ""
    sector: str = ""
    industry: str = ""
    country: str = ""
    per: float | None = None
    pbr: float | None = None
    eps: float | None = None
    forward_per: float | None = None
    dps: float | None = None
    target: float | None = None
    analysts: int | None = None
    results_on: date | None = None
    results_estimated: bool = False
    is_fund: bool = False
    tracks: str = ""  # a fund's index
    category: str = ""
    issuer: str = ""
    expense_pct: float | None = None  # a year
    holdings: tuple[tuple[str, float], ...] = ()  # a fund's largest: name and percent


def quarters_from(facts: Iterable[Fact]) -> list[Period]:
    """Oldest first. A quarter that was reported only inside a longer span is worked out by subtraction."""
    return list(_periods(tuple(facts), annual=False))


def years_from(facts: Iterable[Fact]) -> list[Period]:
    return list(_periods(tuple(facts), annual=True))


def year_before(period: Period, periods: Iterable[Period]) -> Period | None:
    """The same period a year earlier, if its figures can be compared."""
    for other in periods:
        alike = other.currency == period.currency and {other.source, period.source} != {
            CONSOLIDATED,
            SEPARATE,
        }
        if alike and abs(period.end - other.end - timedelta(days=365)) <= NEAR:
            return other
    return None


def growth_pct(now: float | None, before: float | None) -> float | None:
    """There is none from a loss or from a missing figure."""
    return (now - before) * 100 / before if now is not None and before and before > 0 else None


def trailing(quarters: Sequence[Period], metric: str) -> int | None:
    """The sum of the last four, if they follow one another."""
    year = quarters[-4:]
    values = [getattr(each, metric) for each in year]
    if len(year) < 4 or None in values or (year[-1].end - year[0].end).days > 300:
        return None
    return sum(values) if len({each.currency for each in year}) == 1 else None


Versions = list[Fact]  # of one metric and span, oldest first
Spans = dict[tuple[date, date], Versions]


@lru_cache(64)  # the same holdings' results are asked for all day
def _periods(facts: tuple[Fact, ...], annual: bool) -> list[Period]:
    series: dict[tuple[str, str, str], Spans] = defaultdict(lambda: defaultdict(list))
    for fact in sorted(facts, key=lambda each: (each.filed, each.document)):
        series[fact.source, fact.currency, fact.metric][fact.start, fact.end].append(fact)
    figures: dict[tuple[str, date, str], dict[str, tuple[Versions, bool]]] = defaultdict(dict)
    for (source, currency, metric), spans in series.items():
        for end, found in (_years(spans) if annual else _quarters(spans)).items():
            figures[source, end, currency][metric] = found
    candidates = [_period(found) for found in figures.values() if found.keys() & set(HEADLINE)]
    chosen: list[Period] = []
    for period in sorted(candidates, key=lambda each: (each.revenue is None, SOURCES.index(each.source))):
        same = next((at for at, each in enumerate(chosen) if abs(period.end - each.end) <= NEAR), None)
        if same is None:
            chosen.append(period)
        elif period.seen_at < chosen[same].seen_at:
            chosen[same] = replace(chosen[same], seen_at=period.seen_at)
    return [_compared(each, chosen) for each in sorted(chosen, key=lambda each: each.end)]


def _years(spans: Spans) -> dict[date, tuple[Versions, bool]]:
    """Some quarterly reports carry the last twelve months, which are no fiscal year."""
    return {
        end: (versions, False)
        for (start, end), versions in spans.items()
        if (end - start).days in YEAR_DAYS and any(each.form.startswith(ANNUAL_FORMS) for each in versions)
    }


def _quarters(spans: Spans) -> dict[date, tuple[Versions, bool]]:
    direct = {end: versions for (start, end), versions in spans.items() if (end - start).days in QUARTER_DAYS}
    found = {end: (versions, False) for end, versions in direct.items()}
    for (start, end), whole in spans.items():
        if end in found or not QUARTER_DAYS.stop <= (end - start).days < YEAR_DAYS.stop:
            continue
        parts = [
            versions
            for (first, last), versions in spans.items()
            if abs((first - start).days) <= 7 and (end - last).days in QUARTER_DAYS
        ][:1]
        if not parts and (end - start).days in YEAR_DAYS:
            parts = [versions for last, versions in direct.items() if start + NEAR < last < end - NEAR]
            parts = parts if len(parts) == 3 else []
        if parts:
            found[end] = _remainders(whole, parts), True
    return found


def _remainders(whole: Versions, parts: list[Versions]) -> Versions:
    """Each version of the whole, less its parts as they stood then. Old and restated figures are never mixed."""
    found: Versions = []
    taken_before = None
    for version in whole:
        used = [next((each for each in part[::-1] if each.filed <= version.filed), part[0]) for part in parts]
        taken = sum(each.value for each in used)
        # A later year's report recasts this year, but not its first nine months.
        if taken == taken_before and (version.filed - version.end).days > 365 and "/A" not in version.form:
            continue
        last = max([version, *used], key=lambda each: each.filed)
        found.append(replace(version, value=version.value - taken, filed=last.filed, known_at=last.known_at))
        taken_before = taken
    return found


def _period(figures: dict[str, tuple[Versions, bool]]) -> Period:
    # A figure that later reports only repeat is dated by the first of them.
    facts = {
        metric: next(each for each in versions if each.value == versions[-1].value)
        for metric, (versions, _) in figures.items()
    }
    values = {metric: fact.value for metric, fact in facts.items()}
    lead = next(facts[metric] for metric in HEADLINE if metric in facts)
    revenue, cash, capex = (values.get(each) for each in ("revenue", "operating_cash_flow", "capex"))

    def margin(metric: str) -> float | None:
        return (
            round(values[metric] * 100 / revenue, 2) if metric in values and revenue and revenue > 0 else None
        )

    return Period(
        end=lead.end,
        currency=lead.currency,
        source=lead.source,
        filed=max(fact.filed for fact in facts.values()),
        seen_at=min(versions[0].known_at for versions, _ in figures.values()),
        revenue=revenue,
        gross_profit=values.get("gross_profit"),
        operating_profit=values.get("operating_profit"),
        net_profit=values.get("net_profit"),
        operating_cash_flow=cash,
        capex=capex,
        free_cash_flow=None if cash is None or capex is None else cash - capex,
        gross_margin_pct=margin("gross_profit"),
        operating_margin_pct=margin("operating_profit"),
        net_margin_pct=margin("net_profit"),
        derived=tuple(metric for metric in METRICS if metric in figures and figures[metric][1]),
    )


def _compared(period: Period, periods: Sequence[Period]) -> Period:
    if not (before := year_before(period, periods)):
        return period
    return replace(
        period,
        revenue_growth_pct=growth_pct(period.revenue, before.revenue),
        operating_profit_growth_pct=growth_pct(period.operating_profit, before.operating_profit),
    )


def month_end(year: int, month: int) -> date:
    """`month` may run past either end of the year."""
    return date(year + month // 12, month % 12 + 1, 1) - timedelta(days=1)


def months_to(end: date, months: int) -> date:
    """The first day of the span of whole months that ends on `end`."""
    return month_end(end.year, end.month - months) + timedelta(days=1)
