from decimal import Decimal

import pytest

from market.files.table import cells, dates


@pytest.mark.parametrize(
    ("written", "value"),
    [
        ("71,000", "71000"),
        ("₩71,000", "71000"),
        ("71 000원", "71000"),
        ("７１０００", "71000"),
        ("7.1E+4", "71000"),
        ("64.69M", "64690000"),
        ("2000만원", "20000000"),
        ("(500)", "-500"),
        ("−1.5%", "-1.5"),
        ("33.333", "33.333"),
    ],
)
def test_numbers(written, value):
    assert cells.number(written) == Decimal(value)


@pytest.mark.parametrize("written", ["71,00", "1.2.3", "inf", "약 3", "#DIV/0!", "1e99", "."])
def test_what_is_no_number(written):
    with pytest.raises(cells.BadCell):
        cells.number(written)


def test_a_point_that_may_group_thousands_is_not_guessed():
    with pytest.raises(cells.BadCell, match="천 단위"):
        cells.number("71.000", whole=True)
    assert cells.number("1.234,5", semicolons=True) == Decimal("1234.5")


@pytest.mark.parametrize(
    "written",
    ["005930", "5930", "5930.0", "5,930", "A005930", '="005930"', "'005930", "005930.KS", "KR7005930003"],
)
def test_code_spellings(written):
    assert cells.code(written) == "005930"


@pytest.mark.parametrize("code", ["0126Z0", "0126E0", "00680K", "BRK.B"])
def test_codes_with_letters_stay_as_they_are(code):
    assert cells.code(code.lower()) == code


def test_a_code_that_excel_made_an_exponent_is_refused():
    with pytest.raises(cells.BadCell, match="지수"):
        cells.code("1.26E+02")


@pytest.mark.parametrize(
    "written",
    [
        "2025-09-01T14:05:00+09:00",
        "2025-09-01 05:05:00Z",
        "2025-09-01T10:35:00+0530",
        "2025- 09- 01 14:05",
        "2025. 9. 1. 오후 2:05",
        "2025년 9월 1일(월) 14시 05분",
        "2025/09/01-14:05:00",
        "Sep 1, 2025 2:05 PM",
        "20250901140500",
        "1756703100",
        "1756703100000",
        "45901.586805556",
    ],
)
def test_one_moment_in_many_spellings(written):
    assert dates.moment(written).isoformat() == "2025-09-01T14:05:00+09:00"


def test_day_and_month_are_told_apart_by_the_column_or_not_at_all():
    assert dates.moment("01/02/2024", dates.orders_of(["01/02/2024", "25/02/2024"])).month == 2
    assert dates.moment("01/02/2024", dates.orders_of(["01/02/2024", "01/25/2024"])).month == 1
    with pytest.raises(cells.BadCell, match="순서"):
        dates.moment("01/02/2024", dates.orders_of(["01/02/2024", "01/03/2024"]))
