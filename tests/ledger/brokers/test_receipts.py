import pytest

from ledger.book import EntryKind
from ledger.brokers.receipts import dividends_in
from ledger.postings import Posting
from market.money import Money

EXPECTED = [
    Posting(EntryKind.DIVIDEND, "005930", amount=30_181, tax=5_480),
    Posting(EntryKind.DIVIDEND, "069500", amount=8_460, tax=1_540),
    Posting(EntryKind.DIVIDEND, "NVDA", usd_amount=Money.dollars("0.85"), usd_tax=Money.dollars("0.15")),
]


@pytest.mark.parametrize(
    ("gained", "found"),
    [
        (38_641, [(30_181, 5_480), (8_460, 1_540)]),
        (30_050, [(30_181, 5_480)]),
        (30_000, []),  # more likely a deposit
        (1_008_460, [(8_460, 1_540)]),
        (9_540, [(9_540, 460)]),
        (33_333, []),
        (-8_460, []),
    ],
)
def test_won_are_matched_to_dividends(gained, found):
    paid = dividends_in(Money(gained), Money(200), EXPECTED, {"069500"})
    assert [(each.amount, each.tax) for each in paid] == found


def test_dollars_may_be_a_cent_off():
    (paid,) = dividends_in(Money.dollars("0.86"), Money.dollars("0"), EXPECTED)
    assert (paid.ticker, paid.usd_amount) == ("NVDA", Money.dollars("0.86"))
