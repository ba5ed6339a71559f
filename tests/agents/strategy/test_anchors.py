from decimal import Decimal

from hypothesis import given, settings
from hypothesis import strategies as st

from agents.strategy.anchors import changed_anchors
from ledger.book import Book
from ledger.portfolio import Portfolio
from ledger.terms import Plan, Principles, Strategy
from tests.agents.strategy.budgets import budget


def portfolio(anchors, thesis=(), principles=None):
    plans = {
        ticker: Plan(ticker, Decimal(anchor), Strategy.THESIS if ticker in thesis else Strategy.VWAP_EMA)
        for ticker, anchor in anchors.items()
    }
    return Portfolio(Book(), plans, principles or Principles())


FULL = portfolio({"A": 30, "B": 30, "C": 25, "W": 0})


def test_only_the_named_anchors_move_when_they_fit():
    assert changed_anchors(budget({"W": 8}, {"A": 22}), FULL) == {"A": 22, "W": 8}


def test_anchors_scale_down_in_proportion_to_fit_the_cash_target():
    assert changed_anchors(budget({"W": 15}, cash_target=20), FULL) == {"A": 24, "B": 24, "C": 20, "W": 12}


def test_scaling_stops_at_a_floor_and_caps_bind():
    limits = {"A": (30, 30), "C": (0, 10), "W": (0, 10)}

    changed = changed_anchors(budget({"W": 20}, limits=limits, cash_target=45), FULL)

    assert changed == {"B": 15, "C": 5, "W": 5}


def test_breaking_a_principle_has_no_effect_past_it():
    changed = changed_anchors(budget({"W": 90}, cash_target=0, limits={"W": (90, 100)}), portfolio({"W": 0}))

    assert changed == {"W": 30}


def test_without_rotation_approve_nothing_is_promoted_even_by_a_floor():
    declined = budget({"W": 8}, {"A": 22}, limits={"W": (8, 8)}, rotation_approve=False)

    assert changed_anchors(declined, FULL) == {}


def test_declining_changes_nothing_whatever_the_cash_target():
    assert changed_anchors(budget(rotation_approve=False, cash_target=57), FULL) == {}


def test_a_long_term_holding_is_not_trimmed_as_a_side_effect():
    imported = portfolio({"A": 60, "B": 20, "W": 0}, thesis={"A"})

    assert changed_anchors(budget({"W": 30}), imported) == {"B": 10, "W": 15}


tickers, percents = st.sampled_from("ABCDEF"), st.floats(0, 100)
moves = st.dictionaries(tickers, percents)


@settings(max_examples=200, derandomize=True, deadline=None)
@given(
    before=st.dictionaries(tickers, st.integers(0, 60)),
    thesis=st.sets(tickers),
    principles=st.builds(Principles, st.integers(0, 60).map(Decimal), st.integers(1, 100).map(Decimal)),
    answer=st.builds(
        budget,
        moves,
        moves,
        st.dictionaries(tickers, st.tuples(percents, percents)),
        cash_target=percents,
        rotation_approve=st.booleans(),
    ),
)
def test_anchors_always_fit_the_principles(before, thesis, principles, answer):
    account = portfolio(before, thesis, principles)

    changed = changed_anchors(answer, account)

    if not (answer.rotation_approve or answer.limits):
        assert changed == {}
        return
    after = account.anchors | changed
    inherited = sum(anchor for ticker, anchor in before.items() if ticker in thesis and ticker not in changed)
    cash = max(principles.cash_floor_pct, round(Decimal(str(answer.cash_target)), 2))
    assert all(0 <= anchor <= principles.max_weight_pct for anchor in changed.values())
    assert sum(after.values()) <= max(100 - cash, inherited)
    assert not principles.breaches(after, account.anchors)
    assert all(changed.get(limit.ticker, 0) <= limit.cap + 0.01 for limit in answer.limits)
