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
        ("7번 안건 8번 안건 승인", (7, 8)),
        ("7번 건 승인 진행해줘", (7,)),
        ("7번 승인 바랍니다 🙆‍♂️", (7,)),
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
        ("7번 수정 한 주만", Command("revise", (7,), "한 주만")),
        ("7번 반려 가능성 낮음", Command("reject", (7,), "가능성 낮음")),
        ("7번 반려 내일 결과 보고 사자", Command("reject", (7,), "내일 결과 보고 사자")),
        ("/reject 7 8", Command("reject", (7, 8))),
        ("거래중지!", Command("pause")),
        ("지금 당장 거래 멈춰", Command("pause")),
        ("모든 매매 중단해줘...", Command("pause")),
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
            "7번 반려 괜찮을까 싶네",
            "7번 반려 그냥 둘까 말까",
            "7번 수정 더 나으려나",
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


@pytest.mark.parametrize(
    "tail",
    [
        "당했어",
        "어떻게 해",
        "고민 중",
        "중이야",
        "버튼이 안 눌려",
        "하고 싶은데 잠깐만",
        "해줄 수 있어",
        "왜 했지",
        "누가 했어",
        "시 어떻게 돼",
        "ㄴㄴ",
        "처리됐어",
        "맞지",
        "좀 생각해볼게",
        "내일 할게",
        "절대 하지 마",
        "아직 하지마",
        "완료됐냐",
        "...",
        "🤔",
    ],
)
def test_talk_about_declining_declines_nothing(tail):
    assert [parse(f"7번 {act} {tail}") for act in ("반려", "거절", "수정")] == [None] * 3


@pytest.mark.parametrize("text", ["/reject 7 10 percent too high", "/revise 7 5 shares only"])
def test_a_number_that_may_begin_the_reason_is_not_taken_for_a_card(text):
    assert parse(text) is None


@pytest.mark.parametrize("piece", ["1번안건", "1번 안건 ", "안건1", "#1번 ", "1,", "1 ", " "])
def test_a_long_repetitive_line_can_be_split_in_only_one_way(piece):
    """An ambiguous grammar would not finish."""
    for start in ("", "1번 승인", "approve "):
        assert parse(start + piece * (1_980 // len(piece)) + "x") is None


@pytest.mark.parametrize("text", ["7번 취소", "7번 주문 취소해줘", "거래 중지 빨리 좀", "매매 좀 멈춰 봐"])
def test_a_missed_attempt_to_stop_an_order_gets_the_hint(text):
    assert is_near_miss(text)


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
