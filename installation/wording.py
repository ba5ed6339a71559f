"""Amounts and times as a Korean reader writes them."""

from datetime import datetime, timedelta
from decimal import Decimal

from installation.clock import KST

Number = int | float | Decimal


def won(amount: Number) -> str:
    return f"{round(amount):,}원"


def signed_won(amount: Number) -> str:
    return f"{round(amount):+,}원" if round(amount) else "0원"


def short_won(amount: Number) -> str:
    """1억 2,345만원: for headlines, where the last four digits are noise."""
    size = abs(round(amount))
    if size < 100_000:
        return won(amount)
    eok, man = divmod(round(size / 10_000), 10_000)
    parts = [f"{count:,}{unit}" for count, unit in ((eok, "억"), (man, "만")) if count]
    return f"{'-' if amount < 0 else ''}{' '.join(parts)}원"


def shares(quantity: int | Decimal, signed: bool = False) -> str:
    """Exactly: 1,200주, 0.004512주."""
    return f"{Decimal(quantity).normalize():{'+' * signed},f}주"


def percent(value: Number, digits: int = 1) -> str:
    """`value` is already in percent: 12.5 gives 12.5%, and 30 gives 30%."""
    text = f"{value:z,.{digits}f}"
    return f"{text.rstrip('0').rstrip('.') if digits else text}%"


def frequency(count: float) -> str:
    """To one decimal, or two where one would make a rare thing read as never."""
    return f"{count:,.{2 if 0 < count < 0.1 else 1}f}"


def signed_percent(value: Number, digits: int = 2) -> str:
    return f"{value:+,.{digits}f}%" if round(value, digits) else f"{0:.{digits}f}%"


def moment(when: datetime) -> str:
    local = when.astimezone(KST)
    return f"{local.month}월 {local.day}일 {local:%H:%M}"


def span(length: timedelta) -> str:
    """The two largest units of a length of time: 2일 3시간, 45분."""
    minutes = int(length.total_seconds()) // 60
    if minutes < 1:
        return f"{max(0, int(length.total_seconds()))}초"
    parts = [(minutes // 1440, "일"), (minutes // 60 % 24, "시간"), (minutes % 60, "분")]
    first = next(index for index, (count, _) in enumerate(parts) if count)
    return " ".join(f"{count}{unit}" for count, unit in parts[first : first + 2] if count)
