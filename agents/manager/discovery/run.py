"""Discovery from end to end: the screen, due diligence, the report and the cards."""

from collections.abc import Collection, Sequence
from datetime import timedelta
from decimal import Decimal
from textwrap import shorten

from django.db import transaction

from agents.llm.gateway import NoDecision, ask, has_model, render
from agents.manager import briefing, proposing, requests
from agents.manager.discovery import diligence, inclusion
from agents.manager.discovery.diligence import Diligence
from agents.manager.discovery.screen import NO_HISTORY, Candidate, Screening, screen
from agents.manager.models import Discovery, Pick
from agents.manager.preferences import AGENT, ManagerPreferences
from agents.manager.research import evidence
from agents.manager.research.evidence import Source
from approvals import intake
from installation import changes, clock
from ledger import records
from ledger.portfolio import Portfolio
from ledger.terms import Side
from market import listing
from market.view import MarketView

AFTER_OPEN = timedelta(hours=1)
LONGEST_SAID = 100
NO_SOURCE = "모델이 추천했지만 확인할 수 있는 출처가 하나도 없습니다."
NOT_ASKED_AGAIN_FOR = timedelta(days=27)


def attend() -> Discovery | None:
    """Discover if the owner asked, or in the week's first session: cards need prices that can be traded."""
    with requests.serving("discovery") as asked:
        preferences, view = ManagerPreferences.load(), MarketView(clock.now())
        if not (asked or _is_due(view, preferences)) or not records.load_account():
            return None
        portfolio = intake.portfolio()
        screening = screen_for(portfolio, view)
        still_loading = screening.left_out[NO_HISTORY] > len(screening.ranked)
        if not asked and (still_loading or not screening.ranked):
            return None
        discovery, weights = examine(screening, portfolio, view, preferences, automatic=not asked)
        picks = list(discovery.picks.all())
        intake.report(_announcement(discovery, picks), link=f"/discovery/{discovery.pk}/")
        inclusion.raise_cards(discovery, picks, weights)
        changes.announce("discovery")
        return discovery


def _is_due(view: MarketView, preferences: ManagerPreferences) -> bool:
    session, today = view.calendar.latest_session(view.at), clock.day_of(view.at)
    return (
        preferences.discovers_weekly
        and session.opens + AFTER_OPEN <= view.at < session.auction_starts
        and not Discovery.objects.filter(at__gte=clock.at(today - timedelta(days=today.weekday()))).exists()
    )


def screen_for(portfolio: Portfolio, view: MarketView) -> Screening:
    proposed = Pick.objects.filter(
        card__isnull=False, discovery__at__range=(view.at - NOT_ASKED_AGAIN_FOR, view.at)
    )
    excluded = dict.fromkeys(proposed.values_list("ticker", flat=True), "최근 4주 안에 제안")
    excluded |= dict.fromkeys(briefing.held_or_targeted(portfolio), "보유 중이거나 목표 비중 있음")
    return screen(records.load_universe(), view, excluded)


def examine(
    screening: Screening,
    portfolio: Portfolio,
    view: MarketView,
    preferences: ManagerPreferences,
    automatic: bool,
) -> tuple[Discovery, dict[str, Decimal]]:
    """Save the shortlist with its due diligence. The weights are those of the backed picks."""
    universe = len(screening.ranked) + screening.left_out.total()
    discovery = Discovery(
        at=view.at, automatic=automatic, universe=universe, left_out=screening.left_out.most_common()
    )
    shortlist = screening.ranked[: preferences.shortlist]
    picks = [
        Pick(
            rank=rank,
            ticker=each.company.ticker,
            price=each.company.price,
            usd_price=each.company.dollars,
            price_day=each.company.last_day,
            score=each.score,
            factors=each.factors,
        )
        for rank, each in enumerate(shortlist, 1)
    ]
    examined, weights = shortlist[: preferences.examined], {}
    refusals = [intake.screen(each.company.ticker, Side.BUY, rule_timed=False) for each in examined]
    if not examined:
        discovery.failure = "선별을 통과한 종목이 없습니다. 유니버스와 가격 이력을 확인해 주세요."
    elif all(refusals):
        discovery.failure = f"안건을 올릴 수 없어 실사를 건너뛰었습니다. {refusals[0]}"
    else:
        try:
            answer, sources, fetched = _ask(discovery, examined, portfolio, view, preferences)
            weights = _vet(
                discovery, picks[: len(examined)], answer, sources, fetched, preferences.inclusion_weight_pct
            )
        except NoDecision as failed:
            discovery.failure, discovery.call = f"모델이 실사하지 못했습니다. {failed.cause}", failed.call_id
    with transaction.atomic():
        discovery.save()
        for pick in picks:
            pick.discovery = discovery
        Pick.objects.bulk_create(picks)
    return discovery, weights


def _ask(
    discovery: Discovery,
    candidates: Sequence[Candidate],
    portfolio: Portfolio,
    view: MarketView,
    preferences: ManagerPreferences,
) -> tuple[Diligence, list[Source], tuple[str, ...]]:
    names = listing.names(each.company.ticker for each in candidates)
    sources = evidence.gather(names, view)
    if not has_model(AGENT):
        discovery.model = intake.RULES_LABEL
        return diligence.by_rules(candidates), sources, ()
    sources, themes = evidence.read_in_full(sources), records.load_universe()
    context = briefing.briefing(portfolio, view, briefing.held_or_targeted(portfolio), reviews=1) | {
        "candidates": [
            (name, themes.get(ticker), each)
            for (ticker, name), each in zip(names.items(), candidates, strict=True)
        ],
        "sources": sources,
        "largest_weight": preferences.inclusion_weight_pct,
    }
    prompt = render("manager_discovery.txt", **context)
    reply = ask(AGENT, prompt, Diligence, purpose="발굴 후보 실사", web=preferences.searches_web)
    discovery.model, discovery.call = reply.label, reply.call_id
    return reply.answer, sources, reply.urls


def _vet(
    discovery: Discovery,
    examined: Sequence[Pick],
    answer: Diligence,
    sources: Sequence[Source],
    fetched: Collection[str],
    largest_weight: Decimal,
) -> dict[str, Decimal]:
    """Write each opinion on its pick, and return the weights of those backed."""
    discovery.summary, weights = answer.summary, {}
    names = listing.names(pick.ticker for pick in examined)
    picks = {name: pick for pick in examined for name in (pick.ticker, names[pick.ticker])}
    for opinion in answer.opinions:
        if (pick := picks.get(opinion.ticker)) is None:
            discovery.notes.append(f"실사 대상이 아닌 '{opinion.ticker}'에 대한 의견은 버렸습니다.")
        elif pick.backed is None:
            pick.backed, pick.thesis, pick.disproof, pick.risks = (
                opinion.backs,
                opinion.thesis,
                opinion.disproof,
                opinion.risks,
            )
            kept, dropped = evidence.believed(opinion.sources, pick.ticker, sources, fetched)
            pick.sources = [each.citation for each in kept]
            if dropped:
                discovery.notes.append(f"{names[pick.ticker]}: {proposing.dropped_note(dropped)}")
                pick.risks = f"{pick.risks} {proposing.dropped_note(dropped)}".strip()
            if opinion.backs and not (kept or dropped) and discovery.call:
                pick.risks = f"{pick.risks} 모델이 출처를 대지 않았습니다.".strip()
            if opinion.backs and dropped and not kept:
                pick.refusal = NO_SOURCE
            elif opinion.backs:
                weights[pick.ticker] = min(
                    max(proposing.as_weight(opinion.weight_pct), inclusion.LEAST_WEIGHT), largest_weight
                )
    return weights


def _announcement(discovery: Discovery, picks: Sequence[Pick]) -> str:
    names = listing.names(pick.ticker for pick in picks)
    lines = [
        f"{pick.rank}. {names[pick.ticker]} {pick.score:.0f}점{' · 추천' if pick.backed else ''}"
        + (" (출처 미확인, 안건 없음)" if pick.refusal == NO_SOURCE else "")
        + (f" · {shorten(pick.thesis, LONGEST_SAID, placeholder='…')}" if pick.thesis else "")
        for pick in picks
    ]
    title = f"종목 발굴: 유니버스 {discovery.universe}종목에서 {len(picks)}종목을 골랐습니다."
    if picks and not (discovery.failure or any(pick.backed for pick in picks)):
        title += " 그중에 추천할 종목은 없습니다."
    return "\n".join(filter(None, [title, *lines, discovery.failure]))
