"""A thesis for each holding that lacks one. It stays a draft until the owner accepts it."""

import math
from collections.abc import Sequence
from datetime import date, timedelta
from typing import Literal

from django.db import transaction
from django.db.models import QuerySet
from msgspec import to_builtins
from pydantic import Field

from agents.llm.gateway import Answer, NoDecision, ask, has_model, render
from agents.manager.models import ThesisDraft
from agents.manager.preferences import AGENT, ManagerPreferences
from agents.manager.theses import watching
from agents.manager.theses.checks import Check, Kind, State, read
from approvals import intake
from installation import changes, clock, state, tasks
from installation.problems import Problem
from installation.wording import percent, signed_percent
from ledger import plans, records
from ledger.models import PlanRow
from ledger.terms import Plan, Strategy
from market import listing
from market.dossier import loading, text
from market.dossier.values import Dossier
from market.view import MarketView

IN_ONE_CALL = 6
DATA_COMES_WITHIN = timedelta(hours=3)
FALL = 0.75  # the rule's price check, of today's price
FAILED_ON = "manager.theses.failed"


class DraftedCheck(Answer):
    kind: Literal[
        "revenue_growth",
        "profit_growth",
        "operating_margin",
        "gross_margin",
        "price_below",
        "price_above",
        "date",
    ] = Field(description="Growth is over the year. A growth or a margin breaks when it is under `limit`.")
    limit: float | None = Field(
        description="Percent, or a price in the share's own currency. Null for a date."
    )
    quarters: int | None = Field(description="For a growth or a margin: how many in a row, 1 to 4.")
    day: date | None = Field(description="For a date: YYYY-MM-DD, by when the thesis should have come true.")


class DraftedThesis(Answer):
    ticker: str = Field(max_length=100)
    thesis: str = Field(
        min_length=1, max_length=1000, description="Why it is worth holding, in 2 or 3 sentences."
    )
    disproof: str = Field(min_length=1, max_length=600, description="What would prove that wrong.")
    checks: list[DraftedCheck] = Field(
        max_length=4, description="The parts of the disproof that code can watch."
    )


class Drafts(Answer):
    theses: list[DraftedThesis] = Field(description="One for each stock given.")


def attend() -> None:
    view, planned = MarketView(clock.now()), records.load_plans()
    lacking = [
        each for each in sorted(records.load_book().positions) if not planned.get(each, Plan(each)).thesis
    ]
    ThesisDraft.objects.exclude(ticker__in=lacking).delete()
    drafted = set(ThesisDraft.objects.values_list("ticker", flat=True))
    new = set(PlanRow.objects.filter(created_at__gt=view.at - DATA_COMES_WITHIN).values_list("pk", flat=True))
    dossiers = [loading.load(each, view) for each in lacking if each not in drafted]
    ready = [each for each in dossiers if each.quarters or (each.price and each.ticker not in new)]
    drafts = _by_model(ready, planned) if has_model(AGENT) else [by_rules(each) for each in ready]
    if drafts:
        _publish(drafts)


@transaction.atomic
def _publish(drafts: Sequence[ThesisDraft]) -> None:
    ThesisDraft.objects.bulk_create(drafts)
    names, first = listing.names(each.ticker for each in drafts), drafts[0]
    said = (
        f"투자 논리가 없는 종목의 초안을 썼습니다: {', '.join(names[each.ticker] for each in drafts)}\n"
        f"‘{names[first.ticker]} 논리’로 읽어 보고, 맞으면 ‘{names[first.ticker]} 논리 채택’이라고 보내세요."
    )
    key = f"{intake.ROUTINE_KEY}theses:{first.ticker}:{clock.now().timestamp()}"
    intake.say(ManagerPreferences.load().name, said, model=first.model, key=key, link="/reviews/#theses")
    changes.announce("plans")


def _by_model(dossiers: Sequence[Dossier], planned: dict[str, Plan]) -> list[ThesisDraft]:
    """After a failure, or a stock left unanswered, the rest wait for tomorrow."""
    drafts: list[ThesisDraft] = []
    today = clock.today()
    for start in range(0, len(dossiers), IN_ONE_CALL):
        if state.get(FAILED_ON) == str(today):
            break
        batch = dossiers[start : start + IN_ONE_CALL]
        stocks = [
            (each, text.compact(each, 6, 3), planned.get(each.ticker), plans.philosophy(each.ticker))
            for each in batch
        ]
        prompt = render(
            "manager_theses.txt", stocks=stocks, principles=records.load_principles(), today=str(today)
        )
        try:
            reply = ask(AGENT, prompt, Drafts, purpose="투자 논리 초안")
        except NoDecision:
            state.put(FAILED_ON, str(today))
            break
        answers = {each.ticker: each for each in reply.answer.theses}
        for dossier in batch:
            if not (said := answers.get(dossier.ticker) or answers.get(dossier.name)):
                state.put(FAILED_ON, str(today))
                continue
            checks = [
                Check(dossier.ticker, Kind(each.kind), each.limit, each.quarters or 1, each.day)
                for each in said.checks
            ]
            draft = _draft(dossier, said.thesis, said.disproof, _sound(checks, dossier))
            draft.model, draft.call = reply.label, reply.call_id
            drafts.append(draft)
    return drafts


def _sound(checks: Sequence[Check], dossier: Dossier) -> list[Check]:
    """Without those that are malformed or broken already, as a dollar share's price in won would be."""
    today, kept = clock.day_of(dossier.as_of), []
    for check in checks:
        try:
            check = check.checked(today)
        except Problem:
            continue
        if read(check, dossier.quarters, dossier.price, today).state is not State.BROKEN:
            kept.append(check)
    return kept


def _draft(dossier: Dossier, thesis: str, disproof: str, checks: Sequence[Check]) -> ThesisDraft:
    return ThesisDraft(
        at=dossier.as_of,
        model=intake.RULES_LABEL,
        ticker=dossier.ticker,
        summary=thesis,
        disproof=disproof,
        checks=to_builtins(list(checks)),
    )


def by_rules(dossier: Dossier) -> ThesisDraft:
    """Unsaved. It supposes that the last quarter's growth and margin go on."""
    ticker, checks, supposed = dossier.ticker, [], []
    latest = dossier.quarters[-1] if dossier.quarters else None
    if latest and (growth := latest.revenue_growth_pct) is not None:
        supposed.append(
            f"매출 {'성장이 이어진다' if growth > 0 else '감소가 멈춘다'}(전년 대비 {signed_percent(growth, 1)})"
        )
        floor = min(20, growth // 2) if growth > 0 else math.floor(growth) - 5
        checks.append(Check(ticker, Kind.REVENUE_GROWTH, floor, 2))
    if latest and (margin := latest.operating_margin_pct) is not None:
        supposed.append(
            f"{'수익성을 지킨다' if margin > 0 else '적자가 줄어든다'}(영업이익률 {percent(margin)})"
        )
        checks.append(Check(ticker, Kind.OPERATING_MARGIN, math.floor(margin - max(5, abs(margin) / 3)), 2))
    if dossier.price:
        checks.append(Check(ticker, Kind.PRICE_BELOW, float(f"{dossier.price * FALL:.3g}")))
    if latest and supposed:
        thesis = f"{latest.end:%Y.%m} 분기 실적을 근거로 보유한다. {'. '.join(supposed)}."
    elif dossier.is_fund:
        tracks = dossier.description.tracks if dossier.description else ""
        thesis = f"{tracks or '이 ETF가 담은 자산'}의 장기 성장을 종목을 고르지 않고 따라간다."
    else:
        thesis = "실적 자료가 없어 사업은 판단하지 않았다. 주가가 크게 무너지지 않는 동안 보유한다."
    checks = _sound(checks, dossier)
    disproof = ", 또는 ".join(each.text for each in checks) or "실적이 뚜렷이 나빠짐"
    return _draft(dossier, thesis, disproof, checks)


def all_waiting() -> QuerySet[ThesisDraft]:
    written = PlanRow.objects.exclude(thesis="").values("ticker")
    return ThesisDraft.objects.filter(declined=False).exclude(ticker__in=written)


def waiting(ticker: str) -> ThesisDraft | None:
    return all_waiting().filter(ticker=ticker).first()


@transaction.atomic
def accept(ticker: str, number: int | None = None) -> None:
    """`number` is the draft that the owner read. Words that the owner wrote are never replaced."""
    if not (draft := waiting(ticker)) or number not in (None, draft.pk):
        raise Problem("채택할 초안이 없습니다. 이미 처리했거나 투자 논리가 적혀 있습니다.")
    plans.watch(Plan(ticker, strategy=Strategy.THESIS, stop_loss_pct=None))  # words alone start no trading
    PlanRow.objects.filter(ticker=ticker).update(thesis=draft.summary)
    PlanRow.objects.filter(ticker=ticker, disproof="").update(disproof=draft.disproof)
    for check in draft.terms:
        if not (check.day and check.day < clock.today()):
            watching.save(check, set_at=draft.at)
    draft.delete()
    changes.announce("plans")


def decline(ticker: str) -> None:
    ThesisDraft.objects.filter(ticker=ticker).update(declined=True)
    changes.announce("plans")


@transaction.atomic
def ask_again(ticker: str) -> None:
    ThesisDraft.objects.filter(ticker=ticker).delete()
    state.put(FAILED_ON, "")
    tasks.DRAFT_THESES.enqueue()
    changes.announce("plans")


def in_words(ticker: str, view: MarketView) -> str:
    """The thesis or its draft, for chat."""
    name, plan = listing.names([ticker])[ticker], records.load_plans().get(ticker, Plan(ticker))
    found = [reading for _, reading in watching.readings([ticker], view)]
    lines = [f"{name} 투자 논리", plan.thesis or "아직 적지 않았습니다."]
    if draft := waiting(ticker):
        lines = [f"{name} 투자 논리 초안 ({draft.model})", draft.summary]
        found += watching.read_all([(each, draft.at) for each in draft.terms], view)
    if disproof := plan.disproof or (draft and draft.disproof):
        lines.append(f"틀릴 조건: {disproof}")
    lines += [f"· {each.text}" for each in found]
    return "\n".join([*lines, f"맞으면 ‘{name} 논리 채택’이라고 보내세요."] if draft else lines)
