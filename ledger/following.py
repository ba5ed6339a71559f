"""The tickers whose market data is collected, the most important first."""

from typing import NamedTuple

from ledger.models import PlanRow, UniverseMember
from ledger.records import load_book


class Followed(NamedTuple):
    owned: list[str]  # held, or with a target weight
    watched: list[str]
    universe: list[str]  # the rest of it

    @property
    def everything(self) -> list[str]:
        return self.owned + self.watched + self.universe


def followed() -> Followed:
    anchors = dict(PlanRow.objects.values_list("ticker", "anchor"))
    held = load_book().positions.keys()
    targeted = {ticker for ticker, anchor in anchors.items() if anchor} - held
    members = set(UniverseMember.objects.values_list("ticker", flat=True))
    return Followed(
        owned=sorted(held) + sorted(targeted),
        watched=sorted(anchors.keys() - held - targeted),
        universe=sorted(members - anchors.keys() - held),
    )
