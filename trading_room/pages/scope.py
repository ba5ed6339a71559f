"""What a page shows: the whole portfolio, or the one account that its address names."""

from django.db.models import QuerySet
from django.http import HttpRequest
from msgspec.structs import replace

from installation import clock
from ledger.book import Book
from ledger.models import BookEntry
from ledger.records import load_account_rows
from ledger.terms import AccountTerms, Mode
from market.money import Money
from market.view import MarketView


class Scope:
    """An address that names no account, or an unknown one, is the whole."""

    def __init__(self, request: HttpRequest) -> None:
        rows = load_account_rows()
        self.accounts = {row.id: row.as_terms() for row in rows}
        self.in_use = [each for each in self.accounts.values() if not each.closed]
        self.closed = [each for each in self.accounts.values() if each.closed]
        self.counted = [each for each in self.accounts.values() if not each.is_apart]
        wanted = request.GET.get("account") if len(rows) > 1 else None
        row = next((row for row in rows if str(row.id) == wanted), None)
        self.account: AccountTerms | None = self.accounts[row.id] if row else None
        self.id: int | None = row.id if row else None
        self.closed_at = row.closed_at if row else None
        # A closed account is shown as it stood when it closed.
        self.view = MarketView(self.closed_at or clock.now())

    @property
    def names_accounts(self) -> bool:
        """Whether the whole is made of more than one."""
        return not self.id and len(self.counted) > 1

    @property
    def is_plain(self) -> bool:
        """One account of a released kind, whose owner sees nothing of accounts."""
        return len(self.accounts) == 1 and self.counted[0].mode is not Mode.TRACKED

    @property
    def query(self) -> str:
        """Carries the choice to another page."""
        return f"?account={self.id}" if self.id else ""

    def titled(self, title: str) -> str:
        return f"{title} {self.account.label}" if self.account else title

    def entries(self) -> QuerySet[BookEntry]:
        if self.id:
            return BookEntry.objects.filter(account=self.id)
        return BookEntry.objects.exclude(account__in=[each.id for each in self.closed if each.is_apart])

    def owing(self, whole: Book) -> list[tuple[AccountTerms, Money]]:
        """The dollars that tracked accounts have spent, and whose exchange only the owner can record."""
        tracked = [each for each in self.in_use if each.mode.broker.by_hand and self.id in (None, each.id)]
        return [(each, -own) for each in tracked if (own := whole.of(each.id).dollars).units < 0]

    def book(self, whole: Book) -> Book:
        return replace(whole.of(self.id), undone=whole.undone) if self.id else whole
