"""Opens a file of any supported format as rows of text, within a size limit."""

import csv
import gzip
import io
import re
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from installation.problems import Problem

MEGABYTE = 1024 * 1024
ENCODINGS = ["utf_8", "cp949", "utf_32", "utf_16"]
SEPARATORS = ",\t;|"
SPARE_LINES = 1_100_000  # Excel may save every empty row of a sheet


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

    def check_lines(self, count: int) -> None:
        """Before any row is read. There is room for titles, empty lines and records of several lines."""
        if count > self.rows + SPARE_LINES:
            raise Problem(f"빈 줄까지 세어 행이 너무 많습니다. {self.rows:,}행 이하로 나누어 주세요.")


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
    from market.files.table import documents

    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return documents.worksheets(data, limit)
    written = documents.pdf_text(data) if data.startswith(b"%PDF") else decode(data)
    if re.match(r"\s*<(!doctype|!--|\?xml|html|head|meta|style|body|div|table)", written, re.IGNORECASE):
        return [documents.web_page(written, limit)]
    # Some brokers' programs end each line with CR CR LF.
    text = written.encode().replace(b"\r\r\n", b"\n")
    limit.check_lines(max(text.count(b"\n"), text.count(b"\r")))
    text = re.sub(rb'" +(?=[\r\n]|\Z)', b'"', text)  # strict CSV allows no space after a last quote
    return [
        Sheet(partial(_split, text, separator), separator=separator, text=text) for separator in SEPARATORS
    ]


def _split(text: bytes, separator: str) -> Iterator[list[str]]:
    lines = io.TextIOWrapper(io.BytesIO(text), encoding="utf-8")
    # Strict, or an unclosed quote would silently swallow the rows after it.
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
