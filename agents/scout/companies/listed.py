"""Matchers over the stored listing. One is slow to build, so it is kept until the listing changes."""

from functools import lru_cache

from django.db.models import Q, QuerySet

from agents.scout.companies.matcher import Matcher
from ledger.models import UniverseMember
from market.models import Instrument
from market.names import everyday


def everything_listed() -> Matcher:
    """Knowing every name keeps a long one from being read as a shorter one inside it."""
    return _matcher(_names(_in_korean_talk()))


def companies() -> Matcher:
    return _matcher(_names(_in_korean_talk().filter(is_etf=False)))


def korean_companies() -> Matcher:
    return _matcher(_names(Instrument.objects.filter(is_etf=False).exclude(market="US")))


def _in_korean_talk() -> QuerySet[Instrument]:
    """Of ten thousand US names many are plain words (블록, 비자, 타겟), so only the well known and the owner's count."""
    chosen = Q(code__in=UniverseMember.objects.values("ticker")) | Q(code__in=everyday())
    return Instrument.objects.filter(~Q(market="US") | chosen)


def _names(instruments: QuerySet[Instrument]) -> tuple[tuple[str, str], ...]:
    return tuple(instruments.order_by("code").values_list("code", "name"))


@lru_cache(maxsize=2)
def _matcher(names: tuple[tuple[str, str], ...]) -> Matcher:
    return Matcher(dict(names))
