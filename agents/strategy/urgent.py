"""The released address of what lives in `agents.scan.urgent`."""

from agents.scan.urgent import Capacity, find_capacity

__all__ = ["Capacity", "find_capacity"]
