"""What a model is given to cite, and which of its citations are believed."""

from collections.abc import Callable, Collection, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta
from typing import Any

from django.db.models import Q, QuerySet
from msgspec import Struct
from msgspec.structs import replace

from agents.manager.models import Document, Memo
from agents.manager.research.results import Results
from agents.scout import delivery
from installation import clock
from market.dossier import loading, text
from market.dossier.values import Dossier
from market.sources.dart import SOURCE as DART
from market.view import MarketView

RECENT = timedelta(days=14)
SHORTEST_ARTICLE = 300  # characters; anything shorter is a headline with its teaser
EXCERPT = 1500
NEWS_IN_ALL, FEWEST_NEWS, MOST_NEWS, MOST_FILINGS = 60, 2, 8, 3
MOST_SIGNALS, MOST_DOCUMENTS, MOST_MEMOS, MOST_OPENED = 20, 12, 30, 8
MOST_QUARTERS = 5
NEWS, FILING, RESEARCH, MEMO = "뉴스", "공시", "리서치", "메모"


class Source(Struct, frozen=True):
    key: str
    kind: str
    title: str
    text: str = ""
    tickers: tuple[str, ...] = ()  # none: it may bear on any company
    at: datetime | None = None
    seen_at: datetime | None = None
    url: str = ""
    substantive: bool = False  # more than a headline
    lean: int = 0  # 1: no ground for selling; -1: no ground for buying
    origin: str = ""  # who published it

    @property
    def date(self) -> str:
        return str(clock.day_of(self.at)) if self.at else ""

    @property
    def is_memo(self) -> bool:
        return self.kind == MEMO

    @property
    def citation(self) -> dict[str, Any]:
        return {"kind": self.kind, "title": self.title, "url": self.url, "substantive": self.substantive}


def gather(tickers: Collection[str], view: MarketView) -> list[Source]:
    return _gather(tickers, view, loading.load)


def newest(tickers: Collection[str], view: MarketView) -> datetime | None:
    """When the last of what `gather` gives was first seen."""
    found = _gather(tickers, view, loading.load_published)
    return max((each.seen_at for each in found if each.seen_at), default=None)


def _gather(
    tickers: Collection[str], view: MarketView, load: Callable[[str, MarketView], Dossier]
) -> list[Source]:
    each = min(MOST_NEWS, max(FEWEST_NEWS, NEWS_IN_ALL // max(1, len(tickers))))
    found = _memos(tickers, view)
    for ticker in tickers:
        dossier = load(ticker, view)
        found += [*_results(dossier), *_figures(dossier), *_filings(dossier), *_news(dossier, each)]
    return [*found, *_signals(tickers, view), *_documents(tickers, view)]


def read_in_full(sources: Sequence[Source]) -> list[Source]:
    """Open the articles behind the newest headlines, a company at a time. One that will not open stays a headline."""
    if clock.is_simulated():
        return list(sources)
    headlines = [
        each for each in sources if each.kind in (NEWS, RESEARCH) and each.url and not each.substantive
    ]
    turn = {
        each.key: [other.tickers for other in headlines[:at]].count(each.tickers)
        for at, each in enumerate(headlines)
    }
    with ThreadPoolExecutor(4) as pool:
        chosen = sorted(headlines, key=lambda each: turn[each.key])[:MOST_OPENED]
        opened = {each.key: each for each in pool.map(_opened, chosen)}
    return [opened.get(each.key, each) for each in sources]


def believed(
    cited: Iterable[str], ticker: str, supplied: Iterable[Source], fetched: Iterable[str] = ()
) -> tuple[list[Source], int]:
    """The citations that were supplied for this company or found by a real search, and how many were neither."""
    known = {url: Source(url, "웹", url, url=url, substantive=True) for url in fetched}
    for source in supplied:
        if not source.tickers or ticker in source.tickers:
            known |= {name: source for name in (source.key, source.url) if name}
    names = {name.strip("[] "): None for name in cited}
    kept = {known[name].key: known[name] for name in names if name in known}
    return list(kept.values()), sum(name not in known for name in names)


def _opened(source: Source) -> Source:
    from agents.scout.sources.links import FetchError, article_text

    try:
        article = article_text(source.url)
    except FetchError:
        return source
    return (
        replace(source, text=article[:EXCERPT], substantive=True)
        if len(article) >= SHORTEST_ARTICLE
        else source
    )


def _memos(tickers: Collection[str], view: MarketView) -> list[Source]:
    memos = Memo.objects.filter(ticker__in=["", *tickers], at__lte=view.at).order_by("-at", "-pk")
    return [
        Source(
            f"M{memo.pk}",
            MEMO,
            memo.text[:60],
            memo.text,
            tuple(memo.ticker.split()),
            memo.at,
            substantive=True,
        )
        for memo in memos[:MOST_MEMOS]
    ]


def _results(dossier: Dossier) -> list[Source]:
    if not (periods := (dossier.quarters or dossier.years)[::-1][:MOST_QUARTERS]):
        return []
    results, seen = Results(periods), periods[0].seen_at
    title = results.headline if dossier.quarters else f"{periods[0].end}까지의 연간 실적"
    return [
        Source(
            f"Q{dossier.ticker}",
            "실적",
            title,
            results.table,
            (dossier.ticker,),
            seen,
            seen,
            substantive=True,
            origin=periods[0].source,
        )
    ]


def _figures(dossier: Dossier) -> list[Source]:
    """They change daily, so they never count as new evidence. A price's path alone is no ground for a verdict."""
    valued = (
        text.about(dossier, summary=False)
        if dossier.is_fund and dossier.description
        else text.valuation(dossier)
    )
    parts = [
        text.about(dossier),
        text.trend(dossier),
        text.valuation(dossier),
        text.target(dossier),
        text.flows(dossier),
    ]
    parts.append((dossier.next_results and f"다음 실적 {text.next_results(dossier)}") or "")
    if not (valued or dossier.trend or dossier.flows):
        return []
    title, body = valued or "주가 흐름과 수급", "; ".join(each for each in parts if each and each != valued)
    return [
        Source(
            f"F{dossier.ticker}",
            "지표",
            title,
            body,
            (dossier.ticker,),
            dossier.as_of,
            substantive=bool(valued),
            origin=said.source if (said := dossier.valuation or dossier.description) else "",
        )
    ]


def _filings(dossier: Dossier) -> list[Source]:
    """A periodic report opens with its cover, so it stays a headline: its figures are among the results."""
    recent = [each for each in dossier.filings if each.filed >= clock.day_of(dossier.as_of - RECENT)]
    return [
        Source(
            key=f"R{filing.id}",
            kind=FILING,
            title=filing.title,
            text="" if filing.is_report else filing.text,
            tickers=(dossier.ticker,),
            at=clock.at(filing.filed),
            seen_at=filing.seen_at,
            url=filing.url,
            substantive=not filing.is_report and len(filing.text) >= SHORTEST_ARTICLE,
        )
        for filing in recent[:MOST_FILINGS]
    ]


def _news(dossier: Dossier, count: int) -> list[Source]:
    recent = [each for each in dossier.news if each.published_at >= dossier.as_of - RECENT]
    notices, stories = (
        [each for each in recent if (each.source == DART) == filed] for filed in (True, False)
    )
    return [
        Source(
            key=f"N{story.id}",
            kind=FILING if story.source == DART else NEWS,
            title=story.title,
            text=story.text[:EXCERPT],
            tickers=(dossier.ticker,),
            at=story.published_at,
            seen_at=story.seen_at,
            url=story.url,
            substantive=len(story.text) >= SHORTEST_ARTICLE,
        )
        for story in (*notices, *stories[:count])
    ]


def _signals(tickers: Collection[str], view: MarketView) -> list[Source]:
    """A stranger's post weighs no more than a headline until a search has confirmed it."""
    checks = {1: "웹에서 확인됨", 0: "확인되지 않음", -1: "웹 검색과 어긋남"}
    return [
        Source(
            key=f"S{signal.id}",
            kind="스카우트",
            title=f"{signal.channel} ({checks[signal.web_verified]}): {(signal.summary or signal.text)[:120]}",
            text=signal.text[:600],
            tickers=(signal.ticker,),
            at=signal.at,
            seen_at=signal.at,
            url=signal.url,
            substantive=signal.web_verified == 1,
        )
        for signal in delivery.evidence(tickers, view.at - RECENT, view.at, MOST_SIGNALS)
    ]


def _documents(tickers: Collection[str], view: MarketView) -> list[Source]:
    """Those that name one of the companies first, then those that name none."""
    recent: QuerySet[Document] = Document.objects.filter(
        seen_at__lte=view.at, published_at__gte=view.at - RECENT
    ).order_by("-published_at", "-pk")
    naming = Q(pk=None)
    for ticker in tickers:
        naming |= Q(tickers__contains=f" {ticker} ")
    chosen = [*recent.filter(naming)[:MOST_DOCUMENTS], *recent.filter(tickers="")[: MOST_DOCUMENTS // 2]]
    return [
        Source(
            key=f"D{document.pk}",
            kind=RESEARCH,
            title=document.title,
            text=document.body[:EXCERPT],
            tickers=tuple(document.tickers.split()),
            at=document.published_at,
            seen_at=document.seen_at,
            url=document.url,
            substantive=len(document.body) >= SHORTEST_ARTICLE,
        )
        for document in chosen
    ]
