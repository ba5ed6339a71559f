"""The one table reader: CSV, gzip CSV, a workbook or Parquet in, named columns out."""

import csv
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from installation.problems import Problem
from market.files.table import cells
from market.files.table.header import Column, Header, best_header, check, match, scale_caption, title_key
from market.files.table.sheets import LIST_LIMIT, MEGABYTE, Limit, Sheet, load, sheets_of

if TYPE_CHECKING:
    import pyarrow as pa

T = TypeVar("T")
Source = Path | str | bytes
Columns = tuple[Sequence[int], dict[str, "pa.ChunkedArray"]]
TOTAL = re.compile(
    r"\W*((\w+ ?)?(합 *계|소 *계|총 *계)|총합|누계|계|(Sub|Grand )?(Total|TOTAL|total)|Sum)\W*(\(.*\))?"
)
UNITS = frozenset({"", "-", "원", "주", "%", "KRW", "won", "shares"})
BROKEN_PARQUET = "Parquet 파일이 깨졌거나 중간에 끊겼습니다. 다시 저장해 주세요."
BATCH_ROWS = 500  # small enough that rows die before the garbage collector walks them


@dataclass(frozen=True)
class Table:
    header: Header
    columns: Sequence[Column]
    lines: Sequence[int]
    column: Callable[[str], "pa.ChunkedArray"]
    semicolons: bool = False
    notes: list[str] = field(default_factory=list)

    def __contains__(self, key: str) -> bool:
        return key in self.header.positions

    def __len__(self) -> int:
        return len(self.lines)

    def __iter__(self) -> Iterator["Row"]:
        values = {key: self.column(key).to_pylist() for key in self.header.positions}
        for index in range(len(self)):
            yield Row(self, index, {key: as_text(column[index]) for key, column in values.items()})

    def problem(self, index: int, key: str, reason: str) -> Problem:
        label = next(column.label for column in self.columns if column.key == key)
        value = cells.excerpt(as_text(self.column(key)[int(index)].as_py())) if key in self else ""
        shown = f"'{value}'" if value else "빈칸"
        return Problem(f"{self.lines[index]}행 {label} {shown}: {reason}")

    def number(self, key: str, cell: str, *, whole: bool = False) -> Decimal | None:
        scale = self.header.scale(key)
        value = cells.number(cell, whole=whole and scale == 1, semicolons=self.semicolons)
        return None if value is None else value * scale


@dataclass(frozen=True)
class Row:
    """A column that the file lacks reads as blank."""

    table: Table
    index: int
    cells: dict[str, str]

    @property
    def line(self) -> int:
        return self.table.lines[self.index]

    def problem(self, key: str, reason: str) -> Problem:
        return self.table.problem(self.index, key, reason)

    def read(self, key: str, parse: Callable[[str], T]) -> T:
        try:
            return parse(self.cells.get(key, ""))
        except cells.BadCell as error:
            raise self.problem(key, str(error)) from None

    def text(self, key: str, longest: int = 200) -> str:
        value = self.read(key, cells.text)
        if len(value) > longest:
            raise self.problem(key, f"너무 깁니다. {longest:,}자 이하로 줄여 주세요.")
        return "" if cells.is_blank(value) else value

    def number(self, key: str, *, whole: bool = False) -> Decimal | None:
        if key not in self.table.header.positions:
            return None
        try:  # not through `read`: a long history spends most of its time here
            return self.table.number(key, self.cells.get(key, ""), whole=whole)
        except cells.BadCell as error:
            raise self.problem(key, str(error)) from None


def as_text(value: Any) -> str:
    return "" if value is None else str(value)


def read_table(
    source: Source, columns: Sequence[Column], limit: Limit = LIST_LIMIT, *, bare: Column | None = None
) -> Table:
    """Reads a path or an upload's bytes. With `bare`, a one-column list needs no header."""
    data = load(source, limit)
    if data.startswith(b"PAR1"):
        return _from_parquet(data, columns, limit)
    return from_sheets(sheets_of(data, limit), columns, limit, bare=bare)


def from_sheets(
    sheets: Sequence[Sheet], columns: Sequence[Column], limit: Limit, *, bare: Column | None = None
) -> Table:
    found = [(sheet, best_header(sheet, columns)) for sheet in sheets]
    if not found:
        raise Problem("보이는 시트가 없습니다. 숨긴 시트를 표시하고 다시 저장해 주세요.")
    sheet, header = max(found, key=lambda pair: len(pair[1].positions))
    if bare and not header.positions and len(header.cells) == 1:
        header = Header(0, [bare.label], {bare.key: 0})
    check(header, columns)

    lines, arrays = _plain_columns(sheet, header) or _columns(sheet, header, limit)
    limit.check_rows(len(lines))
    if not lines:
        raise _no_rows()
    table = Table(header, columns, lines, arrays.__getitem__, semicolons=sheet.separator == ";")
    if sheet.title and sum(other.positions.keys() == header.positions.keys() for _, other in found) > 1:
        table.notes.append(f"표가 있는 시트가 여럿입니다. '{sheet.title}' 시트만 읽었습니다.")
    if caption := scale_caption(sheet, header):
        table.notes.append(f"표 위에 '{caption}' 표시가 있지만, 숫자는 적힌 그대로 읽었습니다.")
    return table


def _plain_columns(sheet: Sheet, header: Header) -> Columns | None:
    """Ten times faster than `_columns`, for a long CSV with no quotes and no row to leave out."""
    import pyarrow as pa
    import pyarrow.csv as arrow_csv

    if len(sheet.text) < MEGABYTE or b'"' in sheet.text:
        return None
    names = [str(position) for position in range(len(header.cells))]
    try:
        read = arrow_csv.read_csv(
            pa.BufferReader(sheet.text),
            arrow_csv.ReadOptions(skip_rows=header.line, column_names=names, use_threads=False),
            arrow_csv.ParseOptions(delimiter=sheet.separator, ignore_empty_lines=False),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
    except pa.ArrowInvalid:
        return None
    firsts = read.column(0).unique().to_pylist()
    if any(is_no_data(first[:40]) or first.strip() == header.cells[0].strip() for first in firsts):
        return None
    lines = range(header.line + 1, header.line + 1 + len(read))
    return lines, {key: read.column(position) for key, position in header.positions.items()}


def _columns(sheet: Sheet, header: Header, limit: Limit) -> Columns:
    import pyarrow as pa

    lines: list[int] = []
    chunks: dict[str, list[pa.Array]] = {key: [] for key in header.positions}
    rows = _data_rows(sheet, header, lines)
    while batch := list(islice(rows, BATCH_ROWS)):
        limit.check_rows(len(lines))
        transposed = list(zip(*batch, strict=True))
        for key, position in header.positions.items():
            chunks[key].append(pa.array(transposed[position], pa.string()))
    return lines, {key: pa.chunked_array(parts, pa.string()) for key, parts in chunks.items()}


@lru_cache(maxsize=4096)
def is_no_data(first_cell: str) -> bool:
    """True for what begins an empty row, a total or a remark."""
    start = cells.text(first_cell)
    return not start or start.startswith(("# ", "```", "※")) or TOTAL.fullmatch(start) is not None


def _data_rows(sheet: Sheet, header: Header, lines: list[int]) -> Iterator[list[str]]:
    """Rows as wide as the header, without empty, comment, unit, total and repeated header rows."""
    width, line = len(header.cells), header.line
    try:
        for line, row in enumerate(islice(sheet.rows(), header.line, None), header.line + 1):
            first = (row and row[0].strip()) or next(filter(None, map(str.strip, row)), "")
            if is_no_data(first[:40]) or row == header.cells:
                continue
            if line == header.line + 1 and UNITS.issuperset(cell.strip("() ") for cell in row):
                continue
            if len(row) != width:
                if sheet.separator and "".join(row[width:]).strip():
                    raise Problem(
                        f'{line}행에 칸이 열보다 많습니다. 쉼표가 든 값은 "71,000"처럼 감싸 주세요.'
                    )
                row = (row + [""] * width)[:width]
            lines.append(line)
            yield row
    except csv.Error:
        raise Problem(
            f"{line}행 근처에 닫히지 않은 따옴표나 너무 긴 칸이 있습니다. 그 줄을 고쳐 주세요."
        ) from None


def _open_parquet(data: bytes) -> Any:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        names = pq.read_schema(pa.BufferReader(data)).names
        # As dictionaries, a text that is repeated a million times can be measured before it is copied.
        return pq.ParquetFile(pa.BufferReader(data), pre_buffer=False, read_dictionary=names)
    except (pa.ArrowException, OSError, UnicodeError, KeyError):
        raise Problem(BROKEN_PARQUET) from None


def _from_parquet(data: bytes, columns: Sequence[Column], limit: Limit) -> Table:
    """Columns keep their types and are unpacked one at a time, so a large file stays small in memory."""
    import pyarrow as pa
    import pyarrow.compute as pc

    file = _open_parquet(data)
    header = match(file.schema_arrow.names, columns)
    check(header, columns)
    limit.check_rows(file.metadata.num_rows)
    if not file.metadata.num_rows:
        raise _no_rows()
    groups = map(file.metadata.row_group, range(file.metadata.num_row_groups))
    limit.check_unpacked(sum(group.total_byte_size for group in groups))

    def column(key: str) -> pa.ChunkedArray:
        try:
            values = file.read([header.cells[header.positions[key]]], use_threads=False).column(0)
            values.validate(full=True)
            if pa.types.is_nested(values.type):
                raise Problem(BROKEN_PARQUET)
            if not pa.types.is_dictionary(values.type):
                return values
            sizes = (pc.binary_length(chunk.dictionary).take(chunk.indices) for chunk in values.chunks)
            limit.check_unpacked(sum(pc.sum(each).as_py() or 0 for each in sizes))
            return values.cast(values.type.value_type)
        except (pa.ArrowException, OSError, UnicodeError):
            raise Problem(BROKEN_PARQUET) from None

    return Table(header, columns, range(1, file.metadata.num_rows + 1), column)


def parquet_sheet(data: bytes, limit: Limit) -> Sheet:
    """Every column as text, for a reader that judges by the cells."""
    names = _open_parquet(data).schema_arrow.names[:100]
    columns = [Column(name, title_key(name), required=False) for name in names if title_key(name)]
    rows = [list(row.cells.values()) for row in _from_parquet(data, columns, limit)]
    return Sheet(lambda: iter([[column.key for column in columns], *rows]))


def _no_rows() -> Problem:
    return Problem("열 이름만 있고 내용이 없습니다.")
