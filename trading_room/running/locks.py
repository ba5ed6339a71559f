"""The locks' released address. They live in `trading_room.upkeep.locks`."""

from trading_room.upkeep.locks import hold, lock

__all__ = ["hold", "lock"]
