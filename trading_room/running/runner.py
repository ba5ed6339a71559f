"""The runner's released address. It lives in `trading_room.work.runner`."""

from trading_room.work.runner import (
    ABANDONED_AFTER,
    drain,
    is_busy,
    own_connection,
    run,
    stop_taking_jobs,
    sweep,
)

__all__ = ["ABANDONED_AFTER", "drain", "is_busy", "own_connection", "run", "stop_taking_jobs", "sweep"]
