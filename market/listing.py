"""Finding companies by code or name."""

from collections.abc import Iterable

from django.db.models import Case, F, Q, QuerySet, Value, When
from django.db.models.functions import Replace

from installation.problems import Problem
from installation.queries import prepared
from market.models import Instrument
from market.names import compact as compact
from market.names import everyday_codes, key, starter

# How well a search matched. A name comes before a code, since KT, GS and STX are US symbols too.
NAME, EVERYDAY_NAME, CODE, KNOWN, OTHER = range(5)


def names(tickers: Iterable[str]) -> dict[str, str]:
    """A name for each ticker; the code stands in where the listing has none."""
    unnamed = {ticker: ticker for ticker in tickers}
    return unnamed | {code: name for code, name, _ in _listed(frozenset(unnamed))}


def etfs(tickers: Iterable[str]) -> set[str]:
    """Those that the listing knows as ETFs or ETNs."""
    return {code for code, _, is_etf in _listed(frozenset(tickers)) if is_etf}


@prepared
def _listed(tickers: frozenset[str]) -> QuerySet[Instrument, tuple[str, str, bool]]:
    return Instrument.objects.filter(code__in=tickers).values_list("code", "name", "is_etf")


def enlist_starter() -> None:
    """So that these can be found by name before the listing has arrived."""
    rows = [Instrument(each.code, each.name, each.market) for each in starter()]
    Instrument.objects.bulk_create(rows, ignore_conflicts=True)


def search(text: str, limit: int = 10) -> list[Instrument]:
    """Exact matches first, then the best known and the largest. Spaces and case do not matter."""
    return [found for found, _ in _ranked(text, limit)]


def find(text: str) -> Instrument:
    """The one company with exactly this name, everyday name or code."""
    near = _ranked(text, limit=3)
    exact = [found for found, rank in near if rank == near[0][1] and rank < KNOWN]
    if len(exact) == 1:
        return exact[0]
    hint = (
        f" 혹시 {', '.join(str(found) for found, _ in near)} 중에 있나요?"
        if near
        else " 종목명이나 6자리 코드, 미국 티커를 확인해 주세요."
    )
    raise Problem(f"'{text[:40]}' 종목을 찾지 못했습니다.{hint}")


def _ranked(text: str, limit: int) -> list[tuple[Instrument, int]]:
    typed, respelled = compact(text), key(text)
    if not respelled:
        return []
    symbols = {typed, typed.replace("-", ".").replace("/", ".")}  # BRK.B, as the listing has it
    everyday = everyday_codes()
    known = {code for name, code in everyday.items() if name.startswith(respelled)}
    rank = Case(
        When(Q(compact__iexact=typed) | Q(compact__iexact=respelled), then=NAME),
        When(code=everyday.get(respelled, ""), then=EVERYDAY_NAME),
        When(code__in=symbols, then=CODE),
        When(code__in=known, then=KNOWN),
        default=OTHER,
    )
    named = Q(compact__icontains=typed) | Q(compact__icontains=respelled)
    found = (
        Instrument.objects.alias(compact=Replace("name", Value(" "), Value("")))
        .filter(named | Q(code__istartswith=typed) | Q(code__in=known | symbols))
        .annotate(rank=rank)
        .order_by("rank", F("market_cap").desc(nulls_last=True), "code")
    )
    return [(each, each.rank) for each in found[:limit]]
