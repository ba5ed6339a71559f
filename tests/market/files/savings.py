"""A table saved again in the ways that people and spreadsheets save it."""

import csv
import gzip
import io
import re
import unicodedata
from datetime import date

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq

from tests.isolation import ROOT


def sample(name):
    text = (ROOT / "static" / "samples" / f"{name}.csv").read_text("utf-8-sig")
    return list(csv.reader(text.splitlines()))


def as_csv(rows, encoding="utf-8", **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue().encode(encoding)


def as_xlsx(*sheets, formats=None):
    workbook, file = openpyxl.Workbook(), io.BytesIO()
    for index, rows in enumerate(sheets):
        sheet = workbook.create_sheet() if index else workbook.active
        for row in rows:
            sheet.append(row)
    for cell, number_format in (formats or {}).items():
        workbook.active[cell].number_format = number_format
    workbook.save(file)
    return file.getvalue()


def as_parquet(columns):
    file = io.BytesIO()
    pq.write_table(pa.table(columns), file)
    return file.getvalue()


def changed(rows, pattern, change):
    return [[change(cell) if re.fullmatch(pattern, str(cell)) else cell for cell in row] for row in rows]


def typed(rows):
    """As Excel holds it: digits become numbers, codes among them."""
    return changed(changed(rows, r"\d+", int), DAY, date.fromisoformat)


def dated(pattern):
    return lambda rows: as_csv(changed(rows, DAY, lambda day: pattern.format(date.fromisoformat(day))))


DAY = r"\d{4}-\d\d-\d\d"
SAVINGS = {
    "utf-8": as_csv,
    "bom": lambda rows: as_csv(rows, "utf-8-sig", quoting=csv.QUOTE_ALL),
    "cp949": lambda rows: as_csv(rows, "cp949"),
    "utf-16 tabs": lambda rows: as_csv(rows, "utf-16", delimiter="\t"),
    "semicolons": lambda rows: b"sep=;\r\n" + as_csv(rows, delimiter=";"),
    "cr cr lf": lambda rows: as_csv(rows, lineterminator="\r\r\n"),
    "decomposed": lambda rows: unicodedata.normalize("NFD", as_csv(rows).decode()).encode(),
    "spaces": lambda rows: as_csv(rows, quoting=csv.QUOTE_ALL).replace(b",", b", ").replace(b"\r", b" \r"),
    "fenced": lambda rows: b"```csv\n" + as_csv(rows) + b"```\n",
    "gzip": lambda rows: gzip.compress(as_csv(rows)),
    "title, units and total": lambda rows: as_csv(
        [["내 자료"], [], rows[0], ["", "원"], rows[1], [""] * 3, *rows[2:], ["합계", "9"]]
    ),
    "columns reversed": lambda rows: as_csv([["", *row[::-1], "비고"] for row in rows]),
    "zeros lost": lambda rows: as_csv(typed(rows)),
    "thousands": lambda rows: as_csv(changed(rows, r"\d+", lambda cell: f"{int(cell):,}")),
    "dotted dates": dated("{0.year}. {0.month}. {0.day}."),
    "korean dates": dated("{0.year}년 {0.month}월 {0.day}일"),
    "compact dates": dated("{0:%Y%m%d}"),
    "american dates": dated("{0.month}/{0.day}/{0.year}"),
    "day first": dated("{0:%d.%m.%Y}"),
    "xlsx": lambda rows: as_xlsx([["읽어 주세요"]], [[], *([None, *row] for row in typed(rows))]),
    "parquet": lambda rows: as_parquet({title: cells for title, *cells in zip(*rows, strict=True)}),
}
