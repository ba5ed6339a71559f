"""Each module fills one part of a new demo."""

from trading_room.demo.seeds import company_data, manager, performance, philosophy, replays, scout, today

# In order: reviews read the company data and the scout's news, and reports quote the reviews.
SEEDS = (
    philosophy.seed,
    company_data.seed,
    scout.seed,
    manager.seed,
    performance.seed,
    replays.seed,
    today.seed,
)
