"""A dossier in Korean sentences: whole for a prompt or the terminal, and in brief for chat.

It holds outside text, so a prompt fences it.
"""

import re
from collections.abc import Iterable, Sequence

from installation.clock import KST, day_of
from installation.wording import percent, signed_percent
from market.dossier.values import Dossier, Range
from market.financials import Period

UNITS = {"KRW": "원", "USD": "달러", "EUR": "유로", "JPY": "엔", "TWD": "대만달러", "CNY": "위안"}
MISSING = "자료 없음"
LONGEST_OPENING, HOLDINGS_NAMED = 300, 5


def amount(value: float | None, currency: str) -> str:
    """A company's figure: 19조 7,670억원, 393억 3,100만 달러."""
    if value is None:
        return MISSING
    size, unit = abs(round(value)), UNITS.get(currency, currency)
    if size >= 10**12:
        units = zip(divmod(round(size / 10**8), 10_000), "조억", strict=True)
    else:
        units = zip(divmod(round(size / 10**4), 10_000), "억만", strict=True)
    digits = " ".join(f"{count:,}{name}" for count, name in units if count) or f"{size:,}"
    return f"{'-' if value < 0 else ''}{digits}{'' if currency == 'KRW' else ' '}{unit}"


def share_price(value: float, currency: str) -> str:
    return f"{value:,.0f}원" if currency == "KRW" else f"{'-' if value < 0 else ''}${abs(value):,.2f}"


def sections(dossier: Dossier, quarters: int = 8, stories: int = 5) -> dict[str, str]:
    """By title, leaving out what is not known."""
    found = {
        "가격": price(dossier),
        "ETF" if dossier.is_fund else "사업": about(dossier),
        "주가 흐름": trend(dossier),
        "밸류에이션": valuation(dossier),
        "목표가": target(dossier),
        "분기 실적": _list(map(period, dossier.quarters[::-1][:quarters])),
        "연간 실적": _list(map(period, dossier.years[::-1][: 3 if len(dossier.quarters) < 8 else 0])),
        "수급": flows(dossier),
        "다음 실적": next_results(dossier),
        "공시": _list(
            f"{each.filed} {each.title[:80]} [{each.source} {each.id}]" for each in dossier.filings[:stories]
        ),
        "뉴스": _list(
            f"{day_of(each.published_at)} {each.title[:120]} [{each.source}]"
            for each in dossier.news[:stories]
        ),
        "빠진 자료": " ".join(dossier.gaps),
    }
    return {title: text for title, text in found.items() if text}


def compact(dossier: Dossier, quarters: int = 8, stories: int = 5) -> str:
    """About 3,000 characters at most with the defaults."""
    lines = [
        f"{title}: {text}".replace(": \n", ":\n")
        for title, text in sections(dossier, quarters, stories).items()
    ]
    head = f"{dossier.name}({dossier.ticker}) · {dossier.as_of.astimezone(KST):%Y-%m-%d %H:%M} KST 기준"
    return "\n".join([head, *(lines or ["저장된 자료가 없습니다."])])


def brief(dossier: Dossier) -> str:
    """A few lines for a phone."""
    latest = dossier.quarters or dossier.years
    lines = [
        f"{dossier.name} {price(dossier)}",
        trend(dossier, ("1개월", "1년")),
        about(dossier, summary=False) if dossier.is_fund else valuation(dossier),
        target(dossier),
        f"{'분기' if dossier.quarters else '연간'} 실적 {period(latest[-1], whole=False)}" if latest else "",
        flows(dossier, last_only=True),
        f"다음 실적 {next_results(dossier)}" if dossier.next_results else "",
    ]
    known = [line for line in lines if line]
    return "\n".join(
        known if len(known) > 1 else [*known, "아직 받아 둔 자료가 없습니다. 관심 종목에 넣으면 모읍니다."]
    )


def price(dossier: Dossier) -> str:
    if not (dossier.price and dossier.priced_at):
        return ""
    return f"{share_price(dossier.price, dossier.currency)} [{dossier.priced_at.astimezone(KST):%Y-%m-%d %H:%M} KST]"


def about(dossier: Dossier, summary: bool = True) -> str:
    if not (said := dossier.description):
        return dossier.sector
    parts = [
        said.tracks and f"추종 지수 {said.tracks}",
        said.category or dossier.sector,
        said.issuer,
        "" if said.expense_pct is None else f"총보수 연 {percent(said.expense_pct, 4)}",
        holdings(dossier),
        opening(said.summary) if summary else "",
    ]
    return _sourced(parts, said.source, dossier.described_on)


def holdings(dossier: Dossier) -> str:
    largest = dossier.description.holdings[:HOLDINGS_NAMED] if dossier.description else ()
    named = " · ".join(f"{name} {percent(weight)}" for name, weight in largest)
    return named and f"많이 담은 종목 {named}"


def opening(summary: str) -> str:
    """As many whole sentences as fit, or else whole words."""
    if len(summary) <= LONGEST_OPENING:
        return summary
    head = summary[:LONGEST_OPENING]
    sentences = re.match(r".{60,}(?<!Inc)(?<!Ltd)(?<!Corp)[a-z가-힣)]\.(?= )", head)
    return sentences[0] if sentences else f"{head.rsplit(' ', 1)[0]}…"


def unsourced(line: str) -> str:
    """For where the source is given by number."""
    return re.sub(r" \[[^][]* \d{4}-\d\d-\d\d\]$", "", line)


def trend(dossier: Dossier, labels: Sequence[str] = ()) -> str:
    if not (known := dossier.trend):
        return ""
    parts = [
        f"{move.label} {signed_percent(move.pct, 1)}"
        + ("" if move.index_pct is None else f"({known.index} {signed_percent(move.index_pct, 1)})")
        for move in known.moves
        if not labels or move.label in labels
    ]
    if not labels:
        low, high = (share_price(each, dossier.currency) for each in (known.low, known.high))
        parts.append(f"{known.since} 이후 종가 {low}~{high}")
    return _sourced(parts, "종가", known.day)


def valuation(dossier: Dossier) -> str:
    if not (known := dossier.valuation):
        return ""
    peers = dossier.peers
    parts = [
        f"PER {known.per:.1f}배" if known.per else "PER 없음(적자)" if (known.eps or 0) < 0 else "",
        _past(known.past) if known.past else "",
        f"같은 업종 {peers.count}곳 중앙값 {peers.median_per:.1f}배" if peers else "",
        f"예상 PER {known.forward_per:.1f}배" if known.forward_per else "",
        f"PBR {known.pbr:.2f}배" if known.pbr else "",
        f"배당수익률 {percent(known.dividend_yield_pct, 2)}" if known.dividend_yield_pct else "",
    ]
    return _sourced(parts, known.source, known.day)


def _past(past: Range) -> str:
    name = "어림 PER" if past.estimated else "PER"
    return f"{past.points[0][0]} 이후 {name} {past.low:.1f}~{past.high:.1f}배(중앙값 {past.median:.1f})"


def target(dossier: Dossier) -> str:
    if not ((known := dossier.valuation) and known.target):
        return ""
    gap = "" if known.target_gap_pct is None else f"(현재가 대비 {signed_percent(known.target_gap_pct, 1)})"
    who = f"애널리스트 {known.analysts}명" if known.analysts else "애널리스트"
    return _sourced(
        [f"{who} 평균 목표가 {share_price(known.target, dossier.currency)}{gap}"], known.source, known.day
    )


def period(each: Period, whole: bool = True) -> str:
    def figure(label: str, value: int | None, note: str = "") -> str:
        return "" if value is None else f"{label} {amount(value, each.currency)}{note}"

    growth, margin = each.revenue_growth_pct, each.operating_margin_pct
    parts = [
        figure("매출", each.revenue, "" if growth is None else f"(전년 대비 {signed_percent(growth, 1)})"),
        figure("영업이익", each.operating_profit, "" if margin is None else f"(이익률 {percent(margin)})"),
    ]
    if whole:
        parts += [
            figure("순이익", each.net_profit),
            figure("영업현금흐름", each.operating_cash_flow),
            figure("잉여현금흐름", each.free_cash_flow),
        ]
    return f"{each.end} {_sourced(parts, each.source, each.filed)}"


def flows(dossier: Dossier, last_only: bool = False) -> str:
    parts = []
    for span in dossier.flows[-1:] if last_only else dossier.flows:
        parties = {"외국인": span.foreign, "기관": span.institution, "개인": span.individual}
        if known := [f"{name} {shares:+,}주" for name, shares in parties.items() if shares is not None]:
            parts.append(f"{span.days}거래일 순매수 {' '.join(known)}")
    return _sourced(parts, dossier.flows[0].source, dossier.flows[0].last) if parts else ""


def next_results(dossier: Dossier) -> str:
    known = dossier.next_results
    return f"{known.day} ({known.certainty}) [{known.source}]" if known else ""


def _sourced(parts: Iterable[str], source: str, day: object) -> str:
    text = ", ".join(filter(None, parts))
    return text and f"{text} [{source} {day}]"


def _list(lines: Iterable[str]) -> str:
    return "".join(f"\n- {line}" for line in lines)
