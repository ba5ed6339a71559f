"""Finds a broker's table and its columns, by titles and by cells, and makes each record one row."""

import csv
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import Any

from installation.problems import Problem
from market.files.statement import layouts, toss
from market.files.statement.layouts import COLUMNS, LAYOUTS, SEVERAL, TITLES, Layout
from market.files.statement.model import TRADES
from market.files.table import cells
from market.files.table.header import SEARCHED_ROWS, Column, Header, best_header, check, match, title_key
from market.files.table.reader import UNITS, Row, Source, Table, is_no_data, parquet_sheet
from market.files.table.sheets import LIST_LIMIT, Sheet, load, sheets_of

MOST_LINES = 3
WIDEST = 200
DATE_LIKE = re.compile(r"(19|20)\d\d[01]\d[0-3]\d|\d{1,4} ?[-./년] ?\d\d? ?[-./월] ?\d{1,4}\b.*|\d{4}년.*일")
REMARK = re.compile(
    r"[*#·•☞▶-] |주\d?\)|.*(다\.?|[시요]오\.?)$|[^\d,]+ ?: |\W*단위|\W*\d+ ?/ ?\d+\W*$|\W*이하 ?여백"
)
CAPTION = re.compile(r"단위[^)\]]{0,20}?(백만|[천만억]) ?([원주])|\((백만|[천만억]) ?(원)\)\s*$")

Line = tuple[int, list[str]]


@dataclass(frozen=True)
class Grid:
    """A file's table before any meaning is given to it: what a page shows to ask which column is which."""

    titles: list[str]
    records: list[Line]
    remarks: list[str]  # the text around the table
    notes: list[str]
    semicolons: bool

    def column(self, position: int) -> list[str]:
        return [row[position] for _, row in self.records]


@dataclass(frozen=True)
class Records:
    table: Table
    rows: list[Row]
    layout: Layout
    unread: dict[str, list[str]]  # the other columns, by title
    scale: int  # what a caption like 단위: 천원 says

    def several(self, key: str) -> list[str]:
        return [each for each in self.table.header.positions if each.partition(".")[0] == key]


def read_grid(source: Source, layout: Layout | None = None) -> Grid:
    layout = layout or Layout()
    columns = _columns(layout)
    found = [(sheet, best_header(sheet, columns)) for sheet in _sheets(source)]
    if not found:
        raise Problem("보이는 시트가 없습니다. 숨긴 시트를 표시하고 다시 저장해 주세요.")
    sheet, header = max(found, key=lambda pair: (len(pair[1].positions), len(pair[1].cells)))
    if not header.positions:  # no title is known, so the first of the widest rows is taken for the header
        sheet, header = max(((each, _widest(each)) for each, _ in found), key=lambda pair: len(pair[1].cells))
    lines = [line for line in _lines(sheet) if not _is_units(line[1])]
    start, end = _header_lines(lines, header, columns, layout.lines)
    head, body = [row for _, row in lines[start:end]], lines[end:]
    width = max(map(len, head), default=0)
    head = [_padded(row, width) for row in head]
    remarks = [" ".join(row) for _, row in lines[:start]]
    titles = [title for row in head for title in row]
    height = layout.lines or len(head)
    if len(head) == 2 and (height == 1 or _is_stacked(head, body, columns)):
        titles, height = _stacked(*head), 1
    records = list(_records(body, head, height, match(titles, columns), bool(sheet.separator), remarks))
    LIST_LIMIT.check_rows(len(records))
    notes = []
    if sheet.title and sum(len(other.positions) >= min(3, len(header.positions)) for _, other in found) > 1:
        notes.append(f"표가 있는 시트가 여럿입니다. '{sheet.title}' 시트만 읽었습니다.")
    return Grid(titles, records, remarks, notes, sheet.separator == ";")


def read_records(source: Source, layout: Layout | None = None) -> Records:
    grid = read_grid(source, layout)
    layout = _with_known(layout or Layout(), grid.titles)
    columns, positions = _columns(layout), _positions(grid, layout)
    labels = {column.key: column for column in columns}
    columns += [replace(labels[key.partition(".")[0]], key=key) for key in positions if "." in key]
    header = Header(0, grid.titles, positions)

    def column(key: str) -> Any:
        import pyarrow as pa

        return pa.chunked_array([grid.column(positions[key])], pa.string())

    table = Table(header, columns, [line for line, _ in grid.records], column, grid.semicolons, grid.notes)
    rows = [
        Row(table, index, {key: row[position] for key, position in positions.items()})
        for index, (_, row) in enumerate(grid.records)
    ]
    unread = {title: grid.column(at) for at, title in enumerate(grid.titles) if at not in positions.values()}
    return Records(table, rows, layout, unread, _scale(grid.remarks))


def _sheets(source: Source) -> list[Sheet]:
    data = load(source, LIST_LIMIT)
    if data.startswith(b"PAR1"):
        return [parquet_sheet(data, LIST_LIMIT)]
    sheets = sheets_of(data, LIST_LIMIT)
    if sheets and toss.is_statement(sheets[0].text):
        return [Sheet(partial(iter, toss.rows(sheets[0].text)))]
    return sheets


def _columns(layout: Layout) -> list[Column]:
    if unknown := layout.columns.keys() - {column.key for column in COLUMNS}:
        raise Problem(f"읽을 줄 모르는 열 종류입니다: {cells.excerpt(', '.join(sorted(unknown)))}")
    return [
        replace(each, names=f"{each.label} {title_key(title)}")
        if (title := layout.columns.get(each.key))
        else each
        for each in COLUMNS
    ]


def _with_known(given: Layout, titles: list[str]) -> Layout:
    present = set(map(title_key, titles))
    known = next((each for each in LAYOUTS if present.issuperset(map(title_key, each.signature))), Layout())
    own = {key: title for key, title in known.columns.items() if title_key(title) in present}
    return Layout(
        given.broker or known.broker,
        columns=own | given.columns,
        words={cells.folded(word): kind for word, kind in (known.words | given.words).items()},
        codes={cells.folded(name): code for name, code in (known.codes | given.codes).items()},
        currency=given.currency or known.currency,
        dated_at_settlement=given.dated_at_settlement or known.dated_at_settlement,
    )


def _widest(sheet: Sheet) -> Header:
    top: list[list[str]] = []
    with suppress(csv.Error):
        top.extend(islice(sheet.rows(), SEARCHED_ROWS))
    headers = (Header(line, [cell for cell in row if cell], {}) for line, row in enumerate(top, 1))
    return max(headers, key=lambda header: len(header.cells), default=Header(0, [], {}))


def _lines(sheet: Sheet) -> list[Line]:
    lines: list[Line] = []
    number = 0
    try:
        for number, row in enumerate(sheet.rows(), 1):
            if "".join(row).strip():
                lines.append((number, [cell.strip() for cell in row[:WIDEST]]))
                LIST_LIMIT.check_rows(len(lines) // MOST_LINES)
    except csv.Error:
        raise Problem(
            f"{number}행 근처에 닫히지 않은 따옴표나 너무 긴 칸이 있습니다. 그 줄을 고쳐 주세요."
        ) from None
    return lines


def _header_lines(lines: list[Line], best: Header, columns: Sequence[Column], told: int) -> tuple[int, int]:
    """The best row of titles, and its neighbours that are titles too."""

    def is_titles(index: int) -> bool:
        row = lines[index][1] if 0 <= index < len(lines) else []
        words = [cell for cell in row if cell]
        if any(cell[0].isdigit() or cell[-1].isdigit() for cell in words):
            return False
        return len(match(row, columns).positions) >= (1 if told > 1 else 2) or {"매수", "매도"} <= set(words)

    start = next((index for index, (number, _) in enumerate(lines) if number == best.line), 0)
    end = start + 1
    while end - start < MOST_LINES and is_titles(start - 1) and lines[start - 1][1] != lines[start][1]:
        start -= 1
    while end - start < MOST_LINES and is_titles(end) and lines[end][1] != lines[start][1]:
        end += 1
    return start, max(end, start + told)


def _padded(row: list[str], width: int) -> list[str]:
    return (row + [""] * width)[:width]


def _is_stacked(head: list[list[str]], body: list[Line], columns: Sequence[Column]) -> bool:
    """Two lines of titles over records of one line: the second record has its own name or date."""
    top, width = match(head[0], columns).positions, len(head[0])
    whole = [top[key] for key in ("date", "name", "ticker") if key in top and not head[1][top[key]]]
    filled = [all(_padded(row, width)[at] for at in whole) for _, row in body[:2]]
    return bool(whole) and all(filled)


def _stacked(upper: list[str], lower: list[str]) -> list[str]:
    """매수 over 수량 and 단가 gives 매수수량 and 매수단가."""
    titles, group = [], ""
    for above, below in zip(upper, lower, strict=True):
        group = above or group
        titles.append(
            (group + below if group in ("매수", "매도", "매입", "평가") else below) if below else above
        )
    return titles


def _records(
    body: list[Line], head: list[list[str]], height: int, header: Header, split: bool, remarks: list[str]
) -> Iterator[Line]:
    width = len(head[0]) if head else 0
    labels = [
        at for key in ("name", "ticker", "date", "kind") if (at := header.positions.get(key)) is not None
    ]
    lines = iter(line for line in body if _padded(line[1], width) not in head)
    in_total = False
    for number, row in lines:
        words = [cell for cell in row if cell]
        in_total = is_no_data(words[0][:40]) or (in_total and height > 1 and _are_numbers(words))
        if in_total or _is_remark(words):
            remarks.append(" ".join(words))
            continue
        record: list[str] = []
        for index in range(height):
            at, part = next(lines, (0, [])) if index else (number, row)
            if not at:
                raise Problem(
                    f"{number}행: 한 건이 {height}줄인데 파일이 중간에 끊겼습니다. 다시 내려받아 주세요."
                )
            if split and any(part[width:]):
                raise Problem(f'{at}행에 칸이 열보다 많습니다. 쉼표가 든 값은 "71,000"처럼 감싸 주세요.')
            record += _padded(part, width)
        if not any(record[at] and is_no_data(record[at][:40]) for at in labels):
            yield number, record


def _is_units(row: list[str]) -> bool:
    return UNITS.issuperset(cell.strip("() ") for cell in row)


def _are_numbers(words: list[str]) -> bool:
    return all(cells.NUMBER.fullmatch(word[:60]) and not DATE_LIKE.fullmatch(word) for word in words)


def _is_remark(words: list[str]) -> bool:
    """A sentence, which a comma may have cut into cells. A record has numbers."""
    numbered = sum(word[0].isdigit() for word in words)
    return (len(words) == 1 or not numbered) and REMARK.match(" ".join(words)[:500]) is not None


def _positions(grid: Grid, layout: Layout) -> dict[str, int]:
    keys = [title_key(title) for title in grid.titles]
    told = {}
    for key, title in layout.columns.items():
        if title and title_key(title) not in keys:
            raise Problem(f"'{cells.excerpt(title)}' 열이 파일에 없습니다. 열을 다시 골라 주세요.")
        if title:
            told[key] = keys.index(title_key(title))
    free = ["" if at in told.values() else title for at, title in enumerate(grid.titles)]
    usual = match(free, [each for each in COLUMNS if each.key not in layout.columns]).positions
    in_dollars = {at for key, at in usual.items() if key.startswith("dollar_")}  # 수수료(외) is no 수수료
    free = ["" if at in in_dollars else title for at, title in enumerate(free)]
    usual = {key: at for key, at in usual.items() if key.startswith("dollar_") or at not in in_dollars}
    once = {key: at for key, at in (usual | told).items() if key not in SEVERAL}
    check(Header(0, grid.titles, once), ())
    positions = once | told
    for key in SEVERAL:
        if key not in layout.columns:
            named = [Column(key, TITLES[key])]
            every = [at for at, title in enumerate(free) if title and match([title], named).positions]
            positions |= {f"{key}.{at}" if at != every[0] else key: at for at in every}
    for at, title in enumerate(grid.titles):
        if at in positions.values() or layouts.NO_TRANSACTION.search(title.casefold()):
            continue
        values = [value for value in grid.column(at) if value]
        if "kind" not in layout.columns and _names_transactions(values, len(grid.records)):
            positions[f"kind.{at}" if "kind" in positions else "kind"] = at
        elif "date" not in layout.columns and values and all(map(DATE_LIKE.fullmatch, grid.column(at))):
            positions.setdefault("date", at)
    return positions


def _names_transactions(values: list[str], rows: int) -> bool:
    """Under whatever title: most rows say what happened, or one says that it was a sale or undone."""
    words = {value: cells.folded(value[:40]) for value in set(values) if not value[0].isdigit()}
    if any(
        re.fullmatch(r"\W*\w{0,4}(매도|취소|거부)(완료|됨|확인)?\W*|SELL|SOLD|CANCELL?ED", word)
        for word in words.values()
    ):
        return True
    meant = {value: layouts.meaning((word,)) for value, word in words.items()}
    return (
        any(kind in TRADES for kind in meant.values())
        and 2 * sum(bool(meant.get(each)) for each in values) > rows
    )


def _scale(remarks: list[str]) -> int:
    for remark in remarks:
        if found := CAPTION.search(cells.text(remark[:1000])):
            if found[2] == "주":
                raise Problem(
                    f"수량의 단위가 {found[1]} 주인 파일입니다. 1주 단위로 조회해 다시 저장해 주세요."
                )
            return cells.MULTIPLIERS[found[1] or found[3]]
    return 1
