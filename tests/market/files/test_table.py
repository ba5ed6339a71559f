import gzip
import io
import re

import openpyxl
import pyarrow as pa
import pytest

from installation.problems import Problem
from market.files.listing import COLUMNS, ListingRow, read_listing
from market.files.table.reader import read_table
from market.files.table.sheets import MEGABYTE, Limit
from tests.market.files.savings import as_parquet, as_xlsx


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "비어 있습니다"),
        (b"ticker,name\n", "내용이 없습니다"),
        (b"ticker,price\n005930,1\n", "종목명(name) 열이 없습니다"),
        (b"ticker,name,name\n005930,a,b\n", "둘 이상"),
        (b"ticker,name,market_cap\n005930,a,71,000\n", "2행에 칸이 열보다 많습니다"),
        (b'ticker,name\n005930,"a\n000660,b\n', "따옴표"),
        (b"title\n\nticker,name\n005930,a\n\n12345678,b\n", "6행 종목코드 '12345678'"),
        (b"ticker,name\n005930,a\n5930,b\n", "앞에서는 'a'의 코드"),
        (gzip.compress(b"ticker,name\n005930,a\n")[:-9], "gzip"),
        (b"PK\x03\x04 cut short", "xlsx"),
        (b"%PDF-1.4 cut short", "PDF"),
        (b"<html><p>no table", "표가 없는"),
        (b"PAR1 cut short", "Parquet"),
        (b"\xd0\xcf\x11\xe0 an old workbook", "xls"),
        (b"\x89PNG\r\n\x1a\n\xff\xff\xff", "글자를 읽을 수 없는"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_refusal_is_one_line_naming_the_cause(content, cause):
    with pytest.raises(Problem, match=re.escape(cause)) as refusal:
        read_listing(content)
    assert "\n" not in str(refusal.value)


def test_a_file_over_20_megabytes_is_refused_by_its_size(tmp_path):
    with (tmp_path / "large.csv").open("wb") as file:
        file.truncate(20 * MEGABYTE + 1)
    with pytest.raises(Problem, match="20 MB"):
        read_listing(tmp_path / "large.csv")


def test_unpacked_size_and_rows_are_limited_too():
    limit = Limit(megabytes=1, unpacked_megabytes=1, rows=2)
    with pytest.raises(Problem, match="압축을 풀면"):
        read_table(gzip.compress(b"0" * 2 * MEGABYTE), COLUMNS, limit)
    with pytest.raises(Problem, match="행이 너무 많습니다"):
        read_table(b"ticker,name\n1,a\n2,b\n3,c\n", COLUMNS, limit)


def far_cell():
    workbook, file = openpyxl.Workbook(), io.BytesIO()
    workbook.active.append(["ticker", "name"])
    workbook.active["XFD100000"].number_format = "0.0"
    workbook.save(file)
    return file.getvalue()


def one_long_value():
    repeated = pa.DictionaryArray.from_arrays(pa.array([0] * 20_000), ["가" * 3000])
    return as_parquet({"ticker": repeated, "name": repeated})


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: gzip.compress(b"ticker,name" + b"\n" * 2_000_000), "빈 줄까지"),
        (far_cell, "빈칸까지"),
        (one_long_value, "압축을 풀면"),
        (lambda: b"<table>" + b'<tr><td colspan="500"></td></tr>' * 21_000, "빈칸까지"),
    ],
)
def test_a_small_file_that_unfolds_into_a_huge_one_is_refused(make, cause):
    with pytest.raises(Problem, match=cause):
        read_listing(make())


def test_a_missing_file_or_a_folder(tmp_path):
    with pytest.raises(Problem, match="파일이 없습니다"):
        read_listing(tmp_path / "absent.csv")
    with pytest.raises(Problem, match="열 수 없습니다"):
        read_listing(tmp_path)


def test_a_unit_in_a_title_scales_its_column():
    content = "Stock Code,Name,시가총액(억원)\n5930,삼성전자,1.5\n".encode()
    assert read_listing(content) == [ListingRow("005930", "삼성전자", market_cap=150_000_000)]


def test_what_was_not_taken_into_account_is_noted():
    rows = [["(단위: 천원)"], ["ticker", "name"], ["005930", "삼성전자"]]
    other_sheets, caption = read_table(as_xlsx(rows, rows), COLUMNS).notes
    assert "시트만 읽었습니다" in other_sheets
    assert "단위: 천원" in caption


@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("listing.csv.gz", 2879),
        ("more/listing.csv.gz", 2557),
        ("user_files/krx_market_cap_20250627.csv", 2875),
    ],
)
def test_real_listings(shared, name, count):
    names = {row.code: row.name for row in read_listing(shared / "data" / name)}
    assert (len(names), names["005930"]) == (count, "삼성전자")


@pytest.mark.parametrize(
    ("name", "encoding"),
    [("Dië Lägä-Fuçténé", "utf-8"), ("똠", "cp949"), ("LG", "utf-16"), ("두산", "utf-8")],
)
def test_a_few_letters_are_enough_to_tell_the_encoding(name, encoding):
    assert read_listing(f"ticker,name\n005930,{name}\n".encode(encoding))[0].name == name
