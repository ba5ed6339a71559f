"""Reads a broker's file into a Statement. Money is involved, so one doubtful row refuses the whole file."""

import re
from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal
from functools import cache, lru_cache, partial

from msgspec import structs

from installation.problems import Problem
from market import names
from market.files.companies import Company, Directory, require_company_column
from market.files.statement import amounts, history, layouts
from market.files.statement.amounts import Keys, size
from market.files.statement.isins import US_ISINS
from market.files.statement.layouts import Layout
from market.files.statement.model import EXCHANGES, KRW, PAYING, TRADES, USD, ZERO, Event, Kind, Statement
from market.files.statement.records import Records, read_records
from market.files.table import cells, dates
from market.files.table.header import Column, missing_columns
from market.files.table.reader import Row, Source
from market.venues import venue_of

MOST_SHARES = 10**9
MOVING = (*TRADES, Kind.SHARES_IN, Kind.SHARES_OUT, Kind.BONUS)
CODE = r"A?\d[0-9A-Z]{5}|[A-Z]{2}[0-9A-Z]{9}\d"
NAME_AND_CODE = re.compile(rf"(?P<name>.+?) ?(?:[(\[](?P<code>{CODE})[)\]]| (?P<bare>{CODE}))")
NAME_AND_SYMBOL = re.compile(r"(.+?) ?\(([A-Z.]{1,6})\)")
CASH_ROW = re.compile(r"(원화|외화|달러|D\+\d)? ?(예수금|현금|예탁금|CASH).*", re.IGNORECASE)
ASK_FOR_SIDE = "매수인지 매도인지 알 수 없습니다. '구분' 열에 매수나 매도로 적거나 잔고 파일을 올려 주세요."


def read_statement(source: Source, directory: Directory, layout: Layout | None = None) -> Statement:
    """`layout` says what the usual words do not. `records.read_grid` gives the titles to choose from."""
    reader = Reader(read_records(source, layout), directory)
    events, cash = reader.history() if reader.is_history else reader.balance()
    if not events:
        raise Problem("남아 있는 보유 수량이 없습니다." if reader.rows else "열 이름만 있고 내용이 없습니다.")
    return Statement(
        reader.is_history,
        history.identified(events),
        cash,
        list(dict.fromkeys(reader.notes)),
        reader.layout.broker,
        reader.layout.dated_at_settlement,
    )


class Reader:
    def __init__(self, records: Records, directory: Directory) -> None:
        self.records, self.directory, self.layout = records, directory, records.layout
        self.table, self.rows, self.notes = records.table, records.rows, list(records.table.notes)
        require_company_column(self.table)
        kinds, folded = records.several("kind"), cache(lambda cell: cells.folded(cell[:100]))
        self.words = [tuple(folded(row.cells[key]) for key in kinds if row.cells[key]) for row in self.rows]
        self.two_sided = "sell_quantity" in self.table and "buy_quantity" in self.table
        self.two_sided &= "date" in self.table or "held" not in self.table
        self.is_history = self.two_sided or any(map(self._tells_of_history, set(self.words)))
        self.keys = self._keys()
        self.has_cash_legs = any(layouts.SHARES_LEG.search(" ".join(each)) for each in set(self.words))
        self.companies: dict[tuple[str, str], Company] = {}
        self.codes_by_name = {
            name: code for code, name in set(map(self._written, self.rows)) if code and name
        }

    def _tells_of_history(self, words: tuple[str, ...]) -> bool:
        if any(
            word in self.layout.words or layouts.BUY.search(word) or layouts.SELL.search(word)
            for word in words
        ):
            return True
        return "date" in self.table and bool(layouts.meaning(words, False))

    def _keys(self) -> Keys:
        step = 1 if self.is_history else -1
        choices = (("quantity", "held")[::step], ("price", "average")[::step], ("amount", "cost")[::step])
        keys = Keys(*(next((key for key in pair if key in self.table), pair[0]) for pair in choices))
        if self.two_sided:
            return keys
        if keys.quantity not in self.table and "buy_quantity" in self.table:
            keys = keys._replace(quantity="buy_quantity")
        if keys.quantity not in self.table or (
            keys.quantity == "held" and self.is_history and "cash" in self.table
        ):
            raise missing_columns(self.table.header, [Column("quantity", "수량")])
        if not any(key in self.table for key in (keys.price, keys.amount, "dollar_amount")):
            raise missing_columns(self.table.header, [Column("price", "평균단가")])
        return keys

    # Companies

    def _written(self, row: Row) -> tuple[str, str]:
        return _code_and_name(row.cells.get("ticker", ""), row.cells.get("name", ""))

    def _company(self, row: Row) -> Company:
        written = self._written(row)
        if written not in self.companies:
            self.companies[written] = self._identify(row, *written)
        return self.companies[written]

    def _identify(self, row: Row, code: str, name: str) -> Company:
        told = self.layout.codes.get(cells.folded(code)) or self.layout.codes.get(cells.folded(name))
        if (found := NAME_AND_SYMBOL.fullmatch(name or code)) and found[2] in self.directory.codes.get(
            names.key(found[1]), ()
        ):
            name, code = found[1], found[2]  # only for a known pair: (H) ends a hedged ETF's name
        code = told or US_ISINS.get(code) or code or self.codes_by_name.get(name, "")
        return self.directory.identify(replace(row, cells=row.cells | {"ticker": code, "name": name}))

    def _quantity(self, row: Row, key: str, ticker: str, signed: bool) -> Decimal:
        korean = venue_of(ticker).currency == KRW
        quantity = row.number(key, whole=korean)
        if (
            not quantity
            or abs(quantity) > MOST_SHARES
            or (quantity < 0 and not signed)
            or (korean and quantity % 1)
        ):
            raise row.problem(key, "1 이상의 정수로 적어 주세요." if korean else "0보다 큰 수로 적어 주세요.")
        return abs(quantity)

    def _shares(self, row: Row, kind: Kind, keys: Keys) -> Event:
        ticker, name = self._company(row)
        quantity = self._quantity(row, keys.quantity, ticker, signed=kind in (Kind.SELL, Kind.SHARES_OUT))
        if venue_of(ticker).currency == KRW:
            money, rate = amounts.value_in_won(row, keys, quantity, self.records.scale), None
        else:
            amounts.named_currency(row)
            money = amounts.value_of_us_share(row, keys, quantity, self.records, ticker)
            rate = amounts.rate_of(row)
        priced = keys.price if keys.price in self.table else keys.amount
        negative = (row.number(keys.price) or 0) < 0
        if kind in (Kind.HOLDING, Kind.BUY) and (negative or not money.amount):
            priced = priced if self.is_history or row.text(priced) else "average"
            raise row.problem(priced, "산 가격을 0보다 크게 적어 주세요.")
        if kind is Kind.SELL and not money.amount:
            self.notes.append("판 가격이 없는 매도가 있습니다.")
        amount = ZERO if kind is Kind.BONUS else money.amount
        held = size(row, "held") if self.is_history and keys.quantity != "held" else None
        return Event(
            kind,
            row.line,
            None,
            ticker,
            name,
            quantity,
            money.currency,
            amount,
            ZERO,
            ZERO,
            rate,
            money.won,
            held or None,
        )

    # A balance

    def balance(self) -> tuple[list[Event], dict[str, Decimal]]:
        self._refuse_history_without_sides()
        events = {}
        cash: dict[str, Decimal] = {}
        for row in self.rows:
            code, name = self._written(row)
            is_shares = size(row, self.keys.quantity) > 1 and size(row, self.keys.price) > 1
            if CASH_ROW.fullmatch(name or code) and not is_shares:
                cash |= self._cash_row(row, name or code)
            elif not (code or name or size(row, self.keys.price)) and row is self.rows[-1]:
                continue  # a total that does not say so
            elif row.number(self.keys.quantity) != 0:
                events[row.index] = self._shares(row, Kind.HOLDING, self.keys)
        self._refuse_doubtful_repeats(events)
        return list(events.values()), cash

    def _cash_row(self, row: Row, label: str) -> dict[str, Decimal]:
        values = [column[row.index] for title, column in self.records.unread.items() if "평가금액" in title]
        value = size(row, self.keys.amount) or next(
            (cells.number(each) for each in values if each[:1].isdigit()), None
        )
        if not value or re.search(r"외화|달러|USD|D\+", label):  # which may be in either currency
            return {}
        return {KRW: value * self.records.scale}

    def _refuse_history_without_sides(self) -> None:
        titles = [self.table.header.cells[at] for at in self.table.header.positions.values()]
        if self.keys.quantity != "held" and (
            title := next(filter(layouts.ONLY_IN_HISTORIES.search, titles), "")
        ):
            raise Problem(f"'{cells.excerpt(title)}' 열이 있어 매매 내역 같은데, {ASK_FOR_SIDE}")
        for row, words in zip(self.rows, self.words, strict=True):
            if (
                "date" in self.table
                and self.keys.quantity != "held"
                and not all(map(layouts.KIND_OF_HOLDING.search, words))
            ):
                raise row.problem("kind", ASK_FOR_SIDE)

    def _refuse_doubtful_repeats(self, events: dict[int, Event]) -> None:
        """Two rows of one company are two lots, unless something unread tells them apart: it may be the side."""
        seen: dict[tuple, int] = {}
        first: dict[str, int] = {}
        others = {"구분": [" ".join(words) for words in self.words]} | self.records.unread
        for index, event in events.items():
            row, same = self.rows[index], (event.ticker, event.quantity, event.amount)
            if (earlier := seen.setdefault((*same, row.text("date")), event.line)) != event.line:
                raise row.problem(
                    self.keys.quantity, f"{earlier}행과 똑같습니다. 중복이면 지우고, 아니면 합쳐 주세요."
                )
            if (before := first.setdefault(event.ticker, index)) == index:
                continue
            self.notes.append(f"{event.name}: 여러 행을 하나로 합쳤습니다.")
            for title, column in others.items():
                if self.keys.quantity != "held" and _may_be_sides(title, column[before], column[index]):
                    values = cells.excerpt(f"{column[before]}, {column[index]}")
                    raise Problem(
                        f"{event.line}행 {event.name}: '{cells.excerpt(title)}' 열({values})이 {ASK_FOR_SIDE}"
                    )

    # A history

    def history(self) -> tuple[list[Event], dict[str, Decimal]]:
        moments = []
        dated = "date" if "date" in self.table else "time" if "time" in self.table else ""
        orders = dates.orders_of({row.cells[dated] for row in self.rows}) if dated else ()
        moment = cache(partial(dates.moment, orders=orders))
        for row, words in zip(self.rows, self.words, strict=True):
            if not (words or any(self._written(row)) or row.cells.get("date")):
                continue  # a total that does not say so
            events = list(self._both_sides(row) if self.two_sided else self._events(row, words))
            when, clock = None, 0
            if dated == "date" or (dated and not dates.is_clock(row.cells[dated])):
                when = row.read(dated, moment)
            if row.cells.get("time") and dates.is_clock(row.cells["time"]):
                clock = row.read("time", dates.clock_seconds)
            events = [structs.replace(each, day=when.date()) for each in events] if when else events
            is_split = any(map(layouts.SPLIT.search, words))
            moments.append(
                history.Record(
                    (when.timestamp() if when else 0) + clock, events, self._balances(row, events), is_split
                )
            )
        if not dated:
            self.notes.append("날짜가 없어 위에서부터 차례로 읽었습니다.")
        return history.assembled(moments, has_taxes="all_tax" in self.table or "tax" in self.table)

    def _balances(self, row: Row, events: list[Event]) -> dict[str, Decimal]:
        """The cash that the row says was left. A row that moved none of a currency often writes 0 for it."""
        written = {USD: "dollar_cash", USD if "$" in row.cells.get("cash", "") else KRW: "cash"}
        moved = {currency for event in events for currency in event.cash}
        if self.has_cash_legs and any(event.kind in MOVING for event in events):
            return {}
        found = {currency: row.number(key) for currency, key in written.items()}
        return {
            currency: value * self.records.scale
            for currency, value in found.items()
            if value or (value is not None and currency in moved and not self.has_cash_legs)
        }

    def _both_sides(self, row: Row) -> Iterator[Event]:
        sides = [(kind, Keys(*(f"{kind}_{key}" for key in Keys._fields))) for kind in TRADES]
        events = []
        for kind, keys in sides:
            if size(row, keys.quantity):
                if keys.price not in self.table and keys.amount not in self.table:
                    keys = keys._replace(price="price" if "price" in self.table else "average")
                events.append(self._shares(row, kind, keys))
        if not events:
            return
        fee, tax, _ = amounts.costs(row, self.records, events[0].currency)
        *buys, last = events
        for buy in buys:
            share = round(fee * buy.amount / (buy.amount + last.amount), 0 if buy.currency == KRW else 2)
            fee -= share
            yield structs.replace(buy, fee=share)
        yield structs.replace(last, fee=fee, tax=tax)

    def _events(self, row: Row, words: tuple[str, ...]) -> Iterator[Event]:
        text, quantity = " ".join(words), row.number(self.keys.quantity)
        named = any(self._written(row))
        has_shares = named and bool(quantity)
        told = [self.layout.words[word] for word in words if word in self.layout.words]
        kind = told[0] if told else layouts.meaning(words, has_shares)
        if not told:
            trades = layouts.meaning(words) in TRADES
            if (
                layouts.CASH_LEG.search(text)
                and kind not in (*EXCHANGES, Kind.FEE, Kind.TAX)
                and self.has_cash_legs
            ):
                return  # the cash for trades that have rows of their own
            if trades and layouts.SWEEP.search(text):
                self.notes.append("RP나 CMA를 사고판 내역은 현금으로 보아 건너뜁니다.")
                return
            if kind is None and trades and quantity == 0 and not size(row, "amount"):
                return  # an order that did not fill
            if kind is None and trades and named and not quantity:
                raise row.problem(self.keys.quantity, "사고판 수량을 적어 주세요.")
            if kind is None or layouts.UNDONE.search(text):
                raise self._unknown(row)
        if kind is None:
            return  # the layout says to skip it
        if kind in (*MOVING, Kind.HOLDING):
            event = self._shares(row, kind, self.keys)
        elif kind is Kind.SPLIT:
            ticker, name = self._company(row)
            event = Event(kind, row.line, ticker=ticker, name=name, quantity=quantity or ZERO)
        else:
            money = amounts.cash_value(row, self.records)
            ticker, name = self._company(row) if named and kind is Kind.DIVIDEND else ("", "")
            rate = amounts.rate_of(row) if money.currency == USD or kind in EXCHANGES else None
            event = Event(
                kind,
                row.line,
                None,
                ticker,
                name,
                ZERO,
                money.currency,
                money.amount,
                rate=rate,
                won=money.won,
            )
        yield self._with_costs(row, event)
        if event.currency == USD and "dollar_fee" in self.table:
            charges = zip((Kind.FEE, Kind.TAX), amounts.won_costs(row, self.records), strict=True)
            yield from (Event(charge, row.line, amount=amount) for charge, amount in charges if amount)

    def _unknown(self, row: Row) -> Problem:
        keys = self.records.several("kind")
        key = next((key for key in keys if layouts.UNDONE.search(row.cells[key])), keys[0])
        return row.problem(
            key, "어떤 거래인지 읽을 수 없습니다. 매수나 매도로 고치거나 잔고 파일을 올려 주세요."
        )

    def _with_costs(self, row: Row, event: Event) -> Event:
        """What was settled has the last word, as a layout may hide a tax or write an amount after it."""
        fee, tax, settled = amounts.costs(row, self.records, event.currency)
        amount, sign = event.amount, 1 if event.kind in PAYING else -1
        if event.kind in (Kind.FEE, Kind.TAX):
            return structs.replace(event, amount=settled or amount or fee + tax)
        if event.kind in TRADES and (price := size(row, self.keys.price)) and fee + tax:
            if amount == price * event.quantity + sign * (fee + tax):
                amount = price * event.quantity
        elif event.kind not in MOVING and settled and amount in (ZERO, settled):
            amount = settled - sign * (fee + tax)
        if settled and event.kind in (*TRADES, Kind.DIVIDEND, Kind.INTEREST):
            charged = sign * (settled - amount)
            if fee <= charged <= amount / (20 if event.kind in TRADES else 2):
                fee, tax = (
                    (charged - tax, tax)
                    if event.kind is Kind.BUY and charged >= tax
                    else (fee, charged - fee)
                )
        if not amount and not event.quantity:
            self.notes.append("금액이 없는 입출금이나 배당이 있습니다.")
        return structs.replace(event, amount=amount, fee=fee, tax=tax)


@lru_cache(maxsize=4096)
def _code_and_name(code: str, name: str) -> tuple[str, str]:
    """Without the marks and endings that brokers add, and apart if they share a cell."""
    code, name = (
        "" if cells.is_blank(each) else " ".join(cells.text(each).split()).lstrip("*#! ")
        for each in (code, name)
    )
    if not (code and name) and (found := NAME_AND_CODE.fullmatch((code or name)[:200])):
        code, name = found["code"] or found["bare"], found["name"]
    return _listed(code), _listed(name)


def _listed(name: str) -> str:
    return re.sub(r" ?1?우선주$", "우", re.sub(r"(?<=.) ?보통주$", "", name))


def _may_be_sides(title: str, one: str, other: str) -> bool:
    if (
        one == other
        or layouts.NO_TRANSACTION.search(title.casefold())
        or re.search("(?i)번호|순번|no|률|비중", title)
    ):
        return False
    words = [cells.folded(each) for each in (one, other) if each]
    is_word = re.compile(r"0?\d|[^\d]{1,12}").fullmatch
    return all(map(is_word, words)) and not all(map(layouts.KIND_OF_HOLDING.search, words))
