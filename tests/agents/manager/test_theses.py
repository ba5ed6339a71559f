from datetime import date, timedelta

import pytest
from msgspec.structs import replace

from agents.llm.outcomes import Outcome
from agents.llm.preferences import ModelLimits
from agents.manager import errands, reporting
from agents.manager.models import ResearchReport, ThesisCheck, ThesisDraft
from agents.manager.research import analysis
from agents.manager.review import run
from agents.manager.theses import drafting, watching
from agents.manager.theses.checks import Check, Kind, State, read
from approvals.models import Message
from installation import clock
from installation.problems import Problem
from ledger import plans, records
from market.dossier.values import Dossier, Valuation
from market.financials import EDGAR, Period
from market.models import Figure, Instrument, Profile
from market.view import MarketView
from tests.agents.manager.office import ARTICLE, news, quarter
from tests.agents.manager.test_pages import MARKUP, main
from tests.scene import SAMSUNG
from trading_room.work.registry import run_pending

TODAY = date(2026, 3, 9)
ENDS = (date(2025, 6, 30), date(2025, 9, 30), date(2025, 12, 31))


def growing(*growth, ends=ENDS):
    return [
        Period(end=end, currency="KRW", source="", filed=end, seen_at=clock.at(end), revenue_growth_pct=pct)
        for end, pct in zip(ends[::-1], growth[::-1], strict=False)
    ][::-1]


@pytest.mark.parametrize(
    ("quarters", "state"),
    [
        (growing(30, 9, 8), State.BROKEN),
        (growing(30, 30, 8), State.NEAR),
        (growing(5, 9, 10), State.NEAR),
        (growing(5, 5, 13), State.HOLDING),
        (growing(5, None, 5), State.NEAR),
        (growing(5, 5, ends=ENDS[::2]), State.NEAR),
        (growing(5, 5, None), State.UNKNOWN),
        (growing(5, ends=ENDS[:1]), State.UNKNOWN),
        ([], State.UNKNOWN),
    ],
)
def test_growth_breaks_only_after_its_run_of_consecutive_quarters(quarters, state):
    assert read(Check(SAMSUNG, Kind.REVENUE_GROWTH, 10, 2), quarters, None, TODAY).state is state


def test_prices_and_dates():
    below, above = Check("NVDA", Kind.PRICE_BELOW, 100), Check("NVDA", Kind.PRICE_ABOVE, 100)
    in_order = [State.BROKEN, State.NEAR, State.HOLDING]
    assert below.text == "주가 $100.00 미만"
    assert [read(below, [], price, TODAY).state for price in (99.99, 100, 106)] == in_order
    assert [read(above, [], price, TODAY).state for price in (101, 96, 90)] == in_order
    assert read(below, [], None, TODAY).state is State.UNKNOWN
    dated = [Check("NVDA", Kind.DATE, day=TODAY + timedelta(days)) for days in (-1, 0, 31)]
    assert [read(each, [], None, TODAY).state for each in dated] == in_order


@pytest.fixture
def held(scene):
    scene.hold(SAMSUNG, 10)
    quarter("202412", 100, 10, days_ago=30)
    quarter("202512", 130, 30, days_ago=30)
    return scene


def spoken():
    return list(Message.objects.filter(role="agent").values_list("text", flat=True))


def say(words):
    errands.run(*errands.understood(words), "레오폴드", f"said:{Message.objects.count()}")
    return spoken()[-1]


def test_a_break_speaks_once_and_brings_a_review(held):
    watching.save(Check(SAMSUNG, Kind.PRICE_BELOW, 69_000))
    assert run.attend().verdicts.get().stance == "유지"
    for price in (68_900, 68_000, 69_100, 68_900):
        held.price(SAMSUNG, price)
        watching.attend()
    assert len(spoken()) == 1
    held.wait(hours=6)
    review = run.attend()
    assert review.triggers == ["삼성전자 틀릴 조건"]
    assert review.verdicts.get().stance == "보류"
    held.wait(hours=6)
    assert run.attend() is None
    for price in (75_000, 68_000):
        held.price(SAMSUNG, price)
        watching.attend()
    assert len(spoken()) == 2


def test_the_rule_drafts_once_and_only_the_owner_makes_it_the_thesis(held):
    plans.edit(replace(records.load_plans()[SAMSUNG], disproof="내가 적은 조건"))
    drafting.attend()
    drafting.attend()
    assert len(spoken()) == 1
    assert (records.load_plans()[SAMSUNG].thesis, ThesisCheck.objects.count()) == ("", 0)
    assert "+30.0%" in say("삼성전자 논리")
    assert errands.understood("삼성전자 논리 채택?") is None
    say("삼성전자 논리 채택")
    plan = records.load_plans()[SAMSUNG]
    assert ("+30.0%" in plan.thesis, plan.disproof) == (True, "내가 적은 조건")
    assert list(ThesisCheck.objects.order_by("pk").values_list("limit", flat=True)) == [15, 15, 52_500]


def test_a_declined_draft_stays_away_and_none_replaces_the_owners_words(held):
    drafting.attend()
    drafting.decline(SAMSUNG)
    drafting.attend()
    assert drafting.waiting(SAMSUNG) is None
    drafting.ask_again(SAMSUNG)
    drafting.attend()
    assert drafting.waiting(SAMSUNG)
    plans.edit(replace(records.load_plans()[SAMSUNG], thesis="내 논리"))
    with pytest.raises(Problem):
        drafting.accept(SAMSUNG)


def test_a_models_unsound_checks_are_dropped_and_a_failure_waits_a_day(held, model):
    ModelLimits(rest_minutes=0).save()
    checks = [
        {"kind": kind, "limit": limit, "quarters": None, "day": day}
        for kind, limit, day in (
            ("operating_margin", 12, None),
            ("price_below", 900_000, None),
            ("revenue_growth", None, None),
            ("date", None, "2027-01-31"),
        )
    ]
    answer = {"theses": [{"ticker": SAMSUNG, "thesis": "HBM", "disproof": "수익성", "checks": checks}]}
    model.answers(Outcome.TIMEOUT, answer)
    drafting.attend()
    drafting.attend()
    assert not ThesisDraft.objects.exists()
    held.wait(days=1)
    drafting.attend()
    assert [each.kind for each in ThesisDraft.objects.get().terms] == [Kind.OPERATING_MARGIN, Kind.DATE]


def test_checks_are_accepted_added_edited_and_deleted_on_the_stocks_page(held, owner_client):
    drafting.attend()
    page, base = f"/stocks/{SAMSUNG}/", f"/reviews/stocks/{SAMSUNG}"
    assert "초안 확인 필요" in main(owner_client, "/reviews/").text
    owner_client.post(main(owner_client, page).find("button", string="초안 채택")["hx-post"])
    for bad in (
        {"kind": "price_below"},
        {"kind": "date", "day": "2020-01-01"},
        {"kind": "gross_margin", "limit": "nan"},
    ):
        assert owner_client.post(f"{base}/checks/", bad).status_code == 422
    owner_client.post(f"{base}/checks/", {"kind": "price_above", "limit": "90000"})
    added = ThesisCheck.objects.get(kind="price_above").pk
    owner_client.post(f"{base}/checks/{added}/", {"kind": "price_above", "limit": "60000"})
    assert main(owner_client, page).select_one(f"#check-{added} .badge").text == "깨짐"
    owner_client.post(f"{base}/checks/{added}/", {"delete": "1"})
    assert ThesisCheck.objects.count() == 3


def test_the_growth_that_a_price_needs():
    valuation = Valuation(source="", day=TODAY, per=30)
    dossier = Dossier(ticker="NVDA", name="", as_of=clock.at(TODAY), currency="USD", valuation=valuation)
    ((_, per, growth),) = analysis.implied_growth(dossier)
    assert per * (1 + growth / 100) ** 5 / 30 == pytest.approx(1.1**5)


@pytest.mark.parametrize("words", ["포트폴리오 분석해줘", "삼성전자 수급 분석해줘", "주간 보고서"])
def test_a_question_is_not_a_request_for_a_report(scene, words):
    assert errands.understood(words) is None


def test_a_report_by_chat_is_sent_kept_and_compared_with_the_last(held, owner_client):
    say("삼성전자 분석해줘")
    run_pending()
    held.price(SAMSUNG, 77_000)
    owner_client.post(f"/reviews/stocks/{SAMSUNG}/report/")
    run_pending()
    reporting.serve(SAMSUNG)
    first, second = ResearchReport.objects.order_by("pk")
    assert second.changes == ["주가 70,000원 → 77,000원"]
    assert "30% 늘었습니다. [" in Message.objects.get(link=first.link).text
    assert main(owner_client, first.link).select_one(".hero dd").text == "70,000원"
    assert main(owner_client, second.link).select_one("#results table")
    assert main(owner_client, f"/stocks/{SAMSUNG}/").find("a", href=second.link)


def test_a_us_share_and_a_fund_get_reports_on_rules(scene, owner_client):
    now = clock.now()
    Instrument.objects.bulk_create(
        [Instrument("NVDA", "엔비디아", "US"), Instrument("069500", "KODEX 200", is_etf=True)]
    )
    said = {"source": "네이버", "is_fund": True, "tracks": "코스피 200", "expense_pct": 0.15}
    Profile.objects.create(ticker="069500", seen_at=now, description=said)
    for year, revenue in ((2024, 2 * 10**10), (2025, 3 * 10**10)):
        start, end = date(year, 10, 1), date(year, 12, 31)
        filed = {"source": EDGAR, "form": "10-Q", "document": str(year), "filed": end, "known_at": now}
        Figure.objects.create(
            ticker="NVDA", metric="revenue", start=start, end=end, value=revenue, currency="USD", **filed
        )
    for ticker, fact in (("NVDA", "300억 달러"), ("069500", "코스피 200")):
        reporting.publish(report := reporting.write(ticker, MarketView(now)))
        page = main(owner_client, report.link).text
        assert (fact in page, "출처 없음" in page) == (True, False)


def test_a_models_claims_link_only_to_what_it_was_given(held, model, owner_client):
    ModelLimits(rest_minutes=0).save()
    given = news(body=ARTICLE, url="https://news.invalid/1")
    claims = [{"text": MARKUP, "sources": [given]}, {"text": "소문", "sources": ["https://made.invalid/"]}]
    model.answers(
        Outcome.TIMEOUT, {key: [] for key in analysis.SECTIONS} | {"summary": "요약", "case_for": claims}
    )
    for kept in (0, 1):
        reporting.request(SAMSUNG)
        reporting.serve(SAMSUNG)
        assert (ResearchReport.objects.count(), reporting.is_requested(SAMSUNG)) == (kept, False)
    page = main(owner_client, ResearchReport.objects.get().link)
    assert page.select_one("#source-1 a")["href"] == "https://news.invalid/1"
    assert "made.invalid" not in str(page)
    assert "출처 없음" in page.text
    assert not page.select("img")


def test_the_demo_has_checks_and_reports(demo):
    held = set(records.load_book().positions)
    assert set(ResearchReport.objects.values_list("ticker", flat=True)) == held
    found = watching.readings(held, MarketView(clock.now()))
    assert found
    assert State.BROKEN not in {reading.state for _, reading in found}
    assert drafting.all_waiting().exists()
    for report in ResearchReport.objects.all():
        facts = report.facts
        assert (
            facts.description.holdings if facts.is_fund else len(facts.quarters) >= 8 and facts.valuation.per
        )
