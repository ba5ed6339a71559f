import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from installation.amounts import Unreadable, read_won
from installation.problems import Problem
from installation.wording import short_won, won

READ = {
    20_000_000: (
        "20000000",
        "20,000,000원",
        "2000만원",
        "2,000만",
        "2천만",
        "2천 만 원",
        "이천만원",
        "２천만",
    ),
    150_000_000: ("1억 5천만", "1억5000만원", "1.5억", "일억 오천만 원", "₩150,000,000", "150000000 KRW"),
    25_000_000: ("2천5백만", "2천500만", "이천오백만"),
    1_000_000: ("백만원", "100만", "1백만"),
    35_500: ("3만 5천 5백", "3만5500원", "35500.0"),
    10_000: ("만원", "10천"),
    -5: ("-5",),
    0: ("0", "0원"),
}
REFUSED = {
    Unreadable.NOT_AN_AMOUNT: (
        *("10%", "10주", "$100", "100달러", "", "원", "많이", "1,00", "--5", "1e9", "9" * 30, "9" * 99),
        *("5천만 1억", "1만 2만", "1만 20000", "2천3천", "2 3만", "이삼백만", "1억 만만"),
    ),
    Unreadable.UNIT_LEFT_OUT: ("1억 5천", "1억5000", "2억 3"),
    Unreadable.POINT: ("71.000",),
    Unreadable.FRACTION: ("0.5", "1.23456만"),
}


@pytest.mark.parametrize("amount", READ)
def test_every_spelling_gives_the_same_amount(amount):
    assert {text: read_won(text) for text in READ[amount]} == dict.fromkeys(READ[amount], amount)


@pytest.mark.parametrize(("text", "code"), [(text, code) for code in REFUSED for text in REFUSED[code]])
def test_what_is_no_amount_or_may_be_two_is_refused(text, code):
    with pytest.raises(Problem) as refusal:
        read_won(text)
    assert refusal.value.reason.code is code


@settings(derandomize=True, max_examples=100)
@given(st.integers(0, 10**10))
def test_it_reads_what_the_pages_write(man):
    assert read_won(short_won(man * 10_000)) == man * 10_000
    assert read_won(won(man)) == man
