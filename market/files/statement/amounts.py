"""A row's money: in which currency it is, and whether its numbers agree with each other."""

import re
from decimal import Decimal
from typing import NamedTuple

from market.files.statement.model import KRW, USD, ZERO
from market.files.statement.records import Records
from market.files.table import cells
from market.files.table.reader import Row

MOST_WON = 10**14
COSTS_SLACK = Decimal("0.02")  # an amount may include commission and tax
LOWEST_RATE, HIGHEST_RATE = 500, 3000
DEAREST_WON = 10_000_000  # no Korean share costs this much
# Hardly a US share costs this many dollars, and but for BRK.A none costs the second.
DEAR_DOLLARS, TOO_DEAR_DOLLARS = 1500, 10_000
DOLLARS, WON = re.compile(r"USD|\$|달러"), re.compile(r"KRW|원|₩")


class Keys(NamedTuple):
    """The columns that describe a trade or a holding."""

    quantity: str
    price: str
    amount: str
    won: str = "won"


class Money(NamedTuple):
    currency: str
    amount: Decimal
    won: Decimal | None = None


def size(row: Row, key: str, *, whole: bool = False) -> Decimal:
    """Without its sign, since the row's words say which way it went."""
    return ZERO if row.cells.get(key, "") in ("", "0") else abs(row.number(key, whole=whole) or ZERO)


def rate_of(row: Row) -> Decimal | None:
    rate = size(row, "rate")
    if rate > 1 and not LOWEST_RATE < rate < HIGHEST_RATE:
        raise row.problem("rate", "달러를 원으로 바꿀 수 없습니다. '환율' 열에 1,400처럼 적어 주세요.")
    return rate if rate > 1 else None


def named_currency(row: Row) -> str:
    word = cells.folded(row.text("currency")) if row.cells.get("currency") else ""
    if word and not _currency_in(word):
        raise row.problem("currency", "원화와 미국 달러만 읽을 수 있습니다. 이 행을 빼고 올려 주세요.")
    return _currency_in(word)


def _currency_in(text: str) -> str:
    return USD if DOLLARS.search(text) else KRW if WON.search(text) else ""


def _marked(row: Row, key: str) -> str:
    """The currency written in the cell or in its title."""
    if key not in row.table:
        return ""
    return _currency_in(cells.folded(row.cells[key])) or _currency_in(row.table.header.unit(key).upper())


def _has_dollar_columns(row: Row) -> bool:
    return bool(size(row, "dollar_amount") or size(row, "dollar_settled"))


def value_in_won(row: Row, keys: Keys, quantity: Decimal, scale: int) -> Money:
    """The amount if there is one, since brokers round the average price."""
    amount = size(row, keys.amount, whole=scale == 1)
    price = size(row, keys.price, whole=not amount)
    rounding = row.table.header.scale(keys.amount) if amount else 1
    if scale > 1 and rounding == 1 and not _marked(row, keys.amount if amount else keys.price):
        both_scaled = bool(price) and _agree(amount, price * quantity)
        if not amount or (both_scaled and price * scale > DEAREST_WON):
            raise row.problem(
                keys.price, "표에 적힌 단위가 단가에도 해당하는지 알 수 없습니다. 원 단위로 적어 주세요."
            )
        amount, price, rounding = amount * scale, price * (scale if both_scaled else 1), scale
    if rounding > 1 and price and abs(amount - price * quantity) < rounding:
        return Money(KRW, price * quantity)
    return Money(KRW, _checked(row, keys, quantity, price, amount))


def value_of_us_share(row: Row, keys: Keys, quantity: Decimal, records: Records, ticker: str) -> Money:
    price, amount = size(row, keys.price), size(row, keys.amount)
    if _has_dollar_columns(row):
        dollars = size(row, "dollar_amount") or price * quantity or size(row, "dollar_settled")
        won = amount if amount > dollars * LOWEST_RATE else None
        return Money(USD, _checked(row, keys, quantity, price, dollars), won)
    if price and LOWEST_RATE < amount / (price * quantity) < HIGHEST_RATE:
        return Money(USD, price * quantity, amount * records.scale)
    currency = _marked(row, keys.price if price else keys.amount) or _marked(row, keys.amount)
    if not currency:
        currency = _judged(row, price or amount / quantity, records.layout.currency, ticker)
    if currency == KRW:
        return value_in_won(row, keys, quantity, records.scale)
    return Money(USD, _checked(row, keys, quantity, price, amount), size(row, keys.won) or None)


def _judged(row: Row, price: Decimal, usual: str, ticker: str) -> str:
    """A 통화 column may name the share's currency while the amounts are in won, so the price has a say."""
    named = named_currency(row)
    if usual or named == KRW or not price:
        return usual or KRW
    if price >= TOO_DEAR_DOLLARS and not ticker.startswith("BRK"):
        return KRW
    if named == USD and (price < DEAR_DOLLARS or (price < TOO_DEAR_DOLLARS and price % 1)):
        return USD
    advice = "단가를 $120이나 160,000원처럼 적어 주세요." if named else "'통화' 열에 USD나 KRW를 적어 주세요."
    key = "ticker" if row.cells.get("ticker") and "ticker" in row.table else "name"
    raise row.problem(key, f"미국 주식의 단가가 달러인지 원인지 알 수 없습니다. {advice}")


def _agree(amount: Decimal, worked_out: Decimal) -> bool:
    return abs(amount - worked_out) <= worked_out * COSTS_SLACK + Decimal("0.01")


def _checked(row: Row, keys: Keys, quantity: Decimal, price: Decimal, amount: Decimal) -> Decimal:
    if price and amount and not _agree(amount, price * quantity):
        raise row.problem(keys.amount, "수량 × 단가와 맞지 않습니다. 틀린 쪽을 고치거나 지워 주세요.")
    if (value := amount or price * quantity) > MOST_WON:
        raise row.problem(keys.quantity, "금액이 너무 큽니다. 수량과 단가를 확인해 주세요.")
    return value


def cash_value(row: Row, records: Records) -> Money:
    """Of a row that moves no shares. Its amount is 0 if only what was settled is written."""
    if _has_dollar_columns(row):
        return Money(USD, size(row, "dollar_amount"), size(row, "amount") or None)
    if (_marked(row, "amount") or named_currency(row)) == USD and "dollar_amount" not in row.table:
        return Money(USD, size(row, "amount") or size(row, "price"), size(row, "won") or None)
    amount = size(row, "amount", whole=True) or size(row, "cost", whole=True)
    if not amount and not size(row, "settled"):  # a list typed by hand has the sum where a price would be
        amount = size(row, "price", whole=True) * (size(row, "quantity") or 1)
    return Money(KRW, amount * records.scale)


def won_costs(row: Row, records: Records) -> tuple[Decimal, Decimal]:
    taxes = ["all_tax"] if "all_tax" in row.table else records.several("tax")
    return size(row, "fee") * records.scale, sum((size(row, key) for key in taxes), ZERO) * records.scale


def costs(row: Row, records: Records, currency: str) -> tuple[Decimal, Decimal, Decimal]:
    """The fee, the tax, and what was settled (0 if the file does not say)."""
    if currency == USD and "dollar_fee" in row.table:
        return size(row, "dollar_fee"), size(row, "dollar_tax"), size(row, "dollar_settled")
    settled = size(row, "dollar_settled" if _has_dollar_columns(row) else "settled")
    return *won_costs(row, records), settled * records.scale
