"""What follows a booked split, besides the share count."""

from ledger.models import PlanRow
from ledger.postings import Posting


def rescale(posting: Posting) -> None:
    for row in PlanRow.objects.filter(ticker=posting.ticker):
        row.target_price = row.target_price and round(
            row.target_price * posting.old_shares / posting.new_shares
        )
        row.suspended = False
        row.save(update_fields=["target_price", "suspended"])
