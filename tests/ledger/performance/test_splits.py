"""A stock at 5,000 won rises 10%, is halted for two days, splits 5 for 1, and rises 10% again."""

import pytest

from installation import clock
from ledger import splits
from ledger.book import EntryKind
from ledger.performance import valuations
from ledger.performance.models import Valuation
from ledger.performance.period import load_period
from ledger.performance.scales import simplest_ratio
from ledger.postings import Posting
from market.sources.models import PriceBreak
from tests.history import DAYS, STOCK, save_closes

AS_TRADED = [5_000, 5_500, None, None, 1_100, 1_210, 1_210]
RETURNS = [0, 10, 10, 10, 10, 21, 21]


def notice():
    PriceBreak.objects.create(ticker=STOCK, last_day=DAYS[1], last_close=5_500, base_price=1_100)


def split(history, new=5, old=1, paid=0):
    posting = Posting(EntryKind.SPLIT, STOCK, amount=paid, new_shares=new, old_shares=old)
    history.book(posting)
    splits.rescale(posting)


def returns_stored_and_afresh(history):
    history.go(6)
    valuations.refresh(clock.now())
    stored = history.returns
    Valuation.objects.all().delete()
    assert history.returns == stored
    return stored


@pytest.mark.parametrize("booked_on", [4, 6, None])
def test_a_noticed_split_moves_nothing_whenever_it_is_booked(history, booked_on):
    save_closes(STOCK, AS_TRADED)
    history.go(0, 10).invest(10, 5_000)
    notice()
    if booked_on:
        history.go(booked_on, 11)
        valuations.refresh(clock.now())
        split(history)
    assert returns_stored_and_afresh(history) == RETURNS
    assert load_period(last=DAYS[1]).closing.holdings == {STOCK: [10, 5_500]}


@pytest.mark.parametrize(
    "stored", [AS_TRADED, [close and close // 5 for close in AS_TRADED[:4]] + AS_TRADED[4:]]
)
@pytest.mark.parametrize("booked_on", [2, 6])
def test_a_split_booked_by_hand_moves_nothing_whichever_scale_the_history_is_on(history, stored, booked_on):
    save_closes(STOCK, stored)
    history.go(0, 10).invest(10, 5_000)
    split(history.go(booked_on, 11))
    assert returns_stored_and_afresh(history) == RETURNS


def test_a_split_after_the_sale_leaves_the_past_and_the_untouched_portfolio_alone(history):
    save_closes(STOCK, AS_TRADED)
    history.go(0, 10).invest(10, 5_000)
    history.go(1, 15).trade(-10, 5_500)
    notice()
    splits.rescale(Posting(EntryKind.SPLIT, STOCK, new_shares=5))
    assert returns_stored_and_afresh(history) == [0, *[10] * 6]
    assert [point.untouched_pct for point in load_period().points] == pytest.approx(RETURNS)


def test_cash_for_the_fraction_of_a_reverse_split_is_no_gain(history):
    save_closes(STOCK, [1_000, 1_000, None, None, 2_000, 2_000, 2_000])
    history.go(0, 10).invest(7, 1_000)
    split(history.go(4, 11), new=1, old=2, paid=1_000)
    assert returns_stored_and_afresh(history) == [0] * 7


@pytest.mark.parametrize(
    ("old", "new", "ratio"), [(10, 500, 50), (7, 3, 0.5), (103, 20, 0.2), (100, 110, 1.1)]
)
def test_the_ratio_is_read_from_the_share_counts(old, new, ratio):
    assert simplest_ratio(old, new) == ratio
