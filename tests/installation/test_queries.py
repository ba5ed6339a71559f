from datetime import UTC, date, timedelta

import pytest

from installation import clock
from installation.queries import prepared, shaped
from market.models import StoredQuote

pytestmark = pytest.mark.django_db
NOON = clock.at(date(2026, 3, 9), 12)


def quote(ticker, at):
    return StoredQuote.objects.create(ticker=ticker, price=1, at=at, fetched_at=at, usd_price="1.25")


def test_a_query_is_written_once_and_answered_afresh_at_each_moment():
    written = []

    @prepared
    def known(tickers, at):
        written.append(tickers)
        return StoredQuote.objects.filter(ticker__in=tickers, at__lte=at).order_by("at")

    assert known(("A", "B"), NOON) == []
    first, second = quote("A", NOON), quote("B", NOON + timedelta(microseconds=1))
    assert known(("A", "B"), NOON.astimezone(UTC)) == [first]
    assert known(("A", "B"), second.at) == [first, second]
    assert known((), NOON) == []
    assert written == [("A", "B"), ()]


def test_rows_are_those_that_django_gives():
    def build(first, last):
        rows = StoredQuote.objects.filter(at__range=(first, last))
        return rows.values_list("usd_price", "at", "halted", "lower", "ticker")

    quote("A", NOON)
    quote("B", NOON + timedelta(days=1))
    assert prepared(build)(NOON, NOON) == list(build(NOON, NOON))
    assert [row[-1] for row in prepared(build)(NOON, NOON)] == ["A"]


def test_an_answer_is_shaped_again_only_when_its_rows_have_changed():
    @shaped(dict)
    def prices(at):
        return StoredQuote.objects.filter(at__lte=at).order_by("ticker").values_list("ticker", "price")

    assert prices(NOON) == {}
    quote("A", NOON)
    first = prices(NOON)
    assert first == {"A": 1} and prices(NOON + timedelta(days=1)) is first
    StoredQuote.objects.update(price=2)
    assert prices(NOON) == {"A": 2}
    StoredQuote.objects.all().delete()
    assert prices(NOON) == {}
