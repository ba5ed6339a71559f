"""Matchers over the stored listing. One is slow to build, so it is kept until the listing changes."""

from functools import lru_cache

from django.db.models import QuerySet

from agents.scout.companies.matcher import Matcher
from market.models import Instrument


def everything_listed() -> Matcher:
    """Knowing every name keeps a long one from being read as a shorter one inside it."""
    return _matcher(_names(Instrument.objects.all()))


def korean_companies() -> Matcher:
    return _matcher(_names(Instrument.objects.filter(is_etf=False).exclude(market="US")))


def _names(instruments: QuerySet[Instrument]) -> tuple[tuple[str, str], ...]:
    return tuple(instruments.order_by("code").values_list("code", "name"))


@lru_cache(maxsize=2)
def _matcher(names: tuple[tuple[str, str], ...]) -> Matcher:
    return Matcher(dict(names))
