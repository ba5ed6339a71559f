"""Opens a file of any supported format as rows of text, within a size limit."""

import csv
import gzip
import io
import re
import warnings
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from installation.problems import Problem

MEGABYTE = 1024 * 1024
ENCODINGS = ["utf_8", "cp949", "utf_32", "utf_16"]
SEPARATORS = ",\t;|"


@dataclass(frozen=True)
class Limit:
    megabytes: int
    unpacked_megabytes: int
    rows: int

    def check_size(self, size: int) -> None:
        if size > self.megabytes * MEGABYTE:
            raise Problem(f"파일이 너무 큽니다. {self.megabytes} MB 이하로 나누어 주세요.")

    def check_unpacked(self, size: int) -> None:
        if size > self.unpacked_megabytes * MEGABYTE:
            raise Problem(f"압축을 풀면 {self.unpacked_megabytes} MB가 넘는 파일입니다. 나누어 주세요.")

    def check_rows(self, count: int) -> None:
        if count > self.rows:
            raise Problem(f"행이 너무 많습니다. {self.rows:,}행 이하로 나누어 주세요.")


LIST_LIMIT = Limit(megabytes=20, unpacked_megabytes=100, rows=20_000)
HISTORY_LIMIT = Limit(megabytes=20, unpacked_megabytes=100, rows=2_000_000)
REPLAY_LIMIT = Limit(megabytes=300, unpacked_megabytes=400, rows=10_000_000)


@dataclass(frozen=True)
class Sheet:
    """One way to see a file as rows: a worksheet, or the text split at one separator."""

    rows: Callable[[], Iterator[list[str]]]
    title: str = ""
    separator: str = ""
    text: bytes = b""


def load(source: Path | str | bytes, limit: Limit) -> bytes:
    """The content of a path or an upload, unpacked if it is gzip."""
    data = source if isinstance(source, bytes) else _read(Path(source).expanduser(), limit)
    limit.check_size(len(data))
    if data.startswith(b"\x1f\x8b"):
        try:
            data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(limit.unpacked_megabytes * MEGABYTE + 1)
        except (OSError, EOFError, zlib.error):
            raise Problem("gzip 파일이 깨졌거나 중간에 끊겼습니다. 다시 내려받아 주세요.") from None
        limit.check_unpacked(len(data))
    if not data or data.isspace():
        raise Problem("파일이 비어 있습니다.")
    return data


def _read(path: Path, limit: Limit) -> bytes:
    try:
        limit.check_size(path.stat().st_size)
        with path.open("rb") as file:
            return file.read(limit.megabytes * MEGABYTE + 1)
    except FileNotFoundError:
        raise Problem(f"파일이 없습니다: {path}") from None
    except OSError as error:
        raise Problem(f"파일을 열 수 없습니다: {path} ({error.strerror})") from None


def decode(data: bytes) -> str:
    from charset_normalizer import from_bytes

    # By rank, not by the library's score: UTF-8 text with few Korean letters can score better as CP949.
    matches = from_bytes(data, cp_isolation=ENCODINGS, threshold=10)
    match = min(matches, key=lambda each: ENCODINGS.index(each.encoding), default=None)
    if match is None:
        raise Problem("글자를 읽을 수 없는 파일입니다. CSV(UTF-8 또는 CP949)나 xlsx로 다시 저장해 주세요.")
    return str(match)


def sheets_of(data: bytes, limit: Limit) -> list[Sheet]:
    if data.startswith(b"PK\x03\x04"):
        return _worksheets(data, limit)
    if data.startswith(b"\xd0\xcf\x11\xe0") or data[:200].lstrip(b"\xef\xbb\xbf \r\n\t").startswith(b"<"):
        raise Problem(
            "옛 엑셀(xls), 웹 페이지 형식이거나 암호가 걸린 파일입니다. xlsx나 CSV로 다시 저장해 주세요."
        )
    # Some brokers' programs end each line with CR CR LF; strict CSV allows no space after a last quote.
    text = re.sub(rb'" +(?=[\r\n]|\Z)', b'"', decode(data).encode().replace(b"\r\r\n", b"\n"))
    return [
        Sheet(partial(_split, text, separator), separator=separator, text=text) for separator in SEPARATORS
    ]


def _split(text: bytes, separator: str) -> Iterator[list[str]]:
    lines = io.TextIOWrapper(io.BytesIO(text), encoding="utf-8")
    # Strict, or an unclosed quote would silently swallow the rows after it.
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)


def _worksheets(data: bytes, limit: Limit) -> list[Sheet]:
    from openpyxl import load_workbook

    try:
        limit.check_unpacked(sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(data)).infolist()))
        with warnings.catch_warnings(action="ignore"):  # about styles, which are not read
            workbook = load_workbook(io.BytesIO(data), read_only=True, data_only=True)
    except Problem:
        raise
    except Exception:  # openpyxl has no error type of its own
        raise _broken_workbook() from None
    visible = [sheet for sheet in workbook.worksheets if sheet.sheet_state == "visible"]
    return [Sheet(partial(_worksheet_rows, sheet), title=sheet.title) for sheet in visible]


def _worksheet_rows(worksheet: Any) -> Iterator[list[str]]:
    worksheet.reset_dimensions()  # exporters often declare a wrong size, which would hide rows
    try:
        for row in worksheet.iter_rows():
            yield [_shown(cell) for cell in row]
    except Exception:
        raise _broken_workbook() from None


def _shown(cell: Any) -> str:
    """A cell as text, keeping the two formats that change what a number means."""
    value = cell.value
    if value is None:
        return ""
    if cell.data_type != "n":
        return str(value)
    if "%" in cell.number_format:
        return f"{value * 100:.12g}%"
    return f"{value:.14E}" if "E+" in cell.number_format else f"{value:.15g}"


def _broken_workbook() -> Problem:
    return Problem("xlsx 파일이 아니거나 깨졌습니다. 엑셀에서 xlsx나 CSV로 다시 저장해 주세요.")
