import csv
import subprocess
import sys
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from approvals.commands import Command, is_near_miss, parse


def test_every_shared_case(shared):
    with (shared / "cases" / "commands.tsv").open(encoding="utf-8") as file:
        cases = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    assert len(cases) > 50
    for case in cases:
        numbers = tuple(int(number) for number in case["numbers"].split(",") if number)
        expected = None if case["action"] == "none" else Command(case["action"], numbers, case["reason"])
        assert parse(case["text"]) == expected, case["text"]


@pytest.mark.parametrize(
    ("text", "numbers"),
    [
        ("7번 승인해 주세요", (7,)),
        ("7 번 승인이요~", (7,)),
        ("７번，８번　승인！", (7, 8)),
        (unicodedata.normalize("NFD", "7번 승인할게"), (7,)),
        ("7번\u200b 승인 👍🏻", (7,)),
        ("7번과 8번 모두 승인", (7, 8)),
        ("7번하고 8번 그리고 9번 승인", (7, 8, 9)),
        ("7번 8번 승인", (7, 8)),
        ("#7, #8 승인", (7, 8)),
        ("7번, 7번 승인", (7,)),
        ("안건 7, 8번 승인", (7, 8)),
        ("/approve@room_bot 7, 8", (7, 8)),
    ],
)
def test_approvals(text, numbers):
    assert parse(text) == Command("approve", numbers)


@pytest.mark.parametrize(
    ("text", "command"),
    [
        ("7번 반려 안 사고 싶어", Command("reject", (7,), "안 사고 싶어")),
        ("7번 반려 ㅠㅠ ＰＥＲ 높음", Command("reject", (7,), "ㅠㅠ ＰＥＲ 높음")),
        ("7번 반려: 왜 지금이야?", Command("reject", (7,), "왜 지금이야?")),
        ("7번 반려 너무 비싸니까", Command("reject", (7,), "너무 비싸니까")),
        ("7번 반려 사유: 비쌈", Command("reject", (7,), "비쌈")),
        ("7번 수정해줘: 절반만\n현금도", Command("revise", (7,), "절반만\n현금도")),
        ("7번 수정 요청 절반만", Command("revise", (7,), "절반만")),
        ("7번 철회", Command("withdraw", (7,))),
        ("거래중지!", Command("pause")),
        ("현황", Command("status")),
        ("안건", Command("cards")),
    ],
)
def test_other_commands(text, command):
    assert parse(text) == command


@pytest.mark.parametrize(
    "text",
    [
        *(
            "7번 승인...",
            "7번 승인？",
            "7번 승인 🤔",
            "7번 승인 👎",
            "'7번 승인'",
            "7번 승인 요청",
            "7번 승인 대기",
            "7번 승인하래",
        ),
        *(
            "7번 승인한대",
            "7번 승인\n하지 마",
            "-7번 승인",
            "7~9번 승인",
            "7-9번 승인",
            "7 8번 승인",
            "1,000번 승인",
            "1,234번 승인",
        ),
        *(
            "³번 승인",
            "07번 승인",
            "7주 승인",
            "approve 7?",
            "approved 7",
            "not approve 7",
            "7번 빼고 승인",
            "7번이나 8번 승인",
        ),
        *(
            "7번 반려 안 해",
            "7번 반려 안할래",
            "7번 반려했어",
            "7번 반려 8번 승인",
            "7번 반려 7만원 넘으면",
            "7번 반려 이유 알려줘",
        ),
        *(
            "7번 수정 내용 보여줘",
            "7번 수정 가능해",
            "7번 수정해줘",
            "7번 수정 필요 없어",
            "거래 중지할까",
            "거래 중지 해제",
            "",
            " ",
        ),
    ],
)
def test_conversation(text):
    assert parse(text) is None


@settings(derandomize=True, max_examples=200)
@given(
    st.text(st.sampled_from("안못말면까했취소?\"'>…x0가"), min_size=1, max_size=6),
    st.sampled_from(["7번 승인{}", "7번 승인 {}", "{} 7번 승인"]),
)
def test_anything_said_beside_an_approval_makes_it_conversation(extra, frame):
    assert parse(frame.format(extra)) is None


def test_near_misses():
    assert [is_near_miss(text) for text in ("승인", "7번 승인?", "7번 승인", "삼성전자 어때")] == [
        True,
        True,
        False,
        False,
    ]


def test_it_needs_no_django():
    code = "import sys, approvals.commands as c; assert c.parse('3번 승인').numbers == (3,) and 'django' not in sys.modules"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
