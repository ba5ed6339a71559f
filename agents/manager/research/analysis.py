"""What a research report says, and what code can say of a dossier with no model."""

from collections.abc import Iterator

from pydantic import Field

from agents.llm.gateway import Answer
from agents.manager.research.results import quarter_name
from installation.wording import percent, signed_percent
from market.dossier import text
from market.dossier.values import Dossier
from market.financials import trailing

YEARS, WANTED_PCT, PLAIN_PER = 5, 10, 15
STRONG_GROWTH, HIGH_MARGIN, THIN_MARGIN, DEAR, CHEAP, FAR, LOW_COST = 10, 15, 5, 1.2, 0.8, 10, 0.3
TOP_HEAVY = 50


class Claim(Answer):
    text: str = Field(min_length=1, max_length=700)
    sources: list[str] = Field(
        max_length=6, description="Ids of evidence given, or addresses your search found."
    )


class Analysis(Answer):
    summary: str = Field(
        min_length=1, max_length=800, description="The conclusion, in two or three sentences."
    )
    business: list[Claim] = Field(
        max_length=6, description="How it earns money; for a fund, what it holds and costs."
    )
    numbers: list[Claim] = Field(max_length=6, description="What the figures show.")
    case_for: list[Claim] = Field(max_length=6)
    case_against: list[Claim] = Field(max_length=6)
    priced_in: list[Claim] = Field(max_length=6, description="What the price assumes.")
    changed: list[Claim] = Field(
        max_length=6, description="Since the last report; none if this is the first."
    )


SECTIONS = ("business", "numbers", "case_for", "case_against", "priced_in", "changed")


def implied_growth(dossier: Dossier) -> list[tuple[str, float, float]]:
    """For each PER that it may end on: the yearly growth of earnings a share that returns `WANTED_PCT` a year."""
    if not ((known := dossier.valuation) and known.per and known.per > 0):
        return []
    endings = {
        "지난 PER 중앙값": known.past and known.past.median,
        "업종 중앙값": dossier.peers and dossier.peers.median_per,
        "고정 가정": PLAIN_PER,
    }
    return [
        (label, per, (100 + WANTED_PCT) * (known.per / per) ** (1 / YEARS) - 100)
        for label, per in endings.items()
        if per and per > 0
    ]


def assumed(dossier: Dossier) -> list[str]:
    return [
        f"{YEARS}년 뒤 PER이 {per:.1f}배({label})라면, 연 {WANTED_PCT}% 수익에 "
        f"필요한 주당 이익 성장은 해마다 {signed_percent(growth, 1)}입니다."
        for label, per, growth in implied_growth(dossier)
    ]


def changes_since(last: Dossier, now: Dossier) -> list[str]:
    found = []
    if last.price and now.price:
        before, after = (text.share_price(each.price or 0, now.currency) for each in (last, now))
        found.append(f"주가 {before} → {after}")  # no percentage: a split may lie between
    if (old := last.valuation) and (new := now.valuation):
        if old.per and new.per:
            found.append(f"PER {old.per:.1f}배 → {new.per:.1f}배")
        if old.target and new.target and old.target != new.target:
            before, after = (text.share_price(each, now.currency) for each in (old.target, new.target))
            found.append(f"애널리스트 목표가 {before} → {after}")
    known = {each.period for each in last.quarters}
    found += [
        f"새 실적 {text.period(each, whole=False)}" for each in now.quarters[-2:] if each.period not in known
    ]
    return found


def by_rules(dossier: Dossier) -> Analysis:
    figures, results = f"F{dossier.ticker}", f"Q{dossier.ticker}"

    def claims(source: str, *lines: str) -> list[Claim]:
        return [Claim(text=text.unsourced(line)[:700], sources=[source]) for line in lines if line]

    signs = [(good, claim) for good, line in _signs_in_results(dossier) for claim in claims(results, line)]
    signs += [(good, claim) for good, line in _signs_in_price(dossier) for claim in claims(figures, line)]
    case_for, case_against = ([claim for good, claim in signs if good is side][:6] for side in (True, False))
    leading = [
        f"{title}: {case[0].text}"
        for title, case in (("좋은 점", case_for), ("걸리는 점", case_against))
        if case
    ]
    latest = (dossier.quarters or dossier.years)[-1:]
    if dossier.is_fund:
        priced = "ETF의 값은 담은 자산을 따라갑니다. 구성 종목의 이익 자료가 없어 가격에 담긴 기대는 계산하지 않았습니다."
    else:
        priced = text.valuation(dossier)
    return Analysis(
        summary="\n".join([*leading, "숫자만 읽은 결과이며, 뉴스와 공시의 내용은 판단하지 않았습니다."]),
        business=claims(figures, *_business(dossier)),
        numbers=claims(results, *map(text.period, latest))
        + claims(figures, text.trend(dossier, ("3개월", "1년"))),
        case_for=case_for,
        case_against=case_against,
        priced_in=claims(figures, priced, text.target(dossier)),
        changed=[],
    )


def _business(dossier: Dossier) -> list[str]:
    if not (said := dossier.description):
        return [dossier.sector and f"업종은 {dossier.sector}입니다."]
    kind = "유형" if dossier.is_fund else "업종"
    facts = {"추종 지수": said.tracks, kind: said.category or dossier.sector, "운용사": said.issuer}
    named = ", ".join(f"{label} {value}" for label, value in facts.items() if value)
    return [named, text.holdings(dossier), text.opening(said.summary)]


def _signs_in_results(dossier: Dossier) -> Iterator[tuple[bool, str]]:
    if not (periods := dossier.quarters or dossier.years):
        return
    latest = periods[-1]
    growth, margin = latest.revenue_growth_pct, latest.operating_margin_pct
    when = quarter_name(latest.period) if dossier.quarters else f"{latest.end}까지의 한 해"
    if growth is not None and not 0 <= growth < STRONG_GROWTH:
        yield (
            growth > 0,
            f"{when} 매출이 전년보다 {percent(abs(growth))} {'늘었' if growth > 0 else '줄었'}습니다.",
        )
    before = periods[-2].revenue_growth_pct if len(periods) > 1 else None
    if growth is not None and before is not None and growth < before - FAR:
        yield False, f"매출 성장률이 {percent(before)}에서 {percent(growth)}로 낮아졌습니다."
    if margin is not None and not THIN_MARGIN <= margin < HIGH_MARGIN:
        verdict = "높습니다" if margin >= HIGH_MARGIN else "낮습니다" if margin >= 0 else "적자입니다"
        yield margin >= HIGH_MARGIN, f"영업이익률이 {percent(margin)}로 {verdict}."
    if cash := trailing(dossier.quarters, "free_cash_flow"):
        yield cash > 0, f"최근 네 분기의 잉여현금흐름은 {text.amount(cash, latest.currency)}입니다."


def _signs_in_price(dossier: Dossier) -> Iterator[tuple[bool, str]]:
    if (known := dossier.valuation) and known.per:
        yardsticks = {
            "지난 중앙값": known.past and known.past.median,
            "업종 중앙값": dossier.peers and dossier.peers.median_per,
        }
        for label, per in yardsticks.items():
            if per and not CHEAP <= known.per / per <= DEAR:
                cheap = known.per < per
                yield (
                    cheap,
                    f"PER {known.per:.1f}배는 {label} {per:.1f}배보다 {'낮' if cheap else '높'}습니다.",
                )
    if dossier.description and (cost := dossier.description.expense_pct) is not None:
        yield (
            cost <= LOW_COST,
            f"총보수는 연 {percent(cost, 4)}로 {'낮은' if cost <= LOW_COST else '높은'} 편입니다.",
        )
    if (said := dossier.description) and (top := sum(weight for _, weight in said.holdings)) >= TOP_HEAVY:
        yield False, f"상위 {len(said.holdings)}종목이 {percent(top)}를 차지해 몇 회사에 크게 좌우됩니다."
    if not (trend := dossier.trend):
        return
    for move in trend.moves[-1:]:
        if move.index_pct is not None and abs(gap := move.pct - move.index_pct) >= FAR:
            yield (
                gap > 0,
                f"{move.label} 수익률이 {trend.index}보다 {abs(gap):.1f}%p {'높' if gap > 0 else '낮'}습니다.",
            )
    if (fall := 100 - trend.close * 100 / trend.high) >= 2 * FAR:
        yield False, f"{trend.since:%Y.%m} 이후의 최고 종가보다 {percent(fall)} 아래에 있습니다."
