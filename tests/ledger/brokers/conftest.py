from tests.fakes.kis import kis, live_kis, market_hours  # noqa: F401
