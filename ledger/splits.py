"""What follows a booked split, besides the share count."""

from collections.abc import Collection
from fractions import Fraction

from installation import changes
from ledger.models import PlanRow
from ledger.postings import Posting
from market.sources.splits import rescaling


def rescale(posting: Posting) -> None:
    """Move the ticker's stored prices and its target to the new scale; a reversing entry moves them back."""
    if posting.undo:
        ratio = rescaling.undo(posting.ticker)
    else:
        ratio = Fraction(posting.new_shares, posting.old_shares)
        rescaling.apply(posting.ticker, ratio)
    for row in PlanRow.objects.filter(ticker=posting.ticker):
        row.target_price = row.target_price and max(1, round(row.target_price / ratio))
        row.save(update_fields=["target_price"])
    suspend_only(rescaling.unresolved())


def suspend_only(tickers: Collection[str]) -> None:
    resumed = PlanRow.objects.filter(suspended=True).exclude(ticker__in=tickers)
    stopped = PlanRow.objects.filter(suspended=False, ticker__in=tickers)
    if resumed.update(suspended=False) + stopped.update(suspended=True):
        changes.announce("plans")
