"""The last step of the scout's urgent chain: is there room for this stock?"""

from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal

from agents.scan import log
from agents.scan.judging import LiveOffice
from agents.scan.model_staff import LiveStaff
from agents.strategy import rotation
from agents.strategy.situation import Candidate, Situation
from agents.ticker.rules import Judgement
from approvals.intake import Evidence
from installation import clock
from ledger.terms import Side


@dataclass(frozen=True)
class Capacity:
    card: int | None  # a card that buys the stock
    reason: str


def find_capacity(ticker: str, strength: float, reason: str, evidence: Iterable[Evidence]) -> Capacity:
    """Passes the same gate as the scan's candidates, and raises the rotation card."""
    office, staff, now = LiveOffice([ticker]), LiveStaff(), clock.now()
    if refusal := office.screen(ticker, Side.BUY):
        return Capacity(None, refusal)
    candidate = Candidate(ticker, Judgement(Decimal(str(strength)), reason), evidence=tuple(evidence))
    outcome = rotation.consult(
        Situation(now, office.portfolio(), [candidate], staff.recall(now)), office, staff
    )
    log.save_outcomes([outcome], clock.now())
    card = office.cards().get(outcome.number or 0)
    return Capacity(card.number if card and ticker in card.draft.anchors else None, outcome.reason)
