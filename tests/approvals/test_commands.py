import csv
import subprocess
import sys
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from approvals.commands import Command, is_near_miss, parse, probably_meant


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


NO_REASONS = {
    "denial": "없이 승인|없음|없어요|없이 그대로|없던 걸로|불필요|필요없음|필요 X|노노|노|ㄴ|no|nope|아님|아닙니다|싫어|"
    "말고 승인|대신 승인|그냥 승인|그대로 둬|그냥 놔둬|는 아니고|안 함|굳이 안 해도 돼|할 거 없음|같은 거 안 해|❌|금지|제발 하지 마",
    "causative": "시키지 마|시키지마|안 시킬래|안시켜|못 시키겠다|시키면 안 돼|시킬까|시킨 적 없어|절대 시키지 말아줘|누르지 마",
    "question": "왜|왜 함|왜 안 돼|어디서 해|어디 있어|어케 함|언제까지|뭐야|무슨 뜻|괜찮나|괜찮음|괜찮겠지|가능한가|되나|맞나요|"
    "하는 게 나은가|해도 되니|몇 번까지 돼|이거 왜|손해 아닌가요|어떰|방법 알려줘",
    "hesitation": "잠깐만|잠깐|잠시만요|잠만|잠깐, 생각 좀|기다려|기다려 봐|대기|글쎄|아직|나중에|고민|검토 중|일단 보류|wait",
    "regret": "실수|실수였어|잘못 눌렀어|되돌려줘|해제|너무 비쌈 아 아니다|비싸긴 한데 반려는 하지 마|비쌈.. 취소",
    "second decision": "너무 비쌈. 146번 승인|비쌈 8번 승인해줘|비쌈\n8번 승인|비쌈, 8번은 승인|비쌈 8번 반려 이것도 비쌈|"
    "비쌈 8번, 9번 승인|비쌈. 8번 ㅇㅋ|비쌈 /approve 8|비쌈 #8 철회|비쌈. 거래 중지|비쌈 8번 수정: 절반만|비쌈 8번 되살리기",
}


@pytest.mark.parametrize("kind", NO_REASONS)
def test_words_that_are_no_reason_decide_nothing_and_get_the_hint(kind):
    lines = [f"7번 {act} {tail}" for act in ("반려", "거절", "수정") for tail in NO_REASONS[kind].split("|")]
    assert [line for line in lines if parse(line) or not is_near_miss(line)] == []


def test_a_colon_does_not_hide_a_second_decision():
    assert parse("145번 반려: 너무 비쌈. 146번 승인") is None


def test_ordinary_reasons_and_requests_still_decide():
    reasons = (
        "너무 비쌈|현금 없음|돈이 없어|지금은 사지 마|오늘은 안 팔래|더 떨어질 것 같아|아직 비싸|아직 이르다|내일 다시 보자|"
        "왜 사는지 모르겠음|실적 발표 후에|노조 파업|마진이 줄었음|마음에 안 들어|손절 안 할래|장기 보유할 거야|안 좋아 보임|"
        "비중이 너무 큼|반등 기다릴게|겁나|이미 많이 올랐음|근거 부족|하락 추세|해외 비중이 큼|할인율이 낮음|되팔기 어려움|"
        "8번 승인은 내일 볼게|8번이랑 겹침|거래 정지 위험 있음|not cheap enough|no cash|"
        "절반만|반만 살게|10주만 살게|백만원어치|현금 더 남겨|하이닉스 말고 삼성전자|10% 넘기지 마|더 적게|좀 줄여"
    )
    for word, action in (("반려", "reject"), ("수정", "revise")):
        wrong = [
            why for why in reasons.split("|") if parse(f"7번 {word} {why}") != Command(action, (7,), why)
        ]
        assert wrong == []
    assert parse("7번 반려시켜줘") == parse("7번 반려 시켜") == Command("reject", (7,))


def test_reviving():
    lines = ("3번 되살리기", "3번 되살려줘", "3번 살려 주세요!", "3번 복구", "/revive 3", "#3 되살리기")
    assert {parse(line) for line in lines} == {Command("revive", (3,))}
    assert [parse(f"3번 {words}") for words in ("되살리지 마", "되살릴까", "되살리기?")] == [None] * 3


@pytest.mark.parametrize(
    ("meant", "lines"),
    [
        (
            Command("approve", (137,)),
            "137번 ㅇㅋ|137번 결재해줘|137번 진행해|137번 ㄱㄱ|137번ㄱㄱㄱ|137 ok|137번 👍|137번 좋아 가자",
        ),
        (Command("approve"), "결재해줘|진행해|ㄱㄱ|ㅇㅋ|그대로 진행해 주세요|오케이!"),
        (Command("reject", (137,)), "137번 ㄴㄴ|137번 패스|137번 사지 마"),
        (Command("pause"), "중지|멈춰|멈춰!!|당장 멈춰줘|스톱|STOP|일단 다 중지해|그만"),
        (Command("resume"), "거래 재개|거래 재개해줘|재개|매매 다시 시작|거래 중지 해제|/resume"),
    ],
)
def test_a_decision_in_other_words_is_only_hinted_at(meant, lines):
    for line in lines.split("|"):
        assert (parse(line), probably_meant(line), is_near_miss(line)) == (None, meant, True), line


@pytest.mark.parametrize("text", ["137번 왜 올렸어", "공사 진행 상황은", "고마워", "하락이 멈춰야 살 텐데"])
def test_plain_conversation_gets_no_hint(text):
    assert not is_near_miss(text)


@pytest.mark.parametrize(
    "piece", ["아직 ", "더", "처리", "ㄱ", "8번 ", "8번ㄱㄱㄱㄱ", "잠깐 ", "반려 ", " .", "승인! "]
)
def test_a_long_repetitive_reason_is_read_in_time(piece):
    """An ambiguous pattern would not finish."""
    assert parse(f"7번 반려 값 {piece * (1_900 // len(piece))}값")
    assert parse(f"7번 반려 {piece * (1_900 // len(piece))}값?") is None
