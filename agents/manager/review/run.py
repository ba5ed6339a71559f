"""Deciding to review, reviewing, and recording the result."""

import hashlib
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from datetime import datetime, timedelta
from decimal import Decimal
from functools import cached_property
from textwrap import shorten

from django.db import transaction

from agents.llm.gateway import NoDecision, ask, has_model, render
from agents.manager import briefing, requests
from agents.manager.models import Memo, Review, Verdict
from agents.manager.preferences import AGENT, ManagerPreferences
from agents.manager.proposing import PrincipleChange
from agents.manager.research import evidence
from agents.manager.research.evidence import Source
from agents.manager.review import cards, rules, schedule, vetting
from agents.manager.review.answer import ReviewAnswer
from agents.manager.review.schedule import Observation
from agents.manager.theses import watching
from agents.manager.theses.checks import State
from approvals import intake
from installation import changes, clock
from ledger import records
from ledger.portfolio import Portfolio
from market import listing
from market.feed import current_feed
from market.sources import health
from market.view import MarketView

LONGEST_SAID = 200

LONGEST_GAP = timedelta(days=4)
NOT_ASKED_AGAIN_FOR = timedelta(days=90)
NO_PRICES = "새 시세를 받지 못해 요청하신 리뷰를 하지 않았습니다. 상태 화면에서 시세가 돌아온 것을 보고 다시 요청해 주세요."


def attend() -> Review | None:
    """Review if the owner asked for it or the schedule says so."""
    with requests.serving("review") as asked:
        preferences, now = ManagerPreferences.load(), clock.now()
        earlier = Review.objects.filter(at__gt=now - LONGEST_GAP).values_list("at", "automatic")
        if not (asked or schedule.may_review(now, list(earlier), preferences)):
            return None
        if not (held := records.load_book().positions):
            return None
        if unpriced := _unpriced(held, MarketView(now)):
            current_feed().quotes(unpriced)
        intake.check_splits(MarketView(clock.now()).quotes(held))
        view = MarketView(clock.now())
        unpriced = _unpriced(held, view)
        if _must_wait(unpriced, held):
            if asked:
                intake.note(NO_PRICES, link="/status/")
            return None
        sitting = Sitting(records.load_portfolio(view), view, preferences, unpriced)
        if not (triggers := ["직접 요청"] if asked else sitting.triggers()):
            return None
        review = sitting.judge(triggers, automatic=not asked)
        sitting.propose(review)
        changes.announce("review")
        if asked:
            intake.report(_announcement(review, sitting.names), link=f"/reviews/{review.pk}/")
        return review


def _unpriced(held: Collection[str], view: MarketView) -> set[str]:
    current = {ticker for ticker, price in view.dated_prices(held).items() if not view.is_old(price)}
    return set(held) - current


def _must_wait(unpriced: Collection[str], held: Collection[str]) -> bool:
    """An outage is waited out. One share that nobody quotes any more must not end all reviews."""
    outage = health.failing().keys() & {health.QUOTES.key, health.YAHOO.key}
    return len(unpriced) == len(held) or bool(unpriced and outage)


class Sitting:
    """One portfolio and its evidence at one moment. The `unpriced` have no current price, and get no verdict."""

    def __init__(
        self,
        portfolio: Portfolio,
        view: MarketView,
        preferences: ManagerPreferences,
        unpriced: Collection[str] = (),
    ) -> None:
        self.unpriced = unpriced
        self.portfolio, self.view, self.preferences = portfolio, view, preferences
        self.names = listing.names(briefing.holdings(portfolio))
        self.seen = _observe(portfolio, view, evidence.newest(self.names, view))
        self.checks = checks = watching.readings(self.names, view)
        self.seen.broken = {f"{row.pk} {row.broken_at}": row.ticker for row, _ in checks if row.broken_at}
        self.broken = {
            row.ticker: (f"K{row.pk}", each.text) for row, each in checks if each.state is State.BROKEN
        }
        last = Review.objects.filter(failure="").order_by("pk").last()
        self.last = Observation.model_validate(last.observed) if last else None
        self.suggested: PrincipleChange | None = None

    @cached_property
    def sources(self) -> list[Source]:
        """Most sittings find no reason to review, and never read them."""
        found = evidence.gather(self.names, self.view) + vetting.account_facts(self.portfolio, self.view)
        return found + watching.as_sources(self.checks, self.view.at)

    def triggers(self) -> list[str]:
        return schedule.triggers(self.last, self.seen, self.names, self.preferences)

    def judge(self, triggers: list[str], automatic: bool) -> Review:
        """Save a review with its verdicts, or with the reason why there are none."""
        review = Review(
            at=self.view.at,
            automatic=automatic,
            triggers=triggers,
            observed=self.seen.model_dump(mode="json"),
        )
        previous = Verdict.latest_for(self.names)
        try:
            answer, fetched = (
                self._ask(review) if has_model(AGENT) else (self._apply_rules(review, previous), ())
            )
        except NoDecision as failed:
            review.failure, review.call = failed.cause, failed.call_id
            review.save()
            return review
        verdicts, review.notes = vetting.vet(answer, self.portfolio, self.names, self.sources, fetched)
        prices = records.booked_prices(self.view, self.names, self.portfolio.plans)
        for each in verdicts:
            if each.ticker in prices:
                each.usd_price = prices[each.ticker].dollars
        if self.unpriced:
            verdicts = [each for each in verdicts if each.ticker not in self.unpriced]
            left_out = ", ".join(name for ticker, name in self.names.items() if ticker in self.unpriced)
            review.notes.append(f"{left_out}: 새 시세가 없어 판단하지 않았습니다.")
        review.summary, self.suggested = answer.summary, answer.principles
        review.questions = [each.replace("\0", "")[:400] for each in answer.questions]
        with transaction.atomic():
            review.save()
            for verdict in verdicts:
                verdict.review = review
                verdict.previous = previous[verdict.ticker].stance if verdict.ticker in previous else ""
            Verdict.objects.bulk_create(verdicts)
        return review

    def propose(self, review: Review) -> None:
        moving = list(review.verdicts.exclude(target=None).order_by("pk"))
        if not (moving or self.suggested):
            return
        now = records.load_portfolio(self.view)
        if moving and now.book.version != self.portfolio.book.version:
            review.notes.append("리뷰하는 사이에 장부가 바뀌어 비중 조정 안건은 올리지 않았습니다.")
        else:
            cards.raise_rebalance(review, moving, now, self.names)
        if self.suggested:
            cards.raise_principles(review, self.suggested, now)
        review.save(update_fields=["notes", "cards"])

    def _ask(self, review: Review) -> tuple[ReviewAnswer, tuple[str, ...]]:
        self.sources = evidence.read_in_full(self.sources)
        context = briefing.briefing(intake.portfolio(), self.view, self.names) | {
            "sources": self.sources,
            "since": self.last and self.last.at,
            "triggers": review.triggers,
        }
        prompt = render("manager_review.txt", **context)
        reply = ask(AGENT, prompt, ReviewAnswer, purpose="포트폴리오 리뷰", web=self.preferences.searches_web)
        review.model, review.call = reply.label, reply.call_id
        return reply.answer, reply.urls

    def _apply_rules(self, review: Review, previous: Mapping[str, Verdict]) -> ReviewAnswer:
        review.model = intake.RULES_LABEL
        proposed = Verdict.objects.filter(card__isnull=False, review__at__gt=review.at - NOT_ASKED_AGAIN_FOR)
        return rules.review(
            self.portfolio,
            self.view,
            self.names,
            previous,
            set(proposed.values_list("ticker", "stance")),
            self.broken,
        )


def _observe(portfolio: Portfolio, view: MarketView, newest_evidence: datetime | None) -> Observation:
    held, rate = sorted(portfolio.book.positions), view.level("USDKRW")
    prices = records.booked_prices(view, held, portfolio.plans)
    return Observation(
        at=view.at,
        prices={ticker: portfolio.prices[ticker] for ticker in held if ticker in portfolio.prices},
        usd_prices={ticker: price.dollars.amount for ticker, price in prices.items() if price.dollars},
        usd_krw=Decimal(str(rate.value)) if rate else None,
        newest_evidence=newest_evidence,
        book_version=portfolio.book.version,
        principles_version=portfolio.principles.version,
        memos=_digest(Memo.objects.filter(at__lte=view.at).order_by("pk").values_list("ticker", "text")),
        plans=_digest(portfolio.plans.get(ticker) for ticker in held),
    )


def _digest(values: Iterable[object]) -> str:
    return hashlib.sha256(repr(list(values)).encode()).hexdigest()[:16]


def _announcement(review: Review, names: Mapping[str, str]) -> str:
    """Whole enough for Telegram, where the page may be out of reach. What is merely kept is only named."""
    if review.failure:
        return f"요청하신 리뷰를 하지 못했습니다. {review.failure}"
    verdicts = list(review.verdicts.order_by("pk"))
    counts = ", ".join(f"{stance} {count}" for stance, count in Counter(v.stance for v in verdicts).items())
    kept = [names[each.ticker] for each in verdicts if each.stance == Verdict.Stance.KEEP]
    lines = [
        f"· {names[each.ticker]} {each.stance}: {shorten(each.reason, LONGEST_SAID, placeholder='…')}"
        + (f" ({each.card}번 안건)" if each.card else "")
        for each in verdicts
        if each.stance != Verdict.Stance.KEEP
    ]
    lines += [f"· 유지: {', '.join(kept)}"] if kept else []
    blocks = [f"요청하신 리뷰를 마쳤습니다: {counts}", review.summary, "\n".join(lines), *review.notes]
    return "\n\n".join(filter(None, blocks))
