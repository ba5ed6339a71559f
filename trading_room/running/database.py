"""The upgrade's released address. It lives in `trading_room.upkeep.database`."""

from trading_room.upkeep.database import back_up_before_migrating, migrate

__all__ = ["back_up_before_migrating", "migrate"]
