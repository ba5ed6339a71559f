"""Fetches what only dossiers need, one request at a time. Each part fails alone."""

import time
from collections.abc import Callable, Collection, Sequence
from datetime import date, datetime, timedelta, tzinfo
from typing import NamedTuple

from django.db import transaction
from msgspec import to_builtins
from msgspec.structs import asdict

from installation import changes, clock
from market.financials import EDGAR, Description, Document, Fact
from market.models import Figure, Filing, Instrument, NewsItem, Profile, Ratio
from market.outages import ChangedReply, Outage, Oversized, Refused
from market.sources import dart, edgar, health, yahoo, yahoo_company
from market.sources.articles import known_at
from market.sources.collect import company, daily, levels, marks
from market.sources.models import Collected
from market.sources.naver import company as naver
from market.venues import KRX, US, Venue, venue_of

HOUR, DAY, WEEK = timedelta(hours=1), timedelta(days=1), timedelta(days=7)
SECONDS = 20  # no part starts later than this into a background run
DOCUMENTS_READ, DART_REACH, DART_YEARS = 6, timedelta(days=200), 3
RECENT_QUARTER = timedelta(days=200)
NO_CONTACT = "미국 재무제표와 공시를 EDGAR에서 받으려면 설정 › 시세 수집에 SEC에 알릴 이메일 주소를 넣으세요."
NO_KEY = "현금흐름, 더 지난 분기와 공시 본문을 받으려면 설정·상태 › 상태에 DART 인증키를 넣으세요."


class Part(NamedTuple):
    kind: str  # of its mark
    source: health.Source
    venue: Venue
    every: timedelta
    available: Callable[[], bool]
    wanted: Callable[[str], bool]
    fetch: Callable[[str, date], None]  # a ticker, and the day that the dossier is for


def refresh(close: Sequence[str], others: Sequence[str] = ()) -> None:
    """Some of what is due. `close` tickers get everything; the others only their profile and figures, weekly."""
    deadline, down, fetched = time.monotonic() + SECONDS, set(), False
    for source in {part.source for part in PARTS if not part.available()}:
        health.forget(source)
    parts = [part for part in PARTS if part.available()]
    due = [(ticker, part) for part in parts for ticker in _due(part, close, part.every)]
    due.sort(key=lambda each: close.index(each[0]))
    due += [(ticker, part) for part in parts if part.kind in WEEKLY for ticker in _due(part, others, WEEK)]
    for ticker, part in due:
        if time.monotonic() > deadline:
            break
        if part.source not in down and part.wanted(ticker):
            failure, fetched = _run(part, ticker, clock.today()), True
            if failure and not _is_tickers_own(failure):
                down.add(part.source)
    if fetched:
        changes.announce("dossier")


def fetch(ticker: str, day: date) -> list[str]:
    """Everything for one stock, prices included, with the filings up to `day`. Returns what failed."""
    started = clock.now()
    levels.refresh()
    daily.catch_up([ticker])
    if venue_of(ticker) is KRX:
        company.refresh([ticker], [])
        asked = [health.DAILY, health.INDICES, health.NEWS, health.RATIOS, health.FLOWS, health.STATEMENTS]
    else:
        levels.refresh_us_indices()
        asked = [health.YAHOO] if yahoo.enabled() else []
    failures = {
        part.source.name: str(failure)
        for part in PARTS
        if part.venue is venue_of(ticker) and part.available() and part.wanted(ticker)
        if (failure := _run(part, ticker, day))
    }
    keys = {source.key for source in asked}
    failures |= {row.name: row.error for key, row in health.failing().items() if key in keys}
    if day < clock.day_of(started):  # that day's filings were read, so today's are still due
        Collected.objects.filter(ticker=ticker, kind__in=[part.kind for part in PARTS]).update(at=None)
    return [f"{name}: {error}" for name, error in failures.items()]


def gaps(ticker: str, at: datetime, is_fund: bool) -> tuple[str, ...]:
    if clock.is_simulated():
        return ()
    parts = {part.kind: part for part in PARTS if part.available()}
    failed = Collected.objects.filter(ticker=ticker, kind__in=parts, failed_at__lte=at).order_by("kind")
    found = dict.fromkeys(
        f"{parts[row.kind].source.name}: {row.error}" for row in failed if parts[row.kind].wanted(ticker)
    )
    regulator, hint = (edgar, NO_CONTACT) if venue_of(ticker) is US else (dart, NO_KEY)
    return (*found, hint) if not is_fund and not regulator.available() else tuple(found)


def _due(part: Part, tickers: Collection[str], every: timedelta) -> list[str]:
    return marks.due(part.kind, part.venue.among(tickers), clock.now() - every)


def _run(part: Part, ticker: str, day: date) -> Outage | None:
    try:
        part.fetch(ticker, day)
    except Outage as failure:
        mark = {"failed_at": clock.now(), "error": str(failure)[:300]}
        Collected.objects.update_or_create(kind=part.kind, ticker=ticker, defaults=mark)
        if not _is_tickers_own(failure):
            health.record(part.source, failure)
        return failure
    marks.done(part.kind, ticker, clock.now())
    health.record(part.source)
    return None


def _is_tickers_own(failure: Outage) -> bool:
    """Anything else is the source's: it is left alone for the rest of the run."""
    return isinstance(failure, ChangedReply | Oversized | yahoo.NoSuchData) or (
        isinstance(failure, Refused) and failure.status == 404
    )


def _is_company(ticker: str) -> bool:
    return not (
        Instrument.objects.filter(code=ticker, is_etf=True).exists()
        or Profile.objects.filter(ticker=ticker, description__is_fund=True).exists()
    )


def _may_be_fund(ticker: str) -> bool:
    is_etf = Instrument.objects.filter(code=ticker).values_list("is_etf", flat=True).first()
    return not Ratio.objects.filter(ticker=ticker).exists() if is_etf is None else is_etf


def _lacks_filed_quarters(ticker: str) -> bool:
    """A foreign filer gives EDGAR its years only."""
    filed = Figure.objects.filter(
        ticker=ticker, source=EDGAR, form="10-Q", end__gte=clock.today() - RECENT_QUARTER
    )
    return _is_company(ticker) and not filed.exists()


def _save_description(ticker: str, description: Description) -> None:
    Profile.objects.update_or_create(
        ticker=ticker, seen_at=clock.now(), defaults={"description": to_builtins(description)}
    )


def _save_facts(ticker: str, facts: Sequence[Fact]) -> None:
    rows = [Figure(ticker=ticker, **asdict(fact)) for fact in facts]
    Figure.objects.bulk_create(rows, ignore_conflicts=True, batch_size=500)


def _yahoo_quarters(ticker: str, _: date) -> None:
    stored = set(Figure.objects.filter(ticker=ticker).values_list("source", "metric", "end", "value"))
    facts = yahoo_company.facts(ticker)
    _save_facts(
        ticker, [each for each in facts if (each.source, each.metric, each.end, each.value) not in stored]
    )


def _yahoo_news(ticker: str, _: date) -> None:
    NewsItem.objects.bulk_create(yahoo_company.news(ticker), ignore_conflicts=True)


def _dart_figures(ticker: str, day: date) -> None:
    for facts in dart.facts(ticker, range(day.year - DART_YEARS, day.year + 1)):
        _save_facts(ticker, facts)


def _save_filings(
    ticker: str,
    day: date,
    listed: Sequence[Document],
    zone: tzinfo,
    read: Callable[[Document], str],
    figures: str,
) -> None:
    """Lists them all, and reads the newest. A new periodic report makes the `figures` due."""
    stored = Filing.objects.filter(ticker=ticker)
    have = set(stored.values_list("document", flat=True))
    new = [each for each in listed if each.id not in have]
    with transaction.atomic():
        Filing.objects.bulk_create(
            [
                Filing(
                    ticker=ticker,
                    source=each.source,
                    document=each.id,
                    title=each.title,
                    url=each.url,
                    is_report=each.is_report,
                    filed=each.filed,
                    known_at=known_at(each.filed, zone),
                )
                for each in new
            ],
            ignore_conflicts=True,
        )
        if any(each.is_report for each in new):
            Collected.objects.filter(kind=figures, ticker=ticker).update(at=None)
    newest = sorted((each for each in listed if each.filed <= day), key=lambda each: (each.filed, each.id))[
        ::-1
    ]
    unread = set(stored.filter(text=None).values_list("document", flat=True))
    for document in dict.fromkeys(
        [*newest[:DOCUMENTS_READ], *[each for each in newest if each.is_report][:1]]
    ):
        if document.id in unread:
            # One that is missing or too large stays a title, and is tried again with the next list.
            try:
                stored.filter(document=document.id).update(text=read(document))
            except Outage as failure:
                if not _is_tickers_own(failure):
                    raise


def _edgar_filings(ticker: str, day: date) -> None:
    _save_filings(ticker, day, edgar.documents(ticker), edgar.NEW_YORK, edgar.text, "edgar_figures")


def _dart_filings(ticker: str, day: date) -> None:
    listed = [
        each for each in dart.documents(ticker, day - DART_REACH, day) if not dart.ROUTINE.search(each.title)
    ]
    _save_filings(ticker, day, listed, clock.KST, dart.text, "dart_figures")


def _always(*_: object) -> bool:
    return True


# In order: a profile tells a fund from a company, and a list of filings tells of new figures.
PARTS = (
    Part(
        "us_profile",
        health.US_COMPANIES,
        US,
        DAY,
        yahoo.enabled,
        _always,
        lambda ticker, _: _save_description(ticker, yahoo_company.description(ticker)),
    ),
    Part("edgar_filings", health.EDGAR, US, 3 * HOUR, edgar.available, _is_company, _edgar_filings),
    Part(
        "edgar_figures",
        health.EDGAR,
        US,
        2 * DAY,
        edgar.available,
        _is_company,
        lambda ticker, _: _save_facts(ticker, edgar.facts(ticker)),
    ),
    Part("us_quarters", health.US_COMPANIES, US, DAY, yahoo.enabled, _lacks_filed_quarters, _yahoo_quarters),
    Part("us_news", health.US_COMPANIES, US, 3 * HOUR, yahoo.enabled, _always, _yahoo_news),
    Part(
        "fund",
        health.FUNDS,
        KRX,
        WEEK,
        _always,
        _may_be_fund,
        lambda ticker, _: _save_description(ticker, naver.fund(ticker)),
    ),
    Part("dart_filings", health.REPORTS, KRX, 3 * HOUR, dart.available, _is_company, _dart_filings),
    Part("dart_figures", health.REPORTS, KRX, 3 * DAY, dart.available, _is_company, _dart_figures),
)
WEEKLY = ("us_profile", "edgar_figures", "us_quarters")
