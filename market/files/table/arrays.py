"""Whole columns as numpy arrays. Each distinct value is parsed once, which keeps millions of rows fast."""

from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

import numpy as np
import pyarrow as pa

from market.bars import KST_OFFSET
from market.files.table import cells, dates
from market.files.table.reader import Table, as_text

T = TypeVar("T")
BLANK = -1
PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}


def distinct(table: Table, key: str) -> tuple[list[str], np.ndarray]:
    """The column's different values, and which of them each row holds."""
    encoded = table.column(key).dictionary_encode(null_encoding="encode").combine_chunks()
    return [as_text(value) for value in encoded.dictionary.to_pylist()], np.from_dlpack(encoded.indices)


def parsed(
    table: Table, key: str, values: list[str], picks: np.ndarray, parse: Callable[[str], T]
) -> list[T]:
    results = []
    for position, value in enumerate(values):
        try:
            results.append(parse(value))
        except cells.BadCell as error:
            raise table.problem(int(np.argmax(picks == position)), key, str(error)) from None
    return results


def codes(table: Table, key: str) -> tuple[list[str], np.ndarray]:
    """The sorted stock codes, and which of them each row holds."""
    values, picks = distinct(table, key)
    names, merged = np.unique(parsed(table, key, values, picks, cells.code), return_inverse=True)
    return names.tolist(), merged.astype(np.min_scalar_type(len(names)))[picks]


def seconds(table: Table, key: str) -> np.ndarray:
    """Seconds since 1970, or since midnight for a column of clock times."""
    column = table.column(key)
    if pa.types.is_timestamp(column.type) and not column.null_count:
        counted = _numpy(column.cast(pa.int64()))
        counted //= PER_SECOND[column.type.unit]
        counted -= 0 if column.type.tz else KST_OFFSET
        refuse(table, key, (counted < 0) | (counted > 2**32), dates.UNREADABLE)
        return counted
    values, picks = distinct(table, key)
    if dates.is_clock(values[0]) and key != "date":
        return np.array(parsed(table, key, values, picks, dates.clock_seconds))[picks]
    orders = dates.orders_of(values)
    moments = parsed(table, key, values, picks, lambda cell: dates.moment(cell, orders))
    return np.array([moment.timestamp() for moment in moments], np.int64)[picks]


def amounts(table: Table, key: str, largest: int, *, whole: bool = True) -> np.ndarray:
    """Numbers from 0 to `largest` as floats or integers, with BLANK where a cell is empty."""
    numbers = _plain_numbers(table, key)
    if numbers is None:
        values, picks = distinct(table, key)
        read = parsed(table, key, values, picks, lambda cell: table.number(key, cell, whole=whole))
        numbers = np.array([np.nan if value is None else value for value in read], float)[picks]
    refuse(table, key, numbers < 0, "음수일 수 없습니다. 부호를 확인해 주세요.")
    refuse(table, key, numbers > largest, "너무 큰 수입니다. 값을 확인해 주세요.")
    return np.nan_to_num(numbers, nan=BLANK) if numbers.dtype.kind == "f" else numbers


def _plain_numbers(table: Table, key: str) -> np.ndarray | None:
    """The column as it is, if it is typed or holds nothing but bare integers."""
    column = table.column(key)
    if table.header.scale(key) != 1:
        return None
    if pa.types.is_floating(column.type):
        return _numpy(column.cast(pa.float64()))
    with suppress(pa.ArrowException):
        return _numpy(column.cast(pa.int64()))
    return None


def _numpy(column: pa.ChunkedArray) -> np.ndarray:
    """Arrow's own conversion, needed for nulls, imports pandas: half a second and 50 MB."""
    if column.null_count:
        return column.to_numpy()
    return np.concatenate([np.from_dlpack(chunk) for chunk in column.chunks])


def refuse(table: Table, key: str, wrong: np.ndarray, reason: str) -> None:
    if wrong.any():
        raise table.problem(int(wrong.argmax()), key, reason)
