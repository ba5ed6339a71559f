"""Finding companies by code or name."""

import unicodedata
from collections.abc import Iterable

from django.db.models import Case, F, Q, Value, When
from django.db.models.functions import Replace

from installation.problems import Problem
from market.models import Instrument


def names(tickers: Iterable[str]) -> dict[str, str]:
    """A name for each ticker; the code stands in where the listing has none."""
    unnamed = {ticker: ticker for ticker in tickers}
    return unnamed | dict(Instrument.objects.filter(code__in=unnamed).values_list("code", "name"))


def etfs(tickers: Iterable[str]) -> set[str]:
    """Those that the listing knows as ETFs or ETNs."""
    return set(Instrument.objects.filter(code__in=list(tickers), is_etf=True).values_list("code", flat=True))


def search(text: str, limit: int = 10) -> list[Instrument]:
    """Exact matches first, then the largest companies. Spaces and case do not matter."""
    wanted = compact(text)
    if not wanted:
        return []
    exact = Q(code__iexact=wanted) | Q(compact__iexact=wanted)
    return list(
        Instrument.objects.alias(compact=Replace("name", Value(" "), Value("")))
        .filter(Q(code__istartswith=wanted) | Q(compact__icontains=wanted))
        .order_by(Case(When(exact, then=0), default=1), F("market_cap").desc(nulls_last=True), "code")[:limit]
    )


def find(text: str) -> Instrument:
    """The one company with exactly this code or name."""
    near = search(text, limit=3)
    exact = [each for each in near if compact(text) in (each.code, compact(each.name))]
    if len(exact) == 1:
        return exact[0]
    hint = (
        f" 혹시 {', '.join(map(str, near))} 중에 있나요?"
        if near
        else " 종목명이나 6자리 코드를 확인해 주세요."
    )
    raise Problem(f"'{text[:40]}' 종목을 찾지 못했습니다.{hint}")


def compact(text: str) -> str:
    return "".join(unicodedata.normalize("NFKC", text).split()).upper()
