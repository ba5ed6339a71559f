"""Which of the dividends that an account has earned are in the cash that its broker's balance gained."""

from collections.abc import Collection, Sequence
from itertools import combinations

from msgspec.structs import replace

from ledger.postings import Posting
from market.money import CENT, DOLLAR, USD, Money

MOST_TRIED, MOST_TOGETHER = 12, 4  # with many more, some sum would fit by chance
ROUND_WON = 10_000


def dividends_in(
    gained: Money, allowance: Money, expected: Sequence[Posting], etfs: Collection[str] = ()
) -> list[Posting]:
    """`expected` has the likeliest first. What they leave over is a fee difference, within `allowance`, or a round deposit."""
    in_dollars = gained.currency is USD
    fitting = [each for each in expected if bool(each.usd_amount) is in_dollars][:MOST_TRIED]
    if gained.units <= 0:
        return []
    groups = [group for size in range(MOST_TOGETHER) for group in combinations(fitting, size + 1)]
    totals = [(sum(each.amount + each.usd_amount.units for each in group), group) for group in groups]
    totals.sort(key=lambda each: abs(gained.units - each[0]))
    round_sum = 10 * DOLLAR if in_dollars else ROUND_WON
    is_round = not gained.units % round_sum  # people move round sums, so a near miss is no match
    for total, group in totals:
        if gained.units == total:
            return list(group)
        if is_round:
            break
        if in_dollars and len(group) == 1 and abs(gained.units - total) <= CENT:  # the broker's own rounding
            return [replace(group[0], usd_amount=gained)]
        if abs(gained.units - total) <= min(allowance.units, total // 10):
            return list(group)
    if is_round:
        return []
    for total, group in totals:
        if gained.units > total and not (gained.units - total) % round_sum:
            return list(group)
    for each in fitting:  # only a part of what an ETF pays may be taxable
        if each.ticker in etfs and each.amount < gained.units <= each.amount + each.tax:
            return [replace(each, amount=gained.units, tax=each.amount + each.tax - gained.units)]
    return []
