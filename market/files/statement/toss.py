"""Toss Securities' statement, a PDF or its text, as a table. Its columns are told apart by arithmetic."""

import re
from collections.abc import Iterator
from decimal import Decimal
from itertools import islice

from installation.problems import Problem
from market.files.table import cells

HEADER = re.compile(r"거래일자 +거래구분 +종목명 ?\(종목코드\) +환율 +(거래수량.*)")
RECORD = re.compile(r"(\d{4}[-./]\d\d[-./]\d\d) +(\S+) +(.*)")
SECTION, PAGE_NUMBER = re.compile(r"(원화|달러) ?거래내역"), re.compile(r"\d+ ?/ ?\d+")
DOLLARS = re.compile(r"\(\$ *(-?[\d,.]+)\)")
CODE_AT_END = re.compile(r"\([A-Z][0-9A-Z]{6,11}\)$")
RATE = re.compile(r"(\d,\d{3}|\d{3})\.\d\d")
WHOLE = re.compile(r"-?(0|[1-9]\d{0,2}(,\d{3})*)")
FRACTION = re.compile(r"-?(0|[1-9]\d{0,2}(,\d{3})*)(\.\d+)?")
TEXTS = ("거래일자", "거래구분", "종목명(종목코드)", "통화", "환율", "원화금액")
NUMBERS = (
    "거래수량",
    "거래대금",
    "정산금액",
    "단가",
    "수수료",
    "거래세",
    "제세금",
    "변제/연체합",
    "잔고",
    "잔액",
)
SHARES = ("거래수량", "잔고")
MOST_READINGS = 2000


def is_statement(text: bytes) -> bool:
    return HEADER.search(_plain(text[:20_000].decode(errors="ignore"))) is not None


def rows(text: bytes) -> list[list[str]]:
    """A row for each line of the text, so that line numbers hold. Only records and one header have cells."""
    lines = [_plain(line) for line in text.decode().splitlines()]
    table: list[list[str]] = [[] for _ in lines]
    titles: list[str] = []
    in_dollars = False
    for index, line in enumerate(lines):
        if found := SECTION.match(line):
            in_dollars = found[1] == "달러"
        elif found := HEADER.search(line):
            table[index] = [] if titles else [*TEXTS, *NUMBERS]
            titles = found[1].split()
        elif titles and (found := RECORD.match(line)):
            record = _record(index + 1, found, titles, lines[index + 1 : index + 9], in_dollars)
            table[index] = [record.get(title, "") for title in (*TEXTS, *NUMBERS)]
        elif titles and len(re.findall(r" [\d,.]+", line)) >= len(titles) - 3 and "$" not in line:
            raise _unreadable(index + 1)
    return table


def _plain(line: str) -> str:
    return re.sub(r"[ \t]+", " ", cells.text(line))


def _record(
    line: int, found: re.Match, titles: list[str], after: list[str], in_dollars: bool
) -> dict[str, str]:
    name, record = _split(line, found[3], titles)
    dollars: list[str] = []
    wraps = bool(name)
    for more in after:
        if RECORD.match(more):
            break
        dollars += DOLLARS.findall(more)
        rest = DOLLARS.sub("", more).strip()
        wraps = wraps and not (CODE_AT_END.search(name) or ":" in rest or PAGE_NUMBER.fullmatch(rest))
        wraps = wraps and not (SECTION.match(rest) or HEADER.search(rest))
        name += rest if wraps else ""
    record |= {"거래일자": found[1], "거래구분": found[2], "종목명(종목코드)": name, "통화": "KRW"}
    if in_dollars:
        money = [title for title in titles if title not in SHARES]
        if len(dollars) != len(money):
            raise _unreadable(line)
        record |= {"통화": "USD", "원화금액": record["거래대금"]}
        record |= {title: f"${amount}" for title, amount in zip(money, dollars, strict=True)}
    return record


def _split(line: int, text: str, titles: list[str]) -> tuple[str, dict[str, str]]:
    """The name and the numbers. Numbers may touch, and a name may end in one, as KODEX 200 does."""
    words = re.sub(r"\)(?=\d)", ") ", text[:500]).split()
    start = len(words)
    while start and re.fullmatch(r"[-\d,.]+", words[start - 1]):
        start -= 1
    shapes = [
        (" ".join(words[:begins]), words[begins:], shape)
        for begins in ((start, start + 1) if start and not words[start - 1].endswith(")") else (start,))
        for shape in (["환율", *titles], titles)
    ]
    apart = [
        (name, dict(zip(shape, numbers, strict=True)))
        for name, numbers, shape in shapes
        if len(numbers) == len(shape) and all(map(_fits, shape, numbers))
    ]
    if sound := [each for each in apart if _adds_up(each[1])]:
        return sound[0]
    touching = [
        (name, dict(zip(shape, reading, strict=True)))
        for name, numbers, shape in shapes
        for reading in islice(_readings(numbers, shape), MOST_READINGS)
    ]
    readings = [each for each in touching if _adds_up(each[1])] or apart
    if len(readings) != 1 or len(touching) >= MOST_READINGS:
        raise _unreadable(line)
    return readings[0]


def _fits(title: str, number: str) -> bool:
    pattern = RATE if title == "환율" else FRACTION if title in (*SHARES, "단가") else WHOLE
    return pattern.fullmatch(number) is not None


def _readings(words: list[str], titles: list[str]) -> Iterator[list[str]]:
    if not words and not titles:
        yield []
    elif 0 < len(words) <= len(titles) <= len(words) + 4:
        word = words[0]
        for end in range(1, min(len(word), 20) + 1):
            if _fits(titles[0], word[:end]):
                rest = [word[end:], *words[1:]] if word[end:] else words[1:]
                yield from ([word[:end], *others] for others in _readings(rest, titles[1:]))


def _adds_up(record: dict[str, str]) -> bool:
    quantity, amount, settled, price, *costs = (
        Decimal(record.get(title, "0").replace(",", "")) for title in NUMBERS[:7]
    )
    if price and abs(quantity * price - amount) > quantity + 1 + amount / 10_000:
        return False
    return min(abs(abs(settled - amount) - each) for each in (sum(costs), 0)) <= 2


def _unreadable(line: int) -> Problem:
    return Problem(
        f"{line}행의 숫자를 열에 맞춰 읽을 수 없습니다. 거래내역서를 다시 발급하거나 잔고 파일을 올려 주세요."
    )
