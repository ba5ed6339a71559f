"""A stock's dossier together with what we have done about it, as of a moment."""

from datetime import date

from django.db.models import Sum
from msgspec import Struct

from agents.conclusions import Verdict
from approvals import intake
from installation.clock import day_of
from installation.wording import won
from ledger.models import BookEntry
from ledger.performance.scales import standing_entries
from ledger.performance.valuing import TRADES
from ledger.records import apart_accounts
from market.dossier import loading, text
from market.dossier.values import Dossier
from market.money import Quantity, unsigned
from market.view import MarketView

MOST_EVENTS = 5


class Event(Struct, frozen=True):
    day: date
    text: str


class History(Struct, frozen=True):
    """Each list is newest first."""

    shares: float = 0
    cost: int = 0  # won
    trades: tuple[Event, ...] = ()
    verdicts: tuple[Event, ...] = ()
    refusals: tuple[Event, ...] = ()  # cards that the owner rejected or sent back

    @property
    def text(self) -> str:
        lines = [f"보유: {_shares(self.shares)}, 매입 금액 {won(self.cost)} [장부]"] if self.shares else []
        for title, events in (
            ("매매", self.trades),
            ("리뷰", self.verdicts),
            ("거절·수정 요청", self.refusals),
        ):
            if events:
                lines += [f"{title}:", *(f"- {each.day} {each.text}" for each in events)]
        return "\n".join(lines)


class StockDossier(Struct, frozen=True):
    facts: Dossier
    history: History

    def compact(self, quarters: int = 8, stories: int = 5) -> str:
        """For a prompt or a tool. It holds outside text, so fence it."""
        return f"{text.compact(self.facts, quarters, stories)}\n{self.history.text}".strip()

    def brief(self) -> str:
        """For chat."""
        held = f"\n{_shares(self.history.shares)} 보유" if self.history.shares else ""
        return text.brief(self.facts) + held


def load(ticker: str, view: MarketView) -> StockDossier:
    """Uses no network, and needs no account."""
    return StockDossier(loading.load(ticker, view), history(ticker, view))


def history(ticker: str, view: MarketView) -> History:
    apart = apart_accounts()
    entries = BookEntry.objects.filter(ticker=ticker, at__lte=view.at).exclude(account__in=apart)
    held = entries.aggregate(shares=Sum("quantity"), cost=Sum("cost"))
    trades = (
        standing_entries()
        .exclude(account__in=apart)
        .filter(ticker=ticker, kind__in=TRADES, at__lte=view.at)
        .order_by("-at", "-version")
    )
    verdicts = (
        Verdict.objects.filter(ticker=ticker, review__at__lte=view.at)
        .select_related("review")
        .order_by("-pk")
    )
    rulings = [each for each in intake.rulings(ticker=ticker, count=None) if each.at <= view.at]
    return History(
        shares=float(held["shares"] or 0),
        cost=held["cost"] or 0,
        trades=tuple(
            Event(
                day_of(row.at),
                f"{_shares(unsigned(row.entry.quantity))} {row.entry.kind.label}, 1주 {row.entry.own_price}",
            )
            for row in trades[:MOST_EVENTS]
        ),
        verdicts=tuple(
            Event(day_of(row.review.at), f"{row.stance}: {row.reason[:150]}") for row in verdicts[:3]
        ),
        refusals=tuple(
            Event(day_of(each.at), f"{each.card.number}번 {each.action.label} {each.words[:150]}".strip())
            for each in rulings[:3]
        ),
    )


def _shares(count: float | Quantity) -> str:
    return f"{count:,.6f}".rstrip("0").rstrip(".") + "주"
