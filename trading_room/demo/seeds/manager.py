"""The manager's past weeks, by its own rules on the book and data of each day. They raise no cards."""

from contextlib import suppress
from datetime import datetime, timedelta
from functools import reduce

from agents.manager import earnings, reporting
from agents.manager.discovery import run as discovery
from agents.manager.models import Document, Feed, Memo, Pick
from agents.manager.preferences import ManagerPreferences
from agents.manager.research.results import Results
from agents.manager.review.run import Sitting
from agents.manager.theses import drafting, watching
from installation import clock
from installation.problems import Problem
from ledger import records
from ledger.book import Book
from ledger.models import BookEntry
from ledger.portfolio import Portfolio
from market.dossier import loading
from market.view import MarketView
from trading_room.demo.world import Demo

DAYS_AGO = (35, 28, 21, 14, 7, 0)
BEFORE_THE_DEMO = "데모가 시작되기 전의 기록입니다. ‘지금 발굴’을 누르면 안건이 올라옵니다."
ARTICLES = (
    (
        "{theme} 업황 점검: 수요가 증설보다 빠르다",
        "{name}의 주문이 늘고 있다. 증설 물량이 나오는 내년 하반기가 고비다.",
    ),
    (
        "{name} 탐방기: 고객을 늘리는 것이 과제",
        "{name}의 매출은 절반이 고객 한 곳에서 나온다. 새 고객의 인증은 진행 중이다.",
    ),
    ("{theme} 경쟁 구도, 값보다 납기가 가른다", "납기가 짧은 {name}에 주문이 몰리지만 원재료 값은 부담이다."),
)


def seed(demo: Demo) -> None:
    if demo.invented:
        _reading(demo)
    preferences, entries = (
        ManagerPreferences.load(),
        [row.entry for row in BookEntry.objects.order_by("version")],
    )
    plans, principles = records.load_plans(), records.load_principles()

    def portfolio_at(view: MarketView) -> Portfolio:
        book = reduce(Book.after, (entry for entry in entries if entry.at <= view.at), Book())
        return Portfolio(book, plans, principles, view.prices(book.positions))

    for days in DAYS_AGO:
        view = MarketView(_session_moment(demo, days))
        if (portfolio := portfolio_at(view)).book.positions:
            sitting = Sitting(portfolio, view, preferences)
            if triggers := sitting.triggers():
                sitting.judge(triggers, automatic=True)
    for days in (7, 0):
        view = MarketView(_session_moment(demo, days))
        portfolio = portfolio_at(view)
        if (screening := discovery.screen_for(portfolio, view)).ranked:
            discovery.examine(screening, portfolio, view, preferences, automatic=True)
    Pick.objects.filter(backed=True).update(refusal=BEFORE_THE_DEMO)
    today = MarketView(demo.now)
    for ticker in records.load_book().positions:
        draft, note = drafting.by_rules(loading.load(ticker, today)), None
        if ticker in plans and plans[ticker].thesis:
            for check in draft.terms:
                watching.save(check, set_at=demo.now)
        else:
            draft.save()
        if quarters := MarketView(demo.now).statements(ticker):
            reported = MarketView(max(quarters[0].seen_at, demo.opened_at))
            if note := earnings.assess(ticker, Results(quarters), reported):
                note.save()
        with suppress(Problem):  # a replayed stock may have no figures
            if note and note.at < demo.now:
                reporting.write(ticker, MarketView(note.at), note).save()
            reporting.write(ticker, today).save()


def _session_moment(demo: Demo, days_ago: int) -> datetime:
    """An hour into the last session of that many days ago, or now if that is still to come."""
    session = MarketView(demo.now).calendar.latest_session(demo.now - timedelta(days=days_ago))
    return min(demo.now, session.opens + timedelta(hours=1))


def _reading(demo: Demo) -> None:
    held = list(demo.world.holdings)
    Memo.objects.create(text="내년 봄에 이사할 계획이라 현금은 하한보다 넉넉히 두고 싶다.", at=demo.opened_at)
    for ticker in held[:1]:
        text = "단기 등락에는 팔지 않는다. 분기 실적이 꺾일 때만 다시 생각한다."
        Memo.objects.create(ticker=ticker, text=text, at=demo.now - timedelta(days=10))
    feed = Feed.objects.create(
        url="https://research.invalid/rss", title="허구증권 산업 리서치(지어낸 글)", read_at=demo.now
    )
    for index, (ticker, (title, body)) in enumerate(zip(demo.world.plans, ARTICLES, strict=False)):
        words = {"name": demo.names[ticker], "theme": demo.world.themes[ticker]}
        at = clock.at(clock.day_of(demo.now) - timedelta(days=2 + 4 * index), 8)
        Document.objects.create(
            feed=feed,
            key=ticker,
            title=title.format(**words),
            body=body.format(**words),
            tickers=f" {ticker} ",
            published_at=at,
            seen_at=at,
        )
