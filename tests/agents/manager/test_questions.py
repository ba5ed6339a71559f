"""Twenty-five of an owner's questions (model-written) about 18 holdings at real prices.

The right answers are worked out here with pandas, from the sample files and not from the database.
"""

from datetime import date

import pandas as pd
import pytest

from agents.llm.lookups import look_up
from agents.manager import conversation
from agents.manager.models import Memo
from approvals import door, intake
from approvals.chat import messages
from approvals.execution.opening import open_account
from approvals.intake import Author, Draft, Kind
from approvals.models import Message
from installation import clock
from ledger import plans
from ledger.book import EntryKind
from ledger.postings import Posting
from ledger.terms import Mode, Plan, Strategy
from market.models import DailyBar, Flow, Instrument, Level, NewsItem, Ratio
from tests.agents.manager.test_conversation import answer
from tests.scene import HYNIX, SAMSUNG

THEMES = {
    "반도체": [SAMSUNG, HYNIX, "402340", "009150"],
    "자동차": ["005380", "000270", "012330"],
    "금융": ["055550", "032830", "086790"],
    "조선": ["329180", "042660"],
    "전력": ["034020", "267260", "015760"],
    "기타": ["373220", "035420", "028260"],
}
HELD = [ticker for tickers in THEMES.values() for ticker in tickers]
KAKAO, HYUNDAI, KIA, NAVER, SHINHAN = "035720", "005380", "000270", "035420", "055550"
UNIVERSE = [*HELD, KAKAO, "051910", "005490"]
OPENED, TODAY, CASH, DIVIDEND = "2026-05-29", "2026-08-21", 30_000_000, 123_400
MOST_TOKENS, FEWEST_BYTES_A_TOKEN = 6_000, 2.4


class Samples:
    def __init__(self, data):
        def read(name):
            return pd.read_csv(data / f"{name}.csv.gz", dtype={"ticker": str})

        self.daily = read("daily").query("ticker in @UNIVERSE and date >= '2025-08-01' and volume > 0")
        self.close = self.daily.pivot(index="date", columns="ticker", values="close").ffill()
        self.names = read("listing").set_index("ticker").name
        self.flows = read("flows_stock").query("ticker in @UNIVERSE").sort_values("date")
        self.ratios = read("fundamentals").query("date == '2025-07-03' and ticker in @UNIVERSE")
        self.kospi = (
            read("macro_closes").query("ticker == 'KOSPI' and date >= '2025-08-01'").set_index("date").close
        )
        self.headlines = pd.read_json(data / "text/headlines.jsonl.gz", lines=True, dtype={"ticker": str})
        self.shares = (9_000_000 // self.close.loc[OPENED, HELD]).astype(int)

    def at(self, day):
        return self.close.loc[:day].iloc[-1]

    def values(self, day=TODAY):
        return self.at(day)[HELD] * self.shares

    def equity(self, day=TODAY):
        return self.values(day).sum() + CASH + (DIVIDEND if day >= TODAY else 0)

    def change(self, since, until=TODAY):
        return (self.at(until) / self.at(since) - 1) * 100


def enter(*postings):
    card = intake.submit(Draft(Kind.ENTRY, Author.OWNER, "옮겨 적었습니다.", postings=postings))
    with door.deciding([card.number]) as desk:
        assert door.approve(desk, {card.number: card.revision}, "web")[0].done


@pytest.fixture
def real(db, shared):
    real = Samples(shared / "data")
    Instrument.objects.bulk_create(Instrument(each, real.names[each]) for each in UNIVERSE)
    DailyBar.objects.bulk_create(DailyBar(None, *row) for row in real.daily.itertuples(index=False))
    Level.objects.bulk_create(Level(None, "KOSPI", *row) for row in real.kospi.items())
    Flow.objects.bulk_create(
        Flow(None, r.ticker, r.date, r.foreign_net, r.inst_net) for r in real.flows.itertuples()
    )
    Ratio.objects.bulk_create(
        Ratio(None, r.ticker, r.date, r.per, r.pbr, r.eps, r.bps) for r in real.ratios.itertuples()
    )
    clock.simulate(clock.at(date.fromisoformat(OPENED), 20))
    thesis = "메모리 수요가 공급보다 빨리 늘어난다. " * 5
    open_account(Mode.PAPER, CASH, [Plan(each, 4, Strategy.THESIS, thesis=thesis) for each in HELD])
    plans.add_to_universe(
        dict.fromkeys(UNIVERSE, "") | {t: name for name, all in THEMES.items() for t in all}
    )
    prices = real.at(OPENED).astype(int)
    enter(
        *(
            Posting(EntryKind.HOLDING, t, n, n * int(prices[t]), int(prices[t]))
            for t, n in real.shares.items()
        )
    )
    clock.simulate(now := clock.at(date.fromisoformat(TODAY), 21))
    enter(Posting(EntryKind.DIVIDEND, SAMSUNG, amount=DIVIDEND))
    real.headline = real.headlines.query("ticker == @HYNIX").title.iloc[0]
    NewsItem.objects.create(ticker=HYNIX, title=real.headline, published_at=now, seen_at=now)
    for number in range(30):  # an owner of some months' standing
        Memo.objects.create(text=f"{number}. 내년 봄에 전세금 5천만원이 필요하다. " * 3)
        intake.say("레오폴드", "지난 리뷰에서 반도체 비중이 높다고 말씀드렸습니다. " * 20)
    yield real
    clock.simulate(None)


def questions(real):
    """Each with the tool calls that it needs, and what must then have been read."""
    values, equity, now, name = real.values(), real.equity(), real.at(TODAY), real.names
    gains, month = values - real.values(OPENED), real.change("2026-07-22")
    august, july = values - real.values("2026-07-31"), real.equity("2026-07-31") / real.equity("2026-06-30")
    august[SAMSUNG] += DIVIDEND
    curve = pd.Series({day: real.equity(day) for day in real.close.loc[OPENED:].index})
    flows = {ticker: rows.tail(20) for ticker, rows in real.flows.groupby("ticker")}
    eps = real.ratios.set_index("ticker").eps
    year = real.close.loc["2025-08-21":, SAMSUNG]
    momentum = (real.close.iloc[-1] / real.close.iloc[-121] - 1) * 100
    kospi = (real.kospi.iloc[-1] / real.kospi["2026-07-31"] - 1) * 100
    this_year = real.change("2025-12-31")
    kia = real.close.loc["2026-05-29":, KIA]

    def dossier(company):
        return "dossier", {"company": company}

    def prices(*companies, **days):
        return "prices", {"companies": companies, **days}

    this_month = ("performance", {"first": "2026-08-01"})
    return [
        ("지금 총자산이 얼마야?", [], [f"{equity:,.0f}원"]),
        (
            "현금 비중은 괜찮아?",
            [],
            [f"{CASH + DIVIDEND:,}원", f"({round((CASH + DIVIDEND) / equity * 100, 1):g}%)"],
        ),
        (
            "삼성전자 평단이랑 수익률은?",
            [],
            [f"{real.at(OPENED)[SAMSUNG]:,.0f}원", f"{real.change(OPENED)[SAMSUNG]:+.2f}%"],
        ),
        ("제일 많이 물린 종목이 뭐야?", [("portfolio", {})], [f"{gains.min():+,.0f}원"]),
        (
            "비중이 제일 큰 종목은?",
            [],
            [f"{name[values.idxmax()]}", f"비중 {round(values.max() / equity * 100, 1):g}%"],
        ),
        (
            "반도체에 너무 몰려 있나?",
            [],
            [f"반도체 {round(values[THEMES['반도체']].sum() / equity * 100, 1):g}%"],
        ),
        (
            "목표 비중에서 제일 벗어난 건?",
            [("portfolio", {})],
            [f"{max(values / equity * 100 - 4, key=abs):+.1f}%p"],
        ),
        (
            "하이닉스 최근 한 달 흐름이랑 외국인 수급, PER 알려줘",
            [dossier("SK하이닉스")],
            [f"1개월 {month[HYNIX]:+.1f}%", f"외국인 {flows[HYNIX].foreign_net.sum():+,.0f}주", "PER 9.7배"],
        ),
        ("현대차 기관은 사고 있어?", [dossier("현대차")], [f"기관 {flows[HYUNDAI].inst_net.sum():+,.0f}주"]),
        ("네이버 PER 지금 몇 배야?", [dossier("NAVER")], [f"PER {now[NAVER] / eps[NAVER]:.1f}배"]),
        (
            "삼성전자 52주 최고가랑 최저가는?",
            [dossier(SAMSUNG)],
            [f"{year.min():,.0f}원~{year.max():,.0f}원"],
        ),
        ("하이닉스 무슨 뉴스 있어?", [("news", {"company": HYNIX})], [real.headline]),
        (
            "카카오 살 만해?",
            [dossier("카카오")],
            [f"{now[KAKAO]:,.0f}원", f"1개월 {month[KAKAO]:+.1f}%", "보유 없음"],
        ),
        (
            "현대차랑 기아 올해 누가 더 올랐어?",
            [prices("현대차", "기아", first="2026-01-01")],
            [f"{this_year[HYUNDAI]:+.2f}%", f"{this_year[KIA]:+.2f}%"],
        ),
        (
            "기아 6월부터 고점 대비 얼마나 빠졌었어?",
            [prices("기아", first="2026-06-01")],
            [f"{(kia / kia.cummax() - 1).min():+.2%}"],
        ),
        (
            "신한지주 7월 15일 종가는?",
            [prices("신한지주", first="2026-07-15", last="2026-07-15")],
            [f"2026-07-15 {real.at('2026-07-15')[SHINHAN]:,.0f}"],
        ),
        (
            "이번 주에 내 종목들 어땠어?",
            [prices(first="2026-08-17")],
            [f"{each:+.2f}%" for each in real.change("2026-08-16")[HELD] if each],
        ),
        (
            "8월에 코스피를 이겼어?",
            [this_month],
            [f"{equity / real.equity('2026-07-31') - 1:+.2%}", f"{kospi:+.2f}%"],
        ),
        ("8월에 뭐가 벌고 뭐가 까먹었어?", [this_month], [f"{name[t]} {august[t]:+,.0f}원" for t in HELD]),
        ("7월 수익률은 얼마였지?", [("performance", {})], [f"2026-07 {july - 1:+.2%}"]),
        (
            "시작하고 최대 낙폭이 얼마야?",
            [("performance", {})],
            [f"최대 낙폭 {(curve / curve.cummax() - 1).min():+.2%}"],
        ),
        ("배당 얼마나 받았어?", [("book", {"company": SAMSUNG})], [f"+{DIVIDEND:,}원"]),
        (
            "유니버스에서 모멘텀 제일 좋은 종목은?",
            [("screen", {"order": "모멘텀", "count": 1})],
            [f"{name[momentum.idxmax()]}(", f"6개월 {momentum.max():+,.1f}%"],
        ),
        ("2번 안건이 뭐였지?", [], ["Card 2번", "옮겨 적었습니다."]),
        (
            "하이닉스 왜 샀더라? 전세금 생각하면 팔까?",
            [],
            ["메모리 수요가 공급보다", "전세금 5천만원", f"{real.shares[HYNIX]}주 보유"],
        ),
    ]


def is_small(question):
    return len((question.system + question.prompt).encode()) < MOST_TOKENS * FEWEST_BYTES_A_TOKEN


def test_the_facts_are_in_a_small_prompt_or_three_calls_away(real, model):
    model.always(answer("네."))
    asked, missing = questions(real), {}
    for words, calls, facts in asked:
        conversation.converse(messages.post(Message.Role.OWNER, Message.Kind.TEXT, words).pk)
        question = model.questions[-1]
        read = [question.prompt, *(look_up(question.tools, *call).text for call in calls)]
        if lacking := [fact for fact in facts if fact not in "\n".join(read)]:
            missing[words] = lacking
        assert len(calls) <= 3
        assert is_small(question)

    assert (len(asked), len(model.questions), missing) == (25, 25, {})

    longest = "삼성전자 하이닉스 현대차 기아 NAVER 1번 2번 " + "어떻게 생각해? " * 215
    conversation.converse(messages.post(Message.Role.OWNER, Message.Kind.TEXT, longest).pk)
    assert is_small(model.questions[-1])
