"""Two versions of the owner's philosophy for each anchored company."""

from installation import clock
from ledger.plans import write_philosophy
from trading_room.demo.world import Demo

FIRST = "한 번에 다 사지 않는다. 거래량이 따라오는 돌파만 믿는다."
SECOND = f"{FIRST}\n실적 발표를 앞둔 주에는 새로 사지 않는다."


def seed(demo: Demo) -> None:
    anchored = [ticker for ticker, plan in demo.world.plans.items() if plan.anchor and demo.invented]
    for written_at, text in ((demo.opened_at, FIRST), (demo.now, SECOND)):
        clock.simulate(written_at)
        for ticker in anchored:
            write_philosophy(ticker, text)
