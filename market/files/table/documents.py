"""Workbooks, web pages and PDFs as rows or text. Brokers call the first two .xls alike."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from functools import partial
from typing import Any

from installation.problems import Problem
from market.files.table.sheets import Limit, Sheet

MOST_CELLS = 10_000_000
MOST_COLUMNS = 500
MOST_PAGES = 300
COLUMN_NAME, ROW_NUMBER = re.compile(rb""" r=["']([A-Z]+)"""), re.compile(rb""" r=["'][A-Z]*(\d{1,9})""")
PERCENT_OR_EXPONENT = re.compile(rb'<(\w+:)?xf [^>]*numFmtId="(9|10|11|48)"|formatCode="[^"]*(%|E\+)')


def worksheets(data: bytes, limit: Limit) -> list[Sheet]:
    """calamine is ten times quicker and reads xls too, but only openpyxl sees how a number is shown."""
    try:
        if data.startswith(b"PK") and PERCENT_OR_EXPONENT.search(_checked_styles(data, limit)):
            return _formatted_sheets(data)
        return _plain_sheets(data)
    except (Problem, KeyboardInterrupt, SystemExit):
        raise
    except BaseException:  # openpyxl has no error type of its own, and a Rust panic is no Exception
        raise _broken_workbook() from None


def _checked_styles(data: bytes, limit: Limit) -> bytes:
    """Both libraries fill in every cell up to the farthest one, so that is measured first."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        limit.check_unpacked(sum(part.file_size for part in archive.infolist()))
        cells = 0
        for name in archive.namelist():
            if "sheet" in name:
                xml = archive.read(name)
                width = max(map(_column_number, set(COLUMN_NAME.findall(xml))), default=0)
                cells += width * max(map(int, set(ROW_NUMBER.findall(xml))), default=0)
        _check_cells(cells)
        return b"".join(archive.read(name) for name in archive.namelist() if name.endswith("styles.xml"))


def _column_number(name: bytes) -> int:
    return sum((letter - ord("@")) * 26**place for place, letter in enumerate(reversed(name[:4])))


def _check_cells(count: int) -> None:
    if count > MOST_CELLS:
        raise Problem(f"빈칸까지 세어 {MOST_CELLS:,}칸이 넘는 파일입니다. 표만 새 파일에 붙여 넣어 주세요.")


def _plain_sheets(data: bytes) -> list[Sheet]:
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    workbook, sheets = CalamineWorkbook.from_filelike(io.BytesIO(data)), []
    for each in workbook.sheets_metadata:
        if (each.typ, each.visible) == (SheetTypeEnum.WorkSheet, SheetVisibleEnum.Visible):
            values = workbook.get_sheet_by_name(each.name).to_python(skip_empty_area=False)
            sheets.append(Sheet(partial(_plain_rows, values), title=each.name))
    return sheets


def _plain_rows(values: list[list[Any]]) -> Iterator[list[str]]:
    return ([f"{cell:.15g}" if isinstance(cell, float) else str(cell) for cell in row] for row in values)


def _formatted_sheets(data: bytes) -> list[Sheet]:
    from openpyxl import load_workbook

    with warnings.catch_warnings(action="ignore"):  # about styles, which are not read
        workbook = load_workbook(io.BytesIO(data), read_only=True, data_only=True)
    visible = [sheet for sheet in workbook.worksheets if sheet.sheet_state == "visible"]
    return [Sheet(partial(_formatted_rows, sheet), title=sheet.title) for sheet in visible]


def _formatted_rows(worksheet: Any) -> Iterator[list[str]]:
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
    return Problem("엑셀 파일이 깨졌거나 암호가 걸려 있습니다. 암호 없이 xlsx나 CSV로 다시 저장해 주세요.")


def web_page(text: str, limit: Limit) -> Sheet:
    """Every table's rows in turn. As in a workbook, a merged cell has its value in the top left corner."""
    from lxml import etree

    page = etree.fromstring(re.sub(r"(?i)<br\b", " <br", text).encode(), etree.HTMLParser(encoding="utf-8"))
    rows: list[list[str]] = []
    merged_until: dict[int, int] = {}
    size = 0
    for number, line in enumerate(() if page is None else page.iter("tr")):
        row: list[str] = []
        for cell in line.iterchildren("td", "th"):
            while merged_until.get(len(row), 0) > number:
                row.append("")
            start = len(row)
            row.append(" ".join(("".join(cell.itertext()) if len(cell) else cell.text or "").split()))
            if cell.attrib:
                row += [""] * (_span(cell, "colspan") - 1)
                merged_until |= dict.fromkeys(range(start, len(row)), number + _span(cell, "rowspan"))
            _check_cells(size + len(row))
        size += len(row)
        rows.append(row)
    limit.check_lines(len(rows))
    if not rows:
        raise Problem("표가 없는 웹 페이지 형식의 파일입니다. 엑셀에서 열어 xlsx나 CSV로 다시 저장해 주세요.")
    return Sheet(partial(iter, rows))


def _span(cell: Any, name: str) -> int:
    written = cell.get(name, "").strip()[:4]
    return min(max(int(written), 1), MOST_COLUMNS) if written.isdecimal() else 1


def pdf_text(data: bytes) -> str:
    import pdfplumber

    pages = []
    try:
        with pdfplumber.open(io.BytesIO(data)) as document:
            if len(document.pages) > MOST_PAGES:
                raise Problem(f"PDF가 너무 깁니다. 기간을 나누어 {MOST_PAGES}쪽 이하로 발급해 주세요.")
            for page in document.pages:
                pages.append(page.extract_text())
                page.close()
    except Problem:
        raise
    except Exception:  # a damaged file fails anywhere in the parser
        raise Problem("PDF가 깨졌거나 암호가 걸려 있습니다. 암호 없이 다시 저장해 주세요.") from None
    if not "".join(pages).strip():
        raise Problem("글자가 없는 PDF입니다. 스캔하거나 찍은 것이 아닌, 증권사가 발급한 파일을 올려 주세요.")
    return "\n".join(pages)
