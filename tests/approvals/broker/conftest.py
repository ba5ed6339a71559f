from tests.approvals.broker.desk import desk, live_desk  # noqa: F401
from tests.fakes.kis import kis, live_kis, market_hours  # noqa: F401
