from typing import Any, TypeVar

Value = TypeVar("Value")


def changed(value: Value, changes: dict[str, Any]) -> Value:
    """`dataclasses.replace` for a frozen value without slots, at a tenth of the cost: replay makes a million."""
    if not changes.keys() <= vars(value).keys():
        raise TypeError(f"{type(value).__name__} has no field among {sorted(changes)}")
    copy = object.__new__(type(value))
    vars(copy).update(vars(value), **changes)
    return copy
